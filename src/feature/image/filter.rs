//! Separable filters, and the definition of their convolution.

use super::{Arithmetic, Image, Scalar};
use crate::Result;
use crate::feature::border::Border;

/// The order and rounding of a weighted sum.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Summation {
    /// Rounds each product, and adds them from the first tap on. These are libvmaf's bits.
    Ordered,
    /// For symmetric taps, in half the operations: adds the two values that share a tap, and fuses
    /// their product into the sum, from the outside in.
    Folded,
}

/// An odd number of taps, applied down and across.
///
/// `Taps` is a `Vec`, or an array, for which the loops unroll.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Filter<Taps = Vec<f32>> {
    pub taps: Taps,
    pub summation: Summation,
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

    /// `N` weighted sums side by side, of the values that `under` gives for each tap.
    ///
    /// In a vector kernel, `under` must be marked `#[inline(always)]`.
    #[inline(always)]
    pub fn apply<A: Arithmetic, const N: usize>(
        &self,
        math: A,
        under: impl Fn(usize) -> [A::Value; N],
    ) -> [A::Value; N] {
        let (taps, last) = (self.taps.as_ref(), self.len() - 1);
        let mut sums = under(0);
        match self.summation {
            Summation::Folded if last > 0 => {
                let (tap, far) = (math.constant(taps[0]), under(last));
                for i in 0..N {
                    sums[i] = (sums[i] + far[i]) * tap;
                }
                for (k, &tap) in taps[..last / 2].iter().enumerate().skip(1) {
                    let (tap, near, far) = (math.constant(tap), under(k), under(last - k));
                    for i in 0..N {
                        sums[i] = math.fused(near[i] + far[i], tap, sums[i]);
                    }
                }
                let (tap, centre) = (math.constant(taps[last / 2]), under(last / 2));
                for i in 0..N {
                    sums[i] = math.fused(centre[i], tap, sums[i]);
                }
            }
            _ => {
                for sum in &mut sums {
                    *sum = *sum * math.constant(taps[0]);
                }
                for (k, &tap) in taps.iter().enumerate().skip(1) {
                    let (tap, values) = (math.constant(tap), under(k));
                    for i in 0..N {
                        sums[i] = sums[i] + values[i] * tap;
                    }
                }
            }
        }
        sums
    }

    /// The filtered value at `centre` among `len` values.
    pub fn at(&self, centre: usize, len: usize, value: impl Fn(usize) -> f32) -> f32 {
        self.apply(Scalar, |tap| [value(self.source(centre, tap, len))])[0]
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
