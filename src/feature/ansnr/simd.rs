//! The signal and the noise, a row at a time.

use std::ops::Range;

use super::{Blur, DISTORTED_BLUR, REFERENCE_BLUR, powers};
use crate::extractor::image::{Levels, Ring, RowSums, padded};
use crate::math::Floats;
use crate::simd::*;
use crate::{Plane, Result, Sample};

/// Room on each side of a row for its border, which keeps the row aligned.
const MARGIN: usize = 16;

/// The rows of one picture that lie under its blur.
struct Source(Ring);

impl Source {
    fn new<const N: usize>(_: &Blur<N>, width: usize) -> Result<Self> {
        Ring::new(padded(width) + 2 * MARGIN, N).map(Self)
    }

    /// The rows about row `y`, each from its border on.
    fn rows<S: Vector, T: Sample, const N: usize>(
        &mut self,
        simd: S,
        blur: &Blur<N>,
        (plane, levels): (Plane<T>, Levels),
        y: usize,
    ) -> [&[f32]; N] {
        let filter = &blur.0[0];
        self.0.advance(filter.reach(y, plane.height), |y, row| {
            levels.row(simd, plane, (0, y), &mut row[MARGIN..]);
            filter.border.fill_margins(row, MARGIN, plane.width, N / 2);
        });
        std::array::from_fn(|tap| {
            &self.0.row(filter.source(y, tap, plane.height))[MARGIN - N / 2..]
        })
    }
}

pub(in crate::feature) struct Rows {
    sources: [Source; 2],
    /// Of the signal and of the noise.
    sums: [RowSums; 2],
}

impl Rows {
    pub fn new(width: usize) -> Result<Self> {
        Ok(Self {
            sources: [Source::new(&REFERENCE_BLUR, width)?, Source::new(&DISTORTED_BLUR, width)?],
            sums: [RowSums::new(width)?, RowSums::new(width)?],
        })
    }

    pub fn powers<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        planes: [Plane<T>; 2],
        levels: Levels,
        rows: Range<usize>,
    ) -> [Vec<f32>; 2] {
        self.sources.iter_mut().for_each(|source| source.0.restart());
        let [reference, distorted] = &mut self.sources;
        for y in rows {
            let reference = reference.rows(simd, &REFERENCE_BLUR, (planes[0], levels), y);
            let distorted = distorted.rows(simd, &DISTORTED_BLUR, (planes[1], levels), y);
            row_powers(simd, reference, distorted, self.sums.each_mut().map(|s| s.next_row(simd)));
        }
        self.sums.each_mut().map(|sums| sums.finish(simd))
    }
}

#[simd]
fn row_powers<S: Vector>(
    simd: S,
    reference: [&[f32]; 3],
    distorted: [&[f32]; 5],
    out: [&mut [f32]; 2],
) {
    align_spills();
    let [signal, noise] = out;
    for x in (0..signal.len()).step_by(Floats::<S, 2>::LEN) {
        let reference = blurred(simd, &REFERENCE_BLUR, reference, x);
        let powers = powers(reference, blurred(simd, &DISTORTED_BLUR, distorted, x));
        powers[0].store(signal, x);
        powers[1].store(noise, x);
    }
}

#[inline(always)]
fn blurred<S: Vector, const N: usize>(
    simd: S,
    blur: &Blur<N>,
    rows: [&[f32]; N],
    x: usize,
) -> Floats<S, 2> {
    let span = Floats::<S, 2>::LEN + N;
    blur.apply(
        #[inline(always)]
        |column, row| Floats::load(simd, &rows[row][x..][..span], column),
    )
}
