//! Sums that come out the same whatever the vector width, the bands or the order of a GPU's blocks.
//!
//! A layer is cut into cells. In a cell, each pair of columns is summed from the top in single
//! precision, and the pairs by halving. The cells are then added as integers.

use bytemuck::{Pod, Zeroable};

pub const CELL_ROWS: usize = 8;
/// The pairs of columns in a cell.
pub const CELL_PAIRS: usize = 64;

/// The steps of [`Total::coarse`] in a unit, and those of [`Total::fine`] in one of them.
pub const STEPS: [f32; 2] = [(1u64 << 24) as f32, (1u64 << 40) as f32];

/// A sum in fixed point, wide enough for fourth powers both large and faint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Total {
    coarse: u64,
    fine: u64,
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(Total, "ssimulacra2.cu", "Total": coarse, fine);

/// Those of a layer's three errors, and then of their fourth powers.
pub type Totals = [Total; 6];

impl Total {
    /// Adds a cell, given the sum of each of its pairs of columns.
    #[inline(always)]
    pub fn add_cell(&mut self, mut pairs: [f32; CELL_PAIRS]) {
        crate::simd::each!(step in 1, 2, 3, 4, 5, 6 => {
            let half = CELL_PAIRS >> step;
            for pair in 0..half {
                pairs[pair] += pairs[pair + half];
            }
        });
        let scaled = pairs[0] * STEPS[0];
        let coarse = scaled as i64;
        let fine = ((scaled - coarse as f32) * STEPS[1]) as i64;
        self.add(Self { coarse: coarse as u64, fine: fine as u64 });
    }

    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.coarse += other.coarse;
        self.fine += other.fine;
    }

    pub fn value(self) -> f64 {
        (self.coarse as f64 + self.fine as f64 / f64::from(STEPS[1])) / f64::from(STEPS[0])
    }
}
