//! The CIEDE2000 colour difference.
//!
//! [`definition`] is the formula. [`lab`] and [`difference`] recast it for single precision, with
//! the same bits on every back end. A pixel's difference then departs from libvmaf's by some 1e-5,
//! without bias, which averages out over a picture unless it has very few colours.

#[cfg(feature = "cuda")]
mod cuda;
mod definition;
mod difference;
mod lab;
mod scalar;
mod simd;

use bytemuck::{Pod, Zeroable};

use crate::extractor::image::Image;
use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink, options};
use crate::math::Real;
use crate::picture::Channels;
use crate::simd::Vector;
use crate::{Format, Layout, PictureRef, Result, Sample};

options! {
    /// The mean CIEDE2000 colour difference, in decibels.
    ///
    /// The score is `45 - 20 log10(mean)`, which is infinite for identical frames. Samples are
    /// taken as limited-range BT.709, and each chroma sample is repeated over its pixels.
    ///
    /// It matches libvmaf to a few parts in a million, with one exception. In a frame of two or
    /// three colours that are each one step off, rounding decides the last digits in both, and
    /// they can be 0.005 dB apart at 10 bits and 0.03 dB at 12.
    pub struct Ciede("ciede") {}
}

const CIEDE2000: Metric = Metric::new("ciede2000");

/// Differences are summed as integers, in any order, with this many steps to a unit.
const STEPS: f32 = (1 << 22) as f32;

/// The difference between two pixels in steps, plus a half, so that truncation rounds it.
#[inline(always)]
fn steps<R: Real>(reference: [R; 3], distorted: [R; 3]) -> R {
    let (first, second) = (lab::CONVERSION.lab(reference), lab::CONVERSION.lab(distorted));
    difference::WEIGHTS.difference(first, second).mul_add(STEPS, 0.5)
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sums {
    /// Of all pixels' differences.
    steps: u64,
    /// The first pixel of both pictures.
    corners: [[f32; 3]; 2],
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(Sums, "ciede.cu", "Sums": steps, corners);

impl Sums {
    fn new<T: Sample>(frame: &Frame<PictureRef>, steps: u64) -> Self {
        let pictures = [frame.reference, frame.distorted];
        Self { steps, corners: pictures.map(|picture| scalar::pixel::<T>(picture, 0, 0)) }
    }

    fn mean(&self, pixels: u64) -> f64 {
        // In frames of one colour nothing averages out, and one pixel can afford full precision.
        if self.steps == pixels * steps(self.corners[0], self.corners[1]) as u64 {
            return definition::difference(self.corners.map(definition::lab));
        }
        self.steps as f64 / f64::from(STEPS) / pixels as f64
    }
}

pub(super) struct CiedeExtractor {
    format: Format,
}

impl Extractor for CiedeExtractor {
    type Options = Ciede;
    type Sums = Sums;
    type Scratch = [Image; 2];
    type Tally = ();

    const METRICS: &'static [Metric] = &[CIEDE2000];
    const MINIMUM: &'static str = "1x1 in each chroma plane";

    fn new(_: Vec<Ciede>, format: Format) -> Result<Self> {
        if format.layout() == Layout::Yuv400 {
            return Err(Self::unsupported(
                "it compares colours, and 4:0:0 pictures have no chroma",
            ));
        }
        let (across, down) = format.layout().chroma_shift();
        Self::require_size(format, 1 << across, 1 << down)?;
        Ok(Self { format })
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::ALL)
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Sums> {
        Ok(Sums::new::<T>(frame, scalar::total_steps::<T>(frame.reference, frame.distorted)))
    }

    fn scratch(&self) -> Result<[Image; 2]> {
        Ok([Image::zeroed(self.format.width(), 3)?, Image::zeroed(self.format.width(), 3)?])
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        scratch: &mut [Image; 2],
    ) -> Result<Sums> {
        let pictures = [frame.reference, frame.distorted];
        let rows = band.of(self.format.height());
        Ok(Sums::new::<T>(frame, simd::total_steps::<S, T>(simd, pictures, rows, scratch)))
    }

    fn bands(&self) -> usize {
        Band::count_for(self.format.height())
    }

    fn merge(upper: &mut Sums, lower: Sums) {
        upper.steps += lower.steps;
    }

    fn score(&self, frame: u32, sums: Sums, (): &mut (), sink: &mut dyn Sink) -> Result<()> {
        let mean = sums.mean((self.format.width() * self.format.height()) as u64);
        sink.put(0, frame, CIEDE2000, 45.0 - 20.0 * mean.log10());
        Ok(())
    }
}

/// The chroma row or column of a luma one. The last of an odd number shares its neighbour's.
#[inline(always)]
fn chroma_index(luma_index: usize, shift: u32, chroma_len: usize) -> usize {
    (luma_index >> shift).min(chroma_len - 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extractor::testing::{Check, match_scalar};

    fn check() -> Check<CiedeExtractor> {
        Check::new(2, 2).layouts(&[Layout::Yuv420, Layout::Yuv422, Layout::Yuv444])
    }

    match_scalar!(vector, cuda: check());

    #[test]
    fn steps_between_the_most_distant_samples_fit_an_integer() {
        let levels = [0.0, 64.0, 128.0, 192.0, 256.0];
        let colours =
            (0..125).map(|i| [levels[i / 25], levels[i / 5 % 5] - 128.0, levels[i % 5] - 128.0]);
        let pairs = colours.clone().flat_map(|a| colours.clone().map(move |b| steps(a, b)));
        assert!(pairs.max_by(f32::total_cmp).unwrap() < i32::MAX as f32 / 2.0);
    }

    #[test]
    fn solid_frames_one_step_apart_get_the_score_of_libvmaf() {
        let recorded: [(u32, [[u16; 3]; 2], f64); 4] = [
            (8, [[201, 120, 135], [201, 121, 135]], 46.700574),
            (10, [[803, 500, 530], [803, 500, 531]], 62.164911),
            (12, [[3301, 2011, 2100], [3301, 2012, 2100]], 72.06093),
            (16, [[50001, 31000, 34567], [50001, 31000, 34568]], 103.127479),
        ];
        for (depth, colours, expected) in recorded {
            let format = Format::new(8, 8, depth, Layout::Yuv444).unwrap();
            let [reference, distorted] = colours.map(|colour| {
                let mut picture = crate::Picture::new(format).unwrap();
                for (plane, sample) in colour.into_iter().enumerate() {
                    match depth {
                        8 => picture.plane_mut::<u8>(plane).into_slice().fill(sample as u8),
                        _ => picture.plane_mut::<u16>(plane).into_slice().fill(sample),
                    }
                }
                picture
            });
            let mut scorer = crate::Scorer::builder().feature(Ciede {}).build().unwrap();
            scorer.push(reference, distorted).unwrap();
            let score = scorer.finish().unwrap().metric("ciede2000").unwrap().at(0).unwrap();
            assert!((score - expected).abs() < 5e-6, "{score}, not {expected}");
        }
    }

    #[test]
    fn pictures_without_chroma_are_refused() {
        for (width, layout) in [(64, Layout::Yuv400), (1, Layout::Yuv420), (1, Layout::Yuv422)] {
            assert!(
                CiedeExtractor::new(vec![Ciede {}], Format::new(width, 64, 8, layout).unwrap())
                    .is_err()
            );
        }
    }
}
