//! All scales in one pass: each new row of a scale yields the sums and coarser rows that it can.

use std::array;
use std::ops::Range;

use super::information::{Channel, products};
use super::{FloatVifExtractor, SCALES, Scale, ScaleSums};
use crate::Result;
use crate::extractor::Band;
use crate::extractor::image::{Filter, Image, Line, Ring, RowSums, padded};
use crate::math::Floats;
use crate::simd::*;

pub(in crate::feature) struct Pyramid {
    /// Each side's rows under the resampler.
    unscaled: [Ring; 2],
    levels: Vec<Level>,
    /// The moments of one row, filtered down, and then across.
    lines: [Line; 5],
    moments: Image,
}

/// One scale's progress through a band.
struct Level {
    sides: [Ring; 2],
    /// The rows that are yet to be made, and yet to be scored.
    unmade: Range<usize>,
    unscored: Range<usize>,
    /// The numerator and the denominator of each request.
    sums: Vec<[RowSums; 2]>,
}

impl Level {
    fn new(Scale { size: (width, _), window, .. }: &Scale, requests: usize) -> Result<Self> {
        let (ring, sums) = (|| Ring::new(*width, window.len()), || RowSums::new(*width));
        Ok(Self {
            sides: [ring()?, ring()?],
            unmade: 0..0,
            unscored: 0..0,
            sums: (0..requests).map(|_| Ok([sums()?, sums()?])).collect::<Result<_>>()?,
        })
    }

    /// Whether the rows under `filter`, centred on row `y`, have been made.
    fn covers(&self, filter: &Filter, y: usize, height: usize) -> bool {
        filter.reach(y, height).end <= self.unmade.start
    }
}

impl Pyramid {
    pub(super) fn new(extractor: &FloatVifExtractor) -> Result<Self> {
        let level = |scale| Level::new(scale, extractor.channels.len());
        let line = || Line::new(extractor.scales[0].size.0, 2);
        Ok(Self {
            unscaled: [extractor.resampler.ring()?, extractor.resampler.ring()?],
            levels: extractor.scales.iter().map(level).collect::<Result<_>>()?,
            lines: [line()?, line()?, line()?, line()?, line()?],
            moments: Image::zeroed(extractor.scales[0].size.0, 5)?,
        })
    }

    /// `source` fills a padded row from a side and a row index.
    pub(super) fn sums<S: Vector>(
        &mut self,
        simd: S,
        extractor: &FloatVifExtractor,
        band: Band,
        source: &dyn Fn(usize, usize, &mut [f32]),
    ) -> [ScaleSums; SCALES] {
        self.start(extractor, band);
        while let Some(y) = self.levels[0].unmade.next() {
            for (side, unscaled) in self.unscaled.iter_mut().enumerate() {
                let source = |y, row: &mut [f32]| source(side, y, row);
                let scaled =
                    |y, row: &mut [f32]| extractor.resampler.row(simd, y, unscaled, source, row);
                self.levels[0].sides[side].advance(y..y + 1, scaled);
            }
            self.catch_up(simd, extractor, 0);
        }
        let finish = |pair: &mut [RowSums; 2]| pair.each_mut().map(|sums| sums.finish(simd));
        array::from_fn(|scale| self.levels[scale].sums.iter_mut().map(finish).collect())
    }

    /// Works out which rows each scale needs, from the coarsest up.
    fn start(&mut self, extractor: &FloatVifExtractor, band: Band) {
        self.unscaled.iter_mut().for_each(Ring::restart);
        let mut feeding = None;
        for (level, scale) in self.levels.iter_mut().zip(&extractor.scales).rev() {
            let (radius, height) = (scale.window.radius(), scale.size.1);
            let under = |rows: &Range<usize>, step: usize| {
                let ends =
                    || ((rows.start * step).saturating_sub(radius), rows.end * step + radius);
                (!rows.is_empty()).then(ends)
            };
            level.sides.iter_mut().for_each(Ring::restart);
            level.unscored = band.of(if scale.is_scored { height } else { 0 });
            let spans = feeding.into_iter().chain(under(&level.unscored, 1));
            let (first, end) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0, 0));
            level.unmade = first..end.min(height);
            feeding = under(&level.unmade, 2);
        }
    }

    /// Does all that the newest row of scale `index` allows.
    fn catch_up<S: Vector>(&mut self, simd: S, extractor: &FloatVifExtractor, index: usize) {
        let (scale, level) = (&extractor.scales[index], &mut self.levels[index]);
        let (width, height) = scale.size;
        while !level.unscored.is_empty()
            && level.covers(&scale.window, level.unscored.start, height)
        {
            moments_down(simd, scale, &level.sides, level.unscored.start, &mut self.lines);
            let lines = self.lines.each_mut().map(|line| line.bordered(&scale.window, width));
            for (moment, line) in lines.into_iter().enumerate() {
                scale.window.across(
                    simd,
                    line,
                    1,
                    &mut self.moments.row_mut(moment)[..padded(width)],
                );
            }
            for (&channel, sums) in extractor.channels.iter().zip(&mut level.sums) {
                let rows = sums.each_mut().map(|sums| sums.next_row(simd));
                information_row(simd, channel, &self.moments, rows);
            }
            level.unscored.start += 1;
        }
        let Some(Scale { window, .. }) = extractor.scales.get(index + 1) else { return };
        while let [finer, coarser, ..] = &mut self.levels[index..]
            && finer.covers(window, 2 * coarser.unmade.start, height)
            && let Some(y) = coarser.unmade.next()
        {
            let line = &mut self.lines[0];
            for (from, to) in finer.sides.iter().zip(&mut coarser.sides) {
                let under = |tap| from.row(window.source(2 * y, tap, height));
                window.down(simd, under, line.row_mut(width));
                let line = line.bordered(window, width);
                to.advance(y..y + 1, |_, row| window.across(simd, line, 2, row));
            }
            self.catch_up(simd, extractor, index + 1);
        }
    }
}

/// Filters the five products down to row `y`. Making them again costs less than loading them.
#[simd]
fn moments_down<S: Vector>(
    simd: S,
    Scale { size: (width, height), window, .. }: &Scale,
    sides: &[Ring; 2],
    y: usize,
    lines: &mut [Line; 5],
) {
    let under = |tap| sides.each_ref().map(|side| side.row(window.source(y, tap, *height)));
    let rows: Vec<_> = (0..window.len()).map(under).collect();
    let mut lines = lines.each_mut().map(|line| line.row_mut(*width));
    for x in (0..*width).step_by(S::f32s::LEN) {
        let Floats(moments) = window.apply(
            #[inline(always)]
            |tap| {
                Floats::<S, 5>(products(load(simd, rows[tap][0], x), load(simd, rows[tap][1], x)))
            },
        );
        for (moment, line) in moments.into_iter().zip(&mut lines) {
            store(moment, line, x);
        }
    }
}

#[simd]
fn information_row<S: Vector>(
    simd: S,
    channel: Channel,
    moments: &Image,
    [numerators, denominators]: [&mut [f32]; 2],
) {
    align_spills();
    let rows: [_; 5] = array::from_fn(|moment| &moments.row(moment)[..numerators.len()]);
    for x in (0..numerators.len()).step_by(Floats::<S, 2>::LEN) {
        let mut local = [Floats::<S, 2>::splat(simd, 0.0); 5];
        for (local, row) in local.iter_mut().zip(rows) {
            *local = Floats::load(simd, row, x);
        }
        let [numerator, denominator] = channel.information(local);
        numerator.store(numerators, x);
        denominator.store(denominators, x);
    }
}
