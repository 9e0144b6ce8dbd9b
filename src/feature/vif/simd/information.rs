//! The information at the places that are not flat. A queue gathers them into full vectors.

use super::logs::Logs;
use super::{TILE, WIDEST};
use crate::Result;
use crate::feature::vif::{EPSILON, MAX_LIMITS, NOISE, ScaleSums};
use crate::memory::Buffer;
use crate::simd::*;

/// Fewer places than this wait for the next tile, as each drain has a fixed cost.
const WORTH_DRAINING: usize = 1200;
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
    pub fn push<S: Vector>(&mut self, place: [S::i32s; 3], lanes: Selection<S>) {
        let free = &mut self.values[self.len..][..2 * SERIES + S::i32s::LEN];
        for (series, values) in place.into_iter().enumerate() {
            store(lanes.to_front(values), free, series * SERIES);
        }
        self.len += lanes.count;
    }

    #[inline(always)]
    pub fn push_all<S: Vector>(&mut self, place: [S::i32s; 3]) {
        let free = &mut self.values[self.len..][..2 * SERIES + S::i32s::LEN];
        for (series, values) in place.into_iter().enumerate() {
            store(values, free, series * SERIES);
        }
        self.len += S::i32s::LEN;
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
        match limits.len() {
            1 => self.drain_with::<S, { KEPT + 1 }>(simd, limits, sums),
            2 => self.drain_with::<S, { KEPT + 2 }>(simd, limits, sums),
            3 => self.drain_with::<S, { KEPT + 3 }>(simd, limits, sums),
            _ => self.drain_with::<S, { KEPT + MAX_LIMITS }>(simd, limits, sums),
        }
    }

    /// A place takes too long for the processor to overlap it with the next by itself. So each turn
    /// divides for one vector, splits the variance of the one before, and takes logarithms of a third.
    #[simd]
    fn drain_with<S: Vector, const N: usize>(
        &mut self,
        simd: S,
        limits: &[f64],
        sums: &mut ScaleSums,
    ) {
        align_spills();
        let (len, lanes) = (std::mem::take(&mut self.len), S::i32s::LEN);
        let (values, limits) = (&mut self.values[..3 * SERIES], &limits[..N - KEPT]);
        // Places that hold no information fill the last vector, and one more.
        for series in 0..3 {
            store(S::i32s::splat(simd, 0), values, series * SERIES + len);
            store(S::i32s::splat(simd, 0), values, series * SERIES + len + lanes);
        }
        let (mut logs, eye) = (Logs::<S, N>::new(simd), S::i32s::splat(simd, NOISE));
        let (mut gain, mut powers) = (Gain::of(simd, values), [eye; N]);
        let turns = len.div_ceil(lanes);
        for places in values.windows(2 * SERIES + 2 * lanes).step_by(lanes).take(turns) {
            logs.add(simd, powers);
            let next = Gain::of(simd, &places[lanes..]);
            powers = gain.split(simd, places, limits);
            gain = next;
        }
        logs.add(simd, powers);
        let mut eye_log = Logs::new(simd);
        eye_log.add(simd, [eye]);
        let eye_logs = eye_log.total(0).wrapping_mul(turns as u32 + 1);
        sums.reference += u64::from(logs.total(REFERENCE).wrapping_sub(eye_logs));
        for (sum, power) in sums.kept.iter_mut().zip(KEPT..N) {
            *sum += u64::from(logs.total(power).wrapping_sub(logs.total(RESIDUAL)));
        }
    }
}

/// Where each power lies among those of a place. All include the eye's noise.
const REFERENCE: usize = 0;
/// The distorted picture's variance that the gain does not explain.
const RESIDUAL: usize = 1;
/// From here on, that plus what the gain does explain under each limit.
const KEPT: usize = 2;

/// The first vector of a series, as doubles.
#[inline(always)]
fn doubles<S: Vector>(simd: S, places: &[i32], series: usize) -> [S::f64s; 2] {
    simd.to_f64s(load(simd, places, series * SERIES)).into()
}

/// The gains of a vector of places, and their terms.
struct Gain<S: Vector> {
    gain: [S::f64s; 2],
    x: [S::f64s; 2],
    xy: [S::f64s; 2],
}

impl<S: Vector> Gain<S> {
    #[inline(always)]
    fn of(simd: S, places: &[i32]) -> Self {
        let (x, xy) = (doubles(simd, places, 0), doubles(simd, places, 2));
        Self { gain: [xy[0] / (x[0] + EPSILON), xy[1] / (x[1] + EPSILON)], x, xy }
    }

    /// The powers at the same `places`.
    #[inline(always)]
    fn split<const N: usize>(self, simd: S, places: &[i32], limits: &[f64]) -> [S::i32s; N] {
        let (Self { gain, x, xy }, y) = (self, doubles(simd, places, 1));
        let residual = simd.round_down_f64s(y[0] - gain[0] * xy[0], y[1] - gain[1] * xy[1]);
        let mut powers = [residual.max(0) + NOISE; N];
        powers[REFERENCE] = load::<S, S::i32s>(simd, places, 0) + NOISE;
        for (power, &limit) in powers[KEPT..].iter_mut().zip(limits) {
            let gain = [gain[0].min(limit), gain[1].min(limit)];
            *power += simd.round_down_f64s(gain[0] * gain[0] * x[0], gain[1] * gain[1] * x[1]);
        }
        powers
    }
}
