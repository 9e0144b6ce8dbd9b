//! Hints to the caches.

/// Moves the end of `bytes`, which this core has just written, to the cache that all cores share.
/// Another core then writes there a fifth faster than if it had to take each line from this one.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn hand_over(bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    {
        use crate::memory::CACHE_LINE;

        /// What came before this much has left the core's own cache anyway.
        const PRIVATE_CACHE: usize = 2 << 20;

        for line in bytes[bytes.len().saturating_sub(PRIVATE_CACHE)..].chunks(CACHE_LINE) {
            // SAFETY: `cldemote` changes no data and cannot fault. Where it is unknown it is a no-op.
            unsafe {
                std::arch::asm!("cldemote [{}]", in(reg) line.as_ptr(), options(readonly, nostack, preserves_flags));
            }
        }
    }
}

/// Starts to fetch the line that holds `value` into the core's second cache. Arm is left to its
/// own prefetcher.
#[inline(always)]
pub(crate) fn prefetch<T>(value: *const T) {
    fetch::<false>(value.cast());
}

/// The same, into the first cache.
#[inline(always)]
pub(crate) fn prefetch_near<T>(value: *const T) {
    fetch::<true>(value.cast());
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn fetch<const NEAR: bool>(line: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch changes no data and cannot fault, whatever its address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};

        if NEAR { _mm_prefetch::<_MM_HINT_T0>(line) } else { _mm_prefetch::<_MM_HINT_T1>(line) }
    }
}
