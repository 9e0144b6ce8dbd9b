//! Motion in floating point: the mean absolute difference between blurred reference frames.
//!
//! Every back end gives libvmaf's sums, bit for bit, but for chroma with `motion_add_scale1`, where
//! libvmaf mistakes the stride and reads memory that it never wrote.

mod simd;
mod term;
mod timeline;

use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink, options};
use crate::picture::Channels;
use crate::simd::Vector;
use crate::{Format, PictureRef, Result, Sample};
use term::Term;
use timeline::Timeline;

options! {
    /// How much the reference changes between frames, in floating point.
    pub struct FloatMotion("float_motion") {
        /// Also writes the difference as `motion`.
        debug: bool = true => Output;
        /// Scores every frame as still.
        motion_force_zero: bool = false => Suffix("force_0");
        /// A factor on each difference, to make up for the frame rate.
        motion_fps_weight: f64 = 1.0, 0.0..=5.0 => Suffix("mfw");
        /// The weight in motion3 of whatever exceeds `motion_blend_offset`.
        motion_blend_factor: f64 = 1.0, 0.0..=1.0 => Suffix("mbf");
        /// The motion above which `motion_blend_factor` applies.
        motion_blend_offset: f64 = 40.0, 0.0..=1000.0 => Suffix("mbo");
        /// Adds the difference at half the size.
        motion_add_scale1: bool = false => Suffix("mdc");
        /// The width of the blur: 1 for none, 3, or any other number for 5.
        motion_filter_size: u32 = 5, 0..=9 => Suffix("mfs");
        /// Adds the differences of both chroma planes.
        motion_add_uv: bool = false => Suffix("mau");
        /// The largest score.
        motion_max_val: f64 = 10000.0, 0.0..=10000.0 => Suffix("mmxv");
    }
}

const MOTION: Metric = Metric::new("VMAF_feature_motion_score").labelled("motion");
const MOTION2: Metric = Metric::new("VMAF_feature_motion2_score").labelled("motion2");
const MOTION3: Metric = Metric::new("VMAF_feature_motion3_score").labelled("motion3");

pub(super) struct FloatMotionExtractor {
    requests: Vec<FloatMotion>,
    format: Format,
    terms: Vec<Term>,
}

impl FloatMotionExtractor {
    /// The frame's difference. libvmaf adds a plane's scales in `f32`, and the planes in `f64`.
    fn difference(&self, row_sums: &[Vec<f32>]) -> f64 {
        let mut planes = [0f32; 3];
        for (term, rows) in self.terms.iter().zip(row_sums) {
            let (width, height) = term.resampler.size();
            planes[term.plane] += rows.iter().sum::<f32>() / (width * height) as f32;
        }
        planes.into_iter().map(f64::from).sum()
    }
}

impl Extractor for FloatMotionExtractor {
    type Options = FloatMotion;
    /// The sum of each row of each term. The first frame has none.
    type Sums = Vec<Vec<f32>>;
    type Scratch = Vec<simd::Rows>;
    type Tally = Timeline;

    const METRICS: &'static [Metric] = &[MOTION, MOTION2, MOTION3];
    const MINIMUM: &'static str = "3x3";

    fn can_share(group: &[FloatMotion], next: &FloatMotion) -> bool {
        let terms = |o: &FloatMotion| (o.motion_filter_size, o.motion_add_uv, o.motion_add_scale1);
        terms(&group[0]) == terms(next)
    }

    fn new(requests: Vec<FloatMotion>, format: Format) -> Result<Self> {
        Self::require_size(format, 3, 3)?;
        if requests[0].motion_add_uv && format.planes() == 1 {
            return Err(Self::unsupported("motion_add_uv needs pictures with chroma"));
        }
        Ok(Self { terms: Term::all(&requests[0], format), requests, format })
    }

    fn needs(&self) -> Needs {
        Needs {
            reference: if self.requests[0].motion_add_uv { Channels::ALL } else { Channels::LUMA },
            earlier_reference: 1,
            lookahead: 1,
            every_frame: true,
            ..Needs::default()
        }
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Self::Sums> {
        let Some(earlier) = frame.earlier_reference[0] else { return Ok(Vec::new()) };
        self.terms.iter().map(|term| term.row_sums::<T>([earlier, frame.reference])).collect()
    }

    fn scratch(&self) -> Result<Self::Scratch> {
        self.terms.iter().map(|term| simd::Rows::new(term, self.format)).collect()
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        scratch: &mut Self::Scratch,
    ) -> Result<Self::Sums> {
        let Some(earlier) = frame.earlier_reference[0] else { return Ok(Vec::new()) };
        let (pictures, terms) = ([earlier, frame.reference], self.terms.iter().zip(scratch));
        Ok(terms.map(|(term, rows)| rows.sums::<S, T>(simd, term, pictures, band)).collect())
    }

    fn bands(&self) -> usize {
        Band::count_for(self.format.height())
    }

    fn merge(upper: &mut Self::Sums, lower: Self::Sums) {
        upper.iter_mut().zip(lower).for_each(|(rows, more)| rows.extend(more));
    }

    fn score(
        &self,
        frame: u32,
        sums: Self::Sums,
        timeline: &mut Timeline,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        timeline.push(&self.requests, frame, self.difference(&sums), sink);
        Ok(())
    }

    fn finish(&self, timeline: &mut Timeline, sink: &mut dyn Sink) -> Result<()> {
        timeline.finish(&self.requests, sink);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Layout;
    use crate::extractor::testing::Check;

    #[test]
    fn vector_matches_scalar() {
        let options = |motion_filter_size, motion_add_uv, motion_add_scale1| {
            [FloatMotion {
                motion_filter_size,
                motion_add_uv,
                motion_add_scale1,
                ..Default::default()
            }]
        };
        Check::<FloatMotionExtractor>::new(3, 3)
            .or_options(options(1, true, false))
            .or_options(options(3, false, true))
            .or_options(options(5, true, true))
            .layouts(&[Layout::Yuv420, Layout::Yuv422, Layout::Yuv444])
            .and_sizes([(640, 5), (641, 9), (642, 6), (1283, 23)])
            .vector();
    }

    #[test]
    fn chroma_terms_need_chroma() {
        let options = FloatMotion { motion_add_uv: true, ..FloatMotion::default() };
        let format = Format::new(16, 16, 8, Layout::Yuv400).unwrap();
        let error = FloatMotionExtractor::new(vec![options], format).err().unwrap();
        assert!(error.to_string().contains("motion_add_uv"), "{error}");
    }
}
