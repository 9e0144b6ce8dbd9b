//! The information at one position, from the local moments.

use super::FloatVif;
use crate::math::Real;

/// A variance below this counts as none.
const TINY: f32 = 1e-10;

/// `log2(1 + x) / x` from 0 to 1, the highest power first. Its error is part of the metric.
const LOG2: [f32; 8] = [
    -0.012_671_635_5,
    0.064_841_18,
    -0.157_048_84,
    0.257_167_73,
    -0.353_800_57,
    0.480_131_42,
    -0.721_314_3,
    1.442_694_8,
];

/// The values whose local means are the moments.
#[inline(always)]
pub(super) fn products<V: Copy + std::ops::Mul<Output = V>>(reference: V, distorted: V) -> [V; 5] {
    [reference, distorted, reference * reference, distorted * distorted, reference * distorted]
}

/// The way from the picture to the viewer.
#[derive(Clone, Copy)]
pub(super) struct Channel {
    noise: f32,
    gain_limit: f32,
    /// What a unit of distorted variance costs where the reference is flat.
    penalty: f32,
}

impl Channel {
    pub fn new(options: &FloatVif) -> Self {
        let noise = options.vif_sigma_nsq as f32;
        let gain_limit = options.vif_enhn_gain_limit as f32;
        Self { noise, gain_limit, penalty: noise * noise / (255.0 * 255.0) }
    }

    /// The information that the distorted picture carries, and that of the reference.
    ///
    /// The distorted picture counts as the reference times a gain, plus noise of its own.
    #[inline(always)]
    pub fn information<R: Real>(self, [x, y, xx, yy, xy]: [R; 5]) -> [R; 2] {
        let (zero, one, noise) = (x.constant(0.0), x.constant(1.0), x.constant(self.noise));
        let (reference, distorted, shared) = (xx - x * x, (yy - y * y).max(zero), xy - x * y);
        let reference = R::select(reference.at_least(TINY), reference, zero);
        let related = reference.above(zero) & distorted.at_least(TINY) & shared.above(zero);
        let gain = R::select(related, shared / (reference + TINY), zero);
        let added = (distorted - gain * shared).max(TINY);
        let gain = gain.min(self.gain_limit);

        let carried = log2(one + gain * gain * reference / (added + noise));
        let offered = log2(one + reference / noise);
        let visible = reference.at_least(noise);
        [
            R::select(visible, carried, one - distorted * self.penalty),
            R::select(visible, offered, one),
        ]
    }
}

/// It reads only the exponent and the fraction, so that no noise at all still gives finite scores.
#[inline(always)]
fn log2<R: Real>(value: R) -> R {
    // From here on, the last place of an `f32` is 1.
    const WHOLE: f32 = (1 << 23) as f32;
    let exponent = value.abs().map_bits(23, 1, WHOLE.to_bits()) - (WHOLE + 127.0);
    let fraction = value.significand() - 1.0;
    let mut sum = fraction * LOG2[0];
    for &coefficient in &LOG2[1..] {
        sum = (sum + coefficient) * fraction;
    }
    exponent + sum
}
