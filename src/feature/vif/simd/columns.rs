//! The means down each column, for the rows of one step.

use super::filter::*;
use super::ring::{Block, Ring};
use super::{PITCH, STEP};
use crate::Result;
use crate::memory::Buffer;
use crate::simd::*;

/// The length of a row with all its planes.
const ROW: usize = plane::COUNT * PITCH;

/// For each row and plane, the columns in their own order.
pub(super) struct Columns(pub Buffer<u16>);

impl Columns {
    pub fn new() -> Result<Self> {
        Buffer::zeroed(STEP * ROW).map(Self)
    }

    pub fn row(&self, row: usize) -> &[u16] {
        &self.0[row * ROW..][..ROW]
    }

    /// Filters the ring for a strip of `width`.
    #[simd]
    pub fn fill<S: Vector, T, const SCALE: usize>(&mut self, simd: S, ring: &Ring, width: usize) {
        let taps = const { Taps::<STEP>::new(SCALE, reach(SCALE), 1) };
        for x in (0..width + 2 * reach(SCALE)).step_by(S::u16s::LEN) {
            let block = ring.block::<S, T, SCALE>(x);
            let out = &mut self.0[x..][..STEP * ROW - PITCH + S::u16s::LEN];
            for sample in [plane::X, plane::Y] {
                let means = down(simd, taps, &block, sample, starting(simd, ROUNDED));
                for (row, &mean) in means.iter().enumerate() {
                    store(upper_halves::<S>(mean), out, row * ROW + sample * PITCH);
                }
            }
            for product in [plane::XX, plane::YY, plane::XY] {
                let (upper, lower) = (plane::UPPER + product, plane::LOWER + product);
                let mut means = starting(simd, 0);
                if size_of::<T>() == 2 {
                    means = down(simd, taps, &block, lower, starting(simd, UNBIASED + ROUNDED));
                    for [even, odd] in &mut means {
                        (*even, *odd) = (*even >> 16, *odd >> 16);
                    }
                }
                for (row, &mean) in down(simd, taps, &block, upper, means).iter().enumerate() {
                    store(upper_halves::<S>(mean), out, row * ROW + upper * PITCH);
                    store(lower_halves::<S>(mean) ^ BIAS, out, row * ROW + lower * PITCH);
                }
            }
        }
    }
}

/// Adds one plane of a block to the sums of its even and odd columns, for `N` rows.
#[inline(always)]
pub(super) fn down<S: Vector, const N: usize>(
    simd: S,
    taps: Taps<N>,
    block: &Block,
    plane: usize,
    sums: [[S::u32s; 2]; N],
) -> [[S::u32s; 2]; N] {
    taps.apply(
        simd,
        sums,
        #[inline(always)]
        |pair, parity| block.load(simd, plane, pair, parity),
    )
}

/// The sums along a row from each of `starts`, as the `N` outputs in each pair of columns.
#[inline(always)]
pub(super) fn across<S: Vector, const N: usize, const M: usize>(
    simd: S,
    taps: Taps<N>,
    values: &[u16],
    starts: [usize; M],
    sums: [S::u32s; M],
) -> [[S::u32s; M]; N] {
    taps.apply(
        simd,
        [sums; N],
        #[inline(always)]
        |pair, series| load(simd, values, starts[series] + 2 * pair),
    )
}
