//! One scale's stages, joined by rows that stay in the cache.

use std::ops::Range;

use super::cubes::{Cube, reference_row};
use super::decouple::{Decouple, decouple};
use super::filter::Digits;
use super::gain::Amplify;
use super::horizontal::{self, Transform};
use super::lanes::{Lanes, padded};
use super::mask::Mask;
use super::vertical::Filtered;
use super::weigh::Weigh;
use crate::Result;
use crate::feature::adm::border::reflect;
use crate::feature::adm::extent::{Extent, hull};
use crate::feature::adm::scale::{Scale, ScaleSums, add};
use crate::memory::{Buffer, grow_to};
use crate::simd::*;

/// A type of coefficient that every stage serves.
pub(super) trait Stages: Transform + Decouple + Amplify + Weigh + Cube {}

impl Stages for i16 {}
impl Stages for i32 {}

/// The latest rows of one picture's approximation. Row 1 comes before row 0 where it stands in for
/// row -1, so the four rows under the wavelet are not enough.
pub(super) struct Ring([Digits; 5]);

impl Ring {
    fn new(len: usize, wide: bool) -> Result<Self> {
        let row = || Digits::new(len, wide);
        Ok(Self([row()?, row()?, row()?, row()?, row()?]))
    }

    pub fn row(&self, y: usize) -> &Digits {
        &self.0[y % self.0.len()]
    }
}

/// The progress of one scale through a band of a frame.
pub(super) struct Progress<'a> {
    pub scale: &'a Scale,
    rows: Extent,
    /// The rows that the masking takes, which may go one past each edge.
    masked: Range<isize>,
    /// The rows that are still to do.
    pending: Range<isize>,
    /// Those of each encode.
    pub sums: Vec<ScaleSums>,
}

impl<'a> Progress<'a> {
    pub fn new(scale: &'a Scale, rows: Extent, encodes: usize) -> Self {
        let signed = |range: &Range<usize>, reach: isize| match range.is_empty() {
            true => 0..0,
            false => range.start as isize - reach..range.end as isize + reach,
        };
        let masked = signed(&rows.scored, 1);
        let pending = hull(masked.clone(), signed(&rows.approximation, 0));
        Self { scale, rows, masked, pending, sums: vec![ScaleSums::default(); encodes] }
    }

    /// The row of the bands that the next step computes.
    pub fn next_row(&self) -> Option<usize> {
        (!self.pending.is_empty()).then(|| reflect(self.pending.start, self.scale.size[1]))
    }
}

pub(super) struct Level<C> {
    columns: Extent,
    filtered: Filtered,
    /// The reference's, and then each encode's.
    pub approximations: Vec<Ring>,
    /// The reference's and the latest encode's, in groups of three vectors.
    details: [Buffer<C>; 2],
    restored: Buffer<C>,
    /// The lowest threshold in each column of the details. Nothing passes it outside the crop.
    floors: Buffer<i32>,
    /// For each encode, one for each variant.
    masks: Vec<Vec<Mask<C>>>,
}

impl<C: Stages> Level<C> {
    pub fn new(scale: &Scale, columns: Extent) -> Result<Self> {
        let len = padded(columns.details.len());
        let mut floors = Buffer::zeroed(len)?;
        for (x, floor) in (columns.details.start..).zip(floors.iter_mut()) {
            *floor = if columns.scored.contains(&x) { i32::MIN } else { C::IMPASSABLE };
        }
        Ok(Self {
            filtered: Filtered::new(scale, columns.input.clone())?,
            approximations: Vec::new(),
            details: [Buffer::zeroed(3 * len)?, Buffer::zeroed(3 * len)?],
            restored: Buffer::zeroed(4 * len)?,
            floors,
            masks: Vec::new(),
            columns,
        })
    }

    /// Makes room for a number of encodes.
    pub fn serve(&mut self, scale: &Scale, encodes: usize) -> Result<()> {
        let (kept, len) = (padded(self.columns.approximation.len()), self.floors.len());
        grow_to(&mut self.approximations, 1 + encodes, || Ring::new(kept, scale.index > 0))?;
        grow_to(&mut self.masks, encodes, || {
            scale.variants.iter().map(|v| Mask::new(v, len)).collect()
        })
    }

    /// Computes the next row of each picture: the reference, which is 0, and then each encode.
    /// `fill` applies the vertical filters to one. Returns the row of the approximations that this
    /// adds, if any.
    pub fn step<S: Vector>(
        &mut self,
        simd: S,
        progress: &mut Progress,
        mut fill: impl FnMut(&mut Filtered, usize),
    ) -> Option<usize> {
        let (shift, y) = (progress.scale.shifts[1], progress.pending.next()?);
        let kept = usize::try_from(y).ok().filter(|y| progress.rows.approximation.contains(y));
        for picture in 0..=progress.sums.len() {
            let (filtered, columns) = (&mut self.filtered, &self.columns);
            fill(filtered, picture);
            if let Some(y) = kept {
                let Ring(rows) = &mut self.approximations[picture];
                let row = &mut rows[y % rows.len()];
                horizontal::approximation::<S, C>(
                    simd,
                    filtered,
                    shift,
                    &columns.approximation,
                    row,
                );
            }
            if progress.masked.contains(&y) {
                let details = &mut self.details[picture.min(1)];
                horizontal::details(simd, filtered, shift, &columns.details, details);
                self.measure(simd, y, picture, progress);
            }
        }
        kept
    }

    /// Takes row `y` of the details of one picture.
    fn measure<S: Vector>(&mut self, simd: S, y: isize, picture: usize, progress: &mut Progress) {
        let Progress { scale, rows, sums, .. } = progress;
        let is_scored = |y| usize::try_from(y).is_ok_and(|y| rows.scored.contains(&y));
        let width = self.columns.details.len();
        let len = width.next_multiple_of(Lanes::<S, C>::LEN);
        let [reference, distorted] = self.details.each_ref().map(|row| &row[..3 * len]);
        let floors = &self.floors[..len];
        let Some(encode) = picture.checked_sub(1) else {
            if is_scored(y) {
                let row = reference_row(simd, reference, floors, scale.reference_cubes);
                sums.iter_mut().for_each(|sums| add(&mut sums.reference, &row));
            }
            return;
        };
        let enhances = scale.variants.iter().any(|variant| variant.gain_limit > 1.0);
        decouple(simd, [reference, distorted], enhances, &mut self.restored);
        let masks = self.masks[encode].iter_mut().zip(&scale.variants);
        for ((mask, variant), sums) in masks.zip(&mut sums[encode].masked) {
            mask.push(simd, &self.restored, distorted, width);
            let signals = if is_scored(y - 1) { variant.signals } else { 0 };
            for (signal, sums) in sums.iter_mut().enumerate().take(signals) {
                add(sums, &mask.score(simd, signal, floors, scale.masked_cubes));
            }
        }
    }
}
