//! Masking: the restored and the added details each raise a threshold for the other.

use super::cubes::List;
use super::gain::{Amplify, Gain};
use super::lanes::{Lanes, load_group, padded, store_group};
use super::weigh::Weigh;
use crate::Result;
use crate::feature::adm::border::BORDER;
use crate::feature::adm::scale::{Cubes, Variant};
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
        // A group to spare lets the second signal be read in whole groups too.
        let groups = padded(len + 1);
        let shares = || Buffer::zeroed(2 * groups);
        let row = || {
            Result::<_>::Ok(Row {
                magnitudes: Buffer::zeroed(6 * groups)?,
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
        align_spills();
        self.rows.swap(0, 1);
        let (gain, weights) = (self.gain, self.weights);
        let (lanes, step) = (Lanes::<S, C>::LEN, S::i32s::LEN);
        let [middle, Row { magnitudes, near, own }] = &mut self.rows;
        let [first, second] =
            self.columns.each_mut().map(|row| row[MARGIN..].chunks_exact_mut(lanes));
        let shares = near.chunks_exact_mut(2 * lanes).zip(own.chunks_exact_mut(2 * lanes));
        let shares = shares.zip(middle.near.chunks_exact(2 * lanes)).zip(first.zip(second));
        let inputs = restored.chunks_exact(4 * lanes).zip(distorted.chunks_exact(3 * lanes));
        let groups = inputs.zip(magnitudes.chunks_exact_mut(6 * lanes)).zip(shares);
        for (((restored, distorted), magnitudes), (((near, own), middle), columns)) in groups {
            let signals =
                gain.split(simd, load_group(simd, restored, 0), load_group(simd, distorted, 0));
            let weighed = each!(signal in 0, 1 => C::weigh(simd, signals[signal], weights));
            each!(signal in 0, 1 => store_group(weighed[signal].0, magnitudes, signal));
            let columns: [_; 2] = columns.into();
            for part in 0..C::PARTS {
                each!(signal in 0, 1 => {
                    let [as_near, as_own] = weighed[signal].1.as_ref()[part];
                    let at = (2 * part + signal) * step;
                    let earlier: [S::i32s; 2] = [load(simd, near, at), load(simd, middle, at)];
                    store(earlier[0] + earlier[1] + as_near, columns[signal], part * step);
                    store(as_near, near, at);
                    store(as_own, own, at);
                });
            }
        }
        // The first and the last column are scored only where they are the band's.
        for row in &mut self.columns {
            BORDER.fill_margins(row, MARGIN, len, 1);
        }
    }

    /// What `signal` adds to each band's sum in the row before the latest. No threshold is below
    /// its column's entry in `floors`.
    ///
    /// About a quarter of the details pass their threshold, so only those are gathered and cubed.
    #[simd]
    pub fn score<S: Vector>(
        &mut self,
        simd: S,
        signal: usize,
        floors: &[i32],
        cubes: [Cubes; 3],
    ) -> [u64; 3] {
        let (weights, lanes, step) = (self.weights, Lanes::<S, C>::LEN, S::i32s::LEN);
        let (row, masker) = (&self.rows[0], 1 - signal);
        let magnitudes = row.magnitudes[signal * 3 * lanes..].chunks_exact(6 * lanes);
        let own = row.own[masker * step..].chunks_exact(2 * lanes);
        let [left, centre, right] =
            each!(tap in 0, 1, 2 => self.columns[masker][MARGIN - 1 + tap..].chunks_exact(lanes));
        let terms = left.zip(centre).zip(right).zip(own).zip(floors.chunks_exact(lanes));
        let room = floors.len() + step;
        let mut visible = self.visible.each_mut().map(|values| List::new(&mut values[..room]));
        for (magnitudes, ((((left, centre), right), own), floors)) in magnitudes.zip(terms) {
            let magnitudes = load_group(simd, magnitudes, 0);
            for part in 0..C::PARTS {
                let at = part * step;
                let [left, centre, right, floor]: [S::i32s; 4] =
                    each!(i in 0, 1, 2, 3 => load(simd, [left, centre, right, floors][i], at));
                let threshold = left + centre + right + load::<S, S::i32s>(simd, own, 2 * at);
                let excess = C::excess(simd, magnitudes, weights, part, threshold.max(floor));
                each!(band in 0, 1, 2 => visible[band].push_positive(simd, excess[band]));
            }
        }
        each!(band in 0, 1, 2 => visible[band].sum_cubes(simd, cubes[band]))
    }
}
