//! One formula for a value and for a vector of them.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::simd::*;

/// Correctly rounded operations, which give the same bits on [`Scalar`] and on any vector token.
pub(crate) trait Arithmetic: Copy {
    type Value: Copy
        + Add<Output = Self::Value>
        + Sub<Output = Self::Value>
        + Mul<Output = Self::Value>
        + Div<Output = Self::Value>
        + Neg<Output = Self::Value>;

    fn constant(self, value: f32) -> Self::Value;

    /// `a * b + c`, rounded once.
    fn fused(self, a: Self::Value, b: Self::Value, c: Self::Value) -> Self::Value;
}

/// Arithmetic on one `f32`.
#[derive(Clone, Copy)]
pub(crate) struct Scalar;

impl Arithmetic for Scalar {
    type Value = f32;

    #[inline(always)]
    fn constant(self, value: f32) -> f32 {
        value
    }

    #[inline(always)]
    fn fused(self, a: f32, b: f32, c: f32) -> f32 {
        a.mul_add(b, c)
    }
}

impl<S: Vector> Arithmetic for S {
    type Value = S::f32s;

    #[inline(always)]
    fn constant(self, value: f32) -> S::f32s {
        S::f32s::splat(self, value)
    }

    #[inline(always)]
    fn fused(self, a: S::f32s, b: S::f32s, c: S::f32s) -> S::f32s {
        a.mul_add_precise(b, c)
    }
}
