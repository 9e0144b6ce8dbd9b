//! The horizontal filter.
//!
//! Each 128-bit block of a vector makes eight neighbouring samples from loads of its own, so no
//! shuffle crosses blocks and the tables suit every vector width.

use super::{WIDEST, padded};
use crate::convert::filter::{Filter, MIN_TAPS};
use crate::convert::fixed::{FILTER_BITS, half};
use crate::simd::*;

/// The working values in 128 bits.
pub const BLOCK: usize = 8;
/// The rows that are filtered together, and so share each load from the tables.
pub const ROWS: usize = 4;

/// A horizontal filter, and its weights in the order of the vector kernel.
#[derive(Debug)]
pub struct Across {
    pub filter: Filter,
    /// The filter's starts, with the last repeated to fill a vector.
    starts: Vec<u32>,
    /// For each [`WIDEST`] target samples, the vectors that `enlarge` or `shrink` reads.
    table: Vec<[i16; WIDEST]>,
}

/// The vectors that `enlarge` reads for each half of a block: a shuffle and two of weights.
const ENLARGING: usize = 3;

impl Across {
    pub fn new(filter: Filter) -> Self {
        let last = filter.starts.len() - 1;
        let columns = 0..padded(filter.starts.len());
        let starts: Vec<_> = columns.clone().map(|x| filter.starts[x.min(last)] as u32).collect();
        let weight = |x: usize, tap| *filter.weights(x.min(last)).get(tap).unwrap_or(&0);
        let mut table = Vec::new();
        for left in columns.step_by(WIDEST) {
            // `entry` is given the first target sample of a block, and a lane of that block.
            let mut push = |entry: &dyn Fn(usize, usize) -> i16| {
                table.push(std::array::from_fn(|i| entry(left + i - i % BLOCK, i % BLOCK)));
            };
            if filter.taps == MIN_TAPS {
                for first in [0, BLOCK / 2] {
                    push(&|x, lane| {
                        let skipped = starts[x + first + lane / 2] - starts[x + first];
                        let byte = 2 * (skipped as u8 + lane as u8 % 2);
                        i16::from_le_bytes([byte, byte + 1])
                    });
                    for tap in [0, 2] {
                        push(&|x, lane| weight(x + first + lane / 2, tap + lane % 2));
                    }
                }
            } else {
                for sample in 0..BLOCK {
                    for tap in (0..filter.taps).step_by(BLOCK) {
                        push(&|x, lane| weight(x + sample, tap + lane));
                    }
                }
            }
        }
        Self { filter, starts, table }
    }

    /// How many values of each source row are loaded, whether they have weight or not.
    pub fn reach(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize + self.filter.taps.next_multiple_of(BLOCK)
    }
}

/// Filters [`ROWS`] rows, which are the equal parts of `source` and of `out`.
#[simd]
pub fn filter_rows<S: Vector>(simd: S, across: &Across, source: &[i16], out: &mut [i16]) {
    let (source_len, len) = (source.len() / ROWS, across.starts.len());
    let rows = each!(row in 0, 1, 2, 3 => &source[row * source_len..][..source_len]);
    match across.filter.taps {
        MIN_TAPS => sweep::<S, true>(simd, across, 1, rows, &mut out[..ROWS * len]),
        ..=BLOCK => sweep::<S, false>(simd, across, 1, rows, &mut out[..ROWS * len]),
        taps => sweep::<S, false>(simd, across, taps.div_ceil(BLOCK), rows, &mut out[..ROWS * len]),
    }
}

#[inline(always)]
fn sweep<S: Vector, const ENLARGES: bool>(
    simd: S,
    across: &Across,
    runs: usize,
    rows: [&[i16]; ROWS],
    out: &mut [i16],
) {
    let (lanes, len) = (S::i16s::LEN, across.starts.len());
    let per_half = if ENLARGES { ENLARGING } else { runs * BLOCK / 2 };
    let mut outs = out.chunks_exact_mut(len).map(|row| row.as_chunks_mut::<WIDEST>().0);
    let [a, b, c, d] = [(); ROWS].map(|()| outs.next().unwrap_or_default());
    let groups = across.table.chunks_exact(2 * per_half).zip(across.starts.chunks_exact(WIDEST));
    for ((table, starts), (((a, b), c), d)) in groups.zip(a.iter_mut().zip(b).zip(c).zip(d)) {
        for vector in 0..WIDEST / lanes {
            let lane = vector * lanes;
            let [lower, upper] = each!(part in 0, 1 => {
                let table = (&table[part * per_half..][..per_half], lane);
                let starts = &starts[lane + part * BLOCK / 2..];
                match ENLARGES {
                    true => enlarge(simd, table, starts, rows),
                    false => shrink(simd, table, starts, rows),
                }
            });
            for (row, out) in [&mut *a, b, c, d].into_iter().enumerate() {
                let values = simd.pack_pieces(lower[row] >> FILTER_BITS, upper[row] >> FILTER_BITS);
                store(values, out, lane);
            }
        }
    }
}

/// In block `b`, the values of `row` from `starts[b * BLOCK] + tap` on.
#[inline(always)]
fn load_blocks<S: Vector>(simd: S, row: &[i16], starts: &[u32], tap: usize) -> S::i16s {
    let block_of_lane = S::i32s::from_fn(simd, |lane| lane as i32 / 4);
    let mut values = S::i32s::splat(simd, 0);
    for block in 0..S::i16s::LEN / BLOCK {
        let loaded = S::i16s::block_splat(load(simd, row, starts[block * BLOCK] as usize + tap));
        values = block_of_lane.simd_eq(block as i32).select(loaded.bitcast(), values);
    }
    values.bitcast()
}

/// Four sums a block. All their taps lie within one load, from which shuffles pick pairs.
#[inline(always)]
fn enlarge<S: Vector>(
    simd: S,
    (table, lane): (&[[i16; WIDEST]], usize),
    starts: &[u32],
    rows: [&[i16]; ROWS],
) -> [S::i32s; ROWS] {
    let [order, near, far]: [S::i16s; ENLARGING] =
        each!(i in 0, 1, 2 => load(simd, &table[i], lane));
    let orders: [S::u8s; 2] = [order.bitcast(), (order + 0x0404).bitcast()];
    let rounding = S::i32s::splat(simd, half(FILTER_BITS));
    each!(row in 0, 1, 2, 3 => {
        let bytes: S::u8s = load_blocks(simd, rows[row], starts, 0).bitcast();
        let pairs = each!(i in 0, 1 => bytes.swizzle_dyn_within_blocks(orders[i].to_bytes()).bitcast());
        simd.dot_add(simd.dot_add(rounding, pairs[0], near), pairs[1], far)
    })
}

/// Four sums a block. Each is taken in runs of eight taps, and then added across its lanes.
#[inline(always)]
fn shrink<S: Vector>(
    simd: S,
    (table, lane): (&[[i16; WIDEST]], usize),
    starts: &[u32],
    rows: [&[i16]; ROWS],
) -> [S::i32s; ROWS] {
    let runs = table.len() / 4;
    let halves = each!(couple in 0, 1 => {
        let [a, b] = each!(member in 0, 1 => {
            let sample = 2 * couple + member;
            let mut sums = [S::i32s::splat(simd, 0); ROWS];
            for run in 0..runs {
                let weights = load(simd, &table[sample * runs + run], lane);
                sums = each!(row in 0, 1, 2, 3 => {
                    let values = load_blocks(simd, rows[row], &starts[sample..], run * BLOCK);
                    simd.dot_add(sums[row], values, weights)
                });
            }
            sums
        });
        each!(row in 0, 1, 2, 3 => fold::<S, 32>(simd, a[row], b[row]))
    });
    each!(row in 0, 1, 2, 3 => fold::<S, 64>(simd, halves[0][row], halves[1][row]) + half(FILTER_BITS))
}

/// Adds the halves of each block of `a` and of `b`, and interleaves them in pieces of `BITS` bits.
#[inline(always)]
fn fold<S: Vector, const BITS: u32>(simd: S, a: S::i32s, b: S::i32s) -> S::i32s {
    let [lower, upper] = simd.zip_pieces::<BITS>(a.bitcast(), b.bitcast());
    lower.bitcast::<S::i32s>() + upper.bitcast::<S::i32s>()
}
