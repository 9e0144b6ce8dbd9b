//! One row of the wavelet, both directions in one pass.

use std::ops::Range;

use super::Window;
use super::groups::{self, Group};
use crate::feature::float_adm::formulas::{across, split};
use crate::feature::float_adm::sum::LANES;
use crate::math::Floats;
use crate::simd::*;

/// The low and the high vertical frequencies of a vector of columns.
type Columns<S> = [Floats<S>; 2];

#[inline(always)]
fn down<S: Vector>(simd: S, [a, b, c, d]: [&[f32]; 4], at: usize) -> Columns<S> {
    let (a, b) = (Floats::load(simd, a, at), Floats::load(simd, b, at));
    split([a, b, Floats::load(simd, c, at), Floats::load(simd, d, at)])
}

/// The columns under the first and under the second tap of the outputs from `x` on.
#[inline(always)]
fn first_taps<S: Vector>(simd: S, rows: [&[f32]; 4], x: usize) -> [Columns<S>; 2] {
    let (left, right) = (down(simd, rows, 2 * x), down(simd, rows, 2 * x + S::f32s::LEN));
    let ([low_0, low_1], [high_0, high_1]) = (left[0].unzip(right[0]), left[1].unzip(right[1]));
    [[low_0, high_0], [low_1, high_1]]
}

#[inline(always)]
fn one_on<S: Vector>(here: Columns<S>, next: Columns<S>) -> Columns<S> {
    [here[0].slide::<1>(next[0]), here[1].slide::<1>(next[1])]
}

/// Fills `columns` of `approximation` and of `details`.
#[simd]
pub fn row<S: Vector>(
    simd: S,
    input: &Window,
    y: usize,
    columns: Range<usize>,
    approximation: &mut [f32],
    details: &mut [Group],
) {
    let rows = input.rows(2 * y as isize - 1);
    let mut here = first_taps(simd, rows, columns.start);
    for x in columns.step_by(S::f32s::LEN) {
        let next = first_taps(simd, rows, x + S::f32s::LEN);
        let taps = [here[0], here[1], one_on(here[0], next[0]), one_on(here[1], next[1])];
        let (low, high) = across(taps);
        low.store(approximation, x);
        groups::put(high, &mut details[x / LANES], x);
        here = next;
    }
}
