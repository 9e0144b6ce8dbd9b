//! A decoder's pictures on the GPU, and the launch of `kernels/surface.cu`.

#![allow(unsafe_code)]

use std::ffi::c_void;

use bytemuck::{Pod, Zeroable};

use super::{Channels, DevicePicture};
use crate::cuda::{Kernel, RawStream};
use crate::{Error, Result};

const PTX: &str = include_str!("../../kernels/surface.ptx");
/// The threads of a block, each with a run of four samples.
const BLOCK: [usize; 2] = [32, 8];
const RUN: usize = 4;

/// NV12, P010 or P016 in device memory, laid out as a [`SemiPlanarRef`](crate::SemiPlanarRef) is.
///
/// ```no_run
/// use vmaf::{Format, Gpu, Layout, Scorer, Surface};
///
/// # let (address, pitch, stream) = (0, 2048, std::ptr::null_mut());
/// let mut scorer = Scorer::builder().gpu(Gpu::open(0)?).build()?;
/// let mut picture = scorer.device_picture(Format::new(1920, 1080, 8, Layout::Yuv420)?)?;
/// let nv12 = Surface { luma: address, chroma: address + 1088 * pitch as u64, pitch };
/// // SAFETY: the decoder keeps the surface mapped until `stream` has run.
/// unsafe { picture.copy_from_surface(nv12, stream) }?;
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    /// The `CUdeviceptr` of luma.
    pub luma: u64,
    /// The `CUdeviceptr` of the plane in which Cb and Cr take turns. 4:0:0 does not read it.
    pub chroma: u64,
    /// The distance between the rows of either plane, in bytes.
    pub pitch: usize,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Plane {
    from: u64,
    to: u64,
    to_pitch: u32,
    step: u32,
    width: u32,
    height: u32,
}
crate::cuda::mirror!(Plane, "surface.cu", "Plane": from, to, to_pitch, step, width, height);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Arguments {
    planes: [Plane; 3],
    from_pitch: u32,
    shift: u32,
}
crate::cuda::mirror!(Arguments, "surface.cu", "Arguments": planes, from_pitch, shift);

impl DevicePicture {
    /// Queues a copy of `surface` on the caller's `CUstream`, which may be null, and returns at
    /// once. The picture can be submitted right away: scoring is ordered after the copy.
    ///
    /// # Safety
    /// `stream` must be of this picture's context, and `surface` must hold a picture of this
    /// format until the stream has run.
    pub unsafe fn copy_from_surface(
        &mut self,
        surface: Surface,
        stream: *mut c_void,
    ) -> Result<()> {
        let (format, Surface { luma, chroma, pitch }) = (self.format(), surface);
        let (bytes, longest) =
            (format.sample_bytes(), format.width().max(2 * format.plane_size(1).0));
        let is_aligned = (luma | chroma | pitch as u64).is_multiple_of(bytes as u64);
        let from_pitch =
            u32::try_from(pitch).ok().filter(|_| is_aligned && pitch >= longest * bytes);
        let from_pitch = from_pitch
            .ok_or_else(|| Error::InvalidPicture(format!("{surface:x?} cannot hold {format}")))?;

        let sources = [(luma, 1), (chroma, 2), (chroma.wrapping_add(bytes as u64), 2)];
        let (_current, stream) = (self.gpu().enter()?, RawStream(stream.cast()));
        // SAFETY: the caller vouches for the stream and the surface, and whatever uses the picture
        // next waits for the copy.
        unsafe {
            self.fill_on(stream, || self.queue_split(sources, from_pitch, Channels::ALL, stream))
        }
    }

    /// Queues the filling of `channels`, from samples that lie in the upper bits of their words.
    /// Each source is a plane's address, and the distance between its samples.
    ///
    /// # Safety
    /// The context must be current. The sources must hold this format's planes, and they, the
    /// picture and the stream must be valid until the stream has run.
    pub(crate) unsafe fn queue_split(
        &self,
        sources: [(u64, u32); 3],
        from_pitch: u32,
        channels: Channels,
        stream: RawStream,
    ) -> Result<()> {
        let (format, bytes) = (self.format(), self.format().sample_bytes());
        let shift = 8 * bytes as u32 - format.depth();
        let mut arguments = Arguments { from_pitch, shift, ..Zeroable::zeroed() };
        for plane in channels.planes(format) {
            let ((from, step), (width, height)) = (sources[plane], format.plane_size(plane));
            let [to_pitch, width, height] = [self.pitch(plane), width, height].map(|n| n as u32);
            arguments.planes[plane] =
                Plane { from, to: self.address(plane), to_pitch, step, width, height };
        }
        let grid = [
            format.width().div_ceil(RUN * BLOCK[0]),
            format.height().div_ceil(BLOCK[1]),
            channels.planes(format).end,
        ];
        let kernel =
            Kernel::load(self.gpu(), PTX, if bytes == 1 { "split_u8" } else { "split_u16" })?;
        // SAFETY: the caller vouches for the memory, and the kernel writes within the pitch.
        unsafe { kernel.launch(stream, grid, BLOCK, &arguments) }
    }
}
