//! Loads and stores.

use fearless_simd::prelude::*;

/// The vector at `values[at..]`.
#[inline(always)]
pub(crate) fn load<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], at: usize) -> V {
    V::from_slice(simd, &values[at..at + V::LEN])
}

/// Writes a vector at `values[at..]`.
#[inline(always)]
pub(crate) fn store<S: Simd, V: SimdBase<S>>(vector: V, values: &mut [V::Element], at: usize) {
    vector.store_slice(&mut values[at..at + V::LEN]);
}

/// Which of the even columns of a vector of samples, and of the odd ones, are among its first `count`.
#[inline(always)]
pub(crate) fn first_columns<S: Simd>(simd: S, count: usize) -> [S::mask32s; 2] {
    let even = S::i32s::from_fn(simd, |lane| 2 * lane as i32);
    [even.simd_lt(count as i32), even.simd_lt(count as i32 - 1)]
}

pub(crate) trait Fetch: Simd {
    /// One byte for each 16-bit lane.
    fn load_bytes(self, bytes: &[u8]) -> Self::u16s;

    /// `table[index]` in each lane. An index past the end gives the last entry.
    #[inline(always)]
    fn gather(self, table: &[i32], index: Self::u32s) -> Self::i32s {
        let last = last_index(table);
        Self::i32s::from_fn(self, |lane| table[index[lane].min(last) as usize])
    }
}

/// The largest index that is both in `table` and positive as the `i32` that a gather takes.
#[inline(always)]
fn last_index(table: &[i32]) -> u32 {
    assert!(!table.is_empty());
    (table.len() - 1).min(i32::MAX as usize) as u32
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{Avx2, Avx512, Sse2, prelude::*, u8x16, u8x32};

    use super::{Fetch, last_index};

    impl Fetch for Sse2 {
        #[inline(always)]
        fn load_bytes(self, bytes: &[u8]) -> Self::u16s {
            let lower = bytemuck::pod_read_unaligned(bytes);
            Self::u64s::simd_from(self, [lower, 0]).bitcast::<Self::u8s>().widen().0
        }
    }

    impl Fetch for Avx2 {
        #[inline(always)]
        fn load_bytes(self, bytes: &[u8]) -> Self::u16s {
            // SAFETY: the token proves AVX2.
            unsafe { _mm256_cvtepu8_epi16(u8x16::from_slice(self, bytes).into()) }.simd_into(self)
        }

        #[inline(always)]
        fn gather(self, table: &[i32], index: Self::u32s) -> Self::i32s {
            let index = index.min(last_index(table)).into();
            // SAFETY: the token proves AVX2, and each index is within the table.
            unsafe { _mm256_i32gather_epi32::<4>(table.as_ptr(), index) }.simd_into(self)
        }
    }

    impl Fetch for Avx512 {
        #[inline(always)]
        fn load_bytes(self, bytes: &[u8]) -> Self::u16s {
            // SAFETY: the token proves AVX-512.
            unsafe { _mm512_cvtepu8_epi16(u8x32::from_slice(self, bytes).into()) }.simd_into(self)
        }

        #[inline(always)]
        fn gather(self, table: &[i32], index: Self::u32s) -> Self::i32s {
            let index = index.min(last_index(table)).into();
            // SAFETY: the token proves AVX-512, and each index is within the table.
            unsafe { _mm512_i32gather_epi32::<4>(index, table.as_ptr()) }.simd_into(self)
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;

    use fearless_simd::{Neon, prelude::*};

    use super::Fetch;

    impl Fetch for Neon {
        #[inline(always)]
        fn load_bytes(self, bytes: &[u8]) -> Self::u16s {
            // SAFETY: the token proves NEON, and the slice holds the eight bytes that are read.
            unsafe { vmovl_u8(vld1_u8(bytes[..8].as_ptr())) }.simd_into(self)
        }
    }
}
