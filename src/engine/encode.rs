//! One of several encodes that a scorer measures against one reference.

use std::ops::RangeInclusive;

use super::ledger::Ledger;
use super::{FrameScores, Scorer};
use crate::{Error, Feature, Model, Result, Scores};

/// What to score in one encode, for [`ScorerBuilder::encode`](crate::ScorerBuilder::encode).
///
/// Each encode gets the bits that a scorer of its own would give. They share the threads, the GPU,
/// the reference picture, and the arithmetic that depends on it alone.
///
/// ```
/// use vmaf::{Encode, Format, Layout, Picture, Scorer, feature::{Motion, Psnr}};
///
/// let black = Picture::new(Format::new(64, 64, 8, Layout::Yuv420)?)?;
/// let job = Scorer::builder().feature(Motion::default());
/// let mut scorer = job.encode(Encode::new()).encode(Encode::new().feature(Psnr::default())).build()?;
/// scorer.push_encodes(&black, [(0, 0, &black), (1, 0, &black)])?;
/// scorer.push_encodes(&black, [(0, 1, &black)])?; // The second has half the frame rate.
/// let scores = scorer.finish_encodes()?;
/// assert_eq!((scores[0].frame_count(), scores[1].frame_count()), (2, 1));
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Encode {
    models: Vec<Model>,
    features: Vec<Feature>,
    frames: Option<RangeInclusive<u32>>,
}

impl Encode {
    /// An encode with the builder's own models, features and range, and no more.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also scores this encode with a model.
    pub fn model(mut self, model: Model) -> Self {
        self.models.push(model);
        self
    }

    /// Also computes an extractor's metrics for this encode.
    pub fn feature(mut self, feature: impl Into<Feature>) -> Self {
        self.features.push(feature.into());
        self
    }

    /// Takes the place of [`ScorerBuilder::frames`](crate::ScorerBuilder::frames) in this encode.
    pub fn frames(self, frames: RangeInclusive<u32>) -> Self {
        Self { frames: Some(frames), ..self }
    }

    /// Opens its books. `common` is what all encodes ask for.
    pub(super) fn ledger(&self, common: &Self, subsample: u32) -> Result<Ledger> {
        let frames = self.frames.clone().or(common.frames.clone()).unwrap_or(0..=u32::MAX);
        let mut ledger = Ledger::new(subsample, frames);
        common.models.iter().chain(&self.models).try_for_each(|m| ledger.add_model(m))?;
        common.features.iter().chain(&self.features).try_for_each(|f| ledger.add_feature(f))?;
        Ok(ledger)
    }
}

/// One encode of a scorer, from [`Scorer::encode`]. Each method does for this encode what the
/// scorer's own does for the first.
#[derive(Debug)]
pub struct EncodeMut<'a> {
    pub(super) scorer: &'a mut Scorer,
    pub(super) index: usize,
}

impl<'a> EncodeMut<'a> {
    fn ledger(self) -> &'a mut Ledger {
        &mut self.scorer.ledgers[self.index]
    }

    /// See [`Scorer::add_feature`].
    pub fn add_feature(self, feature: impl Into<Feature>) -> Result<()> {
        self.ledger().add_feature(&feature.into())
    }

    /// See [`Scorer::add_model`].
    pub fn add_model(self, model: &Model) -> Result<()> {
        self.ledger().add_model(model)
    }

    /// See [`Scorer::end_range`].
    pub fn end_range(self, last: u32) {
        let frames = &mut self.ledger().frames;
        *frames = *frames.start()..=last.min(*frames.end());
    }

    /// See [`Scorer::import`].
    pub fn import(self, metric: &str, frame: u32, score: f64) -> Result<()> {
        self.ledger().scores.import(metric, frame, score)
    }

    /// See [`Scorer::completed`].
    pub fn completed(self) -> Result<impl Iterator<Item = FrameScores<'a>>> {
        self.scorer.drain(usize::MAX)?;
        Ok(self.ledger().take_completed())
    }

    /// See [`Scorer::peek`].
    pub fn peek(self) -> &'a Scores {
        &self.ledger().scores
    }

    /// See [`Scorer::scores_through`].
    pub fn scores_through(self, frame: u32) -> Result<&'a Scores> {
        let Scorer { ledgers, queue, .. } = &*self.scorer;
        let last = frame.saturating_add(ledgers[self.index].needs().lookahead as u32);
        let beyond = queue.count_after(|pair| pair.encode == self.index && pair.frame <= last);
        self.scorer.drain(beyond)?;
        Ok(self.peek())
    }

    /// Ends this encode, and waits for all its scores. The others go on.
    pub fn flush(self) -> Result<()> {
        let Self { scorer, index } = self;
        scorer.drain(scorer.queue.count_after(|pair| pair.encode == index))?;
        if scorer.ledgers[index].flushed {
            return Err(Error::Flushed);
        }
        scorer.guard(|scorer| scorer.ledgers[index].flush(&scorer.extractors.built))
    }
}
