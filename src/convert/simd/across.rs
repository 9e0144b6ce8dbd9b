//! The horizontal filter.
//!
//! Each 128-bit block of a vector makes eight neighbouring samples from loads of its own, so no
//! shuffle crosses blocks and the tables suit every vector width.

use std::ops::Range;

use super::{WIDEST, padded};
use crate::convert::filter::{Filter, MIN_TAPS};
use crate::convert::fixed::{FILTER_BITS, narrow, products};
use crate::simd::*;

/// The working values in 128 bits.
pub const BLOCK: usize = 8;
/// The rows that are filtered together, and so share each load from the tables.
pub const ROWS: usize = 4;

/// A horizontal filter, and its weights in the order of the vector kernel.
#[derive(Clone, Debug)]
pub struct Across {
    pub filter: Filter,
    /// The filter's starts, with the last repeated to fill a vector.
    starts: Vec<u32>,
    /// For each [`WIDEST`] target samples, the vectors that `enlarge` or `shrink` reads.
    table: Vec<[i16; WIDEST]>,
    shape: Shape,
}

/// Which kernel suits a filter.
#[derive(Clone, Debug, PartialEq)]
enum Shape {
    /// The taps of four neighbours lie within one block.
    Enlarging,
    Shrinking,
    /// These target samples have the same weights, and lie two source samples apart.
    Halving(Range<usize>),
}

impl Shape {
    fn of(filter: &Filter) -> Self {
        let (starts, middle) = (&filter.starts, filter.starts.len() / 2);
        let is_regular = |&x: &usize| {
            starts[x] + 2 * middle == starts[middle] + 2 * x
                && filter.weights(x) == filter.weights(middle)
        };
        let regular = middle - (0..middle).rev().take_while(is_regular).count()
            ..middle + (middle..starts.len()).take_while(is_regular).count();
        let fits_block = |four: &[usize]| four[four.len() - 1] - four[0] + MIN_TAPS <= BLOCK;
        if regular.len() >= WIDEST && starts.len() - regular.len() <= filter.taps {
            Self::Halving(regular)
        } else if filter.taps == MIN_TAPS && starts.chunks(BLOCK / 2).all(fits_block) {
            Self::Enlarging
        } else {
            Self::Shrinking
        }
    }
}

/// The vectors that `enlarge` reads for each half of a block: a shuffle and two of weights.
const ENLARGING: usize = 3;

impl Across {
    pub fn new(filter: Filter) -> Self {
        let last = filter.starts.len() - 1;
        let columns = 0..padded(filter.starts.len());
        let starts: Vec<_> = columns.clone().map(|x| filter.starts[x.min(last)] as u32).collect();
        let weight = |x: usize, tap| *filter.weights(x.min(last)).get(tap).unwrap_or(&0);
        let (shape, mut table) = (Shape::of(&filter), Vec::new());
        for left in columns.step_by(WIDEST) {
            // `entry` is given the first target sample of a block, and a lane of that block.
            let mut push = |entry: &dyn Fn(usize, usize) -> i16| {
                table.push(std::array::from_fn(|i| entry(left + i - i % BLOCK, i % BLOCK)));
            };
            if shape == Shape::Enlarging {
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
            } else if shape == Shape::Shrinking {
                for sample in 0..BLOCK {
                    for tap in (0..filter.taps).step_by(BLOCK) {
                        push(&|x, lane| weight(x + sample, tap + lane));
                    }
                }
            }
        }
        Self { filter, starts, table, shape }
    }

    /// How many values of each source row are loaded, whether they have weight or not.
    pub fn reach(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize + self.filter.taps.next_multiple_of(BLOCK)
    }
}

/// Filters [`ROWS`] rows, which are the equal parts of `source` and of `out`.
#[simd]
pub fn filter_rows<S: Vector>(
    simd: S,
    across: &Across,
    rounding: i32,
    source: &[i16],
    out: &mut [i16],
) {
    let source_len = source.len() / ROWS;
    let rows = each!(row in 0, 1, 2, 3 => &source[row * source_len..][..source_len]);
    match (&across.shape, across.filter.taps.div_ceil(BLOCK)) {
        (Shape::Enlarging, _) => sweep::<S, true>(simd, across, rounding, 1, rows, out),
        (Shape::Shrinking, 1) => sweep::<S, false>(simd, across, rounding, 1, rows, out),
        (Shape::Shrinking, runs) => sweep::<S, false>(simd, across, rounding, runs, rows, out),
        (Shape::Halving(regular), _) => halve(simd, &across.filter, regular, rounding, rows, out),
    }
}

/// A plain load holds the next pair of taps of each lane's sample, so nothing is shuffled.
#[inline(always)]
fn halve<S: Vector>(
    simd: S,
    filter: &Filter,
    regular: &Range<usize>,
    rounding: i32,
    rows: [&[i16]; ROWS],
    out: &mut [i16],
) {
    let (lanes, len) = (S::i16s::LEN, out.len() / ROWS);
    let weights = filter.weights(regular.start).as_chunks().0;
    for x in regular.clone().step_by(lanes) {
        let x = x.min(regular.end - lanes);
        let rows = each!(row in 0, 1, 2, 3 => &rows[row][filter.starts[x]..][..2 * (lanes + weights.len() - 1)]);
        let mut sums = [[S::i32s::splat(simd, rounding); 2]; ROWS];
        for (tap, &[a, b]) in (0..).step_by(2).zip(weights) {
            sums = each!(row in 0, 1, 2, 3 => each!(half in 0, 1 => {
                simd.dot_add(sums[row][half], load(simd, rows[row], tap + half * lanes), pair(simd, a, b))
            }));
        }
        for (row, [lower, upper]) in sums.into_iter().enumerate() {
            store(
                (lower >> FILTER_BITS).saturating_narrow(upper >> FILTER_BITS),
                out,
                row * len + x,
            );
        }
    }
    for x in (0..regular.start).chain(regular.end..filter.starts.len()) {
        for (row, values) in rows.iter().enumerate() {
            let sum: i32 =
                products(filter.weights(x), values[filter.starts[x]..].iter().copied()).sum();
            out[row * len + x] = narrow(sum + rounding, FILTER_BITS);
        }
    }
}

#[inline(always)]
fn sweep<S: Vector, const ENLARGES: bool>(
    simd: S,
    across: &Across,
    rounding: i32,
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
                    true => enlarge(simd, table, starts, rounding, rows),
                    false => shrink(simd, table, starts, rounding, rows),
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
    rounding: i32,
    rows: [&[i16]; ROWS],
) -> [S::i32s; ROWS] {
    let [order, near, far]: [S::i16s; ENLARGING] =
        each!(i in 0, 1, 2 => load(simd, &table[i], lane));
    let orders: [S::u8s; 2] = [order.bitcast(), (order + 0x0404).bitcast()];
    let rounding = S::i32s::splat(simd, rounding);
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
    rounding: i32,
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
    each!(row in 0, 1, 2, 3 => fold::<S, 64>(simd, halves[0][row], halves[1][row]) + rounding)
}

/// Adds the halves of each block of `a` and of `b`, and interleaves them in pieces of `BITS` bits.
#[inline(always)]
fn fold<S: Vector, const BITS: u32>(simd: S, a: S::i32s, b: S::i32s) -> S::i32s {
    let [lower, upper] = simd.zip_pieces::<BITS>(a.bitcast(), b.bitcast());
    lower.bitcast::<S::i32s>() + upper.bitcast::<S::i32s>()
}
