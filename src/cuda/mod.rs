//! The CUDA driver, behind guards that release what they hold.
//!
//! The driver is loaded at run time. The context may be the caller's, so it is made current only
//! for the span of a [`Gpu::enter`] guard, and is never destroyed.

#![allow(unsafe_code)]

mod batch;
mod context;
mod kernel;
mod memory;
mod stream;

pub(crate) use batch::{MAX_BATCH, Planes, Slots};
pub use context::Gpu;
pub(crate) use context::check;
#[cfg(feature = "capi")]
pub(crate) use context::load_driver;
pub(crate) use kernel::Kernel;
pub(crate) use memory::{DeviceBuffer, PinnedBuffer};
pub(crate) use stream::{Rows, Stream, copy_2d};

/// Calls a driver function, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::check(
            stringify!($function),
            cudarc::driver::sys::$function($($argument),*),
        )
    };
}
pub(crate) use call;
