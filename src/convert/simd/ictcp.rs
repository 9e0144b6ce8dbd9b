//! From PQ Y'CbCr to ICtCp.

use crate::convert::fixed::CENTRE;
use crate::convert::ictcp::{Ictcp, logarithm, to_light, to_signal};
use crate::math::Floats;
use crate::simd::*;

/// The vectors of working values in a strip. A pixel's formula is too long for the processor to
/// overlap with the next, so it is taken in steps, each over a strip that stays in cache.
pub const STRIP: usize = 16;

/// Three components, each for the two halves of a vector of working values.
pub type Pixels<S> = [Floats<S, 2>; 3];

/// Turns a row of each source plane into a row of each target plane, the thirds of `out`.
#[simd]
pub fn to_ictcp<S: Vector>(simd: S, matrices: &Ictcp, rows: [&[i16]; 3], out: &mut [i16]) {
    let (len, lanes) = (out.len() / 3, S::i16s::LEN);
    let mut strip = [[Floats::splat(simd, 0.0); 3]; STRIP];
    for left in (0..len).step_by(STRIP * lanes) {
        let strip = &mut strip[..STRIP.min((len - left) / lanes)];
        for (pixels, x) in strip.iter_mut().zip((left..).step_by(lanes)) {
            let values = each!(plane in 0, 1, 2 => {
                // Each value becomes the upper half of a 32-bit lane.
                let zero = S::i16s::splat(simd, 0);
                let halves = simd.zip_pieces::<16>(zero, load(simd, rows[plane], x));
                Floats(each!(half in 0, 1 => halves[half].bitcast::<S::i32s>().to_float()))
            });
            *pixels = matrices.rgb(values, [1.0 / 65536.0; 2]);
        }
        to_cones(matrices, strip, |_| ());
        for (pixels, x) in strip.iter().zip((left..).step_by(lanes)) {
            for (plane, [lower, upper]) in to_samples(matrices, *pixels).into_iter().enumerate() {
                let centre = i32::from(CENTRE);
                store(simd.pack_pieces(lower - centre, upper - centre), out, plane * len + x);
            }
        }
    }
}

/// From R'G'B' to L'M'S'. `fetch` is called with each place in the strip, while memory is idle.
#[inline(always)]
pub fn to_cones<S: Vector>(matrices: &Ictcp, strip: &mut [Pixels<S>], fetch: impl Fn(usize)) {
    for (place, pixels) in strip.iter_mut().enumerate() {
        fetch(place);
        *pixels = split(to_light(join(*pixels)));
    }
    for pixels in &mut *strip {
        *pixels = split(logarithm(join(matrices.cones(*pixels))));
    }
    for pixels in strip {
        *pixels = split(to_signal(join(*pixels)));
    }
}

/// All components take each step of a curve together, which hides its latency.
#[inline(always)]
fn join<S: Vector>(pixels: Pixels<S>) -> Floats<S, 6> {
    Floats(each!(i in 0, 1, 2, 3, 4, 5 => pixels[i / 2].0[i % 2]))
}

#[inline(always)]
fn split<S: Vector>(Floats(all): Floats<S, 6>) -> Pixels<S> {
    each!(i in 0, 1, 2 => Floats([all[2 * i], all[2 * i + 1]]))
}

/// From L'M'S' to 16-bit samples that have yet to be clamped.
#[inline(always)]
pub fn to_samples<S: Vector>(matrices: &Ictcp, pixels: Pixels<S>) -> [[S::i32s; 2]; 3] {
    let samples = matrices.samples(pixels);
    each!(plane in 0, 1, 2 => each!(half in 0, 1 => samples[plane].0[half].to_int::<S::i32s>()))
}
