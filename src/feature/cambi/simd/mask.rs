//! The rows of the first scale: 10-bit levels, marked where the mask leaves them out.

use super::super::pyramid::{MASK_SIDE, Pyramid};
use super::{UNMASKED, halve, padded};
use crate::memory::{Buffer, CACHE_LINE};
use crate::simd::*;
use crate::{Plane, Result, Sample};

const RADIUS: usize = MASK_SIDE / 2;
/// A row's mask needs the flatness of `RADIUS` rows below it, and that needs one more.
const LAG: usize = RADIUS + 1;
const PREFETCH_ROWS: usize = 2;

pub(super) struct Mask {
    rows_read: usize,
    /// The latest rows of levels, the newest last. Each repeats its last pixel.
    levels: [Buffer<u16>; LAG + 1],
    /// A row before it is smoothed or halved.
    spare: Buffer<u16>,
    /// The sum of each pixel and its right neighbour, in the row that smoothing read last.
    pair_sums: Buffer<u16>,
    /// Whether each column was flat in the latest rows, a bit a row.
    history: Buffer<u8>,
    /// How many of those rows it was flat in, between margins of zeros.
    column_counts: Buffer<u8>,
}

impl Mask {
    pub fn new(width: usize) -> Result<Self> {
        let row = || Buffer::zeroed(padded(width));
        Ok(Self {
            rows_read: 0,
            levels: [row()?, row()?, row()?, row()?, row()?],
            spare: row()?,
            pair_sums: row()?,
            history: Buffer::zeroed(padded(width))?,
            column_counts: Buffer::zeroed(CACHE_LINE + padded(width))?,
        })
    }

    pub fn restart(&mut self) {
        self.rows_read = 0;
        self.history.fill(0);
    }

    /// Row `y` of the first scale. Rows are asked for in order.
    pub fn row<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        pyramid: &Pyramid,
        luma: &Plane<T>,
        y: usize,
        out: &mut [u16],
    ) {
        while self.rows_read <= (y << u32::from(pyramid.halved)) + LAG {
            self.read_row(simd, pyramid, luma);
        }
        count_columns(simd, &self.history, pyramid.width, &mut self.column_counts[CACHE_LINE..]);
        let counts = &self.column_counts[CACHE_LINE - RADIUS..];
        if pyramid.halved {
            mark(simd, pyramid, &self.levels[0], counts, &mut self.spare);
            halve(simd, &self.spare, pyramid.width, out);
        } else {
            mark(simd, pyramid, &self.levels[0], counts, out);
        }
    }

    fn read_row<S: Vector, T: Sample>(&mut self, simd: S, pyramid: &Pyramid, luma: &Plane<T>) {
        let (y, width) = (self.rows_read, pyramid.width);
        self.rows_read += 1;
        self.levels.rotate_left(1);
        let [.., above, newest] = &mut self.levels;
        if pyramid.smoothed {
            for source in if y == 0 { 0 } else { y + 1 }..=y + 1 {
                convert(simd, pyramid, luma, source, &mut self.spare);
                self.spare[width] = self.spare[width - 1];
                smooth(simd, &self.spare, width, &mut self.pair_sums, newest);
            }
        } else {
            convert(simd, pyramid, luma, y, newest);
        }
        newest[width] = newest[width - 1];
        let inside = (1..=pyramid.height).contains(&y);
        note_flatness(simd, [above, newest], width, inside, &mut self.history);
    }
}

/// The levels of row `y`. The last row repeats.
#[simd]
fn convert<S: Vector, T: Sample>(
    simd: S,
    pyramid: &Pyramid,
    luma: &Plane<T>,
    y: usize,
    out: &mut [u16],
) {
    let (y, lanes) = (y.min(pyramid.height - 1), S::u16s::LEN);
    let whole = if pyramid.picks.is_some() { 0 } else { pyramid.width / lanes * lanes };
    if whole > 0 {
        let (up, down) = pyramid.shifts();
        for (samples, out) in luma.row(y).chunks_exact(lanes).zip(out.chunks_exact_mut(lanes)) {
            prefetch(samples.as_ptr().wrapping_add(PREFETCH_ROWS * luma.stride));
            (((luma.widen(simd, samples) << up >> down) + 1) >> 1).store_slice(out);
        }
    }
    for (x, level) in (whole..).zip(&mut out[whole..pyramid.width]) {
        *level = pyramid.level(luma, x, y);
    }
}

#[simd]
fn smooth<S: Vector>(simd: S, row: &[u16], width: usize, pair_sums: &mut [u16], out: &mut [u16]) {
    let lanes = S::u16s::LEN;
    let targets = pair_sums.chunks_exact_mut(lanes).zip(out.chunks_exact_mut(lanes));
    for (row, (above, out)) in
        row.windows(lanes + 1).step_by(lanes).zip(targets).take(width.div_ceil(lanes))
    {
        let pairs = load::<S, S::u16s>(simd, row, 0) + load::<S, S::u16s>(simd, row, 1);
        ((pairs + load::<S, S::u16s>(simd, above, 0)) >> 2).store_slice(out);
        pairs.store_slice(above);
    }
}

#[inline(always)]
fn is_flat<S: Vector>(simd: S, row: &[u16], below: &[u16], x: usize) -> S::mask16s {
    let level: S::u16s = load(simd, row, x);
    let [right, below]: [S::u16s; 2] = [load(simd, row, x + 1), load(simd, below, x)];
    ((level ^ right) | (level ^ below)).simd_eq(0)
}

/// Shifts a bit for each pixel of `row` into `history`. No pixel is flat outside the picture.
#[simd]
fn note_flatness<S: Vector>(
    simd: S,
    [row, below]: [&[u16]; 2],
    width: usize,
    inside: bool,
    history: &mut [u8],
) {
    let lanes = S::u8s::LEN;
    let rows = row.windows(lanes + 1).step_by(lanes).zip(below.chunks_exact(lanes));
    for ((row, below), history) in
        rows.zip(history.chunks_exact_mut(lanes)).take(width.div_ceil(lanes))
    {
        let flat = is_flat(simd, row, below, 0).narrow(is_flat(simd, row, below, lanes / 2));
        let bits: S::u8s = load(simd, history, 0);
        let flat: S::u8s = flat.to_vector().cast_unsigned();
        (bits + bits + (flat & u8::from(inside))).store_slice(history);
    }
}

#[simd]
fn count_columns<S: Vector>(simd: S, history: &[u8], width: usize, counts: &mut [u8]) {
    let lanes = S::u8s::LEN;
    let columns = history.chunks_exact(lanes).zip(counts.chunks_exact_mut(lanes));
    for (history, counts) in columns.take(width.div_ceil(lanes)) {
        let bits = S::u8s::from_slice(simd, history) & ((1 << MASK_SIDE) - 1);
        bits.count_ones().store_slice(counts);
    }
    counts[width..][..RADIUS].fill(0);
}

/// Copies `levels`, marking those with too few flat pixels around them.
#[simd]
fn mark<S: Vector>(simd: S, pyramid: &Pyramid, levels: &[u16], counts: &[u8], out: &mut [u16]) {
    let (lanes, half) = (S::u8s::LEN, S::u16s::LEN);
    let rows = counts.windows(lanes + 2 * RADIUS).step_by(lanes).zip(levels.chunks_exact(lanes));
    for ((counts, levels), out) in
        rows.zip(out.chunks_exact_mut(lanes)).take(pyramid.width.div_ceil(lanes))
    {
        let mut count: S::u8s = load(simd, counts, 0);
        for column in 1..MASK_SIDE {
            count += load::<S, S::u8s>(simd, counts, column);
        }
        let (low, high) = count.cast_signed().simd_gt(pyramid.flatness as i8).widen();
        for (masked, at) in [(low, 0), (high, half)] {
            let level: S::u16s = load(simd, levels, at);
            store(masked.select(level, level | UNMASKED), out, at);
        }
    }
}
