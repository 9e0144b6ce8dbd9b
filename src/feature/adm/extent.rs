//! Which coefficients the sums depend on. A tenth of each band is cropped at every side, so about
//! a quarter of the picture is never read.

use std::ops::Range;

use super::SCALES;
use super::scale::Scale;

/// What one scale computes along one axis.
#[derive(Clone, Debug, Default)]
pub(super) struct Extent {
    pub scored: Range<usize>,
    /// The scored coefficients and the neighbours that mask them.
    pub details: Range<usize>,
    /// What the next scale reads.
    pub approximation: Range<usize>,
    /// What the wavelet reads for both.
    pub input: Range<usize>,
}

/// The least range that holds both.
pub(super) fn hull<T: Ord>(a: Range<T>, b: Range<T>) -> Range<T> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b,
        (_, true) => a,
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}

/// What filters read that go from `step * i - 1` to `step * i + step` for each `i` of `outputs`.
fn reach(outputs: &Range<usize>, step: usize, len: usize) -> Range<usize> {
    match outputs.is_empty() {
        true => 0..0,
        false => (step * outputs.start).saturating_sub(1)..(step * outputs.end + 1).min(len),
    }
}

impl Extent {
    /// The extents along `axis`, of which `share` picks what is scored from the cropped length.
    pub fn of(
        scales: &[Scale; SCALES],
        axis: usize,
        share: impl Fn(usize) -> Range<usize>,
    ) -> [Self; SCALES] {
        let mut extents = <[Self; SCALES]>::default();
        let mut approximation = 0..0;
        for (extent, scale) in extents.iter_mut().zip(scales).rev() {
            let crop = &scale.crop[axis];
            let share = if scale.variants.is_empty() { 0..0 } else { share(crop.len()) };
            let scored = crop.start + share.start..crop.start + share.end;
            let details = reach(&scored, 1, scale.size[axis]);
            let input = reach(&hull(details.clone(), approximation.clone()), 2, scale.input[axis]);
            *extent = Self { scored, details, approximation, input: input.clone() };
            approximation = input;
        }
        extents
    }
}
