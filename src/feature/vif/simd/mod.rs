//! VIF's sums with vectors.
//!
//! Each scale is walked in strips that stay in cache, four rows at a step. The stages are:
//!
//! | stage | makes |
//! |---|---|
//! | [`source`] | rows of 16-bit samples, with their borders |
//! | [`ring`] | the samples and their products, once for each row |
//! | [`columns`] | their means down each column |
//! | [`variance`] | the variances, and a queue of the places that are not flat |
//! | [`information`] | the logarithms at those places |
//! | [`halve`] | the next scale |
//!
//! [`filter`] has the arithmetic that they share.

mod columns;
mod filter;
mod halve;
mod information;
mod ring;
mod source;
mod variance;

use std::ops::Range;

use super::{SCALES, ScaleSums, VifPass};
use crate::feature::frame::Band;
use crate::simd::*;
use crate::{Format, Plane, Result, Sample};
use columns::Columns;
use halve::Halved;
use information::Queue;
use ring::Ring;
use source::Source;

/// The rows of a step, which share their loads.
const STEP: usize = 4;
/// The most columns in a strip.
const STRIP: usize = 960;
/// Room for a row of a strip, with its margins and what whole vectors add to them. It is
/// an odd number of cache lines, so that the planes fall in different sets.
const PITCH: usize = STRIP + 96;
/// Bands are cut at multiples of this, so that a step lies within one band at every scale.
const GRAIN: usize = STEP << (SCALES - 1);
/// The most rows that go through all scales at once. It bounds the memory of the coarser ones.
const SECTION: usize = 18 * GRAIN;
/// The rows of each coarser scale that a section needs on either side of its own, made even.
const HALO: [usize; SCALES] = [0, 8, 4, 2];

/// The memory of the stages.
struct Stages {
    ring: Ring,
    columns: Columns,
    queue: Queue,
}

pub(in crate::feature) struct Scratch {
    stages: Stages,
    coarser: [Halved; SCALES - 1],
}

impl Scratch {
    pub fn new(format: Format) -> Result<Self> {
        let ring = Ring::new(format.width().min(STRIP))?;
        let stages = Stages { ring, columns: Columns::new()?, queue: Queue::new()? };
        let halved = |scale| Halved::new(format, scale);
        Ok(Self { stages, coarser: [halved(1)?, halved(2)?, halved(3)?] })
    }
}

/// The work on one section of the picture.
struct Section<'a, S> {
    simd: S,
    pass: &'a VifPass,
    /// At the finest scale.
    rows: Range<usize>,
    stages: &'a mut Stages,
    sums: &'a mut [ScaleSums; SCALES],
}

impl<S: Vector> Section<'_, S> {
    /// Adds to the sums of one scale, and fills the `next`.
    fn walk<T: Sample, const SCALE: usize>(
        &mut self,
        source: &Source<T>,
        mut next: Option<&mut Halved>,
    ) {
        let (simd, sums, limits) = (self.simd, &mut self.sums[SCALE], &self.pass.limits[..]);
        let Stages { ring, columns, queue } = &mut *self.stages;
        let own = self.rows.start >> SCALE..self.rows.end >> SCALE;
        let halo = HALO.get(SCALE + 1).map_or(0, |halo| 2 * halo);
        let walked = own.start.saturating_sub(halo)..(own.end + halo).min(source.height);
        let scored = if SCALE < self.pass.first_scale { 0..0 } else { own };
        let reach = filter::reach(SCALE);
        for left in (0..source.width()).step_by(STRIP) {
            let strip = left..(left + STRIP).min(source.width());
            let mut fed = walked.start as isize - reach as isize;
            for y in walked.clone().step_by(STEP) {
                while fed < (y + STEP + reach) as isize {
                    ring.push::<S, T, SCALE>(simd, source, strip.clone(), fed);
                    fed += 2;
                }
                if let Some(next) = &mut next {
                    next.fill::<S, T, SCALE>(simd, ring, columns, strip.clone(), y - walked.start);
                }
                if !scored.contains(&y) {
                    continue;
                }
                columns.fill::<S, T, SCALE>(simd, ring, strip.len());
                for row in 0..STEP.min(scored.end - y) {
                    let ahead = source.ahead(left.saturating_sub(reach), fed + row as isize);
                    let row = columns.row(row);
                    variance::add_row::<S, SCALE>(simd, row, strip.len(), ahead, queue, sums);
                    if queue.len() >= information::WORTH_DRAINING {
                        queue.drain(simd, limits, sums);
                    }
                }
            }
        }
        queue.pad();
        queue.drain(simd, limits, sums);
        if let Some(next) = next {
            next.rows = walked.start / 2..walked.end / 2;
        }
    }
}

pub(super) fn measure<S: Vector, T: Sample>(
    simd: S,
    pass: &VifPass,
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
        let mut section = Section { simd, pass, rows, stages, sums: &mut sums };
        section.walk::<T, 0>(&source, Some(half));
        section.walk::<u16, 1>(&half.source(), Some(quarter));
        section.walk::<u16, 2>(&quarter.source(), Some(eighth));
        section.walk::<u16, 3>(&eighth.source(), None);
    }
    sums
}
