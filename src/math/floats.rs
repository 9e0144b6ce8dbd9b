//! Vectors as a [`Real`].

use std::ops::{Add, BitAnd, Div, Mul, Neg, Sub};

use super::real::{Accepts, Real};
use crate::simd::*;

/// `N` vectors that take each step together, which hides the latency of a long formula.
#[derive(Clone, Copy)]
pub(crate) struct Floats<S: Vector, const N: usize = 1>(pub [S::f32s; N]);

#[derive(Clone, Copy)]
pub(crate) struct Masks<S: Vector, const N: usize>([S::mask32s; N]);

/// The array of `value` for each `i` below `N`. A closure might not be inlined.
macro_rules! each {
    ($i:ident => $value:expr) => {{
        let $i = 0;
        let mut all = [$value; N];
        #[allow(clippy::needless_range_loop, reason = "the value indexes other arrays")]
        for $i in 1..N {
            all[$i] = $value;
        }
        all
    }};
}

impl<S: Vector, const N: usize> Floats<S, N> {
    /// The number of lanes in all.
    pub const LEN: usize = N * S::f32s::LEN;

    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self([S::f32s::splat(simd, value); N])
    }

    #[inline(always)]
    pub fn load(simd: S, values: &[f32], at: usize) -> Self {
        let values = &values[at..at + Self::LEN];
        Self(each!(i => load(simd, values, i * S::f32s::LEN)))
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f32], at: usize) {
        let values = &mut values[at..at + Self::LEN];
        for i in 0..N {
            store(self.0[i], values, i * S::f32s::LEN);
        }
    }
}

impl<S: Vector> Floats<S> {
    /// The lanes from `COUNT` on, followed by the first of `next`.
    #[inline(always)]
    pub fn slide<const COUNT: usize>(self, next: Self) -> Self {
        Self([self.0[0].slide::<COUNT>(next.0[0])])
    }

    /// The even and the odd lanes of `self` followed by `next`.
    #[inline(always)]
    pub fn unzip(self, next: Self) -> [Self; 2] {
        let (even, odd) = self.0[0].deinterleave(next.0[0]);
        [Self([even]), Self([odd])]
    }
}

impl<S: Vector, const N: usize> Accepts<Self> for Floats<S, N> {
    #[inline(always)]
    fn accept(self, operand: Self) -> Self {
        operand
    }
}

impl<S: Vector, const N: usize> Accepts<f32> for Floats<S, N> {
    #[inline(always)]
    fn accept(self, operand: f32) -> Self {
        Self::splat(self.0[0].token(), operand)
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident),+) => {$(
        impl<S: Vector, const N: usize, A> $trait<A> for Floats<S, N>
        where
            Self: Accepts<A>,
        {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: A) -> Self {
                let other = self.accept(other);
                Self(each!(i => self.0[i].$method(other.0[i])))
            }
        }
    )+};
}

operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl<S: Vector, const N: usize> Neg for Floats<S, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(each!(i => -self.0[i]))
    }
}

impl<S: Vector, const N: usize> BitAnd for Masks<S, N> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(each!(i => self.0[i] & other.0[i]))
    }
}

macro_rules! binary_methods {
    ($($method:ident = $native:ident -> $output:ident $(<$($parameter:ident),+>)?;)+) => {$(
        #[inline(always)]
        fn $method<A>(self, other: A) -> $output$(<$($parameter),+>)?
        where
            Self: Accepts<A>,
        {
            let other = self.accept(other);
            $output(each!(i => self.0[i].$native(other.0[i])))
        }
    )+};
}

impl<S: Vector, const N: usize> Real for Floats<S, N> {
    type Mask = Masks<S, N>;

    binary_methods! {
        min = min -> Self;
        max = max -> Self;
        above = simd_gt -> Masks<S, N>;
        at_least = simd_ge -> Masks<S, N>;
    }

    #[inline(always)]
    fn mul_add<A, B>(self, factor: A, addend: B) -> Self
    where
        Self: Accepts<A> + Accepts<B>,
    {
        let (factor, addend) = (self.accept(factor), self.accept(addend));
        Self(each!(i => self.0[i].token().fused_mul_add(self.0[i], factor.0[i], addend.0[i])))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(each!(i => self.0[i].sqrt()))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(each!(i => self.0[i].abs()))
    }

    #[inline(always)]
    fn select(mask: Masks<S, N>, if_true: Self, if_false: Self) -> Self {
        Self(each!(i => mask.0[i].select(if_true.0[i], if_false.0[i])))
    }

    #[inline(always)]
    fn map_bits(self, shift: u32, factor: i32, offset: u32) -> Self {
        Self(
            each!(i => ((self.0[i].bitcast::<S::u32s>() >> shift) * factor as u32 + offset).bitcast()),
        )
    }

    #[inline(always)]
    fn mask_bits(self, keep: u32, set: u32) -> Self {
        Self(each!(i => (self.0[i].bitcast::<S::u32s>() & keep | set).bitcast()))
    }

    #[inline(always)]
    fn bits_as_number(self) -> Self {
        Self(each!(i => self.0[i].bitcast::<S::i32s>().to_float()))
    }

    #[inline(always)]
    fn by_exponent(self, table: &[f32; 8]) -> Self {
        Self(
            each!(i => self.0[i].token().pick_of_eight(table, self.0[i].bitcast::<S::u32s>() >> 23)),
        )
    }
}
