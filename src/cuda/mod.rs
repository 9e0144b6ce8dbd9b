//! The CUDA driver, behind guards that release what they hold.
//!
//! The driver is loaded at run time. The context may be the caller's, so it is made current only
//! for the span of a [`Gpu::enter`] guard, and is never destroyed.

#![allow(unsafe_code)]

mod batch;
mod context;
mod driver;
mod kernel;
mod memory;
mod stream;

pub(crate) use batch::{MAX_BATCH, Planes, Slots};
pub use context::Gpu;
pub(crate) use driver::{Signature, check, load_driver};
pub(crate) use kernel::Kernel;
pub(crate) use memory::{DeviceBuffer, PinnedBuffer};
pub(crate) use stream::{Event, RawStream, Rows, Stream, copy_2d};

/// Calls a driver function, and gives its `CUresult`.
macro_rules! status {
    (@inferred $argument:expr) => { _ };
    ($function:ident($($argument:expr),* $(,)?)) => {{
        use cudarc::driver::sys;
        static FOUND: std::sync::OnceLock<Option<unsafe extern "C" fn()>> = std::sync::OnceLock::new();
        let model: unsafe fn($($crate::cuda::status!(@inferred $argument)),*) -> _ = sys::$function;
        match $crate::cuda::Signature::resolve(model, stringify!($function), &FOUND) {
            Some(function) => function($($argument),*),
            None => sys::CUresult::CUDA_ERROR_NOT_FOUND,
        }
    }};
}

/// Calls a driver function, and names it in the error.
macro_rules! call {
    ($function:ident $arguments:tt) => {
        $crate::cuda::check(stringify!($function), $crate::cuda::status!($function $arguments))
    };
}
pub(crate) use {call, status};

/// Tests that a struct has the layout of a kernel's, which the `LAYOUT` line in that file pins.
/// Fields go by the kernel's names, with the host's after `=` where they differ.
macro_rules! mirror {
    (@place $value:ident $name:ident) => { &raw const $value.$name };
    (@place $value:ident $name:ident $($path:tt)+) => { &raw const $value.$($path)+ };
    ($type:ident, $file:literal, $twin:literal:
        $($name:ident $(= $field:ident $([$index:literal])? $(.$inner:ident)?)?),+) => {
        #[test]
        #[allow(non_snake_case)]
        fn $type() {
            let value: $type = bytemuck::Zeroable::zeroed();
            let mut line = format!("LAYOUT({}, {},", $twin, size_of::<$type>());
            $(
                let place = $crate::cuda::mirror!(@place value $name $($field $([$index])? $(.$inner)?)?);
                line += &format!(" AT({}, {})", stringify!($name), place.addr() - (&raw const value).addr());
            )+
            let source = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $file));
            let source = source.split_whitespace().collect::<Vec<_>>().join(" ");
            assert!(source.contains(&format!("{line});")), "{} lacks {line});", $file);
        }
    };
}
pub(crate) use mirror;
