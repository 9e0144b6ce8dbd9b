//! The QR factors of the covariance, which give each block's variance.

use super::ORDER;
use super::matrix::{Matrix, NEGLIGIBLE, Row};

/// `orthogonal` times the covariance is `triangular`.
pub(super) struct Factors {
    orthogonal: Matrix,
    triangular: Matrix,
}

impl Factors {
    /// Householder's factorisation, unless a pivot is negligible.
    #[inline(always)]
    pub fn of(covariance: &Matrix) -> Option<Self> {
        let (mut rest, mut orthogonal) = (*covariance, [Row::ZERO; ORDER]);
        (0..ORDER).for_each(|i| orthogonal[i][i] = 1.0);
        for pivot in 0..ORDER - 1 {
            let mut normal = Row::ZERO;
            (pivot..ORDER).for_each(|i| normal[i] = rest[i][pivot]);
            // libvmaf always adds here, even where that cancels.
            normal[pivot] += normal.norm(pivot);
            let normal = normal / normal.norm(pivot);
            let before = (rest, orthogonal);
            for i in pivot..ORDER {
                let mut reflection = normal * (-2.0 * normal[i]);
                reflection[i] += 1.0;
                rest[i] = reflection.times(&before.0, pivot);
                orthogonal[i] = reflection.times(&before.1, pivot);
            }
        }
        let mut triangular = [Row::ZERO; ORDER];
        for i in 0..ORDER {
            triangular[i] = orthogonal[i].times(covariance, 0);
        }
        let regular = (0..ORDER).all(|i| f64::from(triangular[i][i].abs()) >= NEGLIGIBLE);
        regular.then_some(Self { orthogonal, triangular })
    }

    /// For each column `b` of `blocks`, the mean of `b` times the covariance's inverse times `b`.
    #[inline(always)]
    pub fn variances(&self, blocks: &Matrix) -> Row {
        let mut solution = [Row::ZERO; ORDER];
        for i in (0..ORDER).rev() {
            let mut rest = self.orthogonal[i].times(blocks, 0);
            for (&known, &factor) in solution[i + 1..].iter().zip(&self.triangular[i][i + 1..]) {
                rest = rest - known * factor;
            }
            solution[i] = rest / self.triangular[i][i];
        }
        let mut sum = Row::ZERO;
        for i in 0..ORDER {
            sum = sum + solution[i] * blocks[i] / ORDER as f32;
        }
        sum
    }
}
