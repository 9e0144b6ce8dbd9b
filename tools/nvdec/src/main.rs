//! Compares `src/input/nvdec/sys.rs` with NVIDIA's headers. A difference fails the build.

#[cfg(headers)]
mod layouts;

fn main() -> Result<(), &'static str> {
    if cfg!(headers) { Ok(()) } else { Err("set NV_CODEC_HEADERS to the headers' include folder") }
}
