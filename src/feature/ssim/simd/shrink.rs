//! The rows of the finest scale.

use crate::extractor::border::Border;
use crate::extractor::image::Line;
use crate::feature::ssim::pyramid::{ANCHOR, Pyramid};
use crate::feature::ssim::sum::Sum;
use crate::math::Floats;
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Format, Plane, Result, Sample};

/// The side of the largest box, which is that of the largest square picture.
const MAX_SHRINK: usize = Format::MAX_AREA.isqrt() / 256;

pub(super) struct Shrinker {
    pyramid: Pyramid,
    /// Both parts of the sums down each column of a row of boxes.
    columns: [Line; 2],
    /// The mean of the box that starts at each column.
    boxes: Buffer<f32>,
}

impl Shrinker {
    pub fn new(pyramid: Pyramid) -> Result<Self> {
        let width = pyramid.format.width();
        let columns = [Line::new(width, 1)?, Line::new(width, 1)?];
        Ok(Self { pyramid, columns, boxes: Buffer::zeroed(width + 2 * MAX_SHRINK)? })
    }

    pub fn row<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        plane: Plane<T>,
        y: usize,
        out: &mut Line,
    ) {
        let out = out.row_mut(self.pyramid.base().0);
        if self.pyramid.shrink == 1 {
            return self.pyramid.levels().row(simd, plane, (0, y), out);
        }
        self.sum_down(simd, plane, y);
        self.sum_across(simd, out);
    }

    #[simd]
    fn sum_down<S: Vector, T: Sample>(&mut self, simd: S, plane: Plane<T>, y: usize) {
        let mut rows = [&[][..]; MAX_SHRINK];
        let rows = &mut rows[..self.pyramid.shrink];
        let span = self.pyramid.box_span(y, plane.height);
        rows.iter_mut().zip(span).for_each(|(row, y)| *row = plane.row(y));
        let (levels, weight) = (self.pyramid.levels(), self.pyramid.box_weight());
        let [highs, lows] = self.columns.each_mut().map(|line| line.row_mut(plane.width));
        for x in (0..plane.width).step_by(S::u16s::LEN) {
            let mut sum = Sum::<_, true>::new(Floats::<S, 2>::splat(simd, ANCHOR));
            for row in &*rows {
                sum = sum.plus(Floats(levels.vectors::<S>(plane.load(simd, row, x))), weight);
            }
            let [high, low] = sum.parts();
            high.store(highs, x);
            low.store(lows, x);
        }
    }

    /// Sums a box at every column, which is cheaper than gathering the columns of those kept.
    #[simd]
    fn sum_across<S: Vector>(&mut self, simd: S, out: &mut [f32]) {
        let (shrink, count) = (self.pyramid.shrink, self.pyramid.base().0);
        let (width, radius) = (self.pyramid.format.width(), shrink / 2);
        let [highs, lows] = self.columns.each_mut().map(|line| {
            // The last box of an odd row can start one column further.
            &line.extended(Border::Symmetric, radius + 1, width)[1..]
        });
        let (boxes, lanes) = (&mut self.boxes[..], S::f32s::LEN);
        for x in (0..=(count - 1) * shrink).step_by(lanes) {
            let (mut high, mut low) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 0.0));
            let highs = highs[x..][..lanes + shrink - 1].windows(lanes);
            for (highs, lows) in highs.zip(lows[x..][..lanes + shrink - 1].windows(lanes)) {
                high += S::f32s::from_slice(simd, highs);
                low += S::f32s::from_slice(simd, lows);
            }
            store(high + low, boxes, x);
        }
        out[..count]
            .iter_mut()
            .zip(boxes.chunks_exact(shrink))
            .for_each(|(to, from)| *to = from[0]);
    }
}
