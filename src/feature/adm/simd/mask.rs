//! Masking: the restored and the added details each raise a threshold for the other.

use super::super::scale::{Cubes, Variant};
use super::cubes::List;
use super::gain::{Amplify, Gain};
use super::lanes::{Lanes, each, load_group, store_group};
use super::weigh::Weigh;
use crate::Result;
use crate::memory::Buffer;
use crate::simd::*;

/// Room before a row of column sums for its reflected border, which keeps the row aligned.
const MARGIN: usize = 16;

/// What is kept of one weighted row, for both signals.
struct Row<C> {
    /// Groups of six vectors: the three bands of each signal.
    magnitudes: Buffer<C>,
    /// Groups of two vectors: each signal's share in its neighbours' thresholds.
    near: Buffer<i32>,
    /// Likewise, how much more it adds to its own threshold.
    own: Buffer<i32>,
}

/// One variant's masking. Rows come in from the top, and a row is scored once the next is in.
pub(super) struct Mask<C> {
    gain: Gain<C>,
    weights: [u32; 3],
    /// The row before the latest, and the latest.
    rows: [Row<C>; 2],
    /// For each signal, the sums of the shares in the last three rows.
    columns: [Buffer<i32>; 2],
    /// Room for each band's details that pass the threshold.
    visible: [Buffer<i32>; 3],
}

impl<C: Amplify + Weigh> Mask<C> {
    pub fn new(variant: &Variant, len: usize) -> Result<Self> {
        let shares = || Buffer::zeroed(2 * len);
        let row = || {
            Result::<_>::Ok(Row {
                magnitudes: Buffer::zeroed(6 * len)?,
                near: shares()?,
                own: shares()?,
            })
        };
        let columns = || Buffer::zeroed(len + 2 * MARGIN);
        Ok(Self {
            gain: Gain::new(variant),
            weights: variant.weights.fixed,
            rows: [row()?, row()?],
            columns: [columns()?, columns()?],
            visible: [columns()?, columns()?, columns()?],
        })
    }

    /// Takes the next row, of `len` columns, in the place of the one before the latest.
    #[simd]
    pub fn push<S: Vector>(&mut self, simd: S, restored: &[C], distorted: &[C], len: usize) {
        self.rows.swap(0, 1);
        let (gain, weights, lanes) = (self.gain, self.weights, Lanes::<S, C>::LEN);
        let [middle, Row { magnitudes, near, own }] = &mut self.rows;
        let (middle, magnitudes) = (&middle.near[..], &mut magnitudes[..]);
        let (near, own) = (&mut near[..], &mut own[..]);
        let columns = self.columns.each_mut().map(|row| &mut row[MARGIN..]);
        let inputs = restored.chunks_exact(4 * lanes).zip(distorted.chunks_exact(3 * lanes));
        for (group, (restored, distorted)) in inputs.enumerate() {
            let signals =
                gain.split(simd, load_group(simd, restored, 0), load_group(simd, distorted, 0));
            let weighed = each!(signal in 0, 1 => C::weigh(simd, signals[signal], weights));
            let [[a, b, c], [d, e, f]] = [weighed[0].0, weighed[1].0];
            store_group([a, b, c, d, e, f], magnitudes, group);
            for part in 0..C::PARTS {
                let at = group * C::PARTS + part;
                let shares = each!(signal in 0, 1 => weighed[signal].1.as_ref()[part]);
                let above: [S::i32s; 2] = load_group(simd, near, at);
                let beside: [S::i32s; 2] = load_group(simd, middle, at);
                store_group([shares[0][0], shares[1][0]], near, at);
                store_group([shares[0][1], shares[1][1]], own, at);
                each!(signal in 0, 1 => {
                    let sum = above[signal] + beside[signal] + shares[signal][0];
                    store(sum, columns[signal], at * S::i32s::LEN)
                });
            }
        }
        // The first and the last column are scored only where they are the band's.
        for row in &mut self.columns {
            let row = &mut row[..];
            (row[MARGIN - 1], row[MARGIN + len]) = (row[MARGIN + 1], row[MARGIN + len - 1]);
        }
    }

    /// What `signal` adds to each band's sum in the row before the latest, where `outside` is zero.
    ///
    /// About a quarter of the details pass their threshold, so only those are gathered and cubed.
    #[simd]
    pub fn score<S: Vector>(
        &mut self,
        simd: S,
        signal: usize,
        outside: &[i32],
        cubes: [Cubes; 3],
    ) -> [u64; 3] {
        let (weights, lanes, step) = (self.weights, Lanes::<S, C>::LEN, S::i32s::LEN);
        let (magnitudes, own) = (&self.rows[0].magnitudes[..], &self.rows[0].own[..]);
        let (masker, columns) = (1 - signal, &self.columns[1 - signal][MARGIN - 1..]);
        let mut visible = self.visible.each_mut().map(|values| List::new(values));
        for (group, outside) in outside.chunks_exact(lanes).enumerate() {
            let magnitudes = load_group(simd, magnitudes, 2 * group + signal);
            let columns = &columns[group * lanes..(group + 1) * lanes + 2];
            for part in 0..C::PARTS {
                let [left, centre, right]: [S::i32s; 3] =
                    each!(tap in 0, 1, 2 => load(simd, columns, part * step + tap));
                let [own]: [S::i32s; 1] =
                    load_group(simd, own, 2 * (group * C::PARTS + part) + masker);
                let outside = load::<S, S::i32s>(simd, outside, part * step);
                let threshold =
                    ((left + centre + right + own) & !outside) | (outside & C::IMPASSABLE);
                let excess = C::excess(simd, magnitudes, weights, part, threshold);
                each!(band in 0, 1, 2 => visible[band].push_positive::<S>(excess[band]));
            }
        }
        each!(band in 0, 1, 2 => visible[band].sum_cubes(simd, cubes[band]))
    }
}
