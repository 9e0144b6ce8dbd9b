//! Structural similarity, at one scale and at five.
//!
//! A window's variance is a small difference of large sums, so its last digits are the roundings of
//! those sums. [`sum::Sum`] can follow them or not. Either way, every back end gives the same bits.

#[cfg(feature = "cuda")]
mod cuda;
mod multi;
mod pyramid;
mod scalar;
mod simd;
mod single;
mod sum;
mod window;

use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Options, Sink};
use crate::picture::Channels;
use crate::simd::Vector;
use crate::{Format, PictureRef, Result, Sample};
pub use multi::FloatMsSsim;
use pyramid::Pyramid;
pub use single::FloatSsim;
use window::{Losses, SIDE, Similarity};

/// What sets the two extractors apart.
pub(super) trait Variant: Options {
    const METRICS: &'static [Metric];
    const MINIMUM: &'static str;

    fn pyramid(&self, format: Format) -> Pyramid;

    /// Whether both have the same pyramid.
    fn measures_like(&self, other: &Self) -> bool;

    fn score(&self, format: Format, scales: &[Similarity], put: impl FnMut(Metric, f64));
}

/// `score` in decibels. With `clip`, no more than the PSNR of half a squared step in a picture.
fn decibels(score: f64, format: Format, clip: bool) -> f64 {
    let samples = (format.width() * format.height()) as f64;
    let ceiling = (10.0 * (f64::from(format.peak()).powi(2) / (0.5 / samples)).log10()).ceil();
    (-10.0 * (1.0 - score).log10()).min(if clip { ceiling } else { f64::INFINITY })
}

pub(super) struct SsimExtractor<V> {
    requests: Vec<V>,
    pyramid: Pyramid,
}

impl<V: Variant> Extractor for SsimExtractor<V> {
    type Options = V;
    /// Those of each scale, the finest first.
    type Sums = Vec<Losses>;
    type Scratch = simd::Cascade;
    type Tally = ();

    const METRICS: &'static [Metric] = V::METRICS;
    const MINIMUM: &'static str = V::MINIMUM;

    fn can_share(group: &[V], next: &V) -> bool {
        group[0].measures_like(next)
    }

    fn new(requests: Vec<V>, format: Format) -> Result<Self> {
        let pyramid = requests[0].pyramid(format);
        let ((width, height), shortest) = (pyramid.base(), SIDE << (pyramid.scales - 1));
        if width.min(height) < shortest {
            Self::require_size(format, shortest * pyramid.shrink, shortest * pyramid.shrink)?;
        }
        Ok(Self { requests, pyramid })
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::LUMA)
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Vec<Losses>> {
        scalar::losses::<T>(&self.pyramid, [frame.reference.plane(0), frame.distorted.plane(0)])
    }

    fn scratch(&self) -> Result<simd::Cascade> {
        simd::Cascade::new(&self.pyramid)
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        cascade: &mut simd::Cascade,
    ) -> Result<Vec<Losses>> {
        let planes = [frame.reference.plane::<T>(0), frame.distorted.plane(0)];
        Ok(cascade.losses(simd, planes, band))
    }

    fn bands(&self) -> usize {
        // The coarse scales reach far beyond a band.
        Band::count_for(self.pyramid.format.height() / self.pyramid.scales.min(2))
    }

    fn merge(upper: &mut Vec<Losses>, lower: Vec<Losses>) {
        upper.as_flattened_mut().iter_mut().zip(lower.as_flattened()).for_each(|(a, b)| *a += b);
    }

    fn score(
        &self,
        frame: u32,
        losses: Vec<Losses>,
        (): &mut (),
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let scales = losses.into_iter().zip(self.pyramid.sizes());
        let scales: Vec<_> = scales.map(|(losses, size)| Similarity::mean(losses, size)).collect();
        for (request, options) in self.requests.iter().enumerate() {
            let put = |metric, value| sink.put(request, frame, metric, value);
            options.score(self.pyramid.format, &scales, put);
        }
        Ok(())
    }
}
