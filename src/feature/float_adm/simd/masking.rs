//! From the details of both pictures to the sums of a row.

use std::ops::Range;

use super::{Extent, Window, from_vector};
use crate::Result;
use crate::feature::float_adm::Powers;
use crate::feature::float_adm::formulas::{Details, View, strength};
use crate::feature::float_adm::sum::{LANES, RUN, RowSum};
use crate::feature::image::Image;
use crate::feature::math::Floats;
use crate::simd::*;

/// One request's work at one scale. A row is scored when the row below it has been decoupled.
pub struct Masking {
    view: View,
    columns: Extent,
    /// The three bands of the reference, restored and added part, for even and for odd rows.
    parts: [Image; 2],
    /// Of the restored and of the added part.
    strengths: [Window; 2],
    /// Zero in the scored columns, and elsewhere a threshold that hides everything.
    floor: Image,
}

impl Masking {
    pub fn new(view: View, [width, height]: [usize; 2], columns: &Extent) -> Result<Self> {
        let floor = |x, _| if columns.scored.contains(&x) { 0.0 } else { f32::MAX };
        Ok(Self {
            view,
            columns: columns.clone(),
            parts: [Image::zeroed(width, 9)?, Image::zeroed(width, 9)?],
            strengths: [Window::new(width, height)?, Window::new(width, height)?],
            floor: Image::from_fn(width.next_multiple_of(LANES), 1, floor)?,
        })
    }

    /// Takes row `y` of the details, and adds the rows that this completes to `sums`.
    pub fn push<S: Vector>(
        &mut self,
        simd: S,
        details: &[Image; 2],
        y: usize,
        rows: &Extent,
        sums: &mut Vec<Powers>,
    ) {
        if rows.decoupled.contains(&y) {
            self.decouple(simd, details, y);
            let last = usize::from(y + 1 == self.strengths[0].height);
            let complete = (y.saturating_sub(1)..y + last).filter(|y| rows.scored.contains(y));
            sums.extend(complete.map(|y| self.score(simd, y)));
        }
    }

    #[simd]
    fn decouple<S: Vector>(&mut self, simd: S, details: &[Image; 2], y: usize) {
        let [reference, distorted] = details.each_ref().map(|rows| [0, 1, 2].map(|i| rows.row(i)));
        let (view, out) = (self.view, self.parts[y % 2].rows_mut::<9>());
        let [restored, added] = self.strengths.each_mut().map(|window| window.open(y));
        for x in from_vector(&self.columns.decoupled).step_by(S::f32s::LEN) {
            let parts = view.decouple(bands(simd, &reference, x), bands(simd, &distorted, x));
            for band in 0..3 {
                parts.reference[band].store(out[band], x);
                parts.restored[band].store(out[3 + band], x);
                parts.added[band].store(out[6 + band], x);
            }
            strength(parts.restored).store(restored, x);
            strength(parts.added).store(added, x);
        }
        self.strengths.iter_mut().for_each(|window| window.close(y));
    }

    #[simd]
    fn score<S: Vector>(&self, simd: S, y: usize) -> Powers {
        let (view, floor) = (self.view, self.floor.row(0));
        let parts = [0, 3, 6].map(|part| [0, 1, 2].map(|band| self.parts[y % 2].row(part + band)));
        let [restored, added] =
            self.strengths.each_ref().map(|window| [-1, 0, 1].map(|i| window.row(y as isize + i)));
        let mut sums = [[RowSum::default(); 3]; 3];
        for run in runs(&self.columns.scored) {
            for x in run.step_by(S::f32s::LEN) {
                let floor = Floats::load(simd, floor, x);
                let by_added = threshold(simd, &view, added, x) + floor;
                let by_restored = threshold(simd, &view, restored, x) + floor;
                add(&view, bands(simd, &parts[0], x), floor, &mut sums[0], x);
                add(&view, bands(simd, &parts[1], x), by_added, &mut sums[1], x);
                add(&view, bands(simd, &parts[2], x), by_restored, &mut sums[2], x);
            }
            for sum in sums.as_flattened_mut() {
                sum.settle();
            }
        }
        sums.map(|part| part.map(|sum| sum.total))
    }
}

/// `columns` from the start of a vector on, cut where a [`RowSum`] settles.
#[inline(always)]
fn runs(columns: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let Range { start, end } = from_vector(columns);
    (start / RUN..end.div_ceil(RUN)).map(move |run| start.max(run * RUN)..end.min((run + 1) * RUN))
}

#[inline(always)]
fn bands<S: Vector>(simd: S, [h, v, d]: &[&[f32]; 3], x: usize) -> Details<Floats<S>> {
    [Floats::load(simd, h, x), Floats::load(simd, v, x), Floats::load(simd, d, x)]
}

#[inline(always)]
fn threshold<S: Vector>(simd: S, view: &View, rows: [&[f32]; 3], x: usize) -> Floats<S> {
    let (here, next) = (bands(simd, &rows, x), bands(simd, &rows, x + S::f32s::LEN));
    let (left, beyond) = (here[0] + here[1] + here[2], next[0] + next[1] + next[2]);
    let columns = [left, left.slide::<1>(beyond), left.slide::<2>(beyond)];
    view.threshold(columns, here[1].slide::<1>(next[1]))
}

#[inline(always)]
fn add<S: Vector>(
    view: &View,
    part: Details<Floats<S>>,
    threshold: Floats<S>,
    sums: &mut [RowSum; 3],
    x: usize,
) {
    let (simd, lane) = (threshold.0[0].token(), x % LANES / S::f32s::LEN * S::f32s::LEN);
    for (sum, &magnitude) in sums.iter_mut().zip(&part) {
        let before = Floats::load(simd, &sum.lanes, lane);
        (before + view.term(magnitude, threshold)).store(&mut sum.lanes, lane);
    }
}
