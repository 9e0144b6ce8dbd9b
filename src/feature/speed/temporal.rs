//! SpEED on the change of luma between frames.

use std::ops::Range;

use super::{Distance, Observer, Settings, Signal, Variant};
use crate::feature::Metric;
use crate::feature::frame::{Frame, Needs};
use crate::feature::image::{Prescale, Resampling};
use crate::feature::options::options;
use crate::picture::Channels;

options! {
    /// How much the entropy of the change between frames differs (SpEED). 0 means no difference.
    ///
    /// The first frame scores 0, as does one that has not changed in either video.
    pub struct SpeedTemporal("speed_temporal") {
        /// A factor on the size of the Gaussian filters. Only some values, such as 0.5, 1.5 and 2.
        speed_kernelscale: f64 = 1.0, 0.1..=4.0 => Suffix("ks");
        /// A factor on the picture's sides. The smallest picture changes by its inverse.
        speed_prescale: f64 = 1.0, 0.1..=4.0 => Suffix("ps");
        /// How `speed_prescale` resamples.
        speed_prescale_method: Resampling = Resampling::Nearest => Suffix("psm");
        /// The noise of the viewer's visual system.
        speed_sigma_nn: f64 = 0.29, 0.1..=2.0 => Suffix("snn");
        /// Blocks count only if they exceed that noise by this fraction.
        speed_nn_floor: f64 = 0.0, 0.0..=1.0 => Suffix("nnf");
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
        Settings {
            kernel_scale: self.speed_kernelscale,
            prescale: Prescale(self.speed_prescale),
            method: self.speed_prescale_method,
            observer: Observer::new(self.speed_sigma_nn, self.speed_nn_floor, 0),
        }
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
