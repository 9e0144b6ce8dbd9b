//! A decoder's pictures on the GPU, and the launch of `kernels/surface.cu`.

#![allow(unsafe_code)]

use std::ffi::c_void;

use bytemuck::{Pod, Zeroable};

use super::array::FLOAT_REACH;
use super::{ArrayPicture, ArrayPlane, Channels, DevicePicture, Element};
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
    step: i64,
    stride: i64,
    to_pitch: u32,
    width: u32,
    height: u32,
    unused: u32,
}
crate::cuda::mirror!(Plane, "surface.cu", "Plane": from, to, step, stride, to_pitch, width, height);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Arguments {
    planes: [Plane; 3],
    flag: u64,
    element: u32,
    shift: u32,
    peak: f32,
    reach: f32,
}
crate::cuda::mirror!(Arguments, "surface.cu", "Arguments": planes, flag, element, shift, peak, reach);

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
        let (format, element) = (self.format(), Element::of_surface(self.format()));
        let planes = sources.map(|(address, step)| ArrayPlane {
            address,
            step: step as isize * element.bytes() as isize,
            stride: from_pitch as isize,
        });
        // SAFETY: the caller vouches for the memory, and whole numbers set no flag.
        unsafe {
            let array = ArrayPicture::on_device(format, element, &planes[..format.planes()])?;
            self.queue_gather(&array, channels, 0, stream)
        }
    }

    /// Queues the filling of `channels`. A float that is out of reach sets the word at `flag`.
    ///
    /// # Safety
    /// The context must be current, and the array on it and of this format. The array, the picture,
    /// the word and the stream must be valid until the stream has run.
    pub(super) unsafe fn queue_gather(
        &self,
        array: &ArrayPicture,
        channels: Channels,
        flag: u64,
        stream: RawStream,
    ) -> Result<()> {
        let format = self.format();
        let mut arguments = Arguments {
            planes: Zeroable::zeroed(),
            flag,
            element: array.element as u32,
            shift: array.shift(),
            peak: format.peak().into(),
            reach: FLOAT_REACH,
        };
        for plane in channels.planes(format) {
            let ArrayPlane { address: from, step, stride } = array.planes[plane];
            let (to, (width, height)) = (self.address(plane), format.plane_size(plane));
            let [to_pitch, width, height] = [self.pitch(plane), width, height].map(|n| n as u32);
            let (step, stride) = (step as i64, stride as i64);
            arguments.planes[plane] =
                Plane { from, to, step, stride, to_pitch, width, height, unused: 0 };
        }
        let grid = [
            format.width().div_ceil(RUN * BLOCK[0]),
            format.height().div_ceil(BLOCK[1]),
            channels.planes(format).end,
        ];
        let name = match (array.element.is_float(), format.sample_bytes()) {
            (false, 1) => "gather_u8",
            (false, _) => "gather_u16",
            (true, 1) => "gather_floats_u8",
            (true, _) => "gather_floats_u16",
        };
        // SAFETY: the caller vouches for the memory, and the kernel writes within the pitch.
        unsafe { Kernel::load(self.gpu(), PTX, name)?.launch(stream, grid, BLOCK, &arguments) }
    }
}
