//! The version that clients check.

use std::ffi::c_char;

use crate::report::LIBVMAF_VERSION;

/// The version of libvmaf's interface, such as "3.2.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_version() -> *const c_char {
    LIBVMAF_VERSION.as_ptr()
}
