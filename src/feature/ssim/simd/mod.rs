//! All scales in one sweep. Each draws its rows from the scale before, and keeps only the latest.

mod halve;
mod shrink;
mod windows;

use std::ops::Range;

use super::pyramid::Pyramid;
use super::window::{Losses, SIDE};
use crate::extractor::Band;
use crate::extractor::image::Line;
use crate::simd::Vector;
use crate::{Plane, Result, Sample};
use halve::Halver;
use shrink::Shrinker;
use windows::Windows;

struct Scale {
    height: usize,
    /// The rows that this band has yet to make.
    pending: Range<usize>,
    windows: Windows,
    /// `None` at the coarsest scale.
    halver: Option<Halver>,
}

impl Scale {
    /// Prepares for `band`, and for making the `coarser` rows of the next scale.
    fn restart(&mut self, band: Band, coarser: Range<usize>) {
        let tops = band.of(self.height + 1 - SIDE);
        self.pending = tops.start..tops.end + SIDE - 1;
        self.windows.restart(self.pending.clone());
        if let Some(halver) = &mut self.halver {
            halver.restart();
            self.pending.start = self.pending.start.min(halver.reach(coarser.start).start);
            self.pending.end = self.pending.end.max(halver.reach(coarser.end - 1).end);
        }
    }
}

pub(in crate::feature) struct Cascade {
    scales: Vec<Scale>,
    shrinker: Shrinker,
    /// The latest row of the reference and of the distorted picture, at any scale.
    lines: [Line; 2],
}

impl Cascade {
    pub fn new(pyramid: &Pyramid) -> Result<Self> {
        let scale = |(index, size @ (width, height))| {
            let halver = (index + 1 < pyramid.scales).then(|| Halver::new(size, pyramid.exact));
            let windows = Windows::new(width, pyramid.has_exact_windows(index))?;
            Ok(Scale { height, pending: 0..0, windows, halver: halver.transpose()? })
        };
        let line = || Line::new(pyramid.base().0, 2);
        Ok(Self {
            scales: pyramid.sizes().enumerate().map(scale).collect::<Result<_>>()?,
            shrinker: Shrinker::new(*pyramid)?,
            lines: [line()?, line()?],
        })
    }

    pub fn losses<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        planes: [Plane<T>; 2],
        band: Band,
    ) -> Vec<Losses> {
        let mut coarser = 0..0;
        for scale in self.scales.iter_mut().rev() {
            scale.restart(band, coarser);
            coarser = scale.pending.clone();
        }
        for index in (0..self.scales.len()).rev() {
            self.advance(simd, planes, index, self.scales[index].pending.end);
        }
        self.scales.iter().map(|scale| scale.windows.losses).collect()
    }

    /// Makes a scale's rows up to `end`, and hands each to the stages that read it.
    fn advance<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        planes: [Plane<T>; 2],
        index: usize,
        end: usize,
    ) {
        for y in self.scales[index].pending.start..end {
            if let Some(needed) = Self::source(&self.scales[..index]).map(|halver| halver.reach(y))
            {
                self.advance(simd, planes, index - 1, needed.end);
            }
            for (side, line) in self.lines.iter_mut().enumerate() {
                match Self::source(&self.scales[..index]) {
                    Some(halver) => halver.row(simd, side, y, line),
                    None => self.shrinker.row(simd, planes[side], y, line),
                }
            }
            let scale = &mut self.scales[index];
            scale.pending.start = y + 1;
            scale.windows.push(simd, y, &self.lines);
            if let Some(halver) = &mut scale.halver {
                halver.push(simd, y, &mut self.lines);
            }
        }
    }

    /// What makes the scale that follows the `finer` ones.
    fn source(finer: &[Scale]) -> Option<&Halver> {
        finer.last()?.halver.as_ref()
    }
}
