//! The sum of a row, which drifts as libvmaf's does.

use crate::feature::math::floor_power;

/// Columns are dealt in turn to this many partial sums.
pub const LANES: usize = 16;
/// The partial sums join the total at each multiple of this many columns.
pub const RUN: usize = 128;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct RowSum {
    /// Each starts from `base`.
    pub lanes: [f32; LANES],
    base: f32,
    pub total: f32,
}

impl RowSum {
    /// Adds the partial sums to the total.
    #[inline(always)]
    pub fn settle(&mut self) {
        let mut gains = [0.0; 4];
        for quarter in self.lanes.as_chunks::<4>().0 {
            for (gain, lane) in gains.iter_mut().zip(quarter) {
                *gain += lane - self.base;
            }
        }
        self.total += (gains[0] + gains[2]) + (gains[1] + gains[3]);
        self.base = floor_power(self.total.min(f32::MAX));
        self.lanes = [self.base; LANES];
    }

    /// The sum of `term` over `columns`.
    pub fn of(columns: std::ops::Range<usize>, term: impl Fn(usize) -> f32) -> f32 {
        let mut sum = Self::default();
        for x in columns.clone() {
            sum.lanes[x % LANES] += term(x);
            if (x + 1) % RUN == 0 || x + 1 == columns.end {
                sum.settle();
            }
        }
        sum.total
    }
}

#[cfg(test)]
mod tests {
    use super::RowSum;

    #[test]
    fn equal_terms_drift_as_in_a_plain_sum() {
        let (mut most_drift, mut most_departure) = (0f32, 0f32);
        for term in (1..500).map(|i| 1.0 + i as f32 / 499.0) {
            let plain: f32 = std::iter::repeat_n(term, 6000).sum();
            most_drift = most_drift.max((plain / (term * 6000.0) - 1.0).abs());
            most_departure =
                most_departure.max((RowSum::of(70..6070, |_| term) / plain - 1.0).abs());
        }
        // The run in which the total doubles can be off by half a last place for each term.
        assert!(most_drift > 5e-5 && most_departure < 1e-5, "{most_drift}, {most_departure}");
    }
}
