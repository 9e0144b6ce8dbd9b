//! MS-SSIM.

use super::{Pyramid, Similarity, Variant, decibels};
use crate::Format;
use crate::extractor::{Metric, options};

options! {
    /// The structural similarity of luma over five scales.
    ///
    /// With `enable_db` or `enable_lcs`, and below 100,000 pixels, its filters round as libvmaf's
    /// do. Otherwise they take a quicker way, whose roundings average out in the score.
    pub struct FloatMsSsim("float_ms_ssim") {
        /// Also writes each scale's means of the luminance, contrast and structure terms.
        enable_lcs: bool = false => Unmarked;
        /// Writes the score in decibels.
        enable_db: bool = false => Unmarked;
        /// Limits the decibels, which are infinite for equal pictures.
        clip_db: bool = false => Unmarked;
    }
}

const SCALES: usize = 5;

/// In smaller pictures, the coarse scales have too few windows for roundings to average out.
const AREA_TO_AVERAGE: usize = 100_000;

/// The powers of each scale's luminance, contrast and structure in the score.
const EXPONENTS: [[f32; 3]; SCALES] = [
    [0.0, 0.0448, 0.0448],
    [0.0, 0.2856, 0.2856],
    [0.0, 0.3001, 0.3001],
    [0.0, 0.2363, 0.2363],
    [0.1333, 0.1333, 0.1333],
];

/// The score, then each term at each scale.
macro_rules! metrics {
    ($($term:literal),+) => {
        &[Metric::new("float_ms_ssim"), $(
            Metric::new(concat!("float_ms_ssim_", $term, "_scale0")),
            Metric::new(concat!("float_ms_ssim_", $term, "_scale1")),
            Metric::new(concat!("float_ms_ssim_", $term, "_scale2")),
            Metric::new(concat!("float_ms_ssim_", $term, "_scale3")),
            Metric::new(concat!("float_ms_ssim_", $term, "_scale4")),
        )+]
    };
}

impl FloatMsSsim {
    /// Decibels magnify the score's last digits, and a single term lacks its small exponent.
    fn shows_roundings(&self) -> bool {
        self.enable_db || self.enable_lcs
    }
}

impl Variant for FloatMsSsim {
    const METRICS: &'static [Metric] = metrics!("l", "c", "s");
    const MINIMUM: &'static str = "176x176";

    fn pyramid(&self, format: Format) -> Pyramid {
        let small = format.width() * format.height() < AREA_TO_AVERAGE;
        Pyramid { format, shrink: 1, scales: SCALES, exact: small || self.shows_roundings() }
    }

    fn measures_like(&self, other: &Self) -> bool {
        self.shows_roundings() == other.shows_roundings()
    }

    /// As in libvmaf, the score is not a number where a scale's mean structure is negative.
    fn score(&self, format: Format, scales: &[Similarity], mut put: impl FnMut(Metric, f64)) {
        let terms = scales.iter().flat_map(|scale| scale.terms);
        let powers = terms.zip(EXPONENTS.as_flattened()).map(|(term, &e)| term.powf(e.into()));
        let score = powers.product();
        let score = if self.enable_db { decibels(score, format, self.clip_db) } else { score };
        put(Self::METRICS[0], score);
        if self.enable_lcs {
            let terms = (0..3).flat_map(|term| scales.iter().map(move |scale| scale.terms[term]));
            Self::METRICS[1..].iter().zip(terms).for_each(|(&metric, term)| put(metric, term));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Layout;
    use crate::extractor::testing::{Check, match_scalar};
    use crate::feature::ssim::SsimExtractor;

    fn check() -> Check<SsimExtractor<FloatMsSsim>> {
        let quick = [(177, 571), (569, 178), (317, 319), (352, 288), (450, 233)];
        Check::new(176, 176).layouts(&[Layout::Yuv400]).and_sizes(quick)
    }

    match_scalar!(vector, cuda: check());
}
