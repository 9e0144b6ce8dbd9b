//! Queues of device work. Every method expects the context to be current.

use std::ptr::{null, null_mut};

use cudarc::driver::sys::{self, CUevent_flags, CUmemorytype, CUstream_flags};

use super::context::Handle;
use super::{DeviceBuffer, Gpu, call};
use crate::Result;

/// A queue that runs beside the caller's own work.
pub(crate) struct Stream {
    gpu: Gpu,
    pub(super) handle: Handle<sys::CUstream_st>,
    event: Handle<sys::CUevent_st>,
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
        let mut stream =
            Self { gpu: gpu.clone(), handle: Handle(null_mut()), event: Handle(null_mut()) };
        let independent = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        let event_flags = wait as u32 | CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        // SAFETY: the driver writes only to the two handles.
        unsafe {
            call!(cuStreamCreateWithPriority(&mut stream.handle.0, independent, priority))?;
            call!(cuEventCreate(&mut stream.event.0, event_flags))?;
        }
        Ok(stream)
    }

    /// Orders later work after all that is on the default stream, where callers fill pictures.
    pub fn follow_default(&mut self) -> Result<()> {
        // SAFETY: the handles are ours, and null is the default stream.
        unsafe {
            call!(cuEventRecord(self.event.0, null_mut()))?;
            call!(cuStreamWaitEvent(self.handle.0, self.event.0, 0))
        }
    }

    /// Runs `queue`, then waits for the stream. It waits after a failure too, so that what the
    /// work borrows is free again in any case.
    pub fn complete(&mut self, queue: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let queued = queue(self);
        // SAFETY: the handles are ours.
        let waited = unsafe {
            call!(cuEventRecord(self.event.0, self.handle.0))
                .and_then(|()| call!(cuEventSynchronize(self.event.0)))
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
            stream.zero(address, bytes)?;
            queue(stream)?;
            // SAFETY: `result` holds the bytes, and stays borrowed until the copy is complete.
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

    pub fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the driver checks the range against its allocations.
        unsafe { call!(cuMemsetD8Async(address, 0, bytes, self.handle.0)) }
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
        let (event, stream) = (self.event.0, self.handle.0);
        if !event.is_null() {
            // SAFETY: the event is ours.
            self.gpu.release(|| unsafe { call!(cuEventDestroy_v2(event)) });
        }
        if !stream.is_null() {
            // SAFETY: the stream is ours.
            self.gpu.release(|| unsafe { call!(cuStreamDestroy_v2(stream)) });
        }
    }
}
