//! Device memory and page-locked host memory.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::ptr::null_mut;

use bytemuck::NoUninit;
use cudarc::driver::sys::{CU_MEMHOSTALLOC_PORTABLE, CUresult};

use super::context::Handle;
use super::{Gpu, Slots, call, check, status};
use crate::{Error, Result};

thread_local! {
    /// The device memory that this thread has ever allocated.
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

fn allocated(
    call: &'static str,
    memory: &'static str,
    bytes: usize,
    status: CUresult,
) -> Result<()> {
    match status {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(Error::OutOfMemory { memory, bytes }),
        status => check(call, status),
    }
}

/// Memory on the device, aligned to 256 bytes.
pub(crate) struct DeviceBuffer {
    gpu: Gpu,
    address: u64,
    len: usize,
    /// The size of each frame's share, for a buffer from [`Self::for_batch`].
    slot_bytes: usize,
}

impl DeviceBuffer {
    /// Its contents are unspecified.
    pub fn new(gpu: &Gpu, bytes: usize) -> Result<Self> {
        let (_current, mut address) = (gpu.enter()?, 0);
        // SAFETY: the driver writes only to the local.
        let status = unsafe { status!(cuMemAlloc_v2(&mut address, bytes.max(1))) };
        allocated("cuMemAlloc", "device", bytes, status)?;
        ALLOCATED.set(ALLOCATED.get().wrapping_add(bytes));
        Ok(Self { gpu: gpu.clone(), address, len: bytes, slot_bytes: 0 })
    }

    /// The device memory that `make` allocates on this thread.
    pub fn bytes_taken_by<T>(make: impl FnOnce() -> Result<T>) -> Result<usize> {
        let before = ALLOCATED.get();
        make().map(|_| ALLOCATED.get().wrapping_sub(before))
    }

    /// At least `bytes` for each of `capacity` frames, each share aligned like the whole.
    pub fn for_batch(gpu: &Gpu, capacity: usize, bytes: usize) -> Result<Self> {
        let slot_bytes = bytes.next_multiple_of(256);
        let mut buffer = Self::new(gpu, capacity * slot_bytes)?;
        buffer.slot_bytes = slot_bytes;
        Ok(buffer)
    }

    /// A copy of a table, ready for any stream.
    pub fn with_contents<T: NoUninit>(gpu: &Gpu, table: &[T]) -> Result<Self> {
        let (buffer, _current) = (Self::new(gpu, size_of_val(table))?, gpu.enter()?);
        // SAFETY: both sides hold the bytes that are copied. The copy may return before the last
        // of them has arrived, hence the wait.
        unsafe {
            call!(cuMemcpyHtoD_v2(buffer.address, table.as_ptr().cast(), size_of_val(table)))?;
            call!(cuStreamSynchronize(null_mut()))?;
        }
        Ok(buffer)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    /// Each frame's share. All frames share the whole of a buffer that is not for a batch.
    pub fn slots(&self) -> Slots {
        Slots { base: self.address, stride: self.slot_bytes as u64 }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }
}

impl Drop for DeviceBuffer {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours, and the driver first waits for work that uses it.
        self.gpu.release(|| unsafe { call!(cuMemFree_v2(self.address)) });
    }
}

/// Host memory that the device can copy to and from while the host does other things.
pub(crate) struct PinnedBuffer {
    gpu: Gpu,
    start: Handle<u8>,
    len: usize,
}

impl PinnedBuffer {
    pub fn zeroed(gpu: &Gpu, len: usize) -> Result<Self> {
        let (_current, mut start) = (gpu.enter()?, null_mut());
        // SAFETY: the driver writes only to the local.
        let status =
            unsafe { status!(cuMemHostAlloc(&mut start, len.max(1), CU_MEMHOSTALLOC_PORTABLE)) };
        allocated("cuMemHostAlloc", "pinned", len, status)?;
        // SAFETY: the allocation holds `len` bytes.
        unsafe { start.cast::<u8>().write_bytes(0, len) };
        Ok(Self { gpu: gpu.clone(), start: Handle(start.cast()), len })
    }
}

impl Deref for PinnedBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the allocation is ours and initialised, and a copy into it holds `&mut self`.
        unsafe { std::slice::from_raw_parts(self.start.0, self.len) }
    }
}

impl DerefMut for PinnedBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the allocation is ours and initialised, and a copy from it holds `&self`.
        unsafe { std::slice::from_raw_parts_mut(self.start.0, self.len) }
    }
}

impl Drop for PinnedBuffer {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours, and no copy outlives its borrow.
        self.gpu.release(|| unsafe { call!(cuMemFreeHost(self.start.0.cast())) });
    }
}
