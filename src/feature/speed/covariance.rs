//! The covariance between the positions of a block, over every place where a block fits.
//!
//! Pairs of positions with the same lag between them sum nearly the same products, so these are
//! summed once for each lag: 41 passes instead of 325. The result must still round to libvmaf's
//! `f32`, which takes sums in `f64` that nothing large is ever subtracted from.

use std::array;
use std::ops::Range;

use super::detail::STRIP;
use super::matrix::{Matrix, Row};
use super::{Detail, ORDER, SIDE};

#[inline(always)]
pub(super) fn covariance(detail: &mut Detail) -> Matrix {
    let mut window = Window::new(detail);
    let means = window.means(&detail.values);
    // Without this, the constant detail of a smooth gradient would swamp its variance.
    let offset = means[SIDE / 2][SIDE / 2];
    for (centred, &value) in detail.centred.iter_mut().zip(detail.values.iter()) {
        *centred = f64::from(value) - offset;
    }
    let (values, count) = (&detail.centred[..], (window.width * window.height) as f64);
    let totals = window.sums(SIDE, SIDE, values, None);
    let position = |y: usize, x: usize| (y * SIDE + x, means[y][x] - offset, totals[y][x]);

    let mut matrix = [Row::ZERO; ORDER];
    for (down, upper, lower) in lags() {
        let (tops, lefts) = (SIDE - down, SIDE - upper - lower);
        let lagged = &values[down * detail.width + lower..];
        let products = window.sums(tops, lefts, &values[upper..], Some(lagged));
        for (top, products) in products[..tops].iter().enumerate() {
            for (left, product) in products[..lefts].iter().enumerate() {
                let (i, mean_i, total_i) = position(top, left + upper);
                let (j, mean_j, total_j) = position(top + down, left + lower);
                let excess = product - mean_i * total_j - mean_j * total_i;
                matrix[i][j] = (excess / count + mean_i * mean_j) as f32;
                matrix[j][i] = matrix[i][j];
            }
        }
    }
    matrix
}

/// `(down, upper, lower)` joins column `upper` of a block to column `lower`, `down` rows below. One
/// of the columns is 0.
fn lags() -> impl Iterator<Item = (usize, usize, usize)> {
    let rightwards = (0..ORDER).map(|i| (i / SIDE, 0, i % SIDE));
    rightwards.chain((1..SIDE).flat_map(|down| (1..SIDE).map(move |step| (down, step, 0))))
}

/// What a run of `len` holds wherever in a block it starts.
#[inline(always)]
fn core(len: usize) -> Range<usize> {
    SIDE - 1..len
}

/// What it holds besides, if it starts at `start`.
#[inline(always)]
fn rims(start: usize, len: usize) -> [Range<usize>; 2] {
    [start..(start + len).min(SIDE - 1), len.max(SIDE - 1)..start + len]
}

/// The values that one position of a block takes as the block moves over the detail.
struct Window {
    width: usize,
    height: usize,
    stride: usize,
    /// The sum of each column, for each top row of the window.
    columns: [Vec<[f64; STRIP]>; SIDE],
}

impl Window {
    fn new(detail: &Detail) -> Self {
        Self {
            width: detail.width - SIDE + 1,
            height: detail.height - SIDE + 1,
            stride: detail.width,
            columns: array::from_fn(|_| vec![[0.0; STRIP]; detail.width.div_ceil(STRIP)]),
        }
    }

    /// The mean at each place of the window, from a sum in `f32` and in reading order.
    #[inline(always)]
    fn means(&self, values: &[f32]) -> [[f64; SIDE]; SIDE] {
        const WIDE: usize = SIDE.next_power_of_two();
        let mut sums = [[0.0; WIDE]; SIDE];
        for y in 0..self.height {
            let rows: [_; SIDE] =
                array::from_fn(|top| &values[(y + top) * self.stride..][..self.width + WIDE]);
            for x in 0..self.width {
                for (sums, row) in sums.iter_mut().zip(rows) {
                    sums.iter_mut().zip(&row[x..x + WIDE]).for_each(|(sum, value)| *sum += value);
                }
            }
        }
        let count = (self.width * self.height) as f32;
        sums.map(|sums| array::from_fn(|left| f64::from(sums[left] / count)))
    }

    /// The sum of `values` times `factors` for the first `tops` by `lefts` places of the window.
    #[inline(always)]
    fn sums(
        &mut self,
        tops: usize,
        lefts: usize,
        values: &[f64],
        factors: Option<&[f64]>,
    ) -> [[f64; SIDE]; SIDE] {
        for strip in 0..(self.width + lefts - 1).div_ceil(STRIP) {
            let (mut shared, at) = ([0.0; STRIP], |y| y * self.stride + strip * STRIP);
            for y in core(self.height) {
                add_products(&mut shared, values, factors, at(y));
            }
            for top in 0..tops {
                let (mut sums, [above, below]) = (shared, rims(top, self.height));
                for y in above.chain(below) {
                    add_products(&mut sums, values, factors, at(y));
                }
                self.columns[top][strip] = sums;
            }
        }
        let mut sums = [[0.0; SIDE]; SIDE];
        for (sums, columns) in sums.iter_mut().zip(&self.columns).take(tops) {
            let add = |sum: f64, x: usize| sum + columns.as_flattened()[x];
            let shared = core(self.width).fold(0.0, add);
            for (left, sum) in sums[..lefts].iter_mut().enumerate() {
                let [before, after] = rims(left, self.width);
                *sum = before.chain(after).fold(shared, add);
            }
        }
        sums
    }
}

#[inline(always)]
fn add_products(sums: &mut [f64; STRIP], values: &[f64], factors: Option<&[f64]>, at: usize) {
    let values = &values[at..][..STRIP];
    let factors = factors.map_or(&[1.0; STRIP][..], |factors| &factors[at..][..STRIP]);
    for i in 0..STRIP {
        sums[i] += values[i] * factors[i];
    }
}
