//! How many masked pixels of each level lie in the window about each pixel of a row.
//!
//! Moving down a row changes the counts only where the row that enters differs from the row that
//! leaves, and a run of equal pixels changes them in one go. Window `i` ends at column `i`, so it
//! is about column `i - radius`.

use super::super::visibility::Visibility;
use super::{MAX_LANES, UNMASKED, padded};
use crate::Result;
use crate::memory::Buffer;
use crate::simd::*;

pub(super) struct Window {
    width: usize,
    side: usize,
    /// A ring of the rows in the window, with `ignored` before and after each.
    rows: Buffer<u16>,
    stride: usize,
    oldest: usize,
    /// The row that enters once the picture has ended.
    blank: Buffer<u16>,
    /// Stands for a pixel that is unmasked, or too bright to matter to one that shows banding.
    ignored: u16,
    /// For each vector of windows, a vector for each level. All are zero between scales.
    counts: Buffer<u16>,
    /// The levels that are counted, and a margin of zeros for the steps below level 0.
    levels: usize,
    margin: usize,
}

/// The counts of one vector of windows.
#[derive(Clone, Copy)]
pub(super) struct Counts<'a> {
    by_level: &'a [u16],
    margin: usize,
}

impl Counts<'_> {
    /// Those of `N` consecutive levels, from `offset` past `level`.
    #[inline(always)]
    pub fn from<S: Vector, const N: usize>(
        self,
        simd: S,
        level: u16,
        offset: isize,
    ) -> [S::u16s; N] {
        let (first, lanes) =
            ((self.margin + usize::from(level)).wrapping_add_signed(offset), S::u16s::LEN);
        let counts = &self.by_level[first * lanes..][..N * lanes];
        let mut vectors = [S::u16s::splat(simd, 0); N];
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = load(simd, counts, index * lanes);
        }
        vectors
    }
}

/// Room before a row for the largest radius.
const LEAD: usize = 128;

impl Window {
    pub fn new(width: usize, side: usize, visibility: &Visibility) -> Result<Self> {
        let margin = visibility.steps.len();
        let ignored = visibility.largest.brightest + margin as u16 + 1;
        // An odd number keeps the same level of neighbouring windows out of the same cache set.
        let levels = (margin + usize::from(ignored)) | 1;
        let stride = LEAD + padded(width);
        let (mut rows, mut blank) = (Buffer::zeroed(side * stride)?, Buffer::zeroed(stride)?);
        rows.fill(ignored);
        blank.fill(UNMASKED);
        let counts = Buffer::zeroed(padded(width + side) * levels)?;
        Ok(Self { width, side, rows, stride, oldest: 0, blank, ignored, counts, levels, margin })
    }

    /// Prepares for a scale. The one before must have left the window entirely.
    pub fn start(&mut self, width: usize, side: usize) {
        (self.width, self.side, self.oldest) = (width, side, 0);
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn radius(&self) -> usize {
        self.side / 2
    }

    /// The level at the centre of each window, and the counts, a vector of windows at a time.
    #[inline(always)]
    pub fn vectors<S: Vector>(&self) -> impl Iterator<Item = (&[u16], Counts<'_>)> {
        let (lanes, radius, margin) = (S::u16s::LEN, self.radius(), self.margin);
        let start = (self.oldest + radius) % self.side * self.stride + LEAD - radius;
        let centres = &self.rows[start..][..(radius + self.width).next_multiple_of(lanes)];
        let counts = self.counts.chunks_exact(self.levels * lanes);
        centres.chunks_exact(lanes).zip(counts.map(move |by_level| Counts { by_level, margin }))
    }

    /// Moves down, to take in `row` or to pass beyond the picture.
    #[simd]
    pub fn advance<S: Vector>(&mut self, simd: S, row: Option<&[u16]>) {
        const { assert!(S::u16s::LEN <= MAX_LANES) };
        let (lanes, ignored) = (S::u16s::LEN, self.ignored);
        let entering = row.unwrap_or(&self.blank);
        let ring = &mut self.rows[self.oldest * self.stride + LEAD..];
        self.oldest = (self.oldest + 1) % self.side;
        let reach = Reach::new(simd, self.side, self.levels * lanes);
        let counts = &mut self.counts[self.margin * lanes..];
        for x in (0..self.width).step_by(lanes) {
            let (entering, leaving) = (&entering[x..][..lanes + 1], &mut ring[x..][..lanes + 1]);
            let new = load::<S, S::u16s>(simd, entering, 0).min(ignored);
            let old: S::u16s = load(simd, leaving, 0);
            let changed = new.simd_ne(old);
            if changed.any_true() {
                let counts = &mut counts[x * self.levels..];
                reach.count::<true>(entering, changed & new.simd_ne(ignored), counts);
                reach.count::<false>(leaving, changed & old.simd_ne(ignored), counts);
                store(new, leaving, 0);
            }
        }
    }
}

/// The windows that hold some of one vector of pixels.
struct Reach<S: Vector> {
    simd: S,
    /// The columns of the first vector of windows, counted from the first of the pixels.
    starts: S::i16s,
    ends: S::i16s,
    vectors: usize,
    /// The distance between the counts of two vectors of windows.
    stride: usize,
}

impl<S: Vector> Reach<S> {
    #[inline(always)]
    fn new(simd: S, side: usize, stride: usize) -> Self {
        let ends = S::i16s::from_fn(simd, |lane| lane as i16 + 1);
        let vectors = 1 + (side - 1).div_ceil(S::i16s::LEN);
        Self { simd, starts: ends - side as i16, ends, vectors, stride }
    }

    /// Adds or removes the `chosen` among `pixels`, a run of one level at a time.
    #[inline(always)]
    fn count<const ADD: bool>(&self, pixels: &[u16], chosen: S::mask16s, counts: &mut [u16]) {
        let (simd, lanes, chosen) = (self.simd, S::u16s::LEN, chosen.to_bitmask());
        let equals_next =
            load::<S, S::u16s>(simd, pixels, 0).simd_eq(load::<S, S::u16s>(simd, pixels, 1));
        let goes_on = chosen & (chosen >> 1) & equals_next.to_bitmask();
        let (mut firsts, mut lasts) = (chosen & !(goes_on << 1), chosen & !goes_on);
        while firsts != 0 {
            let (first, last) = (firsts.trailing_zeros(), lasts.trailing_zeros());
            (firsts, lasts) = (firsts & (firsts - 1), lasts & (lasts - 1));
            let mut at = usize::from(pixels[first as usize]) * lanes;
            let (mut starts, mut ends) = (self.starts, self.ends);
            for _ in 0..self.vectors {
                let end = ends.min(last as i16 + 1).cast_unsigned();
                let overlap = end.saturating_sub(starts.max(first as i16).cast_unsigned());
                let count: S::u16s = load(simd, counts, at);
                store(if ADD { count + overlap } else { count - overlap }, counts, at);
                (starts, ends, at) = (starts + lanes as i16, ends + lanes as i16, at + self.stride);
            }
        }
    }
}
