//! Additions to AVX2: a dot product that also accumulates, and twice as many registers.
//!
//! They speed up a kernel that is mostly dot products, and do too little elsewhere to be worth
//! another copy of the code. So such a kernel takes a [`Dots`] beside its instruction set.

use super::Vector;

/// A way to take dot products.
pub(crate) trait Dots<S: Vector>: Copy {
    /// What `simd.dot_add` gives.
    #[inline(always)]
    fn dot_add(self, simd: S, sum: S::i32s, a: S::i16s, b: S::i16s) -> S::i32s {
        simd.dot_add(sum, a, b)
    }

    /// Runs `stage`, which is compiled with these additions as far as it is inlined.
    #[inline(never)]
    fn enable<R>(self, simd: S, stage: impl FnOnce() -> R) -> R {
        simd.vectorize(stage)
    }
}

/// What `#[simd]` does for a function, for a call of one that is `#[inline(always)]`, and with the
/// additions of a [`Dots`].
macro_rules! extended {
    ($simd:expr, $dots:expr, $call:expr) => {
        $dots.enable(
            $simd,
            #[inline(always)]
            || $call,
        )
    };
}
pub(crate) use extended;

/// The way of the instruction set itself.
#[derive(Clone, Copy)]
pub(crate) struct Plain;

impl<S: Vector> Dots<S> for Plain {}

#[cfg(target_arch = "x86_64")]
pub(super) mod x86 {
    use std::arch::{asm, x86_64::__m256i};

    use fearless_simd::{Avx2, i16x16, i32x8, prelude::*};

    use super::Dots;
    use crate::simd::multiply::Multiply;

    /// Proves that the processor has AVX-VNNI.
    #[derive(Clone, Copy)]
    pub struct AvxVnni(());

    impl AvxVnni {
        pub fn detect() -> Option<Self> {
            is_x86_feature_detected!("avxvnni").then_some(Self(()))
        }
    }

    /// Proves that the processor has the AVX-512 of Skylake, or with `VNNI` that of Cascade Lake.
    ///
    /// Vectors keep 256 bits: those of `fearless_simd` have 512 only from Ice Lake on.
    #[derive(Clone, Copy)]
    pub struct Avx512Vl<const VNNI: bool>(());

    impl<const VNNI: bool> Avx512Vl<VNNI> {
        pub fn detect() -> Option<Self> {
            let has_all = is_x86_feature_detected!("avx512vl")
                && is_x86_feature_detected!("avx512bw")
                && is_x86_feature_detected!("avx512dq")
                && (!VNNI || is_x86_feature_detected!("avx512vnni"));
            has_all.then_some(Self(()))
        }
    }

    /// `vpdpwssd` in an encoding. The intrinsics could not be inlined into a kernel for AVX2, and
    /// elsewhere LLVM splits them into a multiply and an add.
    macro_rules! vpdpwssd {
        ($encoding:literal, $sum:expr, $a:expr, $b:expr) => {{
            #[inline]
            #[target_feature(enable = "avx2")]
            unsafe fn vpdpwssd(mut sum: __m256i, a: __m256i, b: __m256i) -> __m256i {
                // SAFETY: the caller vouches for the instruction, which touches only its registers.
                unsafe {
                    asm!(
                        concat!("{{", $encoding, "}} vpdpwssd {}, {}, {}"),
                        inout(ymm_reg) sum, in(ymm_reg) a, in(ymm_reg) b,
                        options(pure, nomem, nostack, preserves_flags),
                    );
                }
                sum
            }
            vpdpwssd($sum.into(), $a.into(), $b.into())
        }};
    }

    type Sums = i32x8<Avx2>;
    type Pairs = i16x16<Avx2>;

    impl Dots<Avx2> for AvxVnni {
        #[inline(always)]
        fn dot_add(self, simd: Avx2, sum: Sums, a: Pairs, b: Pairs) -> Sums {
            // SAFETY: the two tokens prove AVX2 and AVX-VNNI.
            unsafe { vpdpwssd!("vex", sum, a, b) }.simd_into(simd)
        }
    }

    impl<const VNNI: bool> Dots<Avx2> for Avx512Vl<VNNI> {
        #[inline(always)]
        fn dot_add(self, simd: Avx2, sum: Sums, a: Pairs, b: Pairs) -> Sums {
            if !VNNI {
                return simd.dot_add(sum, a, b);
            }
            // SAFETY: the two tokens prove AVX2, and AVX-512 with VL and VNNI.
            unsafe { vpdpwssd!("evex", sum, a, b) }.simd_into(simd)
        }

        #[inline(always)]
        fn enable<R>(self, _: Avx2, stage: impl FnOnce() -> R) -> R {
            #[inline]
            #[target_feature(enable = "avx512vl,avx512bw,avx512dq")]
            #[target_feature(
                enable = "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave"
            )]
            fn run<R>(stage: impl FnOnce() -> R) -> R {
                stage()
            }
            // SAFETY: `self` proves the first list of features, and the token of AVX2 the second.
            unsafe { run(stage) }
        }
    }
}
