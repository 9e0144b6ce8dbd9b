//! The launch of `kernels/motion.cu`.

#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

use super::{MotionExtractor, TAPS};
use crate::Result;
use crate::cuda::{Gpu, Kernel, Planes, Slots};
use crate::extractor::{Batch, CudaExtractor};

const PTX: &str = include_str!("../../../kernels/motion.ptx");
const WARPS: usize = 4;
/// Four columns in each lane of a warp but the outer two.
const STRIP_WIDTH: usize = 120;
const STRIP_HEIGHT: usize = 36;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::feature) struct Arguments {
    earlier: Planes,
    current: Planes,
    sum: Slots,
    taps: [i32; 3],
    depth: u32,
    strip_width: u32,
    strip_height: u32,
}
crate::cuda::mirror!(
    Arguments, "motion.cu", "Arguments": earlier, current, sum, taps, depth, strip_width,
    strip_height
);

impl CudaExtractor for MotionExtractor {
    type Workspace = Kernel<Arguments>;

    fn workspace(&self, gpu: &Gpu, _: usize) -> Result<Self::Workspace> {
        Kernel::load(gpu, PTX, if self.format.depth() == 8 { "motion_u8" } else { "motion_u16" })
    }

    fn result_bytes(&self) -> usize {
        size_of::<u64>()
    }

    fn launch(&self, kernel: &Self::Workspace, batch: &Batch) -> Result<()> {
        let arguments = Arguments {
            earlier: batch.earlier_reference(self.distance, 0),
            current: batch.reference(0),
            sum: batch.results,
            taps: [TAPS[0], TAPS[1], TAPS[2]],
            depth: self.format.depth(),
            strip_width: STRIP_WIDTH as u32,
            strip_height: STRIP_HEIGHT as u32,
        };
        let across = self.format.width().div_ceil(STRIP_WIDTH);
        let down = self.format.height().div_ceil(WARPS * STRIP_HEIGHT);
        // SAFETY: the kernel reads within the two planes, and adds to one word of the result.
        unsafe { batch.launch(kernel, [across, down], [32, WARPS], &arguments) }
    }

    fn read(&self, result: &[u8]) -> Result<u64> {
        Ok(*bytemuck::from_bytes(result))
    }
}
