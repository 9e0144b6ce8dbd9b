//! Netflix's VMAF video quality metric, on SIMD and CUDA.

mod model;

pub use model::{Model, ModelError};
