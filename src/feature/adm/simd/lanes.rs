//! Coefficients in vectors: 16 bits wide at the first scale, and 32 at the others.

use bytemuck::Pod;
use fearless_simd::SimdIntElement;

use crate::simd::*;

/// A vector of coefficients.
pub(super) type Lanes<S, C> = <C as SimdIntElement>::Native<S>;

/// The horizontal, vertical and diagonal coefficients of the same columns.
pub(super) type Details<S, C> = [Lanes<S, C>; 3];

/// 32-bit values are in the order of their columns, and a vector of coefficients spans `PARTS`
/// vectors of them. 16-bit lanes are in the order that `pack_pieces` gives and [`zip`] undoes.
pub(super) trait Coefficient: SimdIntElement + Pod + Into<i32> {
    const PARTS: usize = 4 / size_of::<Self>();
    const MAX: i32 = i32::MAX >> (32 - 8 * size_of::<Self>());

    /// `value` must fit.
    fn from_i32(value: i32) -> Self;
}

impl Coefficient for i16 {
    #[inline(always)]
    fn from_i32(value: i32) -> Self {
        value as i16
    }
}

impl Coefficient for i32 {
    #[inline(always)]
    fn from_i32(value: i32) -> Self {
        value
    }
}

/// Group `index` of a row that holds `N` vectors for the same columns side by side.
#[inline(always)]
pub(super) fn load_group<S: Vector, V: SimdBase<S>, const N: usize>(
    simd: S,
    row: &[V::Element],
    index: usize,
) -> [V; N] {
    let values = &row[index * N * V::LEN..(index + 1) * N * V::LEN];
    let mut group = [load(simd, values, 0); N];
    for (i, vector) in group.iter_mut().enumerate() {
        *vector = load(simd, values, i * V::LEN);
    }
    group
}

#[inline(always)]
pub(super) fn store_group<S: Vector, V: SimdBase<S>, const N: usize>(
    group: [V; N],
    row: &mut [V::Element],
    index: usize,
) {
    let values = &mut row[index * N * V::LEN..(index + 1) * N * V::LEN];
    for (i, vector) in group.into_iter().enumerate() {
        store(vector, values, i * V::LEN);
    }
}

/// The lanes of `a` and `b` in pairs, for each of the two parts.
#[inline(always)]
pub(super) fn zip<S: Vector>(simd: S, a: S::i16s, b: S::i16s) -> [S::i16s; 2] {
    simd.zip_pieces::<16>(a, b)
}

/// The 32 bits from bit `shift` up of the results for the even and the odd lanes.
#[inline(always)]
pub(super) fn rejoin<S: Vector>(simd: S, [even, odd]: [S::u64s; 2], shift: u32) -> S::u32s {
    let is_odd = S::mask32s::from_bitmask(simd, 0xaaaa);
    is_odd.select((odd << (32 - shift)).bitcast::<S::u32s>(), (even >> shift).bitcast())
}

/// Room for `len` values in whole vectors of the widest kind.
pub(super) fn padded(len: usize) -> usize {
    len.next_multiple_of(32)
}
