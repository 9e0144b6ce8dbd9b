//! SpEED on the two chroma planes.

use std::ops::Range;

use super::settings::{Settings, speed_options};
use super::{Distance, Signal, Variant};
use crate::extractor::image::Resampling;
use crate::extractor::{Frame, Metric, Needs};
use crate::picture::Channels;

speed_options! {
    /// How much the entropy of coarse colour detail differs (SpEED). 0 means no difference.
    ///
    /// A plane whose covariance is singular, such as a flat one, scores 0, and the other plane
    /// alone then gives the combined score.
    pub struct SpeedChroma("speed_chroma") {
        /// The largest score.
        speed_max_val: f64 = 1000.0, 0.0..=1000.0 => Suffix("mxv");
        /// Whose variance weights the entropies. 0: each side's own; 1: the reference's; 2: the
        /// distorted one; 3: their mean. From 4 to 6 the reference keeps its own, and the distorted
        /// side takes a half, three quarters or a quarter of it.
        speed_weight_var_mode: u32 = 0, 0..=6 => Suffix("wvm");
    }
}

impl Variant for SpeedChroma {
    const METRICS: &'static [Metric] = &[
        Metric::new("Speed_chroma_feature_speed_chroma_u_score").labelled("speed_chroma_u"),
        Metric::new("Speed_chroma_feature_speed_chroma_v_score").labelled("speed_chroma_v"),
        Metric::new("Speed_chroma_feature_speed_chroma_uv_score").labelled("speed_chroma_uv"),
    ];
    const MINIMUM: &'static str = "160x160 at 4:2:0 (chroma planes of 80x80)";
    const PLANES: Range<usize> = 1..3;

    fn settings(&self) -> Settings {
        self.settings_with(self.speed_weight_var_mode)
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::CHROMA)
    }

    fn signals<'a, P>(&self, frame: &'a Frame<P>) -> [Signal<&'a P>; 2] {
        [&frame.reference, &frame.distorted].map(|picture| Signal { picture, minus: None })
    }

    fn scores(&self, planes: &[Distance]) -> Vec<f64> {
        let (u, v) = (planes[0].0, planes[1].0);
        let both = u.zip(v).map(|(u, v)| (u + v) / 2.0).or(u).or(v);
        [u, v, both].map(|score| f64::from(score.unwrap_or(0.0)).min(self.speed_max_val)).into()
    }
}
