//! Motion2 and motion3, which take the smaller of the differences on either side of a frame.
//!
//! Unlike the integer form, this one blends a difference before it limits it.

use super::{FloatMotion, MOTION, MOTION2, MOTION3};
use crate::extractor::Sink;
use crate::feature::motion::blend;

impl FloatMotion {
    fn motion(&self, difference: f64) -> f64 {
        (difference * self.motion_fps_weight).min(self.motion_max_val)
    }

    fn motion3(&self, difference: f64) -> f64 {
        let weighted = difference * self.motion_fps_weight;
        blend(weighted, self.motion_blend_factor, self.motion_blend_offset).min(self.motion_max_val)
    }
}

/// The latest frame, whose scores wait for the next.
#[derive(Default)]
pub(in crate::feature) struct Timeline(Option<Latest>);

#[derive(Clone, Copy)]
struct Latest {
    frame: u32,
    /// `None` for the first frame.
    difference: Option<f64>,
}

impl Timeline {
    pub fn push(
        &mut self,
        requests: &[FloatMotion],
        frame: u32,
        difference: f64,
        sink: &mut dyn Sink,
    ) {
        self.settle(requests, Some(difference), sink);
        for (request, options) in requests.iter().enumerate() {
            if self.0.is_none() || options.motion_force_zero {
                sink.put(request, frame, MOTION2, 0.0);
            }
            if options.motion_force_zero {
                sink.put(request, frame, MOTION3, 0.0);
            }
            if options.debug {
                let motion =
                    if options.motion_force_zero { 0.0 } else { options.motion(difference) };
                sink.put(request, frame, MOTION, motion);
            }
        }
        self.0 = Some(Latest { frame, difference: self.0.map(|_| difference) });
    }

    pub fn finish(&self, requests: &[FloatMotion], sink: &mut dyn Sink) {
        self.settle(requests, None, sink);
    }

    /// Writes the latest frame's scores, given the difference that follows it.
    fn settle(&self, requests: &[FloatMotion], next: Option<f64>, sink: &mut dyn Sink) {
        let Some(Latest { frame, difference }) = self.0 else { return };
        let least = difference.into_iter().chain(next).reduce(f64::min).unwrap_or(0.0);
        for (request, options) in requests.iter().enumerate().filter(|(_, o)| !o.motion_force_zero)
        {
            if difference.is_some() {
                sink.put(request, frame, MOTION2, options.motion(least));
            }
            sink.put(request, frame, MOTION3.late(), options.motion3(least));
        }
    }
}
