//! VIF: the share of the reference's information that survives in the distorted picture.
//!
//! At each of four scales, a Gaussian window gives the local variances and the covariance. Samples
//! of every depth are first scaled to 16 bits, which changes none of libvmaf's roundings.

#[cfg(feature = "cuda")]
mod cuda;
mod log;
mod map;
mod scalar;
mod score;
mod simd;

use std::slice;

use bytemuck::{Pod, Zeroable};

use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink, options};
use crate::picture::Channels;
use crate::simd::{Dots, Plain, Vector};
use crate::{Format, PictureRef, Plane, Result, Sample};

options! {
    /// Visual information fidelity at four scales, in fixed point.
    ///
    /// Every back end gives libvmaf's bits. A picture with a side below 16 is scored by the scalar
    /// code, as its last scale takes values from the scale above, as libvmaf's does.
    pub struct Vif("vif") {
        /// Also writes the score over all scales, and each numerator and denominator.
        debug: bool = false => Output;
        /// The largest gain in contrast that is rewarded. At 1, none is.
        vif_enhn_gain_limit: f64 = 100.0, 1.0..=100.0 => Suffix("egl");
        /// Leaves out the finest scale, which then scores 0.
        vif_skip_scale0: bool = false => Suffix("ssclz");
    }
}

const SCALES: usize = 4;

/// The window of each scale, in 16 fractional bits. It also blurs the scale above before halving.
const WINDOWS: [&[u16]; SCALES] = [
    &[
        489, 935, 1640, 2640, 3896, 5274, 6547, 7455, 7784, 7455, 6547, 5274, 3896, 2640, 1640,
        935, 489,
    ],
    &[1244, 3663, 7925, 12590, 14692, 12590, 7925, 3663, 1244],
    &[3571, 16004, 26386, 16004, 3571],
    &[10904, 43728, 10904],
];

/// The variance of the eye's own noise. Variances count in 65536ths of an 8-bit step squared.
const NOISE: i32 = 2 << 16;
/// Added to the variance that divides the covariance.
const EPSILON: f64 = 65536.0 * 1e-10;
/// How many gain limits one extractor serves.
const MAX_LIMITS: usize = include!("../../../kernels/vif_max_limits.inc");

/// The sums over one scale. Information counts in 2048ths of a bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ScaleSums {
    /// The number of places where the reference varies less than [`NOISE`].
    flat: u64,
    /// The distorted picture's variance in those places.
    flat_variance: u64,
    /// The reference's information in all other places.
    reference: u64,
    /// What the distorted picture keeps of it, under each gain limit.
    kept: [u64; MAX_LIMITS],
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(ScaleSums, "vif.cu", "Sums": flat, flat_variance, reference, kept);

pub(super) struct VifExtractor {
    requests: Vec<Vif>,
    format: Format,
    /// The distinct gain limits of the requests.
    limits: Vec<f64>,
    /// The finest scale that any request needs.
    first_scale: usize,
}

fn distinct_limits<'a>(requests: impl IntoIterator<Item = &'a Vif>) -> Vec<f64> {
    let mut limits: Vec<_> = requests.into_iter().map(|r| r.vif_enhn_gain_limit).collect();
    limits.sort_by(f64::total_cmp);
    limits.dedup();
    limits
}

fn lumas<'a, T: Sample>(frame: &Frame<PictureRef<'a>>) -> [Plane<'a, T>; 2] {
    [frame.reference.plane(0), frame.distorted.plane(0)]
}

impl VifExtractor {
    /// Whether the last scale is one sample wide or high. Only the scalar code has that case.
    fn is_tiny(&self) -> bool {
        self.format.width().min(self.format.height()) < 1 << SCALES
    }
}

impl Extractor for VifExtractor {
    type Options = Vif;
    type Sums = [ScaleSums; SCALES];
    type Scratch = simd::Scratch;
    type Tally = ();

    const METRICS: &'static [Metric] = &score::METRICS;
    const MINIMUM: &'static str = "8x8";

    fn can_share(group: &[Vif], next: &Vif) -> bool {
        distinct_limits(group.iter().chain([next])).len() <= MAX_LIMITS
    }

    fn new(requests: Vec<Vif>, format: Format) -> Result<Self> {
        Self::require_size(format, 8, 8)?;
        let first_scale = requests.iter().all(|request| request.vif_skip_scale0).into();
        Ok(Self { limits: distinct_limits(&requests), first_scale, requests, format })
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::LUMA)
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Self::Sums> {
        scalar::measure::<T>(self, lumas(frame))
    }

    fn scratch(&self) -> Result<simd::Scratch> {
        simd::Scratch::new(self.format)
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        scratch: &mut simd::Scratch,
    ) -> Result<Self::Sums> {
        Ok(self.vector_shared::<S, T>(simd, Plain, slice::from_ref(frame), band, scratch)?[0])
    }

    fn vector_shared<S: Vector, T: Sample>(
        &self,
        simd: S,
        dots: impl Dots<S>,
        frames: &[Frame<PictureRef>],
        band: Band,
        scratch: &mut simd::Scratch,
    ) -> Result<Vec<Self::Sums>> {
        match (self.is_tiny(), band.index) {
            (false, _) => {
                simd::measure::<S, T>(simd, dots, self, frames.iter().map(lumas), band, scratch)
            }
            (true, 0) => frames.iter().map(|frame| self.scalar::<T>(frame)).collect(),
            (true, _) => Ok(vec![Self::Sums::default(); frames.len()]),
        }
    }

    fn bands(&self) -> usize {
        Band::count_for(self.format.height())
    }

    fn merge(upper: &mut Self::Sums, lower: Self::Sums) {
        let words = bytemuck::cast_slice_mut::<_, u64>(upper).iter_mut();
        words.zip(bytemuck::cast_slice::<_, u64>(&lower)).for_each(|(sum, more)| *sum += more);
    }

    fn score(&self, frame: u32, sums: Self::Sums, _: &mut (), sink: &mut dyn Sink) -> Result<()> {
        for (request, options) in self.requests.iter().enumerate() {
            let limit = self.limits.partition_point(|&limit| limit < options.vif_enhn_gain_limit);
            for (metric, value) in score::scores(options, &sums, limit) {
                sink.put(request, frame, metric, value);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Layout;
    use crate::extractor::testing::{Check, match_scalar};

    pub fn check() -> Check<VifExtractor> {
        let limited = |vif_enhn_gain_limit| Vif { vif_enhn_gain_limit, ..Vif::default() };
        Check::new(8, 8)
            .layouts(&[Layout::Yuv400])
            .or_options([100.0, 1.0].map(limited))
            .or_options([1.1, 2.0, 1.5, 7.7].map(limited))
            .or_options([Vif { vif_skip_scale0: true, ..limited(1.0) }])
            .and_sizes([(16, 16), (961, 33), (1927, 18), (21, 577), (40, 1190)])
            // The last section can be as low as one row, and its last tile as low as one step.
            .and_sizes((577..=609).map(|height| (height - 560, height)))
    }

    match_scalar!(vector, cuda: check());
}
