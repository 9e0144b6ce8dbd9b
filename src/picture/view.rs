//! Pictures borrowed from the caller's slices.

use std::fmt;

use super::{Colour, Format, Plane, Sample};
use crate::{Error, Result};

/// A picture borrowed from slices, with any stride.
///
/// ```
/// use vmaf::{Format, Layout, PictureRef};
///
/// let format = Format::new(100, 50, 8, Layout::Yuv420)?;
/// let (y, u, v) = (vec![16u8; 128 * 50], vec![128; 64 * 25], vec![128; 64 * 25]);
/// let picture = PictureRef::new(format, &[(&y, 128), (&u, 64), (&v, 64)])?;
/// assert_eq!(picture.plane::<u8>(1).width(), 50);
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct PictureRef<'a> {
    pub(super) format: Format,
    /// Each plane's bytes, and its stride in bytes.
    pub(super) planes: [(&'a [u8], usize); 3],
}

/// The bytes of a plane and its stride in bytes, if it holds `width` by `height` samples.
pub(super) fn checked_plane<T: Sample>(
    format: Format,
    index: usize,
    (width, height): (usize, usize),
    (samples, stride): (&[T], usize),
) -> Result<(&[u8], usize)> {
    let invalid = |why: String| Err(Error::InvalidPicture(format!("{format} {why}")));
    if size_of::<T>() != format.sample_bytes() {
        return invalid(format!("cannot be held in {} samples", std::any::type_name::<T>()));
    }
    if width * height == 0 {
        return Ok((&[], 0));
    }
    let (needed, found) = (stride.saturating_mul(height - 1).saturating_add(width), samples.len());
    if stride < width || found < needed {
        return invalid(format!(
            "needs {height} rows of {width} in plane {index}, which has {found} samples at a \
             stride of {stride}"
        ));
    }
    Ok((bytemuck::cast_slice(samples), stride.saturating_mul(size_of::<T>())))
}

impl<'a> PictureRef<'a> {
    /// Borrows the planes, each as its samples and its stride in samples. The last row needs no
    /// padding. For a job that reads luma alone, [`Layout::Yuv400`](crate::Layout) takes one plane.
    pub fn new<T: Sample>(format: Format, planes: &[(&'a [T], usize)]) -> Result<Self> {
        if planes.len() != format.planes() {
            let why = format!("{format} has {} planes, not {}", format.planes(), planes.len());
            return Err(Error::InvalidPicture(why));
        }
        let mut picture = Self { format, planes: [(&[], 0); 3] };
        for (index, &plane) in planes.iter().enumerate() {
            picture.planes[index] = checked_plane(format, index, format.plane_size(index), plane)?;
        }
        Ok(picture)
    }

    /// Borrows one frame as raw video files hold it: the planes in turn, with no padding, and
    /// with the chroma of odd sizes rounded up.
    pub fn packed<T: Sample>(format: Format, mut samples: &'a [T]) -> Result<Self> {
        let (across, down) = format.layout().chroma_shift();
        let planes = [(0, 0), (across, down), (across, down)].map(|(across, down)| {
            let width = format.width().div_ceil(1 << across);
            let len = width * format.height().div_ceil(1 << down);
            (samples.split_off(..len).unwrap_or(&[]), width)
        });
        Self::new(format, &planes[..format.planes()])
    }

    /// The same samples, said to have this colour.
    pub(crate) fn with_colour(self, colour: Colour) -> Self {
        Self { format: self.format.with_colour(colour), ..self }
    }

    /// The picture's size, depth and layout.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Plane 0 is luma; 1 and 2 are chroma, and are empty in 4:0:0.
    ///
    /// # Panics
    /// If `index` is above 2, or `T` is not the sample type of this depth.
    pub fn plane<T: Sample>(&self, index: usize) -> Plane<'a, T> {
        assert_eq!(size_of::<T>(), self.format.sample_bytes(), "the sample type");
        let (bytes, stride) = self.planes[index];
        let (width, height) = self.format.plane_size(index);
        let samples = if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) };
        Plane { samples, stride: stride / size_of::<T>(), width, height, peak: self.format.peak() }
    }

    /// Whether both are views of the same memory.
    pub(crate) fn is(&self, other: &Self) -> bool {
        let mut planes = self.planes.iter().zip(&other.planes);
        planes.all(|(ours, theirs)| std::ptr::eq(ours.0, theirs.0) && ours.1 == theirs.1)
    }

    /// The even rows, or the odd ones. It must have at least two.
    #[cfg(feature = "compare")]
    pub(crate) fn field(self, parity: usize) -> Self {
        let format = self.format.resized(self.format.width(), self.format.height() / 2);
        let rows = |(bytes, stride): (&'a [u8], usize)| {
            (&bytes[bytes.len().min(parity * stride)..], 2 * stride)
        };
        Self { format: format.expect("it has two rows"), planes: self.planes.map(rows) }
    }

    /// A plane's bytes, and its stride in bytes.
    pub(crate) fn bytes(&self, index: usize) -> (&'a [u8], usize) {
        self.planes[index]
    }
}

impl fmt::Debug for PictureRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "PictureRef({})", self.format)
    }
}
