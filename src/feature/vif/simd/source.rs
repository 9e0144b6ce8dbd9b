//! The rows of one scale.

use std::ops::Range;

use crate::feature::border::{mirror, mirror_margins};
use crate::simd::*;
use crate::{Plane, Sample};

/// Room before a line for a mirrored border, which keeps the line aligned.
pub(super) const MARGIN: usize = 32;

/// A row that the next step reads. A strip's rows are too short for the processor to foresee, so a
/// stage that leaves memory idle asks for them.
#[derive(Clone, Copy)]
pub(super) struct Ahead<'a> {
    rows: [&'a [u8]; 2],
    sample_bytes: usize,
}

impl Ahead<'_> {
    #[inline(always)]
    pub fn fetch(self, x: usize) {
        for row in self.rows {
            prefetch(row.as_ptr().wrapping_add(x * self.sample_bytes));
        }
    }
}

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

    /// Any row, mirrored. Whole steps also ask for rows that are not here. No sum depends on those.
    #[inline(always)]
    fn row(&self, picture: usize, y: isize) -> &'a [T] {
        let plane = &self.planes[picture];
        plane.row(mirror(y, self.height).saturating_sub(self.top).min(plane.height - 1))
    }

    /// The bytes of a row of both pictures, from column `x` on.
    pub fn ahead(&self, x: usize, y: isize) -> Ahead<'a> {
        let bytes = |picture| bytemuck::cast_slice(&self.row(picture, y)[x..]);
        Ahead { rows: [bytes(0), bytes(1)], sample_bytes: size_of::<T>() }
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
        let (plane, row) = (&self.planes[picture], self.row(picture, y));
        let columns = strip.start.saturating_sub(reach)..(strip.end + reach).min(plane.width);
        let start = MARGIN + columns.start + reach - strip.start;
        let shift = if size_of::<T>() == 1 { 8 } else { 16 - self.depth };
        let (lanes, row) = (S::u16s::LEN, &row[columns.start..]);
        let whole = columns.len().next_multiple_of(lanes).min(row.len() / lanes * lanes);
        let outputs = line[start..].chunks_exact_mut(lanes);
        for (samples, out) in row[..whole].chunks_exact(lanes).zip(outputs) {
            store(plane.widen(simd, samples) << shift, out, 0);
        }
        if whole < columns.len() {
            store(plane.load(simd, row, whole) << shift, line, start + whole);
        }
        if columns.len() < strip.len() + 2 * reach {
            mirror_margins(line, start, columns.len(), reach);
        }
    }
}
