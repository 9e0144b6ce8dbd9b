//! PSNR-HVS-M, in the form that Xiph gave it.
//!
//! libvmaf adds all of a plane's errors to one `float`, which loses the small ones as it grows.
//! The sums here lose the same (see [`floor_power`](crate::math::floor_power)), so they depend on
//! the order of the blocks, and threads cannot share a frame.

mod block;
mod dct;
mod scalar;
mod sensitivity;
mod simd;

use sensitivity::SENSITIVITY;

use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink, options};
use crate::picture::Channels;
use crate::simd::Vector;
use crate::{Format, Layout, PictureRef, Plane, Result, Sample};

options! {
    /// PSNR weighted by contrast sensitivity and masking (PSNR-HVS-M), in decibels.
    ///
    /// It takes 8 to 12 bits. The score of identical planes is infinite.
    pub struct PsnrHvs("psnr_hvs") {}
}

const OF_PLANE: [Metric; 3] =
    [Metric::new("psnr_hvs_y"), Metric::new("psnr_hvs_cb"), Metric::new("psnr_hvs_cr")];
const OVERALL: Metric = Metric::new("psnr_hvs");

const MAX_DEPTH: u32 = 12;
/// Blocks of 8x8 samples start this far apart.
const STEP: usize = 7;

/// How many blocks fit along a side.
fn blocks(samples: usize) -> usize {
    (samples - 1) / STEP
}

fn planes<'a, T: Sample>(frame: &Frame<PictureRef<'a>>, index: usize) -> [Plane<'a, T>; 2] {
    [frame.reference.plane(index), frame.distorted.plane(index)]
}

pub(super) struct PsnrHvsExtractor {
    format: Format,
}

impl Extractor for PsnrHvsExtractor {
    type Options = PsnrHvs;
    /// The visible, squared error of each plane.
    type Sums = [f32; 3];
    type Scratch = ();
    type Tally = ();

    const METRICS: &'static [Metric] = &[OF_PLANE[0], OF_PLANE[1], OF_PLANE[2], OVERALL];
    const MINIMUM: &'static str = "8x8 in each chroma plane";

    fn new(_: Vec<PsnrHvs>, format: Format) -> Result<Self> {
        if format.layout() == Layout::Yuv400 {
            return Err(Self::unsupported("it scores chroma too, and 4:0:0 pictures have none"));
        }
        if format.depth() > MAX_DEPTH {
            let depth = format.depth();
            return Err(Self::unsupported(format!("it takes up to {MAX_DEPTH} bits, not {depth}")));
        }
        let (across, down) = format.layout().chroma_shift();
        Self::require_size(format, 8 << across, 8 << down)?;
        Ok(Self { format })
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::ALL)
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<[f32; 3]> {
        Ok([0, 1, 2].map(|i| scalar::plane_error::<T>(planes(frame, i), &SENSITIVITY[i])))
    }

    fn scratch(&self) -> Result<()> {
        Ok(())
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        _: Band,
        (): &mut (),
    ) -> Result<[f32; 3]> {
        Ok([0, 1, 2].map(|i| simd::plane_error::<S, T>(simd, planes(frame, i), &SENSITIVITY[i])))
    }

    fn score(&self, frame: u32, sums: [f32; 3], (): &mut (), sink: &mut dyn Sink) -> Result<()> {
        let [y, cb, cr] = [0, 1, 2].map(|plane| {
            let (width, height) = self.format.plane_size(plane);
            let mean = sums[plane] / (64 * blocks(width) * blocks(height)) as f32;
            f64::from(mean / f32::from(self.format.peak()).powi(2))
        });
        for (&metric, error) in Self::METRICS.iter().zip([y, cb, cr, 0.8 * y + 0.1 * (cb + cr)]) {
            sink.put(0, frame, metric, -10.0 * error.log10());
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
        let layouts = &[Layout::Yuv420, Layout::Yuv422, Layout::Yuv444];
        let about_a_vector = (222..240).map(|width| (width, 16));
        let check =
            Check::<PsnrHvsExtractor>::new(16, 16).layouts(layouts).depths(&[8, 8, 9, 10, 12]);
        check.and_sizes(about_a_vector).vector();
    }

    #[test]
    fn what_has_no_blocks_or_too_many_bits_is_refused() {
        let accepts = |width, height, depth, layout| {
            let format = Format::new(width, height, depth, layout).unwrap();
            PsnrHvsExtractor::new(vec![PsnrHvs {}], format).is_ok()
        };
        assert!(accepts(8, 8, 12, Layout::Yuv444) && accepts(16, 8, 8, Layout::Yuv422));
        assert!(!accepts(15, 16, 8, Layout::Yuv420) && !accepts(16, 15, 8, Layout::Yuv420));
        assert!(!accepts(64, 64, 13, Layout::Yuv420) && !accepts(64, 64, 8, Layout::Yuv400));
    }
}
