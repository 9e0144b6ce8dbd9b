//! One term, a row at a time.

use std::ops::Range;

use super::term::Term;
use crate::extractor::Band;
use crate::extractor::image::{Filter, Line, Ring, RowSums, padded};
use crate::extractor::math::Floats;
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Format, PictureRef, Plane, Result, Sample};

/// Four rows that are blurred down their columns, straight from the samples that they share.
struct Columns {
    lines: [Line; 4],
    rows: Range<usize>,
}

impl Columns {
    #[simd]
    fn fill<S: Vector, T: Sample>(&mut self, simd: S, term: &Term, plane: Plane<T>, top: usize) {
        self.rows = top..top + self.lines.len();
        // Shown that the taps are symmetric, the compiler makes each product once.
        let [outer, inner, centre, ..] = term.blur.taps;
        let blur = Filter { taps: [outer, inner, centre, inner, outer], border: term.blur.border };
        let rows =
            each!(i in 0, 1, 2, 3, 4, 5, 6, 7 => plane.row(blur.source(top, i, plane.height)));
        let lines = self.lines.each_mut().map(|line| line.row_mut(plane.width));
        for x in (0..plane.width).step_by(S::u16s::LEN) {
            let values = each!(i in 0, 1, 2, 3, 4, 5, 6, 7 => {
                Floats::<S, 2>(term.levels.vectors::<S>(plane.load(simd, rows[i], x)))
            });
            each!(row in 0, 1, 2, 3 => {
                blur.apply(#[inline(always)] |tap| values[row + tap]).store(lines[row], x)
            });
        }
    }
}

/// Makes one picture's blurred and scaled rows.
struct Side {
    columns: Columns,
    blurred: Ring,
}

impl Side {
    fn row<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        term: &Term,
        plane: Plane<T>,
        y: usize,
        out: &mut [f32],
    ) {
        let blurred = |y, row: &mut [f32]| {
            if !self.columns.rows.contains(&y) {
                self.columns.fill(simd, term, plane, y);
            }
            let line = &mut self.columns.lines[y - self.columns.rows.start];
            term.blur.across(simd, line.bordered(&term.blur, plane.width), 1, row);
        };
        term.resampler.row(simd, y, &mut self.blurred, blurred, out);
    }
}

pub(in crate::feature) struct Rows {
    sides: [Side; 2],
    earlier: Buffer<f32>,
    sums: RowSums,
}

impl Rows {
    pub(super) fn new(term: &Term, format: Format) -> Result<Self> {
        let side = || {
            let line = || Line::new(format.plane_size(term.plane).0, 1);
            let columns = Columns { lines: [line()?, line()?, line()?, line()?], rows: 0..0 };
            term.resampler.ring().map(|blurred| Side { columns, blurred })
        };
        let width = term.resampler.size().0;
        let (earlier, sums) = (Buffer::zeroed(padded(width))?, RowSums::new(width)?);
        Ok(Self { sides: [side()?, side()?], earlier, sums })
    }

    /// A band of [`Term::row_sums`].
    pub(super) fn sums<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        term: &Term,
        pictures: [PictureRef; 2],
        band: Band,
    ) -> Vec<f32> {
        let [earlier, current] = pictures.map(|picture| picture.plane::<T>(term.plane));
        for side in &mut self.sides {
            side.columns.rows = 0..0;
            side.blurred.restart();
        }
        for y in band.of(term.resampler.size().1) {
            let row = self.sums.next_row(simd);
            self.sides[0].row(simd, term, earlier, y, &mut self.earlier);
            self.sides[1].row(simd, term, current, y, row);
            distance_from(simd, &self.earlier, row);
        }
        self.sums.finish(simd)
    }
}

/// Replaces each value in `row` by its distance from that in `other`.
#[simd]
fn distance_from<S: Vector>(simd: S, other: &[f32], row: &mut [f32]) {
    for (row, other) in row.chunks_exact_mut(S::f32s::LEN).zip(other.chunks_exact(S::f32s::LEN)) {
        (S::f32s::from_slice(simd, row) - S::f32s::from_slice(simd, other)).abs().store_slice(row);
    }
}
