//! From the detail of two signals to the distance between their blocks' entropies.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::covariance::covariance;
use super::eigen::eigenvalues;
use super::factor::Factors;
use super::matrix::{LANES, Row};
use super::{Detail, Distance, ORDER, SIDE};

/// `log2(2πe)`: twice the entropy of a Gaussian of unit variance.
pub(super) const UNIT_ENTROPY: f64 = 4.094_191_170_361_282;

/// How blocks are compared. The CUDA kernels take it as it is.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Observer {
    pub noise: f32,
    /// A block is invisible if both of its entropies are below this.
    pub threshold: f32,
    /// The value of `speed_weight_var_mode`.
    pub weighting: u32,
}

impl Observer {
    pub fn new(noise: f64, floor: f64, weighting: u32) -> Self {
        let threshold = ORDER as f64 * entropy((1.0 + floor as f32) * noise as f32);
        Self { noise: noise as f32, threshold: threshold as f32, weighting }
    }

    /// The mean distance of the blocks.
    #[inline(always)]
    pub fn distance(&self, details: &mut [Detail; 2]) -> Distance {
        let count = details[0].width * details[0].height / ORDER;
        let mut sources = [None, None];
        for (source, detail) in sources.iter_mut().zip(details) {
            *source = Source::of(detail);
        }
        let [Some(reference), Some(distorted)] = &sources else { return Distance(None) };
        let mut sum = 0.0;
        for first in (0..count).step_by(LANES) {
            let blocks = first..count.min(first + LANES);
            let mut sides = [Blocks { variance: Row::ZERO, entropy: Row::ZERO }; 2];
            for (side, source) in sides.iter_mut().zip([reference, distorted]) {
                *side = source.blocks(blocks.clone(), self.noise);
            }
            for i in 0..blocks.len() {
                let [a, b] = &sides;
                sum += self.gap([a.entropy[i], b.entropy[i]], [a.variance[i], b.variance[i]]);
            }
        }
        Distance(Some(sum / count as f32))
    }

    /// The distance between the weighted entropies of one block.
    #[inline(always)]
    fn gap(&self, entropies: [f32; 2], [reference, distorted]: [f32; 2]) -> f32 {
        if entropies[0] < self.threshold && entropies[1] < self.threshold {
            return 0.0;
        }
        let own = |variance: f32| f64::from(1.0 + variance);
        let mean = 1.0 + f64::from(reference + distorted) / 2.0;
        let blend = |share: f64| {
            1.0 + (share * f64::from(reference) + (1.0 - share) * f64::from(distorted))
        };
        let weights = match self.weighting {
            0 => [own(reference), own(distorted)],
            1 => [own(reference); 2],
            2 => [own(distorted); 2],
            3 => [mean; 2],
            4 => [own(reference), mean],
            5 => [own(reference), blend(0.75)],
            _ => [own(reference), blend(0.25)],
        };
        let weighted = |side: usize| (f64::from(entropies[side]) * log2(weights[side])) as f32;
        (weighted(0) - weighted(1)).abs()
    }
}

/// A detail with the Gaussian that its blocks are taken to come from.
struct Source<'a> {
    detail: &'a Detail,
    eigenvalues: Row,
    factors: Factors,
}

#[derive(Clone, Copy)]
struct Blocks {
    variance: Row,
    entropy: Row,
}

impl<'a> Source<'a> {
    #[inline(always)]
    fn of(detail: &'a mut Detail) -> Option<Self> {
        let matrix = covariance(detail);
        Some(Self { detail, eigenvalues: eigenvalues(&matrix)?, factors: Factors::of(&matrix)? })
    }

    /// Up to a row's worth of blocks, counted in reading order.
    #[inline(always)]
    fn blocks(&self, blocks: Range<usize>, noise: f32) -> Blocks {
        let (values, width) = (&self.detail.values[..], self.detail.width);
        let mut columns = [Row::ZERO; ORDER];
        for (lane, block) in blocks.enumerate() {
            let corner = block * SIDE / width * SIDE * width + block * SIDE % width;
            for (i, row) in columns.iter_mut().enumerate() {
                row[lane] = values[corner + i / SIDE * width + i % SIDE];
            }
        }
        let (variance, mut sums) = (self.factors.variances(&columns), Row::ZERO);
        for &eigenvalue in &self.eigenvalues[..ORDER] {
            let powers = variance * eigenvalue + noise;
            for (sum, &power) in sums.iter_mut().zip(powers.iter()) {
                *sum = (f64::from(*sum) + entropy(power)) as f32;
            }
        }
        Blocks { variance, entropy: sums }
    }
}

#[inline(always)]
fn entropy(variance: f32) -> f64 {
    log2(variance.into()) + UNIT_ENTROPY
}

/// The series of `log2((1 + t) / (1 - t)) / t` in `t * t`, from its last term.
pub(super) const LOG2_SERIES: [f64; 8] = {
    let (mut terms, mut i) = ([0.0; 8], 0);
    while i < terms.len() {
        terms[i] = 2.0 * LOG2_E / (2 * (terms.len() - i) - 1) as f64;
        i += 1;
    }
    terms
};

/// Within 1e-13, and with the same bits everywhere. NaN unless `value` is positive and finite.
#[inline(always)]
fn log2(value: f64) -> f64 {
    let exponent = value.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64 >> 52;
    let near_one = f64::from_bits(value.to_bits().wrapping_sub((exponent << 52) as u64));
    let t = (near_one - 1.0) / (near_one + 1.0);
    let series = LOG2_SERIES[1..].iter().fold(LOG2_SERIES[0], |sum, term| sum * (t * t) + term);
    let logarithm = f64::from(exponent as i32) + t * series;
    if value > 0.0 && value < f64::INFINITY { logarithm } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{E, TAU};

    use super::{UNIT_ENTROPY, log2};

    #[test]
    fn log2_is_close_to_the_true_one() {
        for value in (-40_000..40_000).map(|step| 1.001f64.powi(step)) {
            assert!((log2(value) - value.log2()).abs() < 1e-13, "{value}");
        }
        assert!([0.0, -1.0, f64::INFINITY, f64::NAN].map(log2).iter().all(|log| log.is_nan()));
        assert!((log2(TAU * E) - UNIT_ENTROPY).abs() < 1e-13);
    }
}
