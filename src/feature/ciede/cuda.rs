//! The launch of `kernels/ciede.cu`.

#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

use super::difference::{WEIGHTS, Weights};
use super::lab::{CONVERSION, Conversion};
use super::{CiedeExtractor, STEPS, Sums};
use crate::Result;
use crate::cuda::{Gpu, Kernel, Planes, Slots};
use crate::extractor::image::Levels;
use crate::extractor::{Batch, CudaExtractor};
use crate::math::{ROOTS, Roots};

const PTX: &str = include_str!("../../../kernels/ciede.ptx");
const THREADS: usize = 64;
/// The columns and the number of rows that a block takes.
const TILE: [usize; 2] = [2 * THREADS, 8];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::feature) struct Arguments {
    reference: [Planes; 3],
    distorted: [Planes; 3],
    sums: Slots,
    chroma_shift: [u32; 2],
    sample_step: f32,
    lowest_chroma: f32,
    steps: f32,
    roots: Roots,
    conversion: Conversion,
    weights: Weights,
}
crate::cuda::mirror!(
    Arguments, "ciede.cu", "Arguments": reference, distorted, sums, chroma_shift, sample_step,
    lowest_chroma, steps, roots, conversion, weights
);

impl CudaExtractor for CiedeExtractor {
    type Workspace = Kernel<Arguments>;

    fn workspace(&self, gpu: &Gpu, _: usize) -> Result<Self::Workspace> {
        Kernel::load(gpu, PTX, if self.format.depth() == 8 { "ciede_u8" } else { "ciede_u16" })
    }

    fn result_bytes(&self) -> usize {
        size_of::<Sums>()
    }

    fn launch(&self, kernel: &Self::Workspace, batch: &Batch) -> Result<()> {
        let levels = Levels::centred(self.format.depth());
        let arguments = Arguments {
            reference: [0, 1, 2].map(|plane| batch.reference(plane)),
            distorted: [0, 1, 2].map(|plane| batch.distorted(plane)),
            sums: batch.results,
            chroma_shift: self.format.layout().chroma_shift().into(),
            sample_step: levels.step,
            lowest_chroma: levels.value(0),
            steps: STEPS,
            roots: ROOTS,
            conversion: CONVERSION,
            weights: WEIGHTS,
        };
        let grid = [self.format.width().div_ceil(TILE[0]), self.format.height().div_ceil(TILE[1])];
        // SAFETY: the kernel clamps its coordinates to each plane, and writes only its `Sums`.
        unsafe { batch.launch(kernel, grid, [THREADS, 1], &arguments) }
    }

    fn read(&self, result: &[u8]) -> Result<Sums> {
        Ok(*bytemuck::from_bytes(result))
    }
}
