//! A signal's detail, from only the rows that survive decimation.

use super::{DECIMATION, Detail, Distance, Observer, Reduction, Signal};
use crate::extractor::image::{Convolution, Image, Levels, Ring};
use crate::simd::*;
use crate::{Plane, Result, Sample};

pub(in crate::feature) struct Scratch {
    stages: Stages,
    details: [Detail; 2],
}

struct Stages {
    unscaled: Ring,
    antialias: Convolution,
    coarse: Image,
    local_mean: Convolution,
    mean_row: Image,
}

impl Scratch {
    pub(super) fn new(reduction: &Reduction) -> Result<Self> {
        let Reduction { scaled, coarse, .. } = *reduction;
        let stages = Stages {
            unscaled: reduction.resampler.ring()?,
            antialias: Convolution::new(reduction.antialias.clone(), scaled, DECIMATION)?,
            coarse: Image::zeroed(coarse.0, coarse.1)?,
            local_mean: Convolution::new(reduction.local_mean.clone(), coarse, 1)?,
            mean_row: Image::zeroed(coarse.0, 1)?,
        };
        Ok(Self { stages, details: [Detail::new(reduction)?, Detail::new(reduction)?] })
    }
}

pub(super) fn distance<S: Vector, T: Sample>(
    simd: S,
    reduction: &Reduction,
    observer: &Observer,
    signals: [Signal<Plane<T>>; 2],
    Scratch { stages, details }: &mut Scratch,
) -> Distance {
    for (signal, detail) in signals.iter().zip(details.iter_mut()) {
        let source = |y, row: &mut [f32]| signal_row(simd, reduction.levels, signal, y, row);
        stages.shrink(simd, reduction, &source);
        stages.remove_mean(simd, detail);
    }
    compare(simd, observer, details)
}

#[simd]
fn signal_row<S: Vector, T: Sample>(
    simd: S,
    levels: Levels,
    signal: &Signal<Plane<T>>,
    y: usize,
    out: &mut [f32],
) {
    let Signal { picture, minus } = *signal;
    let Some(minus) = minus else { return levels.row(simd, picture, (0, y), out) };
    let (row, minus_row) = (picture.row(y), minus.row(y));
    for (out, x) in out.chunks_exact_mut(S::u16s::LEN).zip((0..row.len()).step_by(S::u16s::LEN)) {
        let values = levels.vectors::<S>(picture.load(simd, row, x));
        let less = levels.vectors::<S>(minus.load(simd, minus_row, x));
        store(values[0] - less[0], out, 0);
        store(values[1] - less[1], out, S::f32s::LEN);
    }
}

impl Stages {
    fn shrink<S: Vector>(
        &mut self,
        simd: S,
        Reduction { resampler, .. }: &Reduction,
        source: &dyn Fn(usize, &mut [f32]),
    ) {
        let Self { unscaled, antialias, coarse, .. } = self;
        unscaled.restart();
        antialias.restart();
        for y in 0..coarse.height() {
            let scaled = |y, out: &mut [f32]| resampler.row(simd, y, unscaled, source, out);
            antialias.row(simd, y, scaled, coarse.row_mut(y));
        }
    }

    fn remove_mean<S: Vector>(&mut self, simd: S, detail: &mut Detail) {
        let Self { coarse, local_mean, mean_row, .. } = self;
        local_mean.restart();
        for y in 0..detail.height {
            let source = |y, row: &mut [f32]| row.copy_from_slice(coarse.row(y));
            local_mean.row(simd, y, source, mean_row.row_mut(0));
            detail.set_row(y, coarse.row(y), mean_row.row(0));
        }
    }
}

/// The definition, which the compiler vectorises for this instruction set.
#[simd]
fn compare<S: Vector>(simd: S, observer: &Observer, details: &mut [Detail; 2]) -> Distance {
    observer.distance(details)
}
