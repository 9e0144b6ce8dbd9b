//! From the details of both pictures to the sums of a row.

use std::ops::Range;

use fearless_simd::f32x4;

use super::groups::{self, Group};
use super::{Extent, Window, windows};
use crate::Result;
use crate::feature::float_adm::Powers;
use crate::feature::float_adm::formulas::{Details, View, strength};
use crate::feature::float_adm::sum::{self, LANES, RUN};
use crate::math::Floats;
use crate::memory::Buffer;
use crate::simd::*;

/// One request's work at one scale. A row is scored when the row below it has been decoupled.
pub struct Masking {
    view: View,
    columns: Extent,
    /// The reference, restored and added part, for even and for odd rows.
    parts: [Buffer<[Group; 3]>; 2],
    /// Of the restored and of the added part.
    strengths: [Window; 2],
    /// The threshold of each part. The reference's is zero, and outside the scored columns all
    /// are high enough to hide everything.
    thresholds: Buffer<[[f32; LANES]; 3]>,
}

impl Masking {
    pub fn new(view: View, [width, height]: [usize; 2], columns: &Extent) -> Result<Self> {
        let mut thresholds = groups::row::<[[f32; LANES]; 3]>(width)?;
        for x in (0..thresholds.len() * LANES).filter(|x| !columns.scored.contains(x)) {
            thresholds[x / LANES][0][x % LANES] = f32::MAX;
        }
        Ok(Self {
            view,
            columns: columns.clone(),
            parts: [groups::row(width)?, groups::row(width)?],
            strengths: windows([width, height])?,
            thresholds,
        })
    }

    /// Takes row `y` of the details, and adds the rows that this completes to `sums`.
    pub fn push<S: Vector>(
        &mut self,
        simd: S,
        details: [&[Group]; 2],
        y: usize,
        rows: &Extent,
        sums: &mut Vec<Powers>,
    ) {
        if !rows.decoupled.contains(&y) {
            return;
        }
        self.decouple(simd, details, y);
        let last = usize::from(y + 1 == self.strengths[0].height);
        for y in (y.saturating_sub(1)..y + last).filter(|y| rows.scored.contains(y)) {
            self.find_thresholds(simd, y);
            sums.push(self.powers(simd, y));
        }
    }

    #[simd]
    fn decouple<S: Vector>(&mut self, simd: S, [reference, distorted]: [&[Group]; 2], y: usize) {
        let (view, out) = (self.view, &mut *self.parts[y % 2]);
        let [restored, added] = &mut self.strengths;
        let (restored_row, added_row) = (restored.open(y), added.open(y));
        for x in groups::covering(&self.columns.decoupled).step_by(S::f32s::LEN) {
            let (group, out) = (x / LANES, &mut out[x / LANES]);
            let reference = groups::get(simd, &reference[group], x);
            let parts = view.decouple(reference, groups::get(simd, &distorted[group], x));
            groups::put(parts.reference, &mut out[0], x);
            groups::put(parts.restored, &mut out[1], x);
            groups::put(parts.added, &mut out[2], x);
            strength(parts.restored).store(restored_row, x);
            strength(parts.added).store(added_row, x);
        }
        restored.close(y);
        added.close(y);
    }

    #[simd]
    fn find_thresholds<S: Vector>(&mut self, simd: S, y: usize) {
        let (view, thresholds) = (self.view, &mut *self.thresholds);
        let columns = groups::covering(&self.columns.scored);
        // The restored and the added part mask each other.
        for (window, masked) in self.strengths.iter().zip([2, 1]) {
            let rows = window.rows::<3>(y as isize - 1);
            let mut here = column(simd, rows, columns.start);
            for x in columns.clone().step_by(S::f32s::LEN) {
                let next = column(simd, rows, x + S::f32s::LEN);
                let around = [here.0, here.0.slide::<1>(next.0), here.0.slide::<2>(next.0)];
                let threshold = view.threshold(around, here.1.slide::<1>(next.1));
                let (out, lane) = (&mut thresholds[x / LANES], groups::lane::<S>(x));
                (threshold + Floats::load(simd, &out[0], lane)).store(&mut out[masked], lane);
                here = next;
            }
        }
    }

    /// [`sum::drifting`] of each part and band.
    #[simd]
    fn powers<S: Vector>(&self, simd: S, y: usize) -> Powers {
        align_spills();
        let (parts, thresholds) = (&*self.parts[y % 2], &*self.thresholds);
        let mut totals = Powers::default();
        for run in runs(&self.columns.scored) {
            let (parts, thresholds) = (&parts[run.clone()], &thresholds[run]);
            for (part, totals) in totals.iter_mut().enumerate() {
                let groups = parts.iter().zip(thresholds).map(|(p, t)| (&p[part], &t[part]));
                add_run(simd, &self.view, groups, totals);
            }
        }
        totals
    }
}

/// The sums of three rows from `at` on, and the middle one's values.
#[inline(always)]
fn column<S: Vector>(simd: S, [a, b, c]: [&[f32]; 3], at: usize) -> (Floats<S>, Floats<S>) {
    let middle = Floats::load(simd, b, at);
    (Floats::load(simd, a, at) + middle + Floats::load(simd, c, at), middle)
}

/// The groups that hold `columns`, cut into runs.
#[inline(always)]
fn runs(columns: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (start, end, len) = (columns.start / LANES, columns.end.div_ceil(LANES), RUN / LANES);
    (start / len..end.div_ceil(len)).map(move |run| start.max(run * len)..end.min((run + 1) * len))
}

/// Adds the terms of some groups, each with its thresholds, to the bands' totals.
#[inline(always)]
fn add_run<'a, S: Vector>(
    simd: S,
    view: &View,
    run: impl Iterator<Item = (&'a Group, &'a [f32; LANES])> + Clone,
    totals: &mut Details<f32>,
) {
    let [h, v, d] = *totals;
    let splat = |total| Floats::splat(simd, sum::base(total));
    let (bases, mut gains) = ([splat(h), splat(v), splat(d)], Group::default());
    for lane in (0..LANES).step_by(S::f32s::LEN) {
        let mut sums = bases;
        for (group, thresholds) in run.clone() {
            let (threshold, [h, v, d]) =
                (Floats::load(simd, thresholds, lane), groups::get(simd, group, lane));
            sums[0] = sums[0] + view.term(h, threshold);
            sums[1] = sums[1] + view.term(v, threshold);
            sums[2] = sums[2] + view.term(d, threshold);
        }
        groups::put([sums[0] - bases[0], sums[1] - bases[1], sums[2] - bases[2]], &mut gains, lane);
    }
    for (total, gains) in totals.iter_mut().zip(&gains) {
        let quarter = |index: usize| load::<S, f32x4<S>>(simd, gains, 4 * index);
        *total += sum::of_four(*sum::of_four([quarter(0), quarter(1), quarter(2), quarter(3)]));
    }
}
