//! One encode on its way through a run: what has been paired, and what has been scored.
//!
//! A pair is scored once it is decided. While it is in doubt its pictures are kept. When too many
//! are, the oldest is scored as the pairer guesses, so that a pair in step is never read twice.

use std::collections::VecDeque;
use std::ops::Range;

use super::align::{Pairer, Progress, Side, Sight};
use super::clock::Clock;
use super::error::Result;
use super::feed::{Feed, Trail};
use super::keeper::Keeper;
use super::pairing::Pairing;
use super::plan::Plan;
use super::seam::Seams;
use super::supply::Frame;
use crate::{Isa, Scorer};

pub(super) struct Track<'a> {
    pub plan: &'a Plan,
    pub feed: Feed,
    pairer: Box<dyn Pairer>,
    /// How to look at frames, if the pairer does.
    glances: Option<Isa>,
    pub progress: Progress,
    /// The frames whose scores are kept, and those with the neighbours that motion needs.
    scored: Range<u64>,
    read: Range<u64>,
    /// The pairs of `read`, and of `scored`.
    pub route: Pairing,
    pub pairing: Pairing,
    /// The next frame to submit, and how many have been.
    cursor: u64,
    pub submitted: u64,
    /// The pairs that were submitted before they were decided.
    guesses: VecDeque<[u64; 2]>,
    has_guessed_wrong: bool,
    /// The reference frame that was submitted last. A repeat needs it again.
    latest: Option<u64>,
    pub trails: [Trail; 2],
    pub seams: Option<Seams>,
    pub clock: Clock,
    pub keeper: Option<Keeper>,
}

/// The frames to read for the scores of `scored`.
pub(super) fn with_neighbours(scored: &Range<u64>) -> Range<u64> {
    scored.start.saturating_sub(Scorer::LEAD_IN.into())..scored.end + u64::from(Scorer::LEAD_OUT)
}

impl<'a> Track<'a> {
    pub fn new(
        plan: &'a Plan,
        feed: Feed,
        pairer: Box<dyn Pairer>,
        glances: Option<Isa>,
        scored: Range<u64>,
    ) -> Self {
        let read = with_neighbours(&scored);
        Self {
            clock: Clock::of(&feed.supply.clip),
            keeper: None,
            plan,
            feed,
            pairer,
            glances,
            progress: Progress::Needs(Side::Encode),
            cursor: read.start,
            scored,
            read,
            route: Pairing::default(),
            pairing: Pairing::default(),
            submitted: 0,
            guesses: VecDeque::new(),
            has_guessed_wrong: false,
            latest: None,
            trails: Default::default(),
            seams: None,
        }
    }

    pub fn pairer(&self) -> &dyn Pairer {
        &*self.pairer
    }

    /// The video that must give a frame before more can be decided, if more is wanted.
    pub fn needs(&self) -> Option<Side> {
        match self.progress {
            Progress::Needs(side) if self.pairer.undecided() < self.read.end => Some(side),
            _ => None,
        }
    }

    /// Whether the pairer has come to the frames that count without knowing where it stands.
    pub fn is_adrift(&self) -> bool {
        match self.pairer.footing() {
            Some(footing) => footing > self.read.start,
            None => self.pairer.undecided() > self.read.start || self.needs().is_none(),
        }
    }

    /// Shows the pairer the new frames, and takes its decisions. Returns `false` if one of them
    /// differs from a guess: then the scores so far are void, and the track starts over.
    pub fn catch_up(&mut self, reference: &mut Feed) -> Result<bool> {
        if self.needs().is_none() {
            return Ok(true);
        }
        let sides = [
            (Side::Reference, &mut *reference, self.plan.reference()),
            (Side::Encode, &mut self.feed, self.plan.encode()),
        ];
        for (side, feed, conversion) in sides {
            while let Some(index) = self.pairer.awaits(side) {
                let has_ended = feed.has_ended();
                match feed.get(index) {
                    Some(frame) => {
                        if let Some(seams) = self.seams.as_mut().filter(|_| side == Side::Encode) {
                            seams.see(index, frame, &conversion);
                        }
                        let glance = self.glances.map(|isa| frame.glance(&conversion, isa));
                        self.pairer.see(side, Some(Sight { glance, time: frame.time }));
                    }
                    None if has_ended => self.pairer.see(side, None),
                    None => break,
                }
            }
        }

        let (mut pairs, mut is_right) = (Vec::new(), true);
        self.progress = self.pairer.decide(&mut pairs);
        for pair in pairs.into_iter().filter(|pair| self.read.contains(&pair.encode)) {
            is_right &=
                self.guesses.pop_front().is_none_or(|guess| guess == [pair.encode, pair.reference]);
            self.route.push(pair);
            if self.scored.contains(&pair.encode) {
                self.pairing.push(pair);
            }
        }
        if is_right && (self.guesses.is_empty() || self.needs().is_some()) {
            return Ok(true);
        }
        if let Some(pipe) = [&*reference, &self.feed].into_iter().find(|feed| !feed.can_reopen()) {
            return pipe.out_of_reach();
        }
        (self.cursor, self.latest, self.has_guessed_wrong) = (self.read.start, None, true);
        self.guesses.clear();
        self.seams.iter_mut().for_each(Seams::start_over);
        Ok(false)
    }

    /// The next frame to submit and its reference frame, if that has been decided.
    pub fn decided(&self) -> Option<[u64; 2]> {
        let frame = self.cursor.max(self.route.frames().start);
        Some([frame, self.route.reference_of(frame)?])
    }

    /// The same as it stands, if it is still to be decided.
    pub fn expected(&self) -> Option<[u64; 2]> {
        let is_open =
            self.decided().is_none() && self.needs().is_some() && self.cursor < self.read.end;
        is_open.then(|| [self.cursor, self.pairer.guess(self.cursor)])
    }

    /// That, if it is worth scoring. A pipe's frames are scored or lost, so then it always is.
    pub fn guess(&self, for_pipe: bool) -> Option<[u64; 2]> {
        let is_likely = !self.has_guessed_wrong && (for_pipe || !self.pairer.has_doubts());
        self.expected().filter(|_| is_likely && self.pairer.undecided() >= self.read.start)
    }

    /// The first frames that it may yet score, of the reference and of the encode.
    pub fn pins(&self) -> Option<[u64; 2]> {
        let Some([frame, shown]) = self.expected() else {
            return self.decided().map(|[frame, shown]| [shown, frame]);
        };
        // Before the first pair, what is still in doubt may move it back.
        let earliest = self.pairer.guess(self.pairer.undecided().min(frame));
        Some([shown.min(self.latest.unwrap_or(earliest)), frame])
    }

    /// Takes a frame that is about to be scored, after its reference frame.
    pub fn witness(&mut self, frame: u32, pair: [&Frame; 2]) {
        if self.scored.contains(&frame.into()) {
            let since_start = pair[1].time.map(|time| time - self.feed.supply.clip.first_time);
            since_start.into_iter().for_each(|seconds| self.clock.note(frame, seconds));
            self.keeper.iter_mut().for_each(|keeper| keeper.take(frame, pair));
        }
    }

    pub fn mark_submitted(&mut self, pair @ [frame, shown]: [u64; 2]) {
        if self.decided().is_none() {
            self.guesses.push_back(pair);
        }
        (self.cursor, self.latest) = (frame + 1, Some(shown));
        self.submitted += u64::from(self.scored.contains(&frame));
    }
}
