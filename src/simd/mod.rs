//! Instruction sets, and the vector operations that `fearless_simd` lacks.
//!
//! A kernel is one function, generic over [`Vector`]. Each file here adds a family of operations,
//! with its x86 and Arm forms side by side.

#![allow(unsafe_code)]

mod cache;
mod compact;
mod convert;
mod dots;
mod isa;
mod memory;
mod multiply;
mod order;
mod shuffle;

pub(crate) use cache::{hand_over, prefetch, prefetch_near};
pub(crate) use compact::Selection;
pub(crate) use dots::{Dots, Plain, extended};
pub(crate) use fearless_simd::prelude::*;
pub(crate) use fearless_simd_macros::simd;
pub use isa::Isa;
pub(crate) use isa::VectorTask;
pub(crate) use memory::{first_columns, load, store};
pub(crate) use multiply::{odd, pair};
pub(crate) use order::{align_spills, shift_counts};

/// An instruction set with everything that the kernels need.
pub(crate) trait Vector:
    Simd
    + compact::Compact
    + convert::Convert
    + memory::Fetch
    + multiply::Multiply
    + order::Order
    + shuffle::Shuffle
{
    /// Whether `fused_mul_add` is one instruction. Otherwise it takes dozens.
    const FUSES: bool = true;
}

#[cfg(target_arch = "x86_64")]
impl Vector for fearless_simd::Sse2 {
    const FUSES: bool = false;
}
#[cfg(target_arch = "x86_64")]
impl Vector for fearless_simd::Avx2 {}
#[cfg(target_arch = "x86_64")]
impl Vector for fearless_simd::Avx512 {}
#[cfg(target_arch = "aarch64")]
impl Vector for fearless_simd::Neon {}

/// An array of `$value` for each `$index`. A loop might not be unrolled, nor a closure inlined.
macro_rules! each {
    ($index:ident in $($number:literal),+ => $value:expr) => {
        [$({
            let $index: usize = $number;
            $value
        }),+]
    };
}
pub(crate) use each;
