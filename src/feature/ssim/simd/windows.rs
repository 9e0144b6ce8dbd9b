//! The losses of one scale's windows.

use std::ops::Range;

use crate::Result;
use crate::extractor::image::{Line, Ring};
use crate::feature::ssim::window::{self, Losses, SIDE, UNIT};
use crate::math::Floats;
use crate::simd::*;

/// A vector of each of [`window::moments`].
type Moments<S> = Floats<S, 5>;

/// Rows of windows that are measured together, so that a row of the ring is fetched less often.
const BATCH: usize = 4;

pub(super) struct Windows {
    /// The windows in a row.
    count: usize,
    exact: bool,
    /// The rows under the windows that this band has yet to measure.
    rows: Range<usize>,
    /// The latest of those, filtered across, as one [`Moments`] after another.
    ring: Ring,
    pub losses: Losses,
}

impl Windows {
    pub fn new(width: usize, exact: bool) -> Result<Self> {
        let count = width + 1 - SIDE;
        let ring = Ring::new(5 * count.next_multiple_of(16), SIDE - 1 + BATCH)?;
        Ok(Self { count, exact, rows: 0..0, ring, losses: Losses::default() })
    }

    pub fn restart(&mut self, rows: Range<usize>) {
        (self.rows, self.losses) = (rows, Losses::default());
        self.ring.restart();
    }

    /// Takes row `y` of both pictures, and measures the windows that it completes.
    pub fn push<S: Vector>(&mut self, simd: S, y: usize, lines: &[Line; 2]) {
        match self.exact {
            _ if !self.rows.contains(&y) => {}
            true => self.push_with::<S, true>(simd, y, lines),
            false => self.push_with::<S, false>(simd, y, lines),
        }
    }

    fn push_with<S: Vector, const EXACT: bool>(&mut self, simd: S, y: usize, lines: &[Line; 2]) {
        let lines = lines.each_ref().map(Line::values);
        self.ring.advance(y..y + 1, |_, row| across::<S, EXACT>(simd, lines, self.count, row));
        let held = self.rows.start..y + 1;
        if held.len() == SIDE - 1 + BATCH || held.end == self.rows.end {
            let rows = std::array::from_fn::<_, { SIDE - 1 + BATCH }, _>(|k| {
                self.ring.row(held.start + k)
            });
            measure::<S, EXACT>(simd, &rows[..held.len()], self.count, &mut self.losses);
            self.rows.start += BATCH;
        }
    }
}

#[simd]
fn across<S: Vector, const EXACT: bool>(
    simd: S,
    lines: [&[f32]; 2],
    count: usize,
    out: &mut [f32],
) {
    align_spills();
    for x in (0..count).step_by(S::f32s::LEN) {
        let span = x..x + S::f32s::LEN + SIDE - 1;
        let (reference, distorted) = (&lines[0][span.clone()], &lines[1][span]);
        let filtered = window::filter::<Moments<S>, EXACT>(
            #[inline(always)]
            |k| {
                let pair =
                    (Floats::<S>::load(simd, reference, k), Floats::load(simd, distorted, k));
                let [a, b, c, d, e] = window::moments(pair.0, pair.1);
                Floats([a.0[0], b.0[0], c.0[0], d.0[0], e.0[0]])
            },
        );
        filtered.store(out, 5 * x);
    }
}

#[simd]
fn measure<S: Vector, const EXACT: bool>(
    simd: S,
    rows: &[&[f32]],
    count: usize,
    sums: &mut Losses,
) {
    let lane = S::i32s::from_fn(simd, |lane| lane as i32);
    let mut totals = [S::i64s::splat(simd, 0); 5];
    for x in (0..count).step_by(S::f32s::LEN) {
        let inside = lane.simd_lt((count - x) as i32).to_vector();
        for rows in rows.windows(SIDE) {
            let means = window::filter::<_, EXACT>(
                #[inline(always)]
                |k| Moments::load(simd, rows[k], 5 * x),
            );
            let losses = window::losses(means.0.map(|mean| Floats::<S>([mean])));
            for (total, Floats([loss])) in totals[..window::summed(EXACT)].iter_mut().zip(losses) {
                let fixed = (loss * UNIT).round_ties_even().to_int::<S::i32s>();
                let (lower, upper) = (fixed & inside).widen();
                *total += lower + upper;
            }
        }
    }
    for (sum, total) in sums.iter_mut().zip(totals) {
        *sum += total.reduce_sum();
    }
}
