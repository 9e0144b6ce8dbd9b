//! The sum over a picture, a row at a time.

use std::ops::Range;

use super::{chroma_index, steps};
use crate::extractor::image::{Image, Levels};
use crate::math::Floats;
use crate::simd::*;
use crate::{PictureRef, Plane, Sample};

/// Vectors that go through the formula together.
const TOGETHER: usize = 4;

/// `current` holds a row of Y, Cb and Cr for each picture. Their padding is the same in both.
pub fn total_steps<S: Vector, T: Sample>(
    simd: S,
    pictures: [PictureRef; 2],
    rows: Range<usize>,
    current: &mut [Image; 2],
) -> u64 {
    let format = pictures[0].format();
    let (across, down) = format.layout().chroma_shift();
    let (luma, chroma) = (Levels::unsigned(format.depth()), Levels::centred(format.depth()));
    let (mut total, mut held) = (0, None);
    for y in rows {
        let chroma_y = chroma_index(y, down, format.plane_size(1).1);
        let fresh = held.replace(chroma_y) != Some(chroma_y);
        for (picture, current) in pictures.iter().zip(&mut *current) {
            luma.row(simd, picture.plane::<T>(0), (0, y), current.row_mut(0));
            for index in (1..3).filter(|_| fresh) {
                let (plane, out) = (picture.plane::<T>(index), current.row_mut(index));
                match across {
                    0 => chroma.row(simd, plane, (0, chroma_y), out),
                    _ => doubled_row(simd, chroma, plane, chroma_y, format.width(), out),
                }
            }
        }
        total += row_steps(simd, current);
    }
    total
}

/// Fills a padded row of `width` values with each sample of row `y` twice.
#[simd]
fn doubled_row<S: Vector, T: Sample>(
    simd: S,
    levels: Levels,
    plane: Plane<T>,
    y: usize,
    width: usize,
    out: &mut [f32],
) {
    let (row, lanes) = (plane.row(y), S::f32s::LEN);
    for x in (0..row.len()).step_by(2 * lanes) {
        let out = &mut out[2 * x..][..4 * lanes];
        for (half, values) in levels.vectors::<S>(plane.load(simd, row, x)).iter().enumerate() {
            let (lower, upper) = values.interleave(*values);
            store(lower, out, 2 * half * lanes);
            store(upper, out, (2 * half + 1) * lanes);
        }
    }
    out[width - 1] = out[2 * row.len() - 1];
}

#[inline(always)]
fn pixels<S: Vector>(simd: S, [y, cb, cr]: [&[f32]; 3], x: usize) -> [Floats<S, TOGETHER>; 3] {
    [Floats::load(simd, y, x), Floats::load(simd, cb, x), Floats::load(simd, cr, x)]
}

#[simd]
fn row_steps<S: Vector>(simd: S, current: &[Image; 2]) -> u64 {
    align_spills();
    let [reference, distorted] = current.each_ref().map(|rows| [0, 1, 2].map(|i| rows.row(i)));
    let mut total = S::u64s::splat(simd, 0);
    for x in (0..current[0].width()).step_by(Floats::<S, TOGETHER>::LEN) {
        for steps in steps(pixels(simd, reference, x), pixels(simd, distorted, x)).0 {
            total += steps.to_int::<S::i32s>().cast_unsigned().pairwise_widening_add();
        }
    }
    total.reduce_sum()
}
