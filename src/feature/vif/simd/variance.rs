//! The variances in a tile. Flat places are summed here, and the others are queued.

use std::ops::Range;

use super::TILE;
use super::columns::{Columns, pitch};
use super::filter::plane::{LOWER, UPPER, X, XX, XY, Y, YY};
use super::filter::*;
use super::queue::Queue;
use super::source::Rows;
use crate::Sample;
use crate::feature::vif::{NOISE, ScaleSums};
use crate::simd::*;

/// The mean of a product, given as the sums of its halves, less the product of the means `a` and `b`.
#[inline(always)]
fn central<S: Vector>(simd: S, [upper, lower]: [S::u32s; 2], a: S::u32s, b: S::u32s) -> S::i32s {
    /// What both sums lack for being of signed values. The term that rounds makes up for it.
    const BIASES: u32 = UNBIASED + (UNBIASED >> 16);
    const ROUNDING: u64 = (1u64 << 31).wrapping_sub((BIASES as u64) << 32);
    (upper - simd.mul_add_high_u32(a, b, ROUNDING)).cast_signed() + (lower.cast_signed() >> 16)
}

/// Which lanes of a row's two vectors of sums are among its first `count` columns.
#[inline(always)]
fn columns_inside<S: Vector>(simd: S, count: usize) -> [S::mask32s; 2] {
    let first = S::i32s::from_fn(simd, |lane| (lane + lane / S::PAIR_GAP * S::PAIR_GAP) as i32);
    [first.simd_lt(count as i32), first.simd_lt(count as i32 - S::PAIR_GAP as i32)]
}

/// Moves the last of each parity's sums to `means`, and returns the others. A follower filters
/// the encode's samples together with their products.
#[inline(always)]
fn take_means<V: Copy, const ALL: usize, const REST: usize>(
    sums: [[V; ALL]; 2],
    means: &mut [V; 2],
) -> [[V; REST]; 2] {
    *means = each!(parity in 0, 1 => sums[parity][REST]);
    each!(parity in 0, 1 => *sums[parity].first_chunk().expect("all but the last"))
}

/// What the leader finds of the reference in one tile, and the followers take over. It is empty
/// where there are none.
pub(super) struct ReferenceTile<'a>(pub &'a mut [u32]);

impl ReferenceTile<'_> {
    /// The values for each of its columns.
    pub const COLUMN: usize = 2 * TILE;

    /// Four vectors: the means of the even and the odd columns, and then their variances.
    #[inline(always)]
    fn row<S: Vector>(&mut self, index: usize) -> &mut [u32] {
        &mut self.0[index * 4 * S::u32s::LEN..][..4 * S::u32s::LEN]
    }
}

/// The places to score.
pub(super) struct Tile<'a> {
    pub columns: &'a Columns,
    pub x: usize,
    /// How many columns the picture has from `x` on.
    pub width: usize,
    /// Counted from the tile's top.
    pub rows: Range<usize>,

    pub reference: ReferenceTile<'a>,
}

/// A leader that `SHARES` fills the tile's `reference`.
///
/// Also asks the cache for the next samples of `source`, as this stage leaves memory idle.
#[inline(always)]
pub(super) fn add<
    S: Vector,
    T: Sample,
    const SCALE: usize,
    const LEADS: bool,
    const SHARES: bool,
>(
    simd: S,
    dots: impl Dots<S>,
    mut tile: Tile,
    source: &Rows<T>,
    queue: &mut Queue,
    sums: &mut ScaleSums,
) {
    align_spills();
    let filter = const { Taps::<2>::along_row::<S>(SCALE) }.on(simd, dots);
    let (zero, width) = (S::i32s::splat(simd, 0), tile.width.min(S::u16s::LEN));
    let inside = columns_inside(simd, width);
    // The largest variance that is flat. Columns outside the picture are never busy.
    let flat = each!(parity in 0, 1 => {
        simd.pin(inside[parity].select(zero + (NOISE - 1), zero + i32::MAX))
    });
    // From here to the last column that the next tile takes in.
    let last_of_next = pitch::<S>() + S::u16s::LEN - reach(SCALE) - 1;
    let [mean, upper, lower] =
        each!(i in 0, 1, 2 => S::u32s::splat(simd, [UNBIASED, 0, ROUNDED][i]));
    let (mut flat_variance, mut queue) = (S::u64s::splat(simd, 0), queue.tail());
    for (index, row) in tile.columns.rows::<S>(tile.x, tile.rows.clone()).enumerate() {
        source.fetch_ahead(index, tile.x, last_of_next);
        let (x, mut y, reference);
        if LEADS {
            // Several planes at a time keep the multipliers busy, and share the loads of weights.
            let first =
                filter.across(row, [X, Y, UPPER + XX, LOWER + XX], [mean, mean, upper, lower]);
            [x, y] = each!(picture in 0, 1 => [first[0][picture], first[1][picture]]);
            reference = each!(parity in 0, 1 => {
                let [x, _, xx @ ..] = first[parity];
                central(simd, xx, x, x)
            });
            if SHARES {
                let shared = tile.reference.row::<S>(index);
                let found = [x[0], x[1], reference[0].bitcast(), reference[1].bitcast()];
                each!(i in 0, 1, 2, 3 => store(found[i], shared, i * S::u32s::LEN));
            }
        } else {
            let shared = tile.reference.row::<S>(index);
            let found: [S::u32s; 4] =
                each!(i in 0, 1, 2, 3 => load(simd, shared, i * S::u32s::LEN));
            (x, y, reference) =
                ([found[0], found[1]], [mean; 2], [found[2].bitcast(), found[3].bitcast()]);
        }
        let busy = each!(parity in 0, 1 => reference[parity].simd_gt(flat[parity]));
        let distorted = if (busy[0] | busy[1]).all_false() {
            let yy = match LEADS {
                true => filter.across(row, [UPPER + YY, LOWER + YY], [upper, lower]),
                false => take_means(
                    filter.across(row, [UPPER + YY, LOWER + YY, Y], [upper, lower, mean]),
                    &mut y,
                ),
            };
            each!(parity in 0, 1 => central(simd, yy[parity], y[parity], y[parity]).max(0))
        } else {
            let [a, b, c, d] = [UPPER + YY, LOWER + YY, UPPER + XY, LOWER + XY];
            let second = match LEADS {
                true => filter.across(row, [a, b, c, d], [upper, lower, upper, lower]),
                false => take_means(
                    filter.across(row, [a, b, c, d, Y], [upper, lower, upper, lower, mean]),
                    &mut y,
                ),
            };
            let places = each!(parity in 0, 1 => {
                let (x, y, [upper_yy, lower_yy, xy @ ..]) = (x[parity], y[parity], second[parity]);
                let distorted = central(simd, [upper_yy, lower_yy], y, y).max(0);
                // Without covariance there is no signal, and so no information.
                let covariance = distorted.simd_gt(0).select(central(simd, xy, x, y).max(0), zero);
                [reference[parity], distorted, covariance]
            });
            if (busy[0] & busy[1]).all_true() {
                each!(parity in 0, 1 => queue.push::<S>(places[parity]));
                continue;
            }
            each!(parity in 0, 1 => queue.push_some(places[parity], Selection::of(simd, busy[parity])));
            [places[0][1], places[1][1]]
        };
        let [even, odd] = each!(parity in 0, 1 => (inside[parity] ^ busy[parity]).select(distorted[parity], zero));
        flat_variance += (even + odd).cast_unsigned().pairwise_widening_add();
    }
    sums.flat += (width * tile.rows.len() - queue.finish()) as u64;
    sums.flat_variance += flat_variance.reduce_sum();
}
