//! Converts pictures: crop, turn, size, layout, depth and colour.
//!
//! `plan.rs` turns a [`Conversion`] into tables. `scalar.rs` defines what is done with them, and
//! the vector and CUDA kernels give the same bits.

mod affine;
#[cfg(feature = "compare")]
mod backdrop;
mod conversion;
#[cfg(feature = "cuda")]
mod cuda;
mod encoding;
mod filter;
mod fixed;
mod ictcp;
mod light;
mod linear;
mod plan;
mod recipe;
mod scalar;
mod simd;
mod target;
#[cfg(test)]
mod tests;
#[cfg(feature = "compare")]
mod thumbnail;

use std::fmt;
use std::sync::Arc;

pub use conversion::{Area, Conversion, Turn};
#[cfg(feature = "cuda")]
pub(crate) use cuda::DeviceConverter;
#[cfg(feature = "capi")]
pub(crate) use filter::Kernel;
pub(crate) use linear::Linearisation;
pub(crate) use recipe::Recipe;
pub use target::ConversionTarget;
#[cfg(all(feature = "compare", feature = "cuda"))]
pub(crate) use thumbnail::Thumbnailer;
#[cfg(feature = "compare")]
pub(crate) use thumbnail::{Thumbnail, View};

use self::plan::{Colouring, Pass, Step};
use crate::picture::Channels;
use crate::{Error, Format, Isa, Layout, Picture, PictureRef, Result};

/// Carries out a [`Conversion`], with the same result on every processor. Clones share its tables.
///
/// ```
/// use vmaf::{Conversion, Converter, Format, Isa, Layout, Picture, PictureRef};
///
/// let small = Format::new(640, 360, 8, Layout::Yuv420)?;
/// let large = Format::new(1920, 1080, 10, Layout::Yuv420)?;
/// let converter = Converter::new(Conversion::new(small, large), Isa::best())?;
///
/// let grey = vec![128u8; 640 * 360 * 3 / 2];
/// let mut picture = Picture::new(large)?;
/// converter.convert(PictureRef::packed(small, &grey)?, &mut picture)?;
/// assert_eq!(picture.view().plane::<u16>(0).row(1079)[1919], 512);
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone)]
pub struct Converter(Arc<Prepared>);

/// All that decides a converter's result.
pub(crate) type ConverterKey = (Conversion, Recipe);

struct Prepared {
    conversion: Conversion,
    isa: Isa,
    recipe: Recipe,
    passes: Vec<Pass>,
}

impl Converter {
    /// Refuses an area outside the picture, HDR to or from SDR, and an unavailable `isa`.
    pub fn new(conversion: Conversion, isa: Isa) -> Result<Self> {
        Self::following(Recipe::Swscale, conversion, isa)
    }

    pub(crate) fn following(recipe: Recipe, conversion: Conversion, isa: Isa) -> Result<Self> {
        if !isa.is_available() {
            return Err(Error::IsaUnavailable(isa));
        }
        let passes = plan::plan(conversion, recipe)?;
        Ok(Self(Arc::new(Prepared { conversion, isa, recipe, passes })))
    }

    /// What it does.
    pub fn conversion(&self) -> Conversion {
        self.0.conversion
    }

    pub(crate) fn key(&self) -> ConverterKey {
        (self.0.conversion, self.0.recipe)
    }

    /// Fills `target`, of which no clone may exist. The pictures must have the conversion's sizes,
    /// depths and layouts; their own colour is ignored.
    pub fn convert(&self, source: PictureRef, target: &mut Picture) -> Result<()> {
        self.convert_channels(source, target, Channels::ALL)
    }

    /// What making `channels` of the target reads of the source.
    pub(crate) fn reads(&self, channels: Channels) -> Channels {
        self.0.passes.iter().rfold(channels, |made, pass| pass.reads(made))
    }

    /// Fills `channels` of `target`, and leaves its other planes.
    pub(crate) fn convert_channels(
        &self,
        source: PictureRef,
        target: &mut Picture,
        channels: Channels,
    ) -> Result<()> {
        self.check(source.format(), target.format())?;
        if target.is_shared() {
            return Err(Error::InvalidPicture("a shared picture cannot be written".to_owned()));
        }
        if let Some(Colouring::Ictcp(matrices)) = self.same_size_colouring()
            && channels == Channels::ALL
            && let Some(task) =
                simd::SameSize::new(matrices, source, self.0.conversion.area, target)
            && let Some(outcome) = self.0.isa.dispatch(task)
        {
            return outcome;
        }
        let steps = &self.steps(channels);
        let outcome = self.0.isa.dispatch(simd::Task { steps, source, target });
        outcome.unwrap_or_else(|| scalar::convert(steps, source, target))
    }

    /// The work that makes `channels` of the target, in order.
    fn steps(&self, mut channels: Channels) -> Vec<Step<'_>> {
        let mut steps = Vec::new();
        for pass in self.0.passes.iter().rev() {
            steps.insert(0, (pass, pass.grids(channels).collect()));
            channels = pass.reads(channels);
        }
        steps
    }

    /// The colouring, if all else that it does is to take 4:2:0 to 4:4:4 and back, at 16 bits. That is
    /// an HDR model's work on video of its display's size, and has kernels of its own.
    fn same_size_colouring(&self) -> Option<&Colouring> {
        let (Conversion { from, area, turn, to }, recipe) = self.key();
        let suits = recipe.is_zimg()
            && [from.layout(), to.layout()] == [Layout::Yuv420; 2]
            && (turn, area.width, area.height, 16)
                == (Turn::None, to.width(), to.height(), to.depth())
            && (area.x | area.y | area.width | area.height) % 2 == 0;
        suits.then(|| &self.0.passes[0].colouring)
    }

    fn check(&self, source: Format, target: Format) -> Result<()> {
        let Conversion { from, to, .. } = self.0.conversion;
        for (side, expected, found) in [("source", from, source), ("target", to, target)] {
            if found.without_colour() != expected.without_colour() {
                return Err(Error::FormatMismatch { side, expected, found });
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Converter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Converter").field(&self.0.conversion).finish()
    }
}
