//! The samples and products under the window, in the form that dot products down a column take.

use std::ops::Range;
use std::slice::ChunksExact;

use super::filter::{BIAS, lower_halves, plane, reach, upper_halves};
use super::source::{MARGIN, Source};
use super::{PITCH, STEP};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Result, Sample};

const LINE: usize = MARGIN + PITCH;

/// The latest pairs of rows.
///
/// It is a series of blocks, each as wide as a vector of 16-bit lanes, with a slot for each pair of
/// rows. A slot has two vectors for each plane: the even columns and the odd ones, with a column's
/// two rows side by side.
pub(super) struct Ring {
    memory: Buffer<u16>,
    /// How many pairs have come in.
    pushed: usize,
    /// The two rows of both pictures that are on their way in.
    lines: Buffer<u16>,
}

const fn slots(scale: usize) -> usize {
    reach(scale) + STEP / 2
}

const fn slot_len<S: Vector, T>() -> usize {
    2 * S::u16s::LEN * if size_of::<T>() == 1 { plane::LOWER } else { plane::COUNT }
}

/// Where each slot starts in a block, the oldest first.
pub(super) struct Starts([usize; slots(0)]);

impl Starts {
    #[inline(always)]
    pub fn load<S: Vector>(&self, simd: S, block: &[u16], pair: usize, vector: usize) -> S::u16s {
        load(simd, block, self.0[pair] + vector * S::u16s::LEN)
    }
}

impl Ring {
    pub fn new(strip: usize) -> Result<Self> {
        let columns = (strip + 2 * reach(0)).next_multiple_of(32);
        let memory = Buffer::zeroed(slots(0) * 2 * plane::COUNT * columns)?;
        Ok(Self { memory, pushed: 0, lines: Buffer::zeroed(4 * LINE)? })
    }

    /// Replaces the oldest pair with rows `y` and `y + 1`.
    #[simd]
    pub fn push<S: Vector, T: Sample, const SCALE: usize>(
        &mut self,
        simd: S,
        source: &Source<T>,
        strip: Range<usize>,
        y: isize,
    ) {
        let (lines, len) = (&mut self.lines[..4 * LINE], slot_len::<S, T>());
        for (index, line) in lines.chunks_exact_mut(LINE).enumerate() {
            source.read(simd, (index / 2, y + index as isize % 2), &strip, reach(SCALE), line);
        }
        let oldest = self.pushed % slots(SCALE) * len;
        self.pushed += 1;
        let starts = (0..strip.len() + 2 * reach(SCALE)).step_by(S::u16s::LEN);
        for (x, block) in starts.zip(self.memory.chunks_exact_mut(slots(SCALE) * len)) {
            let (lines, slot) =
                (&lines[MARGIN + x..][..3 * LINE + S::u16s::LEN], &mut block[oldest..][..len]);
            let reference = two_rows(simd, lines);
            let distorted = two_rows(simd, &lines[2 * LINE..]);
            let even = [lower_halves(simd, reference), lower_halves(simd, distorted)];
            let odd = [upper_halves(simd, reference), upper_halves(simd, distorted)];
            store_planes::<S, T>(simd, even, slot);
            store_planes::<S, T>(simd, odd, &mut slot[S::u16s::LEN..]);
        }
    }

    /// The blocks of a strip of `width`, and where their slots are.
    #[inline(always)]
    pub fn blocks<S: Vector, T, const SCALE: usize>(
        &self,
        width: usize,
    ) -> (ChunksExact<'_, u16>, Starts) {
        let (len, mut starts) = (slot_len::<S, T>(), [0; slots(0)]);
        for (age, start) in starts.iter_mut().enumerate() {
            *start = (self.pushed + age) % slots(SCALE) * len;
        }
        let (count, block) =
            ((width + 2 * reach(SCALE)).div_ceil(S::u16s::LEN), slots(SCALE) * len);
        (self.memory[..count * block].chunks_exact(block), Starts(starts))
    }
}

#[inline(always)]
fn two_rows<S: Vector>(simd: S, lines: &[u16]) -> [S::u32s; 2] {
    [load::<S, S::u16s>(simd, lines, 0).bitcast(), load::<S, S::u16s>(simd, lines, LINE).bitcast()]
}

#[inline(always)]
fn store_planes<S: Vector, T>(simd: S, [x, y]: [S::u16s; 2], slot: &mut [u16]) {
    let stride = 2 * S::u16s::LEN;
    store(x ^ BIAS, slot, plane::X * stride);
    store(y ^ BIAS, slot, plane::Y * stride);
    for (product, a, b) in [(plane::XX, x, x), (plane::YY, y, y), (plane::XY, x, y)] {
        store(simd.mul_high_u16(a, b) ^ BIAS, slot, (plane::UPPER + product) * stride);
        if size_of::<T>() == 2 {
            store((a * b) ^ BIAS, slot, (plane::LOWER + product) * stride);
        }
    }
}
