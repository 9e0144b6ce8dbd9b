//! The vector kernel. Rows flow through all scales at once, so no plane is ever whole.
//!
//! Each row is *split*: its even columns are kept apart from its odd ones. Chroma then doubles and
//! scales halve with hardly a shuffle, and a blur across takes five loads a vector for nine.

mod cell;
mod light;
mod pyramid;

use std::ops::Range;

use self::cell::Blurred;
use self::pyramid::Pyramid;
use super::Ssimulacra2Extractor;
use super::formulas::REACH;
use super::sums::{CELL_PAIRS, CELL_ROWS, Totals};
use crate::extractor::{Band, Frame};
use crate::memory::grow_to;
use crate::simd::Vector;
use crate::{PictureRef, Result, Sample};

#[derive(Default)]
pub struct Scratch {
    /// The reference's, and then that of each encode.
    pyramids: Vec<Pyramid>,
    blurred: Box<Blurred>,
}

/// What `rows` of the finest scale are at another.
fn rows_at(rows: &Range<usize>, scale: usize) -> Range<usize> {
    rows.start >> scale..rows.end.div_ceil(1 << scale)
}

/// `rows`, with those that a blur at `scale` reaches beyond them.
fn with_reach(rows: &Range<usize>, scale: usize, height: usize) -> Range<usize> {
    rows.start.saturating_sub(REACH << scale)..height.min(rows.end + (REACH << scale))
}

/// The totals of each layer of each frame. What depends on the reference alone is done once.
pub fn totals<S: Vector, T: Sample>(
    simd: S,
    extractor: &Ssimulacra2Extractor,
    frames: &[Frame<PictureRef>],
    band: Band,
    Scratch { pyramids, blurred }: &mut Scratch,
) -> Result<Vec<Vec<Totals>>> {
    let (layers, height) = (&extractor.layers, extractor.format.height());
    let mut totals = vec![vec![Totals::default(); layers.len()]; frames.len()];
    // A band has whole rows of cells at every scale.
    let coarsest = extractor.scales() - 1;
    let unit = CELL_ROWS << coarsest;
    let units = band.of(height.div_ceil(unit));
    if units.is_empty() {
        return Ok(totals);
    }
    let rows = units.start * unit..height.min(units.end * unit);
    let mut unmeasured: Vec<_> = layers.iter().map(|layer| rows_at(&rows, layer.scale)).collect();

    grow_to(pyramids, 1 + frames.len(), || Pyramid::new(extractor))?;
    for y in with_reach(&rows, coarsest, height) {
        let distorted = frames.iter().map(|frame| frame.distorted);
        let pictures = [frames[0].reference].into_iter().chain(distorted);
        for (pyramid, picture) in pyramids.iter_mut().zip(pictures) {
            pyramid.read::<S, T>(simd, &extractor.light, picture, y);
            pyramid.descend(simd, y, &rows);
        }
        for (index, (layer, rows)) in layers.iter().zip(&mut unmeasured).enumerate() {
            let is_ready = |top| height.min((top + CELL_ROWS + REACH) << layer.scale) <= y + 1;
            while rows.start < rows.end && is_ready(rows.start) {
                for pair in (0..layer.width.div_ceil(2)).step_by(CELL_PAIRS) {
                    let reference = pyramids[0].cell(layer, pair, rows.start);
                    blurred.take_reference(simd, &reference);
                    for (pyramid, totals) in pyramids[1..].iter().zip(&mut totals) {
                        let distorted = pyramid.cell(layer, pair, rows.start);
                        blurred.measure(simd, [&reference, &distorted], &mut totals[index]);
                    }
                }
                rows.start += CELL_ROWS;
            }
        }
    }
    Ok(totals)
}
