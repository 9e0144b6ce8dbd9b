//! The mean and the mean square of luma, from exact sums.

use super::psnr::simd::squared_error;
use crate::extractor::image::Levels;
use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink, options};
use crate::memory::Buffer;
use crate::picture::Channels;
use crate::simd::*;
use crate::{Format, PictureRef, Plane, Result, Sample};

options! {
    /// The mean and the mean square of each picture's luma, on the scale of 8 bits.
    pub struct FloatMoment("float_moment") {}
}

pub(super) struct MomentExtractor(Format);

impl Extractor for MomentExtractor {
    type Options = FloatMoment;
    /// The sums of the samples and of their squares, for the reference and the distorted picture.
    type Sums = [[u64; 2]; 2];
    /// A row of zeros.
    type Scratch = Buffer<u16>;
    type Tally = ();

    const METRICS: &'static [Metric] = &[
        Metric::new("float_moment_ref1st"),
        Metric::new("float_moment_dis1st"),
        Metric::new("float_moment_ref2nd"),
        Metric::new("float_moment_dis2nd"),
    ];
    const MINIMUM: &'static str = "1x1";

    fn new(_: Vec<FloatMoment>, format: Format) -> Result<Self> {
        Ok(Self(format))
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::LUMA)
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Self::Sums> {
        Ok([frame.reference, frame.distorted].map(|picture| {
            let plane = picture.plane::<T>(0);
            let row = |y| (0..plane.width).map(move |x| u64::from(plane.at(x, y)));
            [1, 2].map(|power| (0..plane.height).flat_map(row).map(|v| v.pow(power)).sum())
        }))
    }

    fn scratch(&self) -> Result<Buffer<u16>> {
        Buffer::zeroed(self.0.width())
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        zeros: &mut Buffer<u16>,
    ) -> Result<Self::Sums> {
        Ok([frame.reference, frame.distorted].map(|picture| {
            let plane = picture.plane::<T>(0);
            let black = Plane { samples: bytemuck::cast_slice(zeros), stride: 0, ..plane };
            band.of(plane.height).fold([0, 0], |[sum, squares], y| {
                [
                    sum + row_sum(simd, plane, y),
                    squares + squared_error(simd, plane, black, y..y + 1),
                ]
            })
        }))
    }

    fn bands(&self) -> usize {
        Band::count_for(self.0.height())
    }

    fn merge(upper: &mut Self::Sums, lower: Self::Sums) {
        upper.as_flattened_mut().iter_mut().zip(lower.as_flattened()).for_each(|(a, b)| *a += b);
    }

    fn score(&self, frame: u32, sums: Self::Sums, (): &mut (), sink: &mut dyn Sink) -> Result<()> {
        let step = f64::from(Levels::unsigned(self.0.depth()).step);
        let samples = (self.0.width() * self.0.height()) as f64;
        for (index, &metric) in Self::METRICS.iter().enumerate() {
            let (side, order) = (index % 2, index / 2);
            let mean = sums[side][order] as f64 * [step, step * step][order] / samples;
            sink.put(0, frame, metric, mean);
        }
        Ok(())
    }
}

#[simd]
fn row_sum<S: Vector, T: Sample>(simd: S, plane: Plane<T>, y: usize) -> u64 {
    let (row, mut sum) = (plane.row(y), S::u32s::splat(simd, 0));
    for x in (0..plane.width).step_by(S::u16s::LEN) {
        sum += plane.load(simd, row, x).pairwise_widening_add();
    }
    sum.reduce_sum().into()
}

#[cfg(test)]
mod tests {
    use crate::extractor::testing::{Check, match_scalar};

    match_scalar!(vector: Check::<super::MomentExtractor>::new(1, 1));
}
