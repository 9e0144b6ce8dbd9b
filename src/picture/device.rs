//! Pictures in device memory.

#![allow(unsafe_code)]

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::{Channels, Colour, Format, Picture, PictureRef, PlaneLayout};
use crate::Result;
use crate::cuda::{DeviceBuffer, Event, Gpu, RawStream, Rows, Stream, call, copy_2d};
use crate::memory::{Lease, Pool};

/// The pitch that `cuMemAllocPitch` gives, and so one that `cuMemcpy2D` always takes.
const PITCH_ALIGNMENT: usize = 512;

fn arrange(format: Format) -> [PlaneLayout; 3] {
    format.arrange(|row_bytes| row_bytes.next_multiple_of(PITCH_ALIGNMENT))
}

/// A picture on the GPU, from [`Scorer::device_picture`](crate::Scorer::device_picture).
///
/// Fill it from a [`Surface`](crate::Surface), on the context's default stream, or on a stream that
/// has been waited for. Scoring is ordered after the default stream. Clones share the samples.
///
/// ```no_run
/// use vmaf::{Format, Gpu, Layout, Scorer};
///
/// let mut scorer = Scorer::builder().gpu(Gpu::open(0)?).build()?;
/// let picture = scorer.device_picture(Format::new(1920, 1080, 8, Layout::Yuv420)?)?;
/// println!("luma is at {:#x}, with rows {} bytes apart", picture.address(0), picture.pitch(0));
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone)]
pub struct DevicePicture {
    format: Format,
    memory: Arc<Lease<Memory>>,
}

struct Memory {
    buffer: DeviceBuffer,
    /// The end of the last copy into it on a stream of the caller's, if there has been one.
    filled: OnceLock<Event>,
}

impl DevicePicture {
    /// The picture's size, depth and layout.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The `CUdeviceptr` of plane 0, 1 or 2.
    pub fn address(&self, plane: usize) -> u64 {
        self.memory.buffer.address() + self.layout(plane).offset as u64
    }

    /// The distance between the rows of plane 0, 1 or 2, in bytes.
    pub fn pitch(&self, plane: usize) -> usize {
        self.layout(plane).stride
    }

    /// Fills a plane from device memory, such as a decoder's surface, on the default stream.
    ///
    /// # Safety
    /// `address` must hold the plane's rows, `pitch` bytes apart, until that stream has run.
    pub unsafe fn copy_plane_from(
        &mut self,
        plane: usize,
        address: u64,
        pitch: usize,
    ) -> Result<()> {
        let (layout, _current) = (self.layout(plane), self.gpu().enter()?);
        let from = Rows::Device { address, pitch };
        let copy = copy_2d(from, self.rows(plane), layout.row_bytes, layout.rows);
        // SAFETY: the caller vouches for the source, and the target is this picture's plane.
        unsafe { call!(cuMemcpy2DAsync_v2(&copy, std::ptr::null_mut())) }
    }

    /// Runs `queue`, which puts a write to the picture on `stream`, and notes the end of that.
    ///
    /// # Safety
    /// The stream must be valid, and the context current.
    pub(crate) unsafe fn fill_on(
        &self,
        stream: RawStream,
        queue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let filled = match self.memory.filled.get() {
            Some(event) => event,
            None => Event::new(self.gpu()).map(|new| self.memory.filled.get_or_init(|| new))?,
        };
        // SAFETY: the caller vouches for the stream.
        unsafe {
            filled.hold_back(stream).and_then(|()| queue()).and_then(|()| filled.record(stream))
        }
    }

    /// Orders the later work of `stream` after any [`Self::fill_on`].
    pub(crate) fn await_fill(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the stream is borrowed.
        self.memory.filled.get().map_or(Ok(()), |filled| unsafe { filled.hold_back(stream.into()) })
    }

    /// Fills `planes` from the host, and waits for that.
    pub(crate) fn upload(
        &self,
        stream: &mut Stream,
        from: PictureRef,
        planes: Channels,
    ) -> Result<()> {
        assert_eq!(from.format().without_colour(), self.format.without_colour());
        let copies = planes.planes(self.format).map(|plane| {
            let ((bytes, stride), layout) = (from.bytes(plane), self.layout(plane));
            let from = Rows::Host { start: bytes.as_ptr().cast_mut(), stride };
            copy_2d(from, self.rows(plane), layout.row_bytes, layout.rows)
        });
        // SAFETY: the pictures have one format, and are borrowed for the whole call.
        unsafe { stream.copy(copies) }
    }

    /// Copies `planes` to the host, and waits for that.
    pub(crate) fn download(
        &self,
        stream: &mut Stream,
        to: &mut Picture,
        planes: Channels,
    ) -> Result<()> {
        assert_eq!(self.format.without_colour(), to.format().without_colour());
        let (layouts, start) = (to.layout(), to.bytes_mut().as_mut_ptr());
        let copies = planes.planes(self.format).map(|plane| {
            let layout = layouts[plane];
            let to = Rows::Host { start: start.wrapping_add(layout.offset), stride: layout.stride };
            copy_2d(self.rows(plane), to, layout.row_bytes, layout.rows)
        });
        // SAFETY: the pictures have one format, and are borrowed for the whole call.
        unsafe { stream.copy(copies) }
    }

    /// Whether both are the same memory.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.memory, &other.memory)
    }

    pub(crate) fn with_colour(self, colour: Colour) -> Self {
        Self { format: self.format.with_colour(colour), ..self }
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        self.memory.buffer.gpu()
    }

    pub(super) fn layout(&self, plane: usize) -> PlaneLayout {
        arrange(self.format)[plane]
    }

    pub(super) fn rows(&self, plane: usize) -> Rows {
        Rows::Device { address: self.address(plane), pitch: self.pitch(plane) }
    }
}

impl fmt::Debug for DevicePicture {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "DevicePicture({})", self.format)
    }
}

/// A source of device pictures of one format. Their contents are unspecified.
#[derive(Clone)]
pub(crate) struct DevicePool {
    gpu: Gpu,
    format: Format,
    stock: Pool<Memory>,
}

impl DevicePool {
    pub fn new(gpu: &Gpu, format: Format) -> Self {
        Self { gpu: gpu.clone(), format, stock: Pool::default() }
    }

    /// The device memory that a picture takes.
    pub fn picture_bytes(format: Format) -> usize {
        arrange(format)[2].bytes().end
    }

    pub fn spares(&self) -> usize {
        self.stock.spares().len()
    }

    pub fn get(&self) -> Result<DevicePicture> {
        let bytes = Self::picture_bytes(self.format);
        let memory = self.stock.lease(|| {
            Ok(Memory { buffer: DeviceBuffer::new(&self.gpu, bytes)?, filled: OnceLock::new() })
        })?;
        Ok(DevicePicture { format: self.format, memory: Arc::new(memory) })
    }

    pub fn get_many(&self, count: usize) -> Result<Vec<DevicePicture>> {
        (0..count).map(|_| self.get()).collect()
    }
}
