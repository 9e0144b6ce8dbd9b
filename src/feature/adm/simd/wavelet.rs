//! The wavelet, a row at a time, in 16-bit dot products alone.
//!
//! Beyond the first scale a value has 32 bits. It is kept as two signed digits, `65536 * high +
//! low`, which are filtered apart: each digit's sum fits 32 bits, and only the low one is rounded.

use std::ops::Range;

use super::lanes::{Coefficient, Lanes, each, padded, pair, shift_counts, store_group, zip};
use crate::feature::adm::border::reflect;
use crate::feature::adm::extent::Extent;
use crate::feature::adm::scale::{Scale, half};
use crate::feature::adm::{HIGH, LOW};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Plane, Result, Sample};

/// Room before a filtered row for its reflected border, which keeps the row aligned.
const MARGIN: usize = 32;

/// A row of values. Those of 16 bits have a high digit alone.
pub(super) struct Digits {
    high: Buffer<i16>,
    low: Buffer<i16>,
}

impl Digits {
    pub fn new(len: usize, wide: bool) -> Result<Self> {
        Ok(Self { high: Buffer::zeroed(len)?, low: Buffer::zeroed(if wide { len } else { 0 })? })
    }
}

/// Stores values whose lower and upper halves are given.
#[inline(always)]
fn store_digits<S: Vector>(
    [lower, upper]: [S::i16s; 2],
    [high, low]: &mut [&mut [i16]; 2],
    at: usize,
) {
    store(upper - (lower >> 15), high, at);
    store(lower, low, at);
}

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

/// `start` plus the filtered values, of which `first` and `second` each hold two in a row.
#[inline(always)]
fn filter<S: Vector>(
    simd: S,
    start: S::i32s,
    taps: [i16; 4],
    [first, second]: [S::i16s; 2],
) -> S::i32s {
    let sum = simd.dot_add(start, first, pair(simd, taps[0], taps[1]));
    simd.dot_add(sum, second, pair(simd, taps[2], taps[3]))
}

/// The same with nothing to start from.
#[inline(always)]
fn product<S: Vector>(simd: S, taps: [i16; 4], [first, second]: [S::i16s; 2]) -> S::i32s {
    let sum = first.pairwise_dot_product(pair(simd, taps[0], taps[1]));
    simd.dot_add(sum, second, pair(simd, taps[2], taps[3]))
}

/// Four rows as the pairs that a vertical filter takes, for each of the two parts.
#[inline(always)]
fn columns<S: Vector>(simd: S, [a, b, c, d]: [S::i16s; 4]) -> [[S::i16s; 2]; 2] {
    let (upper, lower) = (zip(simd, a, b), zip(simd, c, d));
    each!(part in 0, 1 => [upper[part], lower[part]])
}

/// The pairs that a horizontal filter takes for the outputs from `x` on.
#[inline(always)]
fn neighbours<S: Vector>(simd: S, row: &[i16], x: usize) -> [S::i16s; 2] {
    let values = &row[2 * x..2 * x + S::i16s::LEN + 2];
    [load(simd, values, 0), load(simd, values, 2)]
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
        // A last vector of outputs reads twice as many inputs.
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
            let gain: i32 = [LOW, HIGH][pass].into_iter().map(i32::from).sum();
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
                    filter(simd, starts[pass], [LOW, HIGH][pass], columns[part]) >> shift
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
        let rounding = S::i32s::splat(simd, 1 << 15);
        for x in (0..len).step_by(S::i16s::LEN) {
            let high = columns(simd, each!(row in 0, 1, 2, 3 => load(simd, highs[row], x)));
            let sums = if scale.index == 1 {
                each!(pass in 0, 1 => each!(part in 0, 1 => product(simd, [LOW, HIGH][pass], high[part])))
            } else {
                let low = columns(simd, each!(row in 0, 1, 2, 3 => load(simd, lows[row], x)));
                each!(pass in 0, 1 => each!(part in 0, 1 => {
                    let taps = [LOW, HIGH][pass];
                    filter(simd, filter(simd, rounding, taps, low[part]) >> 16, taps, high[part])
                }))
            };
            each!(pass in 0, 1 => store_digits::<S>(halves(simd, sums[pass]), &mut outputs[pass], x));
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
            let (row, last) = (&mut row[..], MARGIN + end - start - 1);
            row[MARGIN - 1] = row[MARGIN + 1];
            (row[last + 1], row[last + 2]) = (row[last], row[last - 1]);
        }
    }

    /// The digits of each pass, from the first that output column `x` reads.
    #[inline(always)]
    fn under(&self, x: usize) -> [[&[i16]; 2]; 2] {
        let first = MARGIN + 2 * x - 1 - self.columns.start;
        each!(pass in 0, 1 => {
            let Digits { high, low } = &self.passes[pass];
            [&high[first..], low.get(first..).unwrap_or_default()]
        })
    }

    /// Writes the horizontal, vertical and diagonal details in groups of three vectors.
    #[simd]
    pub fn details<S: Vector, C: Across>(
        &self,
        simd: S,
        scale: &Scale,
        columns: &Extent,
        row: &mut [C],
    ) {
        let ([low, high], shift) = (self.under(columns.details.start), scale.shifts[1]);
        let lanes = Lanes::<S, C>::LEN;
        for group in 0..columns.details.len().div_ceil(lanes) {
            let details = each!(band in 0, 1, 2 => {
                let (input, taps) = [(high, LOW), (low, HIGH), (high, HIGH)][band];
                C::detail(simd, input, taps, shift, group * lanes)
            });
            store_group(details, row, group);
        }
    }

    #[simd]
    pub fn approximation<S: Vector, C: Across>(
        &self,
        simd: S,
        scale: &Scale,
        columns: &Extent,
        row: &mut Digits,
    ) {
        let ([low, _], shift) = (self.under(columns.approximation.start), scale.shifts[1]);
        let mut digits = [&mut row.high[..], &mut row.low[..]];
        for x in (0..columns.approximation.len()).step_by(S::i16s::LEN) {
            let [first, second] =
                each!(part in 0, 1 => C::across(simd, low, LOW, shift, x + part * S::i32s::LEN));
            if C::PARTS == 2 {
                store(first.saturating_narrow(second), digits[0], x);
            } else {
                let halves = first.bitcast::<S::i16s>().deinterleave(second.bitcast::<S::i16s>());
                store_digits::<S>(halves.into(), &mut digits, x);
            }
        }
    }
}

/// The horizontal filter, on the high and the low digits of a row.
pub(super) trait Across: Coefficient {
    /// The outputs from `x` on, in 32 bits.
    fn across<S: Vector>(
        simd: S,
        digits: [&[i16]; 2],
        taps: [i16; 4],
        shift: u32,
        x: usize,
    ) -> S::i32s;

    /// A whole vector of outputs from `x` on.
    fn detail<S: Vector>(
        simd: S,
        digits: [&[i16]; 2],
        taps: [i16; 4],
        shift: u32,
        x: usize,
    ) -> Lanes<S, Self>;
}

impl Across for i16 {
    #[inline(always)]
    fn across<S: Vector>(
        simd: S,
        [row, _]: [&[i16]; 2],
        taps: [i16; 4],
        _: u32,
        x: usize,
    ) -> S::i32s {
        filter(simd, S::i32s::splat(simd, 1 << 15), taps, neighbours(simd, row, x)) >> 16
    }

    #[inline(always)]
    fn detail<S: Vector>(
        simd: S,
        digits: [&[i16]; 2],
        taps: [i16; 4],
        shift: u32,
        x: usize,
    ) -> S::i16s {
        let [first, second] =
            each!(part in 0, 1 => Self::across(simd, digits, taps, shift, x + part * S::i32s::LEN));
        simd.pack_pieces(first, second)
    }
}

impl Across for i32 {
    #[inline(always)]
    fn across<S: Vector>(
        simd: S,
        [high, low]: [&[i16]; 2],
        taps: [i16; 4],
        shift: u32,
        x: usize,
    ) -> S::i32s {
        let (high, low) = (neighbours(simd, high, x), neighbours(simd, low, x));
        if shift == 16 {
            return filter(
                simd,
                filter(simd, S::i32s::splat(simd, 1 << 15), taps, low) >> 16,
                taps,
                high,
            );
        }
        (product(simd, taps, high) << 1)
            + (filter(simd, S::i32s::splat(simd, 1 << 14), taps, low) >> 15)
    }

    #[inline(always)]
    fn detail<S: Vector>(
        simd: S,
        digits: [&[i16]; 2],
        taps: [i16; 4],
        shift: u32,
        x: usize,
    ) -> S::i32s {
        Self::across(simd, digits, taps, shift, x)
    }
}
