//! The mode filter, a row behind its input.

use super::{MAX_LANES, UNMASKED, padded};
use crate::Result;
use crate::memory::Buffer;
use crate::simd::*;

/// Room before an input row for its repeated first pixel, which keeps the row aligned.
const MARGIN: usize = MAX_LANES;

pub(super) struct ModeFilter {
    /// The row that is being filtered, and the one below it.
    input: [Buffer<u16>; 2],
    /// The mode across, of the row above it and of the row itself.
    across: [Buffer<u16>; 2],
    output: Buffer<u16>,
}

impl ModeFilter {
    pub fn new(width: usize) -> Result<Self> {
        let row = || Buffer::zeroed(MARGIN + padded(width));
        Ok(Self { input: [row()?, row()?], across: [row()?, row()?], output: row()? })
    }

    /// Where the next input row goes.
    pub fn next_row(&mut self) -> &mut [u16] {
        &mut self.input[1][MARGIN..]
    }

    /// Takes in row `y`, if there is one, and gives row `y - 1`, followed by unmasked pixels.
    pub fn advance<S: Vector>(
        &mut self,
        simd: S,
        width: usize,
        y: usize,
        height: usize,
    ) -> Option<&[u16]> {
        let [row, below] = &mut self.input;
        if y < height {
            below[MARGIN - 1] = below[MARGIN];
            below[MARGIN + width] = below[MARGIN + width - 1];
            let [above, across] = &mut self.across;
            let input = [&row[MARGIN..], &below[MARGIN - 1..]];
            filter(simd, input, width, above, across, &mut self.output);
            self.across.swap(0, 1);
        }
        if y == 1 || y == height {
            self.output[..width].copy_from_slice(&row[MARGIN..][..width]);
        }
        self.input.swap(0, 1);
        self.output[width..][..MAX_LANES].fill(UNMASKED);
        (1..=height).contains(&y).then_some(&self.output)
    }
}

/// The commonest of three, or else the least.
#[inline(always)]
fn mode<S: Vector>(a: S::u16s, b: S::u16s, c: S::u16s) -> S::u16s {
    let (low, high) = (a.min(b), a.max(b));
    let middle = low.max(high.min(c));
    middle.simd_eq(high.max(c)).select(middle, low.min(c))
}

/// Filters `row`, and replaces `above` with the mode across of `below`, which starts a pixel early.
#[simd]
fn filter<S: Vector>(
    simd: S,
    [row, below]: [&[u16]; 2],
    width: usize,
    above: &mut [u16],
    across: &[u16],
    out: &mut [u16],
) {
    let lanes = S::u16s::LEN;
    let input = row.chunks_exact(lanes).zip(below.windows(lanes + 2).step_by(lanes));
    let modes = above.chunks_exact_mut(lanes).zip(across.chunks_exact(lanes));
    let columns = input.zip(modes).zip(out.chunks_exact_mut(lanes)).take(width.div_ceil(lanes));
    for (((row, below), (above, across)), out) in columns {
        let [left, centre, right]: [S::u16s; 3] =
            [load(simd, below, 0), load(simd, below, 1), load(simd, below, 2)];
        let below = mode::<S>(left & !UNMASKED, centre & !UNMASKED, right & !UNMASKED);
        let level = mode::<S>(load(simd, above, 0), load(simd, across, 0), below);
        (level | (load::<S, S::u16s>(simd, row, 0) & UNMASKED)).store_slice(out);
        below.store_slice(above);
    }
}
