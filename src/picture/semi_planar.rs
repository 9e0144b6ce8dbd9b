//! Pictures as hardware decoders write them: NV12, P010 and their kin.

use std::fmt;

use super::view::checked_plane;
use super::{ArrayPicture, ArrayPlane, Colour, Element, Format, Sample};
use crate::Result;

/// A borrowed picture with a plane of luma, and one in which Cb and Cr take turns.
///
/// At 8 bits and 4:2:0 this is NV12. Deeper samples fill the upper bits of a `u16`, so a format of
/// 10 bits reads P010, and one of 12 or 16 bits reads P016. The other layouts give NV16, P210 and
/// so on.
///
/// ```
/// use vmaf::{Format, Layout, Scorer, SemiPlanarRef, feature::Psnr};
///
/// let format = Format::new(64, 48, 10, Layout::Yuv420)?;
/// let (luma, chroma) = (vec![64u16 << 6; 64 * 48], vec![512 << 6; 64 * 24]);
/// let p010 = SemiPlanarRef::new(format, (&luma, 64), (&chroma, 64))?;
/// Scorer::builder().feature(Psnr::default()).build()?.push(p010, p010)?;
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct SemiPlanarRef<'a> {
    format: Format,
    /// The bytes of luma and of chroma, each with its stride in bytes.
    planes: [(&'a [u8], usize); 2],
}

impl<'a> SemiPlanarRef<'a> {
    /// Borrows the two planes, each as its samples and its stride in samples.
    pub fn new<T: Sample>(
        format: Format,
        luma: (&'a [T], usize),
        chroma: (&'a [T], usize),
    ) -> Result<Self> {
        let (width, height) = format.plane_size(1);
        let luma = checked_plane(format, 0, format.plane_size(0), luma)?;
        Ok(Self { format, planes: [luma, checked_plane(format, 1, (2 * width, height), chroma)?] })
    }

    pub(crate) fn with_colour(self, colour: Colour) -> Self {
        Self { format: self.format.with_colour(colour), ..self }
    }

    /// The picture's size, depth and layout.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The same picture, as one of any strides.
    #[allow(unsafe_code)]
    pub(crate) fn array(&self) -> Result<ArrayPicture<'a>> {
        let (format, size) = (self.format, self.format.sample_bytes());
        let planes = [(0, 0, 1), (1, 0, 2), (1, 1, 2)].map(|(plane, first, step)| {
            let (bytes, stride) = self.planes[plane];
            let start = if bytes.is_empty() { 0 } else { bytes.as_ptr() as usize + first * size };
            // A plane of one row may state any stride.
            let stride = stride.min(bytes.len()) as isize;
            ArrayPlane { address: start as u64, step: step * size as isize, stride }
        });
        let (element, planes) = (Element::of_surface(format), &planes[..format.planes()]);
        // SAFETY: `new` checked that the borrowed slices hold the planes.
        unsafe { ArrayPicture::on_host(format, element, planes) }
    }
}

impl fmt::Debug for SemiPlanarRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "SemiPlanarRef({})", self.format)
    }
}
