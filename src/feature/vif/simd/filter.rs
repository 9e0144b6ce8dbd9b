//! The window as dot products of 16-bit pairs.
//!
//! A dot product is signed, so every 16-bit value is kept less 32768. The weights add up to 65536,
//! so each sum comes out less 2³¹: its upper half is again a value less 32768. A 32-bit value is
//! filtered as two halves, and only the rounded upper half of the lower half's sum counts.
//!
//! A row's 32-bit sums take two vectors: one for the first column of each pair, and one for the
//! second. On x86 those are the even and the odd columns, and on NEON the two halves.

use crate::feature::vif::WINDOWS;
use crate::simd::*;

/// Flips a value to that value less 32768, and back.
pub(super) const BIAS: u16 = 0x8000;
/// A sum that starts from this comes out true.
pub(super) const UNBIASED: u32 = 1 << 31;
/// A sum that starts from this has a rounded upper half.
pub(super) const ROUNDED: u32 = 1 << 15;

/// Where each quantity lies among the planes of a row. The upper half of product `n` is in plane
/// `UPPER + n`. The lower halves come last, as 8-bit samples have none.
pub(super) mod plane {
    pub const X: usize = 0;
    pub const Y: usize = 1;
    pub const UPPER: usize = 2;
    pub const LOWER: usize = 5;
    pub const COUNT: usize = 8;

    pub const XX: usize = 0;
    pub const YY: usize = 1;
    pub const XY: usize = 2;
    pub const PRODUCTS: usize = 3;

    /// The first sample, and the first product, that an encode filters. [`X`] and [`XX`] are left
    /// to the one that leads.
    pub const fn first(leads: bool) -> usize {
        if leads { 0 } else { 1 }
    }
}

/// How far the input of a scale starts before its output: the window's radius, made even.
pub(super) const fn reach(scale: usize) -> usize {
    (WINDOWS[scale].len() / 2).next_multiple_of(2)
}

/// A window, and the place among its inputs of each of `N` outputs.
#[derive(Clone, Copy)]
pub(super) struct Taps<const N: usize> {
    window: &'static [u16],
    centres: [usize; N],
    /// The distance between the two inputs of a pair.
    gap: usize,
}

impl<const N: usize> Taps<N> {
    /// The window of `scale`, for outputs that start at `first` and lie `spacing` apart.
    pub const fn new(scale: usize, first: usize, spacing: usize) -> Self {
        let (mut centres, mut output) = ([first; N], 0);
        while output < N {
            centres[output] += output * spacing;
            output += 1;
        }
        Self { window: WINDOWS[scale], centres, gap: 1 }
    }

    /// The window of `scale` along a row, for the two outputs that a pair of columns stands for.
    pub const fn along_row<S: Vector>(scale: usize) -> Self {
        Self { gap: S::PAIR_GAP, ..Self::new(scale, reach(scale), S::PAIR_GAP) }
    }

    /// The first input of `pair`.
    #[inline(always)]
    fn start_of(self, pair: usize) -> usize {
        pair + pair / self.gap * self.gap
    }

    /// The weights in `output` of the two inputs of `pair`.
    #[inline(always)]
    fn weights(self, output: usize, pair: usize) -> u32 {
        let first =
            (self.start_of(pair) + self.window.len() / 2).wrapping_sub(self.centres[output]);
        let weight = |tap: usize| self.window.get(tap).map_or(0, |&weight| u32::from(weight));
        weight(first) | weight(first.wrapping_add(self.gap)) << 16
    }

    /// `self` must be a constant, so that the filter folds into straight code with no zero weights.
    #[inline(always)]
    pub fn on<S: Vector, D: Dots<S>>(self, simd: S, dots: D) -> Filter<S, D, N> {
        Filter { taps: self, simd, dots }
    }
}

/// [`Taps`], and the instructions that apply them.
#[derive(Clone, Copy)]
pub(super) struct Filter<S, D, const N: usize> {
    taps: Taps<N>,
    pub simd: S,
    dots: D,
}

impl<S: Vector, D: Dots<S>, const N: usize> Filter<S, D, N> {
    #[inline(always)]
    pub fn pairs_neighbours(self) -> bool {
        self.taps.gap == 1
    }

    /// Adds to `sums[output][series]` for `M` series at once. `pairs` gives the pairs of inputs of a
    /// series that start at an input.
    #[inline(always)]
    pub fn apply<const M: usize>(
        self,
        mut sums: [[S::u32s; M]; N],
        pairs: impl Fn(usize, usize) -> S::u16s,
    ) -> [[S::u32s; M]; N] {
        let last_input = self.taps.centres[N - 1] + self.taps.window.len() / 2;
        each!(pair in 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 => if self.taps.start_of(pair) <= last_input {
            for series in 0..M {
                let inputs = pairs(self.taps.start_of(pair), series);
                for (output, sums) in sums.iter_mut().enumerate() {
                    sums[series] = self.add(sums[series], inputs, self.taps.weights(output, pair));
                }
            }
        });
        sums
    }

    #[inline(always)]
    fn add(self, sum: S::u32s, inputs: S::u16s, weights: u32) -> S::u32s {
        let Self { simd, dots, .. } = self;
        // The coarsest window has a weight that no `i16` holds. All its weights are even.
        let parts = if weights & 0x8000_8000 == 0 { usize::from(weights != 0) } else { 2 };
        let weights =
            S::u32s::splat(simd, if parts == 2 { weights / 2 } else { weights }).bitcast();
        let mut sum = sum.cast_signed();
        for _ in 0..parts {
            sum = simd.pin(dots.dot_add(simd, sum, inputs.cast_signed(), weights));
        }
        sum.cast_unsigned()
    }
}

/// `N` by `M` sums that start from `value`.
#[inline(always)]
pub(super) fn starting<S: Vector, const N: usize, const M: usize>(
    simd: S,
    value: u32,
) -> [[S::u32s; M]; N] {
    [[S::u32s::splat(simd, value); M]; N]
}

/// The lower halves of the sums for the first and the second column of each pair, as one row.
#[inline(always)]
pub(super) fn lower_halves<S: Vector>(simd: S, [a, b]: [S::u32s; 2]) -> S::u16s {
    simd.unpaired(simd.zip_halves::<false>(a, b))
}

/// The same for the upper halves.
#[inline(always)]
pub(super) fn upper_halves<S: Vector>(simd: S, [a, b]: [S::u32s; 2]) -> S::u16s {
    simd.unpaired(simd.zip_halves::<true>(a, b))
}
