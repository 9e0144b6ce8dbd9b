//! Pictures in device memory.

use std::fmt;
use std::sync::{Arc, Mutex};

use bytemuck::{Pod, Zeroable};

use super::stream::{Rows, copy_2d};
use super::{DeviceBuffer, Gpu, Kernel, Stream, call};
use crate::memory::{Lease, Pool, lock};
use crate::picture::PlaneLayout;
use crate::{Format, Result};

/// The pitch that `cuMemAllocPitch` gives, and so one that `cuMemcpy2D` always takes.
const PITCH_ALIGNMENT: usize = 512;

fn arrange(format: Format) -> [PlaneLayout; 3] {
    format.arrange(|row_bytes| row_bytes.next_multiple_of(PITCH_ALIGNMENT))
}

/// A picture on the GPU, from [`Scorer::device_picture`](crate::Scorer::device_picture).
///
/// Fill it on the context's default stream, or on any stream that has been waited for. Scoring is
/// ordered after the default stream. Clones share the samples.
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
    memory: Arc<Lease<DeviceBuffer>>,
}

impl DevicePicture {
    /// The picture's size, depth and layout.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The `CUdeviceptr` of plane 0, 1 or 2.
    pub fn address(&self, plane: usize) -> u64 {
        self.memory.address() + self.layout(plane).offset as u64
    }

    /// The distance between the rows of plane 0, 1 or 2, in bytes.
    pub fn pitch(&self, plane: usize) -> usize {
        self.layout(plane).stride
    }

    /// Fills a plane from device memory, such as a decoder's surface, on the default stream.
    ///
    /// # Safety
    /// `address` must hold the plane's rows, `pitch` bytes apart, until that stream has run.
    ///
    /// ```no_run
    /// # let format = vmaf::Format::new(4, 2, 8, vmaf::Layout::Yuv420)?;
    /// # let mut scorer = vmaf::Scorer::builder().gpu(vmaf::Gpu::open(0)?).build()?;
    /// # let (surface, pitch) = (0, 512);
    /// let mut picture = scorer.device_picture(format)?;
    /// // SAFETY: the decoder keeps `surface` until the default stream has run.
    /// unsafe { picture.copy_plane_from(0, surface, pitch) }?;
    /// # Ok::<(), vmaf::Error>(())
    /// ```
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

    pub(crate) fn gpu(&self) -> &Gpu {
        self.memory.gpu()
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
    stock: Pool<DeviceBuffer>,
}

impl DevicePool {
    pub fn new(gpu: &Gpu, format: Format) -> Self {
        Self { gpu: gpu.clone(), format, stock: Pool::default() }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn spares(&self) -> usize {
        self.stock.spares().len()
    }

    pub fn get(&self) -> Result<DevicePicture> {
        let bytes = arrange(self.format)[2].bytes().end;
        let memory = self.stock.lease(|| DeviceBuffer::new(&self.gpu, bytes))?;
        Ok(DevicePicture { format: self.format, memory: Arc::new(memory) })
    }

    pub fn get_many(&self, count: usize) -> Result<Vec<DevicePicture>> {
        (0..count).map(|_| self.get()).collect()
    }
}

/// Finds chroma that the caller never wrote, by a mark that any writing would have covered.
pub(crate) struct ChromaMarks {
    kernel: Kernel<MarkArguments>,
    stream: Mutex<Stream>,
}

const MARKS_A_LAUNCH: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MarkArguments {
    chroma: [[u64; 2]; MARKS_A_LAUNCH],
    /// Where to report an intact mark, or zero to write the marks.
    found: u64,
    bytes: u64,
}

impl ChromaMarks {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let kernel = Kernel::load(gpu, include_str!("../../kernels/mark.ptx"), "mark_chroma")?;
        Ok(Self { kernel, stream: Mutex::new(Stream::urgent(gpu)?) })
    }

    /// Returns once the pictures are marked.
    pub fn write(&self, pictures: &[DevicePicture]) -> Result<()> {
        // SAFETY: `complete` waits for the kernel, and it is given no flag to write.
        lock(&self.stream).complete(|stream| unsafe { self.launch(stream, pictures, 0) })
    }

    /// Queues a search that sets the 32-bit word at `found` if some picture's marks are intact.
    ///
    /// # Safety
    /// The pictures and the word must be valid until the stream has run.
    pub unsafe fn find(
        &self,
        stream: &Stream,
        pictures: &[DevicePicture],
        found: u64,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the one that `launch` asks for.
        unsafe { self.launch(stream, pictures, found) }
    }

    /// # Safety
    /// As [`Self::find`].
    unsafe fn launch(&self, stream: &Stream, pictures: &[DevicePicture], found: u64) -> Result<()> {
        for pictures in pictures.chunks(MARKS_A_LAUNCH) {
            let layout = pictures[0].layout(1);
            // Real chroma could match a shorter mark by chance.
            if layout.row_bytes < 4 || layout.rows == 0 {
                break;
            }
            let bytes = layout.row_bytes.min(32) as u64;
            let mut arguments = MarkArguments { found, bytes, ..Zeroable::zeroed() };
            for (chroma, picture) in arguments.chroma.iter_mut().zip(pictures) {
                *chroma = [picture.address(1), picture.address(2)];
            }
            // SAFETY: the kernel touches `bytes` of each plane's first row, and `found`.
            unsafe { self.kernel.launch(stream, [pictures.len(), 1, 1], [32, 1], &arguments)? };
        }
        Ok(())
    }
}
