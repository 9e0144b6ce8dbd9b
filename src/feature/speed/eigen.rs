//! The eigenvalues of a symmetric matrix: Householder's reduction, then implicit QR sweeps.

use std::hint::black_box;

use super::ORDER;
use super::matrix::{Matrix, NEGLIGIBLE, Row};

/// Convergence takes about two sweeps for each eigenvalue.
pub(super) const MAX_SWEEPS: usize = 500;

/// The eigenvalues, in the order in which the sweeps leave them, unless the matrix is singular.
#[inline(always)]
pub(super) fn eigenvalues(matrix: &Matrix) -> Option<Row> {
    let matters = |value: f32| f64::from(value) >= NEGLIGIBLE;
    // A flat plane leaves only rounding errors, whose squares would underflow.
    if !(0..ORDER).any(|i| matters(matrix[i][i])) {
        return None;
    }
    let values = Tridiagonal::of(*matrix).diagonalise();
    values[..ORDER].iter().all(|&value| matters(value)).then_some(values)
}

struct Tridiagonal {
    diagonal: Row,
    /// Element `i` lies between elements `i` and `i + 1` of the diagonal.
    coupling: Row,
}

impl Tridiagonal {
    #[inline(always)]
    fn of(mut matrix: Matrix) -> Self {
        let (mut diagonal, mut coupling) = (Row::ZERO, Row::ZERO);
        for i in 0..ORDER {
            (diagonal[i], coupling[i]) = (matrix[i][i], reflect(&mut matrix, i));
        }
        Self { diagonal, coupling }
    }

    /// Sweeps the last run of coupled elements until there is none.
    fn diagonalise(mut self) -> Row {
        let mut coupled = self.coupled();
        for _ in 0..MAX_SWEEPS {
            let Some(top) = coupled.checked_ilog2() else { break };
            let length = (coupled << (31 - top)).leading_ones();
            self.sweep((top + 1 - length) as usize, top as usize + 1);
            coupled &= self.coupled();
        }
        self.diagonal
    }

    /// A bit for each coupling that is not negligible.
    fn coupled(&self) -> u32 {
        (0..ORDER - 1).fold(0, |bits, i| {
            let coupling = f64::from(self.coupling[i].abs());
            let scale = f64::from(self.diagonal[i].abs() + self.diagonal[i + 1].abs());
            bits | u32::from(coupling > 0.0 && coupling >= NEGLIGIBLE * scale) << i
        })
    }

    /// Wilkinson's shift: the eigenvalue of the run's last 2x2 corner that is nearer to its end.
    fn shift(&self, first: usize, last: usize) -> f32 {
        let (end, coupling) = (self.diagonal[last], self.coupling[last - 1]);
        let half_gap = (self.diagonal[last - 1] - end) / 2.0;
        let offset = coupling * (coupling / (half_gap.abs() + hypotenuse(half_gap, coupling)));
        let shift =
            if half_gap == 0.0 { end - coupling.abs() } else { end - offset.copysign(half_gap) };
        let start = self.diagonal[first].abs() + self.coupling[first].abs();
        if NEGLIGIBLE * f64::from(shift.abs()) > f64::from(start) { 0.0 } else { shift }
    }

    /// Chases a bulge from the start of a run to its end.
    fn sweep(&mut self, first: usize, last: usize) {
        let shift = self.shift(first, last);
        let Self { diagonal, coupling } = self;
        let (mut upper, mut between) = (diagonal[first], coupling[first]);
        let (mut lead, mut bulge) = (upper - shift, between);
        for i in first..last {
            let (cos, sin) = rotation(lead, bulge);
            if i > first {
                coupling[i - 1] = cos * lead - sin * bulge;
            }
            let lower = diagonal[i + 1];
            let (top, bottom) = (sin * upper + cos * between, sin * between + cos * lower);
            diagonal[i] = cos * (cos * upper - sin * between) + sin * (sin * lower - cos * between);
            (lead, upper) = (cos * top - sin * bottom, sin * top + cos * bottom);
            (bulge, between) = (-sin * coupling[i + 1], cos * coupling[i + 1]);
        }
        (diagonal[last], coupling[last - 1]) = (upper, lead);
    }
}

/// Reflects the rows and columns after `pivot`, so that only the first of them stays coupled to it.
/// Returns that coupling.
#[inline(always)]
fn reflect(matrix: &mut Matrix, pivot: usize) -> f32 {
    let (row, next) = (matrix[pivot], pivot + 1);
    let (head, tail) = (row[next], row.norm(next + 1));
    if tail == 0.0 {
        return head;
    }
    let length = hypotenuse(head, tail);
    let coupling = if head >= 0.0 { -length } else { length };
    let scale = (coupling - head) / coupling;
    let mut normal = row / (head - coupling);
    normal[next] = 1.0;
    let mut image = Row::ZERO;
    for i in next..ORDER {
        image = image + matrix[i] * scale * normal[i];
    }
    let image = image + normal * (-0.5 * scale * image.dot(&normal, next));
    // An opaque index keeps the compiler from vectorising down the columns, with gathers.
    for i in (next..ORDER).map(black_box) {
        matrix[i] = matrix[i] - (normal * image[i] + image * normal[i]);
    }
    coupling
}

#[inline(always)]
fn hypotenuse(a: f32, b: f32) -> f32 {
    (a * a + b * b).sqrt()
}

/// The cosine and sine that turn `(a, b)` onto the first axis.
fn rotation(a: f32, b: f32) -> (f32, f32) {
    let steep = b.abs() > a.abs();
    let tangent = if steep {
        -a / b
    } else if b == 0.0 {
        0.0
    } else {
        -b / a
    };
    let larger = inverse_sqrt(1.0 + tangent * tangent);
    if steep { (larger * tangent, larger) } else { (larger, larger * tangent) }
}

fn inverse_sqrt(value: f32) -> f32 {
    (1.0 / f64::from(value).sqrt()) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The GPU has a correctly rounded function for this, which needs no `f64`.
    #[test]
    fn inverse_sqrt_rounds_correctly_from_one_to_two() {
        for bits in 1f32.to_bits() + 1..=2f32.to_bits() {
            let value = f32::from_bits(bits);
            let in_units = |value: f32| (value * 2f32.powi(25)) as u128;
            let root = in_units(inverse_sqrt(value));
            let square = |root: u128| root * root * in_units(value);
            assert!((square(root - 1)..square(root + 1)).contains(&(1 << 75)), "{value}");
        }
    }

    #[test]
    fn the_eigenvalues_of_a_known_matrix_are_found() {
        // The inverse of this matrix is a second difference, whose eigenvalues are cosines.
        let mut matrix = [Row::ZERO; ORDER];
        for (i, j) in (0..ORDER).flat_map(|i| (0..ORDER).map(move |j| (i, j))) {
            matrix[i][j] = (i.min(j) + 1) as f32;
        }
        let mut found = eigenvalues(&matrix).unwrap()[..ORDER].to_vec();
        found.sort_by(|a, b| b.total_cmp(a));
        for (k, found) in found.into_iter().enumerate() {
            let angle = (2 * k + 1) as f64 * std::f64::consts::PI / (2 * ORDER + 1) as f64;
            assert!((f64::from(found) * (2.0 - 2.0 * angle.cos()) - 1.0).abs() < 1e-4);
        }
        assert!(eigenvalues(&[Row::ZERO + 1.0; ORDER]).is_none());
    }
}
