//! The rows of one scale, from those of the scale before.

use std::ops::Range;

use crate::Result;
use crate::extractor::border::Border;
use crate::extractor::image::{Line, Ring, padded};
use crate::feature::ssim::pyramid::{LOW_PASS_RADIUS, LOW_PASS_SIDE, low_pass, under_low_pass};
use crate::math::Floats;
use crate::simd::*;

type Block<S> = Floats<S, 4>;

pub(super) struct Halver {
    /// That of the source.
    size: (usize, usize),
    exact: bool,
    /// Each picture's latest rows. One holds its even columns and then its odd ones, with their
    /// border, so that the values under a tap lie side by side.
    rings: [Ring; 2],
}

impl Halver {
    pub fn new(size: (usize, usize), exact: bool) -> Result<Self> {
        let ring = || Ring::new(2 * (padded(size.0.div_ceil(2)) + LOW_PASS_RADIUS), LOW_PASS_SIDE);
        Ok(Self { size, exact, rings: [ring()?, ring()?] })
    }

    pub fn restart(&mut self) {
        self.rings.iter_mut().for_each(Ring::restart);
    }

    /// The rows of the source that make row `y`.
    pub fn reach(&self, y: usize) -> Range<usize> {
        (2 * y).saturating_sub(LOW_PASS_RADIUS)..(2 * y + LOW_PASS_RADIUS + 1).min(self.size.1)
    }

    /// Takes row `y` of the source.
    pub fn push<S: Vector>(&mut self, simd: S, y: usize, lines: &mut [Line; 2]) {
        for (ring, line) in self.rings.iter_mut().zip(lines) {
            let line = line.extended(Border::Symmetric, LOW_PASS_RADIUS, self.size.0);
            ring.advance(y..y + 1, |_, row| split_columns(simd, line, row));
        }
    }

    /// Makes one picture's row `y`.
    pub fn row<S: Vector>(&self, simd: S, side: usize, y: usize, out: &mut Line) {
        let rows = std::array::from_fn(|k| self.rings[side].row(under_low_pass(y, k, self.size.1)));
        let out = out.row_mut(self.size.0.div_ceil(2));
        if self.exact {
            filter::<S, true>(simd, rows, out)
        } else {
            filter::<S, false>(simd, rows, out)
        }
    }
}

#[simd]
fn split_columns<S: Vector>(simd: S, line: &[f32], row: &mut [f32]) {
    let (even, odd) = row.split_at_mut(row.len() / 2);
    let outputs = even.chunks_exact_mut(S::f32s::LEN).zip(odd.chunks_exact_mut(S::f32s::LEN));
    for (pair, (even, odd)) in line.chunks_exact(2 * S::f32s::LEN).zip(outputs) {
        let Floats([lower, upper]) = Floats::<S, 2>::load(simd, pair, 0);
        let columns = lower.deinterleave(upper);
        columns.0.store_slice(even);
        columns.1.store_slice(odd);
    }
}

#[simd]
fn filter<S: Vector, const EXACT: bool>(simd: S, rows: [&[f32]; LOW_PASS_SIDE], out: &mut [f32]) {
    let half = rows[0].len() / 2;
    for x in (0..out.len()).step_by(Block::<S>::LEN) {
        let block = low_pass::<_, EXACT>(
            #[inline(always)]
            |column, row| {
                let values =
                    &rows[row][column % 2 * half + x..][..Block::<S>::LEN + LOW_PASS_RADIUS];
                Block::load(simd, values, column / 2)
            },
        );
        block.store(out, x);
    }
}
