//! Rows of the three detail bands, interleaved so that one pointer and one check serve them all.

use std::ops::Range;

use crate::Result;
use crate::feature::float_adm::formulas::Details;
use crate::feature::float_adm::sum::LANES;
use crate::math::Floats;
use crate::memory::Buffer;
use crate::simd::*;

/// [`LANES`] columns of each band.
pub type Group = Details<[f32; LANES]>;

/// Room for `width` columns, in groups.
pub fn row<G: bytemuck::Pod>(width: usize) -> Result<Buffer<G>> {
    Buffer::zeroed(width.div_ceil(LANES))
}

/// The columns of the groups that hold `columns`.
pub fn covering(columns: &Range<usize>) -> Range<usize> {
    columns.start / LANES * LANES..columns.end.next_multiple_of(LANES)
}

/// Where the vector of column `x` starts within its group.
#[inline(always)]
pub fn lane<S: Vector>(x: usize) -> usize {
    x % LANES / S::f32s::LEN * S::f32s::LEN
}

#[inline(always)]
pub fn get<S: Vector>(simd: S, [h, v, d]: &Group, x: usize) -> Details<Floats<S>> {
    let at = lane::<S>(x);
    [Floats::load(simd, h, at), Floats::load(simd, v, at), Floats::load(simd, d, at)]
}

#[inline(always)]
pub fn put<S: Vector>(details: Details<Floats<S>>, group: &mut Group, x: usize) {
    for band in 0..3 {
        details[band].store(&mut group[band], lane::<S>(x));
    }
}
