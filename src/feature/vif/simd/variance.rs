//! The variances in a tile. Flat places are summed here, and the others are queued.

use std::ops::Range;

use super::columns::{Columns, across};
use super::filter::*;
use super::information::Queue;
use super::source::Rows;
use crate::Sample;
use crate::feature::vif::{NOISE, ScaleSums};
use crate::simd::*;

/// The rounded upper half of each product.
#[inline(always)]
fn mul_round<S: Vector>(simd: S, a: S::u32s, b: S::u32s) -> S::u32s {
    let (odd_a, odd_b) = (a.bitcast::<S::u64s>() >> 32, b.bitcast::<S::u64s>() >> 32);
    let even = simd.mul_even_u32(a, b) + (1 << 31);
    let odd = simd.mul_even_u32(odd_a.bitcast(), odd_b.bitcast()) + (1 << 31);
    (even >> 32 | odd & 0xffff_ffff_0000_0000).bitcast()
}

/// The planes that hold the halves of a product.
const fn halves(product: usize) -> [usize; 2] {
    [plane::UPPER + product, plane::LOWER + product]
}

/// The mean of a product, given as the sums of its halves, less the product of the means.
#[inline(always)]
fn central<S: Vector>([upper, lower]: [S::u32s; 2], of_means: S::u32s) -> S::i32s {
    (upper + (lower >> 16) - of_means).cast_signed()
}

/// The products of two of the means, for the even columns and for the odd. Pinned, they are ready
/// when the next filter ends.
#[inline(always)]
fn of_means<S: Vector>(
    simd: S,
    [even, odd]: [[S::u32s; 2]; 2],
    a: usize,
    b: usize,
) -> [S::u32s; 2] {
    [
        simd.pin(mul_round(simd, even[a], even[b]).cast_signed()).cast_unsigned(),
        simd.pin(mul_round(simd, odd[a], odd[b]).cast_signed()).cast_unsigned(),
    ]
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
    let taps = &const { Taps::<2>::new(SCALE, reach(SCALE), 1) }.load(simd);
    let (zero, even_columns) = (S::i32s::splat(simd, 0), S::i32s::from_fn(simd, |i| 2 * i as i32));
    let width = tile.width.min(S::u16s::LEN);
    let inside = [even_columns.simd_lt(width as i32), even_columns.simd_lt(width as i32 - 1)];
    let (mut flat_variance, queued) = (S::u64s::splat(simd, 0), queue.len());
    let [upper, lower] = [S::u32s::splat(simd, UNBIASED), S::u32s::splat(simd, UNBIASED + ROUNDED)];
    let mut queue = queue.tail();
    for (index, row) in tile.columns.rows::<S>(tile.x, tile.rows.clone()).enumerate() {
        source.fetch_ahead(index, tile.x);
        let means = across(simd, taps, row, [plane::X, plane::Y], [upper; 2]);
        let xx = across(simd, taps, row, halves(plane::XX), [upper, lower]);
        let x_squared = of_means(simd, means, 0, 0);
        let yy = across(simd, taps, row, halves(plane::YY), [upper, lower]);
        let y_squared = of_means(simd, means, 1, 1);
        let (mut reference, mut distorted) = ([zero; 2], [zero; 2]);
        let (mut busy, mut flat_sum) = (inside, zero);
        for parity in 0..2 {
            reference[parity] = central::<S>(xx[parity], x_squared[parity]);
            distorted[parity] = central::<S>(yy[parity], y_squared[parity]).max(0);
            busy[parity] &= reference[parity].simd_ge(NOISE);
            flat_sum += (inside[parity] ^ busy[parity]).select(distorted[parity], zero);
        }
        flat_variance += flat_sum.cast_unsigned().pairwise_widening_add();
        if (busy[0] | busy[1]).all_false() {
            continue;
        }
        let xy = of_means(simd, means, 0, 1);
        let product = across(simd, taps, row, halves(plane::XY), [upper, lower]);
        for parity in 0..2 {
            // Without covariance there is no signal, and so no information.
            let covariance = central::<S>(product[parity], xy[parity]).max(0);
            let covariance = distorted[parity].simd_gt(0).select(covariance, zero);
            queue.push(simd, [reference[parity], distorted[parity], covariance], busy[parity]);
        }
    }
    sums.flat += (width * tile.rows.len() - (queue.finish() - queued)) as u64;
    sums.flat_variance += flat_variance.reduce_sum();
}
