//! The second half of the wavelet: from the filtered rows to a row of each band.

use std::ops::Range;

use super::filter::{Digits, Inputs, rounded, rounded_digits, store_digits};
use super::lanes::{Coefficient, Lanes, store_group};
use super::vertical::Filtered;
use crate::feature::adm::{HIGH, LOW};
use crate::simd::*;

/// A horizontal filter on one row.
#[derive(Clone, Copy)]
pub(super) struct Across<'a> {
    digits: [&'a [i16]; 2],
    taps: [i16; 4],
    shift: u32,
}

impl Across<'_> {
    #[inline(always)]
    fn inputs<S: Vector>(self, simd: S, digit: usize, x: usize) -> Inputs<S> {
        let values = &self.digits[digit][2 * x..2 * x + S::i16s::LEN + 2];
        [load(simd, values, 0), load(simd, values, 2)]
    }

    /// Two vectors of the first scale's outputs from `x` on.
    #[inline(always)]
    fn narrow<S: Vector>(self, simd: S, x: usize) -> [S::i32s; 2] {
        each!(part in 0, 1 => {
            rounded(simd, self.taps, self.inputs(simd, 0, x + part * S::i32s::LEN), 16)
        })
    }

    /// One vector of a later scale's outputs from `x` on.
    #[inline(always)]
    fn wide<S: Vector>(self, simd: S, x: usize) -> S::i32s {
        let digits = each!(digit in 0, 1 => self.inputs(simd, digit, x));
        rounded_digits(simd, self.taps, digits, self.shift)
    }
}

pub(super) trait Transform: Coefficient {
    /// A vector of outputs from `x` on.
    fn detail<S: Vector>(simd: S, filter: Across, x: usize) -> Lanes<S, Self>;

    /// Stores a vector of each digit of the outputs from `x` on.
    fn keep<S: Vector>(simd: S, filter: Across, x: usize, digits: &mut [&mut [i16]; 2]);
}

impl Transform for i16 {
    #[inline(always)]
    fn detail<S: Vector>(simd: S, filter: Across, x: usize) -> S::i16s {
        let [first, second] = filter.narrow(simd, x);
        simd.pack_pieces(first, second)
    }

    #[inline(always)]
    fn keep<S: Vector>(simd: S, filter: Across, x: usize, [high, _]: &mut [&mut [i16]; 2]) {
        let [first, second] = filter.narrow(simd, x);
        store(first.saturating_narrow(second), high, x);
    }
}

impl Transform for i32 {
    #[inline(always)]
    fn detail<S: Vector>(simd: S, filter: Across, x: usize) -> S::i32s {
        filter.wide(simd, x)
    }

    #[inline(always)]
    fn keep<S: Vector>(simd: S, filter: Across, x: usize, digits: &mut [&mut [i16]; 2]) {
        let [first, second]: [S::i16s; 2] =
            each!(part in 0, 1 => filter.wide(simd, x + part * S::i32s::LEN).bitcast());
        store_digits::<S>(first.deinterleave(second).into(), digits, x);
    }
}

/// Writes the horizontal, vertical and diagonal details in groups of three vectors.
#[simd]
pub(super) fn details<S: Vector, C: Transform>(
    simd: S,
    filtered: &Filtered,
    shift: u32,
    columns: &Range<usize>,
    row: &mut [C],
) {
    let ([low, high], lanes) = (filtered.under(columns.start), Lanes::<S, C>::LEN);
    let filters = each!(band in 0, 1, 2 => {
        Across { digits: [high, low, high][band], taps: [LOW, HIGH, HIGH][band], shift }
    });
    for group in 0..columns.len().div_ceil(lanes) {
        let details = each!(band in 0, 1, 2 => C::detail(simd, filters[band], group * lanes));
        store_group(details, row, group);
    }
}

#[simd]
pub(super) fn approximation<S: Vector, C: Transform>(
    simd: S,
    filtered: &Filtered,
    shift: u32,
    columns: &Range<usize>,
    row: &mut Digits,
) {
    let filter = Across { digits: filtered.under(columns.start)[0], taps: LOW, shift };
    let mut digits = [&mut row.high[..], &mut row.low[..]];
    for x in (0..columns.len()).step_by(S::i16s::LEN) {
        C::keep(simd, filter, x, &mut digits);
    }
}
