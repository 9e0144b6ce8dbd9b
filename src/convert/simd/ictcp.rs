//! From PQ Y'CbCr to ICtCp.

use crate::convert::fixed::CENTRE;
use crate::convert::ictcp::{CURVES, FRACTION, Ictcp};
use crate::simd::*;

/// The vectors of working values in a strip. A pixel's formula is too long for the processor to
/// overlap with the next, so it is taken in steps, each over a strip that stays in cache.
pub const STRIP: usize = 16;

/// Three components, for each half of a vector of working values.
pub type Pixels<S> = [[<S as Simd>::f32s; 3]; 2];

/// Turns a row of each source plane into a row of each target plane, the thirds of `out`.
#[simd]
pub fn to_ictcp<S: Vector>(simd: S, matrices: &Ictcp, rows: [&[i16]; 3], out: &mut [i16]) {
    let (len, lanes) = (out.len() / 3, S::i16s::LEN);
    let mut strip = [[[S::f32s::splat(simd, 0.0); 3]; 2]; STRIP];
    for left in (0..len).step_by(STRIP * lanes) {
        let strip = &mut strip[..STRIP.min((len - left) / lanes)];
        for (halves, x) in strip.iter_mut().zip((left..).step_by(lanes)) {
            // Each value becomes the upper half of a 32-bit lane.
            let zero = S::i16s::splat(simd, 0);
            let values = each!(i in 0, 1, 2 => simd.zip_pieces::<16>(zero, load(simd, rows[i], x)));
            *halves = each!(half in 0, 1 => {
                let values = each!(i in 0, 1, 2 => values[i][half].bitcast::<S::i32s>().to_float());
                to_rgb(simd, matrices, values, [1.0 / 65536.0; 2])
            });
        }
        to_cones(simd, matrices, strip);
        for (halves, x) in strip.iter().zip((left..).step_by(lanes)) {
            let [lower, upper] = each!(half in 0, 1 => to_samples(simd, matrices, halves[half]));
            for plane in 0..3 {
                let centre = i32::from(CENTRE);
                store(
                    simd.pack_pieces(lower[plane] - centre, upper[plane] - centre),
                    out,
                    plane * len + x,
                );
            }
        }
    }
}

/// From R'G'B' to L'M'S'.
#[simd]
pub fn to_cones<S: Vector>(simd: S, matrices: &Ictcp, strip: &mut [Pixels<S>]) {
    for value in strip.as_flattened_mut().as_flattened_mut() {
        *value = to_light(simd, *value);
    }
    for pixels in strip.as_flattened_mut() {
        let [r, g, b] = *pixels;
        *pixels = each!(cone in 0, 1, 2 => {
            let [red, blue] = matrices.cones[cone];
            logarithm(simd, mul_add(simd, r - g, red, mul_add(simd, b - g, blue, g)))
        });
    }
    for value in strip.as_flattened_mut().as_flattened_mut() {
        *value = to_signal(simd, *value);
    }
}

#[inline(always)]
pub fn mul_add<S: Vector>(simd: S, x: S::f32s, factor: f32, addend: S::f32s) -> S::f32s {
    simd.fused_mul_add(x, S::f32s::splat(simd, factor), addend)
}

#[inline(always)]
fn monic<S: Vector, const N: usize>(simd: S, x: S::f32s, coefficients: [f32; N]) -> S::f32s {
    let mut sum = x + coefficients[N - 1];
    for step in 2..=N {
        sum = simd.fused_mul_add(sum, x, S::f32s::splat(simd, coefficients[N - step]));
    }
    sum
}

/// `units` are the working values that a 1 stands for, in luma and in chroma. As powers of two, they
/// change no rounding.
#[inline(always)]
pub fn to_rgb<S: Vector>(
    simd: S,
    matrices: &Ictcp,
    [y, cb, cr]: [S::f32s; 3],
    units: [f32; 2],
) -> [S::f32s; 3] {
    let [r_cr, g_cb, g_cr, b_cb] = each!(i in 0, 1, 2, 3 => matrices.chroma[i] * units[1]);
    let y = mul_add(simd, y, matrices.luma[0] * units[0], S::f32s::splat(simd, matrices.luma[1]));
    let green = mul_add(simd, cb, g_cb, mul_add(simd, cr, g_cr, y));
    [mul_add(simd, cr, r_cr, y), green, mul_add(simd, cb, b_cb, y)]
}

#[inline(always)]
fn to_light<S: Vector>(simd: S, signal: S::f32s) -> S::f32s {
    let x = signal.max(0.0).min(CURVES.greatest_signal);
    let ratio = monic(simd, x, CURVES.eotf_numerator) / monic(simd, x, CURVES.eotf_denominator);
    let root = x * (ratio + CURVES.eotf_constant);
    simd.fused_mul_add(root, root, S::f32s::splat(simd, CURVES.least_light))
}

#[inline(always)]
fn logarithm<S: Vector>(simd: S, light: S::f32s) -> S::f32s {
    let bits = light.to_bits();
    let rest = monic(simd, (bits & FRACTION | 1f32.to_bits()).bitcast(), CURVES.log_polynomial);
    mul_add(simd, bits.cast_signed().to_float(), CURVES.log_slope, rest)
}

#[inline(always)]
fn to_signal<S: Vector>(simd: S, x: S::f32s) -> S::f32s {
    let ratio =
        monic(simd, x, CURVES.inverse_numerator) / monic(simd, x, CURVES.inverse_denominator);
    let root = ratio + CURVES.inverse_constant;
    (root * root) * (root * root)
}

/// From L'M'S' to 16-bit samples that have yet to be clamped.
#[inline(always)]
pub fn to_samples<S: Vector>(simd: S, matrices: &Ictcp, [l, m, s]: [S::f32s; 3]) -> [S::i32s; 3] {
    let [factor, offset] = matrices.intensity;
    let intensity = mul_add(simd, l + m, factor, S::f32s::splat(simd, offset));
    let [ct, cp] = each!(plane in 0, 1 => {
        let [a, b, offset] = matrices.opponents[plane];
        mul_add(simd, l - m, a, mul_add(simd, s - m, b, S::f32s::splat(simd, offset)))
    });
    each!(i in 0, 1, 2 => [intensity, ct, cp][i].to_int::<S::i32s>())
}
