//! The blurs and errors of one cell, within the first-level cache.

use super::pyramid::Split;
use crate::feature::ssimulacra2::formulas::{self, MOMENTS, REACH};
use crate::feature::ssimulacra2::sums::{CELL_PAIRS, CELL_ROWS, Totals};
use crate::math::{Floats, Real};
use crate::simd::*;

/// The rows that a cell's blur reads.
pub const WINDOW: usize = CELL_ROWS + 2 * REACH;
/// The pairs of columns that it reads, in whole vectors of the widest kind.
pub const SPAN: usize = (CELL_PAIRS + REACH).next_multiple_of(16);

/// One picture's values in and around a cell.
pub struct Cell<'a> {
    /// From [`REACH`] rows above the cell and as many columns to its left, with zeros outside.
    pub window: Split<[&'a [f32; SPAN]; WINDOW]>,
    /// The columns from the cell's first to the layer's last.
    pub columns: usize,
    /// The cell's rows within the layer.
    pub rows: usize,
}

impl Cell<'_> {
    #[inline(always)]
    fn pairs(&self) -> usize {
        self.columns.div_ceil(2).min(CELL_PAIRS)
    }
}

/// The blurred moments of a cell's rows.
#[repr(align(64))]
pub struct Blurred([[Split<[f32; SPAN]>; MOMENTS]; CELL_ROWS]);

impl Default for Blurred {
    fn default() -> Self {
        Self(bytemuck::Zeroable::zeroed())
    }
}

impl Blurred {
    /// Does the part that every encode has in common.
    pub fn take_reference<S: Vector>(&mut self, simd: S, reference: &Cell) {
        self.blur::<S, 0>(simd, [reference; 2]);
    }

    /// Adds a cell to `totals`, given the reference that was taken last and a distorted picture.
    pub fn measure<S: Vector>(&mut self, simd: S, cells: [&Cell; 2], totals: &mut Totals) {
        self.blur::<S, 1>(simd, cells);
        self.blur::<S, 2>(simd, cells);
        self.blur::<S, 3>(simd, cells);
        self.add_errors(simd, cells, totals);
    }

    /// One moment at a time, as the nine rows under its blur fill the registers.
    #[simd]
    fn blur<S: Vector, const MOMENT: usize>(&mut self, simd: S, [a, b]: [&Cell; 2]) {
        for parity in 0..2 {
            let (rows_a, rows_b) = (&a.window[parity], &b.window[parity]);
            for x in (0..a.pairs() + REACH).step_by(Floats::<S>::LEN) {
                let mut column = [Floats::<S>::splat(simd, 0.0); WINDOW];
                each!(y in 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 => {
                    let (a, b) = (Floats::load(simd, rows_a[y], x), Floats::load(simd, rows_b[y], x));
                    column[y] = formulas::moments(a, b)[MOMENT];
                    if let Some(top) = y.checked_sub(2 * REACH) {
                        formulas::blur(&column[top..]).store(&mut self.0[top][MOMENT][parity], x);
                    }
                });
            }
        }
        // Each vector takes the place of values that no later one reads.
        for moments in &mut self.0 {
            let row = &mut moments[MOMENT];
            for x in (0..a.pairs()).step_by(Floats::<S>::LEN) {
                let near = each!(column in 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 => {
                    Floats::<S>::load(simd, &row[column % 2], x + column / 2)
                });
                each!(parity in 0, 1 => formulas::blur(&near[parity..]).store(&mut row[parity], x));
            }
        }
    }

    #[simd]
    fn add_errors<S: Vector>(&self, simd: S, [a, b]: [&Cell; 2], totals: &mut Totals) {
        align_spills();
        let zero = Floats::<S>::splat(simd, 0.0);
        let even_columns = Floats::<S>([S::f32s::from_fn(simd, |lane| 2.0 * lane as f32)]);
        let mut pairs = [[0.0; CELL_PAIRS]; 6];
        for x in (0..a.pairs()).step_by(Floats::<S>::LEN) {
            let left = zero.constant((a.columns - 2 * x) as f32) - even_columns;
            let is_inside = [left.above(0.0), left.above(1.0)];
            let mut sums = [zero; 6];
            for y in 0..a.rows.min(CELL_ROWS) {
                each!(parity in 0, 1 => {
                    let [a, b] = each!(side in 0, 1 => {
                        Floats::load(simd, [a, b][side].window[parity][y + REACH], x + REACH / 2)
                    });
                    let blurred = each!(i in 0, 1, 2, 3 => Floats::load(simd, &self.0[y][i][parity], x));
                    let errors = formulas::errors(a, b, blurred);
                    let errors = each!(i in 0, 1, 2 => Real::select(is_inside[parity], errors[i], zero));
                    formulas::accumulate(&mut sums, errors);
                });
            }
            each!(index in 0, 1, 2, 3, 4, 5 => sums[index].store(&mut pairs[index], x));
        }
        for index in 0..totals.len() {
            totals[index].add_cell(pairs[index]);
        }
    }
}
