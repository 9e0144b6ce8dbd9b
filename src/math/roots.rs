//! Roots without a division.
//!
//! A number's bits are nearly its logarithm, so scaling them guesses an inverse root. One
//! polynomial in the guess's residual then corrects it.

use bytemuck::{Pod, Zeroable};

use super::{Real, polynomial};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Roots {
    square_guess: u32,
    /// The minimax fit of `((1 - r)^(-1/2) - 1) / r`, for residuals up to 0.07.
    square_correction: [f32; 4],
    cube_guess: u32,
    /// The minimax fit of `((1 - r)^(-2/3) - 1) / r`, for residuals up to 0.11.
    cube_correction: [f32; 5],
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(
    Roots, "math.cuh", "Roots": square_guess, square_correction, cube_guess, cube_correction
);

pub(crate) const ROOTS: Roots = Roots {
    square_guess: 0x5f37_4000,
    square_correction: [0.4999983, 0.37499556, 0.31395832, 0.2755679],
    cube_guess: 0x54a1_b000,
    cube_correction: [0.66666675, 0.55553067, 0.49377653, 0.45938808, 0.43059677],
};

#[inline(always)]
fn correct<R: Real, const N: usize>(guess: R, residual: R, correction: &[f32; N]) -> R {
    (guess * residual).mul_add(polynomial(residual, correction), guess)
}

/// `1 / √x` for a positive normal number, with a relative error below 1.5e-7.
#[inline(always)]
pub(crate) fn inverse_sqrt<R: Real>(x: R) -> R {
    let guess = x.map_bits(1, -1, ROOTS.square_guess);
    correct(guess, (x * guess).mul_add(-guess, 1.0), &ROOTS.square_correction)
}

/// `∛x` for a positive normal number, with a relative error below 1.5e-7.
#[inline(always)]
pub(crate) fn cube_root<R: Real>(x: R) -> R {
    let inverse = x.map_bits(16, -(1 << 16) / 3, ROOTS.cube_guess);
    let guess = x * inverse * inverse;
    correct(guess, guess.mul_add(-inverse, 1.0), &ROOTS.cube_correction)
}

#[cfg(test)]
mod tests {
    use super::super::worst_error;
    use super::{cube_root, inverse_sqrt};

    #[test]
    fn roots_are_accurate_over_all_normal_numbers() {
        let all = f32::MIN_POSITIVE..f32::MAX;
        assert!(worst_error(all.clone(), 1009, inverse_sqrt, |x| x.sqrt().recip()) < 1.5e-7);
        assert!(worst_error(all, 1009, cube_root, f64::cbrt) < 1.5e-7);
    }
}
