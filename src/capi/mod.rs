//! libvmaf's C interface: each function checks its arguments, converts them and calls the Rust API.
//!
//! The documentation of the items here becomes that of the C headers. Their one safety rule is C's
//! own: each pointer is NULL or valid for what the header says is done with it.

#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

mod arguments;
mod backend;
mod context;
mod cuda;
mod dictionary;
mod log;
mod model;
mod picture;
mod scores;

/// The version of libvmaf's interface, such as "3.2.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_version() -> *const std::ffi::c_char {
    crate::report::LIBVMAF_VERSION.as_ptr()
}
