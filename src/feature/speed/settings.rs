//! The options that both extractors have.

use super::Observer;
use crate::extractor::image::{Prescale, Resampling};

pub(in crate::feature) struct Settings {
    pub(super) kernel_scale: f64,
    pub(super) prescale: Prescale,
    pub(super) method: Resampling,
    pub(super) observer: Observer,
}

/// As `options!`, with the shared options before those that are given.
macro_rules! speed_options {
    ($(#[doc = $summary:literal])+ pub struct $type:ident($extractor:literal) { $($own:tt)+ }) => {
        $crate::extractor::options! {
            $(#[doc = $summary])+
            pub struct $type($extractor) {
                /// A factor on the size of the Gaussian filters. Only some values, such as 0.5, 1.5
                /// and 2.
                speed_kernelscale: f64 = 1.0, 0.1..=4.0 => Suffix("ks");
                /// A factor on the picture's sides. The smallest picture changes by its inverse.
                speed_prescale: f64 = 1.0, 0.1..=4.0 => Suffix("ps");
                /// How `speed_prescale` resamples.
                speed_prescale_method: Resampling = Resampling::Nearest => Suffix("psm");
                /// The noise of the viewer's visual system.
                speed_sigma_nn: f64 = 0.29, 0.1..=2.0 => Suffix("snn");
                /// Blocks count only if they exceed that noise by this fraction.
                speed_nn_floor: f64 = 0.0, 0.0..=1.0 => Suffix("nnf");
                $($own)+
            }
        }

        impl $type {
            fn settings_with(&self, weighting: u32) -> Settings {
                let (noise, floor) = (self.speed_sigma_nn, self.speed_nn_floor);
                Settings {
                    kernel_scale: self.speed_kernelscale,
                    prescale: $crate::extractor::image::Prescale(self.speed_prescale),
                    method: self.speed_prescale_method,
                    observer: super::Observer::new(noise, floor, weighting),
                }
            }
        }
    };
}

pub(super) use speed_options;
