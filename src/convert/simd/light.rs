//! The way through linear light.

use crate::convert::light::{Curve, Gain, Light};
use crate::simd::*;

type Pixels<S> = [<S as Simd>::f32s; 3];

/// Turns a row of each source plane into a row of each target plane, the thirds of `out`.
#[simd]
pub fn relight<S: Vector>(simd: S, light: &Light, rows: [&[i16]; 3], out: &mut [i16]) {
    let len = out.len() / 3;
    for x in (0..len).step_by(S::i16s::LEN) {
        let values = each!(plane in 0, 1, 2 => load::<S, S::i16s>(simd, rows[plane], x).widen());
        let lower = pixels(simd, light, each!(plane in 0, 1, 2 => values[plane].0.to_float()));
        let upper = pixels(simd, light, each!(plane in 0, 1, 2 => values[plane].1.to_float()));
        for plane in 0..3 {
            let [lower, upper]: [S::i32s; 2] =
                [lower[plane].floor().to_int(), upper[plane].floor().to_int()];
            store(lower.saturating_narrow(upper), out, plane * len + x);
        }
    }
}

#[inline(always)]
fn pixels<S: Vector>(simd: S, light: &Light, values: Pixels<S>) -> Pixels<S> {
    let rgb = each!(i in 0, 1, 2 => affine::<S>(light.to_rgb[i], values));
    let rgb = each!(i in 0, 1, 2 => look_up(simd, &light.to_linear, rgb[i]));
    let rgb = amplify(simd, light.to_display.as_ref(), rgb);
    let rgb = each!(i in 0, 1, 2 => affine::<S>(light.gamut[i], rgb).max(0.0));
    let rgb = amplify(simd, light.to_scene.as_ref(), rgb);
    let rgb = each!(i in 0, 1, 2 => look_up(simd, &light.to_signal, rgb[i]));
    each!(i in 0, 1, 2 => affine::<S>(light.to_planes[i], rgb))
}

#[inline(always)]
fn affine<S: Vector>([a, b, c, offset]: [f32; 4], [x, y, z]: Pixels<S>) -> S::f32s {
    x * a + y * b + z * c + offset
}

#[inline(always)]
fn amplify<S: Vector>(simd: S, gain: Option<&Gain>, rgb: Pixels<S>) -> Pixels<S> {
    let Some(Gain { luminance, curve }) = gain else { return rgb };
    let factor = look_up(simd, curve, affine::<S>(*luminance, rgb));
    each!(i in 0, 1, 2 => rgb[i] * factor)
}

#[inline(always)]
fn look_up<S: Vector>(simd: S, Curve(points): &Curve, values: S::f32s) -> S::f32s {
    let step = 1 << Curve::FRACTION_BITS;
    let place = values.max(Curve::LEAST).min(Curve::GREATEST).to_bits() - Curve::LEAST.to_bits();
    let fraction: S::f32s = (place & (step - 1)).cast_signed().to_float();
    let [before, after]: [S::f32s; 2] = each!(next in 0, 1 => {
        simd.gather(bytemuck::cast_slice(&points[next..]), place >> Curve::FRACTION_BITS).bitcast()
    });
    before + (after - before) * (fraction * (1.0 / step as f32))
}
