//! Weighted details: what they add to thresholds, and how far they stand above one.

use super::lanes::{Coefficient, Details, rejoin, zip};
use crate::feature::adm::SHARES;
use crate::simd::*;

pub(super) trait Weigh: Coefficient {
    /// For each part, the share in the neighbours' thresholds, and how much more in its own.
    type Shares<S: Vector>: AsRef<[[S::i32s; 2]]>;

    /// A threshold that nothing exceeds.
    const IMPASSABLE: i32;

    /// What [`Self::excess`] needs of the details, and their shares.
    fn weigh<S: Vector>(
        simd: S,
        details: Details<S, Self>,
        weights: [u32; 3],
    ) -> (Details<S, Self>, Self::Shares<S>);

    /// How far one part of each band stands above `threshold`. It may be negative.
    fn excess<S: Vector>(
        simd: S,
        magnitudes: Details<S, Self>,
        weights: [u32; 3],
        part: usize,
        threshold: S::i32s,
    ) -> [S::i32s; 3];
}

/// `(weight * values + 16384) >> 15`, for an unsigned 16-bit weight.
#[inline(always)]
fn weigh_straight<S: Vector>(simd: S, values: S::i16s, weight: u32) -> S::i16s {
    values + simd.mul_rounded_q15(values, S::i16s::splat(simd, (weight as i32 - 32768) as i16))
}

/// `(weight * values + 65535) >> 17`: half the ceiling of the product's upper half, which is minus
/// the floor for the negated weight. That weight wraps if it is below -32768.
#[inline(always)]
fn weigh_diagonal<S: Vector>(simd: S, values: S::i16s, weight: u32) -> S::i16s {
    let floor = simd.mul_high_i16(values, S::i16s::splat(simd, weight.wrapping_neg() as i16));
    ((values & -i16::from(weight > 32768)) - floor) >> 1
}

impl Weigh for i16 {
    type Shares<S: Vector> = [[S::i32s; 2]; 2];

    const IMPASSABLE: i32 = 1 << 20;

    /// A share is a whole multiple of the magnitude and a small rest, and each sums within 16 bits.
    #[inline(always)]
    fn weigh<S: Vector>(
        simd: S,
        [h, v, d]: [S::i16s; 3],
        weights: [u32; 3],
    ) -> ([S::i16s; 3], Self::Shares<S>) {
        let weighted = [
            weigh_straight(simd, h, weights[0]).abs(),
            weigh_straight(simd, v, weights[0]).abs(),
            weigh_diagonal(simd, d, weights[2]).abs(),
        ];
        let [near, own] = each!(share in 0, 1 => {
            let rest = S::i16s::splat(simd, (SHARES[0][share] % 4096 * 8) as i16);
            let [h, v, d] = each!(band in 0, 1, 2 => simd.mul_rounded_q15(weighted[band], rest));
            h + v + d
        });
        let whole = (weighted[0] + weighted[1] + weighted[2]) ^ i16::MIN;
        let pairs = [zip(simd, whole, near), zip(simd, whole, own - near)];
        let shares = each!(part in 0, 1 => each!(share in 0, 1 => {
            simd.dot_add(S::i32s::splat(simd, 32768), pairs[share][part], pair(simd, 1, 1))
        }));
        ([h.abs(), v.abs(), d.abs()], shares)
    }

    #[inline(always)]
    fn excess<S: Vector>(
        simd: S,
        magnitudes: [S::i16s; 3],
        weights: [u32; 3],
        part: usize,
        threshold: S::i32s,
    ) -> [S::i32s; 3] {
        let straight = -threshold << 10;
        let starts = [straight, straight, (-threshold).max(-(1 << 19)) << 12];
        each!(band in 0, 1, 2 => {
            let weight = weights[band / 2 * 2];
            let halves = pair(simd, (weight / 2) as i16, weight.div_ceil(2) as i16);
            simd.dot_add(starts[band], zip(simd, magnitudes[band], magnitudes[band])[part], halves)
        })
    }
}

impl Weigh for i32 {
    type Shares<S: Vector> = [[S::i32s; 2]; 1];

    const IMPASSABLE: i32 = i32::MAX;

    #[inline(always)]
    fn weigh<S: Vector>(
        simd: S,
        details: [S::i32s; 3],
        weights: [u32; 3],
    ) -> ([S::i32s; 3], Self::Shares<S>) {
        let magnitudes = each!(band in 0, 1, 2 => {
            let weight = S::i32s::splat(simd, weights[band / 2 * 2] as i32);
            let sides = [details[band], odd::<S>(details[band].cast_unsigned()).cast_signed()];
            let products = each!(side in 0, 1 => {
                (simd.mul_even_i32(sides[side], weight) + (1 << 27)).cast_unsigned()
            });
            rejoin(simd, products, 28).cast_signed().unsigned_abs()
        });
        let sides = [magnitudes, each!(band in 0, 1, 2 => odd::<S>(magnitudes[band]))];
        let [near, own] = each!(share in 0, 1 => {
            let factor = S::u32s::splat(simd, SHARES[1][share]);
            // Added in 32-bit lanes, the upper halves take no carry from the lower ones.
            let [even, odd] = each!(side in 0, 1 => {
                let [h, v, d] = each!(band in 0, 1, 2 => {
                    (simd.mul_even_u32(sides[side][band], factor) - (1 << 31)).bitcast::<S::u32s>()
                });
                (h + v + d).bitcast()
            });
            simd.upper_words(even, odd).cast_signed()
        });
        (each!(band in 0, 1, 2 => magnitudes[band].cast_signed()), [[near, own - near]])
    }

    #[inline(always)]
    fn excess<S: Vector>(
        _: S,
        magnitudes: [S::i32s; 3],
        _: [u32; 3],
        _: usize,
        threshold: S::i32s,
    ) -> [S::i32s; 3] {
        each!(band in 0, 1, 2 => magnitudes[band] - threshold)
    }
}
