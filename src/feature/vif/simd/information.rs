//! The information at the places that are not flat.

use super::logs::Logs;
use super::queue::{Places, Queue};
use crate::feature::vif::{EPSILON, MAX_LIMITS, NOISE, ScaleSums};
use crate::simd::*;

// The powers of a place, whose logarithms are summed. Each includes the eye's noise.

/// The distorted picture's variance that the gain does not explain.
const RESIDUAL: usize = 0;
/// From here on, that plus what the gain does explain under each limit. The reference's variance
/// comes last, but not in a follower.
const KEPT: usize = 1;

/// Moves all places of `queue` into `sums`.
pub(super) fn add<S: Vector>(
    simd: S,
    leads: bool,
    queue: &mut Queue,
    limits: &[f64],
    sums: &mut ScaleSums,
) {
    const { assert!(MAX_LIMITS == 4) };
    let add = match (leads, limits.len()) {
        (false, 1) => add_powers::<S, 2, 1>,
        (false, 2) => add_powers::<S, 3, 2>,
        (false, 3) => add_powers::<S, 4, 3>,
        (false, _) => add_powers::<S, 5, 4>,
        (true, 1) => add_powers::<S, 3, 1>,
        (true, 2) => add_powers::<S, 4, 2>,
        (true, 3) => add_powers::<S, 5, 3>,
        (true, _) => add_powers::<S, 6, 4>,
    };
    add(simd, queue, limits, sums);
}

/// Sums the logarithms of `N` powers, of which `LIMITS` are kept ones.
///
/// A vector takes too long for the processor to overlap it with the next by itself. So each turn
/// divides for one, finds the powers of the one before, and takes the logarithms of a third.
#[simd]
fn add_powers<S: Vector, const N: usize, const LIMITS: usize>(
    simd: S,
    queue: &mut Queue,
    limits: &[f64],
    sums: &mut ScaleSums,
) {
    align_spills();
    let (places, limits) = (queue.drain(simd), &limits[..LIMITS]);
    let (mut logs, eye) = (Logs::<S, N>::new(simd), S::i32s::splat(simd, NOISE));
    let (mut gains, mut powers) = (Gains::of(simd, places.load(simd, 0)), [eye; N]);
    for vector in 1..places.vectors {
        logs.add(simd, powers);
        let next = Gains::of(simd, places.load(simd, vector));
        powers = gains.powers(simd, places.load(simd, vector - 1), limits);
        gains = next;
    }
    logs.add(simd, powers);
    if KEPT + LIMITS < N {
        let mut eye_log = Logs::new(simd);
        eye_log.add(simd, [eye]);
        let eye_logs = eye_log.total(0).wrapping_mul(places.vectors as u32);
        sums.reference += u64::from(logs.total(N - 1).wrapping_sub(eye_logs));
    }
    for (sum, power) in sums.kept.iter_mut().zip(KEPT..KEPT + LIMITS) {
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
        if KEPT + limits.len() < N {
            powers[N - 1] = places[0] + NOISE;
        }
        for (power, &limit) in powers[KEPT..].iter_mut().zip(limits) {
            let gain = each!(half in 0, 1 => gain[half].min(limit));
            *power +=
                simd.round_down_f64s(each!(half in 0, 1 => gain[half] * gain[half] * x[half]));
        }
        powers
    }
}
