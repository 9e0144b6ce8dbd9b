//! The rows of one scale.

use super::{TILE, WIDEST};
use crate::extractor::border::mirror;
use crate::simd::*;
use crate::{Plane, Sample};

/// Some rows of the reference and of the distorted picture.
pub(super) struct Source<'a, T> {
    pub planes: [Plane<'a, T>; 2],
    /// The row of the scale with which the planes start.
    pub top: usize,
    /// The height of the whole scale, about whose edges rows are mirrored.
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

    /// `count` rows from `first` on, mirrored. Whole steps also ask for rows that are not here.
    /// No sum depends on those.
    pub fn rows(&self, first: isize, count: usize) -> Rows<'a, T> {
        let last = self.planes[0].height - 1;
        let rows = std::array::from_fn(|index| {
            let y = mirror(first + index as isize, self.height).saturating_sub(self.top);
            each!(picture in 0, 1 => self.planes[picture].row(y.min(last)))
        });
        Rows { rows, count, plane: self.planes[0], depth: self.depth }
    }
}

/// The rows of both pictures that a line of tiles takes in.
pub(super) struct Rows<'a, T> {
    rows: [[&'a [T]; 2]; TILE],
    count: usize,
    plane: Plane<'a, T>,
    depth: u32,
}

/// Where the lanes of a tile lie in a row.
#[derive(Clone, Copy)]
pub(super) struct Placement<S: Vector> {
    pub start: usize,
    /// At a border, the byte from `start` on that each byte takes.
    pub mirrored: Option<S::u8s>,
}

impl<'a, T: Sample> Rows<'a, T> {
    #[inline(always)]
    pub fn pairs(&self) -> &[[[&'a [T]; 2]; 2]] {
        self.rows[..self.count].as_chunks().0
    }

    /// The lanes from column `first` on.
    #[inline(always)]
    pub fn lanes<S: Vector>(&self, simd: S, first: isize) -> Placement<S> {
        let (width, lanes) = (self.plane.width, S::u16s::LEN);
        if let Some(start) = usize::try_from(first).ok().filter(|start| start + lanes <= width) {
            return Placement { start, mirrored: None };
        }
        let (start, order) = mirrored_lanes(first, lanes, width);
        let bytes = load::<S, S::u16s>(simd, &order, 0) * 0x0202 + 0x0100;
        Placement { start, mirrored: Some(bytes.bitcast()) }
    }

    /// The samples of `row`, scaled to 16 bits.
    #[inline(always)]
    pub fn load<S: Vector>(&self, simd: S, row: &[T], lanes: Placement<S>) -> S::u16s {
        let samples = self.plane.load(simd, row, lanes.start) << self.shift();
        match lanes.mirrored {
            Some(bytes) => samples.swizzle_dyn(bytes),
            None => samples,
        }
    }

    /// The same where no lane lies beyond a border.
    #[inline(always)]
    pub fn load_inside<S: Vector>(&self, simd: S, row: &[T], start: usize) -> S::u16s {
        self.plane.widen(simd, &row[start..start + S::u16s::LEN]) << self.shift()
    }

    #[inline(always)]
    fn shift(&self) -> u32 {
        if size_of::<T>() == 1 { 8 } else { 16 - self.depth }
    }

    /// Asks for the samples of a row some tiles past `x`, and brings nearer those `last_of_next`
    /// past it. The processor cannot foresee them, as a tile reads from too many rows.
    #[inline(always)]
    pub fn fetch_ahead(&self, index: usize, x: usize, last_of_next: usize) {
        const BYTES_AHEAD: usize = 192;
        for row in self.rows[index % TILE] {
            prefetch(row.as_ptr().wrapping_add(x).wrapping_byte_add(BYTES_AHEAD));
            prefetch_near(row.as_ptr().wrapping_add(x + last_of_next));
        }
    }
}

/// Where the columns that `lanes` from `first` on stand for start, and each one's place from there.
#[cold]
fn mirrored_lanes(first: isize, lanes: usize, width: usize) -> (usize, [u16; WIDEST]) {
    let columns = (first..).take(lanes).map(|x| mirror(x, width));
    let start = columns.clone().fold(width.saturating_sub(lanes), usize::min);
    let mut order = [0; WIDEST];
    order.iter_mut().zip(columns).for_each(|(place, x)| *place = (x - start) as u16);
    (start, order)
}
