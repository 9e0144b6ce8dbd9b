//! Converts pictures: crop, turn, size, layout, depth and colour.
//!
//! `plan.rs` turns a [`Conversion`] into tables. `scalar.rs` defines what is done with them, and
//! the vector and CUDA kernels give the same bits.

mod affine;
mod conversion;
#[cfg(feature = "cuda")]
mod cuda;
mod encoding;
mod filter;
mod fixed;
mod light;
mod plan;
mod scalar;
mod simd;
#[cfg(test)]
mod tests;
#[cfg(feature = "compare")]
mod thumbnail;

use std::fmt;
use std::sync::Arc;

pub use conversion::{Area, Conversion, Turn};
#[cfg(feature = "cuda")]
pub(crate) use cuda::DeviceConverter;
#[cfg(all(feature = "compare", feature = "cuda"))]
pub(crate) use thumbnail::Thumbnailer;
#[cfg(feature = "compare")]
pub(crate) use thumbnail::{Thumbnail, View};

use self::plan::Pass;
use crate::picture::Channels;
use crate::{Error, Format, Isa, Picture, PicturePool, PictureRef, Result};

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

struct Prepared {
    conversion: Conversion,
    isa: Isa,
    first: Pass,
    /// The pass after linear light, and the pictures that it reads.
    second: Option<(Pass, PicturePool)>,
}

impl Converter {
    /// Refuses an area outside the picture, HDR to or from SDR, and an unavailable `isa`.
    pub fn new(conversion: Conversion, isa: Isa) -> Result<Self> {
        if !isa.is_available() {
            return Err(Error::IsaUnavailable(isa));
        }
        let (first, second) = plan::plan(conversion)?;
        let second = second.map(|pass| (pass, PicturePool::new(first.to)));
        Ok(Self(Arc::new(Prepared { conversion, isa, first, second })))
    }

    /// What it does.
    pub fn conversion(&self) -> Conversion {
        self.0.conversion
    }

    /// Fills `target`, of which no clone may exist. The pictures must have the conversion's sizes,
    /// depths and layouts; their own colour is ignored.
    pub fn convert(&self, source: PictureRef, target: &mut Picture) -> Result<()> {
        self.convert_channels(source, target, Channels::ALL)
    }

    /// What making `channels` of the target reads of the source.
    pub(crate) fn reads(&self, channels: Channels) -> Channels {
        self.0.first.reads(self.first_channels(channels))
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
        let Some((second, pool)) = &self.0.second else {
            return self.run(&self.0.first, source, target, channels);
        };
        let mut between = pool.get()?;
        self.run(&self.0.first, source, &mut between, self.first_channels(channels))?;
        self.run(second, between.view(), target, channels)
    }

    /// What the first pass makes, so that the target gets `channels`.
    fn first_channels(&self, channels: Channels) -> Channels {
        self.0.second.as_ref().map_or(channels, |(second, _)| second.reads(channels))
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

    fn run(
        &self,
        pass: &Pass,
        source: PictureRef,
        target: &mut Picture,
        channels: Channels,
    ) -> Result<()> {
        pass.grids(channels).try_for_each(|grid| {
            let task = simd::Task { pass, grid: &grid, source, target };
            self.0
                .isa
                .dispatch(task)
                .unwrap_or_else(|| scalar::convert(pass, &grid, source, target))
        })
    }
}

impl fmt::Debug for Converter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Converter").field(&self.0.conversion).finish()
    }
}
