//! The visible error of one block, or of one in each lane.

use std::ops::{Add, Sub};

use super::dct;
use super::sensitivity::Sensitivity;
use crate::math::Real;

/// One 16-bit integer, or one in each lane.
pub trait Word: Copy + Add<Output = Self> + Sub<Output = Self> {
    type Real: Real;

    /// Rounded towards zero.
    fn halved(self) -> Self;

    /// `self * factor / 2^15`, with halves rounded up.
    fn scaled(self, factor: i16) -> Self;

    fn saturating_sub(self, other: Self) -> Self;

    /// `self² + other²`, rounded once.
    fn squares(self, other: Self) -> Self::Real;

    fn real(self) -> Self::Real;
}

/// Rows of samples, or of coefficients.
pub type Block<W> = [[W; 8]; 8];

/// The mean of the 4x4 samples from `(x, y)` on, and their squared deviations from it in all.
#[inline(always)]
fn quadrant<W: Word>(block: &Block<W>, x: usize, y: usize) -> (W::Real, W::Real) {
    // Offsets from one of the samples are small where the deviations are, so little cancels.
    let pivot = block[y][x];
    let zero = pivot.real().constant(0.0);
    let (mut sum, mut squares) = (zero, zero);
    // Two rows at a time, as their offsets add up within 16 bits.
    for [upper, lower] in block[y..y + 4].as_chunks().0 {
        let mut column_sums = [pivot; 4];
        for (column_sum, x) in column_sums.iter_mut().zip(x..) {
            let (upper, lower) = (upper[x] - pivot, lower[x] - pivot);
            *column_sum = upper + lower;
            squares = squares + upper.squares(lower);
        }
        let [a, b, c, d] = column_sums;
        sum = sum + (a + b + c + d).real();
    }
    let mean = sum * (1.0 / 16.0);
    (pivot.real() + mean, mean.mul_add(-sum, squares))
}

/// The variance of the quadrants over that of the block. It is low at an edge, which hides less
/// than a texture does.
#[inline(always)]
fn texture<W: Word>(block: &Block<W>) -> W::Real {
    let (a, b) = (quadrant(block, 0, 0), quadrant(block, 4, 0));
    let (c, d) = (quadrant(block, 0, 4), quadrant(block, 4, 4));
    let mean = (a.0 + b.0 + c.0 + d.0) * 0.25;
    let within = a.1 + b.1 + c.1 + d.1;
    let mut overall = within;
    for &deviation in &[a.0 - mean, b.0 - mean, c.0 - mean, d.0 - mean] {
        overall = deviation.mul_add(deviation * 16.0, overall);
    }
    within * ((16.0 / 15.0) / (64.0 / 63.0)) / overall.max(f32::MIN_POSITIVE)
}

/// Replaces samples by their coefficients, and returns the energy with which they hide errors.
#[inline(always)]
pub fn analyse<W: Word>(block: &mut Block<W>, sensitivity: &Sensitivity) -> W::Real {
    let texture = texture(block);
    dct::transform(block);
    let mut energy = texture.constant(0.0);
    for v in 1..8 {
        let (diagonal, masking) = (block[v][v].real(), &sensitivity.masking[v]);
        let mut row = diagonal * diagonal * masking[v];
        for u in 0..v {
            row = block[v][u].squares(block[u][v]).mul_add(masking[u], row);
        }
        energy = energy + row;
    }
    energy * texture
}

/// The weighted, squared errors that `energy` does not hide, each rounded as in a sum that has
/// reached `base`.
#[inline(always)]
pub fn visible_error<W: Word>(
    [reference, distorted]: &[Block<W>; 2],
    energy: W::Real,
    sensitivity: &Sensitivity,
    base: f32,
) -> W::Real {
    let masking = energy.sqrt() * (-1.0 / 32.0);
    let mut sum = energy.constant(base);
    for v in 0..8 {
        for u in 0..8 {
            let error = reference[v][u].saturating_sub(distorted[v][u]).real().abs();
            let unhidden = masking.mul_add(sensitivity.hidden[v][u], error).max(0.0);
            let visible = unhidden * sensitivity.weight[v][u];
            sum = sum + visible * visible;
        }
    }
    sum - base
}
