//! The next scale. Only the samples that it keeps are filtered.

use std::ops::Range;

use super::columns::{lines, pitch};
use super::filter::*;
use super::products::{slot_len, under_step};
use super::source::Source;
use super::{HALO, SECTION, STEP, TILE, WIDEST};
use crate::feature::vif::SCALES;
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Format, Plane, Result};

/// A section of one of the coarser scales.
pub(super) struct Halved {
    pictures: [Buffer<u16>; 2],
    stride: usize,
    /// The width and height of the whole scale, of which this is a section.
    size: [usize; 2],
    /// The rows that are here.
    pub rows: Range<usize>,
    /// A tile of the scale above, blurred down its columns: a line for each even row and picture.
    blurred: Buffer<u16>,
}

impl Halved {
    pub fn new(format: Format, scale: usize) -> Result<Self> {
        let [width, height] = [format.width() >> scale, format.height() >> scale];
        let stride = width.next_multiple_of(32) + 32;
        let rows = height.min((SECTION >> scale) + 2 * HALO[scale]) + STEP / 2;
        let pictures = [Buffer::zeroed(rows * stride)?, Buffer::zeroed(rows * stride)?];
        let blurred = lines(TILE, format.width() >> (scale - 1))?;
        Ok(Self { pictures, stride, size: [width, height], rows: 0..0, blurred })
    }

    /// The source of each encode. Only the first has made the reference.
    pub fn sources(encodes: &[Self]) -> Vec<Source<'_, u16>> {
        let Self { pictures: [reference, _], stride, size: [width, height], rows, .. } =
            &encodes[0];
        let (stride, width, peak) = (*stride, *width, u16::MAX);
        let plane = |samples| Plane { samples, stride, width, height: rows.len(), peak };
        let planes =
            encodes.iter().map(|encode| [plane(&reference[..]), plane(&encode.pictures[1][..])]);
        planes
            .map(|planes| Source { planes, top: rows.start, height: *height, depth: 16 })
            .collect()
    }

    /// Takes in a tile of the scale above, `SCALE`.
    #[inline(always)]
    pub fn blur_down<S: Vector, T, const SCALE: usize, const LEADS: bool>(
        &mut self,
        simd: S,
        dots: impl Dots<S>,
        tile: &[u16],
        left: usize,
    ) {
        let filter = const { Taps::<{ STEP / 2 }>::new((SCALE + 1) % SCALES, reach(SCALE), 2) }
            .on(simd, dots);
        let height = 2 * (tile.len() / slot_len::<S, T>() - reach(SCALE));
        let steps = self.blurred[left..].chunks_exact_mut(STEP * pitch::<S>());
        for (row, lines) in (0..height).step_by(STEP).zip(steps) {
            let slots = under_step::<S, T, SCALE>(tile, row);
            for picture in plane::first(LEADS)..plane::UPPER {
                let means = filter.down::<T>(slots, picture, starting(simd, ROUNDED));
                for (row, &mean) in means.iter().enumerate() {
                    store(upper_halves(simd, mean), lines, (2 * row + picture) * pitch::<S>());
                }
            }
        }
    }

    /// Writes these `rows` of the section, from the tile that starts at column `x` of the scale above.
    #[inline(always)]
    pub fn blur_across<S: Vector, const SCALE: usize, const LEADS: bool>(
        &mut self,
        simd: S,
        dots: impl Dots<S>,
        x: usize,
        rows: Range<usize>,
    ) {
        let filter = const { Taps::<1>::new((SCALE + 1) % SCALES, reach(SCALE), 2) }.on(simd, dots);
        let (start, half) = ([S::u32s::splat(simd, UNBIASED + ROUNDED); 2], S::u16s::LEN / 2);
        let [reference, distorted] = &mut self.pictures;
        let (pictures, stride) = ([&mut reference[..], &mut distorted[..]], self.stride);
        for (y, lines) in rows.zip(self.blurred[x..].chunks_exact(2 * pitch::<S>())) {
            let [[reference, distorted]] = match LEADS {
                true => filter.across(lines, [0, 1], start),
                false => [[filter.across(lines, [1], [start[1]])[0][0]; 2]],
            };
            let both = (reference >> 16).narrow(distorted >> 16);
            for (index, samples) in
                both.as_slice().chunks_exact(half).enumerate().skip(plane::first(LEADS))
            {
                let out = &mut pictures[index][y * stride + x / 2..][..half];
                prefetch(out.as_ptr().wrapping_add(2 * WIDEST));
                out.copy_from_slice(samples);
            }
        }
    }
}
