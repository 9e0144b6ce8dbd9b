//! What one number and a vector of them have in common.

use std::ops::{Add, BitAnd, Div, Mul, Neg, Sub};

/// The bits of an `f32` that hold its exponent, and those that hold its fraction.
const EXPONENT: u32 = 0x7f80_0000;
const FRACTION: u32 = 0x007f_ffff;

/// Lets an operand be a value or a constant.
pub(crate) trait Accepts<T> {
    /// `operand` as a value of the same kind as `self`.
    fn accept(self, operand: T) -> Self;
}

/// One `f32`, or one in each lane. Every operation gives the same bits on both, except on NaN.
pub(crate) trait Real:
    Copy
    + Accepts<Self>
    + Accepts<f32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    /// The result of a comparison.
    type Mask: Copy + BitAnd<Output = Self::Mask>;

    /// `self * factor + addend`, rounded once.
    fn mul_add<A, B>(self, factor: A, addend: B) -> Self
    where
        Self: Accepts<A> + Accepts<B>;

    fn sqrt(self) -> Self;

    fn abs(self) -> Self;

    /// The sign of a zero that meets the other zero is unspecified, as in [`Real::max`].
    fn min<A>(self, other: A) -> Self
    where
        Self: Accepts<A>;

    fn max<A>(self, other: A) -> Self
    where
        Self: Accepts<A>;

    fn above<A>(self, other: A) -> Self::Mask
    where
        Self: Accepts<A>;

    fn at_least<A>(self, other: A) -> Self::Mask
    where
        Self: Accepts<A>;

    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;

    /// The number whose bits are `(bits >> shift) * factor + offset`, wrapping.
    fn map_bits(self, shift: u32, factor: i32, offset: u32) -> Self;

    /// The number whose bits are `bits & keep | set`.
    fn mask_bits(self, keep: u32, set: u32) -> Self;

    /// Its bits, read as an integer and rounded. That is nearly an affine function of its logarithm.
    fn bits_as_number(self) -> Self;

    /// The entry that the lowest three bits of the biased exponent choose.
    fn by_exponent(self, table: &[f32; 8]) -> Self;

    /// A constant of the same kind as `self`.
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        self.accept(value)
    }

    /// The significand of a normal number, from 1 up to 2.
    #[inline(always)]
    fn significand(self) -> Self {
        self.mask_bits(FRACTION, 1f32.to_bits())
    }
}

impl Accepts<f32> for f32 {
    #[inline(always)]
    fn accept(self, operand: f32) -> f32 {
        operand
    }
}

impl Real for f32 {
    type Mask = bool;

    #[inline(always)]
    fn mul_add<A, B>(self, factor: A, addend: B) -> f32
    where
        f32: Accepts<A> + Accepts<B>,
    {
        f32::mul_add(self, self.accept(factor), self.accept(addend))
    }

    #[inline(always)]
    fn sqrt(self) -> f32 {
        f32::sqrt(self)
    }

    #[inline(always)]
    fn abs(self) -> f32 {
        f32::abs(self)
    }

    #[inline(always)]
    fn min<A>(self, other: A) -> f32
    where
        f32: Accepts<A>,
    {
        f32::min(self, self.accept(other))
    }

    #[inline(always)]
    fn max<A>(self, other: A) -> f32
    where
        f32: Accepts<A>,
    {
        f32::max(self, self.accept(other))
    }

    #[inline(always)]
    fn above<A>(self, other: A) -> bool
    where
        f32: Accepts<A>,
    {
        self > self.accept(other)
    }

    #[inline(always)]
    fn at_least<A>(self, other: A) -> bool
    where
        f32: Accepts<A>,
    {
        self >= self.accept(other)
    }

    #[inline(always)]
    fn select(mask: bool, if_true: f32, if_false: f32) -> f32 {
        if mask { if_true } else { if_false }
    }

    #[inline(always)]
    fn map_bits(self, shift: u32, factor: i32, offset: u32) -> f32 {
        f32::from_bits((self.to_bits() >> shift).wrapping_mul(factor as u32).wrapping_add(offset))
    }

    #[inline(always)]
    fn mask_bits(self, keep: u32, set: u32) -> f32 {
        f32::from_bits(self.to_bits() & keep | set)
    }

    #[inline(always)]
    fn bits_as_number(self) -> f32 {
        self.to_bits().cast_signed() as f32
    }

    #[inline(always)]
    fn by_exponent(self, table: &[f32; 8]) -> f32 {
        table[(self.to_bits() >> 23) as usize % 8]
    }
}

/// The polynomial with these coefficients, the constant one first.
#[inline(always)]
pub(crate) fn polynomial<R: Real, const N: usize>(x: R, coefficients: &[f32; N]) -> R {
    let mut sum = x.constant(coefficients[N - 1]);
    for step in 2..=N {
        sum = sum.mul_add(x, coefficients[N - step]);
    }
    sum
}

/// The largest power of two that does not exceed `total`, or zero.
///
/// libvmaf adds long runs of terms to one `float`, which rounds each to the last place of the
/// total, and its scores drift with that. A partial sum that starts from this power rounds its
/// terms alike, so lanes can work side by side and still follow the drift.
#[inline(always)]
pub(crate) fn floor_power(total: f32) -> f32 {
    total.mask_bits(EXPONENT, 0)
}
