//! libvmaf's C interface: each function checks its arguments, converts them and calls the Rust API.
//!
//! The documentation of the items here becomes that of the C headers. Their one safety rule is C's
//! own: each pointer is NULL or valid for what the header says is done with it.

#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

mod arguments;
mod backend;
mod colour;
mod context;
mod convert;
mod cuda;
mod dictionary;
mod log;
mod model;
mod picture;
mod scores;
mod version;
mod wrap;
