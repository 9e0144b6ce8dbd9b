//! The frames of one launch. `kernels/batch.cuh` is the device's side of this file.

use bytemuck::{NoUninit, Pod, Zeroable};

use super::{DevicePicture, Kernel, Stream};
use crate::Result;
use crate::feature::frame::Frame;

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

/// A piece of memory for each frame in a batch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Slots {
    pub base: u64,
    pub stride: u64,
}

impl Slots {
    /// What lies `bytes` into each slot.
    pub fn offset(self, bytes: usize) -> Self {
        Self { base: self.base + bytes as u64, ..self }
    }
}

/// The frames that one job measures in one go.
pub(crate) struct Batch<'a> {
    pub stream: &'a Stream,
    /// From 1 to the lane's capacity.
    pub frames: &'a [&'a Frame<DevicePicture>],
    /// Where each frame's result goes.
    pub results: Slots,
}

impl Batch<'_> {
    pub fn reference(&self, plane: usize) -> Planes {
        self.planes(plane, |frame| Some(&frame.reference))
    }

    pub fn distorted(&self, plane: usize) -> Planes {
        self.planes(plane, |frame| Some(&frame.distorted))
    }

    /// The reference `distance` frames back.
    pub fn earlier_reference(&self, distance: usize, plane: usize) -> Planes {
        self.planes(plane, |frame| frame.earlier_reference[distance - 1].as_ref())
    }

    /// One plane of the picture that `pick` finds in each frame.
    pub fn planes(
        &self,
        plane: usize,
        pick: impl Fn(&Frame<DevicePicture>) -> Option<&DevicePicture>,
    ) -> Planes {
        let model = &self.frames[0].reference;
        let (width, height) = model.format().plane_size(plane);
        let mut addresses = [0; MAX_BATCH];
        for (address, frame) in addresses.iter_mut().zip(self.frames) {
            *address = pick(frame).map_or(0, |picture| picture.address(plane));
        }
        Planes {
            addresses,
            pitch: model.pitch(plane) as u32,
            width: width as u32,
            height: height as u32,
            peak: model.format().peak().into(),
        }
    }

    /// Queues a grid of blocks for each frame, which `blockIdx.z` counts.
    ///
    /// # Safety
    /// The kernel must stay within this batch's pictures and results, and its lane's buffers.
    pub unsafe fn launch<A: NoUninit>(
        &self,
        kernel: &Kernel<A>,
        [across, down]: [usize; 2],
        block: [usize; 2],
        argument: &A,
    ) -> Result<()> {
        // SAFETY: the engine holds the pictures, results and lane until the batch is complete.
        unsafe { kernel.launch(self.stream, [across, down, self.frames.len()], block, argument) }
    }
}
