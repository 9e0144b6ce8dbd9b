//! Products that are wider than their factors.

use super::{Bytes, Simd, SimdBase};

pub(crate) trait Multiply: Simd {
    /// `sum[i] + a[2i] * b[2i] + a[2i + 1] * b[2i + 1]`, wrapping.
    fn dot_add(self, sum: Self::i32s, a: Self::i16s, b: Self::i16s) -> Self::i32s;

    /// `(a * b + (1 << 14)) >> 15`, where they are not both `i16::MIN`.
    fn mul_rounded_q15(self, a: Self::i16s, b: Self::i16s) -> Self::i16s;

    /// The upper halves of the full products.
    fn mul_high_u16(self, a: Self::u16s, b: Self::u16s) -> Self::u16s;

    /// The full products of the even lanes.
    fn mul_even_u32(self, a: Self::u32s, b: Self::u32s) -> Self::u64s;

    /// The full products of the even lanes.
    fn mul_even_i32(self, a: Self::i32s, b: Self::i32s) -> Self::i64s;

    /// The upper halves of the full products.
    fn mul_high_i16(self, a: Self::i16s, b: Self::i16s) -> Self::i16s;
}

/// The two factors of a dot product in each pair of lanes.
#[inline(always)]
pub(crate) fn pair<S: Simd>(simd: S, first: i16, second: i16) -> S::i16s {
    S::i32s::splat(simd, i32::from(second) << 16 | i32::from(first as u16)).bitcast()
}

/// The odd lanes, where a full product reads its factors.
#[inline(always)]
pub(crate) fn odd<S: Simd>(values: S::u32s) -> S::u32s {
    (values.bitcast::<S::u64s>() >> 32).bitcast()
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::{asm, x86_64::*};

    use fearless_simd::{Avx2, Avx512, prelude::*};

    use super::Multiply;

    impl Multiply for Avx2 {
        #[inline(always)]
        fn mul_rounded_q15(self, a: Self::i16s, b: Self::i16s) -> Self::i16s {
            // SAFETY: the token proves AVX2.
            unsafe { _mm256_mulhrs_epi16(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn dot_add(self, sum: Self::i32s, a: Self::i16s, b: Self::i16s) -> Self::i32s {
            sum + a.pairwise_dot_product(b)
        }

        #[inline(always)]
        fn mul_high_u16(self, a: Self::u16s, b: Self::u16s) -> Self::u16s {
            // SAFETY: the token proves AVX2.
            unsafe { _mm256_mulhi_epu16(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn mul_even_u32(self, a: Self::u32s, b: Self::u32s) -> Self::u64s {
            // SAFETY: the token proves AVX2.
            unsafe { _mm256_mul_epu32(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn mul_even_i32(self, a: Self::i32s, b: Self::i32s) -> Self::i64s {
            // SAFETY: the token proves AVX2.
            unsafe { _mm256_mul_epi32(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn mul_high_i16(self, a: Self::i16s, b: Self::i16s) -> Self::i16s {
            // SAFETY: the token proves AVX2.
            unsafe { _mm256_mulhi_epi16(a.into(), b.into()) }.simd_into(self)
        }
    }

    /// LLVM splits the intrinsic into a multiply and an add, which costs a tenth of a filter.
    #[inline]
    #[target_feature(enable = "avx512f,avx512vnni")]
    fn vpdpwssd(mut sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: the instruction is enabled for this function, and touches only its registers.
        unsafe {
            asm!(
                "vpdpwssd {}, {}, {}",
                inout(zmm_reg) sum, in(zmm_reg) a, in(zmm_reg) b,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sum
    }

    impl Multiply for Avx512 {
        #[inline(always)]
        fn mul_rounded_q15(self, a: Self::i16s, b: Self::i16s) -> Self::i16s {
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_mulhrs_epi16(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn dot_add(self, sum: Self::i32s, a: Self::i16s, b: Self::i16s) -> Self::i32s {
            // SAFETY: the token proves AVX-512 with VNNI.
            unsafe { vpdpwssd(sum.into(), a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn mul_high_u16(self, a: Self::u16s, b: Self::u16s) -> Self::u16s {
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_mulhi_epu16(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn mul_even_u32(self, a: Self::u32s, b: Self::u32s) -> Self::u64s {
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_mul_epu32(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn mul_even_i32(self, a: Self::i32s, b: Self::i32s) -> Self::i64s {
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_mul_epi32(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn mul_high_i16(self, a: Self::i16s, b: Self::i16s) -> Self::i16s {
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_mulhi_epi16(a.into(), b.into()) }.simd_into(self)
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;

    use fearless_simd::{Neon, prelude::*};

    use super::Multiply;

    impl Multiply for Neon {
        #[inline(always)]
        fn mul_rounded_q15(self, a: Self::i16s, b: Self::i16s) -> Self::i16s {
            // SAFETY: the token proves NEON.
            unsafe { vqrdmulhq_s16(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn dot_add(self, sum: Self::i32s, a: Self::i16s, b: Self::i16s) -> Self::i32s {
            sum + a.pairwise_dot_product(b)
        }

        #[inline(always)]
        fn mul_high_u16(self, a: Self::u16s, b: Self::u16s) -> Self::u16s {
            let (lower, upper) = a.widening_mul(b);
            (lower >> 16u32).narrow(upper >> 16u32)
        }

        #[inline(always)]
        fn mul_even_u32(self, a: Self::u32s, b: Self::u32s) -> Self::u64s {
            // SAFETY: the token proves NEON.
            unsafe {
                let even = |v: Self::u32s| vmovn_u64(vreinterpretq_u64_u32(v.into()));
                vmull_u32(even(a), even(b)).simd_into(self)
            }
        }

        #[inline(always)]
        fn mul_even_i32(self, a: Self::i32s, b: Self::i32s) -> Self::i64s {
            // SAFETY: the token proves NEON.
            unsafe {
                let even = |v: Self::i32s| vmovn_s64(vreinterpretq_s64_s32(v.into()));
                vmull_s32(even(a), even(b)).simd_into(self)
            }
        }

        #[inline(always)]
        fn mul_high_i16(self, a: Self::i16s, b: Self::i16s) -> Self::i16s {
            let (lower, upper) = a.widening_mul(b);
            (lower >> 16u32).narrow(upper >> 16u32)
        }
    }
}
