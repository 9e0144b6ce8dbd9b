//! Which frames were scored against which.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A frame of the encode, and the reference frame that it is scored against.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub encode: u64,
    pub reference: u64,
    /// How many frames just before `reference` the encode lacks.
    pub lost: u64,
    pub is_repeat: bool,
    pub likeness: Likeness,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Likeness {
    Alike,
    Unlike,
    Unknown,
}

/// Consecutive frames of the encode, whose reference frames are `step` apart.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Run {
    encode: u64,
    reference: u64,
    step: u64,
    count: u64,
}

impl Run {
    fn at(self, frame: u64) -> u64 {
        self.reference.saturating_add((frame - self.encode).saturating_mul(self.step))
    }

    fn end(self) -> u64 {
        self.encode.saturating_add(self.count)
    }
}

/// The video that goes on after the last pair, with the number of its frames if that is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Surplus {
    /// The encode stops short.
    Reference(Option<u64>),
    /// The encode's last frames were not scored.
    Encode(Option<u64>),
}

/// Which reference frame each frame of an encode was scored against.
///
/// Frames are counted from 0 in each video, after those that were skipped by request. Scores have
/// the index of the encode's frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pairing {
    runs: Vec<Run>,
    missing: Vec<Range<u64>>,
    repeated: Vec<Range<u64>>,
    pub(super) surplus: Option<Surplus>,
    /// How many pairs were found to be of one scene, and how many not.
    alike: u64,
    unlike: u64,
}

impl Pairing {
    /// The encode's frames that were scored. Any before the first are a slate or a lead-in.
    pub fn frames(&self) -> Range<u64> {
        self.runs.first().map_or(0, |run| run.encode)..self.runs.last().map_or(0, |run| run.end())
    }

    /// The reference frame that a frame of the encode was scored against.
    pub fn reference_of(&self, frame: u64) -> Option<u64> {
        let run = self.runs.get(self.runs.partition_point(|run| run.end() <= frame))?;
        (run.encode <= frame).then(|| run.at(frame))
    }

    /// The reference's frames that the encode lacks before its last, and that its frame rate does
    /// not explain.
    pub fn missing(&self) -> &[Range<u64>] {
        &self.missing
    }

    /// The encode's frames that show a reference frame again, and that its frame rate does not
    /// explain.
    pub fn repeated(&self) -> &[Range<u64>] {
        &self.repeated
    }

    /// What is left of the longer video.
    pub fn surplus(&self) -> Option<Surplus> {
        self.surplus
    }

    /// Whether every frame was scored against the one with its own index.
    pub fn is_in_step(&self) -> bool {
        self.runs.iter().all(|run| run.encode == run.reference && (run.step == 1 || run.count == 1))
    }

    /// Whether most of the frames look nothing like their partners.
    pub fn looks_unrelated(&self) -> bool {
        self.unlike > self.alike
    }

    pub(super) fn in_step(frames: Range<u64>) -> Self {
        let count = frames.end.saturating_sub(frames.start);
        let run = Run { encode: frames.start, reference: frames.start, step: 1, count };
        Self { runs: vec![run], ..Self::default() }
    }

    /// `pair` must follow the last.
    pub(super) fn push(&mut self, pair: Pair) {
        self.push_run(Run { encode: pair.encode, reference: pair.reference, step: 1, count: 1 });
        extend(&mut self.missing, pair.reference - pair.lost..pair.reference);
        extend(&mut self.repeated, pair.encode..pair.encode + u64::from(pair.is_repeat));
        self.alike += u64::from(pair.likeness == Likeness::Alike);
        self.unlike += u64::from(pair.likeness == Likeness::Unlike);
    }

    fn push_run(&mut self, next: Run) {
        if let Some(last) = self.runs.last_mut() {
            let step = next.reference.checked_sub(last.at(last.end().max(last.encode + 1) - 1));
            let fits = |run: &Run| run.count == 1 || Some(run.step) == step;
            if let Some(step) = step.filter(|_| fits(last) && fits(&next)) {
                *last = Run { step, count: last.count.saturating_add(next.count), ..*last };
                return;
            }
        }
        self.runs.push(next);
    }

    /// Adds the pairing of the frames that follow.
    pub(super) fn append(&mut self, next: Self) {
        next.runs.into_iter().for_each(|run| self.push_run(run));
        next.missing.into_iter().for_each(|frames| extend(&mut self.missing, frames));
        next.repeated.into_iter().for_each(|frames| extend(&mut self.repeated, frames));
        self.surplus = next.surplus;
        self.alike = self.alike.saturating_add(next.alike);
        self.unlike = self.unlike.saturating_add(next.unlike);
    }

    /// Takes single missing frames for explained, if there are no more of them than a rate that is
    /// lower by the share `drift` accounts for. That is how 30 frames a second become 29.97.
    pub(super) fn excuse_drift(&mut self, drift: f64) {
        let is_single = |frames: &Range<u64>| frames.start > 0 && frames.end == frames.start + 1;
        let singles = self.missing.iter().filter(|frames| is_single(frames)).count();
        let due = self.frames().end as f64 * drift;
        if drift < 0.01 && due >= 0.25 && singles as f64 <= due + 1.0 {
            self.missing.retain(|frames| !is_single(frames));
        }
    }
}

fn extend(ranges: &mut Vec<Range<u64>>, next: Range<u64>) {
    match ranges.last_mut() {
        _ if next.is_empty() => {}
        Some(last) if last.end == next.start => last.end = next.end,
        _ => ranges.push(next),
    }
}
