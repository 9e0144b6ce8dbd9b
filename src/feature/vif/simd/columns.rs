//! The means down each column of a tile.

use std::ops::Range;

use super::filter::*;
use super::products::{fetch_next_tile, slot_len, under_step};
use super::{STEP, TILE, WIDEST};
use crate::Result;
use crate::memory::Buffer;
use crate::simd::*;

/// The distance between lines of means. Column `x` of line `n` is at `n * pitch + x`, so a line
/// runs on over columns that the next one no longer needs, and only the latest tiles take up cache.
pub(super) const fn pitch<S: Vector>() -> usize {
    S::u16s::LEN + (2 * reach(0) + S::PAIR_GAP - 1).next_multiple_of(S::u16s::LEN)
}

/// Room for `count` such lines.
pub(super) fn lines(count: usize, width: usize) -> Result<Buffer<u16>> {
    Buffer::zeroed((count + 1) * 2 * WIDEST + width)
}

/// A line for each row and plane, with the columns in their own order.
pub(super) struct Columns(Buffer<u16>);

impl Columns {
    pub fn new(width: usize) -> Result<Self> {
        lines(TILE * plane::COUNT, width).map(Self)
    }

    /// The planes of each of `rows`, from `x` on.
    #[inline(always)]
    pub fn rows<S: Vector>(&self, x: usize, rows: Range<usize>) -> impl Iterator<Item = &[u16]> {
        let len = plane::COUNT * pitch::<S>();
        self.0[x..][rows.start * len..rows.end * len].chunks_exact(len)
    }

    /// Filters the steps of `tile` that hold `rows`.
    #[inline(always)]
    pub fn fill<S: Vector, T, const SCALE: usize, const LEADS: bool>(
        &mut self,
        simd: S,
        dots: impl Dots<S>,
        tile: &[u16],
        left: usize,
        rows: Range<usize>,
    ) {
        align_spills();
        let filter = const { Taps::<STEP>::new(SCALE, reach(SCALE), 1) }.on(simd, dots);
        let (pitch, row_len) = (pitch::<S>(), plane::COUNT * pitch::<S>());
        for row in rows.step_by(STEP) {
            let slots = under_step::<S, T, SCALE>(tile, row);
            let out = &mut self.0[left + row * row_len..][..STEP * row_len];
            for sample in plane::first(LEADS)..plane::UPPER {
                let means = filter.down::<T>(slots, sample, starting(simd, ROUNDED));
                for (row, &mean) in means.iter().enumerate() {
                    store(upper_halves(simd, mean), out, row * row_len + sample * pitch);
                }
            }
            for product in plane::first(LEADS)..plane::PRODUCTS {
                let part = row / STEP * plane::PRODUCTS + product;
                fetch_next_tile::<S, T, SCALE>(tile, part, TILE / STEP * plane::PRODUCTS);
                let (upper, lower) = (plane::UPPER + product, plane::LOWER + product);
                let mut means = starting(simd, 0);
                if size_of::<T>() == 2 {
                    let start = starting(simd, UNBIASED + ROUNDED);
                    means = filter.down::<T>(slots, lower, start);
                    for [even, odd] in &mut means {
                        (*even, *odd) = (*even >> 16, *odd >> 16);
                    }
                }
                means = filter.down::<T>(slots, upper, means);
                for (row, &mean) in means.iter().enumerate() {
                    store(upper_halves(simd, mean), out, row * row_len + upper * pitch);
                    store(lower_halves(simd, mean) ^ BIAS, out, row * row_len + lower * pitch);
                }
            }
        }
    }
}

impl<S: Vector, D: Dots<S>, const N: usize> Filter<S, D, N> {
    /// Adds one plane of `slots` to the two vectors of sums, for `N` rows.
    #[inline(always)]
    pub fn down<T>(
        self,
        slots: &[u16],
        plane: usize,
        sums: [[S::u32s; 2]; N],
    ) -> [[S::u32s; 2]; N] {
        self.apply(
            sums,
            #[inline(always)]
            |row, parity| {
                let at = row / 2 * slot_len::<S, T>() + (2 * plane + parity) * S::u16s::LEN;
                self.simd.paired(load(self.simd, slots, at))
            },
        )
    }

    /// The sums along each of `lines`, as the `N` outputs in each pair of columns.
    #[inline(always)]
    pub fn across<const M: usize>(
        self,
        values: &[u16],
        lines: [usize; M],
        sums: [S::u32s; M],
    ) -> [[S::u32s; M]; N] {
        self.apply(
            [sums; N],
            #[inline(always)]
            |column, series| {
                let inputs = load(self.simd, values, lines[series] * pitch::<S>() + column);
                if self.pairs_neighbours() { inputs } else { self.simd.paired(inputs) }
            },
        )
    }
}
