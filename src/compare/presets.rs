//! The metrics that codec test conditions prescribe.

/// Common test conditions: a set of models and features, with frames paired in their order.
///
/// ```
/// assert_eq!(vmaf::Preset::aom("v7.0"), Ok(vmaf::Preset::Aom(7)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// AOMedia's, with their major version.
    Aom(u8),
    /// Netflix's, version 1.0.
    Netflix,
}

impl Preset {
    /// AOMedia's, from `v1.0` to `v7.0`.
    pub fn aom(version: &str) -> Result<Self, &'static str> {
        let major = (1..=7).find(|major| version == format!("v{major}.0"));
        major.map(Self::Aom).ok_or("expected v1.0 to v7.0")
    }

    /// Netflix's, of which there is `v1.0`.
    pub fn netflix(version: &str) -> Result<Self, &'static str> {
        (version == "v1.0").then_some(Self::Netflix).ok_or("expected v1.0")
    }

    pub(super) fn models(self) -> [&'static str; 2] {
        match self {
            Self::Aom(_) => ["vmaf_v0.6.1:name=vmaf", "vmaf_v0.6.1neg:name=vmaf_neg"],
            Self::Netflix => ["vmaf_4k_v0.6.1:name=vmaf", "vmaf_4k_v0.6.1neg:name=vmaf_neg"],
        }
    }

    pub(super) fn features(self) -> Vec<&'static str> {
        const SSIM: &str = "float_ssim=enable_db=true:clip_db=true";
        let Self::Aom(version) = self else {
            return vec!["psnr=enable_chroma=true:enable_apsnr=true", SSIM, "cambi"];
        };
        let features = [
            "psnr=reduced_hbd_peak=true:enable_apsnr=true:min_sse=0.5",
            "ciede",
            if version >= 7 { "float_ssim=scale=1:enable_db=true:clip_db=true" } else { SSIM },
            "float_ms_ssim=enable_db=true:clip_db=true",
            "psnr_hvs",
        ];
        features.into_iter().chain((version >= 3).then_some("cambi")).collect()
    }

    /// Whether videos of different depths are scored at the greater one.
    pub(super) fn allows_mixed_depths(self) -> bool {
        matches!(self, Self::Aom(6..))
    }
}
