//! The restored details before any gain, and where a gain may apply.
//!
//! The vector code settles nearly every lane, and leaves those in doubt to the scalar definition.

use std::array::from_fn;

use super::lanes::{Coefficient, Details, Lanes, load_group, rejoin, store_group, zip};
use crate::feature::adm::scalar::{aligned, restore};
use crate::feature::adm::{SMALL, TANGENTS};
use crate::simd::*;

pub(super) trait Decouple: Coefficient {
    /// Whether a restored detail can exceed the distorted one in a lane that is not in doubt.
    const OVERSHOOTS: bool;

    /// What [`restore`] gives, unless the lane is [`Self::unsure`].
    fn restore<S: Vector>(
        simd: S,
        reference: Lanes<S, Self>,
        distorted: Lanes<S, Self>,
    ) -> Lanes<S, Self>;

    /// Negative where [`Self::restore`] may be wrong.
    fn unsure<S: Vector>(simd: S, reference: Details<S, Self>) -> Lanes<S, Self>;

    /// The [`margins`] of the angle between the details, of which only the signs count.
    fn margins<S: Vector>(
        simd: S,
        reference: Details<S, Self>,
        distorted: Details<S, Self>,
    ) -> [Lanes<S, Self>; 2];
}

/// Negative where an angle with these products exceeds each of the [`TANGENTS`].
#[inline(always)]
fn margins<S: Vector>(dot: S::f32s, cross: S::f32s) -> [S::i32s; 2] {
    each!(bound in 0, 1 => dot.mul_sub(TANGENTS[bound], cross.abs()).bitcast())
}

/// The nearest to `value` of the numbers from zero to `limit`.
#[inline(always)]
pub(super) fn towards_zero<S: Vector, C: Coefficient>(
    value: Lanes<S, C>,
    limit: Lanes<S, C>,
) -> Lanes<S, C> {
    let zero = C::from_i32(0);
    value.min(limit.max(zero)).max(limit.min(zero))
}

impl Decouple for i16 {
    const OVERSHOOTS: bool = false;

    #[inline(always)]
    fn restore<S: Vector>(_: S, reference: S::i16s, distorted: S::i16s) -> S::i16s {
        towards_zero::<S, Self>(distorted, reference)
    }

    #[inline(always)]
    fn unsure<S: Vector>(_: S, [h, v, d]: [S::i16s; 3]) -> S::i16s {
        (h.abs() | v.abs() | d.abs()) << (15 - SMALL.ilog2())
    }

    #[inline(always)]
    fn margins<S: Vector>(
        simd: S,
        [h, v, _]: [S::i16s; 3],
        distorted: [S::i16s; 3],
    ) -> [S::i16s; 2] {
        let reference = zip(simd, h, v);
        let along = zip(simd, distorted[0], distorted[1]);
        let across = zip(simd, distorted[1], -distorted[0]);
        let [first, second] = each!(part in 0, 1 => margins::<S>(
            reference[part].pairwise_dot_product(along[part]).to_float(),
            reference[part].pairwise_dot_product(across[part]).to_float(),
        ));
        each!(bound in 0, 1 => simd.pack_pieces(first[bound], second[bound]))
    }
}

/// `(1 << 30) / divisor` from 64 up. The float quotient is never too low, and at most rounds up to
/// the next integer. Below 64 it is a few parts in 2^24 off, which cannot move so small a result.
#[inline(always)]
fn inverse<S: Vector>(simd: S, divisor: S::i32s) -> S::i32s {
    let quotient = S::f32s::splat(simd, (1 << 30) as f32) / divisor.to_float::<S::f32s>();
    let quotient: S::i32s = quotient.to_int();
    quotient + ((S::i32s::splat(simd, 1 << 30) - quotient * divisor) >> 31)
}

impl Decouple for i32 {
    const OVERSHOOTS: bool = true;

    /// Both values are moved up until the reference's 15 leading bits start at bit 16. Where the
    /// float rounds up to a power of two, so do those bits, and the halved divisor is as good.
    #[inline(always)]
    fn restore<S: Vector>(simd: S, reference: S::i32s, distorted: S::i32s) -> S::i32s {
        let (size, sign) = (reference.unsigned_abs(), reference >> 31);
        let same_way = ((distorted ^ sign) - sign).max(0).cast_unsigned().min(size + size);
        let exponent = size.cast_signed().to_float::<S::f32s>().to_bits() >> 23;
        let up = (S::u32s::splat(simd, 127 + 30) - exponent).min(16);
        let inverse =
            inverse(simd, (((size << up) + (1 << 15)) >> 16).cast_signed()).cast_unsigned();
        let dividend = same_way << up;
        let products = [
            simd.mul_even_u32(inverse, dividend),
            simd.mul_even_u32(odd::<S>(inverse), odd::<S>(dividend)),
        ];
        let ratio = ((rejoin(simd, products, 30) + 1) >> 1).min(1 << 15).cast_signed();
        ratio * (reference >> 15) + ((ratio * (reference & 0x7fff) + (1 << 14)) >> 15)
    }

    #[inline(always)]
    fn unsure<S: Vector>(simd: S, _: [S::i32s; 3]) -> S::i32s {
        S::i32s::splat(simd, 0)
    }

    #[inline(always)]
    fn margins<S: Vector>(_: S, reference: [S::i32s; 3], distorted: [S::i32s; 3]) -> [S::i32s; 2] {
        let [h, v] = each!(band in 0, 1 => reference[band].to_float::<S::f32s>());
        let [other_h, other_v] = each!(band in 0, 1 => distorted[band].to_float::<S::f32s>());
        // Adding zero keeps the product of empty details from being a negative zero.
        margins::<S>(h.mul_add(other_h, v.mul_add(other_v, 0.0)), h.mul_sub(other_v, v * other_h))
    }
}

/// Writes groups of the three restored details and a vector that is negative where the details are
/// not [`aligned`]. Unless some gain limit `enhances`, that is right only where it matters.
#[simd]
pub(super) fn decouple<S: Vector, C: Decouple>(
    simd: S,
    [reference, distorted]: [&[C]; 2],
    enhances: bool,
    restored: &mut [C],
) {
    align_spills();
    let lanes = Lanes::<S, C>::LEN;
    let inputs = reference.chunks_exact(3 * lanes).zip(distorted.chunks_exact(3 * lanes));
    for (inputs, output) in inputs.zip(restored.chunks_exact_mut(4 * lanes)) {
        let reference: Details<S, C> = load_group(simd, inputs.0, 0);
        let distorted: Details<S, C> = load_group(simd, inputs.1, 0);
        let [h, v, d] =
            each!(band in 0, 1, 2 => C::restore(simd, reference[band], distorted[band]));
        let [inner, outer] = match enhances || C::OVERSHOOTS {
            true => C::margins(simd, reference, distorted),
            false => [h; 2],
        };
        store_group([h, v, d, inner], output, 0);
        let doubts = ((inner ^ outer) | C::unsure(simd, reference)).simd_lt(C::from_i32(0));
        if doubts.any_true() {
            settle(doubts.to_bitmask(), inputs.into(), output);
        }
    }
}

/// Redoes the lanes in `doubts` of one group.
#[cold]
fn settle<C: Coefficient>(mut doubts: u64, inputs: [&[C]; 2], output: &mut [C]) {
    let lanes = output.len() / 4;
    while doubts != 0 {
        let lane = doubts.trailing_zeros() as usize;
        let [reference, distorted] =
            inputs.map(|input| from_fn(|b| input[b * lanes + lane].into()));
        output[3 * lanes + lane] = C::from_i32(i32::from(aligned(reference, distorted)) - 1);
        for band in 0..3 {
            output[band * lanes + lane] = C::from_i32(restore(reference[band], distorted[band]));
        }
        doubts &= doubts - 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Isa;
    use crate::extractor::testing::support::clip::hash;

    /// Compares the stage with the definition at places with these details of both pictures.
    struct Compare<'a, C>(&'a [[[C; 3]; 2]]);

    impl<C: Decouple> VectorTask for Compare<'_, C> {
        type Output = ();

        fn run<S: Vector>(self, simd: S) {
            let lanes = Lanes::<S, C>::LEN;
            for places in self.0.chunks_exact(lanes) {
                let [reference, distorted]: [Vec<C>; 2] = from_fn(|side| {
                    (0..3 * lanes).map(|i| places[i % lanes][side][i / lanes]).collect()
                });
                let mut output = vec![C::from_i32(0); 4 * lanes];
                decouple(simd, [&reference, &distorted], true, &mut output);
                for (lane, place) in places.iter().enumerate() {
                    let [reference, distorted] = place.map(|details| details.map(Into::into));
                    let [h, v, d, apart]: [i32; 4] = from_fn(|i| output[i * lanes + lane].into());
                    let restored = from_fn(|band| restore(reference[band], distorted[band]));
                    let expected = (restored, aligned(reference, distorted));
                    assert_eq!(([h, v, d], apart >= 0), expected, "{place:?}");
                }
            }
        }
    }

    fn compare<C: Decouple>(places: impl Iterator<Item = [[i32; 3]; 2]>) {
        let places: Vec<_> = places.map(|place| place.map(|d| d.map(C::from_i32))).collect();
        Isa::available().for_each(|isa| isa.dispatch(Compare(&places)).unwrap_or_default());
    }

    /// Both ends of the references that round to each divisor, at each shift.
    #[test]
    fn every_divisor_restores_as_defined() {
        let places = |shift: usize| {
            let divisors =
                (if shift == 0 { 0 } else { 1 << 14 })..=(1 << 15).min(22900 << (16 - shift));
            divisors.map(move |divisor: i32| {
                let (middle, half) = (divisor << shift, 1 << shift >> 1);
                let reference = [middle - half, -middle - half + 1, middle];
                let share = |band| f64::from(hash([middle as usize, band]) >> 20) / 3500.0 - 0.05;
                [reference, from_fn(|band| (f64::from(reference[band]) * share(band)) as i32)]
            })
        };
        compare::<i32>((0..=16).flat_map(places));
        compare::<i16>(places(0).take(20000));
    }

    #[test]
    fn angles_near_one_degree_fall_as_defined() {
        let places = |peak: f64| {
            (0..100_000).map(move |i| {
                let random = |what| f64::from(hash([i, what])) / f64::from(u32::MAX);
                let turn = [1.0, -1.0, 179.0, 1.0][i % 4] + (random(0) - 0.5) / 400.0;
                [(1, 0.0), (2, turn)].map(|(side, turn)| {
                    let (sin, cos) = (random(3) * 360.0 + turn).to_radians().sin_cos();
                    [sin, cos, 0.5]
                        .map(|part| (part * peak.powf(1.0 - random(side).powi(4))) as i32)
                })
            })
        };
        compare::<i16>(places(22900.0));
        compare::<i32>(places(1.4e9));
    }
}
