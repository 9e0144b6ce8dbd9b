//! The similarity of one window, and its mean over a plane.

use super::sum::Sum;
use crate::math::Real;

/// Only windows that lie within the plane count.
pub(super) const SIDE: usize = 11;

/// A Gaussian of deviation 1.5, from the outside in.
pub(super) const TAPS: [f32; 6] =
    [0.001_028, 0.007_599, 0.036_001, 0.109_361, 0.213_006, 0.266_012];

/// The anchor for a [`Sum`] of squares.
pub(super) const ANCHOR: f32 = 131_072.0;

/// What keeps the luminance and the contrast term steady near zero.
pub(super) const C1: f32 = (0.01 * 255.0) * (0.01 * 255.0);
pub(super) const C2: f32 = (0.03 * 255.0) * (0.03 * 255.0);

/// A loss of 1 in fixed point. No loss reaches 4, so each fits in an `i32`.
pub(super) const UNIT: f32 = (1 << 29) as f32;

/// Sums of [`losses`] in fixed point, in which the order of the windows does not matter.
pub(super) type Losses = [i64; 5];

/// The five values of a pair of samples whose means describe a window.
#[inline(always)]
pub(super) fn moments<R: Real>(reference: R, distorted: R) -> [R; 5] {
    [reference, distorted, reference * reference, distorted * distorted, reference * distorted]
}

/// The weighted sum of what `under` gives along one side of a window.
#[inline(always)]
pub(super) fn filter<R: Real, const EXACT: bool>(under: impl Fn(usize) -> R) -> R {
    Sum::<R, EXACT>::new(under(0).constant(ANCHOR)).plus_symmetric(&TAPS, under).total()
}

/// How far a window's contrast, structure and luminance terms, and their product, fall short of 1.
///
/// Good encodes score near 1, where a loss has more digits than the term. That stands in for the
/// `f64` in which libvmaf divides. Last comes the luminance term itself, for white against black.
#[inline(always)]
pub(super) fn losses<R: Real>([x, y, xx, yy, xy]: [R; 5]) -> [R; 5] {
    let (variance_x, variance_y) = ((xx - x * x).max(0.0), (yy - y * y).max(0.0));
    let (covariance, product) = (xy - x * y, variance_x * variance_y);
    // The taps add up to just over 1, which gives flat windows a negative covariance.
    let covariance = R::select(product.above(0.0), covariance, covariance.max(0.0));
    let spread = product.sqrt();

    let (l, c) = (x * x + y * y + C1, variance_x + variance_y + C2);
    let contrast = (spread.mul_add(-2.0, c) - C2) / c;
    let structure = x.constant(1.0) - (covariance + C2 / 2.0) / (spread + C2 / 2.0);
    let luminance = ((-(x + x)).mul_add(y, l) - C1) / l;
    let whole = compound(compound(contrast, structure), luminance);
    [contrast, structure, luminance, whole, (x + x).mul_add(y, C1) / l]
}

/// How many of the losses count. Fused sums serve only the finer scales of MS-SSIM's score.
pub(super) const fn summed(exact: bool) -> usize {
    if exact { 5 } else { 2 }
}

/// The loss of a product, from those of its factors.
#[inline(always)]
fn compound<R: Real>(first: R, second: R) -> R {
    (first.constant(1.0) - first).mul_add(second, first)
}

/// The means over one plane, narrowed to `f32` as in libvmaf.
#[derive(Clone, Copy)]
pub(in crate::feature) struct Similarity {
    pub whole: f64,
    /// Luminance, contrast and structure.
    pub terms: [f64; 3],
}

impl Similarity {
    pub(super) fn mean(losses: Losses, (width, height): (usize, usize)) -> Self {
        let windows = ((width + 1 - SIDE) * (height + 1 - SIDE)) as f64;
        let [contrast, structure, luminance, whole, itself] =
            losses.map(|sum| sum as f64 / f64::from(UNIT) / windows);
        let luminance = if luminance > 0.5 { itself } else { 1.0 - luminance };
        let means = [1.0 - whole, luminance, 1.0 - contrast, 1.0 - structure];
        let [whole, terms @ ..] = means.map(|mean| f64::from(mean as f32));
        Self { whole, terms }
    }
}
