//! The metrics that codec test conditions prescribe, as `--model` and `--feature` would give them.

use clap::ValueEnum;

pub struct Preset {
    pub models: [&'static str; 2],
    pub features: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
pub enum AomCtc {
    #[value(name = "v1.0")]
    V1,
    #[value(name = "v2.0")]
    V2,
    #[value(name = "v3.0")]
    V3,
    #[value(name = "v4.0")]
    V4,
    #[value(name = "v5.0")]
    V5,
    #[value(name = "v6.0")]
    V6,
    #[value(name = "v7.0")]
    V7,
}

impl AomCtc {
    pub fn preset(self) -> Preset {
        let ssim = match self {
            Self::V7 => "float_ssim=scale=1:enable_db=true:clip_db=true",
            _ => "float_ssim=enable_db=true:clip_db=true",
        };
        let mut features = vec![
            "psnr=reduced_hbd_peak=true:enable_apsnr=true:min_sse=0.5",
            "ciede",
            ssim,
            "float_ms_ssim=enable_db=true:clip_db=true",
            "psnr_hvs",
        ];
        features.extend((self >= Self::V3).then_some("cambi"));
        Preset { models: ["vmaf_v0.6.1:name=vmaf", "vmaf_v0.6.1neg:name=vmaf_neg"], features }
    }

    /// Whether videos of different depths are scored at the greater one.
    pub fn allows_mixed_depths(self) -> bool {
        self >= Self::V6
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum NflxCtc {
    #[value(name = "v1.0")]
    V1,
}

impl NflxCtc {
    pub fn preset(self) -> Preset {
        Preset {
            models: ["vmaf_4k_v0.6.1:name=vmaf", "vmaf_4k_v0.6.1neg:name=vmaf_neg"],
            features: vec![
                "psnr=enable_chroma=true:enable_apsnr=true",
                "float_ssim=enable_db=true:clip_db=true",
                "cambi",
            ],
        }
    }
}
