//! What happens at one position of a scale, or at one in each lane.
//!
//! The wavelet and the test of angles round exactly as libvmaf's do, since the test is a step and
//! one strong coefficient on its other side would move the score.

use crate::math::{Real, power};

/// The horizontal, vertical and diagonal coefficient.
pub type Details<R> = [R; 3];

/// Daubechies' four-tap wavelet.
const LOW: [f32; 4] = [0.4829629, 0.8365163, 0.22414386, -0.12940952];
const HIGH: [f32; 4] = [LOW[3], -LOW[2], LOW[1], -LOW[0]];

const COS_1_DEGREE_SQUARED: f32 = 0.9996954;

/// The cubes of smaller magnitudes underflow, which is slow on many processors. Rounding leaves
/// such magnitudes all over a flat area.
const NEGLIGIBLE: f32 = 2.3e-13;

#[inline(always)]
fn filter<R: Real>([a, b, c, d]: [R; 4], taps: [f32; 4]) -> R {
    a * taps[0] + b * taps[1] + c * taps[2] + d * taps[3]
}

/// The low and the high frequencies of four values in a column or row.
#[inline(always)]
pub fn split<R: Real>(values: [R; 4]) -> [R; 2] {
    [filter(values, LOW), filter(values, HIGH)]
}

/// The approximation and the details, from four columns that have been [`split`].
#[inline(always)]
pub fn across<R: Real>([a, b, c, d]: [[R; 2]; 4]) -> (R, Details<R>) {
    let [approximation, vertical] = split([a[0], b[0], c[0], d[0]]);
    let [horizontal, diagonal] = split([a[1], b[1], c[1], d[1]]);
    (approximation, [horizontal, vertical, diagonal])
}

/// Whether two edges are within a degree of each other, as after a change of contrast.
#[inline(always)]
fn aligned<R: Real>([a, b, _]: Details<R>, [c, d, _]: Details<R>) -> R::Mask {
    let dot = a * c + b * d;
    let bound = (a * a + b * b) * COS_1_DEGREE_SQUARED * (c * c + d * d);
    dot.at_least(0.0) & (dot * dot).at_least(bound)
}

/// The magnitudes of the weighted details.
pub struct Parts<R> {
    pub reference: Details<R>,
    /// The part of the distorted detail that the reference accounts for.
    pub restored: Details<R>,
    /// The rest of it.
    pub added: Details<R>,
}

/// How one request sees one scale.
#[derive(Clone, Copy)]
pub struct View {
    pub weights: Details<f32>,
    pub gain_limit: f32,
    /// The share of a neighbour's magnitude that it masks.
    pub masking: f32,
    /// The order of the norms.
    pub order: f32,
}

impl View {
    #[inline(always)]
    pub fn decouple<R: Real>(&self, reference: Details<R>, distorted: Details<R>) -> Parts<R> {
        let (limit, one) = (reference[0].constant(self.gain_limit), reference[0].constant(1.0));
        let gain = R::select(aligned(reference, distorted), limit, one);
        let mut parts = Parts { reference, restored: reference, added: reference };
        for (band, &weight) in self.weights.iter().enumerate() {
            let reach = reference[band] * gain;
            let restored = distorted[band].min(reach.max(0.0)).max(reach.min(0.0));
            parts.reference[band] = (reference[band] * weight).abs();
            parts.restored[band] = (restored * weight).abs();
            parts.added[band] = ((distorted[band] - restored) * weight).abs();
        }
        parts
    }

    /// The magnitude that is hidden by the [`strength`] of the other part: in the three `columns`
    /// of the 3x3 positions around, and once more in the `centre`.
    #[inline(always)]
    pub fn threshold<R: Real>(&self, columns: [R; 3], centre: R) -> R {
        (columns[0] + columns[1] + (columns[2] + centre)) * self.masking
    }

    /// What a magnitude adds to its norm.
    #[inline(always)]
    pub fn term<R: Real>(&self, magnitude: R, threshold: R) -> R {
        let excess = magnitude - threshold;
        let visible = R::select(excess.above(NEGLIGIBLE), excess, excess.constant(0.0));
        if self.order == 3.0 { visible * visible * visible } else { power(visible, self.order) }
    }
}

/// How strongly a part masks the other.
#[inline(always)]
pub fn strength<R: Real>([horizontal, vertical, diagonal]: Details<R>) -> R {
    horizontal + vertical + diagonal
}
