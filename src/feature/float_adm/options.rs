//! The options, and what they mean for each scale.

use super::formulas::View;
use crate::feature::adm::csf::Viewing;
use crate::feature::adm::options::adm_options;

adm_options! {
    /// The visible detail that is kept (adm2) and added (aim) at four scales, in floating point.
    pub struct FloatAdm("float_adm") {
        /// The detail that each coefficient of both pictures is credited with, to the power p.
        adm_noise_weight: f64 = 0.03125, 0.0..=1500.0 => Suffix("nw");
        /// The height of the display, in pixels.
        adm_ref_display_height: u32 = 1080, 1..=4320 => Suffix("rdf");
        /// Contrast sensitivity: 1 is Barten's, 2 that of the paper on ADM, and the rest Watson's.
        adm_csf_mode: u32 = 0, 0..=9 => Suffix("csf");
        /// At 1, kept and added detail do not mask each other.
        adm_bypass_cm: u32 = 0, 0..=1 => Suffix("bcm");
        /// Takes the harmonic mean of adm2 and aim as adm3.
        adm_adm3_apply_hm: bool = false => Suffix("aah");
        /// The order p of the norm that sums a band.
        adm_p_norm: f64 = 3.0, 1.0..=20.0 => Suffix("apn");
        /// Unless negative, the weight of the horizontal and vertical bands at scale 0.
        adm_f1s0: f64 = -1.0, -1.0..=10.0 => Suffix("f1s0");
        /// Unless negative, the weight of the horizontal and vertical bands at scale 1.
        adm_f1s1: f64 = -1.0, -1.0..=10.0 => Suffix("f1s1");
        /// Unless negative, the weight of the horizontal and vertical bands at scale 2.
        adm_f1s2: f64 = -1.0, -1.0..=10.0 => Suffix("f1s2");
        /// Unless negative, the weight of the horizontal and vertical bands at scale 3.
        adm_f1s3: f64 = -1.0, -1.0..=10.0 => Suffix("f1s3");
        /// Unless negative, the weight of the diagonal band at scale 0.
        adm_f2s0: f64 = -1.0, -1.0..=10.0 => Suffix("f2s0");
        /// Unless negative, the weight of the diagonal band at scale 1.
        adm_f2s1: f64 = -1.0, -1.0..=10.0 => Suffix("f2s1");
        /// Unless negative, the weight of the diagonal band at scale 2.
        adm_f2s2: f64 = -1.0, -1.0..=10.0 => Suffix("f2s2");
        /// Unless negative, the weight of the diagonal band at scale 3.
        adm_f2s3: f64 = -1.0, -1.0..=10.0 => Suffix("f2s3");
        /// A scale that aim leaves out.
        adm_skip_aim_scale: Option<u32> = None, 0..=3 => Suffix("sasc");
    }
}

impl FloatAdm {
    /// `None` for a scale that is left out.
    pub(super) fn view(&self, scale: usize) -> Option<View> {
        let viewing =
            Viewing { distance: self.adm_norm_view_dist, height: self.adm_ref_display_height };
        let sensitivity = match self.adm_csf_mode {
            1 => viewing.barten(scale, [self.adm_csf_scale, self.adm_csf_diag_scale]),
            2 => viewing.li(scale),
            _ => viewing.watson(scale),
        };
        let given = [
            [self.adm_f1s0, self.adm_f1s1, self.adm_f1s2, self.adm_f1s3][scale],
            [self.adm_f2s0, self.adm_f2s1, self.adm_f2s2, self.adm_f2s3][scale],
        ];
        (scale > 0 || !self.adm_skip_scale0).then(|| View {
            weights: [0, 0, 1]
                .map(|i| if given[i] < 0.0 { sensitivity[i] } else { given[i] as f32 }),
            gain_limit: self.adm_enhn_gain_limit as f32,
            masking: if self.adm_bypass_cm == 0 { 1.0 / 30.0 } else { 0.0 },
            order: self.adm_p_norm as f32,
        })
    }
}
