//! Keeps the pictures of a pipe that may be wanted as stills, while they are scored.
//!
//! Which stretches are the worst is known only at the end. So every frame is kept for a while, and
//! now and then the scores so far decide which can go.

use super::Pick;
use super::error::{Result, refuse};
use super::footage::Kept;
use super::outcome::Row;
use super::stretch::Search;
use super::supply::{Frame, picture_bytes};
use crate::input::Facts;
use crate::{Input, Scorer, Scores};

/// What may gather between two searches: bytes, and least and most frames.
const SLACK: (usize, usize, usize) = (256 << 20, 16, 256);
/// The most bytes of pictures that may be picked.
const MAX_BYTES: usize = 4 << 30;
/// Stretches that are kept beyond those picked, as a later median may join or reorder some.
const SPARE: usize = 4;

pub(super) struct Keeper {
    pub kept: Kept,
    chosen: Vec<u32>,
    stretches: usize,
    rate: Option<f64>,
    subsample: u32,
    /// Those of the first metric, so far.
    scores: Vec<(u32, f64)>,
    /// The frames from here on have no score yet.
    unscored: u32,
    slack: usize,
    /// How many frames have come since the last search.
    gathered: usize,
}

impl Keeper {
    pub fn new(picks: &[Pick], videos: [&Facts; 2], subsample: u32) -> Result<Self> {
        let (mut chosen, mut stretches) = (Vec::new(), 0);
        for pick in picks {
            match pick {
                Pick::Worst(count) => stretches = stretches.max(count.saturating_add(SPARE)),
                Pick::Frames(frames) => chosen.extend(frames),
            }
        }
        let bytes: usize = videos.iter().map(|facts| picture_bytes(facts.format)).sum();
        if chosen.len().saturating_add(stretches) > MAX_BYTES / bytes {
            refuse!(
                "no more than {} frames of this size can be kept of a pipe; pick fewer, or save it to a file",
                (MAX_BYTES / bytes).saturating_sub(SPARE)
            );
        }
        let (rate, slack) = (videos[1].rate, (SLACK.0 / bytes).clamp(SLACK.1, SLACK.2));
        let (kept, scores) = Default::default();
        Ok(Self {
            kept,
            chosen,
            stretches,
            rate,
            subsample,
            scores,
            unscored: 0,
            slack,
            gathered: 0,
        })
    }

    pub fn take(&mut self, frame: u32, pair: [&Frame; 2]) {
        let is_candidate = self.stretches > 0 && frame.is_multiple_of(self.subsample);
        // What comes of a pipe, and beside one, is decoded on the host.
        if let [Input::Owned(reference), Input::Owned(encode)] = pair.map(|frame| &frame.picture)
            && (is_candidate || self.chosen.contains(&frame))
        {
            let [theirs, ours] = pair.map(|frame| frame.extras.clone());
            self.kept.insert(frame, [(reference.clone(), theirs), (encode.clone(), ours)]);
            self.gathered += usize::from(is_candidate);
        }
    }

    pub fn is_crowded(&self) -> bool {
        self.gathered >= self.slack
    }

    /// Lets go of the frames that are scored and in no stretch. `scores` has those of each scorer
    /// that has had this encode, with no frame in flight.
    pub fn thin_out(&mut self, rows: &[Row], scores: &[&Scores]) {
        let latest = self.kept.last_key_value().map_or(0, |(&frame, _)| frame);
        let settled = self.unscored..latest.saturating_sub(Scorer::LEAD_OUT).max(self.unscored);
        (self.unscored, self.gathered) = (settled.end, 0);
        let mut wanted = self.chosen.clone();
        if let Some((row, search)) = Search::of_first(rows, self.rate, self.subsample) {
            let series: Vec<_> =
                scores.iter().flat_map(|scores| scores.metric(&row.metric)).collect();
            let scored = |frame| Some((frame, series.iter().find_map(|series| series.get(frame))?));
            let due = self.kept.range(settled).map(|(&frame, _)| frame);
            let due = due.filter(|frame| frame.is_multiple_of(self.subsample));
            self.scores.extend(due.filter_map(scored).filter(|(_, score)| score.is_finite()));

            let dips = search.dips(&self.scores, self.stretches);
            wanted.extend(dips.iter().map(|dip| self.scores[dip.worst].0));
            // The latest may yet be part of a worse half second.
            wanted.extend(self.scores.iter().rev().take(search.window).map(|&(frame, _)| frame));
        }
        self.kept.retain(|frame, _| *frame >= self.unscored || wanted.contains(frame));
    }
}
