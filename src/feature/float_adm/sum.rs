//! The sum of a row, which drifts as libvmaf's does.

use std::array::from_fn;
use std::ops::{Add, Range};

use crate::math::floor_power;

/// Columns are dealt in turn to this many partial sums.
pub const LANES: usize = 16;
/// The partial sums join the total at each multiple of this many columns.
pub const RUN: usize = 128;

/// What the partial sums start from.
#[inline(always)]
pub fn base(total: f32) -> f32 {
    floor_power(total.min(f32::MAX))
}

#[inline(always)]
pub fn of_four<T: Add<Output = T>>([a, b, c, d]: [T; 4]) -> T {
    (a + c) + (b + d)
}

/// The sum of `term` over `columns`.
pub fn drifting(columns: Range<usize>, term: impl Fn(usize) -> f32) -> f32 {
    let (mut total, mut lanes) = (0.0, [0.0; LANES]);
    for x in columns.clone() {
        lanes[x % LANES] += term(x);
        if (x + 1) % RUN == 0 || x + 1 == columns.end {
            let gains = lanes.map(|lane| lane - base(total));
            total += of_four(from_fn(|i| of_four(from_fn(|quarter| gains[4 * quarter + i]))));
            lanes = [base(total); LANES];
        }
    }
    total
}

#[cfg(test)]
mod tests {
    use super::drifting;

    #[test]
    fn equal_terms_drift_as_in_a_plain_sum() {
        let (mut most_drift, mut most_departure) = (0f32, 0f32);
        for term in (1..500).map(|i| 1.0 + i as f32 / 499.0) {
            let plain: f32 = std::iter::repeat_n(term, 6000).sum();
            most_drift = most_drift.max((plain / (term * 6000.0) - 1.0).abs());
            most_departure = most_departure.max((drifting(70..6070, |_| term) / plain - 1.0).abs());
        }
        // The run in which the total doubles can be off by half a last place for each term.
        assert!(most_drift > 5e-5 && most_departure < 1e-5, "{most_drift}, {most_departure}");
    }
}
