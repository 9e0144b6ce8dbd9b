//! ADM: how much visible detail the distorted picture keeps, and how much it adds.
//!
//! [`border`], [`csf`] and [`score`] hold what does not depend on fixed point.

pub(super) mod border;
pub(super) mod csf;
#[cfg(feature = "cuda")]
mod cuda;
mod extent;
mod map;
pub(super) mod options;
mod scalar;
mod scale;
pub(super) mod score;
mod simd;
#[cfg(test)]
mod tests;
mod weights;

use std::array::from_fn;
use std::{iter, slice};

use bytemuck::{cast_slice, cast_slice_mut};

use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink};
use crate::picture::Channels;
use crate::simd::{Dots, Plain, Vector};
use crate::{Format, PictureRef, Plane, Result, Sample};
use options::adm_options;
use scale::{MAX_VARIANTS, Scale, ScaleSums, Variant, add};
use score::{Norms, Totals};
use weights::Weights;

adm_options! {
    /// The visible detail that is kept (adm2) and added (aim) at four scales, in fixed point.
    ///
    /// Every back end gives the same bits. The viewing distance times the display's height must be
    /// at least 3240, and weights are refused if some picture could overflow them. A reference
    /// with no detail, under a noise weight of 0, has an adm2 of 1 and an aim of 0.
    ///
    /// Where a side is below 33, libvmaf reads out of bounds. Here the edges are reflected as at
    /// any other size.
    pub struct Adm("adm") {
        /// The height of the display, in pixels.
        adm_ref_display_height: u32 = 1080, 1..=4320 => Suffix("rdh");
        /// Contrast sensitivity: 0 is Watson's, 1 Barten's, 2 and 3 are two fits of their blend.
        adm_csf_mode: u32 = 0, 0..=3 => Suffix("csf");
        /// The detail that every coefficient of both pictures is credited with, cubed.
        adm_noise_weight: f64 = 0.03125, 0.0..=1500.0 => Suffix("nw");
        /// Takes aim as 0, which saves time.
        adm_skip_aim: bool = false => Unmarked;
        /// A second viewing distance, or 0. Its metrics are named as if it had been the first.
        adm_norm_view_dist_extra: f64 = 0.0, 0.0..=24.0 => Output;
    }
}

const METRICS: [Metric; 18] = [
    Metric::new("VMAF_integer_feature_adm2_score").labelled("integer_adm2"),
    Metric::new("VMAF_integer_feature_aim_score").labelled("integer_aim"),
    Metric::new("VMAF_integer_feature_adm3_score").labelled("integer_adm3"),
    Metric::new("integer_adm_scale0"),
    Metric::new("integer_adm_scale1"),
    Metric::new("integer_adm_scale2"),
    Metric::new("integer_adm_scale3"),
    // With `debug`.
    Metric::new("integer_adm"),
    Metric::new("integer_adm_num"),
    Metric::new("integer_adm_den"),
    Metric::new("integer_adm_num_scale0"),
    Metric::new("integer_adm_den_scale0"),
    Metric::new("integer_adm_num_scale1"),
    Metric::new("integer_adm_den_scale1"),
    Metric::new("integer_adm_num_scale2"),
    Metric::new("integer_adm_den_scale2"),
    Metric::new("integer_adm_num_scale3"),
    Metric::new("integer_adm_den_scale3"),
];

const SCALES: usize = 4;

/// Daubechies' four-tap wavelet, in 15 fractional bits.
const LOW: [i16; 4] = [15826, 27411, 7345, -4240];
const HIGH: [i16; 4] = [-4240, -7345, 27411, -15826];

/// A detail adds a 30th of itself to its neighbours' thresholds and a 15th to its own: in 17
/// fractional bits at the first scale, and in 32 at the others.
const SHARES: [[u32; 2]; 2] = [[4369, 8738], [143_165_577, 286_331_153]];

/// Below this size of the reference, the roundings in `scalar::restore` add up to less than half a
/// unit. The restored detail is then the distorted one, held between zero and the reference.
const SMALL: u32 = 1 << 14;

/// Two tangents, one part in 2^11 to either side of one degree's. The definition's roundings move
/// that edge by less than 4 parts in 10^4, and a tangent in floats errs by less than 2 in 10^5, so
/// only angles between the two need the definition.
const TANGENTS: [f32; 2] = [0.017_446_348, 0.017_463_394];

struct Request {
    options: Adm,
    /// Its variant at each scale that it does not skip.
    variants: [Option<usize>; SCALES],
}

impl Request {
    fn new(options: Adm, scales: &mut [Scale; SCALES]) -> Result<Self> {
        let mut variants = [None; SCALES];
        for scale in &mut scales[usize::from(options.adm_skip_scale0)..] {
            variants[scale.index] = Some(scale.serve(Variant {
                gain_limit: options.adm_enhn_gain_limit,
                weights: Weights::new(&options, scale.index).map_err(AdmExtractor::unsupported)?,
                signals: if options.adm_skip_aim { 1 } else { 2 },
            }));
        }
        Ok(Self { options, variants })
    }

    /// The values of as many of the [`METRICS`] as it writes.
    fn scores(&self, norms: [Norms; SCALES], format: Format) -> Vec<f64> {
        let totals = Totals::new(&norms, format);
        let adm3 = totals.adm3(self.options.adm_dlm_weight).max(self.options.adm_min_val);
        totals.metrics(adm3, &norms, self.options.debug)
    }
}

/// All requests share the wavelet, the decoupling up to the gain limit, and the reference's sums.
pub(super) struct AdmExtractor {
    requests: Vec<Request>,
    format: Format,
    scales: [Scale; SCALES],
}

fn luma<'a, T: Sample>(frame: &Frame<PictureRef<'a>>) -> [Plane<'a, T>; 2] {
    [frame.reference.plane(0), frame.distorted.plane(0)]
}

impl Extractor for AdmExtractor {
    type Options = Adm;
    type Sums = [ScaleSums; SCALES];
    type Scratch = simd::Levels;
    type Tally = ();

    const METRICS: &'static [Metric] = &METRICS;
    const MINIMUM: &'static str = "17x17";

    fn can_share(group: &[Adm], _: &Adm) -> bool {
        group.len() < MAX_VARIANTS
    }

    fn new(requests: Vec<Adm>, format: Format) -> Result<Self> {
        Self::require_size(format, 17, 17)?;
        let mut scales = from_fn(|index| Scale::new(index, format));
        let requests = requests.into_iter().map(|options| Request::new(options, &mut scales));
        Ok(Self { requests: requests.collect::<Result<_>>()?, format, scales })
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::LUMA)
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Self::Sums> {
        scalar::sums(&self.scales, luma::<T>(frame))
    }

    fn scratch(&self) -> Result<simd::Levels> {
        simd::Levels::new(&self.scales)
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        levels: &mut simd::Levels,
    ) -> Result<Self::Sums> {
        Ok(self.vector_shared::<S, T>(simd, Plain, slice::from_ref(frame), band, levels)?[0])
    }

    fn vector_shared<S: Vector, T: Sample>(
        &self,
        simd: S,
        _: impl Dots<S>,
        frames: &[Frame<PictureRef>],
        band: Band,
        levels: &mut simd::Levels,
    ) -> Result<Vec<Self::Sums>> {
        let pictures = iter::once(frames[0].reference).chain(frames.iter().map(|f| f.distorted));
        let planes: Vec<_> = pictures.map(|picture| picture.plane::<T>(0)).collect();
        simd::sums(simd, &self.scales, &planes, band, levels)
    }

    fn bands(&self) -> usize {
        Band::count_for(self.format.height())
    }

    fn merge(upper: &mut Self::Sums, lower: Self::Sums) {
        add(cast_slice_mut(upper), cast_slice(&lower));
    }

    fn score(&self, frame: u32, sums: Self::Sums, _: &mut (), sink: &mut dyn Sink) -> Result<()> {
        for (index, request) in self.requests.iter().enumerate() {
            let noise_weight = request.options.adm_noise_weight;
            let norms = from_fn(|scale| match request.variants[scale] {
                Some(variant) => self.scales[scale].norms(&sums[scale], variant, noise_weight),
                None => Norms::SKIPPED,
            });
            for (metric, score) in METRICS.into_iter().zip(request.scores(norms, self.format)) {
                sink.put(index, frame, metric, score);
            }
        }
        Ok(())
    }
}
