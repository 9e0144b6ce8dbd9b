//! Which columns and rows reach a score.

use std::ops::Range;

use crate::extractor::Band;
use crate::feature::adm::border::crop;
use crate::feature::float_adm::SCALES;

/// What a scale computes along one axis.
#[derive(Clone, Default)]
pub struct Extent {
    pub scored: Range<usize>,
    /// Those and their neighbours.
    pub decoupled: Range<usize>,
    /// Those and what coarser scales need.
    pub transformed: Range<usize>,
}

/// The extent of each scale for a band of a side of `len` samples, and the samples that it reads.
pub fn extents(len: usize, band: Band) -> ([Extent; SCALES], Range<usize>) {
    let widened = |range: Range<usize>, len: usize| match range.is_empty() {
        true => 0..0,
        false => range.start.saturating_sub(1)..len.min(range.end + 1),
    };
    let (mut extents, mut needed) = (<[Extent; SCALES]>::default(), 0..0);
    for (scale, extent) in extents.iter_mut().enumerate().rev() {
        let all = crop(len.div_ceil(2 << scale));
        let share = band.of(all.len());
        let scored = all.start + share.start..all.start + share.end;
        let decoupled = widened(scored.clone(), len.div_ceil(2 << scale));
        let both = [needed, decoupled.clone()].into_iter().filter(|range| !range.is_empty());
        let transformed =
            both.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0);
        needed = widened(2 * transformed.start..2 * transformed.end, len.div_ceil(1 << scale));
        *extent = Extent { scored, decoupled, transformed };
    }
    (extents, needed)
}
