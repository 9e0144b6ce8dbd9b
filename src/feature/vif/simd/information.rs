//! The information at the places that are not flat. A queue gathers them into full vectors.

use super::PITCH;
use crate::Result;
use crate::feature::vif::log::{self, CENTRE, CENTRE_LOG, POLYNOMIAL};
use crate::feature::vif::{EPSILON, MAX_LIMITS, NOISE, ScaleSums};
use crate::memory::Buffer;
use crate::simd::*;

/// The vectors whose logarithms are taken side by side, to hide the polynomial's latency.
const ABREAST: usize = 6;
/// Places leave the queue in multiples of this.
const GROUP: usize = 16 * ABREAST;
/// Fewer places than this wait for the next row, as each drain has a fixed cost.
pub(super) const WORTH_DRAINING: usize = 6 * GROUP;
/// The length of each series: a row, what the rows before left, and room to write whole vectors.
const SERIES: usize = PITCH + WORTH_DRAINING + 16;

/// The two variances and the covariance of each place, as three series.
pub(super) struct Queue {
    values: Buffer<i32>,
    len: usize,
    gains: Buffer<f64>,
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
        Ok(Self { values: Buffer::zeroed(3 * SERIES)?, len: 0, gains: Buffer::zeroed(SERIES)? })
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
        let (count, values) = (self.len / GROUP * GROUP, &mut self.values[..3 * SERIES]);
        let (step, gains) = (ABREAST * S::i32s::LEN, &mut self.gains[..SERIES]);
        if count == 0 {
            return;
        }
        let zero = S::u32s::splat(simd, 0);
        let (mut reference, mut kept) = (zero, [zero; MAX_LIMITS]);
        // The divisions are a step ahead, so that they run beside the other logarithms.
        for at in (0..count + step).step_by(step) {
            if at < count {
                reference +=
                    divide(simd, &values[at..][..2 * SERIES + step], &mut gains[at..][..step]);
            }
            let Some(at) = at.checked_sub(step) else { continue };
            let (places, gains) = (&values[at..][..2 * SERIES + step], &gains[at..][..step]);
            let noise = noise(simd, places, gains);
            let noise_logs = sum_of_logs(simd, noise);
            for (kept, &limit) in kept.iter_mut().zip(limits) {
                *kept +=
                    sum_of_logs(simd, add_signal(simd, noise, places, gains, limit)) - noise_logs;
            }
        }
        sums.reference += u64::from(reference.reduce_sum());
        for (sum, kept) in sums.kept.iter_mut().zip(&kept[..limits.len()]) {
            *sum += u64::from(kept.reduce_sum());
        }
        for series in values.chunks_exact_mut(SERIES) {
            series.copy_within(count..count + GROUP, 0);
        }
        self.len -= count;
    }
}

/// One vector of a series, as doubles.
#[inline(always)]
fn doubles<S: Vector>(simd: S, places: &[i32], series: usize, index: usize) -> (S::f64s, S::f64s) {
    simd.to_f64s(load(simd, places, series * SERIES + index * S::i32s::LEN))
}

/// The gains of one vector of places.
#[inline(always)]
fn gain<S: Vector>(simd: S, gains: &[f64], index: usize) -> (S::f64s, S::f64s) {
    (load(simd, gains, 2 * index * S::f64s::LEN), load(simd, gains, (2 * index + 1) * S::f64s::LEN))
}

/// Writes the gains, and returns the reference's information.
#[inline(always)]
fn divide<S: Vector>(simd: S, places: &[i32], gains: &mut [f64]) -> S::u32s {
    let mut powers = [S::i32s::splat(simd, NOISE); ABREAST];
    for (index, power) in powers.iter_mut().enumerate() {
        let (x, xy) = (doubles(simd, places, 0, index), doubles(simd, places, 2, index));
        store(xy.0 / (x.0 + EPSILON), gains, 2 * index * S::f64s::LEN);
        store(xy.1 / (x.1 + EPSILON), gains, (2 * index + 1) * S::f64s::LEN);
        *power += load::<S, S::i32s>(simd, places, index * S::i32s::LEN);
    }
    sum_of_logs(simd, powers) - ABREAST as u32 * NOISE.ilog2() * log::ONE
}

/// The eye's noise plus the variance that the gain does not explain.
#[inline(always)]
fn noise<S: Vector>(simd: S, places: &[i32], gains: &[f64]) -> [S::i32s; ABREAST] {
    let mut powers = [S::i32s::splat(simd, NOISE); ABREAST];
    for (index, power) in powers.iter_mut().enumerate() {
        let (y, xy) = (doubles(simd, places, 1, index), doubles(simd, places, 2, index));
        let gain = gain(simd, gains, index);
        *power += simd.truncate_f64s(y.0 - gain.0 * xy.0, y.1 - gain.1 * xy.1).max(0);
    }
    powers
}

/// Adds the variance that the limited gain does explain.
#[inline(always)]
fn add_signal<S: Vector>(
    simd: S,
    mut powers: [S::i32s; ABREAST],
    places: &[i32],
    gains: &[f64],
    limit: f64,
) -> [S::i32s; ABREAST] {
    // Hidden, or LLVM loads the gains once for all limits and spills them.
    let (places, gains) = std::hint::black_box((places, gains));
    let (places, gains) = (&places[..ABREAST * S::i32s::LEN], &gains[..ABREAST * S::i32s::LEN]);
    for (index, power) in powers.iter_mut().enumerate() {
        let (x, gain) = (doubles(simd, places, 0, index), gain(simd, gains, index));
        let gain = (gain.0.min(limit), gain.1.min(limit));
        *power += simd.truncate_f64s(gain.0 * gain.0 * x.0, gain.1 * gain.1 * x.1);
    }
    powers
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
