//! The blurred difference, a row at a time.

use std::ops::Range;

use super::{RADIUS, TAPS};
use crate::feature::border::{mirror, mirror_margins};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Plane, Result, Sample};

/// Room before a row for its mirrored border, which keeps the row aligned.
const MARGIN: usize = 16;

pub(in crate::feature) struct Rows {
    /// A ring of the differences under the vertical filter.
    differences: [Buffer<i32>; TAPS.len()],
    blurred: Buffer<i32>,
}

impl Rows {
    pub fn new(width: usize) -> Result<Self> {
        let row = || Buffer::zeroed(width.next_multiple_of(32) + 2 * MARGIN);
        Ok(Self { differences: [row()?, row()?, row()?, row()?, row()?], blurred: row()? })
    }
}

/// The exact sum needs 33 bits. Only the outer tap is odd, so half the sum loses nothing that
/// survives the rounding.
#[inline(always)]
fn blur<S: Vector>([a, b, c, d, e]: [S::i32s; 5], shift: u32) -> S::i32s {
    let half = ((a + e) * TAPS[0]) >> 1;
    (half + (b + d) * (TAPS[1] / 2) + c * (TAPS[2] / 2) + (1 << (shift - 2))) >> (shift - 1)
}

#[simd]
pub(super) fn sad<S: Vector, T: Sample>(
    simd: S,
    [earlier, current]: [Plane<T>; 2],
    depth: u32,
    rows: Range<usize>,
    scratch: &mut Rows,
) -> u64 {
    let (width, lanes) = (current.width, S::i32s::LEN);
    let mut sum = 0;
    for y in rows.start as isize - RADIUS as isize..(rows.end + RADIUS) as isize {
        scratch.differences.rotate_left(1);
        let source = mirror(y, current.height);
        let (before, after) = (earlier.row(source), current.row(source));
        let newest = &mut scratch.differences[4][..];
        for x in (0..width).step_by(2 * lanes) {
            let before = earlier.load(simd, before, x).widen();
            let after = current.load(simd, after, x).widen();
            store((before.0 - after.0).cast_signed(), newest, x);
            store((before.1 - after.1).cast_signed(), newest, x + lanes);
        }
        if y < (rows.start + RADIUS) as isize {
            continue;
        }
        let [a, b, c, d, e] = scratch.differences.each_ref().map(|row| &row[..]);
        let blurred = &mut scratch.blurred[..];
        for x in (0..width).step_by(lanes) {
            let column = [
                load(simd, a, x),
                load(simd, b, x),
                load(simd, c, x),
                load(simd, d, x),
                load(simd, e, x),
            ];
            store(blur::<S>(column, depth), blurred, MARGIN + x);
        }
        mirror_margins(blurred, MARGIN, width, RADIUS);
        let lane = S::i32s::from_fn(simd, |lane| lane as i32);
        let mut row_sum = S::i32s::splat(simd, 0);
        for x in (0..width).step_by(lanes) {
            let w = &blurred[MARGIN + x - RADIUS..][..lanes + 2 * RADIUS];
            let taps = [
                load(simd, w, 0),
                load(simd, w, 1),
                load(simd, w, 2),
                load(simd, w, 3),
                load(simd, w, 4),
            ];
            let inside = lane.simd_lt((width - x) as i32);
            row_sum += blur::<S>(taps, 16).abs() & inside.to_vector();
        }
        sum += u64::from(row_sum.cast_unsigned().reduce_sum());
    }
    sum
}
