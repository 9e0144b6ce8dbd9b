//! One source plane on its way to a grid.

use super::WIDEST;
use super::across::{ROWS, filter_rows};
use super::combine::{Sink, Terms, combine};
use super::samples::{load_row, store_row};
use crate::convert::filter::{Filter, MIN_TAPS};
use crate::convert::fixed::{FILTER_BITS, half};
use crate::convert::plan::Resampling;
use crate::memory::Buffer;
use crate::simd::*;
use crate::{PictureRef, Result};

/// Gives the rows of a resampled plane, from the top.
pub struct Resampler<'a> {
    source: (PictureRef<'a>, usize),
    resampling: &'a Resampling,
    /// The rows that the horizontal filter is reading.
    loaded: Buffer<i16>,
    /// The latest rows that have the grid's width. Source row `y` is in slot `y % slots`.
    ring: Buffer<i16>,
    slots: usize,
    len: usize,
    /// The source rows that have entered the ring.
    entered: usize,
    out: Buffer<i16>,
}

impl<'a> Resampler<'a> {
    /// `len` is the grid's padded width.
    pub fn new(
        picture: PictureRef<'a>,
        plane: usize,
        resampling: &'a Resampling,
        len: usize,
    ) -> Result<Self> {
        let Resampling { window, across, down, .. } = resampling;
        let loaded_len = across.as_ref().map_or(0, |across| across.reach().max(window.size()[0]));
        let batch = if across.is_some() { ROWS } else { 1 };
        let slots = (down.as_ref().map_or(1, |down| down.taps + batch - 1)).next_multiple_of(batch);
        Ok(Self {
            source: (picture, plane),
            resampling,
            loaded: Buffer::zeroed(ROWS * loaded_len.next_multiple_of(WIDEST))?,
            ring: Buffer::zeroed(slots * len)?,
            slots,
            len,
            entered: 0,
            out: Buffer::zeroed(len)?,
        })
    }

    /// Row `y` as working values.
    pub fn row<S: Vector>(&mut self, simd: S, y: usize) -> &[i16] {
        let Some(down) = &self.resampling.down else {
            self.enter(simd, y + 1);
            return self.slot(y % self.slots);
        };
        let mut out = std::mem::take(&mut self.out);
        self.filter(simd, down, y, Sink::Values(&mut out));
        self.out = out;
        &self.out
    }

    /// Writes row `y` to a picture's padded row.
    pub fn store<S: Vector>(&mut self, simd: S, y: usize, depth: u32, row: &mut [u8]) {
        match &self.resampling.down {
            Some(down) => self.filter(simd, down, y, Sink::Samples(row, depth)),
            None => store_row(simd, self.row(simd, y), depth, row),
        }
    }

    fn slot(&self, slot: usize) -> &[i16] {
        &self.ring[slot * self.len..][..self.len]
    }

    fn filter<S: Vector>(&mut self, simd: S, down: &Filter, y: usize, sink: Sink) {
        self.enter(simd, down.starts[y] + down.taps);
        let first = down.starts[y] % self.slots;
        let row = |tap| {
            self.slot(if first + tap < self.slots { first + tap } else { first + tap - self.slots })
        };
        let (weights, offset) = (down.weights(y), half(FILTER_BITS));
        let sum = |rows: &[&[i16]]| {
            combine(
                simd,
                &Terms {
                    rows,
                    weights,
                    offset,
                    bits: FILTER_BITS,
                    is_short: self.resampling.is_short,
                },
                sink,
            )
        };
        match down.taps {
            MIN_TAPS => sum(&each!(tap in 0, 1, 2, 3 => row(tap))),
            taps => sum(&(0..taps).map(row).collect::<Vec<_>>()),
        }
    }

    /// Brings the source rows before `end` into the ring. Past the last, it repeats.
    fn enter<S: Vector>(&mut self, simd: S, end: usize) {
        let Resampling { window, across, .. } = self.resampling;
        let last = window.size()[1] - 1;
        while self.entered < end {
            let slots = &mut self.ring[self.entered % self.slots * self.len..];
            let mut load_next = |out: &mut [i16]| {
                load_row(simd, &self.source, window, self.entered.min(last), out);
                self.entered += 1;
            };
            if let Some(across) = across {
                let len = self.loaded.len() / ROWS;
                self.loaded.chunks_exact_mut(len).for_each(load_next);
                filter_rows(simd, across, &self.loaded, slots);
            } else {
                load_next(slots);
            }
        }
    }
}
