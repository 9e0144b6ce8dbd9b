//! The variances in a tile. Flat places are summed here, and the others are queued.

use std::ops::Range;

use super::columns::{Columns, across};
use super::filter::plane::{LOWER, UPPER, X, XX, XY, Y, YY};
use super::filter::*;
use super::information::Queue;
use super::source::Rows;
use crate::Sample;
use crate::feature::vif::{NOISE, ScaleSums};
use crate::simd::*;

/// A mean of samples, with 16 more fractional bits, ready for full products.
#[derive(Clone, Copy)]
struct Mean<S: Vector>([S::u32s; 2]);

impl<S: Vector> Mean<S> {
    #[inline(always)]
    fn new(sum: S::u32s) -> Self {
        Self([sum, (sum.bitcast::<S::u64s>() >> 32).bitcast()])
    }
}

/// The mean of a product, given as the sums of its halves, less the product of the means.
#[inline(always)]
fn central<S: Vector>(simd: S, [upper, lower]: [S::u32s; 2], a: Mean<S>, b: Mean<S>) -> S::i32s {
    // The sums of the halves are left biased, as this term takes both biases at no cost.
    const ROUNDED: u64 = (1 << 31) + ((UNBIASED - (UNBIASED >> 16)) as u64) * (1 << 32);
    let even = simd.mul_even_u32(a.0[0], b.0[0]) + ROUNDED;
    let odd = simd.mul_even_u32(a.0[1], b.0[1]) + ROUNDED;
    let of_means = simd.upper_words(even, odd);
    (upper - of_means).cast_signed() + (lower.cast_signed() >> 16)
}

/// The places to score.
pub(super) struct Tile<'a> {
    pub columns: &'a Columns,
    pub x: usize,
    /// How many columns the picture has from `x` on.
    pub width: usize,
    pub rows: Range<usize>,
}

#[simd]
pub(super) fn add<S: Vector, T: Sample, const SCALE: usize>(
    simd: S,
    tile: Tile,
    source: &Rows<T>,
    queue: &mut Queue,
    sums: &mut ScaleSums,
) {
    align_spills();
    let taps = const { Taps::<2>::new(SCALE, reach(SCALE), 1) };
    let (zero, even_columns) = (S::i32s::splat(simd, 0), S::i32s::from_fn(simd, |i| 2 * i as i32));
    let width = tile.width.min(S::u16s::LEN);
    let inside = [even_columns.simd_lt(width as i32), even_columns.simd_lt(width as i32 - 1)];
    let (mut flat_variance, queued) = (S::u64s::splat(simd, 0), queue.len());
    let [mean, upper, lower] = [UNBIASED, 0, ROUNDED].map(|start| S::u32s::splat(simd, start));
    let mut queue = queue.tail();
    for (index, row) in tile.columns.rows::<S>(tile.x, tile.rows.clone()).enumerate() {
        source.fetch_ahead(index, tile.x);
        let planes = [X, Y, UPPER + XX, LOWER + XX];
        let first = across(simd, taps, row, planes, [mean, mean, upper, lower]);
        let x = [Mean::new(first[0][0]), Mean::new(first[1][0])];
        let (mut reference, mut busy) = ([zero; 2], inside);
        for parity in 0..2 {
            let [_, _, xx @ ..] = first[parity];
            reference[parity] = central(simd, xx, x[parity], x[parity]);
            busy[parity] &= reference[parity].simd_ge(NOISE);
        }
        let mut flat_sum = zero;
        if (busy[0] | busy[1]).all_false() {
            let yy = across(simd, taps, row, [UPPER + YY, LOWER + YY], [upper, lower]);
            for parity in 0..2 {
                let y = Mean::new(first[parity][1]);
                flat_sum += inside[parity].select(central(simd, yy[parity], y, y).max(0), zero);
            }
        } else {
            let planes = [UPPER + YY, LOWER + YY, UPPER + XY, LOWER + XY];
            let second = across(simd, taps, row, planes, [upper, lower, upper, lower]);
            let mut places = [[zero; 3]; 2];
            for parity in 0..2 {
                let (y, [yy_0, yy_1, xy @ ..]) = (Mean::new(first[parity][1]), second[parity]);
                let distorted = central(simd, [yy_0, yy_1], y, y).max(0);
                // Without covariance there is no signal, and so no information.
                let covariance = central(simd, xy, x[parity], y).max(0);
                let covariance = distorted.simd_gt(0).select(covariance, zero);
                places[parity] = [reference[parity], distorted, covariance];
            }
            if (busy[0] & busy[1]).all_true() {
                queue.push_all::<S>(places[0]);
                queue.push_all::<S>(places[1]);
                continue;
            }
            for parity in 0..2 {
                flat_sum += (inside[parity] ^ busy[parity]).select(places[parity][1], zero);
                queue.push(places[parity], Selection::of(simd, busy[parity]));
            }
        }
        flat_variance += flat_sum.cast_unsigned().pairwise_widening_add();
    }
    sums.flat += (width * tile.rows.len() - (queue.finish() - queued)) as u64;
    sums.flat_variance += flat_variance.reduce_sum();
}
