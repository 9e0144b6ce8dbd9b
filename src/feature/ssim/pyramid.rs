//! The planes that are measured.

use super::sum::Sum;
use crate::Format;
use crate::extractor::border::Border;
use crate::extractor::image::Levels;
use crate::math::Real;

/// The top left quarter of the filter before each halving, a 9/7 wavelet's. Rounding has left it
/// not quite separable.
pub(super) const LOW_PASS: [[f32; 5]; 5] = [
    [0.000_714, -0.000_450, -0.002_090, 0.007_132, 0.016_114],
    [-0.000_450, 0.000_283, 0.001_316, -0.004_490, -0.010_146],
    [-0.002_090, 0.001_316, 0.006_115, -0.020_867, -0.047_149],
    [0.007_132, -0.004_490, -0.020_867, 0.071_207, 0.160_885],
    [0.016_114, -0.010_146, -0.047_149, 0.160_885, 0.363_505],
];
pub(super) const LOW_PASS_SIDE: usize = 9;
pub(super) const LOW_PASS_RADIUS: usize = LOW_PASS_SIDE / 2;

/// The anchor for a [`Sum`] of a plane's values.
pub(super) const ANCHOR: f32 = 512.0;

/// The weighted sum of what `under` gives for each column and row of the low-pass filter.
#[inline(always)]
pub(super) fn low_pass<R: Real, const EXACT: bool>(under: impl Fn(usize, usize) -> R) -> R {
    let mut sum = Sum::<R, EXACT>::new(under(0, 0).constant(ANCHOR));
    for y in 0..LOW_PASS_SIDE {
        sum = sum.plus_symmetric(
            &LOW_PASS[y.min(LOW_PASS_SIDE - 1 - y)],
            #[inline(always)]
            |x| under(x, y),
        );
    }
    sum.total()
}

/// Which of `len` rows or columns lies under `tap`, for the one at `index` in the next scale.
#[inline]
pub(super) fn under_low_pass(index: usize, tap: usize, len: usize) -> usize {
    Border::Symmetric.index((2 * index + tap) as isize - LOW_PASS_RADIUS as isize, len)
}

/// Luma, averaged over square boxes, and then halved for each further scale.
#[derive(Clone, Copy)]
pub(in crate::feature) struct Pyramid {
    pub format: Format,
    /// The side of a box.
    pub shrink: usize,
    pub scales: usize,
    /// Whether every filter uses the exact [`Sum`]. Boxes and the coarsest windows always do.
    pub exact: bool,
}

impl Pyramid {
    /// The size of the finest scale.
    pub fn base(&self) -> (usize, usize) {
        // libvmaf adds a box to an odd side, whatever the remainder.
        let side = |len: usize| if self.shrink == 1 { len } else { len / self.shrink + len % 2 };
        (side(self.format.width()), side(self.format.height()))
    }

    pub fn sizes(&self) -> impl Iterator<Item = (usize, usize)> {
        let (width, height) = self.base();
        (0..self.scales).map(move |scale| (width.div_ceil(1 << scale), height.div_ceil(1 << scale)))
    }

    pub fn has_exact_windows(&self, scale: usize) -> bool {
        self.exact || scale + 1 == self.scales
    }

    /// The rows or columns, among `len`, of the box at `index`.
    pub fn box_span(&self, index: usize, len: usize) -> impl Iterator<Item = usize> + use<> {
        let first = (index * self.shrink) as isize - (self.shrink / 2) as isize;
        (first..first + self.shrink as isize).map(move |i| Border::Symmetric.index(i, len))
    }

    pub fn levels(&self) -> Levels {
        Levels::unsigned(self.format.depth())
    }

    /// The weight of each value in a box.
    pub fn box_weight(&self) -> f32 {
        1.0 / (self.shrink * self.shrink) as f32
    }
}
