//! The samples and products under the window, in the form that dot products down a column take.

use std::ops::Range;

use super::filter::{BIAS, lower_halves, plane, reach, upper_halves};
use super::source::{MARGIN, Source};
use super::{PITCH, STEP};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Result, Sample};

const SLOTS: usize = reach(0) + STEP / 2;
const LINE: usize = MARGIN + PITCH;

/// The latest pairs of rows, the oldest first.
///
/// A slot is a series of blocks, each as wide as a vector of 16-bit lanes. A block has two vectors
/// for each plane: the even columns and the odd ones, with a column's two rows side by side.
pub(super) struct Ring {
    memory: Buffer<u16>,
    /// Where each slot starts.
    slots: [usize; SLOTS],
    /// The two rows of both pictures that are on their way in.
    lines: Buffer<u16>,
}

/// The length of a block.
#[inline(always)]
const fn block_len<S: Vector, T>() -> usize {
    2 * S::u16s::LEN * if size_of::<T>() == 1 { plane::LOWER } else { plane::COUNT }
}

/// One block of each slot.
pub(super) struct Block<'a>([&'a [u16]; SLOTS]);

impl Block<'_> {
    #[inline(always)]
    pub fn load<S: Vector>(&self, simd: S, plane: usize, pair: usize, parity: usize) -> S::u16s {
        load(simd, self.0[pair], (2 * plane + parity) * S::u16s::LEN)
    }
}

impl Ring {
    pub fn new(strip: usize) -> Result<Self> {
        // An odd number of cache lines keeps the slots in different sets of the cache.
        let slot = 2 * plane::COUNT * (strip + 2 * reach(0)).next_multiple_of(32) + 32;
        let slots = std::array::from_fn(|index| index * slot);
        Ok(Self { memory: Buffer::zeroed(SLOTS * slot)?, slots, lines: Buffer::zeroed(4 * LINE)? })
    }

    /// Replaces the oldest pair with rows `y` and `y + 1`.
    #[simd]
    pub fn push<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        source: &Source<T>,
        strip: Range<usize>,
        y: isize,
        reach: usize,
    ) {
        let lines = &mut self.lines[..4 * LINE];
        for (index, line) in lines.chunks_exact_mut(LINE).enumerate() {
            source.read(simd, (index / 2, y + index as isize % 2), &strip, reach, line);
        }
        let slots = &mut self.slots[..reach + STEP / 2];
        slots.rotate_left(1);
        let newest = &mut self.memory[slots[slots.len() - 1]..];
        let starts = (0..strip.len() + 2 * reach).step_by(S::u16s::LEN);
        for (x, block) in starts.zip(newest.chunks_exact_mut(block_len::<S, T>())) {
            let lines = &lines[MARGIN + x..][..3 * LINE + S::u16s::LEN];
            let reference = two_rows(simd, lines);
            let distorted = two_rows(simd, &lines[2 * LINE..]);
            let even = [lower_halves::<S>(reference), lower_halves::<S>(distorted)];
            let odd = [upper_halves::<S>(reference), upper_halves::<S>(distorted)];
            store_planes::<S, T>(simd, even, block);
            store_planes::<S, T>(simd, odd, &mut block[S::u16s::LEN..]);
        }
    }

    /// The block that starts `x` columns into the slots.
    #[inline(always)]
    pub fn block<S: Vector, T, const SCALE: usize>(&self, x: usize) -> Block<'_> {
        let len = block_len::<S, T>();
        let (memory, mut slots) = (&self.memory[x / S::u16s::LEN * len..], [&[][..]; SLOTS]);
        for (slot, &start) in slots.iter_mut().zip(&self.slots[..reach(SCALE) + STEP / 2]) {
            *slot = &memory[start..][..len];
        }
        Block(slots)
    }
}

#[inline(always)]
fn two_rows<S: Vector>(simd: S, lines: &[u16]) -> [S::u32s; 2] {
    [load::<S, S::u16s>(simd, lines, 0).bitcast(), load::<S, S::u16s>(simd, lines, LINE).bitcast()]
}

#[inline(always)]
fn store_planes<S: Vector, T>(simd: S, [x, y]: [S::u16s; 2], block: &mut [u16]) {
    let stride = 2 * S::u16s::LEN;
    store(x ^ BIAS, block, plane::X * stride);
    store(y ^ BIAS, block, plane::Y * stride);
    for (product, a, b) in [(plane::XX, x, x), (plane::YY, y, y), (plane::XY, x, y)] {
        store(simd.mul_high_u16(a, b) ^ BIAS, block, (plane::UPPER + product) * stride);
        if size_of::<T>() == 2 {
            store((a * b) ^ BIAS, block, (plane::LOWER + product) * stride);
        }
    }
}
