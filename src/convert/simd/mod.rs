//! The vector kernel. It makes the target row by row, through a few rows that stay in cache.

mod across;
mod combine;
mod light;
mod resample;
mod samples;

pub use across::Across;

use self::combine::combine;
use self::resample::Resampler;
use super::fixed::{MIX_BITS, Mix};
use super::plan::{Colouring, Grid, Pass};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Picture, PictureRef, Result};

/// Rows of working values are whole multiples of this, the lanes of the widest vector.
const WIDEST: usize = 32;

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
        let len = grid.width.next_multiple_of(WIDEST);
        let mut resamplers = [None, None, None];
        for (plane, resampling) in grid.sources.iter().enumerate() {
            if let Some(resampling) = resampling {
                resamplers[plane] = Some(Resampler::new(source, plane, resampling, len)?);
            }
        }
        let (zeros, mut coloured) = (Buffer::zeroed(len)?, Buffer::zeroed(3 * len)?);
        let mut planes = target.planes_mut().map(|plane| plane.rows());

        for y in 0..grid.height {
            let rows = resamplers.each_mut().map(|resampler| match resampler {
                Some(resampler) => resampler.row(simd, y),
                None => &zeros[..],
            });
            if let Colouring::Light(light) = &pass.colouring {
                light::relight(simd, light, rows, &mut coloured);
            }
            for plane in grid.targets.clone() {
                let coloured = &mut coloured[plane * len..][..len];
                let values = match &pass.colouring {
                    Colouring::Keep => rows[plane],
                    Colouring::Mix(mixes) => mix(simd, mixes[plane], rows, coloured),
                    Colouring::Light(_) => coloured,
                };
                let row = planes[plane].next().expect("the grid has the plane's height");
                samples::store_row(simd, values, pass.to.depth(), row);
            }
        }
        Ok(())
    }
}

fn mix<'a, S: Vector>(simd: S, mix: Mix, rows: [&[i16]; 3], out: &'a mut [i16]) -> &'a [i16] {
    // Most mixes leave out the first plane or the last.
    let (first, weights) = match mix.weights {
        [0, b, c] => (1, &[b, c][..]),
        [a, b, 0] => (0, &[a, b][..]),
        [a, b, c] => (0, &[a, b, c, 0][..]),
    };
    combine::<S, MIX_BITS>(simd, |tap| rows[(first + tap) % 3], weights, mix.offset, out);
    out
}
