//! Peak signal-to-noise ratio.

#[cfg(feature = "cuda")]
mod cuda;
pub(super) mod scalar;
pub(super) mod simd;

use crate::extractor::{Aggregate, Band, Extractor, Frame, Metric, Needs, Sink, options};
use crate::picture::Channels;
use crate::simd::Vector;
use crate::{Format, PictureRef, Result, Sample};

options! {
    /// The peak signal-to-noise ratio of each plane, in decibels.
    pub struct Psnr("psnr") {
        /// Scores the chroma planes too.
        enable_chroma: bool = true => Output;
        /// Also writes the mean squared error.
        enable_mse: bool = false => Output;
        /// Also writes the PSNR of the whole video's error, as `apsnr_y`, `apsnr_cb` and `apsnr_cr`.
        enable_apsnr: bool = false => Output;
        /// Takes 255 shifted up to the depth as the peak, so that scores compare with 8-bit ones.
        reduced_hbd_peak: bool = false => Unmarked;
        /// The summed squared error that sets the highest score. At 0 it is 6 dB a bit, plus 12.
        min_sse: f64 = 0.0, 0.0..=f64::MAX => Unmarked;
    }
}

const PSNR: [Metric; 3] = [Metric::new("psnr_y"), Metric::new("psnr_cb"), Metric::new("psnr_cr")];
const MSE: [Metric; 3] = [Metric::new("mse_y"), Metric::new("mse_cb"), Metric::new("mse_cr")];
const APSNR: [&str; 3] = ["apsnr_y", "apsnr_cb", "apsnr_cr"];

pub(super) struct PsnrExtractor {
    requests: Vec<Psnr>,
    format: Format,
    /// How many planes any request scores.
    planes: usize,
}

/// The errors of all frames so far.
#[derive(Default)]
pub(super) struct Totals {
    frames: u64,
    squared_errors: [u128; 3],
}

impl Psnr {
    fn planes(&self, format: Format) -> usize {
        let (width, height) = format.plane_size(1);
        if self.enable_chroma && width * height > 0 { 3 } else { 1 }
    }

    fn peak(&self, format: Format) -> u16 {
        if self.reduced_hbd_peak { 255 << (format.depth() - 8) } else { format.peak() }
    }

    pub(super) fn decibels(&self, format: Format, mse: f64, samples: f64) -> f64 {
        let ratio = |mse: f64| 10.0 * (f64::from(self.peak(format)).powi(2) / mse).log10();
        let ceiling = match self.min_sse {
            0.0 => f64::from(6 * format.depth() + 12),
            min_sse => ratio(min_sse / samples).ceil(),
        };
        ratio(mse.max(1e-16)).min(ceiling)
    }
}

impl PsnrExtractor {
    fn samples(&self, plane: usize) -> u64 {
        let (width, height) = self.format.plane_size(plane);
        (width * height) as u64
    }

    fn each_plane(&self, mut squared_error: impl FnMut(usize) -> u64) -> [u64; 3] {
        [0, 1, 2].map(|plane| if plane < self.planes { squared_error(plane) } else { 0 })
    }
}

impl Extractor for PsnrExtractor {
    type Options = Psnr;
    /// The summed squared error of each plane.
    type Sums = [u64; 3];
    type Scratch = ();
    type Tally = Totals;

    const METRICS: &'static [Metric] = &[PSNR[0], PSNR[1], PSNR[2], MSE[0], MSE[1], MSE[2]];
    const MINIMUM: &'static str = "1x1";

    fn can_share(_: &[Psnr], _: &Psnr) -> bool {
        true
    }

    fn new(requests: Vec<Psnr>, format: Format) -> Result<Self> {
        let planes = requests.iter().map(|options| options.planes(format)).fold(1, usize::max);
        Ok(Self { requests, format, planes })
    }

    fn needs(&self) -> Needs {
        let channels = if self.planes > 1 { Channels::ALL } else { Channels::LUMA };
        Needs { every_frame: true, ..Needs::both(channels) }
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<[u64; 3]> {
        Ok(self.each_plane(|plane| {
            scalar::squared_error::<T>(frame.reference.plane(plane), frame.distorted.plane(plane))
        }))
    }

    fn scratch(&self) -> Result<()> {
        Ok(())
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        (): &mut (),
    ) -> Result<[u64; 3]> {
        Ok(self.each_plane(|plane| {
            let reference = frame.reference.plane::<T>(plane);
            let rows = band.of(reference.height);
            simd::squared_error(simd, reference, frame.distorted.plane(plane), rows)
        }))
    }

    fn bands(&self) -> usize {
        Band::count_for(self.format.height())
    }

    fn merge(upper: &mut [u64; 3], lower: [u64; 3]) {
        upper.iter_mut().zip(lower).for_each(|(sum, more)| *sum += more);
    }

    fn score(
        &self,
        frame: u32,
        sums: [u64; 3],
        totals: &mut Totals,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        totals.frames += 1;
        totals.squared_errors.iter_mut().zip(sums).for_each(|(sum, more)| *sum += u128::from(more));
        for (request, options) in self.requests.iter().enumerate() {
            for plane in 0..options.planes(self.format) {
                let samples = self.samples(plane) as f64;
                let mse = sums[plane] as f64 / samples;
                sink.put(request, frame, PSNR[plane], options.decibels(self.format, mse, samples));
                if options.enable_mse {
                    sink.put(request, frame, MSE[plane], mse);
                }
            }
        }
        Ok(())
    }

    fn finish(&self, totals: &mut Totals, sink: &mut dyn Sink) -> Result<()> {
        for (request, options) in self.requests.iter().enumerate() {
            let wanted = options.enable_apsnr && totals.frames > 0;
            for plane in (0..options.planes(self.format)).filter(|_| wanted) {
                let aggregate = Aggregate {
                    name: APSNR[plane].to_owned(),
                    peak: options.peak(self.format),
                    squared_error: totals.squared_errors[plane],
                    samples: totals.frames * self.samples(plane),
                };
                sink.aggregate(request, aggregate);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extractor::testing::{Check, match_scalar};

    match_scalar!(vector, cuda: Check::<PsnrExtractor>::new(1, 1));
}
