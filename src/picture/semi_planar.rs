//! Pictures as hardware decoders write them: NV12, P010 and their kin.

use std::fmt;

use super::view::checked_plane;
use super::{Channels, Format, Picture, Sample};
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

    /// The picture's size, depth and layout.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Fills `channels` of a planar picture of the same format.
    pub(crate) fn split_into(&self, target: &mut Picture, channels: Channels) {
        let shift = 16 - self.format.depth();
        for plane in channels.planes(self.format) {
            match self.format.sample_bytes() {
                1 => self.split_plane::<u8>(target, plane, |sample| sample),
                _ => self.split_plane::<u16>(target, plane, |sample| sample >> shift),
            }
        }
    }

    fn split_plane<T: Sample>(&self, target: &mut Picture, plane: usize, lower: impl Fn(T) -> T) {
        let (bytes, stride) = self.planes[plane.min(1)];
        for (y, row) in target.plane_mut::<T>(plane).rows().enumerate() {
            let from = |len| bytemuck::cast_slice::<_, T>(&bytes[y * stride..][..len]);
            if plane == 0 {
                let samples = from(size_of_val(row));
                row.iter_mut().zip(samples).for_each(|(to, &from)| *to = lower(from));
            } else {
                let pairs = from(2 * size_of_val(row)).as_chunks::<2>().0;
                let pick = |&[cb, cr]: &[T; 2]| if plane == 1 { cb } else { cr };
                row.iter_mut().zip(pairs).for_each(|(to, pair)| *to = lower(pick(pair)));
            }
        }
    }
}

impl fmt::Debug for SemiPlanarRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "SemiPlanarRef({})", self.format)
    }
}
