//! The rows that a filter is passing over.

use crate::Result;
use crate::extractor::image::Image;
use crate::feature::adm::border::reflect;
use crate::feature::float_adm::sum::LANES;

/// Columns that a row needs beyond its own, for its border and for vectors that overshoot.
const SLACK: usize = 8 * LANES;

/// The latest four rows of a plane. A row starts with its border, so column `x` is at `x + 1`.
pub struct Window {
    rows: Image,
    width: usize,
    pub height: usize,
}

impl Window {
    pub fn new([width, height]: [usize; 2]) -> Result<Self> {
        Ok(Self { rows: Image::zeroed(width + SLACK, 4)?, width, height })
    }

    /// `N` rows from `top` on, which may lie beyond an edge, each from its border on.
    #[inline(always)]
    pub fn rows<const N: usize>(&self, top: isize) -> [&[f32]; N] {
        let mut rows = [&[][..]; N];
        for (row, y) in rows.iter_mut().zip(top..) {
            *row = self.rows.row(reflect(y, self.height) % 4);
        }
        rows
    }

    /// Row `y` from column 0 on, to be filled and then closed.
    #[inline(always)]
    pub fn open(&mut self, y: usize) -> &mut [f32] {
        &mut self.rows.row_mut(y % 4)[1..]
    }

    /// Gives row `y` its border.
    #[inline(always)]
    pub fn close(&mut self, y: usize) {
        let (row, width) = (self.rows.row_mut(y % 4), self.width as isize);
        for x in [-1, width, width + 1] {
            row[(x + 1) as usize] = row[reflect(x, self.width) + 1];
        }
    }
}
