//! The first half of the wavelet: from four rows of the input to a low-pass and a high-pass row.

use std::ops::Range;

use super::filter::{Digits, Inputs, exact, filter, rounded_digits, store_digits};
use super::lanes::{padded, zip};
use crate::feature::adm::border::{BORDER, reflect};
use crate::feature::adm::scale::{Scale, half};
use crate::feature::adm::{HIGH, LOW};
use crate::simd::*;
use crate::{Plane, Result, Sample};

const PASSES: [[i16; 4]; 2] = [LOW, HIGH];

/// Room before a filtered row for its reflected border, which keeps the row aligned.
const MARGIN: usize = 32;

/// The lower and the upper halves of values, in the order from before [`zip`].
#[inline(always)]
fn halves<S: Vector>(simd: S, [first, second]: [S::i32s; 2]) -> [S::i16s; 2] {
    const SORT: [u8; 16] = [0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15];
    let sort = S::u8s::block_splat(SORT.simd_into(simd));
    simd.zip_pieces::<64>(
        first.swizzle_dyn_within_blocks(sort).bitcast(),
        second.swizzle_dyn_within_blocks(sort).bitcast(),
    )
}

/// Four rows as the inputs of a filter, for each of the two parts.
#[inline(always)]
fn columns<S: Vector>(simd: S, [a, b, c, d]: [S::i16s; 4]) -> [Inputs<S>; 2] {
    let (upper, lower) = (zip(simd, a, b), zip(simd, c, d));
    each!(part in 0, 1 => [upper[part], lower[part]])
}

/// The four input rows under output row `y`.
pub(super) fn rows_under(y: usize, scale: &Scale) -> [usize; 4] {
    [-1, 0, 1, 2].map(|tap| reflect(2 * y as isize + tap, scale.input[1]))
}

/// One row after the vertical low-pass and high-pass filters.
pub(super) struct Filtered {
    passes: [Digits; 2],
    /// The columns of the input that it holds.
    columns: Range<usize>,
}

impl Filtered {
    pub fn new(scale: &Scale, columns: Range<usize>) -> Result<Self> {
        // The last vector of a horizontal filter reads up to two vectors past the end.
        let row = || Digits::new(MARGIN + padded(columns.len()) + 96, scale.index > 0);
        Ok(Self { passes: [row()?, row()?], columns })
    }

    /// Filters the picture's samples, which count from the middle of their range.
    #[simd]
    pub fn fill_from_plane<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        plane: Plane<T>,
        scale: &Scale,
        y: usize,
    ) {
        let (depth, [a, b, c, d]) = (scale.shifts[0], rows_under(y, scale));
        let rows = [plane.row(a), plane.row(b), plane.row(c), plane.row(d)];
        let ahead = each!(row in 1, 2 => plane.row((d + row).min(plane.height - 1)).as_ptr());
        // Bytes are positive as they are, so the sums can take their offset at no cost.
        let middle = half(depth) as i32;
        let offset = if size_of::<T>() == 1 { 0 } else { middle };
        let starts = each!(pass in 0, 1 => {
            let gain: i32 = PASSES[pass].into_iter().map(i32::from).sum();
            S::i32s::splat(simd, middle - gain * (middle - offset))
        });
        let shift: S::i32s = shift_counts(simd, depth as i32);
        let [low, high] = self.passes.each_mut().map(|pass| &mut pass.high[MARGIN..]);
        let outputs = low.chunks_exact_mut(S::i16s::LEN).zip(high.chunks_exact_mut(S::i16s::LEN));
        for (x, (low, high)) in self.columns.clone().step_by(S::i16s::LEN).zip(outputs) {
            each!(row in 0, 1 => prefetch(ahead[row].wrapping_add(x)));
            let samples = each!(row in 0, 1, 2, 3 => {
                (plane.load(simd, rows[row], x) - offset as u16).cast_signed()
            });
            let columns = columns(simd, samples);
            let filtered = each!(pass in 0, 1 => {
                let [first, second] = each!(part in 0, 1 => {
                    filter(simd, starts[pass], PASSES[pass], columns[part]) >> shift
                });
                simd.pack_pieces(first, second)
            });
            filtered[0].store_slice(low);
            filtered[1].store_slice(high);
        }
        self.reflect_borders(scale);
    }

    /// Filters four rows of the previous scale's approximation.
    #[simd]
    pub fn fill_from_rows<S: Vector>(&mut self, simd: S, rows: [&Digits; 4], scale: &Scale) {
        let len = self.columns.len().next_multiple_of(S::i16s::LEN);
        let highs = each!(row in 0, 1, 2, 3 => &rows[row].high[..len]);
        let lows = each!(row in 0, 1, 2, 3 => &rows[row].low[..]);
        let mut outputs = self
            .passes
            .each_mut()
            .map(|pass| [&mut pass.high[MARGIN..][..len], &mut pass.low[MARGIN..][..len]]);
        for x in (0..len).step_by(S::i16s::LEN) {
            let high = columns(simd, each!(row in 0, 1, 2, 3 => load(simd, highs[row], x)));
            let sums = if scale.index == 1 {
                each!(pass in 0, 1 => each!(part in 0, 1 => exact(simd, PASSES[pass], high[part])))
            } else {
                let low = columns(simd, each!(row in 0, 1, 2, 3 => load(simd, lows[row], x)));
                each!(pass in 0, 1 => each!(part in 0, 1 => {
                    rounded_digits(simd, PASSES[pass], [high[part], low[part]], 16)
                }))
            };
            for (sums, output) in sums.into_iter().zip(&mut outputs) {
                store_digits::<S>(halves(simd, sums), output, x);
            }
        }
        self.reflect_borders(scale);
    }

    #[inline(always)]
    fn reflect_borders(&mut self, scale: &Scale) {
        let (Range { start, end }, width) = (self.columns.clone(), scale.input[0]);
        if start > 0 && end < width {
            return;
        }
        let digits = self.passes.iter_mut().flat_map(|pass| [&mut pass.high, &mut pass.low]);
        for row in digits.filter(|row| !row.is_empty()) {
            BORDER.fill_margins(row, MARGIN, end - start, 2);
        }
    }

    /// The high and the low digits of each pass, from the first that output column `x` reads.
    #[inline(always)]
    pub fn under(&self, x: usize) -> [[&[i16]; 2]; 2] {
        let first = MARGIN + 2 * x - 1 - self.columns.start;
        each!(pass in 0, 1 => {
            let Digits { high, low } = &self.passes[pass];
            [&high[first..], low.get(first..).unwrap_or_default()]
        })
    }
}
