//! One term, a row at a time.

use std::ops::Range;

use super::term::Term;
use crate::extractor::Band;
use crate::extractor::image::{Filter, Line, Ring, RowSums, padded};
use crate::math::{Floats, Real};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Format, PictureRef, Plane, Result, Sample};

/// The rows that are blurred together, and share the conversion of their samples.
const STEP: usize = 4;
/// The columns of both pictures whose blurred rows fit the first cache.
const TILE: usize = 640;

/// [`STEP`] rows that are blurred down their columns, straight from the samples.
struct Columns {
    lines: [Line; STEP],
    rows: Range<usize>,
}

impl Columns {
    #[simd]
    fn fill<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        term: &Term,
        plane: Plane<T>,
        top: usize,
        columns: Range<usize>,
    ) {
        self.rows = top..top + STEP;
        // Shown that the taps are symmetric, the compiler makes each product once.
        let [outer, inner, centre, ..] = term.blur.taps;
        let blur = Filter { taps: [outer, inner, centre, inner, outer], border: term.blur.border };
        let rows = each!(i in 0, 1, 2, 3, 4, 5, 6, 7 => {
            &plane.row(blur.source(top, i, plane.height))[columns.start..]
        });
        let lines = self.lines.each_mut().map(|line| line.row_mut(columns.len()));
        for x in (0..columns.len()).step_by(S::u16s::LEN) {
            // The processor would not foresee the rows of the next step.
            each!(i in 4, 5, 6, 7 => prefetch(rows[i].as_ptr().wrapping_add(x + STEP * plane.stride)));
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
                self.columns.fill(simd, term, plane, y, 0..plane.width);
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
        let (planes, rows) = ([earlier, current], band.of(term.resampler.size().1));
        match term.resampler.axes {
            None => self.add_unscaled(simd, term, planes, rows),
            Some(_) => self.add_scaled(simd, term, planes, rows),
        }
        self.sums.finish(simd)
    }

    fn add_unscaled<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        term: &Term,
        planes: [Plane<T>; 2],
        rows: Range<usize>,
    ) {
        let (width, radius) = (planes[0].width, term.blur.radius());
        for top in rows.clone().step_by(STEP) {
            let places = self.sums.reserve(simd, STEP.min(rows.end - top));
            for left in (0..width).step_by(TILE) {
                // Where these end inside the picture, nothing reads the border that they get.
                let columns = left.saturating_sub(radius)..width.min(left + TILE + radius);
                for (side, plane) in self.sides.iter_mut().zip(planes) {
                    side.columns.fill(simd, term, plane, top, columns.clone());
                }
                for (row, place) in places.clone().enumerate() {
                    let lines = self.sides.each_mut().map(|side| {
                        let line = side.columns.lines[row].bordered(&term.blur, columns.len());
                        &line[left - columns.start..]
                    });
                    let out = &mut self.sums.row_mut(place)[left..padded(width).min(left + TILE)];
                    blurred_distance(simd, term, lines, out);
                }
            }
        }
    }

    fn add_scaled<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        term: &Term,
        [earlier, current]: [Plane<T>; 2],
        rows: Range<usize>,
    ) {
        for side in &mut self.sides {
            side.columns.rows = 0..0;
            side.blurred.restart();
        }
        for y in rows {
            let row = self.sums.next_row(simd);
            self.sides[0].row(simd, term, earlier, y, &mut self.earlier);
            self.sides[1].row(simd, term, current, y, row);
            distance_from(simd, &self.earlier, row);
        }
    }
}

/// Blurs two bordered `lines` across, and fills `out` with the distances between them.
#[simd]
fn blurred_distance<S: Vector>(simd: S, term: &Term, lines: [&[f32]; 2], out: &mut [f32]) {
    let (blur, lanes) = (term.blur, Floats::<S, 4>::LEN);
    for (x, out) in (0..).step_by(lanes).zip(out.chunks_exact_mut(lanes)) {
        let [earlier, current] = each!(side in 0, 1 => {
            let line = &lines[side][x..][..lanes + blur.len()];
            blur.apply(#[inline(always)] |tap| Floats::<S, 4>::load(simd, line, tap))
        });
        (current - earlier).abs().store(out, 0);
    }
}

/// Replaces each value in `row` by its distance from that in `other`.
#[simd]
fn distance_from<S: Vector>(simd: S, other: &[f32], row: &mut [f32]) {
    for (row, other) in row.chunks_exact_mut(S::f32s::LEN).zip(other.chunks_exact(S::f32s::LEN)) {
        (S::f32s::from_slice(simd, row) - S::f32s::from_slice(simd, other)).abs().store_slice(row);
    }
}
