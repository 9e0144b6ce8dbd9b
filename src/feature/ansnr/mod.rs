//! The anti-noise signal-to-noise ratio: a lightly blurred reference against a more blurred
//! distorted picture. Every back end gives libvmaf's sums, bit for bit.

mod scalar;
mod simd;

use super::psnr::Psnr;
use crate::extractor::border::Border;
use crate::extractor::image::{Filter, Levels};
use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink, options};
use crate::math::Real;
use crate::picture::Channels;
use crate::simd::Vector;
use crate::{Format, PictureRef, Result, Sample};

options! {
    /// The signal-to-noise ratio of luma in decibels, after a blur that discounts fine noise.
    pub struct FloatAnsnr("float_ansnr") {}
}

const ANSNR: Metric = Metric::new("float_ansnr");
const ANPSNR: Metric = Metric::new("float_anpsnr");

const REFERENCE_BLUR: Blur<3> = Blur::new([[1, 2, 1], [2, 4, 2], [1, 2, 1]], 16);
const DISTORTED_BLUR: Blur<5> = Blur::new(
    [
        [2, 7, 12, 7, 2],
        [7, 31, 52, 31, 7],
        [12, 52, 127, 52, 12],
        [7, 31, 52, 31, 7],
        [2, 7, 12, 7, 2],
    ],
    571,
);

/// A square filter that need not be separable, as a filter for each of its rows.
struct Blur<const N: usize>([Filter<[f32; N]>; N]);

impl<const N: usize> Blur<N> {
    const fn new(weights: [[u8; N]; N], total: u16) -> Self {
        let row = Filter { taps: [0.0; N], border: Border::Lopsided };
        let (mut rows, mut k) = ([row; N], 0);
        while k < N * N {
            rows[k / N].taps[k % N] = weights[k / N][k % N] as f32 / total as f32;
            k += 1;
        }
        Self(rows)
    }

    /// The weighted sum of what `under` gives for each column and row of the square.
    #[inline(always)]
    fn apply<R: Real>(&self, under: impl Fn(usize, usize) -> R) -> R {
        let mut sum = self.0[0].apply(
            #[inline(always)]
            |column| under(column, 0),
        );
        for row in 1..N {
            sum = sum
                + self.0[row].apply(
                    #[inline(always)]
                    |column| under(column, row),
                );
        }
        sum
    }
}

/// The signal and the noise at one place.
#[inline(always)]
fn powers<R: Real>(reference: R, distorted: R) -> [R; 2] {
    [reference * reference, (reference - distorted) * (reference - distorted)]
}

pub(super) struct AnsnrExtractor(Format);

impl AnsnrExtractor {
    fn levels(&self) -> Levels {
        Levels::centred(self.0.depth())
    }
}

impl Extractor for AnsnrExtractor {
    type Options = FloatAnsnr;
    /// The signal of each row, and its noise.
    type Sums = [Vec<f32>; 2];
    type Scratch = simd::Rows;
    type Tally = ();

    const METRICS: &'static [Metric] = &[ANSNR, ANPSNR];
    const MINIMUM: &'static str = "3x3";

    fn new(_: Vec<FloatAnsnr>, format: Format) -> Result<Self> {
        Self::require_size(format, 3, 3).map(|()| Self(format))
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::LUMA)
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Self::Sums> {
        let image = |picture: PictureRef| self.levels().image::<T>(picture.plane(0));
        scalar::row_powers(&image(frame.reference)?, &image(frame.distorted)?)
    }

    fn scratch(&self) -> Result<simd::Rows> {
        simd::Rows::new(self.0.width())
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        rows: &mut simd::Rows,
    ) -> Result<Self::Sums> {
        let planes = [frame.reference.plane::<T>(0), frame.distorted.plane(0)];
        Ok(rows.powers(simd, planes, self.levels(), band.of(self.0.height())))
    }

    fn bands(&self) -> usize {
        Band::count_for(self.0.height())
    }

    fn merge(upper: &mut Self::Sums, lower: Self::Sums) {
        upper.iter_mut().zip(lower).for_each(|(rows, more)| rows.extend(more));
    }

    fn score(&self, frame: u32, rows: Self::Sums, (): &mut (), sink: &mut dyn Sink) -> Result<()> {
        let [signal, noise] = rows.map(|rows| rows.iter().sum::<f32>());
        let samples = (self.0.width() * self.0.height()) as f64;
        let mse = f64::from(noise / self.levels().step.powi(2)) / samples;
        let anpsnr = Psnr::default().decibels(self.0, mse, samples);
        // With no noise, both scores are the highest that PSNR gives.
        let ansnr = if noise == 0.0 { anpsnr } else { 10.0 * f64::from(signal / noise).log10() };
        sink.put(0, frame, ANSNR, ansnr);
        sink.put(0, frame, ANPSNR, anpsnr);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::extractor::testing::{Check, match_scalar};

    match_scalar!(vector: Check::<super::AnsnrExtractor>::new(3, 3));
}
