//! The CUDA part of the C interface, driven as FFmpeg's `libvmaf_cuda` filter drives it.

use std::ffi::{c_int, c_uint};
use std::ptr::null_mut;

use cudarc::driver::sys::CUmemorytype;
use vmaf::{DevicePicture, Gpu, Picture, Scorer};

use super::super::gpu::{copy_plane, fill};
use super::{CPicture, Context, Handle, pixel_format};

#[repr(C)]
struct CudaConfiguration {
    context: Handle,
}

#[repr(C)]
struct PoolConfiguration {
    width: c_uint,
    height: c_uint,
    depth: c_uint,
    layout: c_int,
    method: c_int,
}

const ON_DEVICE: c_int = 1;

impl Context<'_> {
    pub fn use_gpu(&mut self, gpu: &Gpu) {
        let (mut state, settings) = (null_mut(), CudaConfiguration { context: gpu.context() });
        call!(self.library, vmaf_cuda_state_init(&mut state => *mut Handle, settings => CudaConfiguration));
        call!(self.library, vmaf_cuda_import_state(self.handle => Handle, state => Handle));
    }
}

/// Frames on the device, as a decoder leaves them.
pub struct DeviceFrames {
    surfaces: Vec<[DevicePicture; 2]>,
}

impl DeviceFrames {
    pub fn new(gpu: &Gpu, context: &mut Context, frames: &[[Picture; 2]]) -> Self {
        let format = frames[0][0].format();
        let pool = PoolConfiguration {
            width: format.width() as _,
            height: format.height() as _,
            depth: format.depth(),
            layout: pixel_format(format.layout()),
            method: ON_DEVICE,
        };
        call!(context.library, vmaf_cuda_preallocate_pictures(
            context.handle => Handle, pool => PoolConfiguration
        ));
        let mut allocator = Scorer::builder().gpu(gpu.clone()).build().unwrap();
        let mut upload = |source: &Picture| {
            let surface = allocator.device_picture(format).unwrap();
            fill(gpu, &surface, source, format.planes());
            surface
        };
        let surfaces = frames.iter().map(|pair| pair.each_ref().map(&mut upload)).collect();
        Self { surfaces }
    }

    /// The GPU's context must be current.
    pub fn push(&self, context: &mut Context, frame: usize) {
        let copy = |context: &Context, surface: &DevicePicture| {
            let (format, mut picture) = (surface.format(), CPicture::default());
            call!(context.library, vmaf_cuda_fetch_preallocated_picture(
                context.handle => Handle, &mut picture => *mut CPicture
            ));
            for plane in 0..format.planes() {
                let from = (surface.address(plane), surface.pitch(plane));
                let to = (picture.data[plane] as u64, picture.stride[plane]);
                // SAFETY: both pictures have this format, and the context is current.
                unsafe { copy_plane(format, plane, CUmemorytype::CU_MEMORYTYPE_DEVICE, from, to) };
            }
            picture
        };
        context.submit(self.surfaces[frame].each_ref().map(|surface| copy(context, surface)));
    }
}
