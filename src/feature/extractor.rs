//! What an extractor implements.
//!
//! A back end turns pictures into sums, and every back end gives the same sums. One function turns
//! them into scores.

use std::fmt::Debug;

use super::Metric;
use super::frame::{Band, Frame, Needs};
use super::options::Options;
use super::sink::Sink;
#[cfg(feature = "cuda")]
use crate::cuda::{Batch, Gpu};
use crate::simd::{Dots, Vector};
use crate::{Error, Format, PictureRef, Result, Sample};

/// One pass over pictures of one format, which serves one or more requests.
///
/// Samples above the depth's peak count as the peak.
pub(crate) trait Extractor: Sized + Send + Sync + 'static {
    type Options: Options;
    /// What a back end measures in one frame.
    type Sums: PartialEq + Debug + Send + 'static;
    /// The vector kernel's working memory. It holds what an earlier band left there.
    type Scratch: Send;
    /// What scoring carries from one frame to the next.
    type Tally: Default + Send;

    /// Every metric that some options make it write.
    const METRICS: &'static [Metric];
    /// The smallest picture with the default options, in words.
    const MINIMUM: &'static str;

    /// Whether a pass that serves `group` can serve `next` as well, at less than the cost of two.
    fn can_share(_group: &[Self::Options], _next: &Self::Options) -> bool {
        false
    }

    /// Refuses what it cannot score. Programs open hundreds of scorers, so this must be cheap.
    fn new(requests: Vec<Self::Options>, format: Format) -> Result<Self>;

    fn needs(&self) -> Needs;

    /// The definition of the metric.
    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Self::Sums>;

    fn scratch(&self) -> Result<Self::Scratch>;

    /// The sums of one band.
    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        scratch: &mut Self::Scratch,
    ) -> Result<Self::Sums>;

    /// The same, for a kernel that gains from a choice of [`Dots`].
    fn vector_with<S: Vector, T: Sample>(
        &self,
        simd: S,
        _: impl Dots<S>,
        frame: &Frame<PictureRef>,
        band: Band,
        scratch: &mut Self::Scratch,
    ) -> Result<Self::Sums> {
        self.vector::<S, T>(simd, frame, band, scratch)
    }

    /// The most bands in which threads should share a frame. Above 1, any count must work.
    fn bands(&self) -> usize {
        1
    }

    /// Adds the next band's sums to those of the bands above it.
    fn merge(_upper: &mut Self::Sums, _lower: Self::Sums) {
        unreachable!("an extractor with one band has nothing to merge")
    }

    /// Writes the scores that `frame` settles. Frames come in the order of their submission, on
    /// the caller's thread, so heavy work belongs in the back ends.
    fn score(
        &self,
        frame: u32,
        sums: Self::Sums,
        tally: &mut Self::Tally,
        sink: &mut Sink,
    ) -> Result<()>;

    /// Writes the scores that waited for the end of the video.
    fn finish(&self, _tally: &mut Self::Tally, _sink: &mut Sink) -> Result<()> {
        Ok(())
    }

    /// Refuses pictures below `width` by `height`.
    fn require_size(format: Format, width: usize, height: usize) -> Result<()> {
        if format.width() >= width && format.height() >= height {
            return Ok(());
        }
        let minimum = format!("{width}x{height}");
        Err(Error::TooSmall { extractor: Self::Options::EXTRACTOR, format, minimum })
    }

    fn unsupported(reason: impl Into<String>) -> Error {
        Error::Unsupported { extractor: Self::Options::EXTRACTOR, reason: reason.into() }
    }
}

/// An extractor with CUDA kernels. They measure a batch of frames at each launch.
#[cfg(feature = "cuda")]
pub(crate) trait CudaExtractor: Extractor {
    /// The kernels and device memory for one batch. Several lanes run at once.
    type Lane: Send + 'static;

    /// Whether the kernels serve these options. If not, the pass runs on the CPU beside the GPU.
    fn runs_on_gpu(&self) -> bool {
        true
    }

    /// A lane for batches of up to `capacity` frames.
    fn lane(&self, gpu: &Gpu, capacity: usize) -> Result<Self::Lane>;

    /// The size of one frame's result, which starts as zeros and is copied to the host.
    fn result_bytes(&self) -> usize;

    /// Queues the kernels on the batch's stream, without waiting for them.
    fn launch(&self, lane: &Self::Lane, batch: &Batch) -> Result<()>;

    /// Decodes one frame's result, which is aligned to 16 bytes. This runs on the lane's thread.
    fn read(&self, result: &[u8]) -> Result<Self::Sums>;
}
