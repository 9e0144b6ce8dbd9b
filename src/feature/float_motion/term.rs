//! The definition of one plane's difference at one scale.

use super::FloatMotion;
use crate::extractor::border::Border;
use crate::extractor::image::{Filter, Image, Levels, Resampler, Resampling};
use crate::{Format, PictureRef, Result, Sample};

pub(super) struct Term {
    pub plane: usize,
    pub levels: Levels,
    pub blur: Filter<[f32; 5]>,
    pub resampler: Resampler,
}

impl Term {
    /// The terms that make up a frame's difference.
    pub fn all(options: &FloatMotion, format: Format) -> Vec<Self> {
        // Taps of zero change no sum, and a fixed length unrolls.
        let taps = match options.motion_filter_size {
            1 => [0.0, 0.0, 1.0, 0.0, 0.0],
            3 => [0.0, 0.166_378_5, 0.667_243, 0.166_378_5, 0.0],
            _ => [0.054_488_685, 0.244_201_35, 0.402_619_96, 0.244_201_35, 0.054_488_685],
        };
        let term = |plane, divisor| {
            let size @ (width, height) = format.plane_size(plane);
            let scaled = (width.div_ceil(divisor), height.div_ceil(divisor));
            Self {
                plane,
                levels: Levels::centred(format.depth()),
                blur: Filter { taps, border: Border::Mirror },
                resampler: Resampler::new(Resampling::Bilinear, size, scaled),
            }
        };
        let planes = if options.motion_add_uv { 0..3 } else { 0..1 };
        let divisors = if options.motion_add_scale1 { 1..=2 } else { 1..=1 };
        planes.flat_map(|plane| divisors.clone().map(move |divisor| term(plane, divisor))).collect()
    }

    /// The absolute difference of two pictures, summed along each row.
    pub fn row_sums<T: Sample>(&self, pictures: [PictureRef; 2]) -> Result<Vec<f32>> {
        let prepare = |picture: PictureRef| {
            let image = self.levels.image::<T>(picture.plane(self.plane))?;
            self.resampler.image(self.blur.convolve(&image)?)
        };
        let (earlier, current) = (prepare(pictures[0])?, prepare(pictures[1])?);
        let difference = |x, y| (earlier.at(x, y) - current.at(x, y)).abs();
        Ok(Image::from_fn(current.width(), current.height(), difference)?.row_sums())
    }
}
