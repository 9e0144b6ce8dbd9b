//! Keeps the compiler from undoing the order and form of a kernel.

use super::{Simd, SimdBase};

pub(crate) trait Order: Simd {
    /// `value`, complete and in a register after every value that was pinned before it.
    ///
    /// To spare registers, LLVM finishes one long sum before it starts the next. The processor
    /// then waits on each step, where sums that advance in turn would keep it busy.
    fn pin(self, value: Self::i32s) -> Self::i32s;
}

macro_rules! pin {
    ($token:ty, $feature:literal, $register:ty, $class:ident, $template:literal) => {
        impl Order for $token {
            #[inline(always)]
            fn pin(self, value: Self::i32s) -> Self::i32s {
                #[inline]
                #[target_feature(enable = $feature)]
                fn pin(mut value: $register) -> $register {
                    // SAFETY: there is no instruction.
                    unsafe {
                        std::arch::asm!(
                            $template,
                            inout($class) value,
                            options(nomem, nostack, preserves_flags),
                        );
                    }
                    value
                }
                // SAFETY: the token proves the feature.
                fearless_simd::SimdInto::simd_into(unsafe { pin(value.into()) }, self)
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
pin!(fearless_simd::Sse2, "sse2", std::arch::x86_64::__m128i, xmm_reg, "/* {} */");
#[cfg(target_arch = "x86_64")]
pin!(fearless_simd::Avx2, "avx2", std::arch::x86_64::__m256i, ymm_reg, "/* {} */");
#[cfg(target_arch = "x86_64")]
pin!(fearless_simd::Avx512, "avx512f", std::arch::x86_64::__m512i, zmm_reg, "/* {} */");
#[cfg(target_arch = "aarch64")]
pin!(fearless_simd::Neon, "neon", std::arch::aarch64::int32x4_t, vreg, "/* {:v} */");

/// Aligns the caller's stack frame to a cache line.
///
/// LLVM does not do so for the sake of spilled vectors, and those that straddle two lines can cost
/// a tenth of a kernel, in some runs and not in others.
#[inline(always)]
pub(crate) fn align_spills() {
    #[repr(align(64))]
    struct Line(#[expect(dead_code)] u8);

    std::hint::black_box(&mut Line(0));
}

/// `count` in each lane, as the compiler cannot see. Intel shifts by a vector of counts in one
/// step, and by a single count that is not a constant in two.
#[inline(always)]
pub(crate) fn shift_counts<S: Simd, V: SimdBase<S>>(simd: S, count: V::Element) -> V {
    let counts = V::splat(simd, count);
    // SSE2 has only the single count, and NEON only the vector.
    if size_of::<V>() > 16 { std::hint::black_box(counts) } else { counts }
}
