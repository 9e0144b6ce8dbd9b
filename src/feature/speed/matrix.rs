//! Rows of a fixed length, which the compiler vectorises by itself.

use std::ops::{Add, Deref, DerefMut, Div, Mul, Sub};

use super::ORDER;

/// The length of a row: the order, rounded up to whole vectors.
pub(super) const LANES: usize = 32;

/// An eigenvalue or a pivot below this counts as zero.
pub(super) const NEGLIGIBLE: f64 = 1e-6;

/// Its operators work on each element.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Row([f32; LANES]);

pub(super) type Matrix = [Row; ORDER];

impl Row {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    /// The sum of `matrix[i] * self[i]`, from row `first` on.
    #[inline(always)]
    pub fn times(&self, matrix: &Matrix, first: usize) -> Self {
        let mut sum = Self::ZERO;
        for i in first..ORDER {
            sum = sum + matrix[i] * self[i];
        }
        sum
    }

    /// The inner product, from element `first` on.
    #[inline(always)]
    pub fn dot(&self, other: &Self, first: usize) -> f32 {
        (first..ORDER).fold(0.0, |sum, i| sum + self[i] * other[i])
    }

    /// The length, from element `first` on.
    #[inline(always)]
    pub fn norm(&self, first: usize) -> f32 {
        self.dot(self, first).sqrt()
    }
}

impl Deref for Row {
    type Target = [f32; LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Row {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

macro_rules! operator {
    ($($trait:ident $method:ident),+) => {$(
        impl $trait for Row {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for i in 0..LANES {
                    self[i] = self[i].$method(other[i]);
                }
                self
            }
        }

        impl $trait<f32> for Row {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(Self::splat(other))
            }
        }
    )+};
}

operator!(Add add, Sub sub, Mul mul, Div div);
