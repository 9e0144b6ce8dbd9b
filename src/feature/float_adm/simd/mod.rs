//! The vector kernel. Rows stream through the four scales, and only those columns and rows are
//! computed that reach a score.

mod extent;
mod groups;
mod masking;
mod wavelet;
mod window;

use std::ops::Range;

use extent::{Extent, extents};
use groups::Group;
use masking::Masking;
use window::Window;

use super::sum::LANES;
use super::{Request, SCALES, Sums};
use crate::extractor::Band;
use crate::extractor::image::Levels;
use crate::memory::Buffer;
use crate::simd::Vector;
use crate::{Format, Plane, Result, Sample};

/// The size of the pictures when they have been halved `times` times.
fn halved(format: Format, times: usize) -> [usize; 2] {
    [format.width(), format.height()].map(|len| len.div_ceil(1 << times))
}

fn windows(size: [usize; 2]) -> Result<[Window; 2]> {
    Ok([Window::new(size)?, Window::new(size)?])
}

/// The working memory of one scale. Its pairs are of the reference and the distorted picture.
struct Stage {
    scale: usize,
    input: [Window; 2],
    /// Those of the latest row.
    details: [Buffer<Group>; 2],
    /// For each request that does not skip the scale.
    maskings: Vec<Option<Masking>>,
    columns: Range<usize>,
    /// Its `transformed` rows are those still to come.
    rows: Extent,
}

impl Stage {
    fn new(scale: usize, requests: &[Request], format: Format, columns: &Extent) -> Result<Self> {
        let size = halved(format, scale + 1);
        let masking = |view| Masking::new(view, size, columns);
        let maskings = requests.iter().map(|request| request.views[scale].map(masking).transpose());
        Ok(Self {
            scale,
            input: windows(halved(format, scale))?,
            details: [groups::row(size[0])?, groups::row(size[0])?],
            maskings: maskings.collect::<Result<_>>()?,
            columns: groups::covering(&columns.transformed),
            rows: Extent::default(),
        })
    }

    /// Moves on to the next row, if its input ends at row `latest` or above.
    fn next_row(&mut self, latest: usize) -> Option<usize> {
        let last_tap = (2 * self.rows.transformed.start + 2).min(self.input[0].height - 1);
        (last_tap <= latest).then(|| self.rows.transformed.next())?
    }

    fn measure<S: Vector>(&mut self, simd: S, y: usize, next: &mut [Window; 2], sums: &mut Sums) {
        for ((input, details), next) in self.input.iter().zip(&mut self.details).zip(next) {
            wavelet::row(simd, input, y, self.columns.clone(), next.open(y), details);
            next.close(y);
        }
        let details = self.details.each_ref().map(|row| &**row);
        for (masking, sums) in self.maskings.iter_mut().zip(sums) {
            if let Some(masking) = masking {
                masking.push(simd, details, y, &self.rows, &mut sums[self.scale]);
            }
        }
    }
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
        let (extents, read) = extents(format.width(), Band { index: 0, count: 1 });
        let stages = (0..SCALES).map(|scale| Stage::new(scale, requests, format, &extents[scale]));
        let stages: Vec<_> = stages.collect::<Result<_>>()?;
        // From the first tap of the first group on, so that stores and loads are aligned.
        let columns = (2 * stages[0].columns.start).saturating_sub(1)..read.end;
        Ok(Self { stages, summit: windows(halved(format, SCALES))?, columns })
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
            && let Some(y) = stage.next_row(latest)
        {
            let next = coarser.first_mut().map_or(&mut self.summit, |next| &mut next.input);
            stage.measure(simd, y, next, sums);
            self.advance(simd, scale + 1, y, sums);
        }
    }
}
