//! From what frames show to how they are paired: only a shift that lasts is followed. Frames that
//! freeze, stutter or stray, and then return to the line, stay on it and are scored as faults.

use super::evidence::SLIGHT;
use super::line::Line;
use super::search::{Step, Stretch};

/// How many moving frames must bear a shift out.
pub const LASTING: usize = 12;
/// How many do where there is nothing more to see.
const LASTING_AT_LEAST: usize = 2;
/// How many must if they are blends, which lag.
const LASTING_IF_BLENDED: usize = 64;
/// How often the first line is replaced. A fade from black may give a first that is only close.
const START_MOVES: usize = 3;

pub struct Settled {
    /// A step for each frame from the first, as far as they could be decided.
    pub steps: Vec<Step>,
    /// What each frame shows.
    pub path: Vec<Step>,
    /// Whether the videos start on another line than was proposed.
    pub moves_start: bool,
}

impl Stretch<'_> {
    /// If `is_all`, no more frames will come to decide by.
    pub fn settle(&self, is_all: bool) -> Settled {
        let (mut stretch, mut moves) = (self.clone(), 0);
        loop {
            let path = stretch.search();
            let steps = stretch.follow(&path, is_all);
            let jump = steps.iter().position(|step| !step.is_regular);
            match jump.filter(|&at| moves < START_MOVES && stretch.starts_shifted(&steps, at)) {
                Some(at) => (stretch.line, moves) = (steps[at].line, moves + 1),
                None => {
                    return Settled {
                        steps: stretch.turn_into_holds(steps),
                        path,
                        moves_start: moves > 0,
                    };
                }
            }
        }
    }

    fn frame(&self, at: usize) -> i64 {
        self.frames.start + at as i64
    }

    fn follow(&self, path: &[Step], is_all: bool) -> Vec<Step> {
        let (mut steps, mut line, mut is_on_path) = (Vec::new(), self.line, true);
        for (at, &found) in path.iter().enumerate() {
            let (videos, frame) = (self.evidence.videos, self.frame(at));
            let due = videos.on(line, frame);
            let step = if is_on_path && found.is_regular {
                found
            } else {
                let shift = match found.is_moving && found.shown != due {
                    true => self.lasting_shift(path, &steps, line, is_all),
                    false => Some(0),
                };
                let Some(shift) = shift else { break };
                let (shown, is_regular) = (due + shift, shift == 0);
                let line = match (shown == found.shown, is_regular) {
                    (true, _) => found.line,
                    (false, true) => line,
                    (false, false) => videos.through(line.is_timed(), frame, shown),
                };
                Step { shown, line, is_regular, ..found }
            };
            (line, is_on_path) = (step.line, step.shown == found.shown);
            steps.push(step);
        }
        steps
    }

    /// The shift from `line` that all the next moving frames share, if enough are in sight to tell.
    fn lasting_shift(
        &self,
        path: &[Step],
        settled: &[Step],
        line: Line,
        is_all: bool,
    ) -> Option<i64> {
        let first = settled.len();
        let (evidence, videos) = (&self.evidence, self.evidence.videos);
        let own = path[first].shown - videos.on(line, self.frame(first));
        let (mut shifts, mut returns, mut blends) = (Vec::new(), 0, 0);
        let mut enough = LASTING;
        for (at, step) in path.iter().enumerate().skip(first) {
            let (frame, due) = (self.frame(at), videos.on(line, self.frame(at)));
            // In a stutter, it may be the repeated frames that are in place.
            let is_back = (step.best - due).signum() != own.signum();
            returns += usize::from(is_back && evidence.prefers(frame, step.best, step.shown));
            if returns >= 2 || step.is_moving && (step.shown - due).signum() != own.signum() {
                return Some(0);
            }
            if step.is_moving && evidence.prefers(frame, step.shown, due) {
                shifts.push(step.shown - due);
                blends += usize::from(evidence.is_blend(frame, step.shown));
            }
            if shifts.len() == LASTING && 2 * blends > LASTING {
                enough = LASTING_IF_BLENDED;
            }
            if shifts.len() == enough {
                break;
            }
        }
        // One frame will do where jumps follow each other, and so will the first, which cannot lag.
        let is_drifting = settled.iter().rev().take(4).any(|step| !step.is_regular);
        let is_first = first == 0 && self.before.is_none();
        let at_least = if is_drifting || is_first { 1 } else { LASTING_AT_LEAST };
        if shifts.len() < if is_all { at_least } else { enough } {
            return is_all.then_some(0);
        }
        let least =
            shifts.into_iter().take(LASTING).chain([own]).min_by_key(|shift| shift.abs())?;
        // Lines between unequal rates differ by one in their rounding.
        let is_rounding = line.is_timed() && !videos.has_whole_ratio() && (own - least).abs() == 1;
        Some(if is_rounding { own } else { least })
    }

    /// Whether the frames before the first jump, at `at`, can do without the line that they are on.
    fn starts_shifted(&self, steps: &[Step], at: usize) -> bool {
        let (evidence, line) = (&self.evidence, steps[at].line);
        let (mut anchors, mut loss) = (0, 0.0);
        for (at, step) in steps[..at].iter().enumerate() {
            let (frame, moved) = (self.frame(at), evidence.videos.on(line, self.frame(at)));
            let verdict = evidence.verdict(frame, step.shown);
            anchors += usize::from(at > 0 && step.is_moving && verdict.is_anchored);
            if let Some((old, new)) = verdict.mismatch.zip(evidence.mismatch(frame, moved))
                && old.is_related()
            {
                // What a repeated frame gains cannot make up for a moving one that is misplaced.
                let change = new.cost - old.cost - SLIGHT;
                loss += if step.is_moving { change } else { change.max(0.0) };
            }
        }
        self.before.is_none() && anchors <= 1 && loss <= SLIGHT
    }

    /// Before a step back, the frames that the line ran ahead with are repeats or insertions. They
    /// hold the last frame that was shown, unless they show their own: then a scene is played twice.
    fn turn_into_holds(&self, mut steps: Vec<Step>) -> Vec<Step> {
        for jump in (0..steps.len()).filter(|&at| !steps[at].is_regular).collect::<Vec<_>>() {
            let resumed = steps[jump].shown;
            let first =
                steps[..jump].iter().rposition(|step| step.shown < resumed).map_or(0, |at| at + 1);
            let held = first.checked_sub(1).map(|at| steps[at].shown).or(self.before);
            let Some(held) = held.filter(|_| first < jump) else { continue };
            let shows_own = |at: usize| {
                let (frame, Step { shown, is_moving, .. }) = (self.frame(at), steps[at]);
                is_moving && self.evidence.prefers(frame, shown, held)
            };
            if !(first..jump).any(shows_own) {
                for step in &mut steps[first..jump] {
                    *step = Step { shown: held, is_regular: false, ..*step };
                }
            }
        }
        steps
    }
}
