//! The information at the places that are not flat.

use super::logs::Logs;
use super::queue::{Places, Queue};
use crate::feature::vif::{EPSILON, MAX_LIMITS, NOISE, ScaleSums};
use crate::simd::*;

// The powers of a place, whose logarithms are summed. Each includes the eye's noise.

/// The reference's variance.
const REFERENCE: usize = 0;
/// The distorted picture's variance that the gain does not explain.
const RESIDUAL: usize = 1;
/// From here on, that plus what the gain does explain under each limit.
const KEPT: usize = 2;

/// Moves all places of `queue` into `sums`.
pub(super) fn add<S: Vector>(simd: S, queue: &mut Queue, limits: &[f64], sums: &mut ScaleSums) {
    match limits.len() {
        1 => add_powers::<S, { KEPT + 1 }>(simd, queue, limits, sums),
        2 => add_powers::<S, { KEPT + 2 }>(simd, queue, limits, sums),
        3 => add_powers::<S, { KEPT + 3 }>(simd, queue, limits, sums),
        _ => add_powers::<S, { KEPT + MAX_LIMITS }>(simd, queue, limits, sums),
    }
}

/// A vector takes too long for the processor to overlap it with the next by itself. So each turn
/// divides for one, finds the powers of the one before, and takes the logarithms of a third.
#[simd]
fn add_powers<S: Vector, const N: usize>(
    simd: S,
    queue: &mut Queue,
    limits: &[f64],
    sums: &mut ScaleSums,
) {
    align_spills();
    let (places, limits) = (queue.drain(simd), &limits[..N - KEPT]);
    let (mut logs, eye) = (Logs::<S, N>::new(simd), S::i32s::splat(simd, NOISE));
    let (mut gains, mut powers) = (Gains::of(simd, places.load(simd, 0)), [eye; N]);
    for vector in 1..places.vectors {
        logs.add(simd, powers);
        let next = Gains::of(simd, places.load(simd, vector));
        powers = gains.powers(simd, places.load(simd, vector - 1), limits);
        gains = next;
    }
    logs.add(simd, powers);
    let mut eye_log = Logs::new(simd);
    eye_log.add(simd, [eye]);
    let eye_logs = eye_log.total(0).wrapping_mul(places.vectors as u32);
    sums.reference += u64::from(logs.total(REFERENCE).wrapping_sub(eye_logs));
    for (sum, power) in sums.kept.iter_mut().zip(KEPT..N) {
        *sum += u64::from(logs.total(power).wrapping_sub(logs.total(RESIDUAL)));
    }
}

/// The gains of a vector of places, with their terms.
struct Gains<S: Vector> {
    gain: [S::f64s; 2],
    x: [S::f64s; 2],
    xy: [S::f64s; 2],
}

impl<S: Vector> Gains<S> {
    #[inline(always)]
    fn of(simd: S, [x, _, xy]: Places<S>) -> Self {
        let [x, xy]: [[_; 2]; 2] = [simd.to_f64s(x).into(), simd.to_f64s(xy).into()];
        Self { gain: each!(half in 0, 1 => xy[half] / (x[half] + EPSILON)), x, xy }
    }

    /// The powers of the same `places`.
    #[inline(always)]
    fn powers<const N: usize>(self, simd: S, places: Places<S>, limits: &[f64]) -> [S::i32s; N] {
        let (Self { gain, x, xy }, y): (_, [_; 2]) = (self, simd.to_f64s(places[1]).into());
        let residual = each!(half in 0, 1 => y[half] - gain[half] * xy[half]);
        let mut powers = [simd.round_down_f64s(residual).max(0) + NOISE; N];
        powers[REFERENCE] = places[0] + NOISE;
        for (power, &limit) in powers[KEPT..].iter_mut().zip(limits) {
            let gain = each!(half in 0, 1 => gain[half].min(limit));
            *power +=
                simd.round_down_f64s(each!(half in 0, 1 => gain[half] * gain[half] * x[half]));
        }
        powers
    }
}
