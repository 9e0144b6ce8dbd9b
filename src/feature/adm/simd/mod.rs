//! ADM in one pass down the picture. Each row that a scale adds to its approximation lets the
//! coarser scales go as far as they can, so nothing larger than a few rows is ever stored.

mod cubes;
mod decouple;
mod filter;
mod gain;
mod horizontal;
mod lanes;
mod level;
mod mask;
mod vertical;
mod weigh;

use super::SCALES;
use super::extent::Extent;
use super::scale::{Scale, ScaleSums};
use crate::extractor::Band;
use crate::simd::Vector;
use crate::{Plane, Result, Sample};
use level::{Level, Progress, Ring};
use vertical::rows_under;

pub(in crate::feature) struct Levels {
    first: Level<i16>,
    later: [Level<i32>; SCALES - 1],
}

impl Levels {
    pub(super) fn new(scales: &[Scale; SCALES]) -> Result<Self> {
        let columns = Extent::of(scales, 0, |len| 0..len);
        let later = |index: usize| Level::new(&scales[index], columns[index].clone());
        let first = Level::new(&scales[0], columns[0].clone())?;
        Ok(Self { first, later: [later(1)?, later(2)?, later(3)?] })
    }
}

/// The sums of each encode. `planes` has the reference's luma, and then that of each.
pub(super) fn sums<S: Vector, T: Sample>(
    simd: S,
    scales: &[Scale; SCALES],
    planes: &[Plane<T>],
    band: Band,
    Levels { first, later }: &mut Levels,
) -> Result<Vec<[ScaleSums; SCALES]>> {
    let (rows, encodes) = (Extent::of(scales, 1, |len| band.of(len)), planes.len() - 1);
    first.serve(&scales[0], encodes)?;
    later
        .iter_mut()
        .zip(&scales[1..])
        .try_for_each(|(level, scale)| level.serve(scale, encodes))?;
    let mut progress =
        scales.each_ref().map(|scale| Progress::new(scale, rows[scale.index].clone(), encodes));
    let [ours, theirs @ ..] = &mut progress;
    while let Some(y) = ours.next_row() {
        let added = first.step(simd, ours, |row, picture| {
            row.fill_from_plane(simd, planes[picture], &scales[0], y)
        });
        if let Some(latest) = added {
            catch_up(simd, &first.approximations, latest, later, theirs);
        }
    }
    Ok((0..encodes).map(|encode| progress.each_ref().map(|scale| scale.sums[encode])).collect())
}

/// Runs `levels` as far as `input` allows, which is in up to its row `latest`.
fn catch_up<S: Vector>(
    simd: S,
    input: &[Ring],
    latest: usize,
    levels: &mut [Level<i32>],
    progress: &mut [Progress],
) {
    let ([level, coarser @ ..], [ours, theirs @ ..]) = (levels, progress) else { return };
    let scale = ours.scale;
    let is_in = |rows: &[usize; 4]| rows.iter().all(|&y| y <= latest);
    while let Some(rows) = ours.next_row().map(|y| rows_under(y, scale)).filter(is_in) {
        let added = level.step(simd, ours, |row, picture| {
            row.fill_from_rows(simd, rows.map(|y| input[picture].row(y)), scale)
        });
        if let Some(latest) = added {
            catch_up(simd, &level.approximations, latest, coarser, theirs);
        }
    }
}
