//! The eigenvalues of the covariance: Householder's reduction to tridiagonal form, then bisection.
//!
//! Both are in Golub and Van Loan, *Matrix Computations*, chapter 8. Bisection finds each eigenvalue
//! on its own and in a fixed number of steps, so each takes one lane of a vector or of a warp.

use super::ORDER;
use super::matrix::{LANES, Matrix, NEGLIGIBLE, Row};

/// The eigenvalues of a symmetric matrix in ascending order, unless one is negligible or negative.
#[inline(always)]
pub(super) fn eigenvalues(matrix: &Matrix) -> Option<Row> {
    let values = Tridiagonal::of(*matrix).bisect();
    (f64::from(values[0]) >= NEGLIGIBLE).then_some(values)
}

/// A symmetric tridiagonal matrix.
struct Tridiagonal {
    diagonal: [f32; ORDER],
    /// The square of the element between each row and the next. None is zero.
    couplings: [f32; ORDER - 1],
}

impl Tridiagonal {
    /// Clears each row past its first off-diagonal element with a reflection `H = I - v vᵀ / h`,
    /// where `h = vᵀv / 2`. Then `H A H = A - v wᵀ - w vᵀ`, with `p = A v / h` and
    /// `w = p - v (vᵀp / 2h)`.
    #[inline(always)]
    fn of(mut a: Matrix) -> Self {
        let mut couplings = [f32::MIN_POSITIVE; ORDER - 1];
        for (row, coupling) in couplings.iter_mut().enumerate() {
            let (rest, mut v) = (row + 1, a[row]);
            let square = v.dot(&v, rest);
            if square < f32::MIN_POSITIVE {
                continue;
            }
            *coupling = square;
            // With this sign, neither sum cancels.
            let length = square.sqrt().copysign(v[rest]);
            let h = square + length * v[rest];
            v[rest] += length;
            let p = v.times(&a, rest) / h;
            let w = p - v * (v.dot(&p, rest) / (h + h));
            for i in rest..ORDER {
                a[i] = a[i] - (w * v[i] + v * w[i]);
            }
        }
        Self { diagonal: std::array::from_fn(|i| a[i][i]), couplings }
    }

    /// Positive floats sort as their bits do, so each step settles one bit of each eigenvalue.
    /// A negative one comes out as zero.
    #[inline(always)]
    fn bisect(&self) -> Row {
        let mut found = Row::ZERO;
        for bit in (0..31).rev() {
            let mut trial = found;
            trial.iter_mut().for_each(|x| *x = f32::from_bits(x.to_bits() | 1 << bit));
            let below = self.count_below(trial);
            for lane in 0..LANES {
                let fits = below[lane] <= lane.min(ORDER - 1) as u32;
                found[lane] = if fits { trial[lane] } else { found[lane] };
            }
        }
        found
    }

    /// How many eigenvalues lie below each shift. By Sylvester's law of inertia, that is the number
    /// of negative pivots of the shifted matrix. A zero pivot does no harm: the next is infinite.
    #[inline(always)]
    fn count_below(&self, shifts: Row) -> [u32; LANES] {
        let mut pivots = Row::splat(self.diagonal[0]) - shifts;
        let mut counts = pivots.map(|pivot| u32::from(pivot.is_sign_negative()));
        for (&diagonal, coupling) in self.diagonal[1..].iter().zip(self.couplings) {
            for lane in 0..LANES {
                pivots[lane] = diagonal - shifts[lane] - coupling / pivots[lane];
                counts[lane] += u32::from(pivots[lane].is_sign_negative());
            }
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    fn matrix(element: impl Fn(usize, usize) -> f32) -> Matrix {
        let mut matrix = [Row::ZERO; ORDER];
        for (i, row) in matrix.iter_mut().enumerate() {
            (0..ORDER).for_each(|j| row[j] = element(i, j));
        }
        matrix
    }

    #[test]
    fn a_dense_matrix_has_its_known_spectrum() {
        // The covariance of a random walk.
        let found = eigenvalues(&matrix(|i, j| (i.min(j) + 1) as f32)).unwrap();
        for (k, &found) in found[..ORDER].iter().rev().enumerate() {
            let angle = (2 * k + 1) as f64 * PI / (4 * ORDER + 2) as f64;
            let expected = (2.0 * angle.sin()).powi(-2);
            assert!((f64::from(found) / expected - 1.0).abs() < 2e-5, "{found} for {expected}");
        }
    }

    #[test]
    fn repeated_eigenvalues_and_zero_pivots_are_counted() {
        let value = |i: usize| (1 + i / 3) as f32;
        let found = eigenvalues(&matrix(|i, j| if i == j { value(ORDER - 1 - i) } else { 0.0 }));
        for (i, found) in found.unwrap()[..ORDER].iter().enumerate() {
            assert!((found - value(i)).abs() <= value(i) * f32::EPSILON, "{found} at {i}");
        }
    }

    #[test]
    fn a_matrix_that_is_not_positive_definite_has_none() {
        assert!(eigenvalues(&matrix(|_, _| 0.0)).is_none());
        assert!(eigenvalues(&matrix(|_, _| 3.0)).is_none());
        assert!(eigenvalues(&matrix(|i, j| if i == j { 1.0 } else { -1.0 })).is_none());
    }
}
