//! Floating-point arithmetic with the same bits on every back end.
//!
//! A formula is written once, over [`Real`], and serves one `f32` as well as [`Floats`]. It uses
//! only correctly rounded operations, so the functions here stand in for those of the C library.
//! `kernels/math.cuh` is their form on the GPU.

mod exponential;
mod floats;
mod real;
mod roots;

pub(crate) use exponential::power;
pub(crate) use floats::Floats;
pub(crate) use real::{Real, floor_power, polynomial};
#[cfg(feature = "cuda")]
pub(crate) use roots::{ROOTS, Roots};
pub(crate) use roots::{cube_root, inverse_sqrt};

/// The largest error of `ours` relative to `exact`, on every `step`th number of a range.
#[cfg(test)]
pub(crate) fn worst_error(
    range: std::ops::Range<f32>,
    step: usize,
    ours: impl Fn(f32) -> f32,
    exact: impl Fn(f64) -> f64,
) -> f64 {
    let numbers = (range.start.to_bits()..range.end.to_bits()).step_by(step).map(f32::from_bits);
    let errors = numbers.map(|x| (f64::from(ours(x)) / exact(x.into()) - 1.0).abs());
    errors.max_by(f64::total_cmp).expect("the range holds a number")
}
