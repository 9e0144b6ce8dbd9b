//! The error of a plane, with a block in each 16-bit lane.

use std::ops::{Add, Sub};

use super::block::{Block, Word, analyse, visible_error};
use super::sensitivity::Sensitivity;
use super::{STEP, blocks};
use crate::math::{Floats, Real, floor_power};
use crate::simd::*;
use crate::{Plane, Sample};

const MOST_LANES: usize = 32;

type Pair<S> = [Block<Words<S>>; 2];

pub fn plane_error<S: Vector, T: Sample>(
    simd: S,
    planes: [Plane<T>; 2],
    sensitivity: &Sensitivity,
) -> f32 {
    let (lanes, columns) = (S::i16s::LEN, blocks(planes[0].width));
    let mut pair = [[[Words(S::i16s::splat(simd, 0)); 8]; 8]; 2];
    let mut total = 0.0;
    for row in 0..blocks(planes[0].height) {
        for column in (0..columns).step_by(lanes) {
            for (plane, block) in planes.iter().zip(&mut pair) {
                gather(simd, plane, column * STEP, row * STEP, block);
            }
            total = add_errors(simd, &mut pair, lanes.min(columns - column), sensitivity, total);
        }
    }
    total
}

/// `total` with the errors of the first `count` blocks added.
#[simd]
fn add_errors<S: Vector>(
    simd: S,
    pair: &mut Pair<S>,
    count: usize,
    sensitivity: &Sensitivity,
    mut total: f32,
) -> f32 {
    align_spills();
    let mut energy = Floats::splat(simd, 0.0);
    for block in &mut *pair {
        energy = energy.max(analyse(block, sensitivity));
    }
    // A second round is rare: it follows a block with which the total passes a power of two.
    let (mut block, mut errors) = (0, [0.0; MOST_LANES]);
    while block < count {
        let base = floor_power(total);
        visible_error(pair, energy, sensitivity, base).store(&mut errors, 0);
        while block < count && floor_power(total) == base {
            total += errors[place::<S>(block)];
            block += 1;
        }
    }
    total
}

/// Where a block's value lies after the transposition of [`gather`] and the widening of [`Words`].
#[inline(always)]
fn place<S: Vector>(block: usize) -> usize {
    let segments = S::i16s::LEN / 8;
    let (word, segment) = (block / segments, block % segments);
    word / 4 * S::f32s::LEN + segment * 4 + word % 4
}

/// The bytes that give each 128 bits of a vector one of the overlapping blocks in a row.
const SPREAD: [u8; 64] = {
    let (mut bytes, mut i) = ([0; 64], 0);
    while i < 64 {
        bytes[i] = (i / 16 * 2 * STEP + i % 16) as u8;
        i += 1;
    }
    bytes
};

/// Loads a block for each lane, from `(x, y)` on. Those past the plane's end hold zeros.
#[simd]
fn gather<S: Vector, T: Sample>(
    simd: S,
    plane: &Plane<T>,
    x: usize,
    y: usize,
    block: &mut Block<Words<S>>,
) {
    let (lanes, spread) = (S::i16s::LEN, load::<S, S::u8s>(simd, &SPREAD, 0));
    let (stride, mut tail) = (lanes / 8 * STEP, [T::zeroed(); 8 * MOST_LANES]);
    let span = 7 * stride + lanes;
    for (out, y) in block.iter_mut().zip(y..) {
        let row = &plane.row(y)[x..];
        let row = row.get(..span).unwrap_or_else(|| {
            tail[..row.len()].copy_from_slice(row);
            &tail[..span]
        });
        let mut vectors = [S::i16s::splat(simd, 0); 8];
        for (i, vector) in vectors.iter_mut().enumerate() {
            let samples = plane.widen(simd, &row[i * stride..][..lanes]);
            *vector = samples.swizzle_dyn(spread).cast_signed();
        }
        for (out, column) in out.iter_mut().zip(&transpose(simd, vectors)) {
            *out = Words(*column);
        }
    }
}

/// Transposes the 8x8 words within each 128 bits.
#[inline(always)]
fn transpose<S: Vector>(simd: S, v: [S::i16s; 8]) -> [S::i16s; 8] {
    let [v0, v1, v2, v3, v4, v5, v6, v7] = v;
    let ([a0, a1], [a2, a3]) = (simd.zip_pieces::<16>(v0, v1), simd.zip_pieces::<16>(v2, v3));
    let ([a4, a5], [a6, a7]) = (simd.zip_pieces::<16>(v4, v5), simd.zip_pieces::<16>(v6, v7));
    let ([b0, b1], [b2, b3]) = (simd.zip_pieces::<32>(a0, a2), simd.zip_pieces::<32>(a1, a3));
    let ([b4, b5], [b6, b7]) = (simd.zip_pieces::<32>(a4, a6), simd.zip_pieces::<32>(a5, a7));
    let ([c0, c1], [c2, c3]) = (simd.zip_pieces::<64>(b0, b4), simd.zip_pieces::<64>(b1, b5));
    let ([c4, c5], [c6, c7]) = (simd.zip_pieces::<64>(b2, b6), simd.zip_pieces::<64>(b3, b7));
    [c0, c1, c2, c3, c4, c5, c6, c7]
}

/// Its real form has the first four words of each 128 bits in one vector, and the rest in another.
#[derive(Clone, Copy)]
struct Words<S: Vector>(S::i16s);

impl<S: Vector> Add for Words<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl<S: Vector> Sub for Words<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl<S: Vector> Word for Words<S> {
    type Real = Floats<S, 2>;

    #[inline(always)]
    fn halved(self) -> Self {
        Self((self.0 - (self.0 >> 15)) >> 1)
    }

    #[inline(always)]
    fn scaled(self, factor: i16) -> Self {
        let simd = self.0.token();
        Self(simd.mul_rounded_q15(self.0, S::i16s::splat(simd, factor)))
    }

    #[inline(always)]
    fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    #[inline(always)]
    fn squares(self, other: Self) -> Floats<S, 2> {
        let [a, b] = self.0.token().zip_pieces::<16>(self.0, other.0);
        Floats([a.pairwise_dot_product(a).to_float(), b.pairwise_dot_product(b).to_float()])
    }

    #[inline(always)]
    fn real(self) -> Floats<S, 2> {
        let [a, b] = self.0.token().zip_pieces::<16>(self.0, self.0);
        Floats([
            (a.bitcast::<S::i32s>() >> 16).to_float(),
            (b.bitcast::<S::i32s>() >> 16).to_float(),
        ])
    }
}
