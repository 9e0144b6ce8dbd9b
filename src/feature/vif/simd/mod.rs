//! VIF's sums with vectors.
//!
//! Each scale is walked in tiles of [`TILE`] rows, as wide as a vector of 16-bit lanes. A tile
//! passes through all stages while it is in the first cache:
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
//!
//! Encodes of one reference take turns in each line of tiles. The first `LEADS`: it alone filters
//! the reference and its square, and the followers take over what it finds.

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
use crate::memory::{Buffer, grow_to};
use crate::simd::*;
use crate::{Format, Plane, Result, Sample};
use columns::Columns;
use halve::Halved;
use products::Products;
use queue::Queue;
use source::Source;
use variance::ReferenceTile;

/// The rows that are filtered together, and share their loads.
const STEP: usize = 4;
/// The most rows in a tile. NEON's tiles are narrow, so taller ones fit its first cache.
const TILE: usize = if cfg!(target_arch = "aarch64") { 8 * STEP } else { 4 * STEP };
/// The columns of the widest tile.
const WIDEST: usize = 32;
/// Bands are cut at multiples of this, so that a step lies within one band at every scale.
const GRAIN: usize = STEP << (SCALES - 1);
/// The most rows that go through all scales at once. It bounds the memory of the coarser ones.
const SECTION: usize = 18 * GRAIN;
/// The rows of each coarser scale that a section needs on either side of its own, made even.
const HALO: [usize; SCALES] = [0, 8, 4, 2];

/// The most columns that several encodes walk at once. It bounds what they keep in the cache.
const STRIPE: usize = 64 * WIDEST;

/// The memory that each encode has to itself.
struct Own {
    products: Products,
    queue: Queue,
}

/// It grows to the number of encodes.
pub(in crate::feature) struct Scratch {
    own: Vec<Own>,
    coarser: [Vec<Halved>; SCALES - 1],
    columns: Columns,
    /// A [`ReferenceTile`] for each tile across a stripe.
    reference: Buffer<u32>,
}

impl Scratch {
    pub fn new(format: Format) -> Result<Self> {
        let (own, coarser, reference) = Default::default();
        Ok(Self { own, coarser, columns: Columns::new(format.width())?, reference })
    }

    fn serve(&mut self, format: Format, encodes: usize) -> Result<()> {
        if encodes > 1 && self.reference.is_empty() {
            self.reference = Buffer::zeroed(STRIPE * ReferenceTile::COLUMN)?;
        }
        let own = || Ok(Own { products: Products::new(format)?, queue: Queue::new()? });
        grow_to(&mut self.own, encodes, own)?;
        let mut coarser = self.coarser.iter_mut().zip(1..);
        coarser.try_for_each(|(all, scale)| grow_to(all, encodes, || Halved::new(format, scale)))
    }
}

/// The work on one section of the picture.
struct Section<'a, S, D> {
    simd: S,
    dots: D,
    extractor: &'a VifExtractor,
    /// At the finest scale.
    rows: Range<usize>,
    own: &'a mut [Own],
    columns: &'a mut Columns,
    reference: &'a mut [u32],
    /// Those of each encode.
    sums: &'a mut [[ScaleSums; SCALES]],
}

impl<S: Vector, D: Dots<S>> Section<'_, S, D> {
    /// Adds to each encode's sums of one scale, and fills its `next`, if there is one.
    fn walk<T: Sample, const SCALE: usize>(&mut self, sources: &[Source<T>], next: &mut [Halved]) {
        let width = sources[0].width();
        let stripes = if sources.len() == 1 { 1 } else { width.div_ceil(STRIPE) };
        let step = width.div_ceil(stripes).next_multiple_of(WIDEST);
        for start in (0..width).step_by(step) {
            self.walk_stripe::<T, SCALE>(sources, next, start..width.min(start + step));
        }
    }

    fn walk_stripe<T: Sample, const SCALE: usize>(
        &mut self,
        sources: &[Source<T>],
        next: &mut [Halved],
        stripe: Range<usize>,
    ) {
        let (simd, dots, limits) = (self.simd, self.dots, &self.extractor.limits[..]);
        let own = self.rows.start >> SCALE..self.rows.end >> SCALE;
        let halo = HALO.get(SCALE + 1).map_or(0, |halo| 2 * halo);
        let walked = own.start.saturating_sub(halo)..(own.end + halo).min(sources[0].height);
        let scored = if SCALE < self.extractor.first_scale { 0..0 } else { own };
        let reach = filter::reach(SCALE);

        let (mut next, mut encodes) = (next.iter_mut(), Vec::new());
        for ((source, own), sums) in sources.iter().zip(&mut *self.own).zip(&mut *self.sums) {
            // Each tile starts with the rows that its first step shares with the step above.
            let mut products = own.products.start::<S, T, SCALE>(stripe.end + 2 * reach);
            let rows = source.rows(walked.start as isize - reach as isize, 2 * reach);
            for left in (stripe.start..stripe.end + 2 * reach).step_by(S::u16s::LEN) {
                products.push::<true>(simd, &rows, left);
            }
            products.move_down(2 * reach);
            let (queue, next, sums) = (&mut own.queue, next.next(), &mut sums[SCALE]);
            encodes.push(Walker { simd, dots, limits, source, products, queue, next, sums });
        }

        for top in walked.clone().step_by(TILE) {
            let height = (walked.end - top).next_multiple_of(STEP).min(TILE);
            let within = |y: usize| y.saturating_sub(top).min(height);
            let line = Line {
                stripe: stripe.clone(),
                rows: top..top + height,
                scored: within(scored.start)..within(scored.end),
                halved: (top - walked.start) / 2..(top + height - walked.start) / 2,
            };
            encodes[0].walk::<true>(&line, self.columns, self.reference);
            for follower in &mut encodes[1..] {
                follower.walk::<false>(&line, self.columns, self.reference);
            }
        }
        for (index, Walker { queue, next, sums, .. }) in encodes.into_iter().enumerate() {
            information::add(simd, index == 0, queue, limits, sums);
            if let Some(next) = next {
                next.rows = walked.start / 2..walked.end / 2;
            }
        }
    }
}

/// A line of tiles.
struct Line {
    stripe: Range<usize>,
    rows: Range<usize>,
    /// Counted from its top.
    scored: Range<usize>,
    /// The rows that it adds to the section of the next scale.
    halved: Range<usize>,
}

/// One encode on its way down a stripe.
struct Walker<'a, S, D, T, const SCALE: usize> {
    simd: S,
    dots: D,
    limits: &'a [f64],
    source: &'a Source<'a, T>,
    products: products::Walk<'a, S, T, SCALE>,
    queue: &'a mut Queue,
    next: Option<&'a mut Halved>,
    sums: &'a mut ScaleSums,
}

impl<S: Vector, D: Dots<S>, T: Sample, const SCALE: usize> Walker<'_, S, D, T, SCALE> {
    fn walk<const LEADS: bool>(
        &mut self,
        line: &Line,
        columns: &mut Columns,
        reference: &mut [u32],
    ) {
        let (simd, dots, Line { stripe, scored, halved, .. }) = (self.simd, self.dots, line);
        let (lanes, reach) = (S::u16s::LEN, filter::reach(SCALE));
        // Filters along rows wait for the tiles that hold the rest of their window.
        let lag = (2 * reach).next_multiple_of(lanes);
        let rows = self.source.rows((line.rows.start + reach) as isize, line.rows.len());
        let mut reference = reference.chunks_exact_mut(lanes * ReferenceTile::COLUMN);
        for left in (stripe.start..stripe.end + lag).step_by(lanes) {
            if left < stripe.end + 2 * reach {
                let tile = self.products.push::<LEADS>(simd, &rows, left);
                extended!(
                    simd,
                    dots,
                    columns.fill::<S, T, SCALE, LEADS>(simd, dots, tile, left, scored.clone())
                );
                if let Some(next) = &mut self.next {
                    extended!(
                        simd,
                        dots,
                        next.blur_down::<S, T, SCALE, LEADS>(simd, dots, tile, left)
                    );
                }
            }
            let Some(x) = left.checked_sub(lag).filter(|&x| x >= stripe.start) else { continue };
            if let Some(next) = &mut self.next {
                extended!(
                    simd,
                    dots,
                    next.blur_across::<S, SCALE, LEADS>(simd, dots, x, halved.clone())
                );
            }
            let (width, reference) =
                (stripe.end - x, ReferenceTile(reference.next().unwrap_or_default()));
            let tile = variance::Tile { columns, x, width, rows: scored.clone(), reference };
            // A branch for each row would cost an encode that is alone some registers.
            let (queue, sums) = (&mut *self.queue, &mut *self.sums);
            if LEADS && tile.reference.0.is_empty() {
                extended!(
                    simd,
                    dots,
                    variance::add::<S, T, SCALE, true, false>(simd, dots, tile, &rows, queue, sums)
                );
            } else {
                extended!(
                    simd,
                    dots,
                    variance::add::<S, T, SCALE, LEADS, true>(simd, dots, tile, &rows, queue, sums)
                );
            }
            if self.queue.is_worth_draining() {
                information::add(simd, LEADS, self.queue, self.limits, self.sums);
            }
        }
        self.products.move_down(line.rows.len());
    }
}

/// The sums of each pair of `planes`, which all have one reference.
pub(super) fn measure<'a, S: Vector, T: Sample>(
    simd: S,
    dots: impl Dots<S>,
    extractor: &VifExtractor,
    planes: impl Iterator<Item = [Plane<'a, T>; 2]>,
    band: Band,
    scratch: &mut Scratch,
) -> Result<Vec<[ScaleSums; SCALES]>> {
    let format = extractor.format;
    let sources: Vec<_> = planes.map(|planes| Source::whole(planes, format.depth())).collect();
    scratch.serve(format, sources.len())?;
    let Scratch { own, coarser, columns, reference } = scratch;
    let reference = if sources.len() > 1 { &mut reference[..] } else { &mut [] };
    let [half, quarter, eighth] = coarser.each_mut().map(|all| &mut all[..sources.len()]);
    let grains = band.of(format.height().div_ceil(GRAIN));
    let bottom = (grains.end * GRAIN).min(format.height());
    let mut sums = vec![<[ScaleSums; SCALES]>::default(); sources.len()];
    for top in (grains.start * GRAIN..bottom).step_by(SECTION) {
        let rows = top..(top + SECTION).min(bottom);
        let mut section =
            Section { simd, dots, extractor, rows, own, columns, reference, sums: &mut sums };
        section.walk::<T, 0>(&sources, half);
        section.walk::<u16, 1>(&Halved::sources(half), quarter);
        section.walk::<u16, 2>(&Halved::sources(quarter), eighth);
        section.walk::<u16, 3>(&Halved::sources(eighth), &mut []);
    }
    let of_leader = sums[0];
    for follower in &mut sums[1..] {
        follower
            .iter_mut()
            .zip(of_leader)
            .for_each(|(ours, theirs)| ours.reference = theirs.reference);
    }
    Ok(sums)
}
