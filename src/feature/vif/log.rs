//! The fixed-point logarithm in which information is counted.

use std::sync::LazyLock;

/// The logarithm of 2.
pub(super) const ONE: u32 = 2048;

/// The logarithms from `1 << 15` up to `1 << 16`, rounded first to single precision.
static TABLE: LazyLock<Vec<u16>> = LazyLock::new(|| {
    let entry = |value: u32| (f64::from(value).log2() as f32 * ONE as f32).round() as u16;
    (1 << 15..1 << 16).map(entry).collect()
});

/// The logarithm of the leading 16 bits of `value`, which has at least that many.
pub(super) fn log2(value: u32) -> u32 {
    let dropped = value.ilog2() - 15;
    u32::from(TABLE[(value >> dropped) as usize - (1 << 15)]) + ONE * dropped
}
