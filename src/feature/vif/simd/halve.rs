//! The next scale. Only the samples that it keeps are filtered.

use std::ops::Range;

use super::columns::{Columns, across, down};
use super::filter::*;
use super::ring::Ring;
use super::source::Source;
use super::{HALO, PITCH, SECTION, STEP};
use crate::feature::vif::SCALES;
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Format, Plane, Result};

/// A section of one of the coarser scales.
pub(super) struct Halved {
    pictures: [Buffer<u16>; 2],
    stride: usize,
    /// Those of the whole scale.
    size: [usize; 2],
    /// The rows that are here.
    pub rows: Range<usize>,
}

impl Halved {
    pub fn new(format: Format, scale: usize) -> Result<Self> {
        let [width, height] = [format.width() >> scale, format.height() >> scale];
        let stride = width.next_multiple_of(32) + 32;
        let rows = height.min((SECTION >> scale) + 2 * HALO[scale]) + STEP / 2;
        let pictures = [Buffer::zeroed(rows * stride)?, Buffer::zeroed(rows * stride)?];
        Ok(Self { pictures, stride, size: [width, height], rows: 0..0 })
    }

    pub fn source(&self) -> Source<'_, u16> {
        let ([width, height], stride, peak) = (self.size, self.stride, u16::MAX);
        let plane = |samples| Plane { samples, stride, width, height: self.rows.len(), peak };
        let planes = self.pictures.each_ref().map(|samples| plane(&samples[..]));
        Source { planes, top: self.rows.start, height, depth: 16 }
    }

    /// Halves the step of the scale above, `SCALE`, that starts `y` rows into its section.
    #[simd]
    pub fn fill<S: Vector, T, const SCALE: usize>(
        &mut self,
        simd: S,
        ring: &Ring,
        columns: &mut Columns,
        strip: Range<usize>,
        y: usize,
    ) {
        const ROWS: usize = STEP / 2;
        let (lanes, lines) = (S::u16s::LEN, &mut columns.0[..2 * ROWS * PITCH]);
        let taps = const { Taps::<ROWS>::new((SCALE + 1) % SCALES, reach(SCALE), 2) };
        let (blocks, starts) = ring.blocks::<S, T, SCALE>(strip.len());
        for (x, block) in (0..PITCH / lanes).map(|index| index * lanes).zip(blocks) {
            let lines = &mut lines[x..][..(2 * ROWS - 1) * PITCH + lanes];
            for picture in plane::X..plane::UPPER {
                let means = down(simd, taps, (block, &starts), picture, starting(simd, ROUNDED));
                for (row, &mean) in means.iter().enumerate() {
                    store(upper_halves(simd, mean), lines, (2 * row + picture) * PITCH);
                }
            }
        }
        let taps = const { Taps::<1>::new((SCALE + 1) % SCALES, reach(SCALE), 2) };
        let start = [S::u32s::splat(simd, UNBIASED + ROUNDED); 2];
        for (index, line) in lines.chunks_exact(PITCH).enumerate() {
            let row = &mut self.pictures[index % 2][(y / 2 + index / 2) * self.stride..];
            for x in (0..strip.len()).step_by(2 * lanes) {
                let blocks = &line[x..][..2 * lanes + 2 * reach(SCALE)];
                let [[left, right]] = across(simd, taps, blocks, [0, lanes], start);
                let at = (strip.start + x) / 2;
                prefetch(row.as_ptr().wrapping_add(at + ROWS * self.stride));
                store((left >> 16).narrow(right >> 16), row, at);
            }
        }
    }
}
