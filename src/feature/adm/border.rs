//! The edges of a band.

use std::ops::Range;

use crate::extractor::border::Border;

/// What the wavelet and the masking see beyond `0..len`: `1 | 0 1 .. n-2 n-1 | n-1 n-2`.
pub(super) const BORDER: Border = Border::Lopsided;

/// The place in `0..len` that `index` stands for.
#[inline]
pub(in crate::feature) fn reflect(index: isize, len: usize) -> usize {
    BORDER.index(index, len)
}

/// The part of `len` coefficients that is scored: all but about a tenth at each end.
pub(in crate::feature) fn crop(len: usize) -> Range<usize> {
    let margin = (len as f64 * 0.1 - 0.5) as usize;
    margin..len - margin
}
