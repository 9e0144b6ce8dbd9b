//! Moves between lanes.

use fearless_simd::prelude::*;

pub(crate) trait Shuffle: Simd {
    /// `table[index % 8]` in each lane.
    fn pick_of_eight(self, table: &[f32; 8], index: Self::u32s) -> Self::f32s;

    /// Element `index` of `lower` followed by `upper` in each lane. It must be within the two.
    fn pick_of_two(self, lower: Self::f32s, upper: Self::f32s, index: Self::u32s) -> Self::f32s;

    /// Within each 128 bits, interleaves pieces of `BITS` bits (16, 32 or 64): those of the lower
    /// halves, and those of the upper halves.
    fn zip_pieces<const BITS: u32>(self, a: Self::i16s, b: Self::i16s) -> [Self::i16s; 2];

    /// Within each 128 bits, the lanes of `a` and then those of `b`, narrowed with saturation.
    fn pack_pieces(self, a: Self::i32s, b: Self::i32s) -> Self::i16s;

    /// The upper 32 bits of each lane of `a` and of `b`, in turn.
    #[inline(always)]
    fn upper_words(self, a: Self::u64s, b: Self::u64s) -> Self::u32s {
        (a >> 32 | b & 0xffff_ffff_0000_0000).bitcast()
    }

    /// The lower or the upper 16 bits of each lane of `a` and of `b`, in turn.
    #[inline(always)]
    fn zip_halves<const UPPER: bool>(self, a: Self::u32s, b: Self::u32s) -> Self::u16s {
        if UPPER { a >> 16 | b & 0xffff_0000 } else { a & 0xffff | b << 16 }.bitcast()
    }
}

/// [`Shuffle::zip_pieces`] where a vector has 128 bits.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
fn zip_one_block<S: Simd, const BITS: u32>(a: S::i16s, b: S::i16s) -> [S::i16s; 2] {
    match BITS {
        16 => a.interleave(b).into(),
        32 => {
            let (lower, upper) = a.bitcast::<S::i32s>().interleave(b.bitcast::<S::i32s>());
            [lower.bitcast(), upper.bitcast()]
        }
        _ => {
            let (lower, upper) = a.bitcast::<S::i64s>().interleave(b.bitcast::<S::i64s>());
            [lower.bitcast(), upper.bitcast()]
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{Avx2, Avx512, Sse2, f32x8, prelude::*};

    use super::Shuffle;
    use crate::simd::order::Order;

    impl Shuffle for Sse2 {
        #[inline(always)]
        fn pick_of_eight(self, table: &[f32; 8], index: Self::u32s) -> Self::f32s {
            Self::f32s::from_fn(self, |lane| table[index[lane] as usize % 8])
        }

        #[inline(always)]
        fn pick_of_two(
            self,
            lower: Self::f32s,
            upper: Self::f32s,
            index: Self::u32s,
        ) -> Self::f32s {
            self.pick_of_eight(lower.combine(upper).as_array(), index)
        }

        #[inline(always)]
        fn zip_pieces<const BITS: u32>(self, a: Self::i16s, b: Self::i16s) -> [Self::i16s; 2] {
            super::zip_one_block::<Self, BITS>(a, b)
        }

        #[inline(always)]
        fn pack_pieces(self, a: Self::i32s, b: Self::i32s) -> Self::i16s {
            a.saturating_narrow(b)
        }
    }

    impl Shuffle for Avx2 {
        /// With AVX-512VL, LLVM would join the two in one vector of 512 bits. While one of those
        /// is in flight, Intel's cores close one of their three vector ports.
        #[inline(always)]
        fn upper_words(self, a: Self::u64s, b: Self::u64s) -> Self::u32s {
            let a = self.pin((a >> 32u32).bitcast());
            // SAFETY: the token proves AVX2.
            unsafe { _mm256_blend_epi32::<0xaa>(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn pick_of_eight(self, table: &[f32; 8], index: Self::u32s) -> Self::f32s {
            let table = f32x8::from_slice(self, table);
            // SAFETY: the token proves AVX2.
            unsafe { _mm256_permutevar8x32_ps(table.into(), index.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn pick_of_two(
            self,
            lower: Self::f32s,
            upper: Self::f32s,
            index: Self::u32s,
        ) -> Self::f32s {
            let lower = self.pick_of_eight(lower.as_array(), index);
            index
                .cast_signed()
                .simd_gt(7)
                .select(self.pick_of_eight(upper.as_array(), index), lower)
        }

        #[inline(always)]
        fn zip_pieces<const BITS: u32>(self, a: Self::i16s, b: Self::i16s) -> [Self::i16s; 2] {
            let (a, b) = (a.into(), b.into());
            // SAFETY: the token proves AVX2.
            let (lower, upper) = unsafe {
                match BITS {
                    16 => (_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)),
                    32 => (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
                    _ => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
                }
            };
            [lower.simd_into(self), upper.simd_into(self)]
        }

        #[inline(always)]
        fn pack_pieces(self, a: Self::i32s, b: Self::i32s) -> Self::i16s {
            // SAFETY: the token proves AVX2.
            unsafe { _mm256_packs_epi32(a.into(), b.into()) }.simd_into(self)
        }
    }

    /// Takes the `mask`ed bytes from `source`. LLVM would make this a `vpermt2w`, which is three
    /// operations on Intel's cores.
    #[inline]
    #[target_feature(enable = "avx512bw")]
    fn vpshufb(mut kept: __m512i, mask: u64, source: __m512i, order: __m512i) -> __m512i {
        // SAFETY: the instruction is enabled for this function, and touches only its registers.
        unsafe {
            std::arch::asm!(
                "vpshufb {} {{{}}}, {}, {}",
                inout(zmm_reg) kept, in(kreg) mask, in(zmm_reg) source, in(zmm_reg) order,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        kept
    }

    /// Takes the `mask`ed lanes from the odd lanes of `source`. LLVM would make this a `vpermt2d`,
    /// which holds up a multiplier on AMD's cores.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn vmovshdup(mut kept: __m512i, mask: u16, source: __m512i) -> __m512i {
        // SAFETY: the instruction is enabled for this function, and touches only its registers.
        unsafe {
            std::arch::asm!(
                "vmovshdup {} {{{}}}, {}",
                inout(zmm_reg) kept, in(kreg) mask, in(zmm_reg) source,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        kept
    }

    impl Shuffle for Avx512 {
        #[inline(always)]
        fn upper_words(self, a: Self::u64s, b: Self::u64s) -> Self::u32s {
            // SAFETY: the token proves AVX-512.
            unsafe { vmovshdup(b.into(), 0x5555, a.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn zip_halves<const UPPER: bool>(self, a: Self::u32s, b: Self::u32s) -> Self::u16s {
            const LOWER_HALVES: u64 = 0x3333_3333_3333_3333;
            let swap = Self::u8s::from_fn(self, |byte| byte as u8 ^ 2);
            let (kept, mask, source) =
                if UPPER { (b, LOWER_HALVES, a) } else { (a, !LOWER_HALVES, b) };
            // SAFETY: the token proves AVX-512.
            unsafe { vpshufb(kept.into(), mask, source.into(), swap.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn pick_of_eight(self, table: &[f32; 8], index: Self::u32s) -> Self::f32s {
            let table = f32x8::from_slice(self, table);
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_permutexvar_ps(index.into(), table.combine(table).into()) }
                .simd_into(self)
        }

        #[inline(always)]
        fn pick_of_two(
            self,
            lower: Self::f32s,
            upper: Self::f32s,
            index: Self::u32s,
        ) -> Self::f32s {
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_permutex2var_ps(lower.into(), index.into(), upper.into()) }
                .simd_into(self)
        }

        #[inline(always)]
        fn zip_pieces<const BITS: u32>(self, a: Self::i16s, b: Self::i16s) -> [Self::i16s; 2] {
            let (a, b) = (a.into(), b.into());
            // SAFETY: the token proves AVX-512.
            let (lower, upper) = unsafe {
                match BITS {
                    16 => (_mm512_unpacklo_epi16(a, b), _mm512_unpackhi_epi16(a, b)),
                    32 => (_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b)),
                    _ => (_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b)),
                }
            };
            [lower.simd_into(self), upper.simd_into(self)]
        }

        #[inline(always)]
        fn pack_pieces(self, a: Self::i32s, b: Self::i32s) -> Self::i16s {
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_packs_epi32(a.into(), b.into()) }.simd_into(self)
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;

    use fearless_simd::{Neon, f32x4, prelude::*, u8x16};

    use super::Shuffle;

    impl Shuffle for Neon {
        #[inline(always)]
        fn upper_words(self, a: Self::u64s, b: Self::u64s) -> Self::u32s {
            let (a, b): (Self::u32s, Self::u32s) = (a.bitcast(), b.bitcast());
            // SAFETY: the token proves NEON.
            unsafe { vtrn2q_u32(a.into(), b.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn zip_halves<const UPPER: bool>(self, a: Self::u32s, b: Self::u32s) -> Self::u16s {
            let (a, b) = (a.bitcast::<Self::u16s>().into(), b.bitcast::<Self::u16s>().into());
            // SAFETY: the token proves NEON.
            unsafe { if UPPER { vtrn2q_u16(a, b) } else { vtrn1q_u16(a, b) } }.simd_into(self)
        }

        #[inline(always)]
        fn pick_of_eight(self, table: &[f32; 8], index: Self::u32s) -> Self::f32s {
            let upper = f32x4::from_slice(self, &table[4..]);
            self.pick_of_two(f32x4::from_slice(self, &table[..4]), upper, index & 7)
        }

        #[inline(always)]
        fn pick_of_two(
            self,
            lower: Self::f32s,
            upper: Self::f32s,
            index: Self::u32s,
        ) -> Self::f32s {
            let bytes: u8x16<Self> = (index * 0x0404_0404 + 0x0302_0100).bitcast();
            lower.concat_swizzle_dyn(upper, bytes)
        }

        #[inline(always)]
        fn zip_pieces<const BITS: u32>(self, a: Self::i16s, b: Self::i16s) -> [Self::i16s; 2] {
            super::zip_one_block::<Self, BITS>(a, b)
        }

        #[inline(always)]
        fn pack_pieces(self, a: Self::i32s, b: Self::i32s) -> Self::i16s {
            a.saturating_narrow(b)
        }
    }
}
