//! The launch of `kernels/psnr.cu`.

#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

use super::PsnrExtractor;
use crate::Result;
use crate::cuda::{Gpu, Kernel, Planes, Slots};
use crate::extractor::{Batch, CudaExtractor};

const PTX: &str = include_str!("../../../kernels/psnr.ptx");
const THREADS: usize = 128;
const ROWS_A_BLOCK: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::feature) struct Arguments {
    reference: Planes,
    distorted: Planes,
    sum: Slots,
}
crate::cuda::mirror!(Arguments, "psnr.cu", "Arguments": reference, distorted, sum);

impl CudaExtractor for PsnrExtractor {
    type Workspace = Kernel<Arguments>;

    fn workspace(&self, gpu: &Gpu, _: usize) -> Result<Self::Workspace> {
        Kernel::load(gpu, PTX, if self.format.depth() == 8 { "psnr_u8" } else { "psnr_u16" })
    }

    fn result_bytes(&self) -> usize {
        size_of::<[u64; 3]>()
    }

    fn launch(&self, kernel: &Self::Workspace, batch: &Batch) -> Result<()> {
        (0..self.planes).try_for_each(|plane| {
            let arguments = Arguments {
                reference: batch.reference(plane),
                distorted: batch.distorted(plane),
                sum: batch.results.offset(plane * size_of::<u64>()),
            };
            let blocks = self.format.plane_size(plane).1.div_ceil(ROWS_A_BLOCK);
            // SAFETY: the kernel reads within the planes' pitch, and adds to one word of the result.
            unsafe { batch.launch(kernel, [1, blocks], [THREADS, 1], &arguments) }
        })
    }

    fn read(&self, result: &[u8]) -> Result<[u64; 3]> {
        Ok(*bytemuck::from_bytes(result))
    }
}
