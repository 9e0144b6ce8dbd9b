//! Products that are wider than their factors.

use super::shuffle::Shuffle;
use super::{Bytes, Simd, SimdBase, SimdFloat};

pub(crate) trait Multiply: Shuffle {
    /// How far apart the two lanes lie that a dot product takes most cheaply: neighbours, or the
    /// same lane of each half.
    const PAIR_GAP: usize = 1;

    /// Brings the lanes that are [`Self::PAIR_GAP`] apart together. Before `dot_add` this is free.
    #[inline(always)]
    fn paired(self, values: Self::u16s) -> Self::u16s {
        values
    }

    /// Undoes [`Self::paired`].
    #[inline(always)]
    fn unpaired(self, values: Self::u16s) -> Self::u16s {
        values
    }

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

    /// The upper halves of the full products plus `addend`, wrapping.
    #[inline(always)]
    fn mul_add_high_u32(self, a: Self::u32s, b: Self::u32s, addend: u64) -> Self::u32s {
        let even = self.mul_even_u32(a, b) + addend;
        self.upper_words(even, self.mul_even_u32(odd::<Self>(a), odd::<Self>(b)) + addend)
    }

    /// `a * b + c`, rounded once.
    #[inline(always)]
    fn fused_mul_add(self, a: Self::f32s, b: Self::f32s, c: Self::f32s) -> Self::f32s {
        a.mul_add_precise(b, c)
    }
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

    use fearless_simd::{Avx2, Avx512, Sse2, prelude::*};

    use super::Multiply;

    impl Multiply for Sse2 {
        #[inline(always)]
        fn mul_rounded_q15(self, a: Self::i16s, b: Self::i16s) -> Self::i16s {
            let (upper, lower) = (self.mul_high_i16(a, b), (a * b).cast_unsigned());
            upper + upper + (((lower >> 14) + 1) >> 1).cast_signed()
        }

        #[inline(always)]
        fn dot_add(self, sum: Self::i32s, a: Self::i16s, b: Self::i16s) -> Self::i32s {
            sum + a.pairwise_dot_product(b)
        }

        #[inline(always)]
        fn mul_high_u16(self, a: Self::u16s, b: Self::u16s) -> Self::u16s {
            // SAFETY: the token proves SSE2.
            unsafe { _mm_mulhi_epu16(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn mul_even_u32(self, a: Self::u32s, b: Self::u32s) -> Self::u64s {
            // SAFETY: the token proves SSE2.
            unsafe { _mm_mul_epu32(a.into(), b.into()) }.simd_into(self)
        }

        /// Read as unsigned, a negative factor adds the other one to the product's upper half.
        #[inline(always)]
        fn mul_even_i32(self, a: Self::i32s, b: Self::i32s) -> Self::i64s {
            let excess: Self::u64s = ((a >> 31 & b) + (b >> 31 & a)).bitcast();
            (self.mul_even_u32(a.cast_unsigned(), b.cast_unsigned()) - (excess << 32)).cast_signed()
        }

        #[inline(always)]
        fn mul_high_i16(self, a: Self::i16s, b: Self::i16s) -> Self::i16s {
            // SAFETY: the token proves SSE2.
            unsafe { _mm_mulhi_epi16(a.into(), b.into()) }.simd_into(self)
        }

        /// The emulation is long, and some kernels would hold hundreds of copies.
        #[inline(never)]
        fn fused_mul_add(self, a: Self::f32s, b: Self::f32s, c: Self::f32s) -> Self::f32s {
            a.mul_add_precise(b, c)
        }
    }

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
        const PAIR_GAP: usize = 4;

        #[inline(always)]
        fn paired(self, values: Self::u16s) -> Self::u16s {
            values.zip_low(values.rotate_elements_left::<4>())
        }

        #[inline(always)]
        fn unpaired(self, values: Self::u16s) -> Self::u16s {
            values.unzip_low(values.rotate_elements_left::<1>())
        }

        #[inline(always)]
        fn mul_add_high_u32(self, a: Self::u32s, b: Self::u32s, addend: u64) -> Self::u32s {
            let (lower, upper) = a.widening_mul(b);
            // SAFETY: the token proves NEON.
            unsafe {
                let addend = vdupq_n_u64(addend);
                vaddhn_high_u64(vaddhn_u64(lower.into(), addend), upper.into(), addend)
                    .simd_into(self)
            }
        }

        #[inline(always)]
        fn mul_rounded_q15(self, a: Self::i16s, b: Self::i16s) -> Self::i16s {
            // SAFETY: the token proves NEON.
            unsafe { vqrdmulhq_s16(a.into(), b.into()) }.simd_into(self)
        }

        /// Two multiply-adds, of the even lanes and of the odd ones. The shuffles mostly vanish:
        /// into constants, into loads, or against the shuffles that made the pairs.
        #[inline(always)]
        fn dot_add(self, sum: Self::i32s, a: Self::i16s, b: Self::i16s) -> Self::i32s {
            // SAFETY: the token proves NEON.
            unsafe {
                let unzip =
                    |v: Self::i16s| vuzp_s16(vget_low_s16(v.into()), vget_high_s16(v.into()));
                let (a, b) = (unzip(a), unzip(b));
                vmlal_s16(vmlal_s16(sum.into(), a.0, b.0), a.1, b.1).simd_into(self)
            }
        }

        #[inline(always)]
        fn mul_high_u16(self, a: Self::u16s, b: Self::u16s) -> Self::u16s {
            let (lower, upper) = a.widening_mul(b);
            lower.bitcast::<Self::u16s>().unzip_high(upper.bitcast::<Self::u16s>())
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
            lower.bitcast::<Self::i16s>().unzip_high(upper.bitcast::<Self::i16s>())
        }
    }
}
