//! The C functions are in the `vmaf` crate. Linking them from here lets the libraries and the
//! command share one build of it.

extern crate vmaf;
