//! One source plane on its way to a grid.

use super::WIDEST;
use super::across::{ROWS, filter_rows};
use super::combine::{Sink, Terms, combine};
use super::samples::keep_bits;
use crate::Result;
use crate::convert::filter::{Filter, MIN_TAPS};
use crate::convert::fixed::FILTER_BITS;
use crate::convert::plan::{Resampling, Window};
use crate::memory::Buffer;
use crate::simd::*;

/// Given a plane, its window and a row's number, fills the start of a slice with that row.
pub type Load<'a> = &'a mut dyn FnMut(usize, &Window, usize, &mut [i16]);

/// Gives the rows of a resampled plane, from the top.
pub struct Resampler<'a> {
    plane: usize,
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
    pub fn new(plane: usize, resampling: &'a Resampling, len: usize) -> Result<Self> {
        let Resampling { window, across, down, .. } = resampling;
        let loaded_len = across.as_ref().map_or(0, |across| across.reach().max(window.size()[0]));
        let batch = if across.is_some() { ROWS } else { 1 };
        let slots = (down.as_ref().map_or(1, |down| down.taps + batch - 1)).next_multiple_of(batch);
        Ok(Self {
            plane,
            resampling,
            loaded: Buffer::zeroed(ROWS * loaded_len.next_multiple_of(WIDEST))?,
            ring: Buffer::zeroed(slots * len)?,
            slots,
            len,
            entered: 0,
            out: Buffer::zeroed(len)?,
        })
    }

    /// The most source rows that one target row makes it read.
    pub fn stride(resampling: &Resampling) -> usize {
        resampling.down.as_ref().map_or(1, |down| down.taps) + ROWS
    }

    pub fn rows_read(&self) -> usize {
        self.entered
    }

    /// Row `y` as working values.
    pub fn row<S: Vector>(&mut self, simd: S, y: usize, load: Load) -> &[i16] {
        let Some(down) = &self.resampling.down else {
            self.enter(simd, y + 1, load);
            return self.slot(y % self.slots);
        };
        let mut out = std::mem::take(&mut self.out);
        self.filter(simd, down, y, load, Sink::Values(&mut out));
        keep_bits(simd, &mut out, self.resampling.kept_bits());
        self.out = out;
        &self.out
    }

    /// Writes row `y` to `sink`.
    pub fn store<S: Vector>(&mut self, simd: S, y: usize, load: Load, sink: Sink) {
        match &self.resampling.down {
            Some(down) if self.resampling.dropped_bits == 0 => {
                self.filter(simd, down, y, load, sink)
            }
            _ => sink.fill(simd, self.row(simd, y, load)),
        }
    }

    fn slot(&self, slot: usize) -> &[i16] {
        &self.ring[slot * self.len..][..self.len]
    }

    fn filter<S: Vector>(&mut self, simd: S, down: &Filter, y: usize, load: Load, sink: Sink) {
        self.enter(simd, down.starts[y] + down.taps, load);
        let first = down.starts[y] % self.slots;
        let row = |tap| {
            self.slot(if first + tap < self.slots { first + tap } else { first + tap - self.slots })
        };
        let (weights, offset) = (down.weights(y), self.resampling.rounding());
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
            2 => sum(&each!(tap in 0, 1 => row(tap))),
            MIN_TAPS => sum(&each!(tap in 0, 1, 2, 3 => row(tap))),
            taps => sum(&(0..taps).map(row).collect::<Vec<_>>()),
        }
    }

    /// Brings the source rows before `end` into the ring. Past the last, it repeats.
    fn enter<S: Vector>(&mut self, simd: S, end: usize, load: Load) {
        let Resampling { window, across, .. } = self.resampling;
        let last = window.size()[1] - 1;
        while self.entered < end {
            let slots = &mut self.ring[self.entered % self.slots * self.len..];
            let mut load_next = |out: &mut [i16]| {
                load(self.plane, window, self.entered.min(last), out);
                self.entered += 1;
            };
            if let Some(across) = across {
                let len = self.loaded.len() / ROWS;
                self.loaded.chunks_exact_mut(len).for_each(load_next);
                let slots = &mut slots[..ROWS * self.len];
                filter_rows(simd, across, self.resampling.rounding(), &self.loaded, slots);
                keep_bits(simd, slots, self.resampling.kept_bits());
            } else {
                load_next(slots);
            }
        }
    }
}
