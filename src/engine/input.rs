//! The forms in which a picture reaches a scorer.

#[cfg(feature = "cuda")]
use crate::DevicePicture;
use crate::picture::Channels;
use crate::{
    ArrayPicture, Colour, Converter, Error, Format, Picture, PicturePool, PictureRef, Result,
    SemiPlanarRef,
};

/// A picture as [`Scorer::push`](crate::Scorer::push) takes it. Each form converts into this.
///
/// ```
/// use vmaf::{Format, Input, Layout, Picture};
///
/// let picture = Picture::new(Format::new(64, 64, 8, Layout::Yuv420)?)?;
/// assert!(matches!(Input::from(&picture), Input::Borrowed(_)));
/// assert!(matches!(Input::from(picture), Input::Owned(_)));
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// Scored in place on the caller's thread; only what a later frame reads is copied. With
    /// threads or a GPU, the planes that the job reads are copied and the call returns early.
    Borrowed(PictureRef<'a>),
    /// Kept until it is scored, with no copy on the host.
    Owned(Picture),
    /// The planes that the job reads are copied, and split on the way.
    SemiPlanar(SemiPlanarRef<'a>),
    /// The planes that the job reads are copied, and rounded to samples on the way.
    Array(ArrayPicture<'a>),
    /// Scored where it is, and copied to the host only for extractors with no CUDA kernels.
    #[cfg(feature = "cuda")]
    Device(DevicePicture),
    /// See [`Input::converted`].
    #[non_exhaustive]
    Converted {
        /// The picture as it is stored.
        source: Box<Self>,
        /// What makes it fit to score.
        converter: Converter,
    },
}

impl Input<'_> {
    /// A picture that is scored as `converter` would leave it. Only the planes that the job reads
    /// are converted, by the scorer's threads or on its GPU. The converter may change from frame
    /// to frame, if its target format does not.
    pub fn converted(picture: impl Into<Self>, converter: &Converter) -> Self {
        let (source, conversion) = (picture.into(), converter.conversion());
        if conversion.is_identity() && source.format() == conversion.from.without_colour() {
            let colour = conversion.from.colour().or(source.tagged_format().colour());
            return source.with_colour(colour);
        }
        Self::Converted { source: Box::new(source), converter: converter.clone() }
    }

    /// States the colour of the stored picture, in place of that in its format. A model with a
    /// [`ConversionTarget`](crate::ConversionTarget) needs it.
    #[must_use]
    pub fn with_colour(self, colour: Colour) -> Self {
        match self {
            Self::Borrowed(picture) => picture.with_colour(colour).into(),
            Self::Owned(picture) => picture.with_colour(colour).into(),
            Self::Array(picture) => picture.with_colour(colour).into(),
            Self::SemiPlanar(picture) => picture.with_colour(colour).into(),
            #[cfg(feature = "cuda")]
            Self::Device(picture) => picture.with_colour(colour).into(),
            Self::Converted { source, converter } => {
                Self::Converted { source: Box::new(source.with_colour(colour)), converter }
            }
        }
    }

    /// Refuses it unless it has the `expected` format, and any source that of its converter.
    /// Returns the picture that is stored.
    pub(super) fn check_format(&self, side: &'static str, expected: Format) -> Result<&Self> {
        if self.format() != expected {
            return Err(Error::FormatMismatch { side, expected, found: self.format() });
        }
        let Self::Converted { source, converter } = self else { return Ok(self) };
        source.check_format(side, converter.conversion().from.without_colour())
    }

    /// The size, depth and layout in which it is scored.
    pub(super) fn format(&self) -> Format {
        self.tagged_format().without_colour()
    }

    pub(super) fn tagged_format(&self) -> Format {
        match self {
            Self::Borrowed(picture) => picture.format(),
            Self::Owned(picture) => picture.format(),
            Self::SemiPlanar(picture) => picture.format(),
            Self::Array(picture) => picture.format(),
            #[cfg(feature = "cuda")]
            Self::Device(picture) => picture.format(),
            Self::Converted { converter, .. } => converter.conversion().to,
        }
    }

    pub(super) fn is_on_device(&self) -> bool {
        match self {
            #[cfg(feature = "cuda")]
            Self::Device(_) => true,
            Self::Array(picture) => picture.is_on_device(),
            Self::Converted { source, .. } => source.is_on_device(),
            _ => false,
        }
    }

    /// The planes, if they are in host memory and ready to score.
    pub(crate) fn view(&self) -> Option<PictureRef<'_>> {
        match self {
            Self::Borrowed(picture) => Some(*picture),
            Self::Owned(picture) => Some(picture.view()),
            _ => None,
        }
    }

    /// A host picture that outlives the call that brought it. If that takes a copy, it is of
    /// `channels` alone, in a picture from the `pool` of its format.
    pub(super) fn into_owned(
        self,
        channels: Channels,
        pool: impl FnOnce(Format) -> Result<PicturePool>,
    ) -> Result<Picture> {
        match self {
            Self::Owned(picture) => Ok(picture),
            Self::Borrowed(picture) => pool(self.format())?.copy_of(picture, channels),
            Self::SemiPlanar(picture) => Self::Array(picture.array()?).into_owned(channels, pool),
            Self::Array(picture) => {
                let mut planar = pool(self.format())?.get()?;
                picture.gather_into(&mut planar, channels).map(|()| planar)
            }
            other => Err(Error::Internal(format!("{other:?} is no picture on the host"))),
        }
    }
}

impl<'a> From<SemiPlanarRef<'a>> for Input<'a> {
    fn from(picture: SemiPlanarRef<'a>) -> Self {
        Self::SemiPlanar(picture)
    }
}

/// Planes of whole rows of samples are borrowed as they lie.
impl<'a> From<ArrayPicture<'a>> for Input<'a> {
    fn from(picture: ArrayPicture<'a>) -> Self {
        picture.view().map_or(Self::Array(picture), Self::Borrowed)
    }
}

impl<'a> From<PictureRef<'a>> for Input<'a> {
    fn from(picture: PictureRef<'a>) -> Self {
        Self::Borrowed(picture)
    }
}

impl<'a> From<&'a Picture> for Input<'a> {
    fn from(picture: &'a Picture) -> Self {
        Self::Borrowed(picture.view())
    }
}

impl From<Picture> for Input<'_> {
    fn from(picture: Picture) -> Self {
        Self::Owned(picture)
    }
}

#[cfg(feature = "cuda")]
impl From<DevicePicture> for Input<'_> {
    fn from(picture: DevicePicture) -> Self {
        Self::Device(picture)
    }
}
