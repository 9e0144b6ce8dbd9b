//! Floating-point planes and their separable convolution.
//!
//! [`Filter::convolve`] is the definition. [`Convolution`] streams the same bits a row at a time,
//! and a kernel that fuses stages builds on its parts: [`Ring`], [`Line`] and [`Filter::apply`].

mod arithmetic;
mod filter;
mod plane;
mod stream;

pub(crate) use arithmetic::{Arithmetic, Scalar};
pub(crate) use filter::{Filter, Summation};
pub(crate) use plane::{Image, Levels, padded};
pub(crate) use stream::{Convolution, Line, Ring};
