//! The fixed-point logarithm in which information is counted.

use std::sync::atomic::{AtomicU16, Ordering};

/// The logarithm of 2.
pub(super) const ONE: u32 = 2048;

/// The logarithm of a value from `1 << 15` up to `1 << 16`, rounded first to single precision.
fn entry(value: u32) -> u16 {
    // Each is found when it is first needed. A lock would stay locked in the child of a `fork`.
    static KNOWN: [AtomicU16; 1 << 15] = [const { AtomicU16::new(0) }; 1 << 15];
    let known = &KNOWN[value as usize - (1 << 15)];
    if known.load(Ordering::Relaxed) == 0 {
        known
            .store((f64::from(value).log2() as f32 * ONE as f32).round() as u16, Ordering::Relaxed);
    }
    known.load(Ordering::Relaxed)
}

/// The logarithm of the leading 16 bits of `value`, which has at least that many.
pub(super) fn log2(value: u32) -> u32 {
    let dropped = value.ilog2() - 15;
    u32::from(entry(value >> dropped)) + ONE * dropped
}
