//! SpEED on the change of luma between frames.

use std::ops::Range;

use super::settings::{Settings, speed_options};
use super::{Distance, Signal, Variant};
use crate::extractor::image::Resampling;
use crate::extractor::{Frame, Metric, Needs};
use crate::picture::Channels;

speed_options! {
    /// How much the entropy of the change between frames differs (SpEED). 0 means no difference.
    ///
    /// The first frame scores 0, as does one that has not changed in either video.
    pub struct SpeedTemporal("speed_temporal") {
        /// Changes the metric's name alone, as in libvmaf.
        speed_max_val: f64 = 1000.0, 0.0..=1000.0 => Suffix("mxv");
        /// Measures the change from the earlier distorted picture to the current reference.
        speed_use_ref_diff: bool = false => Suffix("urd");
    }
}

impl Variant for SpeedTemporal {
    const METRICS: &'static [Metric] =
        &[Metric::new("Speed_temporal_feature_speed_temporal_score").labelled("speed_temporal")];
    const MINIMUM: &'static str = "80x80";
    const PLANES: Range<usize> = 0..1;

    fn settings(&self) -> Settings {
        self.settings_with(0)
    }

    fn needs(&self) -> Needs {
        let luma = Needs::both(Channels::LUMA);
        Needs { earlier_reference: 1, earlier_distorted: 1, every_frame: true, ..luma }
    }

    fn signals<'a, P>(&self, frame: &'a Frame<P>) -> [Signal<&'a P>; 2] {
        let change = |earlier: &'a Option<P>, current: &'a P| Signal {
            picture: earlier.as_ref().unwrap_or(current),
            minus: Some(current),
        };
        let target = if self.speed_use_ref_diff { &frame.reference } else { &frame.distorted };
        [
            change(&frame.earlier_reference[0], &frame.reference),
            change(&frame.earlier_distorted[0], target),
        ]
    }

    fn scores(&self, planes: &[Distance]) -> Vec<f64> {
        vec![planes[0].0.unwrap_or(0.0).into()]
    }
}
