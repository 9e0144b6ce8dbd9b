//! The vector kernel. Rows stream through the four scales, and only those columns and rows are
//! computed that reach a score.

mod groups;
mod masking;
mod wavelet;

use std::ops::Range;

use groups::Group;
use masking::Masking;

use super::sum::LANES;
use super::{Request, SCALES, Sums};
use crate::feature::adm::border::{crop, reflect};
use crate::feature::frame::Band;
use crate::feature::image::{Image, Levels};
use crate::memory::Buffer;
use crate::simd::Vector;
use crate::{Format, Plane, Result, Sample};

/// Columns that a row needs beyond its own, for its border and for vectors that overshoot.
const SLACK: usize = 4 * LANES;

/// The latest four rows of a plane. A row starts with its border, so column `x` is at `x + 1`.
struct Window {
    rows: Image,
    width: usize,
    height: usize,
}

impl Window {
    fn new(width: usize, height: usize) -> Result<Self> {
        Ok(Self { rows: Image::zeroed(width + 2 * SLACK, 4)?, width, height })
    }

    /// `N` rows from `top` on, which may lie beyond an edge, each from its border on.
    #[inline(always)]
    fn rows<const N: usize>(&self, top: isize) -> [&[f32]; N] {
        let mut rows = [&[][..]; N];
        for (row, y) in rows.iter_mut().zip(top..) {
            *row = self.rows.row(reflect(y, self.height) % 4);
        }
        rows
    }

    /// Row `y` from column 0 on, to be filled and then closed.
    #[inline(always)]
    fn open(&mut self, y: usize) -> &mut [f32] {
        &mut self.rows.row_mut(y % 4)[1..]
    }

    /// Gives row `y` its border.
    #[inline(always)]
    fn close(&mut self, y: usize) {
        let (row, width) = (self.rows.row_mut(y % 4), self.width as isize);
        for x in [-1, width, width + 1] {
            row[(x + 1) as usize] = row[reflect(x, self.width) + 1];
        }
    }
}

/// What a scale computes along one axis.
#[derive(Clone, Default)]
struct Extent {
    scored: Range<usize>,
    /// Those and their neighbours.
    decoupled: Range<usize>,
    /// Those and what coarser scales need.
    transformed: Range<usize>,
}

/// The extent of each scale for a band of a side of `len` samples, and the samples that it reads.
fn extents(len: usize, band: Band) -> ([Extent; SCALES], Range<usize>) {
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

/// `columns` from the start of the widest vector on.
fn from_vector(columns: &Range<usize>) -> Range<usize> {
    columns.start / LANES * LANES..columns.end
}

/// The working memory of one scale.
struct Stage {
    /// What it transforms, of both pictures.
    input: [Window; 2],
    /// The latest row of details, of both pictures.
    details: [Buffer<Group>; 2],
    columns: Range<usize>,
    /// For each request that does not skip the scale.
    maskings: Vec<Option<Masking>>,
    /// Its `transformed` rows are those still to come.
    rows: Extent,
}

pub struct Pyramid {
    stages: Vec<Stage>,
    /// Takes the last approximations, which nothing reads.
    summit: [Window; 2],
    /// The columns of the pictures that are read.
    columns: Range<usize>,
}

impl Pyramid {
    pub(super) fn new(requests: &[Request], format: Format) -> Result<Self> {
        let size = |scale: usize| [format.width(), format.height()].map(|n| n.div_ceil(1 << scale));
        let windows = |[width, height]: [usize; 2]| -> Result<_> {
            Ok([Window::new(width, height)?, Window::new(width, height)?])
        };
        let (extents, columns) = extents(format.width(), Band { index: 0, count: 1 });
        let stage = |(scale, columns): (usize, &Extent)| {
            let details = || groups::row(size(scale + 1)[0]);
            let masking = |request: &Request| {
                request.views[scale]
                    .map(|view| Masking::new(view, size(scale + 1), columns))
                    .transpose()
            };
            Ok(Stage {
                input: windows(size(scale))?,
                details: [details()?, details()?],
                columns: from_vector(&columns.transformed),
                maskings: requests.iter().map(masking).collect::<Result<_>>()?,
                rows: Extent::default(),
            })
        };
        // From the first tap of the first vector on, so that stores and loads are aligned.
        let columns =
            (2 * from_vector(&extents[0].transformed).start).saturating_sub(1)..columns.end;
        let stages = extents.iter().enumerate().map(stage).collect::<Result<_>>()?;
        Ok(Self { stages, summit: windows(size(SCALES))?, columns })
    }

    pub fn sums<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        planes: [Plane<T>; 2],
        levels: Levels,
        band: Band,
    ) -> Sums {
        let (extents, rows) = extents(planes[0].height, band);
        self.stages.iter_mut().zip(extents).for_each(|(stage, rows)| stage.rows = rows);
        let mut sums = vec![Default::default(); self.stages[0].maskings.len()];
        let (left, len) = (self.columns.start, self.columns.len().next_multiple_of(2 * LANES));
        for y in rows {
            for (plane, window) in planes.iter().zip(&mut self.stages[0].input) {
                levels.row(simd, *plane, (left, y), &mut window.open(y)[left..][..len]);
                window.close(y);
            }
            self.advance(simd, 0, y, &mut sums);
        }
        sums
    }

    /// Does all that becomes possible once the input of `scale` has reached row `latest`.
    fn advance<S: Vector>(&mut self, simd: S, scale: usize, latest: usize, sums: &mut Sums) {
        while let Some((stage, coarser)) = self.stages[scale..].split_first_mut()
            && let Some(y) = stage.rows.transformed.clone().next()
            && (2 * y + 2).min(stage.input[0].height - 1) <= latest
        {
            stage.rows.transformed.start += 1;
            let outputs = coarser.first_mut().map_or(&mut self.summit, |next| &mut next.input);
            for ((input, details), output) in
                stage.input.iter().zip(&mut stage.details).zip(outputs)
            {
                wavelet::row(simd, input, y, stage.columns.clone(), output.open(y), details);
                output.close(y);
            }
            for (masking, sums) in stage.maskings.iter_mut().zip(&mut *sums) {
                if let Some(masking) = masking {
                    masking.push(
                        simd,
                        [&stage.details[0], &stage.details[1]],
                        y,
                        &stage.rows,
                        &mut sums[scale],
                    );
                }
            }
            self.advance(simd, scale + 1, y, sums);
        }
    }
}
