//! The samples and products under the window, in the form that dot products down a column take.

use std::marker::PhantomData;

use super::filter::{BIAS, lower_halves, plane, reach, upper_halves};
use super::source::Rows;
use super::{HALO, SECTION, STEP, WIDEST};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Format, Result, Sample};

/// A slot holds a pair of rows of a tile. It has two vectors for each plane: the even columns and
/// the odd ones, with a column's two rows side by side.
pub(super) const fn slot_len<S: Vector, T>() -> usize {
    2 * S::u16s::LEN * if size_of::<T>() == 1 { plane::LOWER } else { plane::COUNT }
}

/// The slots that the window covers in one step.
#[inline(always)]
pub(super) fn under_step<S: Vector, T, const SCALE: usize>(tile: &[u16], row: usize) -> &[u16] {
    &tile[row / 2 * slot_len::<S, T>()..][..(reach(SCALE) + STEP / 2) * slot_len::<S, T>()]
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
        let lanes = rows.lanes(simd, left as isize - reach(SCALE) as isize);
        for (slot, [upper, lower]) in tile[kept * len..].chunks_exact_mut(len).zip(rows.pairs()) {
            let (mut even, mut odd) = ([S::u16s::splat(simd, 0); 2], [S::u16s::splat(simd, 0); 2]);
            for picture in 0..2 {
                let upper = rows.load(simd, upper[picture], lanes).bitcast();
                let lower = rows.load(simd, lower[picture], lanes).bitcast();
                even[picture] = lower_halves(simd, [upper, lower]);
                odd[picture] = upper_halves(simd, [upper, lower]);
            }
            store_planes::<S, T, LEADS>(simd, even, slot);
            store_planes::<S, T, LEADS>(simd, odd, &mut slot[S::u16s::LEN..]);
        }
        tile
    }

    /// Ends a line of tiles, to each of which `rows` rows were added.
    pub fn move_down(&mut self, rows: usize) {
        self.leftmost += rows / 2;
    }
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
