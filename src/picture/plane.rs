//! One plane of samples.

use bytemuck::Pod;

use crate::simd::*;

/// The type of a sample: `u8` at 8 bits, `u16` from 9 to 16.
///
/// ```
/// fn brightest<T: vmaf::Sample>(row: &[T]) -> Option<u16> {
///     row.iter().map(|&sample| sample.into()).max()
/// }
/// assert_eq!(brightest(&[3u8, 200]), Some(200));
/// ```
pub trait Sample: Pod + Into<u16> + Send + Sync + sealed::Sealed {}

impl Sample for u8 {}
impl Sample for u16 {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for u8 {}
    impl Sealed for u16 {}
}

/// A view of one plane. Rows have any alignment, and nothing is known of what lies between them.
///
/// ```
/// use vmaf::{Format, Layout, PictureRef};
///
/// let picture = PictureRef::packed(Format::new(2, 2, 8, Layout::Yuv400)?, &[1u8, 2, 3, 4])?;
/// assert_eq!(picture.plane::<u8>(0).row(1), [3, 4]);
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Plane<'a, T> {
    pub(crate) samples: &'a [T],
    pub(crate) stride: usize,
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) peak: u16,
}

impl<'a, T: Sample> Plane<'a, T> {
    /// Samples in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The samples of row `y`, as they are stored.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline(always)]
    pub fn row(&self, y: usize) -> &'a [T] {
        &self.samples[y * self.stride..][..self.width]
    }

    /// The sample as it is scored: no larger than the depth allows.
    #[inline(always)]
    pub(crate) fn at(&self, x: usize, y: usize) -> u16 {
        self.row(y)[x].into().min(self.peak)
    }

    /// The samples of `row` from `x` on, limited to the plane's peak. Lanes past its end are zero.
    #[inline(always)]
    pub(crate) fn load<S: Vector>(&self, simd: S, row: &[T], x: usize) -> S::u16s {
        match row.get(x..x + S::u16s::LEN) {
            Some(samples) => self.widen(simd, samples),
            None => self.widen(simd, &padded(&row[x..])[..S::u16s::LEN]),
        }
    }

    /// Exactly one vector of samples, limited to the plane's peak.
    #[inline(always)]
    pub(crate) fn widen<S: Vector>(&self, simd: S, samples: &[T]) -> S::u16s {
        if size_of::<T>() == 1 {
            simd.load_bytes(bytemuck::cast_slice(samples))
        } else {
            S::u16s::from_slice(simd, bytemuck::cast_slice(samples)).min(self.peak)
        }
    }
}

/// The end of a row, followed by zeros up to the widest vector.
#[cold]
fn padded<T: Sample>(tail: &[T]) -> [T; 32] {
    let mut samples = [T::zeroed(); 32];
    samples[..tail.len()].copy_from_slice(tail);
    samples
}

/// One plane of a [`Picture`](crate::Picture), to be filled.
///
/// ```
/// use vmaf::{Format, Layout, Picture};
///
/// let mut picture = Picture::new(Format::new(64, 64, 10, Layout::Yuv420)?)?;
/// picture.plane_mut::<u16>(0).rows().for_each(|row| row.fill(512));
/// # Ok::<(), vmaf::Error>(())
/// ```
pub struct PlaneMut<'a, T> {
    pub(super) samples: &'a mut [T],
    pub(super) stride: usize,
    pub(super) width: usize,
}

impl<'a, T> PlaneMut<'a, T> {
    /// The distance between rows, in samples.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The rows from the top, without their padding.
    pub fn rows(self) -> impl ExactSizeIterator<Item = &'a mut [T]> {
        self.samples.chunks_exact_mut(self.stride.max(1)).map(move |row| &mut row[..self.width])
    }

    /// The rows from the top, with their padding.
    pub(crate) fn padded_rows(self) -> impl Iterator<Item = &'a mut [T]> {
        self.samples.chunks_exact_mut(self.stride.max(1))
    }

    /// All rows, each padded to the stride.
    pub fn into_slice(self) -> &'a mut [T] {
        self.samples
    }
}
