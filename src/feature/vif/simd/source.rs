//! The rows of one scale.

use std::ops::Range;

use crate::feature::border::{mirror, mirror_margins};
use crate::simd::*;
use crate::{Plane, Sample};

/// Room before a line for a mirrored border, which keeps the line aligned.
pub(super) const MARGIN: usize = 32;

/// How many rows ahead to fetch. A strip's rows are too short for the processor to foresee.
const AHEAD: usize = 8;

/// Some rows of the reference and of the distorted picture.
pub(super) struct Source<'a, T> {
    pub planes: [Plane<'a, T>; 2],
    /// The row of the scale with which the planes start.
    pub top: usize,
    /// That of the whole scale.
    pub height: usize,
    pub depth: u32,
}

impl<'a, T: Sample> Source<'a, T> {
    pub fn whole(planes: [Plane<'a, T>; 2], depth: u32) -> Self {
        Self { planes, top: 0, height: planes[0].height, depth }
    }

    pub fn width(&self) -> usize {
        self.planes[0].width
    }

    /// Writes a row of one picture as 16-bit samples from `line[MARGIN]` on: the columns of `strip`,
    /// and `reach` more on each side.
    #[inline(always)]
    pub fn read<S: Vector>(
        &self,
        simd: S,
        (picture, y): (usize, isize),
        strip: &Range<usize>,
        reach: usize,
        line: &mut [u16],
    ) {
        let plane = &self.planes[picture];
        // Whole steps also ask for rows that are not here. No sum depends on those.
        let row = plane.row(mirror(y, self.height).saturating_sub(self.top).min(plane.height - 1));
        let columns = strip.start.saturating_sub(reach)..(strip.end + reach).min(plane.width);
        let start = MARGIN + columns.start + reach - strip.start;
        let shift = if size_of::<T>() == 1 { 8 } else { 16 - self.depth };
        for x in (0..columns.len()).step_by(S::u16s::LEN) {
            prefetch(row.as_ptr().wrapping_add(AHEAD * plane.stride + columns.start + x));
            store(plane.load(simd, row, columns.start + x) << shift, line, start + x);
        }
        if columns.len() < strip.len() + 2 * reach {
            mirror_margins(line, start, columns.len(), reach);
        }
    }
}
