//! The CIEDE2000 colour difference, with hues as vectors in place of angles.
//!
//! The symbols in the comments are those of CIE 142-2001.

use bytemuck::{Pod, Zeroable};

use super::definition::{K_HUE, K_LIGHTNESS};
use super::lab::Lab;
use crate::math::{Real, inverse_sqrt, polynomial};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Weights {
    /// k_L and k_H.
    lightness: f32,
    hue: f32,
    /// T, multiplied out: a polynomial in the hue's cosine, and one that its sine multiplies.
    hue_even: [f32; 5],
    hue_odd: [f32; 4],
    /// The direction of the hue 275°.
    blue: [f32; 2],
    /// The fit of the 16th root of `exp(-(θ / 25°)²)`, as a function of `1 - cos θ`.
    bell: [f32; 4],
    /// The fit of `-2 sin(60° x) / x`, as a function of `x²`.
    sine: [f32; 4],
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(
    Weights, "ciede.cuh", "Weights": lightness, hue, hue_even, hue_odd, blue, bell, sine
);

pub const WEIGHTS: Weights = Weights {
    lightness: K_LIGHTNESS as f32,
    hue: K_HUE as f32,
    hue_even: [0.6692019, -1.1019653, 1.2063848, 1.2729881, -0.7263848],
    hue_odd: [-0.05155089, 0.7128052, -0.13379644, -1.4256104],
    blue: [0.087155744, -0.9961947],
    bell: [1.0, -0.6565629, 0.106141664, -0.0046363506],
    sine: [-2.094395, 0.38279036, -0.020976307, 0.00053010153],
};

/// Keeps inverse roots finite for grey, and is lost beside any other colour.
const TINY: f32 = 1e-30;

/// A colour's place in the plane of a and b.
#[derive(Clone, Copy)]
struct Tint<R> {
    a: R,
    b: R,
    chroma: R,
}

impl<R: Real> Tint<R> {
    #[inline(always)]
    fn new(a: R, b: R) -> Self {
        Self { a, b, chroma: a.mul_add(a, b * b).sqrt() }
    }
}

/// `√(C⁷ / (C⁷ + 25⁷))` of the mean chroma.
#[inline(always)]
fn saturation<R: Real>(chroma_sum: R) -> R {
    // The floor changes the result by 4e-10 at most, and avoids subnormal numbers.
    let ratio = (chroma_sum * 0.02).max(0.002);
    let square = ratio * ratio;
    let seventh = (square * square) * (square * ratio);
    seventh * inverse_sqrt(seventh.mul_add(seventh, seventh))
}

/// ΔH', and the cosine and sine of the mean hue.
#[inline(always)]
fn hues<R: Real>(first: Tint<R>, second: Tint<R>) -> (R, [R; 2]) {
    let from = [first.a * second.chroma, first.b * second.chroma];
    let to = [second.a * first.chroma, second.b * first.chroma];
    let chord = [to[0] - from[0], to[1] - from[1]];
    // Both the sum of two vectors of one length and the normal of their chord point to the mean
    // hue, and the one is long where the other vanishes.
    let anticlockwise = (first.a * second.b).at_least(first.b * second.a);
    let turn = R::select(anticlockwise, first.a.constant(1.0), first.a.constant(-1.0));
    let mean =
        [chord[1].mul_add(turn, from[0] + to[0]), (-chord[0]).mul_add(turn, from[1] + to[1])];
    let norm = inverse_sqrt(mean[0].mul_add(mean[0], mean[1].mul_add(mean[1], TINY)));
    let [cos, sin] = [mean[0] * norm, mean[1] * norm];
    let signed_chord = cos.mul_add(chord[1], -(sin * chord[0]));
    (signed_chord * inverse_sqrt(first.chroma.mul_add(second.chroma, TINY)), [cos, sin])
}

impl Weights {
    /// ΔE₀₀. It is zero for equal colours, and below 512 for any that samples give.
    #[inline(always)]
    pub fn difference<R: Real>(&self, first: Lab<R>, second: Lab<R>) -> R {
        let lightness = self.lightness_term(first.lightness, second.lightness);
        let plain_sum = Tint::new(first.a, first.b).chroma + Tint::new(second.a, second.b).chroma;
        let stretch = saturation(plain_sum).mul_add(-0.5, 1.5);
        let first = Tint::new(first.a * stretch, first.b);
        let second = Tint::new(second.a * stretch, second.b);
        let chroma_sum = first.chroma + second.chroma;
        let chroma = (second.chroma - first.chroma) / chroma_sum.mul_add(0.045 / 2.0, 1.0);

        let (hue_difference, [cos, sin]) = hues(first, second);
        let t = polynomial(cos, &self.hue_odd).mul_add(sin, polynomial(cos, &self.hue_even));
        let hue = hue_difference / (chroma_sum * t).mul_add(self.hue * (0.015 / 2.0), self.hue);
        let rotation = saturation(chroma_sum) * self.rotation([cos, sin]);
        let others = chroma.mul_add(chroma, lightness * lightness);
        hue.mul_add(rotation.mul_add(chroma, hue), others).sqrt()
    }

    #[inline(always)]
    fn lightness_term<R: Real>(&self, first: R, second: R) -> R {
        let from_middle = (first + second).mul_add(0.5, -50.0);
        let square = from_middle * from_middle;
        let growth = square * inverse_sqrt(square + 20.0);
        (second - first) / growth.mul_add(self.lightness * 0.015, self.lightness)
    }

    /// R_T at full saturation.
    #[inline(always)]
    fn rotation<R: Real>(&self, [cos, sin]: [R; 2]) -> R {
        let from_blue = cos.mul_add(-self.blue[0], sin.mul_add(-self.blue[1], 1.0));
        let mut bell = polynomial(from_blue, &self.bell);
        for _ in 0..4 {
            bell = bell * bell;
        }
        bell * polynomial(bell * bell, &self.sine)
    }
}

#[cfg(test)]
mod tests {
    use super::{Lab, WEIGHTS};
    use crate::extractor::testing::support::clip::hash;
    use crate::feature::ciede::definition;

    #[test]
    fn vectors_give_what_angles_give() {
        for case in 0..200_000 {
            let colours = [0, 1].map(|side| {
                let unit = |part| hash([case, side, part]) as f32 / u32::MAX as f32;
                let reach = [0.0, 0.1, 10.0, 60.0, 250.0][hash([case, side]) as usize % 5];
                [40.0 + 10.0 * unit(0), reach * (unit(1) - 0.5), reach * (unit(2) - 0.5)]
            });
            let [first, second] = colours.map(|[lightness, a, b]| Lab { lightness, a, b });
            let expected = definition::difference(colours.map(|colour| colour.map(f64::from)));
            let error = f64::from(WEIGHTS.difference(first, second)) - expected;
            assert!(error.abs() < 1e-5 * expected.max(1.0), "{colours:?}: {error} of {expected}");
            assert_eq!(WEIGHTS.difference(first, first), 0.0);
        }
    }
}
