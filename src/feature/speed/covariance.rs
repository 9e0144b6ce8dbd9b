//! The covariance between the positions of a block, over every place where a block fits.
//!
//! Pairs of positions with the same lag between them sum nearly the same products. So each lag's
//! products are summed once, and the window then slides: 41 passes instead of 325. The products are
//! exact in `f64`, and what the order of the sums changes is lost in the rounding to `f32`.

use std::array;

use super::detail::STRIP;
use super::matrix::{Matrix, Row};
use super::{Detail, ORDER, SIDE};

#[inline(always)]
pub(super) fn covariance(detail: &Detail) -> Matrix {
    let (values, width) = (detail.values(), detail.width);
    let mut window = Window::new(detail);
    let count = (window.width * window.height) as f64;
    let totals = window.sums(SIDE, SIDE, values, None);
    let mut matrix = [Row::ZERO; ORDER];
    // A lag joins column `upper` of a block to column `lower`, `down` rows below. One column is 0.
    for down in 0..SIDE {
        let leftwards = (1..SIDE).filter(|_| down > 0).map(|step| (step, 0));
        for (upper, lower) in (0..SIDE).map(|step| (0, step)).chain(leftwards) {
            let (tops, lefts) = (SIDE - down, SIDE - upper - lower);
            let lagged = &values[down * width + lower..];
            let products = window.sums(tops, lefts, &values[upper..], Some(lagged));
            for (top, products) in products[..tops].iter().enumerate() {
                for (left, product) in products[..lefts].iter().enumerate() {
                    let means = totals[top][left + upper] * totals[top + down][left + lower];
                    let (i, j) = (top * SIDE + left + upper, (top + down) * SIDE + left + lower);
                    matrix[i][j] = ((product - means / count) / count) as f32;
                    matrix[j][i] = matrix[i][j];
                }
            }
        }
    }
    matrix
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
            let (mut sums, at) = ([0.0; STRIP], |y| y * self.stride + strip * STRIP);
            for y in 0..self.height {
                add_products(&mut sums, 1.0, values, factors, at(y));
            }
            self.columns[0][strip] = sums;
            for top in 1..tops {
                add_products(&mut sums, -1.0, values, factors, at(top - 1));
                add_products(&mut sums, 1.0, values, factors, at(top - 1 + self.height));
                self.columns[top][strip] = sums;
            }
        }
        let mut sums = [[0.0; SIDE]; SIDE];
        for (sums, columns) in sums.iter_mut().zip(&self.columns).take(tops) {
            let columns = columns.as_flattened();
            sums[0] = columns[..self.width].iter().sum();
            for left in 1..lefts {
                sums[left] = sums[left - 1] - columns[left - 1] + columns[left - 1 + self.width];
            }
        }
        sums
    }
}

#[inline(always)]
fn add_products(
    sums: &mut [f64; STRIP],
    sign: f64,
    values: &[f64],
    factors: Option<&[f64]>,
    at: usize,
) {
    let values = &values[at..][..STRIP];
    let factors = factors.map_or(&[1.0; STRIP][..], |factors| &factors[at..][..STRIP]);
    for i in 0..STRIP {
        sums[i] += sign * values[i] * factors[i];
    }
}
