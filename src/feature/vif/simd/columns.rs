//! The means down each column, for the rows of one step.

use super::filter::*;
use super::ring::{Ring, Starts};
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
        align_spills();
        let taps = const { Taps::<STEP>::new(SCALE, reach(SCALE), 1) };
        let (blocks, starts) = ring.blocks::<S, T, SCALE>(width);
        let (rows, lanes) = (&mut self.0[..STEP * ROW], S::u16s::LEN);
        for (x, block) in (0..PITCH / lanes).map(|index| index * lanes).zip(blocks) {
            let out = &mut rows[x..][..STEP * ROW - PITCH + lanes];
            for sample in plane::X..plane::UPPER {
                let means = down(simd, taps, (block, &starts), sample, starting(simd, ROUNDED));
                for (row, &mean) in means.iter().enumerate() {
                    store(upper_halves(simd, mean), out, row * ROW + sample * PITCH);
                }
            }
            for product in 0..plane::PRODUCTS {
                let (upper, lower) = (plane::UPPER + product, plane::LOWER + product);
                let mut means = starting(simd, 0);
                if size_of::<T>() == 2 {
                    let start = starting(simd, UNBIASED + ROUNDED);
                    means = down(simd, taps, (block, &starts), lower, start);
                    for [even, odd] in &mut means {
                        (*even, *odd) = (*even >> 16, *odd >> 16);
                    }
                }
                means = down(simd, taps, (block, &starts), upper, means);
                for (row, &mean) in means.iter().enumerate() {
                    store(upper_halves(simd, mean), out, row * ROW + upper * PITCH);
                    store(lower_halves(simd, mean) ^ BIAS, out, row * ROW + lower * PITCH);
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
    (block, starts): (&[u16], &Starts),
    plane: usize,
    sums: [[S::u32s; 2]; N],
) -> [[S::u32s; 2]; N] {
    taps.apply(
        simd,
        sums,
        #[inline(always)]
        |pair, parity| starts.load(simd, block, pair, 2 * plane + parity),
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
