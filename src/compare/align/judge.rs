//! Decides on pairs as the frames come, and looks ahead no further than it must.

use super::evidence::{ANCHOR_DISTANCE, Evidence, SLIGHT};
use super::line::{Line, Videos};
use super::search::{Step, Stretch};
use super::settle::{LASTING, Settled};
use super::timeline::Timeline;
use super::{Pairer, Progress, Side, Sight};
use crate::compare::pairing::{Likeness, Pair};

/// The largest shift that is found at once, in frames.
pub const REACH: i64 = 336;

/// Frames are decided in whole blocks, so that judges that start apart fall into step.
const BLOCK: i64 = 4;
/// Ever wider looks: how many frames of the encode, and how far from the line in the reference.
const LOOKS: [(i64, i64); 5] = [(32, 24), (48, 96), (48, REACH), (128, REACH), (448, REACH)];
/// How many frames the widest look decides, whatever it sees.
const FORCED: i64 = 96;
/// The most reference frames in one look, whatever the timestamps say.
const MAX_SIGHT: i64 = 8192;

/// What the files say of time.
#[derive(Clone, Copy)]
pub struct Proposal {
    /// Frames a second, of the reference and of the encode.
    pub rates: [Option<f64>; 2],
    /// Whether to count frames, although they have timestamps.
    pub counts: bool,
}

impl Proposal {
    /// About the reference frame that goes with `frame`.
    pub fn place(self, frame: u64) -> u64 {
        match self.rates {
            [Some(theirs), Some(ours)] if !self.counts => {
                (frame as f64 * theirs / ours + 0.01) as u64
            }
            _ => frame,
        }
    }
}

pub struct Judge {
    videos: Videos,
    proposal: Proposal,
    /// The first frame of the encode that has not been decided on.
    next: i64,
    /// `None` until both videos have shown a frame.
    line: Option<Line>,
    /// What the latest pair's frame shows, and the furthest that any has.
    latest: Option<[i64; 2]>,
    /// The look to take next, if the line is not simply confirmed.
    look: usize,
    has_doubts: bool,
    has_strayed: bool,
    footing: Option<u64>,
    ending: Option<Option<Side>>,
}

impl Judge {
    /// Starts at or shortly before `frame` of the encode, and `margin` frames before its proposed
    /// partner.
    pub fn from_frame(proposal: Proposal, frame: u64, margin: u64) -> Self {
        let next = frame as i64 / BLOCK * BLOCK;
        let first = proposal.place(next as u64).saturating_sub(margin) as i64;
        let videos = Videos {
            reference: Timeline::new(first, proposal.rates[0]),
            encode: Timeline::new(next, proposal.rates[1]),
            are_timed: proposal.rates.iter().all(Option::is_some),
        };
        let (line, latest, ending) = (None, None, None);
        let (has_doubts, footing) = (false, (next == 0).then_some(0));
        Self {
            videos,
            proposal,
            next,
            line,
            latest,
            look: 0,
            has_doubts,
            has_strayed: false,
            footing,
            ending,
        }
    }

    /// `count` frames from the next, or the video that has yet to show its part of them.
    fn stretch(&self, line: Line, count: i64, reach: i64) -> Result<Stretch<'_>, Side> {
        let videos @ Videos { reference, encode, .. } = &self.videos;
        let end =
            if encode.has_ended { encode.end().min(self.next + count) } else { self.next + count };
        let first = videos.on(line, self.next);
        let last = videos.on(line, end).min(first + MAX_SIGHT);
        let sight = first - reach - ANCHOR_DISTANCE - 1..last + reach + ANCHOR_DISTANCE;
        // The frame after the stretch tells whether the encode ends with it.
        match (reference.reaches(sight.end), encode.reaches(end + 1)) {
            (true, true) => Ok(Stretch {
                evidence: Evidence { videos, sight },
                frames: self.next..end,
                line,
                before: self.latest.map(|[latest, _]| latest),
                reach,
            }),
            (false, false) if videos.on(line, encode.end()) < reference.end() => Err(Side::Encode),
            (false, _) => Err(Side::Reference),
            (true, false) => Err(Side::Encode),
        }
    }

    /// Decides on some frames, or names the video that must show more first.
    fn step(&mut self, line: Line, pairs: &mut Vec<Pair>) -> Result<(), Side> {
        if let Some(steps) = confirmed(&self.stretch(line, 2 * BLOCK, 0)?) {
            // Between unequal rates, where the line rounds depends on every frame before.
            let is_exact = !line.is_timed() || self.videos.has_whole_ratio();
            self.footing = self.footing.or(is_exact.then_some(self.next as u64 + 1));
            (self.look, self.has_doubts) = (0, false);
            self.record(steps, false, pairs);
            return Ok(());
        }
        let (count, reach) = LOOKS[self.look];
        let stretch = self.stretch(line, count, reach)?;
        let is_last =
            self.videos.encode.has_ended && stretch.frames.end == self.videos.encode.end();
        let is_all = self.look + 1 == LOOKS.len() || is_last && reach == REACH;
        let Settled { mut steps, path, moves_start } = stretch.settle(is_all);
        let anchors = anchors(&stretch, &steps, &path);
        let decided = match anchors.len().checked_sub(LASTING).map(|nth| anchors[nth]) {
            _ if is_last && (is_all || anchors.last() == Some(&(path.len() - 1))) => path.len(),
            last if is_all => {
                last.unwrap_or(0).max(FORCED as usize) / BLOCK as usize * BLOCK as usize
            }
            last => last.unwrap_or(0) / BLOCK as usize * BLOCK as usize,
        };
        let strays = |(frame, step): (i64, &Step)| {
            let (due, evidence) = (stretch.expected(frame), &stretch.evidence);
            step.shown != due || likeness(evidence, frame, due) == Likeness::Unlike
        };
        let has_doubts = stretch.frames.clone().zip(&path).filter(|&pair| strays(pair)).count() > 2;
        (self.has_doubts, self.has_strayed) = (has_doubts, self.has_strayed || has_doubts);
        // After a look that was forced, narrower ones would see no more.
        match (decided, anchors.len() < LASTING) {
            (0, _) => self.look += 1,
            (_, is_forced) => {
                self.look = if is_forced && is_all { self.look } else { 0 };
                steps.truncate(decided);
                self.record(steps, moves_start, pairs);
            }
        }
        Ok(())
    }

    fn record(&mut self, steps: Vec<Step>, moves_start: bool, pairs: &mut Vec<Pair>) {
        let (videos, reference) = (&self.videos, &self.videos.reference);
        let evidence = Evidence { videos, sight: reference.range() };
        for (frame, Step { mut shown, line, is_regular, .. }) in (self.next..).zip(steps) {
            (self.next, self.line) = (frame + 1, Some(line));
            if reference.has_ended && shown >= reference.end() {
                self.ending = Some(Some(Side::Encode));
                return;
            }
            let likeness = likeness(&evidence, frame, shown);
            if self.latest.is_none() && moves_start {
                // A reference that starts late by its timestamps is held by the encoder until then.
                let is_held = reference.time(0) - videos.encode.time(frame)
                    > videos.encode.period / 2.0
                    && matches!(line, Line::Timed(offset) if offset.abs() < reference.period)
                    && self::likeness(&evidence, frame, 0) == Likeness::Alike;
                if !is_held && (shown < 0 || likeness == Likeness::Unlike) {
                    continue;
                }
            }
            shown = shown.max(0);
            let [_, furthest] = self.latest.unwrap_or([-1; 2]);
            let usual = videos.usual_step(line, frame, furthest.max(0));
            let lost = match self.latest {
                None if shown < usual => 0,
                None => shown,
                Some(_) => (shown - furthest - usual).max(0),
            };
            let is_repeat =
                shown < furthest || shown == furthest && !(is_regular && line.is_timed());
            self.latest = Some([shown, shown.max(furthest)]);
            let [encode, reference, lost] = [frame, shown, lost].map(i64::cast_unsigned);
            pairs.push(Pair { encode, reference, lost, is_repeat, likeness });
        }
        let behind =
            self.line.map_or(0, |line| videos.on(line, self.next)) - REACH - ANCHOR_DISTANCE - 1;
        self.videos.reference.forget_before(behind);
        self.videos.encode.forget_before(self.next - BLOCK);
    }

    /// Once the encode has ended: whether the reference has more than its rate accounts for.
    fn finish(&self, line: Line) -> Progress {
        let [_, furthest] = self.latest.unwrap_or([-1; 2]);
        // Converters of rates may round the last frame away.
        let end = furthest + 2 * self.videos.usual_step(line, self.next - 1, furthest) - 1;
        match &self.videos.reference {
            reference if reference.end() > end => Progress::Done(Some(Side::Reference)),
            reference if reference.has_ended => Progress::Done(None),
            _ => Progress::Needs(Side::Reference),
        }
    }

    fn propose(&self) -> Result<Line, Progress> {
        let Videos { reference, encode, are_timed } = &self.videos;
        let place = self.proposal.place(self.next as u64) as i64;
        match (reference.get(place), encode.get(self.next)) {
            (Some(_), Some(_)) => {
                Ok(self.videos.through(*are_timed && !self.proposal.counts, self.next, place))
            }
            (_, None) if !encode.has_ended => Err(Progress::Needs(Side::Encode)),
            (None, _) if !reference.has_ended => Err(Progress::Needs(Side::Reference)),
            (Some(_), None) => Err(Progress::Done(Some(Side::Reference))),
            (None, frame) => Err(Progress::Done(frame.map(|_| Side::Encode))),
        }
    }

    fn timeline(&self, side: Side) -> &Timeline {
        match side {
            Side::Reference => &self.videos.reference,
            Side::Encode => &self.videos.encode,
        }
    }
}

/// The first block of two, if the second is anchored on the line and neither leans off it.
fn confirmed(stretch: &Stretch) -> Option<Vec<Step>> {
    let Stretch { evidence, frames, line, .. } = stretch;
    let verdicts = frames.clone().map(|frame| evidence.verdict(frame, stretch.expected(frame)));
    let verdicts: Vec<_> = verdicts.collect();
    let second = verdicts.get(BLOCK as usize..).filter(|block| block.len() == BLOCK as usize)?;
    let is_confirmed = second.iter().all(|verdict| verdict.is_related())
        && second.iter().filter(|verdict| verdict.is_anchored).count() + 1 >= second.len()
        && verdicts.iter().all(|verdict| verdict.pull <= SLIGHT)
        && verdicts.iter().map(|verdict| verdict.pull).sum::<f32>() <= 0.0;
    let step = |frame| Step::on(*line, stretch.expected(frame));
    is_confirmed.then(|| frames.clone().take(BLOCK as usize).map(step).collect())
}

/// The places of the frames that are paired as they were found, and are anchored there.
fn anchors(stretch: &Stretch, steps: &[Step], path: &[Step]) -> Vec<usize> {
    let is_anchor = |&at: &usize| {
        let (frame, shown) = (stretch.frames.start + at as i64, steps[at].shown);
        shown == path[at].shown && stretch.evidence.verdict(frame, shown).is_anchored
    };
    (0..steps.len()).filter(is_anchor).collect()
}

fn likeness(evidence: &Evidence, frame: i64, shown: i64) -> Likeness {
    let Videos { reference, encode, .. } = evidence.videos;
    let is_blank =
        |video: &Timeline, frame| video.get(frame).is_none_or(|seen| seen.glance.is_blank());
    match evidence.verdict(frame, shown).mismatch {
        Some(mismatch) if mismatch.is_related() => Likeness::Alike,
        _ if is_blank(reference, shown) && is_blank(encode, frame) => Likeness::Unknown,
        Some(mismatch) if mismatch.overall < 0.2 => Likeness::Unknown,
        _ => Likeness::Unlike,
    }
}

impl Pairer for Judge {
    fn awaits(&self, side: Side) -> Option<u64> {
        Some(self.timeline(side)).filter(|video| !video.has_ended).map(|video| video.end() as u64)
    }

    fn see(&mut self, side: Side, sight: Option<Sight>) {
        let video = match side {
            Side::Reference => &mut self.videos.reference,
            Side::Encode => &mut self.videos.encode,
        };
        match sight {
            Some(Sight { glance, time }) => {
                video.push(glance.expect("a judge is given glances"), time)
            }
            None => video.has_ended = true,
        }
    }

    fn decide(&mut self, pairs: &mut Vec<Pair>) -> Progress {
        loop {
            let line = match (self.ending, self.line.map_or_else(|| self.propose(), Ok)) {
                (Some(longer), _) => return Progress::Done(longer),
                (None, Err(progress)) => return progress,
                (None, Ok(line)) => *self.line.insert(line),
            };
            if self.videos.encode.has_ended && self.next >= self.videos.encode.end() {
                return self.finish(line);
            }
            if let Err(side) = self.step(line, pairs) {
                return Progress::Needs(side);
            }
        }
    }

    fn undecided(&self) -> u64 {
        self.next as u64
    }

    fn guess(&self, frame: u64) -> u64 {
        let on = |line| self.videos.on(line, frame as i64).max(0) as u64;
        self.line.map_or(self.proposal.place(frame), on)
    }

    fn has_doubts(&self) -> bool {
        self.has_doubts
    }

    fn has_strayed(&self) -> bool {
        self.has_strayed
    }

    fn footing(&self) -> Option<u64> {
        self.footing
    }
}
