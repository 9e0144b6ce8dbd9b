//! From a row of samples to split rows of the light that each cone takes in.

use super::pyramid::Split;
use crate::convert::Linearisation;
use crate::extractor::image::{Image, padded};
use crate::feature::ssimulacra2::formulas;
use crate::feature::ssimulacra2::scalar::chroma_sources;
use crate::math::Floats;
use crate::simd::*;
use crate::{Format, PictureRef, Plane, Result, Sample};

/// The vectors that go through a long formula together.
pub type Pixels<S> = Floats<S, 2>;

/// The room on each side of a row of chroma, for copies of its edge.
const MARGIN: usize = 16;

pub fn chroma_row(format: Format) -> Result<Image> {
    Image::zeroed(padded(format.width().div_ceil(2)) + 2 * MARGIN, 1)
}

/// Fills `out` from row `y`. `chroma` is a [`chroma_row`] to work in.
pub fn cones<S: Vector, T: Sample>(
    simd: S,
    light: &Linearisation,
    picture: PictureRef,
    y: usize,
    chroma: &mut [f32],
    out: &mut [Image; 3],
) {
    let format = picture.format();
    let (across, down) = format.layout().chroma_shift();
    for (index, out) in out.iter_mut().enumerate() {
        let (plane, out) = (picture.plane::<T>(index), out.two_rows_mut());
        if index >= format.planes() {
            out.into_iter().for_each(|half| half.fill(0.0));
        } else if index == 0 || across == 0 {
            split(simd, plane, y, out);
        } else {
            let (rows, taps) = match down {
                0 => ([y; 4], [1.0, 0.0, 0.0, 0.0]),
                _ => (chroma_sources(y, plane.height), light.chroma_taps[1][y % 2]),
            };
            interpolate_down(simd, plane, rows, taps, &mut chroma[MARGIN..]);
            let (first, last) = (chroma[MARGIN], chroma[MARGIN + plane.width - 1]);
            chroma[MARGIN - 2..MARGIN].fill(first);
            chroma[MARGIN + plane.width..][..3].fill(last);
            interpolate_across(simd, &chroma[MARGIN - 2..], light.chroma_taps[0], out);
        }
    }
    relight(simd, light, out);
}

#[simd]
fn split<S: Vector, T: Sample>(simd: S, plane: Plane<T>, y: usize, [even, odd]: Split<&mut [f32]>) {
    let (row, lanes) = (plane.row(y), S::f32s::LEN);
    for x in (0..row.len().div_ceil(2)).step_by(lanes) {
        let pairs: S::i32s = plane.load(simd, row, 2 * x).bitcast();
        store::<S, S::f32s>((pairs & 0xffff).to_float(), even, x);
        store::<S, S::f32s>((pairs.cast_unsigned() >> 16).cast_signed().to_float(), odd, x);
    }
}

#[simd]
fn interpolate_down<S: Vector, T: Sample>(
    simd: S,
    plane: Plane<T>,
    rows: [usize; 4],
    taps: [f32; 4],
    out: &mut [f32],
) {
    let (rows, step) = (each!(tap in 0, 1, 2, 3 => plane.row(rows[tap])), S::u16s::LEN);
    for x in (0..plane.width).step_by(step) {
        let samples: [Floats<S, 2>; 4] = each!(tap in 0, 1, 2, 3 => {
            let (lower, upper) = plane.load(simd, rows[tap], x).widen();
            Floats([lower.cast_signed().to_float(), upper.cast_signed().to_float()])
        });
        formulas::interpolate(taps, samples).store(out, x);
    }
}

/// `chroma` starts two samples before its row.
#[simd]
fn interpolate_across<S: Vector>(
    simd: S,
    chroma: &[f32],
    taps: Split<[f32; 4]>,
    [even, odd]: Split<&mut [f32]>,
) {
    let lanes = Floats::<S>::LEN;
    for x in (0..even.len()).step_by(lanes) {
        let near = &chroma[x..][..lanes + 4];
        let [a, b, c, d, e] = each!(i in 0, 1, 2, 3, 4 => Floats::<S>::load(simd, near, i));
        formulas::interpolate(taps[0], [a, b, c, d]).store(even, x);
        formulas::interpolate(taps[1], [b, c, d, e]).store(odd, x);
    }
}

/// Replaces the samples of the three planes with the light of the three cones.
#[simd]
fn relight<S: Vector>(simd: S, light: &Linearisation, planes: &mut [Image; 3]) {
    align_spills();
    let (light, len) = (*light, planes[0].width().next_multiple_of(Pixels::<S>::LEN));
    for parity in 0..2 {
        let rows = planes.each_mut().map(|plane| &mut plane.row_mut(parity)[..len]);
        for x in (0..len).step_by(Pixels::<S>::LEN) {
            let samples = each!(plane in 0, 1, 2 => Pixels::load(simd, rows[plane], x));
            let cones = formulas::cones(&light, samples);
            each!(cone in 0, 1, 2 => cones[cone].store(rows[cone], x));
        }
    }
}
