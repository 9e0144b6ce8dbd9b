//! The vector kernel. It makes the target row by row, through a few rows that stay in cache.

mod across;
mod combine;
mod light;
mod resample;
mod samples;

pub use across::Across;

use self::combine::{Sink, Terms, combine};
use self::resample::Resampler;
use self::samples::store_row;
use super::fixed::{MIX_BITS, Mix};
use super::plan::{Colouring, Grid, Pass};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Picture, PictureRef, PlaneMut, Result};

/// The 16-bit lanes of the widest vector.
const WIDEST: usize = 32;

/// The length of a row of working values: whole pairs of vectors.
fn padded(width: usize) -> usize {
    width.next_multiple_of(2 * WIDEST)
}

/// The work of `scalar::convert`.
pub struct Task<'a> {
    pub pass: &'a Pass,
    pub grid: &'a Grid,
    pub source: PictureRef<'a>,
    pub target: &'a mut Picture,
}

impl VectorTask for Task<'_> {
    type Output = Result<()>;

    fn run<S: Vector>(self, simd: S) -> Result<()> {
        let Self { pass, grid, source, target } = self;
        let len = padded(grid.width);
        let mut resamplers = [None, None, None];
        for (plane, resampling) in grid.sources.iter().enumerate() {
            if let Some(resampling) = resampling {
                resamplers[plane] = Some(Resampler::new(source, plane, resampling, len)?);
            }
        }
        let (zeros, mut relit) = (Buffer::zeroed(len)?, Buffer::zeroed(3 * len)?);
        let (depth, mut planes) = (pass.to.depth(), target.planes_mut().map(PlaneMut::padded_rows));

        for y in 0..grid.height {
            let targets = (planes.iter_mut().enumerate())
                .filter(|(plane, _)| grid.targets.contains(plane))
                .filter_map(|(plane, rows)| Some((plane, rows.next()?)));
            match &pass.colouring {
                Colouring::Keep => targets.for_each(|(plane, row)| match &mut resamplers[plane] {
                    Some(resampler) => resampler.store(simd, y, depth, row),
                    None => store_row(simd, &zeros, depth, row),
                }),
                Colouring::Mix(mixes) => {
                    let rows = rows(simd, &mut resamplers, y, &zeros);
                    targets.for_each(|(plane, row)| {
                        mix(simd, mixes[plane], rows, Sink::Samples(row, depth))
                    });
                }
                Colouring::Light(light) => {
                    light::relight(simd, light, rows(simd, &mut resamplers, y, &zeros), &mut relit);
                    targets.for_each(|(plane, row)| {
                        store_row(simd, &relit[plane * len..][..len], depth, row)
                    });
                }
            }
        }
        Ok(())
    }
}

fn rows<'a, S: Vector>(
    simd: S,
    resamplers: &'a mut [Option<Resampler>; 3],
    y: usize,
    zeros: &'a [i16],
) -> [&'a [i16]; 3] {
    resamplers.each_mut().map(|resampler| resampler.as_mut().map_or(zeros, |r| r.row(simd, y)))
}

fn mix<S: Vector>(simd: S, mix: Mix, rows: [&[i16]; 3], sink: Sink) {
    // Most mixes leave out the first plane or the last.
    let (first, weights) = match mix.weights {
        [0, b, c] => (1, &[b, c][..]),
        [a, b, 0] => (0, &[a, b][..]),
        [a, b, c] => (0, &[a, b, c, 0][..]),
    };
    let terms = Terms {
        rows: &[rows[first], rows[first + 1], rows[2], rows[2]],
        weights,
        offset: mix.offset,
        bits: MIX_BITS,
        is_short: false,
    };
    combine(simd, &terms, sink);
}
