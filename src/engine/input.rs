//! The forms in which a picture reaches a scorer.

#[cfg(feature = "cuda")]
use crate::DevicePicture;
use crate::{Format, Picture, PictureRef};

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
    /// Scored where it is, and copied to the host only for extractors with no CUDA kernels.
    #[cfg(feature = "cuda")]
    Device(DevicePicture),
}

impl Input<'_> {
    /// The format as it is scored: colour tags make no difference.
    pub(super) fn format(&self) -> Format {
        match self {
            Self::Borrowed(picture) => picture.format(),
            Self::Owned(picture) => picture.format(),
            #[cfg(feature = "cuda")]
            Self::Device(picture) => picture.format(),
        }
        .without_colour()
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
