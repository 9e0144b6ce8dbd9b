//! Gathers some lanes at the front of a vector.

use super::{Simd, Vector};

/// Some of the 32-bit lanes. Finding their order is slow, so it is done once for many vectors.
#[derive(Clone, Copy)]
pub(crate) struct Selection<S: Vector> {
    simd: S,
    order: S::Order,
    pub count: usize,
}

impl<S: Vector> Selection<S> {
    #[inline(always)]
    pub fn of(simd: S, lanes: S::mask32s) -> Self {
        let (order, count) = simd.order_of(lanes);
        Self { simd, order, count: count as usize }
    }

    /// The selected lanes of `values`, followed by anything.
    #[inline(always)]
    pub fn to_front(self, values: S::i32s) -> S::i32s {
        self.simd.reorder(values, self.order)
    }
}

pub(crate) trait Compact: Simd {
    type Order: Copy;

    /// What [`Self::reorder`] needs to put `lanes` first, and how many they are.
    fn order_of(self, lanes: Self::mask32s) -> (Self::Order, u32);

    fn reorder(self, values: Self::i32s, order: Self::Order) -> Self::i32s;
}

/// The set bits among the lowest four. SSE2 and NEON cannot count those of an integer.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
fn count_of_four(mask: usize) -> u32 {
    static COUNTS: [u8; 16] = [0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];
    COUNTS[mask % 16].into()
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{Avx2, Avx512, Sse2, prelude::*};

    use super::{Compact, count_of_four};
    use crate::simd::order::Order;

    /// SSE2 has no shuffle by a vector. A set lane moves down by the number of clear ones before it,
    /// first by one lane and then by two. For each mask, these are the lanes where a value lands.
    static LANDINGS: [[[i32; 4]; 2]; 16] = {
        let (mut table, mut index) = ([[[0; 4]; 2]; 16], 0usize);
        while index < 16 * 4 {
            let (mask, lane) = (index / 4, index % 4);
            let distance = (!mask & ((1 << lane) - 1)).count_ones() as usize;
            if mask >> lane & 1 == 1 {
                table[mask][0][lane - distance % 2] |= -(distance as i32 % 2);
                table[mask][1][lane - distance] |= -(distance as i32 / 2);
            }
            index += 1;
        }
        table
    };

    impl Compact for Sse2 {
        type Order = [Self::i32s; 2];

        #[inline(always)]
        fn order_of(self, lanes: Self::mask32s) -> (Self::Order, u32) {
            let lanes = lanes.to_bitmask() as usize % 16;
            (LANDINGS[lanes].map(|step| step.simd_into(self)), count_of_four(lanes))
        }

        #[inline(always)]
        fn reorder(self, values: Self::i32s, [by_one, by_two]: Self::Order) -> Self::i32s {
            let values = values ^ (values ^ values.rotate_elements_left::<1>()) & by_one;
            values ^ (values ^ values.rotate_elements_left::<2>()) & by_two
        }
    }

    /// For each mask of eight lanes, the numbers of the set ones, four bits each.
    static SET_LANES: [u32; 256] = {
        let (mut table, mut mask) = ([0; 256], 1usize);
        while mask < 256 {
            table[mask] = table[mask & (mask - 1)] << 4 | mask.trailing_zeros();
            mask += 1;
        }
        table
    };

    impl Compact for Avx2 {
        type Order = Self::i32s;

        #[inline(always)]
        fn order_of(self, lanes: Self::mask32s) -> (Self::Order, u32) {
            // Pinned, or LLVM packs the lanes into bytes first.
            let signs: Self::f32s = self.pin(lanes.to_vector()).bitcast();
            // SAFETY: the token proves AVX2.
            let mask = unsafe { _mm256_movemask_ps(signs.into()) };
            let shifts = Self::u32s::from_fn(self, |lane| 4 * lane as u32);
            let order = Self::u32s::splat(self, SET_LANES[mask as usize]) >> shifts;
            (self.pin(order.cast_signed()), mask.count_ones())
        }

        #[inline(always)]
        fn reorder(self, values: Self::i32s, order: Self::Order) -> Self::i32s {
            // SAFETY: the token proves AVX2.
            unsafe { _mm256_permutevar8x32_epi32(values.into(), order.into()) }.simd_into(self)
        }
    }

    impl Compact for Avx512 {
        type Order = Self::i32s;

        #[inline(always)]
        fn order_of(self, lanes: Self::mask32s) -> (Self::Order, u32) {
            let numbers = Self::i32s::from_fn(self, |lane| lane as i32);
            (self.pin(numbers.compress(lanes)), lanes.to_bitmask().count_ones())
        }

        #[inline(always)]
        fn reorder(self, values: Self::i32s, order: Self::Order) -> Self::i32s {
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_permutexvar_epi32(order.into(), values.into()) }.simd_into(self)
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use fearless_simd::{Neon, prelude::*};

    use super::{Compact, count_of_four};

    /// For each mask of four lanes, the numbers of the bytes of the set ones.
    static BYTES: [[i32; 4]; 16] = {
        let (mut table, mut mask) = ([[0; 4]; 16], 1usize);
        while mask < 16 {
            let [a, b, c, _] = table[mask & (mask - 1)];
            table[mask] = [mask.trailing_zeros() as i32 * 0x0404_0404 + 0x0302_0100, a, b, c];
            mask += 1;
        }
        table
    };

    impl Compact for Neon {
        type Order = Self::i32s;

        #[inline(always)]
        fn order_of(self, lanes: Self::mask32s) -> (Self::Order, u32) {
            let lanes = lanes.to_bitmask() as usize % 16;
            (Self::i32s::load_array(self, BYTES[lanes]), count_of_four(lanes))
        }

        #[inline(always)]
        fn reorder(self, values: Self::i32s, order: Self::Order) -> Self::i32s {
            values.swizzle_dyn(order.bitcast::<Self::u8s>())
        }
    }
}
