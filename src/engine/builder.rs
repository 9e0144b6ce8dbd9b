//! The settings of a scorer.

use std::ops::RangeInclusive;

use super::Scorer;
#[cfg(feature = "cuda")]
use crate::Gpu;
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
    models: Vec<Model>,
    features: Vec<Feature>,
    pub(super) threads: usize,
    pub(super) isa: Isa,
    pub(super) subsample: u32,
    pub(super) frames: RangeInclusive<u32>,
    #[cfg(feature = "cuda")]
    gpu: Option<Gpu>,
}

impl Default for ScorerBuilder {
    fn default() -> Self {
        Self {
            models: Vec::new(),
            features: Vec::new(),
            threads: 0,
            isa: Isa::best(),
            subsample: 1,
            frames: 0..=u32::MAX,
            #[cfg(feature = "cuda")]
            gpu: None,
        }
    }
}

impl ScorerBuilder {
    /// The most worker threads.
    pub const MAX_THREADS: usize = 1024;

    /// Scores each frame with a model. Models share the features that they have in common.
    pub fn model(mut self, model: Model) -> Self {
        self.models.push(model);
        self
    }

    /// Computes an extractor's metrics for each frame.
    pub fn feature(mut self, feature: impl Into<Feature>) -> Self {
        self.features.push(feature.into());
        self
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
        Self { frames, ..self }
    }

    /// Runs the extractors that have CUDA kernels on `gpu`, and the others on the CPU beside it.
    #[cfg(feature = "cuda")]
    pub fn gpu(self, gpu: Gpu) -> Self {
        Self { gpu: Some(gpu), ..self }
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
        let mut scorer = Scorer::new(&self);
        #[cfg(feature = "cuda")]
        self.gpu.map_or(Ok(()), |gpu| scorer.attach_gpu(gpu, true))?;
        self.models.iter().try_for_each(|model| scorer.add_model(model))?;
        self.features.into_iter().try_for_each(|feature| scorer.add_feature(feature))?;
        Ok(scorer)
    }
}
