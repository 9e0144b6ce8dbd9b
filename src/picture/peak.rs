//! Samples above the depth's peak. A few count as the peak, and more mean that the depth is wrong.

use super::{Channels, Format, PictureRef};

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

impl PictureRef<'_> {
    /// Whether a plane of `channels` has more samples above the peak than are allowed.
    pub(crate) fn exceeds_peak(&self, channels: Channels) -> bool {
        self.format.planes_with_headroom(channels).any(|index| {
            let plane = self.plane::<u16>(index);
            // The peak is all ones, so a row's bits together exceed it only if a sample does.
            let has_stray = |row: &&[u16]| row.iter().fold(0, |bits, s| bits | s) > plane.peak;
            let rows = (0..plane.height).map(|y| plane.row(y)).filter(has_stray);
            let strays = rows.flatten().filter(|&&sample| sample > plane.peak);
            strays.count() > self.format.strays_allowed(index)
        })
    }
}
