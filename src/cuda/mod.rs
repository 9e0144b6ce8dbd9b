//! The CUDA driver, behind guards that release what they hold.
//!
//! The driver is loaded at run time. The context may be the caller's, so it is made current only
//! for the span of a [`Gpu::enter`] guard, and is never destroyed.

#![allow(unsafe_code)]

mod batch;
mod context;
mod kernel;
mod memory;
mod picture;
mod stream;

pub(crate) use batch::{Batch, MAX_BATCH, Planes, Slots};
pub use context::Gpu;
#[cfg(feature = "capi")]
pub(crate) use context::load_driver;
pub(crate) use kernel::Kernel;
pub(crate) use memory::{DeviceBuffer, PinnedBuffer};
pub use picture::DevicePicture;
pub(crate) use picture::{ChromaMarks, DevicePool};
pub(crate) use stream::Stream;

/// Calls a driver function, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::context::check(
            stringify!($function),
            cudarc::driver::sys::$function($($argument),*),
        )
    };
}
use call;
