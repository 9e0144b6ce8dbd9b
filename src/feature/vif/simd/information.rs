//! The information at the places that are not flat. A queue gathers them into full vectors.

use super::logs::Logs;
use super::{TILE, WIDEST};
use crate::Result;
use crate::feature::vif::{EPSILON, MAX_LIMITS, NOISE, ScaleSums};
use crate::memory::Buffer;
use crate::simd::*;

/// Fewer places than this wait for the next tile, as each drain has a fixed cost.
const WORTH_DRAINING: usize = 400;
/// The length of each series: a tile, what those before left, and two vectors of padding.
const SERIES: usize = TILE * WIDEST + WORTH_DRAINING + WIDEST;

/// The two variances and the covariance of each place, as three series.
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
    pub fn push<S: Vector>(&mut self, simd: S, mut place: [S::i32s; 3], lanes: S::mask32s) {
        let free = &mut self.values[self.len..][..2 * SERIES + S::i32s::LEN];
        self.len += simd.compress_all(&mut place, lanes);
        for (series, values) in place.into_iter().enumerate() {
            store(values, free, series * SERIES);
        }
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
        Ok(Self { values: Buffer::zeroed(3 * SERIES)?, len: 0 })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_worth_draining(&self) -> bool {
        self.len >= WORTH_DRAINING
    }

    #[inline(always)]
    pub fn tail(&mut self) -> Tail<'_> {
        Tail { values: &mut self.values[..3 * SERIES], len: self.len, home: &mut self.len }
    }

    /// Moves all places into `sums`.
    pub fn drain<S: Vector>(&mut self, simd: S, limits: &[f64], sums: &mut ScaleSums) {
        match *limits {
            [only] => self.drain_under(simd, [only], sums),
            [first, second] => self.drain_under(simd, [first, second], sums),
            _ => {
                let padded = std::array::from_fn(|index| *limits.get(index).unwrap_or(&0.0));
                self.drain_under::<S, MAX_LIMITS>(simd, padded, sums);
            }
        }
    }

    /// A place takes too long for the processor to overlap it with the next by itself. So each turn
    /// divides for one vector, splits the variance of the one before, and takes logarithms of a third.
    #[simd]
    fn drain_under<S: Vector, const N: usize>(
        &mut self,
        simd: S,
        limits: [f64; N],
        sums: &mut ScaleSums,
    ) {
        let (len, lanes) = (std::mem::take(&mut self.len), S::i32s::LEN);
        let (values, zero) = (&mut self.values[..3 * SERIES], S::i32s::splat(simd, 0));
        // Places that hold no information fill the last vector, and one more.
        for series in 0..3 {
            store(zero, values, series * SERIES + len);
            store(zero, values, series * SERIES + len + lanes);
        }
        let (mut reference, mut noise) = (Logs::new(simd), Logs::new(simd));
        let (mut kept, mut eye) = ([Logs::new(simd); N], Logs::new(simd));
        let mut gains = gains(simd, values);
        let mut powers = (zero + NOISE, [zero + NOISE; N]);
        let turns = len.div_ceil(lanes);
        for turn in 0..turns {
            let places = &values[turn * lanes..][..2 * SERIES + 2 * lanes];
            let next_powers = split(simd, places, gains, limits);
            gains = self::gains(simd, &places[lanes..]);
            reference.add(simd, load::<S, S::i32s>(simd, places, 0) + NOISE);
            noise.add(simd, powers.0);
            for (kept, power) in kept.iter_mut().zip(powers.1) {
                kept.add(simd, power);
            }
            powers = next_powers;
        }
        noise.add(simd, powers.0);
        for (kept, power) in kept.iter_mut().zip(powers.1) {
            kept.add(simd, power);
        }
        eye.add(simd, zero + NOISE);
        let eye = eye.total().wrapping_mul(turns as u32);
        sums.reference += u64::from(reference.total().wrapping_sub(eye));
        for (sum, kept) in sums.kept.iter_mut().zip(kept) {
            *sum += u64::from(kept.total().wrapping_sub(noise.total()));
        }
    }
}

/// The first vector of a series, as doubles.
#[inline(always)]
fn doubles<S: Vector>(simd: S, places: &[i32], series: usize) -> (S::f64s, S::f64s) {
    simd.to_f64s(load(simd, places, series * SERIES))
}

#[inline(always)]
fn gains<S: Vector>(simd: S, places: &[i32]) -> (S::f64s, S::f64s) {
    let (x, xy) = (doubles(simd, places, 0), doubles(simd, places, 2));
    (xy.0 / (x.0 + EPSILON), xy.1 / (x.1 + EPSILON))
}

/// The eye's noise plus the variance that the gain does not explain, and for each limit that plus
/// the variance that the limited gain does explain.
#[inline(always)]
fn split<S: Vector, const N: usize>(
    simd: S,
    places: &[i32],
    gain: (S::f64s, S::f64s),
    limits: [f64; N],
) -> (S::i32s, [S::i32s; N]) {
    let (x, y, xy) = (doubles(simd, places, 0), doubles(simd, places, 1), doubles(simd, places, 2));
    let noise = simd.truncate_f64s(y.0 - gain.0 * xy.0, y.1 - gain.1 * xy.1).max(0) + NOISE;
    let mut powers = [noise; N];
    for (power, limit) in powers.iter_mut().zip(limits) {
        let gain = (gain.0.min(limit), gain.1.min(limit));
        *power += simd.truncate_f64s(gain.0 * gain.0 * x.0, gain.1 * gain.1 * x.1);
    }
    (noise, powers)
}
