//! Netflix's VMAF video quality metric, on SIMD and CUDA.
