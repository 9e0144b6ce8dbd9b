//! Floating-point planes and their separable convolution.
//!
//! [`Filter::convolve`] is the definition. [`Convolution`] streams the same bits a row at a time,
//! and a kernel that fuses stages builds on its parts: [`Ring`], [`Line`] and [`Filter::apply`].

mod filter;
mod gaussian;
mod plane;
mod resample;
mod stream;
mod sums;

pub(crate) use filter::Filter;
pub(crate) use gaussian::KernelScale;
pub(crate) use plane::{Image, Levels, padded};
pub use resample::Resampling;
pub(crate) use resample::{Prescale, Resampler};
pub(crate) use stream::{Convolution, Line, Ring};
pub(crate) use sums::RowSums;
