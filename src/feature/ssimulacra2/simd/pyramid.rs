//! The latest rows of one picture at every scale.

use std::ops::Range;

use super::cell::{Cell, SPAN, WINDOW};
use super::{light, rows_at, with_reach};
use crate::convert::Linearisation;
use crate::extractor::image::{Image, padded};
use crate::feature::ssimulacra2::Ssimulacra2Extractor;
use crate::feature::ssimulacra2::formulas::{self, REACH};
use crate::feature::ssimulacra2::layers::{Layer, size_at};
use crate::feature::ssimulacra2::sums::CELL_ROWS;
use crate::math::Floats;
use crate::simd::*;
use crate::{PictureRef, Result, Sample};

/// The zeros before each half of a row in a ring: more than a blur reaches, and a whole cache line.
const MARGIN: usize = 16;

/// One value for the even columns, and one for the odd.
pub type Split<T> = [T; 2];

struct Scale {
    width: usize,
    height: usize,
    /// The current row of each cone, with the two halves of it as rows 0 and 1.
    cones: [Image; 3],
    /// For each cone, the sums of the pairs of columns in the latest even row.
    upper: Image,
    /// The latest [`WINDOW`] rows of each channel that is a layer.
    rings: [Option<Image>; 3],
}

pub struct Pyramid {
    scales: Vec<Scale>,
    /// A row of chroma on its way to full width.
    chroma: Image,
}

impl Pyramid {
    pub fn new(extractor: &Ssimulacra2Extractor) -> Result<Self> {
        let scale = |scale| {
            let [width, height] = size_at(extractor.format, scale);
            let pairs = width.div_ceil(2);
            let ring = |channel| {
                let is_ours = |layer: &Layer| (layer.scale, layer.channel) == (scale, channel);
                let ring = || Image::zeroed(padded(pairs) + 2 * MARGIN, 2 * WINDOW);
                extractor.layers.iter().any(is_ours).then(ring).transpose()
            };
            let cone = || Image::zeroed(pairs, 2);
            let (cones, upper) = ([cone()?, cone()?, cone()?], Image::zeroed(pairs, 3)?);
            Ok(Scale { width, height, cones, upper, rings: [ring(0)?, ring(1)?, ring(2)?] })
        };
        Ok(Self {
            scales: (0..extractor.scales()).map(scale).collect::<Result<_>>()?,
            chroma: light::chroma_row(extractor.format)?,
        })
    }

    /// Makes row `y` of the picture the current row of the finest scale.
    pub fn read<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        light: &Linearisation,
        picture: PictureRef,
        y: usize,
    ) {
        let (chroma, out) = (self.chroma.row_mut(0), &mut self.scales[0].cones);
        light::cones::<S, T>(simd, light, picture, y, chroma, out);
    }

    /// Takes the current row, which is row `y`, to each scale in which it completes a row. The
    /// rings get what the blurs of a band with these `rows` read.
    pub fn descend<S: Vector>(&mut self, simd: S, mut y: usize, rows: &Range<usize>) {
        for index in 0..self.scales.len() {
            let (scale, coarser) = self.scales[index..].split_first_mut().expect("it is in range");
            if with_reach(&rows_at(rows, index), 0, scale.height).contains(&y) {
                scale.fill_rings(simd, y);
            }
            let Some(next) = coarser.first_mut() else { return };
            if scale.width % 2 == 1 {
                let last = scale.width / 2;
                scale.cones.iter_mut().for_each(|cone| cone.row_mut(1)[last] = cone.at(last, 0));
            }
            if y.is_multiple_of(2) {
                scale.keep_upper(simd);
                if y + 1 < scale.height {
                    return;
                }
            }
            scale.halve(simd, next);
            y /= 2;
        }
    }

    /// The cell of a layer that starts at this pair of columns and at row `top`.
    pub fn cell(&self, layer: &Layer, pair: usize, top: usize) -> Cell<'_> {
        let ring = self.scales[layer.scale].rings[layer.channel].as_ref().expect("it has a ring");
        let mut window = [[&[0.0; SPAN]; WINDOW]; 2];
        for y in with_reach(&(top..top + CELL_ROWS), 0, layer.height) {
            for (parity, rows) in window.iter_mut().enumerate() {
                let values = &ring.row(2 * (y % WINDOW) + parity)[MARGIN - REACH / 2 + pair..];
                rows[y + REACH - top] = values.first_chunk().expect("it has margins");
            }
        }
        Cell { window, columns: layer.width - 2 * pair, rows: CELL_ROWS.min(layer.height - top) }
    }
}

impl Scale {
    /// Takes the current row to XYB.
    #[simd]
    fn fill_rings<S: Vector>(&mut self, simd: S, y: usize) {
        for parity in 0..2 {
            let count = (self.width + 1 - parity) / 2;
            let len = count.next_multiple_of(light::Pixels::<S>::LEN);
            let cones = each!(cone in 0, 1, 2 => &self.cones[cone].row(parity)[..len]);
            let mut outs = self.rings.each_mut().map(|ring| {
                Some(&mut ring.as_mut()?.row_mut(2 * (y % WINDOW) + parity)[MARGIN..][..len])
            });
            if outs.iter().all(Option::is_none) {
                return;
            }
            for x in (0..len).step_by(light::Pixels::<S>::LEN) {
                let [long, medium] = each!(cone in 0, 1 => {
                    formulas::response(light::Pixels::load(simd, cones[cone], x))
                });
                let short = match outs[2] {
                    Some(_) => formulas::response(Floats::load(simd, cones[2], x)),
                    None => long,
                };
                let values = formulas::opponents([long, medium, short]);
                each!(channel in 0, 1, 2 => if let Some(out) = &mut outs[channel] {
                    values[channel].store(out, x);
                });
            }
            outs.into_iter().flatten().for_each(|out| out[count..].fill(0.0));
        }
    }

    #[simd]
    fn keep_upper<S: Vector>(&mut self, simd: S) {
        for (index, cone) in self.cones.iter().enumerate() {
            let (upper, even, odd) = (self.upper.row_mut(index), cone.row(0), cone.row(1));
            for x in (0..upper.len()).step_by(light::Pixels::<S>::LEN) {
                (light::Pixels::load(simd, even, x) + Floats::load(simd, odd, x)).store(upper, x);
            }
        }
    }

    /// Makes the current row of `next` from this scale's and the one that was kept.
    #[simd]
    fn halve<S: Vector>(&self, simd: S, next: &mut Self) {
        let lanes = Floats::<S>::LEN;
        for (index, (cone, out)) in self.cones.iter().zip(&mut next.cones).enumerate() {
            let (upper, even, odd) = (self.upper.row(index), cone.row(0), cone.row(1));
            let (pairs, [evens, odds]) = (out.width(), out.two_rows_mut());
            for x in (0..pairs).step_by(lanes) {
                let [left, right]: [Floats<S>; 2] = each!(half in 0, 1 => {
                    let x = 2 * x + half * lanes;
                    let lower = Floats::load(simd, even, x) + Floats::load(simd, odd, x);
                    formulas::average(Floats::load(simd, upper, x), lower)
                });
                let halves = left.unzip(right);
                halves[0].store(evens, x);
                halves[1].store(odds, x);
            }
        }
    }
}
