//! The settings of a scorer.

use std::ops::RangeInclusive;

use super::cpu::Cpu;
use super::{Encode, Scorer};
use crate::{Error, Feature, Isa, Model, Result};

/// The settings of a [`Scorer`]. By default it works on the caller's thread.
///
/// ```
/// use vmaf::{Scorer, feature::Psnr};
///
/// let scorer = Scorer::builder().feature(Psnr::default()).threads(4).subsample(2).build()?;
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ScorerBuilder {
    /// What every encode asks for.
    common: Encode,
    encodes: Vec<Encode>,
    threads: usize,
    isa: Isa,
    subsample: u32,
    #[cfg(feature = "cuda")]
    pub(super) gpu: super::gpu::Settings,
}

impl Default for ScorerBuilder {
    fn default() -> Self {
        Self {
            common: Encode::new(),
            encodes: Vec::new(),
            threads: 0,
            isa: Isa::best(),
            subsample: 1,
            #[cfg(feature = "cuda")]
            gpu: Default::default(),
        }
    }
}

impl ScorerBuilder {
    /// The most worker threads.
    pub const MAX_THREADS: usize = 1024;

    /// Scores each frame with a model. Models share the features that they have in common.
    pub fn model(self, model: Model) -> Self {
        Self { common: self.common.model(model), ..self }
    }

    /// Computes an extractor's metrics for each frame.
    pub fn feature(self, feature: impl Into<Feature>) -> Self {
        Self { common: self.common.feature(feature), ..self }
    }

    /// The number of worker threads. At 0, the work is done within each call. With one for each
    /// core or more, the caller's thread is one of them whenever it would wait.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Scores only the frames whose index is a multiple of `step`.
    pub fn subsample(self, step: u32) -> Self {
        Self { subsample: step, ..self }
    }

    /// The instruction set, in place of the fastest.
    pub fn isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// Keeps the scores of these frames alone, exactly as a run over the whole video gives them.
    ///
    /// Submit the [`Scorer::LEAD_IN`] frames before the range and the [`Scorer::LEAD_OUT`] after it
    /// too, where the video has them. Only metrics between frames read those.
    ///
    /// ```
    /// use vmaf::{Scorer, feature::Motion};
    ///
    /// # let black = vmaf::Picture::new(vmaf::Format::new(64, 64, 8, vmaf::Layout::Yuv420)?)?;
    /// let mut scorer = Scorer::builder().feature(Motion::default()).frames(10..=11).build()?;
    /// for frame in 10 - Scorer::LEAD_IN..=11 + Scorer::LEAD_OUT {
    ///     scorer.push_at(frame, &black, &black)?;
    /// }
    /// assert!(scorer.finish()?.frames().eq([10, 11]));
    /// # Ok::<(), vmaf::Error>(())
    /// ```
    pub fn frames(self, frames: RangeInclusive<u32>) -> Self {
        Self { common: self.common.frames(frames), ..self }
    }

    /// Adds one of several encodes of the reference. The builder's own models, features and range
    /// hold for each. With none added, the scorer has one.
    pub fn encode(mut self, encode: Encode) -> Self {
        self.encodes.push(encode);
        self
    }

    /// Checks the settings. What depends on the pictures' format is checked at the first frame.
    pub fn build(self) -> Result<Scorer> {
        if self.threads > Self::MAX_THREADS {
            let why = format!(
                "{} threads are more than the limit of {}",
                self.threads,
                Self::MAX_THREADS
            );
            return Err(Error::InvalidArgument(why));
        }
        if !self.isa.is_available() {
            return Err(Error::IsaUnavailable(self.isa));
        }
        let alone = self.encodes.is_empty().then(Encode::new);
        let ledgers = self.encodes.iter().chain(&alone);
        let ledgers = ledgers.map(|encode| encode.ledger(&self.common, self.subsample));
        let cpu = Box::new(Cpu::new(self.isa, self.threads));
        let scorer = Scorer::new(ledgers.collect::<Result<_>>()?, cpu, self.isa);
        #[cfg(feature = "cuda")]
        let scorer = self.gpu.apply(scorer)?;
        Ok(scorer)
    }
}
