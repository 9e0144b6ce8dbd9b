//! What a metric with CUDA kernels implements.

#![allow(unsafe_code)]

use bytemuck::NoUninit;

use super::erased::Typed;
use super::{Erased, Extractor, Frame};
use crate::cuda::{DeviceBuffer, Gpu, Kernel, MAX_BATCH, Planes, Slots, Stream};
use crate::{DevicePicture, Result};

/// An extractor with CUDA kernels. They measure a batch of frames at each launch.
pub(crate) trait CudaExtractor: Extractor {
    /// The kernels and device memory for one batch. Each lane has its own.
    type Workspace: Send + 'static;

    /// Whether the kernels serve these options. If not, it runs on the CPU beside the GPU.
    fn runs_on_gpu(&self) -> bool {
        true
    }

    /// A workspace for batches of up to `capacity` frames.
    fn workspace(&self, gpu: &Gpu, capacity: usize) -> Result<Self::Workspace>;

    /// The size of one frame's result, which starts as zeros and is copied to the host.
    fn result_bytes(&self) -> usize;

    /// Queues the kernels on the batch's stream, without waiting for them.
    fn launch(&self, workspace: &Self::Workspace, batch: &Batch) -> Result<()>;

    /// Decodes one frame's result, which is aligned to 16 bytes. This runs on the lane's thread.
    fn read(&self, result: &[u8]) -> Result<Self::Sums>;
}

/// A [`CudaExtractor`] with its types erased.
pub(crate) trait AnyCudaExtractor: Send + Sync {
    fn workspace(&self, gpu: &Gpu, capacity: usize) -> Result<Erased>;
    fn result_bytes(&self) -> usize;
    fn launch(&self, workspace: &Erased, batch: &Batch) -> Result<()>;
    fn read(&self, result: &[u8]) -> Result<Erased>;
}

impl<E: CudaExtractor> AnyCudaExtractor for Typed<E> {
    fn workspace(&self, gpu: &Gpu, capacity: usize) -> Result<Erased> {
        Ok(Box::new(self.extractor.workspace(gpu, capacity)?))
    }

    fn result_bytes(&self) -> usize {
        self.extractor.result_bytes()
    }

    fn launch(&self, workspace: &Erased, batch: &Batch) -> Result<()> {
        self.extractor.launch(
            workspace.downcast_ref().expect("an extractor receives its own workspace"),
            batch,
        )
    }

    fn read(&self, result: &[u8]) -> Result<Erased> {
        Ok(Box::new(self.extractor.read(result)?))
    }
}

/// The frames that one extractor measures in one go.
pub(crate) struct Batch<'a> {
    pub stream: &'a Stream,
    /// From 1 to the workspace's capacity.
    pub frames: &'a [&'a Frame<DevicePicture>],
    /// Where each frame's result goes.
    pub results: Slots,
}

impl Batch<'_> {
    /// Queues the zeroing of each frame's share of a buffer.
    pub fn zero(&self, buffer: &DeviceBuffer) -> Result<()> {
        self.stream.zero(buffer, self.frames.len() * buffer.slots().stride as usize)
    }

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
    /// The kernel must stay within this batch's pictures and results, and its workspace.
    pub unsafe fn launch<A: NoUninit>(
        &self,
        kernel: &Kernel<A>,
        [across, down]: [usize; 2],
        block: [usize; 2],
        argument: &A,
    ) -> Result<()> {
        // SAFETY: the engine holds the pictures, results and workspace until the batch is complete.
        unsafe { kernel.launch(self.stream, [across, down, self.frames.len()], block, argument) }
    }
}
