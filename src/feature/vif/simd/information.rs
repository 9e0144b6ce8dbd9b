//! The information at the places that are not flat. A queue gathers them into full vectors.

use super::PITCH;
use crate::Result;
use crate::feature::vif::log::{self, CENTRE, CENTRE_LOG, POLYNOMIAL};
use crate::feature::vif::{EPSILON, MAX_LIMITS, NOISE, ScaleSums};
use crate::memory::Buffer;
use crate::simd::*;

/// The vectors whose logarithms are taken side by side, to hide the polynomial's latency.
const ABREAST: usize = 4;
/// Places leave the queue in multiples of this.
const GROUP: usize = 16 * ABREAST;
/// The length of each series: a row, what the row before left, and room to write whole vectors.
const SERIES: usize = PITCH + GROUP;

/// The two variances and the covariance of each place, as three series. Then comes a series of
/// working memory for each gain limit.
pub(super) struct Queue {
    values: Buffer<i32>,
    len: usize,
}

/// The end of a [`Queue`], in registers.
pub(super) struct Tail<'a> {
    values: &'a mut [i32],
    len: usize,
    home: &'a mut usize,
}

impl Tail<'_> {
    #[inline(always)]
    pub fn push<S: Vector>(&mut self, place: [S::i32s; 3], lanes: S::mask32s) {
        let free = &mut self.values[self.len..][..2 * SERIES + S::i32s::LEN];
        for (series, values) in place.into_iter().enumerate() {
            store(values.compress(lanes), free, series * SERIES);
        }
        self.len += lanes.to_bitmask().count_ones() as usize;
    }

    /// Returns the queue's new length.
    #[inline(always)]
    pub fn finish(self) -> usize {
        *self.home = self.len;
        self.len
    }
}

impl Queue {
    pub fn new() -> Result<Self> {
        Ok(Self { values: Buffer::zeroed((3 + MAX_LIMITS) * SERIES)?, len: 0 })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn tail(&mut self) -> Tail<'_> {
        Tail { values: &mut self.values, len: self.len, home: &mut self.len }
    }

    /// Fills the last group with places that hold no information.
    pub fn pad(&mut self) {
        let padding = self.len..self.len.next_multiple_of(GROUP);
        self.values.chunks_mut(SERIES).for_each(|series| series[padding.clone()].fill(0));
        self.len = padding.end;
    }

    /// Adds the whole groups to `sums`, and keeps the rest.
    #[simd]
    pub fn drain<S: Vector>(&mut self, simd: S, limits: &[f64], sums: &mut ScaleSums) {
        let count = self.len / GROUP * GROUP;
        if count == 0 {
            return;
        }
        let values = &mut self.values[..];
        for at in (0..count).step_by(S::i32s::LEN) {
            let place = &mut values[at..][..(2 + MAX_LIMITS) * SERIES + S::i32s::LEN];
            to_powers(simd, place, limits);
        }
        let logs = |series: usize| sum_of_logs(simd, &values[series * SERIES..][..count]);
        sums.reference += u64::from(logs(0) - NOISE.ilog2() * log::ONE * count as u32);
        let noise = logs(1);
        for (limit, kept) in sums.kept[..limits.len()].iter_mut().enumerate() {
            *kept += u64::from(logs(3 + limit) - noise);
        }
        for series in values.chunks_exact_mut(SERIES).take(3) {
            series.copy_within(count..count + GROUP, 0);
        }
        self.len -= count;
    }
}

/// Replaces a vector of places with what the logarithms are taken of: the reference with the eye's
/// noise, the distorted picture's noise, and that picture's signal and noise under each limit.
#[inline(always)]
fn to_powers<S: Vector>(simd: S, place: &mut [i32], limits: &[f64]) {
    let reference: S::i32s = load(simd, place, 0);
    let distorted: S::i32s = load(simd, place, SERIES);
    // Without covariance there is no signal, and so no information.
    let covariance = load::<S, S::i32s>(simd, place, 2 * SERIES).max(0);
    let covariance = distorted.simd_gt(0).select(covariance, S::i32s::splat(simd, 0));
    let (x, y, xy) = (simd.to_f64s(reference), simd.to_f64s(distorted), simd.to_f64s(covariance));
    let gain = (xy.0 / (x.0 + EPSILON), xy.1 / (x.1 + EPSILON));
    let noise = simd.truncate_f64s(y.0 - gain.0 * xy.0, y.1 - gain.1 * xy.1).max(0) + NOISE;
    store(reference + NOISE, place, 0);
    store(noise, place, SERIES);
    for (series, &limit) in (3..3 + MAX_LIMITS).zip(limits) {
        let gain = (gain.0.min(limit), gain.1.min(limit));
        let signal = simd.truncate_f64s(gain.0 * gain.0 * x.0, gain.1 * gain.1 * x.1);
        store(signal + noise, place, series * SERIES);
    }
}

/// The sum of [`log::log2`] over whole groups of `values`.
#[simd]
fn sum_of_logs<S: Vector>(simd: S, values: &[i32]) -> u32 {
    /// Adding this rounds to an integer, which the low bits then hold.
    const ROUNDER: f32 = (1 << 23) as f32;
    let [leading, others @ ..] = POLYNOMIAL;
    let (mut exponents, mut fractions) = (S::u32s::splat(simd, 0), S::u32s::splat(simd, 0));
    for values in values.chunks_exact(ABREAST * S::i32s::LEN) {
        let mut offsets = [S::f32s::splat(simd, 0.0); ABREAST];
        for (index, offset) in offsets.iter_mut().enumerate() {
            let value: S::i32s = load(simd, values, index * S::i32s::LEN);
            // With the 17th bit clear, no rounding carries into the leading 16.
            let bits = (value & !(value >> 16)).to_float::<S::f32s>().to_bits();
            exponents += bits >> 23;
            *offset = S::f32s::from_bits(bits & 0x007f_ff00 | 1f32.to_bits()) - CENTRE;
        }
        let mut logs = [S::f32s::splat(simd, leading); ABREAST];
        for coefficient in others.into_iter().chain([ROUNDER + CENTRE_LOG]) {
            for (log, &offset) in logs.iter_mut().zip(&offsets) {
                *log = log.mul_add_precise(offset, coefficient);
            }
        }
        for log in logs {
            fractions += log.to_bits();
        }
    }
    let excess = (ROUNDER.to_bits() + 127 * log::ONE).wrapping_mul(values.len() as u32);
    (fractions + exponents * log::ONE).reduce_sum().wrapping_sub(excess)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Isa;

    struct EveryEntry;

    impl VectorTask for EveryEntry {
        type Output = ();

        fn run<S: Vector>(self, simd: S) {
            for leading in 1 << 15..1 << 16 {
                let dropped = 2 + leading % 14;
                for value in [leading << dropped, (leading << dropped) + ((1 << dropped) - 1)] {
                    let expected = GROUP as u32 * log::log2(value as u32);
                    assert_eq!(sum_of_logs(simd, &[value; GROUP]), expected, "{value}");
                }
            }
        }
    }

    #[test]
    fn polynomial_gives_every_entry_of_the_table() {
        Isa::available().for_each(|isa| _ = isa.dispatch(EveryEntry));
    }
}
