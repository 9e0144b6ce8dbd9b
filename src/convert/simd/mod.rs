//! The vector kernel. It makes the target row by row. Each pass takes its rows from the one before
//! as it needs them, so all that lies between source and target is a few rows that stay in cache.

mod across;
mod combine;
mod ictcp;
mod light;
mod resample;
mod same_size;
mod samples;

pub use across::Across;
pub use same_size::SameSize;

use self::combine::{Sink, Terms, combine};
use self::resample::{Load, Resampler};
use self::samples::load_row;
use super::fixed::{MIX_BITS, Mix};
use super::plan::{Colouring, Grid, Step, Window};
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
    pub steps: &'a [Step<'a>],
    pub source: PictureRef<'a>,
    pub target: &'a mut Picture,
}

impl VectorTask for Task<'_> {
    type Output = Result<()>;

    fn run<S: Vector>(self, simd: S) -> Result<()> {
        let Self { steps, source, target } = self;
        let mut passes: Vec<Vec<Sweep>> = Vec::new();
        for (place, (pass, grids)) in steps.iter().enumerate() {
            let readers = steps.get(place + 1).into_iter().flat_map(|(_, grids)| grids);
            let readers = readers.flat_map(|grid| grid.sources.iter().flatten());
            let slots = readers.map(|resampling| Resampler::stride(resampling)).max().unwrap_or(1);
            let sweeps = grids.iter().map(|grid| Sweep::new(grid, &pass.colouring, slots));
            passes.push(sweeps.collect::<Result<_>>()?);
        }
        let Some((last, earlier)) = passes.split_last_mut() else { return Ok(()) };
        let depth = target.format().depth();
        let mut rows = target.planes_mut().map(PlaneMut::padded_rows);
        // The grid that has read the least goes next, so that none falls behind the rows it shares.
        while let Some(sweep) =
            last.iter_mut().filter(|sweep| !sweep.is_done()).min_by_key(|sweep| sweep.rows_read())
        {
            let sinks = each!(plane in 0, 1, 2 => {
                let row = sweep.grid.targets.contains(&plane).then(|| rows[plane].next());
                row.flatten().map(|row| Sink::Samples(row, depth))
            });
            sweep.advance(simd, Some(sinks), &mut |plane, window, y, out| {
                pull(simd, earlier, &source, plane, window, y, out);
            });
        }
        Ok(())
    }
}

/// Fills the start of `out` with row `y` of a plane, as the last of `passes` makes it.
fn pull<S: Vector>(
    simd: S,
    passes: &mut [Vec<Sweep>],
    source: &PictureRef,
    plane: usize,
    window: &Window,
    y: usize,
    out: &mut [i16],
) {
    let Some((last, earlier)) = passes.split_last_mut() else {
        return load_row(simd, source, plane, window, y, out);
    };
    let sweep = last.iter_mut().find(|sweep| sweep.grid.targets.contains(&plane));
    let sweep = sweep.expect("a pass makes all that the next reads");
    while sweep.next_row <= y {
        sweep.advance(simd, None, &mut |plane, window, y, out| {
            pull(simd, earlier, source, plane, window, y, out);
        });
    }
    let width = sweep.grid.width;
    out[..width].copy_from_slice(&sweep.made(plane, y)[..width]);
}

/// One grid, on its way from the top to the bottom.
struct Sweep<'a> {
    grid: &'a Grid,
    colouring: &'a Colouring,
    resamplers: [Option<Resampler<'a>>; 3],
    zeros: Buffer<i16>,
    /// The latest rows, each of three planes. Row `y` is in slot `y % slots`.
    ring: Buffer<i16>,
    slots: usize,
    next_row: usize,
}

impl<'a> Sweep<'a> {
    fn new(grid: &'a Grid, colouring: &'a Colouring, slots: usize) -> Result<Self> {
        let (len, mut resamplers) = (padded(grid.width), [None, None, None]);
        for (plane, resampling) in grid.sources.iter().enumerate() {
            if let Some(resampling) = resampling {
                resamplers[plane] = Some(Resampler::new(plane, resampling, len)?);
            }
        }
        let (zeros, ring) = (Buffer::zeroed(len)?, Buffer::zeroed(slots * 3 * len)?);
        Ok(Self { grid, colouring, resamplers, zeros, ring, slots, next_row: 0 })
    }

    fn is_done(&self) -> bool {
        self.next_row == self.grid.height
    }

    fn rows_read(&self) -> usize {
        self.resamplers.iter().flatten().map(Resampler::rows_read).max().unwrap_or(0)
    }

    fn made(&self, plane: usize, y: usize) -> &[i16] {
        debug_assert!(self.next_row - y <= self.slots, "the row has left the ring");
        &self.ring[(y % self.slots * 3 + plane) * self.zeros.len()..]
    }

    /// Makes the next row of each target plane, in `sinks` or else in the ring.
    fn advance<S: Vector>(&mut self, simd: S, sinks: Option<[Option<Sink>; 3]>, load: Load) {
        let Self { grid, colouring, resamplers, zeros, ring, slots, next_row } = self;
        let (y, len) = (std::mem::replace(next_row, *next_row + 1), zeros.len());
        let slot = &mut ring[y % *slots * 3 * len..][..3 * len];
        match colouring {
            Colouring::Keep => {
                return targets(grid, sinks, slot).for_each(|(plane, sink)| match &mut resamplers
                    [plane]
                {
                    Some(resampler) => resampler.store(simd, y, load, sink),
                    None => sink.fill(simd, zeros),
                });
            }
            Colouring::Mix(mixes) => {
                let rows = rows(simd, resamplers, y, load, zeros);
                return targets(grid, sinks, slot)
                    .for_each(|(plane, sink)| mix(simd, mixes[plane], rows, sink));
            }
            Colouring::Light(light) => {
                light::relight(simd, light, rows(simd, resamplers, y, load, zeros), slot)
            }
            Colouring::Ictcp(matrices) => {
                ictcp::to_ictcp(simd, matrices, rows(simd, resamplers, y, load, zeros), slot)
            }
        }
        for (sink, row) in sinks.into_iter().flatten().zip(slot.chunks_exact(len)) {
            sink.into_iter().for_each(|sink| sink.fill(simd, row));
        }
    }
}

fn rows<'a, S: Vector>(
    simd: S,
    resamplers: &'a mut [Option<Resampler>; 3],
    y: usize,
    load: Load,
    zeros: &'a [i16],
) -> [&'a [i16]; 3] {
    resamplers
        .each_mut()
        .map(|resampler| resampler.as_mut().map_or(zeros, |r| r.row(simd, y, load)))
}

/// Each target plane of a grid, and where its row goes: to `sinks`, or else to its third of `slot`.
fn targets<'a>(
    grid: &'a Grid,
    sinks: Option<[Option<Sink<'a>>; 3]>,
    slot: &'a mut [i16],
) -> impl Iterator<Item = (usize, Sink<'a>)> {
    let mut thirds = slot.chunks_exact_mut(slot.len() / 3);
    let sinks = sinks.unwrap_or_else(|| [(); 3].map(|()| thirds.next().map(Sink::Values)));
    let wanted = sinks.into_iter().enumerate().filter(|(plane, _)| grid.targets.contains(plane));
    wanted.filter_map(|(plane, sink)| Some((plane, sink?)))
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
