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

impl<'a> Counts<'a> {
    /// Those of the levels within `reach` of `level`.
    #[inline(always)]
    pub fn around<S: Vector>(self, level: u16, reach: usize) -> &'a [u16] {
        let (first, lanes) = (self.margin - reach + usize::from(level), S::u16s::LEN);
        &self.by_level[first * lanes..(first + 2 * reach + 1) * lanes]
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

    /// Moves down, to take in `row` or to pass beyond the picture. While their counts are in cache,
    /// `visit` gets each vector of windows: the index of the first, and the level at each centre.
    #[inline(always)]
    pub fn advance<S: Vector>(
        &mut self,
        simd: S,
        row: Option<&[u16]>,
        mut visit: impl FnMut(usize, &[u16], Counts),
    ) {
        const { assert!(S::u16s::LEN <= MAX_LANES) };
        let Self { width, ignored, levels, margin, .. } = *self;
        let (lanes, radius) = (S::u16s::LEN, self.radius());
        let leaving = self.oldest * self.stride + LEAD;
        self.oldest = (self.oldest + 1) % self.side;
        let centres = (self.oldest + radius) % self.side * self.stride + LEAD - radius;
        let reach = Reach::new(simd, self.side, levels * lanes);
        let entering = row.unwrap_or(&self.blank);
        let (rows, counts) = (&mut self.rows[..], &mut self.counts[..]);
        for x in (0..width + radius).step_by(lanes) {
            let counts = &mut counts[x * levels..];
            if x < width {
                let entering = &entering[x..x + lanes + 1];
                let leaving = &mut rows[leaving + x..leaving + x + lanes + 1];
                let new = load::<S, S::u16s>(simd, entering, 0).min(ignored);
                let old: S::u16s = load(simd, leaving, 0);
                let changed = new.simd_ne(old);
                if changed.any_true() {
                    let counts = &mut counts[margin * lanes..];
                    reach.count::<true>(entering, changed & new.simd_ne(ignored), counts);
                    reach.count::<false>(leaving, changed & old.simd_ne(ignored), counts);
                    store(new, leaving, 0);
                }
            }
            visit(x, &rows[centres + x..centres + x + lanes], Counts { by_level: counts, margin });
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
