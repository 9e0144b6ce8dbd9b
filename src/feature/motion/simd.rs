//! The blurred difference, a row at a time.
//!
//! Differences are filtered down the columns as 16-bit lanes. That leaves the even and the odd
//! columns in separate vectors, and they stay apart, as only their sum is wanted.

use std::ops::Range;

use super::{RADIUS, TAPS};
use crate::feature::border::mirror;
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Plane, Result, Sample};

/// Room around a blurred row for its mirrored border, which keeps the row aligned.
const MARGIN: usize = 16;
/// The sum of two differences of this depth fits a lane. Deeper samples are filtered in two parts.
const NARROW_DEPTH: u32 = 14;
const LOW_BITS: u32 = 16 - NARROW_DEPTH;

/// The differences under the vertical filter, the oldest first.
type Ring = [Buffer<i16>; TAPS.len()];

pub(in crate::feature) struct Rows {
    /// Whole differences; or their high part, then that of the low bits.
    rings: [Ring; 2],
    /// The even columns and the odd ones, after the vertical filter.
    blurred: [Buffer<i32>; 2],
}

impl Rows {
    pub fn new(width: usize) -> Result<Self> {
        let width = width.next_multiple_of(32);
        let (row, half) = (|| Buffer::zeroed(width), || Buffer::zeroed(width / 2 + 2 * MARGIN));
        let ring = || Ok::<_, crate::Error>([row()?, row()?, row()?, row()?, row()?]);
        Ok(Self { rings: [ring()?, ring()?], blurred: [half()?, half()?] })
    }

    #[simd]
    fn subtract<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        planes: [Plane<T>; 2],
        y: usize,
        split: bool,
    ) {
        let [high, low] = self.rings.each_mut().map(|ring| {
            ring.rotate_left(1);
            &mut ring[TAPS.len() - 1][..]
        });
        let ([earlier, current], rows) = (planes, planes.map(|plane| plane.row(y)));
        for x in (0..current.width).step_by(S::u16s::LEN) {
            // The earlier picture has left the cache by now.
            for (row, plane) in rows.iter().zip(&planes) {
                prefetch(row.as_ptr().wrapping_add(x + 2 * plane.stride));
            }
            let (mut a, mut b) = (earlier.load(simd, rows[0], x), current.load(simd, rows[1], x));
            if size_of::<T>() == 2 && split {
                let mask = (1 << LOW_BITS) - 1;
                store(((a & mask) - (b & mask)).cast_signed(), low, x);
                (a, b) = (a >> LOW_BITS, b >> LOW_BITS);
            }
            store((a - b).cast_signed(), high, x);
        }
    }

    #[simd]
    fn blur_down<S: Vector>(&mut self, simd: S, width: usize, depth: u32) {
        let len = width.next_multiple_of(S::u16s::LEN);
        let [high, low] = self.rings.each_ref().map(|ring| ring.each_ref().map(|row| &row[..len]));
        let [even, odd] = self.blurred.each_mut().map(|row| &mut row[MARGIN..][..len / 2]);
        let half = S::i32s::splat(simd, 1 << (depth - 1));
        for x in (0..len / S::u16s::LEN).map(|index| index * S::u16s::LEN) {
            let (sums, shift) = if depth <= NARROW_DEPTH {
                (add_columns(simd, [half; 2], high, x), depth)
            } else {
                let [even, odd] = add_columns(simd, [half; 2], low, x);
                (add_columns(simd, [even >> LOW_BITS, odd >> LOW_BITS], high, x), depth - LOW_BITS)
            };
            store(sums[0] >> shift, even, x / 2);
            store(sums[1] >> shift, odd, x / 2);
        }
        for beyond in [-2, -1, width as isize, width as isize + 1] {
            let (from, to) =
                (2 * MARGIN + mirror(beyond, width), (2 * MARGIN).wrapping_add_signed(beyond));
            self.blurred[to % 2][to / 2] = self.blurred[from % 2][from / 2];
        }
    }

    #[simd]
    fn sum_across<S: Vector>(&self, simd: S, width: usize) -> u32 {
        let lanes = S::i32s::LEN;
        let [even, odd] = self.blurred.each_ref().map(|row| row[MARGIN - 1..].windows(lanes + 2));
        let (columns, mut sum) =
            (S::i32s::from_fn(simd, |i| 2 * i as i32), S::i32s::splat(simd, 0));
        let pairs = even.step_by(lanes).zip(odd.step_by(lanes));
        for (left, (even, odd)) in (1..=width).rev().step_by(2 * lanes).zip(pairs) {
            let (e, o) = (neighbours(simd, even), neighbours(simd, odd));
            let mut blurred = [
                blur::<S>([e[0], o[0], e[1], o[1], e[2]]),
                blur::<S>([o[0], e[1], o[1], e[2], o[2]]),
            ];
            if left < 2 * lanes {
                blurred[0] &= columns.simd_lt(left as i32).to_vector();
                blurred[1] &= columns.simd_lt(left as i32 - 1).to_vector();
            }
            sum += blurred[0].abs() + blurred[1].abs();
        }
        sum.cast_unsigned().reduce_sum()
    }
}

/// Adds the filter's sums for the even and the odd columns from `x`.
#[inline(always)]
fn add_columns<S: Vector>(
    simd: S,
    mut sums: [S::i32s; 2],
    rows: [&[i16]; 5],
    x: usize,
) -> [S::i32s; 2] {
    for (row, &tap) in TAPS.iter().enumerate().take(RADIUS + 1) {
        let mut values: S::i16s = load(simd, rows[row], x);
        if row < RADIUS {
            values += load::<S, S::i16s>(simd, rows[2 * RADIUS - row], x);
        }
        sums[0] = simd.dot_add(sums[0], values, S::i32s::splat(simd, tap).bitcast());
        sums[1] = simd.dot_add(sums[1], values, S::i32s::splat(simd, tap << 16).bitcast());
    }
    sums
}

#[inline(always)]
fn neighbours<S: Vector>(simd: S, values: &[i32]) -> [S::i32s; 3] {
    [load(simd, values, 0), load(simd, values, 1), load(simd, values, 2)]
}

/// The exact sum needs 33 bits. Only the outer tap is odd, so half the sum loses nothing that
/// survives the rounding.
#[inline(always)]
fn blur<S: Vector>([a, b, c, d, e]: [S::i32s; 5]) -> S::i32s {
    let outer = ((a + e) * TAPS[0]) >> 1;
    (outer + (b + d) * (TAPS[1] / 2) + c * (TAPS[2] / 2) + (1 << 14)) >> 15
}

pub(super) fn sad<S: Vector, T: Sample>(
    simd: S,
    planes: [Plane<T>; 2],
    depth: u32,
    band: Range<usize>,
    rows: &mut Rows,
) -> u64 {
    let (Plane { width, height, .. }, mut sum) = (planes[0], 0);
    for y in band.start as isize - RADIUS as isize..(band.end + RADIUS) as isize {
        rows.subtract(simd, planes, mirror(y, height), depth > NARROW_DEPTH);
        if y >= (band.start + RADIUS) as isize {
            rows.blur_down(simd, width, depth);
            sum += u64::from(rows.sum_across(simd, width));
        }
    }
    sum
}
