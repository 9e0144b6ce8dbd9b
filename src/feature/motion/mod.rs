//! Motion: the mean absolute difference between blurred reference frames.

#[cfg(feature = "cuda")]
mod cuda;
mod scalar;
mod simd;
mod timeline;

use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink, options};
use crate::picture::Channels;
use crate::simd::Vector;
use crate::{Format, PictureRef, Plane, Result, Sample};
use timeline::Timeline;

options! {
    /// How much the reference changes between frames, in fixed point.
    pub struct Motion("motion") {
        /// Scores every frame as still.
        motion_force_zero: bool = false => Suffix("force_0");
        /// The weight in motion3 of whatever exceeds `motion_blend_offset`.
        motion_blend_factor: f64 = 1.0, 0.0..=1.0 => Suffix("mbf");
        /// The motion above which `motion_blend_factor` applies.
        motion_blend_offset: f64 = 40.0, 0.0..=1000.0 => Suffix("mbo");
        /// A factor on each difference, to make up for the frame rate.
        motion_fps_weight: f64 = 1.0, 0.0..=5.0 => Suffix("mfw");
        /// The largest score.
        motion_max_val: f64 = 10000.0, 0.0..=10000.0 => Suffix("mmxv");
        /// Compares frames that are two apart.
        motion_five_frame_window: bool = false => Suffix("mffw");
        /// Averages motion3 with that of the frame before.
        motion_moving_average: bool = false => Suffix("mma");
        /// Also writes the difference as `integer_motion`.
        debug: bool = false => Output;
    }
}

impl Motion {
    /// How far apart the compared frames are.
    fn distance(&self) -> usize {
        if self.motion_five_frame_window { 2 } else { 1 }
    }
}

const SAD: Metric = Metric::new("VMAF_integer_feature_motion_sad_score");
const MOTION: Metric = Metric::new("VMAF_integer_feature_motion_score").labelled("integer_motion");
const MOTION2: Metric =
    Metric::new("VMAF_integer_feature_motion2_score").labelled("integer_motion2").late();
const MOTION3: Metric =
    Metric::new("VMAF_integer_feature_motion3_score").labelled("integer_motion3").late();

/// The blur, in 16 fractional bits.
const TAPS: [i32; 5] = [3571, 16004, 26386, 16004, 3571];
const RADIUS: usize = TAPS.len() / 2;

/// Discounts the part of `motion` above `offset` by `factor`.
pub(super) fn blend(motion: f64, factor: f64, offset: f64) -> f64 {
    motion * factor + (1.0 - factor) * offset.min(motion)
}

pub(super) struct MotionExtractor {
    requests: Vec<Motion>,
    format: Format,
    distance: usize,
}

impl MotionExtractor {
    /// The earlier and the current luma, once there is an earlier one.
    fn planes<'a, T: Sample>(&self, frame: &Frame<PictureRef<'a>>) -> Option<[Plane<'a, T>; 2]> {
        let earlier = frame.earlier_reference[self.distance - 1]?;
        Some([earlier.plane(0), frame.reference.plane(0)])
    }
}

impl Extractor for MotionExtractor {
    type Options = Motion;
    /// The sum of absolute differences, in 256ths of an 8-bit step.
    type Sums = u64;
    type Scratch = simd::Rows;
    type Tally = Vec<Timeline>;

    const METRICS: &'static [Metric] = &[SAD, MOTION, MOTION2, MOTION3];
    const MINIMUM: &'static str = "3x3";

    fn can_share(group: &[Motion], next: &Motion) -> bool {
        group[0].distance() == next.distance()
    }

    fn new(requests: Vec<Motion>, format: Format) -> Result<Self> {
        Self::require_size(format, 3, 3)?;
        Ok(Self { distance: requests[0].distance(), requests, format })
    }

    fn needs(&self) -> Needs {
        Needs {
            reference: Channels::LUMA,
            earlier_reference: self.distance,
            lookahead: self.distance,
            every_frame: true,
            ..Needs::default()
        }
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<u64> {
        Ok(self.planes::<T>(frame).map_or(0, |planes| scalar::sad(planes, self.format.depth())))
    }

    fn scratch(&self) -> Result<simd::Rows> {
        simd::Rows::new(self.format.width())
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        scratch: &mut simd::Rows,
    ) -> Result<u64> {
        let (rows, depth) = (band.of(self.format.height()), self.format.depth());
        Ok(self.planes::<T>(frame).map_or(0, |p| simd::sad(simd, p, depth, rows, scratch)))
    }

    fn bands(&self) -> usize {
        Band::count_for(self.format.height())
    }

    fn merge(upper: &mut u64, lower: u64) {
        *upper += lower;
    }

    fn score(
        &self,
        frame: u32,
        sad: u64,
        tally: &mut Self::Tally,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let mean = sad as f64 / 256.0 / (self.format.width() * self.format.height()) as f64;
        tally.resize_with(self.requests.len(), Timeline::default);
        for (request, (options, timeline)) in self.requests.iter().zip(tally).enumerate() {
            timeline.push(options, frame, mean, &mut |f, m, value| sink.put(request, f, m, value));
        }
        Ok(())
    }

    fn finish(&self, tally: &mut Self::Tally, sink: &mut dyn Sink) -> Result<()> {
        for (request, (options, timeline)) in self.requests.iter().zip(tally).enumerate() {
            timeline.finish(options, &mut |f, m, value| sink.put(request, f, m, value));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extractor::testing::{Check, match_scalar};

    fn check() -> Check<MotionExtractor> {
        let five_frames = Motion { motion_five_frame_window: true, ..Motion::default() };
        Check::new(3, 3).or_options([five_frames])
    }

    match_scalar!(vector, cuda: check());
}
