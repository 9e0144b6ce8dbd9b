//! Affine maps of three components, for planning in double precision.

use std::array::from_fn;

/// Each row has three factors and an offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine(pub [[f64; 4]; 3]);

impl Affine {
    pub const IDENTITY: Self = Self::diagonal([1.0; 3], [0.0; 3]);

    pub fn linear(rows: [[f64; 3]; 3]) -> Self {
        Self(rows.map(|[a, b, c]| [a, b, c, 0.0]))
    }

    /// Scales each component, and then adds its offset.
    pub const fn diagonal([a, b, c]: [f64; 3], offsets: [f64; 3]) -> Self {
        Self([[a, 0.0, 0.0, offsets[0]], [0.0, b, 0.0, offsets[1]], [0.0, 0.0, c, offsets[2]]])
    }

    pub fn apply(self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        self.0.map(|[a, b, c, offset]| a * x + b * y + c * z + offset)
    }

    /// This map, followed by `next`.
    pub fn then(self, next: Self) -> Self {
        Self(next.0.map(|row| {
            from_fn(|column| {
                let product: f64 = (0..3).map(|k| row[k] * self.0[k][column]).sum();
                if column == 3 { product + row[3] } else { product }
            })
        }))
    }

    pub fn inverse(self) -> Self {
        let at = |row: usize, column: usize| self.0[row % 3][column % 3];
        let cofactor =
            |r, c| at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1);
        let determinant: f64 = (0..3).map(|column| at(0, column) * cofactor(0, column)).sum();
        let linear = from_fn(|row| from_fn(|column| cofactor(column, row) / determinant));
        Self::diagonal([1.0; 3], self.0.map(|row| -row[3])).then(Self::linear(linear))
    }
}
