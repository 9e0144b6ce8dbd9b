//! Finds the reference frame that each frame of an encode shows.
//!
//! A *line* pairs the frames at a steady *pace*: one for one, or by their timestamps. The
//! timestamps propose the first. The [`Judge`] looks at a few frames at a time, and while they are
//! *anchored*, clearly best matched where the line puts them, that is all. Otherwise it looks
//! further ahead: `search` finds what each frame shows, and `settle` keeps the shifts that last.
//!
//! Frames are counted in `i64` here, since a line may run off either end of the reference.

mod evidence;
mod judge;
mod line;
mod search;
mod settle;
#[cfg(test)]
mod tests;
mod timeline;

use std::sync::Arc;

pub(super) use judge::{Judge, Proposal, REACH};

use super::glance::Glance;
use super::pairing::{Likeness, Pair};

/// One of the two videos.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Reference,
    Encode,
}

/// What is seen of a frame.
pub(super) struct Sight {
    pub glance: Option<Arc<Glance>>,
    /// In seconds.
    pub time: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Progress {
    Needs(Side),
    /// There are no more pairs. It names the video that has frames left over.
    Done(Option<Side>),
}

/// Pairs the frames of an encode in their order. Its choices do not depend on how far ahead of its
/// needs it is shown frames.
pub(super) trait Pairer: Send {
    /// The index of the frame to show it next, unless that video has ended.
    fn awaits(&self, side: Side) -> Option<u64>;

    /// Shows it that frame, or the end.
    fn see(&mut self, side: Side, sight: Option<Sight>);

    /// Adds all the pairs that it can decide on by now.
    fn decide(&mut self, pairs: &mut Vec<Pair>) -> Progress;

    /// The first frame of the encode that it has not decided on.
    fn undecided(&self) -> u64;

    /// The reference frame that an undecided frame gets if nothing changes.
    fn guess(&self, frame: u64) -> u64;

    /// Whether the pictures speak against that guess.
    fn has_doubts(&self) -> bool {
        false
    }

    /// Whether they have ever spoken against its line.
    fn has_strayed(&self) -> bool {
        false
    }

    /// The frame from which it is known to pair as one that started at frame 0 would.
    fn footing(&self) -> Option<u64> {
        Some(0)
    }
}

/// Pairs frame for frame, without a look.
pub(super) struct InOrder {
    next: u64,
    seen: [u64; 2],
    ended: [bool; 2],
}

impl InOrder {
    pub fn from_frame(first: u64) -> Self {
        Self { next: first, seen: [first; 2], ended: [false; 2] }
    }
}

impl Pairer for InOrder {
    fn awaits(&self, side: Side) -> Option<u64> {
        (!self.ended[side as usize]).then_some(self.seen[side as usize])
    }

    fn see(&mut self, side: Side, sight: Option<Sight>) {
        match sight {
            Some(_) => self.seen[side as usize] += 1,
            None => self.ended[side as usize] = true,
        }
    }

    fn decide(&mut self, pairs: &mut Vec<Pair>) -> Progress {
        let common = self.seen[0].min(self.seen[1]);
        pairs.extend((std::mem::replace(&mut self.next, common)..common).map(|frame| Pair {
            encode: frame,
            reference: frame,
            lost: 0,
            is_repeat: false,
            likeness: Likeness::Unknown,
        }));
        let sides = [Side::Encode, Side::Reference].into_iter();
        match sides.clone().find(|&side| self.awaits(side) == Some(common)) {
            Some(side) => Progress::Needs(side),
            None => {
                Progress::Done(sides.into_iter().find(|&side| self.seen[side as usize] > common))
            }
        }
    }

    fn undecided(&self) -> u64 {
        self.next
    }

    fn guess(&self, frame: u64) -> u64 {
        frame
    }
}
