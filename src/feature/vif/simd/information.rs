//! The information at the places that are not flat. A queue gathers them into full vectors.

use super::PITCH;
use crate::Result;
use crate::feature::vif::log::{self, CENTRE, CENTRE_LOG, POLYNOMIAL};
use crate::feature::vif::{EPSILON, NOISE, ScaleSums};
use crate::memory::Buffer;
use crate::simd::*;

/// The vectors whose logarithms are taken side by side, to hide the polynomial's latency.
const ABREAST: usize = 6;
/// Places leave the queue in multiples of this.
const GROUP: usize = 16 * ABREAST;
/// The length of each series: a row, what the row before left, and room to write whole vectors.
const SERIES: usize = PITCH + GROUP + 16;

/// The two variances and the covariance of each place, as three series.
pub(super) struct Queue {
    values: Buffer<i32>,
    len: usize,
    gains: Buffer<f64>,
    /// Two series that logarithms are taken of.
    powers: Buffer<i32>,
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
        let (gains, powers) = (Buffer::zeroed(SERIES)?, Buffer::zeroed(2 * SERIES)?);
        Ok(Self { values: Buffer::zeroed(3 * SERIES)?, len: 0, gains, powers })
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
    ///
    /// The steps are loops of their own, as the processor overlaps only short chains of operations.
    #[simd]
    pub fn drain<S: Vector>(&mut self, simd: S, limits: &[f64], sums: &mut ScaleSums) {
        let (count, places) = (self.len / GROUP * GROUP, &mut self.values[..3 * SERIES]);
        if count == 0 {
            return;
        }
        let (gains, powers) = (&mut self.gains[..count], &mut self.powers[..2 * SERIES]);
        sums.reference += u64::from(divide(simd, places, gains));
        let (noise, total) = powers.split_at_mut(SERIES);
        let (noise, total) = (&mut noise[..count], &mut total[..count]);
        add_residual(simd, places, gains, noise);
        let noise_logs = sum_of_all_logs(simd, noise);
        for (kept, &limit) in sums.kept.iter_mut().zip(limits) {
            add_signal(simd, places, gains, limit, noise, total);
            *kept += u64::from(sum_of_all_logs(simd, total) - noise_logs);
        }
        for series in places.chunks_exact_mut(SERIES) {
            series.copy_within(count..count + GROUP, 0);
        }
        self.len -= count;
    }
}

/// Writes the gains. While the divider is busy, it also sums the reference's information.
#[inline(always)]
fn divide<S: Vector>(simd: S, places: &[i32], gains: &mut [f64]) -> u32 {
    let (lanes, mut logs) = (S::i32s::LEN, S::u32s::splat(simd, 0));
    let step = ABREAST * lanes;
    let inputs = places.chunks_exact(step).zip(places[2 * SERIES..].chunks_exact(step));
    for ((variances, covariances), gains) in inputs.zip(gains.chunks_exact_mut(step)) {
        let mut powers = [S::i32s::splat(simd, NOISE); ABREAST];
        for (index, power) in powers.iter_mut().enumerate() {
            let (at, variance) = (index * lanes, load(simd, variances, index * lanes));
            let (x, xy) = (simd.to_f64s(variance), simd.to_f64s(load(simd, covariances, at)));
            store(xy.0 / (x.0 + EPSILON), gains, at);
            store(xy.1 / (x.1 + EPSILON), gains, at + lanes / 2);
            *power += variance;
        }
        logs += sum_of_logs(simd, powers);
    }
    logs.reduce_sum() - gains.len() as u32 * NOISE.ilog2() * log::ONE
}

#[inline(always)]
fn halves<S: Vector>(simd: S, gains: &[f64]) -> (S::f64s, S::f64s) {
    (load(simd, gains, 0), load(simd, gains, S::f64s::LEN))
}

/// Writes the eye's noise plus the variance that the gain does not explain.
#[inline(always)]
fn add_residual<S: Vector>(simd: S, places: &[i32], gains: &[f64], noise: &mut [i32]) {
    let lanes = S::i32s::LEN;
    let inputs = places[SERIES..].chunks_exact(lanes).zip(places[2 * SERIES..].chunks_exact(lanes));
    let others = gains.chunks_exact(lanes).zip(noise.chunks_exact_mut(lanes));
    for ((variance, covariance), (gain, noise)) in inputs.zip(others) {
        let (y, gain) = (simd.to_f64s(load(simd, variance, 0)), halves(simd, gain));
        let xy = simd.to_f64s(load(simd, covariance, 0));
        let residual = simd.truncate_f64s(y.0 - gain.0 * xy.0, y.1 - gain.1 * xy.1);
        store(residual.max(0) + NOISE, noise, 0);
    }
}

/// Writes the `noise` plus the variance that the limited gain does explain.
#[inline(always)]
fn add_signal<S: Vector>(
    simd: S,
    places: &[i32],
    gains: &[f64],
    limit: f64,
    noise: &[i32],
    total: &mut [i32],
) {
    let lanes = S::i32s::LEN;
    let inputs = places.chunks_exact(lanes).zip(gains.chunks_exact(lanes));
    let others = noise.chunks_exact(lanes).zip(total.chunks_exact_mut(lanes));
    for ((variance, gain), (noise, total)) in inputs.zip(others) {
        let (x, gain) = (simd.to_f64s(load(simd, variance, 0)), halves(simd, gain));
        let gain = (gain.0.min(limit), gain.1.min(limit));
        let signal = simd.truncate_f64s(gain.0 * gain.0 * x.0, gain.1 * gain.1 * x.1);
        store(signal + load::<S, S::i32s>(simd, noise, 0), total, 0);
    }
}

#[inline(always)]
fn sum_of_all_logs<S: Vector>(simd: S, values: &[i32]) -> u32 {
    let mut logs = S::u32s::splat(simd, 0);
    for values in values.chunks_exact(ABREAST * S::i32s::LEN) {
        let mut vectors = [S::i32s::splat(simd, 0); ABREAST];
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = load(simd, values, index * S::i32s::LEN);
        }
        logs += sum_of_logs(simd, vectors);
    }
    logs.reduce_sum()
}

/// The sum of [`log::log2`] in each lane.
#[inline(always)]
fn sum_of_logs<S: Vector>(simd: S, values: [S::i32s; ABREAST]) -> S::u32s {
    /// Adding this rounds to an integer, which the low bits then hold.
    const ROUNDER: f32 = (1 << 23) as f32;
    let mut exponents = S::u32s::splat(simd, 0);
    let mut offsets = [S::f32s::splat(simd, 0.0); ABREAST];
    for (offset, &value) in offsets.iter_mut().zip(&values) {
        // With the 17th bit clear, no rounding carries into the leading 16.
        let bits = (value & !(value >> 16)).to_float::<S::f32s>().to_bits();
        exponents += bits >> 23;
        *offset = S::f32s::from_bits(bits & 0x007f_ff00 | 1f32.to_bits()) - CENTRE;
    }
    let [others @ .., highest] = &POLYNOMIAL;
    let mut logs = [S::f32s::splat(simd, *highest); ABREAST];
    for &coefficient in others.iter().rev() {
        for (log, &offset) in logs.iter_mut().zip(&offsets) {
            let next = log.mul_add_precise(offset, coefficient);
            *log = simd.pin(next.bitcast()).bitcast();
        }
    }
    let mut sum = exponents * log::ONE;
    for (log, &offset) in logs.iter().zip(&offsets) {
        sum += log.mul_add_precise(offset, ROUNDER + CENTRE_LOG).to_bits();
    }
    sum - (ROUNDER.to_bits() + 127 * log::ONE).wrapping_mul(ABREAST as u32)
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
                    let expected = ABREAST as u32 * log::log2(value as u32);
                    let found = sum_of_logs(simd, [S::i32s::splat(simd, value); ABREAST]);
                    assert_eq!(found[0], expected, "{value}");
                }
            }
        }
    }

    #[test]
    fn polynomial_gives_every_entry_of_the_table() {
        Isa::available().for_each(|isa| _ = isa.dispatch(EveryEntry));
    }
}
