//! The samples and products under the window, in the form that dot products down a column take.

use std::marker::PhantomData;

use super::filter::{BIAS, lower_halves, plane, reach, upper_halves};
use super::source::{Placement, Rows};
use super::{HALO, SECTION, STEP, WIDEST};
use crate::memory::{Buffer, CACHE_LINE};
use crate::simd::*;
use crate::{Format, Result, Sample};

/// A slot holds a pair of rows of a tile. It has two vectors for each plane: the first column of each
/// pair and the second, with a column's two rows as the two inputs of a dot product.
pub(super) const fn slot_len<S: Vector, T>() -> usize {
    2 * S::u16s::LEN * if size_of::<T>() == 1 { plane::LOWER } else { plane::COUNT }
}

/// The slots that the window covers in one step.
#[inline(always)]
pub(super) fn under_step<S: Vector, T, const SCALE: usize>(tile: &[u16], row: usize) -> &[u16] {
    &tile[row / 2 * slot_len::<S, T>()..][..(reach(SCALE) + STEP / 2) * slot_len::<S, T>()]
}

/// Asks the cache for one of `parts` parts of the slots that the tile to the right of `tile` has
/// kept. The processor does not foresee them, as they lie before it.
#[inline(always)]
pub(super) fn fetch_next_tile<S: Vector, T, const SCALE: usize>(
    tile: &[u16],
    part: usize,
    parts: usize,
) {
    const LINE: usize = CACHE_LINE / size_of::<u16>();
    let kept = reach(SCALE) * slot_len::<S, T>();
    let (first, lines) = (tile.as_ptr().wrapping_sub(kept), kept.div_ceil(parts * LINE));
    for line in 0..lines {
        prefetch_near(first.wrapping_add((part * lines + line) * LINE));
    }
}

/// The slots that each tile keeps for the tile below it.
///
/// They lie end to end, the leftmost tile's last. A tile's new slots follow its old ones, and so
/// overwrite what its left neighbour has just used: that is still in cache, and nothing is copied.
/// The whole series thus moves on through memory with each line of tiles.
pub(super) struct Products(Buffer<u16>);

impl Products {
    pub fn new(format: Format) -> Result<Self> {
        let kept = (format.width() + 2 * reach(0)).next_multiple_of(WIDEST) * reach(0);
        let rows = format.height().min(SECTION + 4 * HALO[1]) + STEP + 2 * reach(0);
        Buffer::zeroed((kept + rows / 2 * WIDEST) * 2 * plane::COUNT).map(Self)
    }

    /// Starts a walk whose tiles reach as far as column `end`.
    pub fn start<S: Vector, T, const SCALE: usize>(&mut self, end: usize) -> Walk<'_, S, T, SCALE> {
        let tiles = end.div_ceil(S::u16s::LEN);
        Walk { memory: &mut self.0, leftmost: (tiles - 1) * reach(SCALE), kinds: PhantomData }
    }
}

pub(super) struct Walk<'a, S, T, const SCALE: usize> {
    memory: &'a mut [u16],
    /// The first slot of the tile at column 0.
    leftmost: usize,
    kinds: PhantomData<(S, T)>,
}

impl<S: Vector, T: Sample, const SCALE: usize> Walk<'_, S, T, SCALE> {
    /// Adds `rows` to the tile that starts `reach` columns before `left`, and returns its slots.
    #[simd]
    pub fn push<const LEADS: bool>(&mut self, simd: S, rows: &Rows<T>, left: usize) -> &[u16] {
        let (len, kept) = (slot_len::<S, T>(), reach(SCALE));
        let first = self.leftmost - left / S::u16s::LEN * kept;
        let tile = &mut self.memory[first * len..][..(kept + rows.pairs().len()) * len];
        let slots = tile[kept * len..].chunks_exact_mut(len).zip(rows.pairs());
        match rows.lanes(simd, left as isize - reach(SCALE) as isize) {
            // With a loop of its own, a tile inside the picture has no test for the border.
            Placement { start, mirrored: None } => {
                for (slot, pair) in slots {
                    let samples = each!(row in 0, 1 => each!(picture in 0, 1 => {
                        rows.load_inside(simd, pair[row][picture], start)
                    }));
                    fill_slot::<S, T, LEADS>(simd, samples, slot);
                }
            }
            lanes => {
                for (slot, pair) in slots {
                    let samples = each!(row in 0, 1 => each!(picture in 0, 1 => {
                        rows.load(simd, pair[row][picture], lanes)
                    }));
                    fill_slot::<S, T, LEADS>(simd, samples, slot);
                }
            }
        }
        tile
    }

    /// Ends a line of tiles, to each of which `rows` rows were added.
    pub fn move_down(&mut self, rows: usize) {
        self.leftmost += rows / 2;
    }
}

#[inline(always)]
fn fill_slot<S: Vector, T, const LEADS: bool>(simd: S, rows: [[S::u16s; 2]; 2], slot: &mut [u16]) {
    let [x, y] = each!(picture in 0, 1 => {
        each!(row in 0, 1 => simd.paired(rows[row][picture]).bitcast())
    });
    store_planes::<S, T, LEADS>(simd, [lower_halves(simd, x), lower_halves(simd, y)], slot);
    let slot = &mut slot[S::u16s::LEN..];
    store_planes::<S, T, LEADS>(simd, [upper_halves(simd, x), upper_halves(simd, y)], slot);
}

#[inline(always)]
fn store_planes<S: Vector, T, const LEADS: bool>(simd: S, [x, y]: [S::u16s; 2], slot: &mut [u16]) {
    let stride = 2 * S::u16s::LEN;
    if LEADS {
        store(x ^ BIAS, slot, plane::X * stride);
    }
    store(y ^ BIAS, slot, plane::Y * stride);
    let products = [(plane::XX, x, x), (plane::YY, y, y), (plane::XY, x, y)];
    for &(product, a, b) in &products[plane::first(LEADS)..] {
        store(simd.mul_high_u16(a, b) ^ BIAS, slot, (plane::UPPER + product) * stride);
        if size_of::<T>() == 2 {
            store((a * b) ^ BIAS, slot, (plane::LOWER + product) * stride);
        }
    }
}
