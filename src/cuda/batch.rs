//! What a kernel is told of the frames of one launch.
//!
//! `kernels/batch.cuh` is the device's side of this file.

use bytemuck::{Pod, Zeroable};

/// The most frames in a batch.
pub(crate) const MAX_BATCH: usize = 16;

/// One plane of each frame in a batch. Rows of pictures start at multiples of 256 bytes, and may
/// be read up to the pitch; what lies past the width is unspecified.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Planes {
    /// Zero where a frame has no such picture.
    pub addresses: [u64; MAX_BATCH],
    /// In bytes.
    pub pitch: u32,
    pub width: u32,
    pub height: u32,
    /// Larger samples count as this.
    pub peak: u32,
}
crate::cuda::mirror!(Planes, "batch.cuh", "Planes": addresses, pitch, width, height, peak);

/// A piece of memory for each frame in a batch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Slots {
    pub base: u64,
    pub stride: u64,
}
crate::cuda::mirror!(Slots, "batch.cuh", "Slots": base, stride);

impl Slots {
    /// What lies `bytes` into each slot.
    pub fn offset(self, bytes: usize) -> Self {
        Self { base: self.base + bytes as u64, ..self }
    }
}
