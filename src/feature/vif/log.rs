//! The fixed-point logarithm in which information is counted.

use std::sync::atomic::{AtomicU16, Ordering};

/// The logarithm of 2.
pub(super) const ONE: u32 = 2048;

/// The logarithms from `1 << 15` up to `1 << 16`, rounded first to single precision.
#[derive(Clone, Copy)]
pub(super) struct Table(&'static [AtomicU16; 1 << 15]);

impl Table {
    /// Threads may race to fill it. A lock would stay locked in the child of a `fork`.
    #[inline]
    pub fn get() -> Self {
        static ENTRIES: [AtomicU16; 1 << 15] = [const { AtomicU16::new(0) }; 1 << 15];
        let [.., last] = &ENTRIES;
        if last.load(Ordering::Acquire) == 0 {
            for (entry, value) in ENTRIES.iter().zip(1u32 << 15..) {
                let log = (f64::from(value).log2() as f32 * ONE as f32).round();
                entry.store(log as u16, Ordering::Release);
            }
        }
        Self(&ENTRIES)
    }

    /// The logarithm of `bits`, with the highest taken as set.
    #[inline(always)]
    pub fn at(self, bits: u16) -> u16 {
        self.0[usize::from(bits & 0x7fff)].load(Ordering::Relaxed)
    }
}

/// The logarithm of the leading 16 bits of `value`, which has at least that many.
pub(super) fn log2(value: u32) -> u32 {
    let dropped = value.ilog2() - 15;
    u32::from(Table::get().at((value >> dropped) as u16)) + ONE * dropped
}
