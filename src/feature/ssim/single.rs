//! SSIM.

use super::{Pyramid, Similarity, Variant, decibels};
use crate::Format;
use crate::extractor::{Metric, options};

options! {
    /// The structural similarity of luma, after shrinking it to about 256 rows.
    pub struct FloatSsim("float_ssim") {
        /// Also writes the means of the luminance, contrast and structure terms.
        enable_lcs: bool = false => Output;
        /// Writes the score in decibels.
        enable_db: bool = false => Unmarked;
        /// Limits the decibels, which are infinite for equal pictures.
        clip_db: bool = false => Unmarked;
        /// The factor by which the pictures shrink. 0 takes the shorter side over 256, rounded.
        scale: u32 = 0, 0..=10 => Unmarked;
    }
}

const SSIM: Metric = Metric::new("float_ssim");
const LUMINANCE: Metric = Metric::new("float_ssim_l");
const CONTRAST: Metric = Metric::new("float_ssim_c");
const STRUCTURE: Metric = Metric::new("float_ssim_s");

impl Variant for FloatSsim {
    const METRICS: &'static [Metric] = &[SSIM, LUMINANCE, CONTRAST, STRUCTURE];
    const MINIMUM: &'static str = "11x11";

    fn pyramid(&self, format: Format) -> Pyramid {
        let shrink = match self.scale {
            0 => ((format.width().min(format.height()) + 128) / 256).max(1),
            scale => scale as usize,
        };
        Pyramid { format, shrink, scales: 1, exact: true }
    }

    fn measures_like(&self, other: &Self) -> bool {
        self.scale == other.scale
    }

    fn score(&self, format: Format, scales: &[Similarity], mut put: impl FnMut(Metric, f64)) {
        let Similarity { whole, terms } = scales[0];
        put(SSIM, if self.enable_db { decibels(whole, format, self.clip_db) } else { whole });
        if self.enable_lcs {
            [LUMINANCE, CONTRAST, STRUCTURE].into_iter().zip(terms).for_each(|(m, v)| put(m, v));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Layout;
    use crate::extractor::Extractor;
    use crate::extractor::testing::Check;
    use crate::feature::ssim::SsimExtractor;

    fn scaled(scale: u32) -> FloatSsim {
        FloatSsim { scale, ..FloatSsim::default() }
    }

    fn checks() -> [Check<SsimExtractor<FloatSsim>>; 3] {
        [
            Check::new(11, 11),
            Check::new(33, 33).or_options([scaled(2)]).or_options([scaled(3)]),
            Check::new(110, 110).or_options([scaled(7)]).or_options([scaled(10)]),
        ]
        .map(|check| check.layouts(&[Layout::Yuv400]))
    }

    #[test]
    fn vector_matches_scalar() {
        checks().iter().for_each(Check::vector);
    }

    #[test]
    #[cfg(feature = "cuda")]
    fn cuda_matches_scalar() {
        checks().iter().for_each(Check::cuda);
    }

    #[test]
    fn the_minimum_grows_with_the_scale() {
        let format = Format::new(64, 42, 8, Layout::Yuv420).unwrap();
        let error = SsimExtractor::new(vec![scaled(4)], format).err().unwrap();
        assert!(error.to_string().contains("minimum is 44x44"), "{error}");
    }
}
