//! SpEED: how much the entropy of a picture's coarse detail changes, block by block.
//!
//! A plane is shrunk to a sixteenth and loses its local mean. Each 5x5 block of what remains counts
//! as a Gaussian vector, with the covariance of the whole plane times a variance of its own.
//!
//! That covariance is often ill-conditioned, so that any other rounding of it or of its inverse would
//! show in the score. Each `f32` operation there is therefore libvmaf's, in its order. The eigenvalues
//! are found in another way, which moves only the last digits. The back ends agree bit for bit.

mod chroma;
mod covariance;
#[cfg(feature = "cuda")]
mod cuda;
mod detail;
mod eigen;
mod entropy;
mod factor;
mod matrix;
mod scalar;
mod settings;
mod simd;
mod temporal;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::extractor::image::KernelScale;
use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Options, Sink};
use crate::simd::Vector;
use crate::{Format, PictureRef, Plane, Result, Sample};
pub use chroma::SpeedChroma;
use detail::{Detail, Reduction};
use entropy::Observer;
use settings::Settings;
pub use temporal::SpeedTemporal;

/// One sample in this many is kept, across and down.
const DECIMATION: usize = 16;
/// The side of a block.
const SIDE: usize = 5;
/// The values in a block, and so the order of the covariance.
const ORDER: usize = SIDE * SIDE;

const SINGULAR: &str = "SpEED: a plane is too flat or too small for its covariance matrix to be \
                        inverted, so it scores 0 in that frame";

/// What SpEED looks at: a picture, or its difference from another.
#[derive(Clone, Copy)]
pub(super) struct Signal<P> {
    picture: P,
    minus: Option<P>,
}

/// What sets the two extractors apart.
pub(super) trait Variant: Options {
    const METRICS: &'static [Metric];
    const MINIMUM: &'static str;
    /// The planes that are scored, each on its own.
    const PLANES: Range<usize>;

    fn settings(&self) -> Settings;

    fn needs(&self) -> Needs;

    /// The reference's signal and the distorted one.
    fn signals<'a, P>(&self, frame: &'a Frame<P>) -> [Signal<&'a P>; 2];

    /// The value of each of [`Self::METRICS`].
    fn scores(&self, planes: &[Distance]) -> Vec<f64>;
}

/// The score of one plane. It has none if the covariance of either signal is singular.
#[derive(Clone, Copy, Debug)]
pub(super) struct Distance(Option<f32>);

impl PartialEq for Distance {
    /// Rounding can make a variance negative, and then each back end has its own NaN.
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || [self, other].iter().all(|side| side.0.is_some_and(f32::is_nan))
    }
}

pub(super) struct SpeedExtractor<V> {
    options: V,
    reduction: Reduction,
    observer: Observer,
}

impl<V: Variant> SpeedExtractor<V> {
    fn signals<'a, T: Sample>(
        &self,
        frame: &Frame<PictureRef<'a>>,
        plane: usize,
    ) -> [Signal<Plane<'a, T>>; 2] {
        self.options.signals(frame).map(|Signal { picture, minus }| Signal {
            picture: picture.plane(plane),
            minus: minus.map(|minus| minus.plane(plane)),
        })
    }
}

impl<V: Variant> Extractor for SpeedExtractor<V> {
    type Options = V;
    /// A score for each plane.
    type Sums = Vec<Distance>;
    type Scratch = simd::Scratch;
    /// Whether a frame has been scored.
    type Tally = bool;

    const METRICS: &'static [Metric] = V::METRICS;
    const MINIMUM: &'static str = V::MINIMUM;

    fn new(mut requests: Vec<V>, format: Format) -> Result<Self> {
        let options = requests.swap_remove(0);
        let Settings { kernel_scale, prescale, method, observer } = options.settings();
        let kernels =
            KernelScale::new("speed_kernelscale", kernel_scale).map_err(Self::unsupported)?;
        if V::PLANES.end > format.planes() {
            return Err(Self::unsupported("4:0:0 pictures have no chroma"));
        }
        let plane = V::PLANES.start;
        let (across, down) = if plane == 0 { (0, 0) } else { format.layout().chroma_shift() };
        let side = prescale.shortest_side(SIDE * DECIMATION);
        Self::require_size(format, side << across, side << down)?;
        let reduction = Reduction::new(format, plane, kernels, prescale, method);
        Ok(Self { options, reduction, observer })
    }

    fn needs(&self) -> Needs {
        self.options.needs()
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Self::Sums> {
        let distance = |plane| {
            let [reference, distorted] =
                self.signals::<T>(frame, plane).map(|side| scalar::detail(&self.reduction, side));
            Ok(self.observer.distance(&mut [reference?, distorted?]))
        };
        V::PLANES.map(distance).collect()
    }

    fn scratch(&self) -> Result<simd::Scratch> {
        simd::Scratch::new(&self.reduction)
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        scratch: &mut simd::Scratch,
    ) -> Result<Self::Sums> {
        let distance = |plane| {
            let signals = self.signals::<T>(frame, V::PLANES.start + plane);
            simd::distance(simd, &self.reduction, &self.observer, signals, scratch)
        };
        Ok(band.of(V::PLANES.len()).map(distance).collect())
    }

    /// Threads share a frame by planes.
    fn bands(&self) -> usize {
        V::PLANES.len()
    }

    fn merge(upper: &mut Self::Sums, lower: Self::Sums) {
        upper.extend(lower);
    }

    fn score(
        &self,
        frame: u32,
        sums: Self::Sums,
        begun: &mut bool,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        // The first frame has no change to measure, which is no cause for a warning.
        let has_signal = std::mem::replace(begun, true) || !self.needs().is_temporal();
        if has_signal && sums.contains(&Distance(None)) {
            sink.warn(SINGULAR);
        }
        for (&metric, score) in V::METRICS.iter().zip(self.options.scores(&sums)) {
            sink.put(0, frame, metric, score);
        }
        Ok(())
    }
}
