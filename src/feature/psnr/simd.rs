//! The squared error, by 16-bit dot products.

use std::ops::Range;

use crate::simd::*;
use crate::{Plane, Sample};

#[simd]
pub fn squared_error<S: Vector, T: Sample>(
    simd: S,
    reference: Plane<T>,
    distorted: Plane<T>,
    rows: Range<usize>,
) -> u64 {
    let zero = S::i32s::splat(simd, 0);
    let total = |sum: S::i32s| {
        let (lower, upper) = sum.cast_unsigned().widen();
        (lower + upper).reduce_sum()
    };
    let mut sum = 0;
    for y in rows {
        let (ours, theirs) = (reference.row(y), distorted.row(y));
        // Products of bytes cannot fill a lane within a row, so a wide error is taken as two.
        let (mut lows, mut mixed, mut highs) = (zero, zero, zero);
        for x in (0..reference.width).step_by(S::u16s::LEN) {
            let (a, b) = (reference.load(simd, ours, x), distorted.load(simd, theirs, x));
            if size_of::<T>() == 1 {
                let error = (a - b).cast_signed();
                lows += error.pairwise_dot_product(error);
            } else {
                let error = a.max(b) - a.min(b);
                let (low, high) = ((error & 0xff).cast_signed(), (error >> 8).cast_signed());
                lows = simd.dot_add(lows, low, low);
                mixed = simd.dot_add(mixed, low, high);
                highs = simd.dot_add(highs, high, high);
            }
        }
        sum += total(lows) + (total(mixed) << 9) + (total(highs) << 16);
    }
    sum
}
