//! The definition of the blurred difference.

use super::{RADIUS, TAPS};
use crate::extractor::border::mirror;
use crate::{Plane, Sample};

/// Blurs the `len` values about `centre`, and rounds away `shift` bits.
fn blur(centre: usize, len: usize, shift: u32, value: impl Fn(usize) -> i64) -> i64 {
    let first = centre as isize - RADIUS as isize;
    let terms = TAPS.iter().zip(first..).map(|(&tap, i)| i64::from(tap) * value(mirror(i, len)));
    (terms.sum::<i64>() + (1 << (shift - 1))) >> shift
}

pub(super) fn sad<T: Sample>([earlier, current]: [Plane<T>; 2], depth: u32) -> u64 {
    let (width, height) = (current.width, current.height);
    let difference = |x, y| i64::from(earlier.at(x, y)) - i64::from(current.at(x, y));
    let row_sum = |y| {
        let down: Vec<_> =
            (0..width).map(|x| blur(y, height, depth, |y| difference(x, y))).collect();
        (0..width).map(|x| blur(x, width, 16, |x| down[x]).unsigned_abs()).sum::<u64>()
    };
    (0..height).map(row_sum).sum()
}
