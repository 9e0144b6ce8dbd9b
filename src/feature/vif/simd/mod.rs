//! VIF's sums with vectors.
//!
//! Each scale is walked in tiles of 16 rows, as wide as a vector of 16-bit lanes. A tile passes
//! through all stages while it is in the first cache:
//!
//! | stage | makes |
//! |---|---|
//! | [`source`] | 16-bit samples, mirrored at the borders |
//! | [`products`] | the samples and their products, once for each row |
//! | [`columns`] | their means down each column |
//! | [`variance`] | the variances, and a [`queue`] of the places that are not flat |
//! | [`information`] | the [`logs`] at those places |
//! | [`halve`] | the next scale |
//!
//! [`filter`] has the arithmetic that they share.

mod columns;
mod filter;
mod halve;
mod information;
mod logs;
mod products;
mod queue;
mod source;
mod variance;

use std::ops::Range;

use super::{SCALES, ScaleSums, VifExtractor};
use crate::extractor::Band;
use crate::simd::*;
use crate::{Format, Plane, Result, Sample};
use columns::Columns;
use halve::Halved;
use products::Products;
use queue::Queue;
use source::Source;

/// The rows that are filtered together, and share their loads.
const STEP: usize = 4;
/// The most rows in a tile.
const TILE: usize = 4 * STEP;
/// The columns of the widest tile.
const WIDEST: usize = 32;
/// Bands are cut at multiples of this, so that a step lies within one band at every scale.
const GRAIN: usize = STEP << (SCALES - 1);
/// The most rows that go through all scales at once. It bounds the memory of the coarser ones.
const SECTION: usize = 18 * GRAIN;
/// The rows of each coarser scale that a section needs on either side of its own, made even.
const HALO: [usize; SCALES] = [0, 8, 4, 2];

/// The memory of the stages.
struct Stages {
    products: Products,
    columns: Columns,
    queue: Queue,
}

pub(in crate::feature) struct Scratch {
    stages: Stages,
    coarser: [Halved; SCALES - 1],
}

impl Scratch {
    pub fn new(format: Format) -> Result<Self> {
        let (products, columns) = (Products::new(format)?, Columns::new(format.width())?);
        let stages = Stages { products, columns, queue: Queue::new()? };
        let halved = |scale| Halved::new(format, scale);
        Ok(Self { stages, coarser: [halved(1)?, halved(2)?, halved(3)?] })
    }
}

/// The work on one section of the picture.
struct Section<'a, S, D> {
    simd: S,
    dots: D,
    pass: &'a VifExtractor,
    /// At the finest scale.
    rows: Range<usize>,
    stages: &'a mut Stages,
    sums: &'a mut [ScaleSums; SCALES],
}

impl<S: Vector, D: Dots<S>> Section<'_, S, D> {
    /// Adds to the sums of one scale, and fills the `next`.
    fn walk<T: Sample, const SCALE: usize>(
        &mut self,
        source: &Source<T>,
        mut next: Option<&mut Halved>,
    ) {
        let (simd, dots) = (self.simd, self.dots);
        let (sums, limits) = (&mut self.sums[SCALE], &self.pass.limits[..]);
        let Stages { products, columns, queue } = &mut *self.stages;
        let own = self.rows.start >> SCALE..self.rows.end >> SCALE;
        let halo = HALO.get(SCALE + 1).map_or(0, |halo| 2 * halo);
        let walked = own.start.saturating_sub(halo)..(own.end + halo).min(source.height);
        let scored = if SCALE < self.pass.first_scale { 0..0 } else { own };
        let (width, lanes, reach) = (source.width(), S::u16s::LEN, filter::reach(SCALE));
        // Filters along rows wait for the tiles that hold the rest of their window.
        let lag = (2 * reach).next_multiple_of(lanes);
        let lefts = (0..width + 2 * reach).step_by(lanes);

        // Each tile starts with the rows that its first step shares with the step above.
        let mut products = products.start::<S, T, SCALE>(lefts.len());
        let first_rows = source.rows(walked.start as isize - reach as isize, 2 * reach);
        lefts.clone().for_each(|left| _ = products.push(simd, &first_rows, left));
        products.move_down(2 * reach);

        for top in walked.clone().step_by(TILE) {
            let height = (walked.end - top).next_multiple_of(STEP).min(TILE);
            let within = |y: usize| y.saturating_sub(top).min(height);
            let scored = within(scored.start)..within(scored.end);
            let halved = (top - walked.start) / 2..(top + height - walked.start) / 2;
            let rows = source.rows((top + reach) as isize, height);
            for left in (0..width + lag).step_by(lanes) {
                if left < width + 2 * reach {
                    let tile = products.push(simd, &rows, left);
                    columns.fill::<S, T, SCALE>(simd, dots, tile, left, scored.clone());
                    if let Some(next) = &mut next {
                        next.blur_down::<S, T, SCALE>(simd, dots, tile, left);
                    }
                }
                let Some(x) = left.checked_sub(lag) else { continue };
                if let Some(next) = &mut next {
                    next.blur_across::<S, SCALE>(simd, dots, x, halved.clone());
                }
                let tile = variance::Tile { columns, x, width: width - x, rows: scored.clone() };
                variance::add::<S, T, SCALE>(simd, dots, tile, &rows, queue, sums);
                if queue.is_worth_draining() {
                    information::add(simd, queue, limits, sums);
                }
            }
            products.move_down(height);
        }
        information::add(simd, queue, limits, sums);
        if let Some(next) = next {
            next.rows = walked.start / 2..walked.end / 2;
        }
    }
}

pub(super) fn measure<S: Vector, T: Sample>(
    simd: S,
    dots: impl Dots<S>,
    pass: &VifExtractor,
    planes: [Plane<T>; 2],
    band: Band,
    Scratch { stages, coarser: [half, quarter, eighth] }: &mut Scratch,
) -> [ScaleSums; SCALES] {
    let (height, source) = (pass.format.height(), Source::whole(planes, pass.format.depth()));
    let grains = band.of(height.div_ceil(GRAIN));
    let bottom = (grains.end * GRAIN).min(height);
    let mut sums = Default::default();
    for top in (grains.start * GRAIN..bottom).step_by(SECTION) {
        let rows = top..(top + SECTION).min(bottom);
        let mut section = Section { simd, dots, pass, rows, stages, sums: &mut sums };
        section.walk::<T, 0>(&source, Some(half));
        section.walk::<u16, 1>(&half.source(), Some(quarter));
        section.walk::<u16, 2>(&quarter.source(), Some(eighth));
        section.walk::<u16, 3>(&eighth.source(), None);
    }
    sums
}
