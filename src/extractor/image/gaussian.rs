//! The Gaussian filters of floating-point VIF and SpEED.

use std::f64::consts::TAU;

use super::Filter;
use crate::extractor::border::Border;

/// A factor on the length and the deviation of the filters.
#[derive(Clone, Copy)]
pub(crate) struct KernelScale(f32);

impl KernelScale {
    /// The values that libvmaf takes, to within a thousandth.
    const KNOWN: [f32; 21] = [
        0.444_444, 0.5, 0.666_667, 0.711_111, 0.740_74, 1.0, 1.066_67, 1.111_111, 1.166_667, 1.25,
        1.333_333, 1.416_667, 1.4746, 1.5, 1.54, 1.6, 1.666_667, 2.0, 2.4, 3.0, 3.711_34,
    ];

    /// Checks the value of the option `key`. The error lists the values that are allowed.
    pub fn new(key: &str, value: f64) -> Result<Self, String> {
        if Self::KNOWN.iter().any(|known| (value as f32 - known).abs() < 1e-3) {
            return Ok(Self(value as f32));
        }
        let known = Self::KNOWN.map(|known| known.to_string()).join(", ");
        Err(format!("{key} is {value}, and must be one of {known}"))
    }

    /// The window of a pyramid's `level`, from 0 to 4. Unscaled, it has 17, 9, 5, 3 and 3 taps.
    pub fn window(self, level: usize) -> Filter {
        gaussian(self.taps(level), 1.0)
    }

    /// The blur before SpEED's decimation: as long as the window of level 1, and twice as wide.
    pub fn antialias(self) -> Filter {
        gaussian(self.taps(1), 2.0)
    }

    fn taps(self, level: usize) -> usize {
        let unscaled = f32::from((16u8 >> level) + 1);
        ((unscaled * self.0).ceil() as usize | 1).max(3)
    }
}

/// A bell whose deviation is `spread` fifths of its length. The roundings are libvmaf's.
fn gaussian(len: usize, spread: f32) -> Filter {
    let deviation = f64::from(spread * len as f32 / 5.0);
    let peak = (1.0 / (deviation * TAU.sqrt())) as f32;
    let height = |tap: usize| {
        let x = tap.abs_diff(len / 2) as f64;
        (-0.5 * x / deviation * x / deviation).exp() as f32 / peak
    };
    let total: f32 = (0..len).map(height).sum();
    let taps = (0..len).map(|tap| height(tap) / total).collect();
    Filter { taps, border: Border::Mirror }
}

#[cfg(test)]
mod tests {
    use super::KernelScale;

    #[test]
    fn lengths_round_up_to_odd() {
        let lengths = |value| {
            let scale = KernelScale::new("scale", value).unwrap();
            [0, 1, 2, 3, 4].map(|level| scale.window(level).len())
        };
        assert_eq!(lengths(1.0), [17, 9, 5, 3, 3]);
        assert_eq!(lengths(0.5), [9, 5, 3, 3, 3]);
        assert_eq!(lengths(2.0), [35, 19, 11, 7, 5]);
    }

    #[test]
    fn an_unknown_scale_is_refused_with_the_known_ones() {
        let message = KernelScale::new("scale", 0.9).err().unwrap();
        assert!(message.starts_with("scale is 0.9, and must be one of 0.444444, 0.5, "));
    }
}
