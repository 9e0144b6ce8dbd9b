//! Conversions between 32-bit integers and floats.

use fearless_simd::prelude::*;

pub(crate) trait Convert: Simd {
    /// The lower and the upper lanes, exactly.
    fn to_f64s(self, values: Self::i32s) -> (Self::f64s, Self::f64s);

    /// Rounds towards zero. The values must fit, as x86 and Arm differ where they do not.
    fn truncate_f64s(self, lower: Self::f64s, upper: Self::f64s) -> Self::i32s;

    /// The same, but a negative value may round either way.
    #[inline(always)]
    fn round_down_f64s(self, [lower, upper]: [Self::f64s; 2]) -> Self::i32s {
        self.truncate_f64s(lower, upper)
    }

    /// Floats whose leading 16 bits are those of `values`, which must not be negative.
    #[inline(always)]
    fn to_leading_bits(self, values: Self::i32s) -> Self::f32s {
        // With the 17th bit clear, no rounding carries into the leading 16.
        (values & !(values >> 16)).to_float()
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{Avx2, Avx512, Sse2, i32x4, i32x8, prelude::*};

    use super::Convert;

    impl Convert for Sse2 {
        #[inline(always)]
        fn to_f64s(self, values: Self::i32s) -> (Self::f64s, Self::f64s) {
            let values = values.into();
            // SAFETY: the token proves SSE2.
            let (lower, upper) = unsafe {
                (_mm_cvtepi32_pd(values), _mm_cvtepi32_pd(_mm_unpackhi_epi64(values, values)))
            };
            (lower.simd_into(self), upper.simd_into(self))
        }

        #[inline(always)]
        fn truncate_f64s(self, lower: Self::f64s, upper: Self::f64s) -> Self::i32s {
            // SAFETY: the token proves SSE2.
            unsafe {
                _mm_unpacklo_epi64(_mm_cvttpd_epi32(lower.into()), _mm_cvttpd_epi32(upper.into()))
            }
            .simd_into(self)
        }
    }

    impl Convert for Avx2 {
        #[inline(always)]
        fn to_f64s(self, values: Self::i32s) -> (Self::f64s, Self::f64s) {
            let (lower, upper) = values.split();
            // SAFETY: the token proves AVX2.
            let (lower, upper) =
                unsafe { (_mm256_cvtepi32_pd(lower.into()), _mm256_cvtepi32_pd(upper.into())) };
            (lower.simd_into(self), upper.simd_into(self))
        }

        #[inline(always)]
        fn truncate_f64s(self, lower: Self::f64s, upper: Self::f64s) -> Self::i32s {
            // SAFETY: the token proves AVX2.
            let (lower, upper) =
                unsafe { (_mm256_cvttpd_epi32(lower.into()), _mm256_cvttpd_epi32(upper.into())) };
            i32x4::simd_from(self, lower).combine(upper)
        }
    }

    const TRUNCATE: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;

    impl Convert for Avx512 {
        #[inline(always)]
        fn round_down_f64s(self, [lower, upper]: [Self::f64s; 2]) -> Self::i32s {
            // Doubles near this are whole, and their low bits are those of an integer.
            let whole = Self::f64s::splat(self, (3u64 << 51) as f64).into();
            // SAFETY: the token proves AVX-512.
            let [lower, upper]: [Self::f64s; 2] = unsafe {
                [
                    _mm512_add_round_pd::<TRUNCATE>(lower.into(), whole).simd_into(self),
                    _mm512_add_round_pd::<TRUNCATE>(upper.into(), whole).simd_into(self),
                ]
            };
            lower.bitcast::<Self::i32s>().unzip_low(upper.bitcast::<Self::i32s>())
        }

        #[inline(always)]
        fn to_leading_bits(self, values: Self::i32s) -> Self::f32s {
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_cvt_roundepi32_ps::<TRUNCATE>(values.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn to_f64s(self, values: Self::i32s) -> (Self::f64s, Self::f64s) {
            let (lower, upper) = values.split();
            // SAFETY: the token proves AVX-512.
            let (lower, upper) =
                unsafe { (_mm512_cvtepi32_pd(lower.into()), _mm512_cvtepi32_pd(upper.into())) };
            (lower.simd_into(self), upper.simd_into(self))
        }

        #[inline(always)]
        fn truncate_f64s(self, lower: Self::f64s, upper: Self::f64s) -> Self::i32s {
            // SAFETY: the token proves AVX-512.
            let (lower, upper) =
                unsafe { (_mm512_cvttpd_epi32(lower.into()), _mm512_cvttpd_epi32(upper.into())) };
            i32x8::simd_from(self, lower).combine(upper)
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use fearless_simd::{Neon, i64x2, prelude::*};

    use super::Convert;

    impl Convert for Neon {
        #[inline(always)]
        fn to_f64s(self, values: Self::i32s) -> (Self::f64s, Self::f64s) {
            let (lower, upper) = values.widen();
            (lower.to_float(), upper.to_float())
        }

        #[inline(always)]
        fn truncate_f64s(self, lower: Self::f64s, upper: Self::f64s) -> Self::i32s {
            i64x2::truncate_from(lower).narrow(i64x2::truncate_from(upper))
        }
    }
}
