//! The variances along one row. Flat places are summed here, and the others are queued.

use super::PITCH;
use super::columns::across;
use super::filter::*;
use super::information::Queue;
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

/// The mean of a product, given as the sums of its halves, less the product of the means.
#[inline(always)]
fn central<S: Vector>(simd: S, [upper, lower]: [S::u32s; 2], [a, b]: [S::u32s; 2]) -> S::i32s {
    (upper + (lower >> 16) - mul_round(simd, a, b)).cast_signed()
}

/// The mean and the variance of one picture, for the even columns of a block and for the odd.
#[inline(always)]
fn spread<S: Vector>(
    simd: S,
    taps: Taps<2>,
    block: &[u16],
    (sample, square): (usize, usize),
) -> [(S::u32s, S::i32s); 2] {
    let planes = [sample * PITCH, (plane::UPPER + square) * PITCH, (plane::LOWER + square) * PITCH];
    let start = S::u32s::splat(simd, UNBIASED);
    let [even, odd] = across(simd, taps, block, planes, [start, start, start + ROUNDED]);
    [
        (even[0], central(simd, [even[1], even[2]], [even[0]; 2])),
        (odd[0], central(simd, [odd[1], odd[2]], [odd[0]; 2])),
    ]
}

#[simd]
pub(super) fn add_row<S: Vector, const SCALE: usize>(
    simd: S,
    row: &[u16],
    width: usize,
    queue: &mut Queue,
    sums: &mut ScaleSums,
) {
    let taps = const { Taps::new(SCALE, reach(SCALE), 1) };
    let (zero, even_columns) = (S::i32s::splat(simd, 0), S::i32s::from_fn(simd, |i| 2 * i as i32));
    let (mut flat_variance, queued) = (S::u64s::splat(simd, 0), queue.len());
    let mut queue = queue.tail();
    for x in (0..width).step_by(S::u16s::LEN) {
        let block = &row[x..][..(plane::COUNT - 1) * PITCH + S::u16s::LEN + 2 * reach(SCALE)];
        let reference = spread(simd, taps, block, (plane::X, plane::XX));
        let distorted = spread(simd, taps, block, (plane::Y, plane::YY));
        let (mut busy, mut flat_sum) = ([S::mask32s::splat(simd, false); 2], zero);
        for parity in 0..2 {
            let inside = even_columns.simd_lt((width - x - parity) as i32);
            busy[parity] = inside & reference[parity].1.simd_ge(NOISE);
            flat_sum += (inside ^ busy[parity]).select(distorted[parity].1.max(0), zero);
        }
        flat_variance += flat_sum.cast_unsigned().pairwise_widening_add();
        if (busy[0] | busy[1]).all_false() {
            continue;
        }
        let planes = [(plane::UPPER + plane::XY) * PITCH, (plane::LOWER + plane::XY) * PITCH];
        let start = S::u32s::splat(simd, UNBIASED);
        let product = across(simd, taps, block, planes, [start, start + ROUNDED]);
        for parity in 0..2 {
            let ((x, reference), (y, distorted)) = (reference[parity], distorted[parity]);
            let covariance = central(simd, product[parity], [x, y]);
            queue.push::<S>([reference, distorted, covariance], busy[parity]);
        }
    }
    sums.flat += (width - (queue.finish() - queued)) as u64;
    sums.flat_variance += flat_variance.reduce_sum();
}
