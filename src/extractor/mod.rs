//! What a metric implements, and the helpers that metrics share.
//!
//! A back end turns pictures into sums, and every back end gives the same sums. One function turns
//! them into scores.

mod aggregate;
pub(crate) mod border;
#[cfg(feature = "cuda")]
mod cuda;
mod erased;
mod frame;
pub(crate) mod image;
mod info;
mod map;
mod options;
mod sink;
#[cfg(test)]
pub(crate) mod testing;

use std::fmt::Debug;

pub use aggregate::Aggregate;
#[cfg(feature = "cuda")]
pub(crate) use cuda::{AnyCudaExtractor, Batch, CudaExtractor};
pub(crate) use erased::{AnyExtractor, Built, Erased};
pub(crate) use frame::{Band, Frame, HISTORY, Needs};
pub use info::{ExtractorInfo, Metric};
pub use map::Map;
pub(crate) use map::{Legend, Mapped};
pub(crate) use options::{Effect, Field, Kind, Options, choice, options};
pub use options::{OptionInfo, Value};
pub(crate) use sink::Sink;

use crate::simd::{Dots, Vector};
use crate::{Colour, Error, Format, PictureRef, Result, Sample};

/// A metric, set up for pictures of one format and for one or more requests.
///
/// Samples above the depth's peak count as the peak. The engine refuses pictures with many.
pub(crate) trait Extractor: Sized + Send + Sync + 'static {
    type Options: Options;
    /// What a back end measures in one frame.
    type Sums: Clone + PartialEq + Debug + Send + 'static;
    /// The vector kernel's working memory. It holds what an earlier band left there.
    type Scratch: Send;
    /// What scoring carries from one frame to the next.
    type Tally: Default + Send + 'static;

    /// Every metric that some options make it write.
    const METRICS: &'static [Metric];
    /// The smallest picture with the default options, in words.
    const MINIMUM: &'static str;

    /// Whether an extractor that serves `group` can serve `next` as well, at less than the cost of two.
    fn can_share(_group: &[Self::Options], _next: &Self::Options) -> bool {
        false
    }

    /// Refuses what it cannot score. Programs open hundreds of scorers, so this must be cheap.
    fn new(requests: Vec<Self::Options>, format: Format) -> Result<Self>;

    /// Refuses a picture with these tags. Only a metric that reads colour looks at them, and at
    /// those of the format that it was set up for.
    fn admit(&self, _tags: Colour) -> Result<()> {
        Ok(())
    }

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

    /// The sums of one band of each of `frames`, which have one reference picture. A kernel that
    /// does the reference's part once, or gains from a choice of [`Dots`], replaces this loop.
    fn vector_shared<S: Vector, T: Sample>(
        &self,
        simd: S,
        _: impl Dots<S>,
        frames: &[Frame<PictureRef>],
        band: Band,
        scratch: &mut Self::Scratch,
    ) -> Result<Vec<Self::Sums>> {
        frames.iter().map(|f| self.vector::<S, T>(simd, f, band, scratch)).collect()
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
        sink: &mut dyn Sink,
    ) -> Result<()>;

    /// Writes the scores that waited for the end of the video.
    fn finish(&self, _tally: &mut Self::Tally, _sink: &mut dyn Sink) -> Result<()> {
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
