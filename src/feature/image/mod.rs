//! Floating-point planes and their separable convolution.
//!
//! [`Filter::convolve`] is the definition. [`Convolution`] streams the same bits a row at a time,
//! and a kernel that fuses stages builds on its parts: [`Ring`], [`Line`] and [`Filter::apply`].

mod arithmetic;
mod filter;
mod gaussian;
mod plane;
mod resample;
mod stream;

pub(crate) use arithmetic::{Arithmetic, Scalar};
pub(crate) use filter::{Filter, Summation};
pub(crate) use gaussian::KernelScale;
pub(crate) use plane::{Image, Levels, padded};
pub use resample::Resampling;
pub(crate) use resample::{Prescale, Resampler};
pub(crate) use stream::{Convolution, Line, Ring};
