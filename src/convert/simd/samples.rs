//! Between rows of samples and rows of working values. The compiler vectorises these loops.

use bytemuck::{cast_slice, cast_slice_mut};

use super::across::ROWS;
use crate::convert::Turn;
use crate::convert::fixed::{to_sample, to_working};
use crate::convert::plan::Window;
use crate::memory::CACHE_LINE;
use crate::simd::*;
use crate::{PictureRef, Sample};

/// Fills the start of `out` with row `y` of a window.
#[simd]
pub fn load_row<S: Vector>(
    _simd: S,
    picture: &PictureRef,
    plane: usize,
    window: &Window,
    y: usize,
    out: &mut [i16],
) {
    let (bytes, stride) = picture.bytes(plane);
    let out = &mut out[..window.size()[0]];
    match picture.format().depth() {
        8 => load_samples(bytes, stride, 8, window, y, out),
        depth => load_samples::<u16>(cast_slice(bytes), stride / 2, depth, window, y, out),
    }
}

#[inline(always)]
fn load_samples<T: Sample>(
    samples: &[T],
    stride: usize,
    depth: u32,
    window: &Window,
    y: usize,
    out: &mut [i16],
) {
    let (corner, [across, down]) = window.walk(stride);
    let first = corner.wrapping_add_signed(down * y as isize);
    let (ahead, behind, step) = (&samples[first..], &samples[..=first], across.unsigned_abs());
    match window.turn {
        Turn::None => {
            // The filters run long enough between rows for the processor to lose the stream.
            let later = ahead.as_ptr().wrapping_add(ROWS * stride);
            (0..out.len())
                .step_by(CACHE_LINE / size_of::<T>())
                .for_each(|x| prefetch(later.wrapping_add(x)));
            fill(out, ahead.iter(), depth);
        }
        Turn::Quarter => fill(out, behind.iter().rev().step_by(step), depth),
        Turn::Half => fill(out, behind.iter().rev(), depth),
        Turn::ThreeQuarters => fill(out, ahead.iter().step_by(step), depth),
    }
}

#[inline(always)]
fn fill<'a, T: Sample>(out: &mut [i16], samples: impl Iterator<Item = &'a T>, depth: u32) {
    for (value, &sample) in out.iter_mut().zip(samples) {
        *value = to_working(sample.into(), depth);
    }
}

/// Fills the bytes of a target row.
#[simd]
pub fn store_row<S: Vector>(_simd: S, values: &[i16], depth: u32, row: &mut [u8]) {
    if depth == 8 {
        for (sample, &value) in row.iter_mut().zip(values) {
            *sample = to_sample(value, 8) as u8;
        }
    } else {
        for (sample, &value) in cast_slice_mut::<u8, u16>(row).iter_mut().zip(values) {
            *sample = to_sample(value, depth);
        }
    }
}

/// Clears the bits that a filter rounds off.
#[simd]
pub fn keep_bits<S: Vector>(_simd: S, values: &mut [i16], kept: i16) {
    if kept != -1 {
        values.iter_mut().for_each(|value| *value &= kept);
    }
}
