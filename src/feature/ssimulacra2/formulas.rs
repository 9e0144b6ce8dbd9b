//! The arithmetic of one pixel, for a number or a vector. `kernels/ssimulacra2.cuh` and
//! `kernels/linear.cuh` are its form on the GPU.

use bytemuck::{Pod, Zeroable};

use crate::convert::Linearisation;
use crate::math::{Real, cube_root, polynomial};

const BIAS: f64 = 0.003_793_073_255_275_449_3;
const CUBE_ROOT_OF_BIAS: f64 = 0.155_954_200_549_248_63;

/// JPEG XL's opsin absorbance: from linear RGB to the long, medium and short cones.
pub const OPSIN: [[f64; 4]; 3] = [
    [0.30, 0.622, 0.078, BIAS],
    [0.23, 0.692, 0.078, BIAS],
    [0.243_422_689_245_478_2, 0.204_767_444_244_968_2, 0.551_809_866_509_553_6, BIAS],
];

/// How far the blur reaches each way.
pub const REACH: usize = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Constants {
    /// The blur's weights from the centre outwards. They are the response of Charalampidis's
    /// recursive Gaussian for a deviation of 1.5, which ends here, and add up to exactly 1.
    taps: [f32; REACH + 1],
    /// Stands in for less light, of which [`cube_root`] could not take the root.
    darkest: f32,
    x_gain: f32,
    /// What brings X, Y and B - Y to between 0 and 1.
    offsets: [f32; 3],
    /// SSIM's C₂.
    stabiliser: f32,
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(
    Constants, "ssimulacra2.cuh", "Constants": taps, darkest, x_gain, offsets, stabiliser
);

pub const CONSTANTS: Constants = Constants {
    taps: [0.2646211, 0.2129286, 0.10933537, 0.036011115, 0.009414367],
    darkest: 1e-30,
    x_gain: 7.0,
    offsets: [0.42, (0.01 - CUBE_ROOT_OF_BIAS) as f32, 0.55],
    stabiliser: 0.0009,
};

/// Chroma between its samples.
#[inline(always)]
pub fn interpolate<R: Real>(taps: [f32; 4], [a, b, c, d]: [R; 4]) -> R {
    d.mul_add(taps[3], c.mul_add(taps[2], b.mul_add(taps[1], a * taps[0])))
}

#[inline(always)]
fn affine<R: Real>(rows: &[[f32; 4]; 3], [a, b, c]: [R; 3]) -> [R; 3] {
    crate::simd::each!(i in 0, 1, 2 => {
        c.mul_add(rows[i][2], b.mul_add(rows[i][1], a.mul_add(rows[i][0], rows[i][3])))
    })
}

#[inline(always)]
fn to_linear<R: Real>(light: &Linearisation, base: R) -> R {
    let base = base.min(light.greatest);
    let power = polynomial(base.significand(), &light.power) * base.by_exponent(&light.octaves);
    let toe = base.mul_add(light.toe_slope, light.toe_intercept).max(0.0);
    R::select(base.above(light.toe_end), power, toe)
}

/// The light that each kind of cone takes in. It is linear, so scales are averaged in it.
#[inline(always)]
pub fn cones<R: Real>(light: &Linearisation, samples: [R; 3]) -> [R; 3] {
    let [red, green, blue] = affine(&light.to_base, samples);
    affine(&light.mix, [to_linear(light, red), to_linear(light, green), to_linear(light, blue)])
}

/// A pixel of the next scale, from the sums of two pixels in each of two rows.
#[inline(always)]
pub fn average<R: Real>(upper: R, lower: R) -> R {
    (upper + lower) * 0.25
}

/// A cone's response to its light.
#[inline(always)]
pub fn response<R: Real>(light: R) -> R {
    cube_root(light.max(CONSTANTS.darkest))
}

/// X, Y and B - Y, from the responses. Only the last depends on the short cone.
#[inline(always)]
pub fn opponents<R: Real>([long, medium, short]: [R; 3]) -> [R; 3] {
    let (Constants { x_gain, offsets, .. }, both) = (CONSTANTS, long + medium);
    [
        (long - medium).mul_add(x_gain, offsets[0]),
        both.mul_add(0.5, offsets[1]),
        both.mul_add(-0.5, short) + offsets[2],
    ]
}

/// The blur along one axis, at the middle of the first nine values.
#[inline(always)]
pub fn blur<R: Real>(values: &[R]) -> R {
    let mut sum = values[REACH] * CONSTANTS.taps[0];
    for step in 1..=REACH {
        sum = (values[REACH - step] + values[REACH + step]).mul_add(CONSTANTS.taps[step], sum);
    }
    sum
}

/// How many planes are blurred.
pub const MOMENTS: usize = 4;

/// What is blurred of a reference and a distorted value: a, b, a² + b² and (a - b)².
#[inline(always)]
pub fn moments<R: Real>(a: R, b: R) -> [R; MOMENTS] {
    [a, b, a.mul_add(a, b * b), (a - b) * (a - b)]
}

/// A pixel's dissimilarity, the edge that it has gained, and the edge that it has lost.
///
/// The first is `1 - (1 - (μa - μb)²) (2 cov + C) / (var a + var b + C)`. As `2 cov` is
/// `var a + var b - var(a - b)`, it needs four blurs for five, and is not the difference of two
/// numbers near 1, which single precision would turn into noise.
#[inline(always)]
pub fn errors<R: Real>(a: R, b: R, [mean_a, mean_b, squares, gaps]: [R; MOMENTS]) -> [R; 3] {
    let shift = (mean_a - mean_b) * (mean_a - mean_b);
    let spread = mean_a.mul_add(-mean_a, mean_b.mul_add(-mean_b, squares)) + CONSTANTS.stabiliser;
    let dissimilarity = (a.constant(1.0) - shift).mul_add((gaps - shift) / spread, shift);
    let (edge_a, edge_b) = ((a - mean_a).abs(), (b - mean_b).abs());
    let change = (edge_b - edge_a) / (edge_a + 1.0);
    let gained = change.max(0.0);
    [dissimilarity.max(0.0), gained, gained - change]
}

/// Adds a pixel's errors to the first three sums, and their fourth powers to the others.
#[inline(always)]
pub fn accumulate<R: Real>(sums: &mut [R; 6], errors: [R; 3]) {
    for kind in 0..3 {
        let square = errors[kind] * errors[kind];
        sums[kind] = sums[kind] + errors[kind];
        sums[kind + 3] = square.mul_add(square, sums[kind + 3]);
    }
}
