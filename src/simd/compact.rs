//! Gathers some lanes at the front of a vector.

use super::{Simd, Vector};

/// Some of the 32-bit lanes. Finding their order is slow, so it is done once for many vectors.
#[derive(Clone, Copy)]
pub(crate) struct Selection<S: Vector> {
    simd: S,
    order: S::i32s,
    pub count: usize,
}

impl<S: Vector> Selection<S> {
    #[inline(always)]
    pub fn of(simd: S, lanes: S::mask32s) -> Self {
        let (order, count) = simd.order_of(lanes);
        Self { simd, order: simd.pin(order), count: count as usize }
    }

    /// The selected lanes of `values`, followed by anything.
    #[inline(always)]
    pub fn to_front(self, values: S::i32s) -> S::i32s {
        self.simd.reorder(values, self.order)
    }
}

pub(crate) trait Compact: Simd {
    /// What [`Self::reorder`] needs to put `lanes` first, and how many they are.
    fn order_of(self, lanes: Self::mask32s) -> (Self::i32s, u32);

    fn reorder(self, values: Self::i32s, order: Self::i32s) -> Self::i32s;
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{Avx2, Avx512, prelude::*};

    use super::Compact;
    use crate::simd::order::Order;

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
        #[inline(always)]
        fn order_of(self, lanes: Self::mask32s) -> (Self::i32s, u32) {
            // Pinned, or LLVM packs the lanes into bytes first.
            let signs: Self::f32s = self.pin(lanes.to_vector()).bitcast();
            // SAFETY: the token proves AVX2.
            let mask = unsafe { _mm256_movemask_ps(signs.into()) };
            let shifts = Self::u32s::from_fn(self, |lane| 4 * lane as u32);
            let order = Self::u32s::splat(self, SET_LANES[mask as usize]) >> shifts;
            (order.cast_signed(), mask.count_ones())
        }

        #[inline(always)]
        fn reorder(self, values: Self::i32s, order: Self::i32s) -> Self::i32s {
            // SAFETY: the token proves AVX2.
            unsafe { _mm256_permutevar8x32_epi32(values.into(), order.into()) }.simd_into(self)
        }
    }

    impl Compact for Avx512 {
        #[inline(always)]
        fn order_of(self, lanes: Self::mask32s) -> (Self::i32s, u32) {
            let numbers = Self::i32s::from_fn(self, |lane| lane as i32);
            (numbers.compress(lanes), lanes.to_bitmask().count_ones())
        }

        #[inline(always)]
        fn reorder(self, values: Self::i32s, order: Self::i32s) -> Self::i32s {
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_permutexvar_epi32(order.into(), values.into()) }.simd_into(self)
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use fearless_simd::{Neon, prelude::*};

    use super::Compact;

    impl Compact for Neon {
        #[inline(always)]
        fn order_of(self, lanes: Self::mask32s) -> (Self::i32s, u32) {
            let bytes: Self::i32s = Self::u8s::from_fn(self, |byte| byte as u8).bitcast();
            (bytes.compress(lanes), lanes.to_bitmask().count_ones())
        }

        #[inline(always)]
        fn reorder(self, values: Self::i32s, order: Self::i32s) -> Self::i32s {
            values.swizzle_dyn(order.bitcast::<Self::u8s>())
        }
    }
}
