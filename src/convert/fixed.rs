//! The fixed-point arithmetic of a conversion.
//!
//! Between loading and storing, a sample of any depth is a *working value*: shifted up to 16 bits
//! and centred on zero, so that it suits signed 16-bit dot products. Zero is neutral chroma.

use super::affine::Affine;

/// The 16-bit sample whose working value is zero.
pub const CENTRE: u16 = 0x8000;
/// The fractional bits of a filter's weights.
pub const FILTER_BITS: u32 = 14;
/// The fractional bits of a colour matrix, whose factors reach 2.2.
pub const MIX_BITS: u32 = 13;

/// The bits that a *short* filter rounds off each product, so that its sums fit 16-bit lanes.
pub const SHORT_BITS: u32 = 15;

/// The working value of a sample. One above the peak counts as the peak.
#[inline(always)]
pub fn to_working(sample: u16, depth: u32) -> i16 {
    ((sample.min(u16::MAX >> (16 - depth)) << (16 - depth)) ^ CENTRE) as i16
}

/// The nearest sample.
#[inline(always)]
pub fn to_sample(working: i16, depth: u32) -> u16 {
    (working.saturating_add((CENTRE as u32 >> depth) as i16) as u16 ^ CENTRE) >> (16 - depth)
}

/// What makes [`narrow`] round to the nearest.
pub const fn half(bits: u32) -> i32 {
    1 << (bits - 1)
}

/// The terms of a weighted sum.
pub fn products(
    weights: &[i16],
    values: impl IntoIterator<Item = i16>,
) -> impl Iterator<Item = i32> {
    weights.iter().zip(values).map(|(&weight, value)| i32::from(weight) * i32::from(value))
}

/// Drops the fraction of a weighted sum, and saturates.
pub fn narrow(sum: i32, bits: u32) -> i16 {
    (sum >> bits).clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// Rounds weights so that their running total stays nearest, which keeps flat areas flat.
pub fn quantise(weights: impl Iterator<Item = f64>, bits: u32) -> impl Iterator<Item = i16> {
    weights.scan((0.0, 0), move |(exact, rounded), weight| {
        *exact += weight * f64::from(1 << bits);
        let before = std::mem::replace(rounded, exact.round() as i32);
        Some((*rounded - before) as i16)
    })
}

/// A target plane as a weighted sum of the source's planes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mix {
    pub weights: [i16; 3],
    /// Includes the rounding.
    pub offset: i32,
}

impl Mix {
    pub fn rows_of(map: Affine) -> [Self; 3] {
        map.0.map(|[a, b, c, offset]| {
            let mut weights = quantise([a, b, c].into_iter(), MIX_BITS);
            Self {
                weights: std::array::from_fn(|_| weights.next().unwrap_or_default()),
                offset: (offset * f64::from(1 << MIX_BITS)).round() as i32 + half(MIX_BITS),
            }
        })
    }
}
