//! Visual information fidelity in floating point: what the distorted picture still tells of the
//! reference, over what the reference tells, at four scales.
//!
//! A variance is a small difference of large moments, and the measure jumps where it meets the
//! noise. So the filters and the sums round as libvmaf's do, on every instruction set. Only the
//! argument of each logarithm, which libvmaf forms in `f64`, moves a score by about 1e-7.

mod information;
mod scalar;
mod simd;

use std::array;

use crate::extractor::image::{Filter, KernelScale, Levels, Prescale, Resampler, Resampling};
use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink, options};
use crate::picture::Channels;
use crate::simd::Vector;
use crate::{Format, PictureRef, Result, Sample};
use information::Channel;

options! {
    /// Visual information fidelity at four scales, in floating point.
    pub struct FloatVif("float_vif") {
        /// Also writes the numerators and denominators, and the ratio of their totals.
        debug: bool = false => Output;
        /// The largest gain in contrast that counts as information. 1 gives no credit for any.
        vif_enhn_gain_limit: f64 = 100.0, 1.0..=100.0 => Suffix("egl");
        /// A factor on the size of the Gaussian filters. Only some values, such as 0.5, 1.5 and 2.
        vif_kernelscale: f64 = 1.0, 0.1..=4.0 => Suffix("ks");
        /// A factor on the picture's sides. The smallest picture changes by its inverse.
        vif_prescale: f64 = 1.0, 0.1..=4.0 => Suffix("ps");
        /// The smallest score of scale 1.
        vif_scale1_min_val: f64 = 0.0, 0.0..=1.0 => Suffix("s1miv");
        /// The smallest score of scale 2.
        vif_scale2_min_val: f64 = 0.0, 0.0..=1.0 => Suffix("s2miv");
        /// The smallest score of scale 3.
        vif_scale3_min_val: f64 = 0.0, 0.0..=1.0 => Suffix("s3miv");
        /// How `vif_prescale` resamples.
        vif_prescale_method: Resampling = Resampling::Nearest => Suffix("pm");
        /// The variance of the noise in the viewer's visual system.
        vif_sigma_nsq: f64 = 2.0, 0.0..=5.0 => Suffix("snsq");
        /// Leaves out the finest scale, which then scores 0.
        vif_skip_scale0: bool = false => Suffix("ssclz");
    }
}

const SCALES: usize = 4;

/// The score of each scale, the ratio of the totals, and then pairs of numerator and denominator.
const METRICS: [Metric; 15] = [
    Metric::new("VMAF_feature_vif_scale0_score").labelled("vif_scale0"),
    Metric::new("VMAF_feature_vif_scale1_score").labelled("vif_scale1"),
    Metric::new("VMAF_feature_vif_scale2_score").labelled("vif_scale2"),
    Metric::new("VMAF_feature_vif_scale3_score").labelled("vif_scale3"),
    Metric::new("vif"),
    Metric::new("vif_num"),
    Metric::new("vif_den"),
    Metric::new("vif_num_scale0"),
    Metric::new("vif_den_scale0"),
    Metric::new("vif_num_scale1"),
    Metric::new("vif_den_scale1"),
    Metric::new("vif_num_scale2"),
    Metric::new("vif_den_scale2"),
    Metric::new("vif_num_scale3"),
    Metric::new("vif_den_scale3"),
];

/// For each request, the sum of each row of the numerator and of the denominator.
type ScaleSums = Vec<[Vec<f32>; 2]>;

struct Scale {
    size: (usize, usize),
    /// Weights the local moments, and blurs the scale above before its decimation.
    window: Filter,
    is_scored: bool,
}

pub(super) struct FloatVifExtractor {
    requests: Vec<FloatVif>,
    /// One for each request.
    channels: Vec<Channel>,
    levels: Levels,
    resampler: Resampler,
    scales: [Scale; SCALES],
}

impl FloatVif {
    /// The value of each metric that it writes.
    fn scores(&self, mut fractions: [[f64; 2]; SCALES]) -> Vec<f64> {
        let [numerator, denominator] = [0, 1].map(|i| fractions.iter().map(|f| f[i]).sum::<f64>());
        let [first, second, third, fourth] = fractions.map(|[above, below]| above / below);
        let mut scores = vec![
            if self.vif_skip_scale0 { 0.0 } else { first },
            second.max(self.vif_scale1_min_val),
            third.max(self.vif_scale2_min_val),
            fourth.max(self.vif_scale3_min_val),
        ];
        if self.debug {
            if self.vif_skip_scale0 {
                fractions[0] = [0.0, -1.0];
            }
            let overall = if denominator == 0.0 { 1.0 } else { numerator / denominator };
            scores.extend([overall, numerator, denominator].iter().chain(fractions.as_flattened()));
        }
        scores
    }
}

impl Extractor for FloatVifExtractor {
    type Options = FloatVif;
    type Sums = [ScaleSums; SCALES];
    type Scratch = simd::Pyramid;
    type Tally = ();

    const METRICS: &'static [Metric] = &METRICS;
    const MINIMUM: &'static str = "8x8";

    fn can_share(group: &[FloatVif], next: &FloatVif) -> bool {
        let pyramid = |options: &FloatVif| {
            let prescale = (options.vif_prescale, options.vif_prescale_method);
            (prescale, options.vif_kernelscale, options.vif_skip_scale0)
        };
        pyramid(&group[0]) == pyramid(next)
    }

    fn new(requests: Vec<FloatVif>, format: Format) -> Result<Self> {
        let (shared, prescale) = (&requests[0], Prescale(requests[0].vif_prescale));
        let kernels = KernelScale::new("vif_kernelscale", shared.vif_kernelscale)
            .map_err(Self::unsupported)?;
        let side = prescale.shortest_side(1 << (SCALES - 1));
        Self::require_size(format, side, side)?;
        let (width, height) = prescale.size(format.plane_size(0));
        let scale = |scale| Scale {
            size: (width >> scale, height >> scale),
            window: kernels.window(scale),
            is_scored: scale > 0 || !shared.vif_skip_scale0,
        };
        let method = shared.vif_prescale_method;
        Ok(Self {
            channels: requests.iter().map(Channel::new).collect(),
            levels: Levels::centred(format.depth()),
            resampler: Resampler::new(method, format.plane_size(0), (width, height)),
            scales: array::from_fn(scale),
            requests,
        })
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::LUMA)
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Self::Sums> {
        scalar::sums::<T>(self, [frame.reference.plane(0), frame.distorted.plane(0)])
    }

    fn scratch(&self) -> Result<simd::Pyramid> {
        simd::Pyramid::new(self)
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        pyramid: &mut simd::Pyramid,
    ) -> Result<Self::Sums> {
        let planes = [frame.reference.plane::<T>(0), frame.distorted.plane(0)];
        let source = |side: usize, y, row: &mut _| self.levels.row(simd, planes[side], (0, y), row);
        Ok(pyramid.sums(simd, self, band, &source))
    }

    fn bands(&self) -> usize {
        Band::count_for(self.scales[0].size.1)
    }

    fn merge(upper: &mut Self::Sums, lower: Self::Sums) {
        let lower = lower.into_iter().flatten().flatten();
        upper.iter_mut().flatten().flatten().zip(lower).for_each(|(rows, more)| rows.extend(more));
    }

    fn score(&self, frame: u32, sums: Self::Sums, (): &mut (), sink: &mut dyn Sink) -> Result<()> {
        let total = |rows: &Vec<f32>| f64::from(rows.iter().sum::<f32>());
        for (request, options) in self.requests.iter().enumerate() {
            let fractions = sums.each_ref().map(|scale| scale[request].each_ref().map(total));
            for (metric, score) in METRICS.into_iter().zip(options.scores(fractions)) {
                sink.put(request, frame, metric, score);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extractor::testing::Check;

    #[test]
    fn vector_matches_scalar() {
        let default = FloatVif::default;
        let strict = FloatVif { vif_enhn_gain_limit: 1.0, vif_sigma_nsq: 0.0, ..default() };
        let scaled = |vif_prescale, vif_prescale_method, vif_kernelscale| FloatVif {
            vif_prescale,
            vif_prescale_method,
            vif_kernelscale,
            ..default()
        };
        Check::<FloatVifExtractor>::new(8, 8)
            .or_options([default(), strict])
            .or_options([FloatVif { vif_skip_scale0: true, ..default() }])
            .or_options([scaled(1.5, Resampling::Bicubic, 0.5)])
            .or_options([scaled(0.95, Resampling::Bilinear, 3.711)])
            .and_sizes([(40, 500)])
            .vector();
    }
}
