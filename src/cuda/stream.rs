//! Queues of device work. Every method expects the context to be current.

use std::ptr::{null, null_mut};

use cudarc::driver::sys::{self, CUevent_flags, CUmemorytype, CUstream_flags};

use super::context::Handle;
use super::{DeviceBuffer, Gpu, call};
use crate::error::contain;
use crate::{Error, Result};

/// A queue that runs beside the caller's own work.
pub(crate) struct Stream {
    gpu: Gpu,
    pub(super) handle: Handle<sys::CUstream_st>,
    event: Event,
}

/// Any stream, which may be the caller's.
#[derive(Clone, Copy)]
pub(crate) struct RawStream(pub sys::CUstream);

impl From<&Stream> for RawStream {
    fn from(stream: &Stream) -> Self {
        Self(stream.handle.0)
    }
}

/// A point in a stream's work, for which the host or another stream can wait.
pub(crate) struct Event {
    gpu: Gpu,
    handle: Handle<sys::CUevent_st>,
}

impl Event {
    /// One for streams to wait for.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Self::with(gpu, CUevent_flags::CU_EVENT_DEFAULT)
    }

    fn with(gpu: &Gpu, wait: CUevent_flags) -> Result<Self> {
        let (flags, mut handle) = (CUevent_flags::CU_EVENT_DISABLE_TIMING as u32, null_mut());
        // SAFETY: the driver writes only to the local.
        unsafe { call!(cuEventCreate(&mut handle, wait as u32 | flags))? };
        Ok(Self { gpu: gpu.clone(), handle: Handle(handle) })
    }

    /// Moves it to the end of what `stream` holds now.
    ///
    /// # Safety
    /// The stream must be valid.
    pub unsafe fn record(&self, stream: RawStream) -> Result<()> {
        // SAFETY: the event is ours, and the caller vouches for the stream.
        unsafe { call!(cuEventRecord(self.handle.0, stream.0)) }
    }

    /// Orders the later work of `stream` after it.
    ///
    /// # Safety
    /// The stream must be valid.
    pub unsafe fn hold_back(&self, stream: RawStream) -> Result<()> {
        // SAFETY: the event is ours, and the caller vouches for the stream.
        unsafe { call!(cuStreamWaitEvent(stream.0, self.handle.0, 0)) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours.
        self.gpu.release(|| unsafe { call!(cuEventDestroy_v2(self.handle.0)) });
    }
}

/// One side of a copy of rows.
#[derive(Clone, Copy)]
pub(crate) enum Rows {
    Host { start: *mut u8, stride: usize },
    Device { address: u64, pitch: usize },
}

pub(crate) fn copy_2d(from: Rows, to: Rows, row_bytes: usize, rows: usize) -> sys::CUDA_MEMCPY2D {
    let side = |rows| match rows {
        Rows::Host { start, stride } => (CUmemorytype::CU_MEMORYTYPE_HOST, start, 0, stride),
        Rows::Device { address, pitch } => {
            (CUmemorytype::CU_MEMORYTYPE_DEVICE, null::<u8>().cast_mut(), address, pitch)
        }
    };
    let (from, to) = (side(from), side(to));
    sys::CUDA_MEMCPY2D {
        srcXInBytes: 0,
        srcY: 0,
        srcMemoryType: from.0,
        srcHost: from.1.cast(),
        srcDevice: from.2,
        srcArray: null_mut(),
        srcPitch: from.3,
        dstXInBytes: 0,
        dstY: 0,
        dstMemoryType: to.0,
        dstHost: to.1.cast(),
        dstDevice: to.2,
        dstArray: null_mut(),
        dstPitch: to.3,
        WidthInBytes: row_bytes,
        Height: rows,
    }
}

impl Stream {
    /// A stream whose waits put the thread to sleep.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Self::with(gpu, 0, CUevent_flags::CU_EVENT_BLOCKING_SYNC)
    }

    /// A stream for a few microseconds of work: it overtakes the others, and its waits spin.
    pub fn urgent(gpu: &Gpu) -> Result<Self> {
        // The driver clamps a priority to the highest that the device has.
        Self::with(gpu, i32::from(i8::MIN), CUevent_flags::CU_EVENT_DEFAULT)
    }

    fn with(gpu: &Gpu, priority: i32, wait: CUevent_flags) -> Result<Self> {
        let _current = gpu.enter()?;
        let (event, mut handle) = (Event::with(gpu, wait)?, null_mut());
        let independent = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the driver writes only to the local.
        unsafe { call!(cuStreamCreateWithPriority(&mut handle, independent, priority))? };
        Ok(Self { gpu: gpu.clone(), handle: Handle(handle), event })
    }

    /// Orders later work after all that is on the default stream, where callers fill pictures.
    pub fn follow_default(&mut self) -> Result<()> {
        // SAFETY: null is the default stream.
        unsafe { self.follow(RawStream(null_mut())) }
    }

    /// Orders later work after all that is on `other`.
    ///
    /// # Safety
    /// That stream must be valid.
    pub unsafe fn follow(&self, other: RawStream) -> Result<()> {
        // SAFETY: the caller vouches for one stream, and the other is ours.
        unsafe { self.event.record(other).and_then(|()| self.event.hold_back(self.into())) }
    }

    /// Runs `queue`, then waits for the stream. It waits after a failure or a panic too, so that
    /// what the work borrows is free again in any case.
    pub fn complete(&mut self, queue: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let queued = contain(|| queue(self));
        // SAFETY: the handles are ours.
        let waited = unsafe {
            self.event
                .record((&*self).into())
                .and_then(|()| call!(cuEventSynchronize(self.event.handle.0)))
                .or_else(|_| call!(cuStreamSynchronize(self.handle.0)))
        };
        queued.and(waited)
    }

    /// Zeroes `result.len()` bytes of `buffer`, runs `queue`, and returns with them in `result`.
    pub fn collect(
        &mut self,
        buffer: &DeviceBuffer,
        result: &mut [u8],
        queue: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        let (address, bytes) = (buffer.address(), result.len());
        self.complete(|stream| {
            stream.zero(buffer, bytes)?;
            queue(stream)?;
            // SAFETY: `result` holds the bytes, and stays borrowed until the copy is complete. So
            // does `buffer`, or `zero` would have failed.
            unsafe {
                call!(cuMemcpyDtoHAsync_v2(
                    result.as_mut_ptr().cast(),
                    address,
                    bytes,
                    stream.handle.0
                ))
            }
        })
    }

    /// Queues the zeroing of the first `bytes` of `buffer`.
    pub fn zero(&self, buffer: &DeviceBuffer, bytes: usize) -> Result<()> {
        if bytes > buffer.len() {
            return Err(Error::Internal(format!("{bytes} bytes exceed a device buffer")));
        }
        // SAFETY: the buffer holds the bytes, and freeing it waits for the work that uses it.
        unsafe { call!(cuMemsetD8Async(buffer.address(), 0, bytes, self.handle.0)) }
    }

    /// # Safety
    /// Both sides of each copy must be valid until this returns.
    pub unsafe fn copy(&mut self, copies: impl Iterator<Item = sys::CUDA_MEMCPY2D>) -> Result<()> {
        let mut copies = copies.filter(|copy| copy.WidthInBytes * copy.Height > 0);
        self.complete(|stream| {
            // SAFETY: the caller vouches for the memory, and `complete` waits for the copy.
            copies.try_for_each(|copy| unsafe { call!(cuMemcpy2DAsync_v2(&copy, stream.handle.0)) })
        })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is ours.
        self.gpu.release(|| unsafe { call!(cuStreamDestroy_v2(self.handle.0)) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::PinnedBuffer;
    use crate::extractor::testing::support::gpu::gpu_or_skip;

    #[test]
    fn a_panic_still_waits_for_the_stream() {
        let Some(gpu) = gpu_or_skip() else { return };
        let (_current, mut stream) = (gpu.enter().unwrap(), Stream::new(&gpu).unwrap());
        let buffer = DeviceBuffer::new(&gpu, 1 << 28).unwrap();
        let outcome = stream.complete(|stream| {
            (0..100).try_for_each(|_| stream.zero(&buffer, buffer.len()))?;
            panic!("while the work is queued")
        });
        assert!(matches!(outcome, Err(Error::Internal(_))));
        // SAFETY: the stream is ours.
        unsafe { call!(cuStreamQuery(stream.handle.0)) }.unwrap();
    }

    #[test]
    fn lengths_beyond_a_buffer_are_refused() {
        let Some(gpu) = gpu_or_skip() else { return };
        let (_current, mut stream) = (gpu.enter().unwrap(), Stream::new(&gpu).unwrap());
        let (buffer, mut result) =
            (DeviceBuffer::new(&gpu, 16), PinnedBuffer::zeroed(&gpu, 17).unwrap());
        let buffer = buffer.unwrap();
        assert!(matches!(stream.zero(&buffer, 17), Err(Error::Internal(_))));
        assert!(matches!(
            stream.collect(&buffer, &mut result, |_| Ok(())),
            Err(Error::Internal(_))
        ));
        stream.collect(&buffer, &mut result[..16], |_| Ok(())).unwrap();
    }
}
