//! The PSNR of luma, as libvmaf's floating-point extractors scale it.

use super::psnr::{self, Psnr};
use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink, options};
use crate::picture::Channels;
use crate::simd::Vector;
use crate::{Format, PictureRef, Result, Sample};

options! {
    /// The peak signal-to-noise ratio of luma, in decibels.
    pub struct FloatPsnr("float_psnr") {}
}

const PSNR: Metric = Metric::new("float_psnr");

/// The scale of the samples cancels in the ratio, so the integer error serves.
pub(super) struct FloatPsnrExtractor(Format);

impl Extractor for FloatPsnrExtractor {
    type Options = FloatPsnr;
    /// The summed squared error.
    type Sums = u64;
    type Scratch = ();
    type Tally = ();

    const METRICS: &'static [Metric] = &[PSNR];
    const MINIMUM: &'static str = "1x1";

    fn new(_: Vec<FloatPsnr>, format: Format) -> Result<Self> {
        Ok(Self(format))
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::LUMA)
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<u64> {
        Ok(psnr::scalar::squared_error::<T>(frame.reference.plane(0), frame.distorted.plane(0)))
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
    ) -> Result<u64> {
        let (reference, distorted) = (frame.reference.plane::<T>(0), frame.distorted.plane(0));
        Ok(psnr::simd::squared_error(simd, reference, distorted, band.of(self.0.height())))
    }

    fn bands(&self) -> usize {
        Band::count_for(self.0.height())
    }

    fn merge(upper: &mut u64, lower: u64) {
        *upper += lower;
    }

    fn score(&self, frame: u32, error: u64, (): &mut (), sink: &mut dyn Sink) -> Result<()> {
        let samples = (self.0.width() * self.0.height()) as f64;
        sink.put(0, frame, PSNR, Psnr::default().decibels(self.0, error as f64 / samples, samples));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::extractor::testing::{Check, match_scalar};

    match_scalar!(vector: Check::<super::FloatPsnrExtractor>::new(1, 1));
}
