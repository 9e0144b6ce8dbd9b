//! The blurred difference, a row at a time, in 16-bit dot products.
//!
//! After the vertical filter a value has 17 bits. It is kept as two signed digits, `65536 * high +
//! low`. The high one is zero unless a sample has moved by half the range, so it is mostly skipped.

use std::ops::Range;

use super::{RADIUS, TAPS};
use crate::extractor::border::{Border, mirror};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Plane, Result, Sample};

/// Room around a blurred row for its mirrored border, which keeps the row aligned.
const MARGIN: usize = 32;
/// The sum of two differences of this depth fits a lane. Deeper samples are filtered in two parts.
const NARROW_DEPTH: u32 = 14;
const LOW_BITS: u32 = 16 - NARROW_DEPTH;

pub(in crate::feature) struct Rows {
    /// The four latest rows, side by side for each vector of columns. The first ring has whole
    /// differences, unless the second has those of the low bits.
    rings: [Buffer<i16>; 2],
    /// The slot of the oldest row in the rings.
    oldest: usize,
    /// The low and the high digits after the vertical filter.
    digits: [Buffer<i16>; 2],
}

impl Rows {
    pub fn new(width: usize) -> Result<Self> {
        let width = width.next_multiple_of(32);
        let ring = || Buffer::zeroed(2 * RADIUS * width);
        let row = || Buffer::zeroed(width + 2 * MARGIN);
        Ok(Self { rings: [ring()?, ring()?], oldest: 0, digits: [row()?, row()?] })
    }

    /// Takes in row `y`, and blurs about the row `RADIUS` before it.
    #[simd]
    fn blur_down<S: Vector, T: Sample, const SPLIT: bool>(
        &mut self,
        simd: S,
        [earlier, current]: [Plane<T>; 2],
        y: usize,
        depth: u32,
    ) {
        let (lanes, oldest, rows) = (S::i16s::LEN, self.oldest, [earlier.row(y), current.row(y)]);
        self.oldest = (oldest + 1) % (2 * RADIUS);
        let ([upper, lower], [low, high]) = (&mut self.rings, &mut self.digits);
        let rings = upper.chunks_exact_mut(2 * RADIUS * lanes);
        let rings = rings.zip(lower.chunks_exact_mut(2 * RADIUS * lanes));
        let digits =
            low[MARGIN..].chunks_exact_mut(lanes).zip(high[MARGIN..].chunks_exact_mut(lanes));
        let half = [S::i32s::splat(simd, 1 << (depth - 1)); 2];
        let shift: S::i32s = shift_counts(simd, (depth - if SPLIT { LOW_BITS } else { 0 }) as i32);
        for (x, ((upper, lower), (low, high))) in
            (0..current.width).step_by(lanes).zip(rings.zip(digits))
        {
            // The earlier picture has left the cache by now.
            prefetch(rows[0].as_ptr().wrapping_add(x + 2 * earlier.stride));
            prefetch(rows[1].as_ptr().wrapping_add(x + 2 * current.stride));
            let (a, b) = (earlier.load(simd, rows[0], x), current.load(simd, rows[1], x));
            let sums = if SPLIT {
                let mask = (1 << LOW_BITS) - 1;
                let [even, odd] = add_columns(simd, half, lower, oldest, (a & mask) - (b & mask));
                let sums = [even >> LOW_BITS, odd >> LOW_BITS];
                add_columns(simd, sums, upper, oldest, (a >> LOW_BITS) - (b >> LOW_BITS))
            } else {
                add_columns(simd, half, upper, oldest, a - b)
            };
            let [first, second] = each!(part in 0, 1 => (sums[part] >> shift).cast_unsigned());
            let lower_half = simd.unpaired(simd.zip_halves::<false>(first, second)).cast_signed();
            let upper_half = simd.unpaired(simd.zip_halves::<true>(first, second)).cast_signed();
            let high_digit = upper_half - (lower_half >> 15);
            lower_half.store_slice(low);
            high_digit.store_slice(high);
        }
        for digits in &mut self.digits {
            Border::Mirror.fill_margins(digits, MARGIN, current.width, RADIUS);
        }
    }

    /// The sum of the magnitudes along the row.
    #[simd]
    fn sum_across<S: Vector>(&self, simd: S, width: usize) -> u32 {
        let (lanes, half) = (S::i16s::LEN, [S::i32s::splat(simd, 1 << 15); 2]);
        let len = width.next_multiple_of(lanes);
        let digits =
            each!(digit in 0, 1 => &self.digits[digit][MARGIN - RADIUS..][..len + 2 * RADIUS]);
        let mut sum = S::i32s::splat(simd, 0);
        for x in (0..len / lanes).map(|index| index * lanes) {
            let [low, high] = each!(digit in 0, 1 => &digits[digit][x..][..lanes + 2 * RADIUS]);
            let [even, odd] = add_rows(simd, half, low);
            let mut blurred = [even >> 16, odd >> 16];
            let ends: [S::i16s; 2] = [load(simd, high, 0), load(simd, high, 2 * RADIUS)];
            if !(ends[0] | ends[1]).simd_eq(0).all_true() {
                blurred = add_rows(simd, blurred, high);
            }
            if width - x < lanes {
                let inside = first_columns(simd, width - x);
                blurred = each!(parity in 0, 1 => blurred[parity] & inside[parity].to_vector());
            }
            sum += blurred[0].abs() + blurred[1].abs();
        }
        sum.cast_unsigned().reduce_sum()
    }
}

/// Adds the vertical filter's sums for the first and the second column of each pair. `newest`
/// replaces the oldest row of `ring`.
#[inline(always)]
fn add_columns<S: Vector>(
    simd: S,
    mut sums: [S::i32s; 2],
    ring: &mut [i16],
    oldest: usize,
    newest: S::u16s,
) -> [S::i32s; 2] {
    let slots = each!(age in 0, 1, 2, 3 => (oldest + age) % (2 * RADIUS) * S::i16s::LEN);
    let [a, b, c, d]: [S::i16s; 4] = each!(age in 0, 1, 2, 3 => load(simd, ring, slots[age]));
    store(newest.cast_signed(), ring, slots[0]);
    for (values, tap) in [a + newest.cast_signed(), b + d, c].into_iter().zip(TAPS) {
        let values = simd.paired(values.cast_unsigned()).cast_signed();
        let weights = [pair(simd, tap as i16, 0), pair(simd, 0, tap as i16)];
        sums = each!(parity in 0, 1 => simd.dot_add(sums[parity], values, weights[parity]));
    }
    sums
}

/// Adds the horizontal filter's sums for the even and the odd columns.
#[inline(always)]
fn add_rows<S: Vector>(simd: S, mut sums: [S::i32s; 2], values: &[i16]) -> [S::i32s; 2] {
    const PADDED: [i32; 7] = [0, TAPS[0], TAPS[1], TAPS[2], TAPS[3], TAPS[4], 0];
    for at in [0, 2, 4] {
        let values = load(simd, values, at);
        sums = each!(parity in 0, 1 => {
            let weights = pair(simd, PADDED[at + 1 - parity] as i16, PADDED[at + 2 - parity] as i16);
            simd.dot_add(sums[parity], values, weights)
        });
    }
    sums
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
        match size_of::<T>() == 2 && depth > NARROW_DEPTH {
            true => rows.blur_down::<S, T, true>(simd, planes, mirror(y, height), depth),
            false => rows.blur_down::<S, T, false>(simd, planes, mirror(y, height), depth),
        }
        if y >= (band.start + RADIUS) as isize {
            sum += u64::from(rows.sum_across(simd, width));
        }
    }
    sum
}
