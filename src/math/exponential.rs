//! Logarithms and powers.

use std::f32::consts::SQRT_2;

use super::{Real, polynomial};

/// The minimax fit of `log2(1 + x) / x`, where `1 + x` is from √½ to √2.
const LOG2: [f32; 9] = [
    std::f32::consts::LOG2_E,
    -0.7213472,
    0.4809087,
    -0.3607148,
    0.28797537,
    -0.23871718,
    0.21495815,
    -0.2086134,
    0.1295066,
];

/// The minimax fit of `2^x` from -½ to ½.
const EXP2: [f32; 7] =
    [1.0, std::f32::consts::LN_2, 0.24022648, 0.055503596, 0.009618499, 0.001339097, 0.0001532931];

/// Adding this rounds a small number to an integer, which then stands in the lowest bits.
const ROUNDER: f32 = (3 << 22) as f32;
const BIAS: u32 = 127;

/// The logarithm of a normal number from 0 to 1e38, with a relative error below 2e-7.
#[inline(always)]
fn log2<R: Real>(x: R) -> R {
    let centred = x * SQRT_2;
    let exponent = centred.map_bits(23, 1, ROUNDER.to_bits() - BIAS) - ROUNDER;
    let rest = x.mul_add(centred.map_bits(23, -1 << 23, (2 * BIAS) << 23), -1.0);
    rest.mul_add(polynomial(rest, &LOG2), exponent)
}

/// `2^x` with a relative error below 3e-7. It underflows gradually, and overflows to infinity.
#[inline(always)]
fn exp2<R: Real>(x: R) -> R {
    // The scale comes in two equal factors, each of which is a normal number.
    let x = x.max(-250.0).min(250.0);
    let half = x.mul_add(0.5, ROUNDER);
    let scale = half.map_bits(0, 1 << 23, BIAS << 23);
    let root = polynomial(x.mul_add(0.5, -(half - ROUNDER)), &EXP2) * scale;
    root * root
}

/// `x^exponent`, for `x` from 0 to 1e38 and an exponent from 1 up.
#[inline(always)]
pub(crate) fn power<R: Real>(x: R, exponent: f32) -> R {
    let positive = x.at_least(f32::MIN_POSITIVE);
    // Underflow is slow on many processors, so the lanes that are dropped take a harmless value.
    let powers = exp2(log2(R::select(positive, x, x.constant(1.0))) * exponent);
    R::select(positive, powers, x.constant(0.0))
}

#[cfg(test)]
mod tests {
    use super::super::worst_error;
    use super::{exp2, log2, power};

    #[test]
    fn logarithms_and_exponentials_are_accurate() {
        assert!(worst_error(f32::MIN_POSITIVE..1e38, 1009, log2, f64::log2) < 2e-7);
        assert!(worst_error(1e-9..127.0, 1009, exp2, f64::exp2) < 3e-7);
        assert!(worst_error(1e-9..126.0, 1009, |x| exp2(-x), |x| (-x).exp2()) < 3e-7);
        assert_eq!([log2(1.0), log2(0.25), exp2(0.0)], [0.0, -2.0, 1.0]);
    }

    #[test]
    fn powers_cover_zero_underflow_and_overflow() {
        assert!(worst_error(1e-6..1e4, 1009, |x| power(x, 2.5), |x| x.powf(2.5)) < 4e-6);
        let edges = [0.0, 1e-3, 1.0 / 128.0, 100.0].map(|x| power(x, 20.0));
        assert_eq!(edges, [0.0, 0.0, f32::from_bits(1 << 9), f32::INFINITY]);
    }
}
