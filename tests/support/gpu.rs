//! The GPU for tests.

use std::io::Write;
use std::ptr::null_mut;
use std::sync::LazyLock;

use cudarc::driver::sys;
use vmaf::{DevicePicture, Format, Gpu, Picture};

/// The first GPU. Without one the test says that it is skipped, or fails if `VMAF_REQUIRE_GPU` is set.
pub fn gpu_or_skip() -> Option<Gpu> {
    static GPU: LazyLock<vmaf::Result<Gpu>> = LazyLock::new(|| Gpu::open(0));
    if let Err(error) = &*GPU {
        assert!(std::env::var_os("VMAF_REQUIRE_GPU").is_none(), "{error}");
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        // The harness hides what `eprintln!` prints in a test that passes.
        let _ = writeln!(std::io::stderr(), "skipped on the GPU: {test}: {error}");
    }
    GPU.clone().ok()
}

/// Runs driver calls within the GPU's context.
pub fn in_context<T>(gpu: &Gpu, calls: impl FnOnce() -> T) -> T {
    // SAFETY: `gpu` keeps the context valid.
    unsafe { sys::cuCtxPushCurrent_v2(gpu.context().cast()) }.result().unwrap();
    let result = calls();
    // SAFETY: this balances the push.
    unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) }.result().unwrap();
    result
}

/// Copies a plane of `format` on the default stream, as FFmpeg does. Each side is an address and
/// a pitch, and `source` says which memory the first is in.
///
/// # Safety
/// Both sides must hold the plane, and a context must be current.
pub unsafe fn copy_plane(
    format: Format,
    plane: usize,
    source: sys::CUmemorytype,
    from: (u64, usize),
    to: (u64, usize),
) {
    let (width, height) = format.plane_size(plane);
    let copy = sys::CUDA_MEMCPY2D {
        srcXInBytes: 0,
        srcY: 0,
        srcMemoryType: source,
        srcHost: from.0 as *const _,
        srcDevice: from.0,
        srcArray: null_mut(),
        srcPitch: from.1,
        dstXInBytes: 0,
        dstY: 0,
        dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_DEVICE,
        dstHost: null_mut(),
        dstDevice: to.0,
        dstArray: null_mut(),
        dstPitch: to.1,
        WidthInBytes: width * format.sample_bytes(),
        Height: height,
    };
    // SAFETY: the caller vouches for both sides.
    unsafe { sys::cuMemcpy2D_v2(&copy) }.result().unwrap();
}

/// Copies the first `planes` planes of `source` to the device.
pub fn fill(gpu: &Gpu, target: &DevicePicture, source: &Picture, planes: usize) {
    assert_eq!(target.format(), source.format());
    in_context(gpu, || {
        for plane in 0..planes.min(source.format().planes()) {
            let rows = super::byte_rows(source, plane);
            let row = |y: usize| rows[y].as_ptr() as u64;
            let (from, to) = (
                (row(0), (row(1) - row(0)) as usize),
                (target.address(plane), target.pitch(plane)),
            );
            // SAFETY: both pictures have this format.
            unsafe {
                copy_plane(source.format(), plane, sys::CUmemorytype::CU_MEMORYTYPE_HOST, from, to)
            };
        }
    });
}
