//! The variances along one row. Flat places are summed here, and the others are queued.

use super::columns::across;
use super::filter::*;
use super::information::Queue;
use super::source::Ahead;
use super::{PITCH, STRIP};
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
    [(plane::UPPER + product) * PITCH, (plane::LOWER + product) * PITCH]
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

#[simd]
pub(super) fn add_row<S: Vector, const SCALE: usize>(
    simd: S,
    row: &[u16],
    width: usize,
    ahead: Ahead,
    queue: &mut Queue,
    sums: &mut ScaleSums,
) {
    align_spills();
    let taps = const { Taps::<2>::new(SCALE, reach(SCALE), 1) };
    let (zero, even_columns) = (S::i32s::splat(simd, 0), S::i32s::from_fn(simd, |i| 2 * i as i32));
    let (mut flat_variance, queued) = (S::u64s::splat(simd, 0), queue.len());
    let [upper, lower] = [S::u32s::splat(simd, UNBIASED), S::u32s::splat(simd, UNBIASED + ROUNDED)];
    let mut queue = queue.tail();
    let row = &row[..plane::COUNT * PITCH];
    for x in (0..width.min(STRIP).div_ceil(S::u16s::LEN)).map(|index| index * S::u16s::LEN) {
        ahead.fetch(x);
        let block = &row[x..][..(plane::COUNT - 1) * PITCH + S::u16s::LEN + 2 * reach(SCALE)];
        let means = across(simd, taps, block, [plane::X * PITCH, plane::Y * PITCH], [upper; 2]);
        let xx = across(simd, taps, block, halves(plane::XX), [upper, lower]);
        let x_squared = of_means(simd, means, 0, 0);
        let yy = across(simd, taps, block, halves(plane::YY), [upper, lower]);
        let y_squared = of_means(simd, means, 1, 1);
        let (mut reference, mut distorted) = ([zero; 2], [zero; 2]);
        let (mut busy, mut flat_sum) = ([S::mask32s::splat(simd, false); 2], zero);
        for parity in 0..2 {
            reference[parity] = central::<S>(xx[parity], x_squared[parity]);
            distorted[parity] = central::<S>(yy[parity], y_squared[parity]).max(0);
            let inside = even_columns.simd_lt((width - x - parity) as i32);
            busy[parity] = inside & reference[parity].simd_ge(NOISE);
            flat_sum += (inside ^ busy[parity]).select(distorted[parity], zero);
        }
        flat_variance += flat_sum.cast_unsigned().pairwise_widening_add();
        if (busy[0] | busy[1]).all_false() {
            continue;
        }
        let xy = of_means(simd, means, 0, 1);
        let product = across(simd, taps, block, halves(plane::XY), [upper, lower]);
        for parity in 0..2 {
            // Without covariance there is no signal, and so no information.
            let covariance = central::<S>(product[parity], xy[parity]).max(0);
            let covariance = distorted[parity].simd_gt(0).select(covariance, zero);
            queue.push::<S>([reference[parity], distorted[parity], covariance], busy[parity]);
        }
    }
    ahead.fetch(width + 2 * reach(SCALE));
    sums.flat += (width - (queue.finish() - queued)) as u64;
    sums.flat_variance += flat_variance.reduce_sum();
}
