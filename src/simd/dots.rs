//! AVX-VNNI, which adds one instruction to AVX2: a dot product that also accumulates.
//!
//! It saves a fifth of a kernel that is mostly dot products, and too little elsewhere to be worth
//! another copy of the code. So such a kernel takes a [`Dots`] beside its instruction set.

use super::Vector;

/// A way to take dot products.
pub(crate) trait Dots<S: Vector>: Copy {
    /// What `simd.dot_add` gives.
    fn dot_add(self, simd: S, sum: S::i32s, a: S::i16s, b: S::i16s) -> S::i32s;
}

/// The way of the instruction set itself.
#[derive(Clone, Copy)]
pub(crate) struct Plain;

impl<S: Vector> Dots<S> for Plain {
    #[inline(always)]
    fn dot_add(self, simd: S, sum: S::i32s, a: S::i16s, b: S::i16s) -> S::i32s {
        simd.dot_add(sum, a, b)
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) mod x86 {
    use std::arch::{asm, x86_64::__m256i};

    use fearless_simd::{Avx2, i16x16, i32x8, prelude::*};

    /// Proves that the processor has AVX-VNNI.
    #[derive(Clone, Copy)]
    pub struct AvxVnni(());

    impl AvxVnni {
        pub fn detect() -> Option<Self> {
            is_x86_feature_detected!("avxvnni").then_some(Self(()))
        }
    }

    /// The intrinsic could not be inlined into a kernel that is compiled for AVX2.
    ///
    /// # Safety
    /// The processor must have AVX-VNNI.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn vpdpwssd(mut sum: __m256i, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: the caller vouches for the instruction, which touches only its registers.
        unsafe {
            asm!(
                "{{vex}} vpdpwssd {}, {}, {}",
                inout(ymm_reg) sum, in(ymm_reg) a, in(ymm_reg) b,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sum
    }

    impl super::Dots<Avx2> for AvxVnni {
        #[inline(always)]
        fn dot_add(
            self,
            simd: Avx2,
            sum: i32x8<Avx2>,
            a: i16x16<Avx2>,
            b: i16x16<Avx2>,
        ) -> i32x8<Avx2> {
            // SAFETY: the two tokens prove AVX2 and AVX-VNNI.
            unsafe { vpdpwssd(sum.into(), a.into(), b.into()) }.simd_into(simd)
        }
    }
}
