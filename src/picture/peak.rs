//! Strays: samples above the depth's peak. A few count as the peak, and more mean that the depth
//! is wrong.

use super::{Channels, Format, PictureRef, Plane};

/// The samples of each row that are looked at first.
pub(crate) const RUN: usize = 64;
/// The golden ratio's fraction, in 32 bits.
pub(crate) const GOLDEN: u32 = 0x9e37_79b9;
/// Planes of no more samples than this are always counted.
pub(crate) const SMALL: usize = 1 << 16;

impl Format {
    /// Those of `channels`' planes whose samples have room to exceed the peak.
    pub(crate) fn planes_with_headroom(self, channels: Channels) -> std::ops::Range<usize> {
        if self.depth().is_multiple_of(8) { 0..0 } else { channels.planes(self) }
    }

    /// How many samples of a plane may be above the peak: one in a thousand, or 16 if that is
    /// more, and never more than half.
    pub(crate) fn strays_allowed(self, plane: usize) -> usize {
        let (width, height) = self.plane_size(plane);
        (width * height / 1000).max(16).min(width * height / 2)
    }
}

impl Plane<'_, u16> {
    /// Whether a run of samples in some row has a stray. The runs' places follow the golden ratio,
    /// so they meet any patch of a few rows' area. A second pass over whole planes, which wait for
    /// memory, would add a sixth to the time of PSNR.
    fn is_suspect(&self) -> bool {
        let runs = self.width.div_ceil(RUN) as u64;
        let run = |y: usize| {
            let start = (((y as u32).wrapping_mul(GOLDEN) as u64 * runs) >> 32) as usize * RUN;
            &self.row(y)[start..self.width.min(start + RUN)]
        };
        // The peak is all ones, so the samples' bits together exceed it only if a sample does.
        let bits = (0..self.height).map(|y| run(y).iter().fold(0, |bits, sample| bits | sample));
        self.width * self.height <= SMALL || bits.fold(0, |all, bits| all | bits) > self.peak
    }

    fn strays(&self) -> usize {
        let in_row =
            |y| self.row(y).iter().map(|&sample| u16::from(sample > self.peak)).sum::<u16>();
        (0..self.height).map(|y| usize::from(in_row(y))).sum()
    }
}

impl PictureRef<'_> {
    /// Whether a plane of `channels` has more samples above the peak than are allowed.
    pub(crate) fn exceeds_peak(&self, channels: Channels) -> bool {
        self.format.planes_with_headroom(channels).any(|index| {
            let plane = self.plane::<u16>(index);
            plane.is_suspect() && plane.strays() > self.format.strays_allowed(index)
        })
    }
}
