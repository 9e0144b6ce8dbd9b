//! CAMBI, the contrast-aware multiscale banding index.
//!
//! A mask keeps the pixels in flat areas. At each of five scales, a masked pixel is as banded as
//! the window around it is evenly split between its own level and one a visible step away. A
//! scale's score is the mean of its worst pixels.

#[cfg(feature = "cuda")]
mod cuda;
mod heat_map;
mod map;
mod options;
mod pyramid;
mod scalar;
mod simd;
#[cfg(test)]
mod tests;
mod visibility;

use crate::extractor::Options;
use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink};
use crate::picture::Channels;
use crate::simd::Vector;
use crate::{Error, Format, PictureRef, Plane, Result, Sample};
use heat_map::{HeatMapFiles, HeatMaps};
pub use options::{Cambi, Eotf};
use pyramid::Pyramid;
use visibility::Visibility;

const CAMBI: Metric = Metric::new("Cambi_feature_cambi_score").labelled("cambi");
const SOURCE: Metric = Metric::new("cambi_source").unsuffixed();
const ADDED: Metric = Metric::new("cambi_full_reference").unsuffixed();

const SCALES: usize = 5;
const SCALE_WEIGHTS: [f64; SCALES] = [16.0, 8.0, 4.0, 2.0, 1.0];
/// The least that the longer side may have.
const MIN_SIDE: usize = 216;

/// A pixel's banding is 0, or an `f32` from 1/2 up, so it is a whole number of units, and sums of
/// units are exact in any order.
const UNITS_IN_ONE: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

fn units(banding: impl Into<f64>) -> u128 {
    ((banding.into() * UNITS_IN_ONE) as u64).into()
}

/// The banding of each scale's worst pixels, in units.
type TopSums = [u128; SCALES];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sums {
    distorted: TopSums,
    reference: Option<TopSums>,
    heat_maps: Option<HeatMaps>,
}

pub(super) struct CambiExtractor {
    requests: Vec<Cambi>,
    distorted: Pyramid,
    reference: Option<Pyramid>,
    visibility: Visibility,
    /// Of every number of pixels that a window can hold.
    reciprocals: Vec<f32>,
    heat_map_files: Option<HeatMapFiles>,
}

/// The size that two options give, if both are set.
fn given_size(width: u32, height: u32) -> Option<[usize; 2]> {
    (width > 0 && height > 0).then_some([width as usize, height as usize])
}

impl CambiExtractor {
    /// The size at which the distorted picture is scored. It is never enlarged.
    fn encode_size(options: &Cambi, format: Format) -> Result<[usize; 2]> {
        if format.width().max(format.height()) < MIN_SIDE {
            let minimum = Self::MINIMUM.to_owned();
            return Err(Error::TooSmall { extractor: Cambi::EXTRACTOR, format, minimum });
        }
        let [width, height] = given_size(options.enc_width, options.enc_height)
            .filter(|&[width, height]| width <= format.width() && height <= format.height())
            .unwrap_or([format.width(), format.height()]);
        if width.max(height) < MIN_SIDE {
            return Err(Self::unsupported(format!(
                "an encode of {width}x{height} is too small, the minimum is {}",
                Self::MINIMUM
            )));
        }
        Ok([width, height])
    }

    /// The size at which the reference is scored.
    fn source_size(options: &Cambi, format: Format, encode: [usize; 2]) -> Result<[usize; 2]> {
        let [width, height] = given_size(options.src_width, options.src_height)
            .unwrap_or([format.width(), format.height()]);
        if width.cmp(&encode[0]) as i8 * (height.cmp(&encode[1]) as i8) < 0 {
            return Err(Self::unsupported(format!(
                "a source of {width}x{height} is larger than the encode of {}x{} in one direction \
                 and smaller in the other",
                encode[0], encode[1]
            )));
        }
        Ok([width, height])
    }

    fn pyramids(&self) -> impl Iterator<Item = &Pyramid> {
        std::iter::once(&self.distorted).chain(&self.reference)
    }

    /// Applies a back end to each picture that is scored.
    fn measure<T: Sample>(
        &self,
        frame: &Frame<PictureRef>,
        mut back_end: impl FnMut(&Pyramid, Plane<T>, Option<&mut HeatMaps>) -> Result<TopSums>,
    ) -> Result<Sums> {
        let blank = |_| HeatMaps::new(&self.distorted, &self.visibility);
        let mut heat_maps = self.heat_map_files.as_ref().map(blank).transpose()?;
        let distorted = back_end(&self.distorted, frame.distorted.plane(0), heat_maps.as_mut())?;
        let reference = |pyramid| back_end(pyramid, frame.reference.plane(0), None);
        let reference = self.reference.as_ref().map(reference).transpose()?;
        Ok(Sums { distorted, reference, heat_maps })
    }
}

fn index_of(pyramid: &Pyramid, sums: TopSums) -> f64 {
    let weighted = |scale: usize| {
        sums[scale] as f64 / UNITS_IN_ONE / pyramid.scales[scale].top as f64 * SCALE_WEIGHTS[scale]
    };
    (0..SCALES).map(weighted).sum::<f64>() / pyramid.window.pow(2) as f64
}

impl Extractor for CambiExtractor {
    type Options = Cambi;
    type Sums = Sums;
    type Scratch = simd::Scratch;
    /// Whether a frame has been scored.
    type Tally = bool;

    const METRICS: &'static [Metric] = &[CAMBI, SOURCE, ADDED];
    const MINIMUM: &'static str = "216 in width or height";

    fn can_share(group: &[Cambi], next: &Cambi) -> bool {
        let Cambi { cambi_max_val, full_ref, .. } = group[0];
        group[0] == Cambi { cambi_max_val, full_ref, ..next.clone() }
    }

    fn new(requests: Vec<Cambi>, format: Format) -> Result<Self> {
        let options = &requests[0];
        let encode = Self::encode_size(options, format)?;
        let pyramid = |size| Pyramid::new(options, format, size, options.halves(encode));
        let distorted = pyramid(encode)?;
        let reference = requests.iter().any(|request| request.full_ref);
        let reference = reference.then(|| pyramid(Self::source_size(options, format, encode)?));
        let reference = reference.transpose()?;
        let window = distorted.window.max(reference.as_ref().map_or(0, |p| p.window));
        let create = |folder| HeatMapFiles::create(folder, &distorted);
        Ok(Self {
            heat_map_files: options.heatmaps_path.as_deref().map(create).transpose()?,
            visibility: Visibility::new(options),
            reciprocals: visibility::reciprocals(window * window),
            distorted,
            reference,
            requests,
        })
    }

    fn needs(&self) -> Needs {
        let reference = if self.reference.is_some() { Channels::LUMA } else { Channels::NONE };
        Needs { reference, distorted: Channels::LUMA, ..Needs::default() }
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Sums> {
        self.measure::<T>(frame, |pyramid, luma, maps| scalar::top_sums(self, pyramid, luma, maps))
    }

    fn scratch(&self) -> Result<simd::Scratch> {
        simd::Scratch::new(self)
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        _: Band,
        scratch: &mut simd::Scratch,
    ) -> Result<Sums> {
        self.measure::<T>(frame, |pyramid, luma, maps| {
            Ok(scratch.top_sums(simd, self, pyramid, luma, maps))
        })
    }

    fn score(&self, frame: u32, sums: Sums, begun: &mut bool, sink: &mut dyn Sink) -> Result<()> {
        let distorted = index_of(&self.distorted, sums.distorted);
        let source = self.reference.as_ref().zip(sums.reference).map(|(p, sums)| index_of(p, sums));
        for (request, options) in self.requests.iter().enumerate() {
            let mut put = |metric, score: f64| {
                sink.put(request, frame, metric, score.min(options.cambi_max_val));
            };
            put(CAMBI, distorted);
            if let Some(source) = source.filter(|_| options.full_ref) {
                put(SOURCE, source);
                put(ADDED, (distorted - source).max(0.0));
            }
        }
        let is_first = !std::mem::replace(begun, true);
        let files = self.heat_map_files.as_ref();
        files
            .zip(sums.heat_maps)
            .map_or(Ok(()), |(files, maps)| files.write(frame, is_first, &maps))
    }
}
