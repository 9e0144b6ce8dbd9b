//! The exact sum of the largest values.
//!
//! A sample brackets the smallest value that counts. One pass checks the bracket, and another sums
//! what lies above it and keeps what lies within, about a tenth of the values.

use super::super::units;
use crate::simd::*;

const SAMPLE: usize = 512;
/// Three standard deviations of a rank within the sample.
const SLACK: usize = 34;
/// Values are below 2^18, so the sum of this many is exact in an `f64`.
const BLOCK: usize = 2048;

/// `values` are whole vectors, none negative. They are left in disorder.
pub(super) fn sum_of_largest<S: Vector>(simd: S, mut values: &mut [f32], mut count: usize) -> u128 {
    let mut total = 0;
    while count < values.len() && values.len() > 4 * SAMPLE {
        let [low, high] = bracket(values, count);
        let [above, from_low] = tally(simd, values, [high, low.next_down()]);
        let (kept, taken) = match count {
            _ if count <= above => ([high.next_up(), f32::MAX], 0),
            _ if count <= from_low => ([low, high], above),
            _ => ([0.0, low.next_down()], from_low),
        };
        let (sum, len) = sift(simd, values, kept);
        let stalled = len > values.len() / 2;
        (total, count, values) = (total + sum, count - taken, &mut values[..len]);
        if stalled {
            break;
        }
    }
    if count < values.len() {
        values.select_nth_unstable_by_key(count, |value| !value.to_bits());
        values[count..].fill(0.0);
    }
    total + sift(simd, values, [0.0, 0.0]).0
}

/// Two values between which the one of this `rank` from the top is very likely to lie.
fn bracket(values: &[f32], rank: usize) -> [f32; 2] {
    // The golden ratio spreads the picks evenly, and falls in step with no row length.
    let spot = |index: usize| u64::from((index as u32).wrapping_mul(0x9e37_79b9));
    let pick = |index| values[((spot(index) * values.len() as u64) >> 32) as usize].to_bits();
    let mut sample: [u32; SAMPLE] = std::array::from_fn(pick);
    sample.sort_unstable();
    let place = (values.len() - rank) * SAMPLE / values.len();
    [place.saturating_sub(SLACK), (place + SLACK).min(SAMPLE - 1)]
        .map(|i| f32::from_bits(sample[i]))
}

/// How many values exceed each bound.
#[simd]
fn tally<S: Vector>(simd: S, values: &[f32], bounds: [f32; 2]) -> [usize; 2] {
    let mut counts = [S::i32s::splat(simd, 0); 2];
    for values in values.chunks_exact(S::f32s::LEN) {
        for (count, bound) in counts.iter_mut().zip(bounds) {
            *count -= S::f32s::from_slice(simd, values).simd_gt(bound).to_vector();
        }
    }
    [counts[0].reduce_sum() as usize, counts[1].reduce_sum() as usize]
}

/// Sums the values above `high`, and moves those from `low` to `high` to the front. Zeros fill
/// their last vector, and the length that is returned includes those.
#[simd]
fn sift<S: Vector>(simd: S, values: &mut [f32], [low, high]: [f32; 2]) -> (u128, usize) {
    let (lanes, zero) = (S::f32s::LEN, S::f32s::splat(simd, 0.0));
    let (mut total, mut len) = (0, 0);
    for start in (0..values.len()).step_by(BLOCK) {
        let mut sums = zero.widen();
        for at in (start..values.len().min(start + BLOCK)).step_by(lanes) {
            let vector: S::f32s = load(simd, values, at);
            let above = vector.simd_gt(high);
            let halves = above.select(vector, zero).widen();
            sums = (sums.0 + halves.0, sums.1 + halves.1);
            let kept = Selection::of(simd, vector.simd_ge(low) & !above);
            store(kept.to_front(vector.bitcast()).bitcast::<S::f32s>(), values, len);
            len += kept.count;
        }
        total += units((sums.0 + sums.1).reduce_sum());
    }
    values[len..len.next_multiple_of(lanes)].fill(0.0);
    (total, len.next_multiple_of(lanes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Isa;
    use crate::extractor::testing::support::clip::hash;

    struct Largest(Vec<f32>, usize);

    impl VectorTask for Largest {
        type Output = u128;

        fn run<S: Vector>(mut self, simd: S) -> u128 {
            sum_of_largest(simd, &mut self.0, self.1)
        }
    }

    /// The extreme ranks fall outside any bracket, and the few distinct values make ties.
    #[test]
    fn any_rank_and_any_number_of_ties() {
        const LEN: usize = 1 << 16;
        for distinct in [1, 2, 3, 50, 1 << 24] {
            let value = |i| 0.5 + (hash([i]) % distinct) as f32 / 117.0;
            let values: Vec<_> = (0..LEN).map(value).collect();
            let mut sorted = values.clone();
            sorted.sort_by(|a, b| b.total_cmp(a));
            for count in [1, 7, LEN / 3, LEN / 2, LEN - 7, LEN, LEN + 1] {
                let expected: u128 = sorted.iter().take(count).map(|&value| units(value)).sum();
                for found in
                    Isa::available().filter_map(|i| i.dispatch(Largest(values.clone(), count)))
                {
                    assert_eq!(found, expected, "{count} of {distinct} distinct values");
                }
            }
        }
    }
}
