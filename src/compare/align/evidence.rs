//! What single frames say of a pairing.

use std::ops::Range;

use super::line::Videos;
use super::timeline::Timeline;
use crate::compare::glance::Mismatch;

/// Costs that differ by less are a matter of noise.
pub const SLIGHT: f32 = 1.5;
/// A frame is anchored if it matches clearly worse this many frames to either side.
pub const ANCHOR_DISTANCE: i64 = 3;

/// A frame counts as showing another than its own if it is this far along the way from one to the
/// other. A blend of the two is at 0.5.
const FAR_ENOUGH: f32 = 0.7;
/// A starved encoder's skipped blocks lag behind slow motion, which makes earlier frames match
/// better by up to this. It can be more where the match is too vague to be anchored.
const LAG: f32 = 5.0;
const VAGUE_LAG: f32 = 24.0;
/// A frame that changes by less than this share of what the reference does is frozen.
const FROZEN: f32 = 0.3;

/// What a frame of the encode says of one reference frame.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub mismatch: Option<Mismatch>,
    /// How much better the better of its neighbours matches. It is negative if both are worse.
    pub pull: f32,
    pub is_anchored: bool,
}

impl Verdict {
    pub fn is_related(self) -> bool {
        self.mismatch.is_some_and(Mismatch::is_related)
    }
}

/// The videos, with only some of the reference's frames in sight.
#[derive(Clone)]
pub struct Evidence<'a> {
    pub videos: &'a Videos,
    pub sight: Range<i64>,
}

impl Evidence<'_> {
    pub fn mismatch(&self, frame: i64, shown: i64) -> Option<Mismatch> {
        let reference = self.videos.reference.get(shown).filter(|_| self.sight.contains(&shown))?;
        Some(self.videos.encode.get(frame)?.glance.against(&reference.glance))
    }

    /// How much better `frame` matches `other` than `own`, given its mismatches with the two.
    pub fn advantage(
        &self,
        frame: i64,
        [own, other]: [i64; 2],
        mismatches: [Option<Mismatch>; 2],
    ) -> f32 {
        let [own_cost, other_cost] = mismatches.map(|found| found.map_or(0.0, |m| m.cost));
        let gain = own_cost - other_cost;
        if gain <= 0.0 || !mismatches[0].is_some_and(Mismatch::is_related) {
            return gain;
        }
        let may_lag =
            || gain < LAG || gain < VAGUE_LAG && !self.stands_out(frame, other, other_cost);
        // It is far enough if `other` is nearer to it than a blend that is as far short of that.
        let share = 2.0 * FAR_ENOUGH - 1.0;
        let falls_short =
            || self.gain_from_blend(frame, [(other, share), (own, 1.0 - share)]) > 0.0;
        if other < own && may_lag() || falls_short() { 0.0 } else { gain }
    }

    /// Whether `frame` matches `shown`, at `cost`, clearly better than frames a little to either side.
    fn stands_out(&self, frame: i64, shown: i64, cost: f32) -> bool {
        let around =
            [-ANCHOR_DISTANCE, ANCHOR_DISTANCE].map(|step| self.mismatch(frame, shown + step));
        let least = around.into_iter().flatten().map(|mismatch| mismatch.cost).reduce(f32::min);
        least.is_some_and(|least| least > cost + 2.0 * SLIGHT)
    }

    /// Whether `frame` is more like the mean of `shown` and its neighbours than like `shown`.
    pub fn is_blend(&self, frame: i64, shown: i64) -> bool {
        self.gain_from_blend(frame, [(shown, 0.4), (shown - 1, 0.3), (shown + 1, 0.3)]) > SLIGHT
    }

    fn gain_from_blend<const N: usize>(&self, frame: i64, blend: [(i64, f32); N]) -> f32 {
        let references =
            blend.map(|(shown, weight)| Some((&*self.videos.reference.get(shown)?.glance, weight)));
        match self.videos.encode.get(frame) {
            Some(seen) if references.iter().all(Option::is_some) => {
                seen.glance.gain_from_blend(references.map(Option::unwrap))
            }
            _ => 0.0,
        }
    }

    /// Whether `frame` clearly shows `other` and not `own`.
    pub fn prefers(&self, frame: i64, other: i64, own: i64) -> bool {
        let mismatches = [own, other].map(|shown| self.mismatch(frame, shown));
        mismatches[1].is_some_and(Mismatch::is_related)
            && self.advantage(frame, [own, other], mismatches) > SLIGHT
    }

    /// The reference must be in sight for one more than [`ANCHOR_DISTANCE`] around `shown`, or end there.
    pub fn verdict(&self, frame: i64, shown: i64) -> Verdict {
        let cache = self.videos.encode.get(frame).map(|seen| &seen.verdict);
        if let Some((_, known)) = cache.and_then(|cache| cache.get()).filter(|(on, _)| *on == shown)
        {
            return known;
        }
        let mismatch = self.mismatch(frame, shown);
        let advantage = |step: i64| {
            let other = self.mismatch(frame, shown + step)?;
            Some(self.advantage(frame, [shown, shown + step], [mismatch, Some(other)]))
        };
        let pull = [-1, 1].into_iter().filter_map(advantage).reduce(f32::max).unwrap_or(0.0);
        let is_anchored = pull <= SLIGHT
            && mismatch
                .is_some_and(|own| own.is_related() && self.stands_out(frame, shown, own.cost));
        let verdict = Verdict { mismatch, pull, is_anchored };
        cache.inspect(|cache| cache.set(Some((shown, verdict))));
        verdict
    }

    /// Whether `frame`, which shows `shown`, brings anything that the frame before did not.
    pub fn is_moving(&self, frame: i64, shown: i64) -> bool {
        let Videos { reference, encode, .. } = self.videos;
        let change = |video: &Timeline, frame| video.get(frame).map_or(0.0, |seen| seen.change);
        let due = [shown, shown + 1]
            .map(|frame| change(reference, frame))
            .into_iter()
            .find(|&by| by > 0.0);
        change(encode, frame) > FROZEN * due.unwrap_or(0.0) || encode.get(frame - 1).is_none()
    }

    /// The best match for `frame` within `reach` of `expected`; of several, the nearest.
    pub fn scout(&self, frame: i64, expected: i64, reach: i64) -> Option<i64> {
        let seen = self.videos.encode.get(frame).filter(|seen| !seen.glance.is_blank())?;
        let key = [expected, reach];
        if let Some((_, best)) = seen.scouted.get().filter(|(known, _)| *known == key) {
            return Some(best);
        }
        let outwards =
            (0..=2 * reach).map(|n| expected + if n % 2 == 0 { n / 2 } else { -n / 2 - 1 });
        let costs = outwards.filter_map(|shown| Some((shown, self.mismatch(frame, shown)?.cost)));
        let costs: Vec<_> = costs.collect();
        let least = costs.iter().map(|&(_, cost)| cost).reduce(f32::min)?;
        let (best, _) = costs.into_iter().find(|&(_, cost)| cost < least + SLIGHT)?;
        seen.scouted.set(Some((key, best)));
        Some(best)
    }
}
