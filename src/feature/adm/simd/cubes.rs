//! Sums of cubes.

use super::lanes::{Coefficient, Details, Lanes, load_group, zip};
use crate::feature::adm::scale::Cubes;
use crate::simd::*;

/// The sum of [`Cubes::of`] over a row.
#[derive(Clone, Copy)]
pub(super) struct RowSum<S: Vector> {
    cubes: Cubes,
    /// Of the square and of the cube.
    shifts: [S::u64s; 2],
    lanes: S::u64s,
}

impl<S: Vector> RowSum<S> {
    #[inline(always)]
    fn new(simd: S, cubes: Cubes) -> Self {
        let shifts = [cubes.square_shift, cubes.cube_shift];
        let shifts = each!(i in 0, 1 => shift_counts(simd, u64::from(shifts[i])));
        Self { cubes, shifts, lanes: S::u64s::splat(simd, 0) }
    }

    #[inline(always)]
    fn add(&mut self, simd: S, values: S::u32s) {
        let biases = [self.cubes.square_bias, self.cubes.cube_bias].map(u64::from);
        let sides = [values, odd::<S>(values)];
        let [even, odd] = each!(side in 0, 1 => {
            let value = sides[side];
            let square = (simd.mul_even_u32(value, value) + biases[0]) >> self.shifts[0];
            (simd.mul_even_u32(square.bitcast(), value) + biases[1]) >> self.shifts[1]
        });
        self.lanes += even + odd;
    }

    /// What the row adds to its band's sum.
    #[inline(always)]
    fn finish(self) -> u64 {
        self.cubes.row(self.lanes.reduce_sum())
    }
}

/// Values that wait to be cubed.
pub(super) struct List<'a> {
    /// A vector longer than the list can get.
    values: &'a mut [i32],
    len: u32,
}

impl<'a> List<'a> {
    #[inline(always)]
    pub fn new(values: &'a mut [i32]) -> Self {
        Self { values, len: 0 }
    }

    #[inline(always)]
    pub fn push_positive<S: Vector>(&mut self, simd: S, values: S::i32s) {
        let positive = Selection::of(simd, values.simd_gt(0));
        store(positive.to_front(values), self.values, self.len as usize);
        self.len += positive.count as u32;
    }

    /// What a row with these values adds to its band's sum.
    #[inline(always)]
    pub fn sum_cubes<S: Vector>(&mut self, simd: S, cubes: Cubes) -> u64 {
        let len = self.len as usize;
        store(S::i32s::splat(simd, 0), self.values, len);
        let mut sum = RowSum::new(simd, cubes);
        for values in self.values[..len + S::i32s::LEN - 1].chunks_exact(S::i32s::LEN) {
            sum.add(simd, S::i32s::from_slice(simd, values).cast_unsigned());
        }
        sum.finish()
    }
}

pub(super) trait Cube: Coefficient {
    /// Adds one part of the reference's details, in the lanes that `scored` sets.
    fn add_cubes<S: Vector>(
        simd: S,
        sum: &mut RowSum<S>,
        details: Lanes<S, Self>,
        part: usize,
        scored: S::i32s,
    );
}

impl Cube for i16 {
    /// These cubes are not rounded.
    #[inline(always)]
    fn add_cubes<S: Vector>(
        simd: S,
        sum: &mut RowSum<S>,
        details: S::i16s,
        part: usize,
        scored: S::i32s,
    ) {
        let values = zip(simd, details.abs(), S::i16s::splat(simd, 0))[part];
        let squares = (values.pairwise_dot_product(values) & scored).cast_unsigned();
        sum.lanes += simd.mul_even_u32(squares, values.bitcast())
            + simd.mul_even_u32(odd::<S>(squares), odd::<S>(values.bitcast()));
    }
}

impl Cube for i32 {
    #[inline(always)]
    fn add_cubes<S: Vector>(
        simd: S,
        sum: &mut RowSum<S>,
        details: S::i32s,
        _: usize,
        scored: S::i32s,
    ) {
        sum.add(simd, (details & scored).unsigned_abs());
    }
}

/// What a row of the reference's details adds to each band's sum. `floors` is negative in the
/// columns that are scored.
#[simd]
pub(super) fn reference_row<S: Vector, C: Cube>(
    simd: S,
    details: &[C],
    floors: &[i32],
    cubes: Cubes,
) -> [u64; 3] {
    let lanes = Lanes::<S, C>::LEN;
    let mut sums = [RowSum::new(simd, cubes); 3];
    for (details, floors) in details.chunks_exact(3 * lanes).zip(floors.chunks_exact(lanes)) {
        let details: Details<S, C> = load_group(simd, details, 0);
        for part in 0..C::PARTS {
            let scored = load::<S, S::i32s>(simd, floors, part * S::i32s::LEN) >> 31;
            each!(band in 0, 1, 2 => {
                C::add_cubes(simd, &mut sums[band], details[band], part, scored)
            });
        }
    }
    each!(band in 0, 1, 2 => sums[band].finish())
}
