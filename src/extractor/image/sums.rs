//! Sums of rows, taken from left to right in `f32`.
//!
//! That is how libvmaf adds. On even content the roundings all fall one way, and move a score by
//! more than a better sum could ignore.

use std::ops::Range;

use fearless_simd::f32x4;

use super::Image;
use crate::Result;
use crate::simd::*;

/// Rows that are summed side by side, one in each lane.
const ROWS: usize = 16;

impl Image {
    /// The definition.
    pub fn row_sums(&self) -> Vec<f32> {
        (0..self.height()).map(|y| self.row(y)[..self.width()].iter().sum()).collect()
    }
}

/// Takes the rows of a plane one by one, and gives [`Image::row_sums`].
pub(crate) struct RowSums {
    waiting: Image,
    count: usize,
    sums: Vec<f32>,
}

impl RowSums {
    pub fn new(width: usize) -> Result<Self> {
        Ok(Self { waiting: Image::zeroed(width, ROWS)?, count: 0, sums: Vec::new() })
    }

    /// The next row with its padding, to be filled.
    #[inline(always)]
    pub fn next_row<S: Vector>(&mut self, simd: S) -> &mut [f32] {
        let place = self.reserve(simd, 1).start;
        self.row_mut(place)
    }

    /// The places of the next few rows, which are to be filled before any others.
    #[inline(always)]
    pub fn reserve<S: Vector>(&mut self, simd: S, rows: usize) -> Range<usize> {
        if self.count + rows > ROWS {
            self.flush(simd);
        }
        self.count += rows;
        self.count - rows..self.count
    }

    #[inline(always)]
    pub fn row_mut(&mut self, place: usize) -> &mut [f32] {
        self.waiting.row_mut(place)
    }

    /// The sums of the rows since the last call.
    pub fn finish<S: Vector>(&mut self, simd: S) -> Vec<f32> {
        self.flush(simd);
        std::mem::take(&mut self.sums)
    }

    #[simd]
    fn flush<S: Vector>(&mut self, simd: S) {
        let (width, end) = (self.waiting.width(), self.waiting.width().next_multiple_of(4));
        (0..self.count).for_each(|y| self.waiting.row_mut(y)[width..end].fill(0.0));
        let rows: [&[[f32; 4]]; ROWS] =
            std::array::from_fn(|y| &self.waiting.row(y).as_chunks().0[..end / 4]);
        let mut sums = [f32x4::splat(simd, 0.0); ROWS / 4];
        for x in 0..end / 4 {
            for (sum, [a, b, c, d]) in sums.iter_mut().zip(rows.as_chunks().0) {
                let (near, far) = (
                    f32x4::load_array(simd, a[x]).interleave(c[x]),
                    f32x4::load_array(simd, b[x]).interleave(d[x]),
                );
                let (left, right) = (near.0.interleave(far.0), near.1.interleave(far.1));
                *sum = *sum + left.0 + left.1 + right.0 + right.1;
            }
        }
        let count = std::mem::take(&mut self.count);
        self.sums.extend(sums.iter().flat_map(|sum| sum.to_array()).take(count));
    }
}
