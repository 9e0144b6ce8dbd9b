//! Turns the sums of finished frames into scores.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::plan::{Stage, needs_of};
use super::queue::Sums;
use crate::score::Store;
use crate::{Result, Scores};

pub(super) struct Ledger {
    pub scores: Scores,
    /// The frames whose scores are kept.
    pub frames: RangeInclusive<u32>,
    /// The predictors in `scores` of the models that each frame is scored with.
    pub models: Vec<usize>,
    /// Frames with a metric that waits for later frames.
    unsettled: VecDeque<u32>,
    /// Frames that have all their scores, and that the caller has not been told of.
    pub completed: VecDeque<u32>,
}

impl Ledger {
    pub fn new(subsample: u32, frames: RangeInclusive<u32>) -> Self {
        let (models, unsettled, completed) = Default::default();
        Self { scores: Scores::new(subsample), frames, models, unsettled, completed }
    }

    /// Whether `stage` measures `frame`.
    pub fn wants(&self, stage: &Stage, frame: u32) -> bool {
        let wanted = stage.needs.every_frame || self.scores.is_sampled(frame);
        stage.needs.is_temporal() || wanted && self.frames.contains(&frame)
    }

    pub fn record(&mut self, frame: u32, sums: Sums, stages: &mut [Stage]) -> Result<()> {
        let mut sums = sums.into_iter().peekable();
        while let Some(stage) = sums.peek().map(|(ticket, _)| ticket.stage) {
            let bands = std::iter::from_fn(|| sums.next_if(|(ticket, _)| ticket.stage == stage));
            let Stage { job, outlets, .. } = &mut stages[stage];
            let mut sink = Store { outlets, scores: &mut self.scores, frames: &self.frames };
            job.score(frame, bands.map(|(_, band)| band).collect(), &mut sink)?;
        }
        self.scores.frame_count += u64::from(self.frames.contains(&frame));
        self.unsettled.push_back(frame);
        self.settle(needs_of(&*stages).lookahead);
        Ok(())
    }

    pub fn finish(&mut self, stages: &mut [Stage]) -> Result<()> {
        for Stage { job, outlets, .. } in stages {
            job.finish(&mut Store { outlets, scores: &mut self.scores, frames: &self.frames })?;
        }
        self.settle(0);
        Ok(())
    }

    fn settle(&mut self, lookahead: usize) {
        let settled = self.unsettled.len().saturating_sub(lookahead);
        for frame in self.unsettled.drain(..settled) {
            if self.scores.is_sampled(frame) && self.frames.contains(&frame) {
                for &model in &self.models {
                    // A model that was added after this frame has no inputs here, and so no score.
                    let _ = self.scores.predict(model, frame);
                }
                self.completed.push_back(frame);
            }
        }
    }
}

/// The scores of one frame, from [`Scorer::completed`](crate::Scorer::completed).
///
/// ```
/// use vmaf::{Format, Layout, Picture, Scorer, feature::Psnr};
///
/// let black = Picture::new(Format::new(8, 8, 8, Layout::Yuv400)?)?;
/// let mut scorer = Scorer::builder().feature(Psnr::default()).build()?;
/// scorer.push(&black, &black)?;
/// for frame in scorer.completed()? {
///     assert_eq!((frame.index(), frame.get("psnr_y")), (0, Some(60.0)));
/// }
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct FrameScores<'a> {
    pub(super) scores: &'a Scores,
    pub(super) index: u32,
}

impl<'a> FrameScores<'a> {
    /// The frame's index.
    pub fn index(&self) -> u32 {
        self.index
    }

    /// The score of a metric or a model, by its name or by its label in logs.
    pub fn get(&self, metric: &str) -> Option<f64> {
        self.scores.metric(metric).ok()?.get(self.index)
    }

    /// Each metric's label and score.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, f64)> + use<'a> {
        let index = self.index;
        self.scores.metrics().filter_map(move |series| Some((series.label(), series.get(index)?)))
    }
}
