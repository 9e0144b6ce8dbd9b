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

/// The mantissa about which [`POLYNOMIAL`] is taken.
pub(super) const CENTRE: f32 = 1.333_334_3;
/// The polynomial's constant term. It is whole, so that the last step can also round.
pub(super) const CENTRE_LOG: f32 = 850.0;
/// The other terms, the lowest first.
///
/// By Horner's rule, fused and in single precision, they round to the table's entry for each of
/// the 32768 mantissas. That is quicker than a gather from 64 KiB.
pub(super) const POLYNOMIAL: [f32; 8] = [
    2_215.978_8,
    -830.996_46,
    415.425_45,
    -233.464_74,
    141.195_6,
    -91.618_03,
    55.353_737,
    -19.172_834,
];
