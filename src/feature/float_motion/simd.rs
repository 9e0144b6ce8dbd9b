//! One term, a row at a time.

use super::term::Term;
use crate::feature::frame::Band;
use crate::feature::image::{Convolution, Ring, RowSums, padded};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Format, PictureRef, Plane, Result, Sample};

/// Makes one picture's blurred and scaled rows.
struct Side {
    blur: Convolution<[f32; 5]>,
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
        let source = |y, row: &mut [f32]| term.levels.row(simd, plane, (0, y), row);
        let blurred = |y, row: &mut [f32]| self.blur.row(simd, y, source, row);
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
            let blur = Convolution::new(term.blur, format.plane_size(term.plane), 1)?;
            term.resampler.ring().map(|blurred| Side { blur, blurred })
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
            side.blur.restart();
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
