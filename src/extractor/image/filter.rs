//! Separable filters, and the definition of their convolution.

use super::Image;
use crate::Result;
use crate::extractor::border::Border;
use crate::math::Real;

/// An odd number of taps, applied down and across.
///
/// `Taps` is a `Vec`, or an array, for which the loops unroll.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Filter<Taps = Vec<f32>> {
    pub taps: Taps,
    pub border: Border,
}

impl<Taps: AsRef<[f32]>> Filter<Taps> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.taps.as_ref().len()
    }

    #[inline(always)]
    pub fn radius(&self) -> usize {
        self.len() / 2
    }

    /// Which of `len` values lies under tap `tap` when the filter is centred on `centre`.
    #[inline(always)]
    pub fn source(&self, centre: usize, tap: usize, len: usize) -> usize {
        self.border.index((centre + tap) as isize - self.radius() as isize, len)
    }

    /// The weighted sum of what `under` gives for each tap. As in libvmaf, each product is rounded,
    /// and they are added from the first on.
    ///
    /// In a vector kernel, `under` must be marked `#[inline(always)]`.
    #[inline(always)]
    pub fn apply<R: Real>(&self, under: impl Fn(usize) -> R) -> R {
        let taps = self.taps.as_ref();
        let mut sum = under(0) * taps[0];
        for (k, &tap) in (1..).zip(&taps[1..]) {
            sum = sum + under(k) * tap;
        }
        sum
    }

    /// The filtered value at `centre` among `len` values.
    pub fn at(&self, centre: usize, len: usize, value: impl Fn(usize) -> f32) -> f32 {
        self.apply(|tap| value(self.source(centre, tap, len)))
    }

    /// Filters down, then across.
    pub fn convolve(&self, image: &Image) -> Result<Image> {
        self.decimate(image, 1, (image.width(), image.height()))
    }

    /// Every `step`th row and column of [`Self::convolve`], from the first, up to the given size.
    pub fn decimate(&self, image: &Image, step: usize, size: (usize, usize)) -> Result<Image> {
        let (width, height) = (image.width(), image.height());
        let down = |x, y| self.at(y * step, height, |y| image.at(x, y));
        let down = Image::from_fn(width, size.1, down)?;
        Image::from_fn(size.0, size.1, |x, y| self.at(x * step, width, |x| down.at(x, y)))
    }
}
