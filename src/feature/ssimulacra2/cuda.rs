//! The launches of `kernels/ssimulacra2.cu`: one makes the layers, and one measures each.

#![allow(unsafe_code)]

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::Ssimulacra2Extractor;
use super::formulas::{CONSTANTS, Constants};
use super::layers::{Layer, MAX_SCALES};
use super::sums::{CELL_PAIRS, CELL_ROWS, STEPS, Totals};
use crate::Result;
use crate::convert::Linearisation;
use crate::cuda::{DeviceBuffer, Gpu, Kernel, MAX_BATCH, Planes, Slots};
use crate::extractor::{Batch, CudaExtractor};
use crate::math::{ROOTS, Roots};

const PTX: &str = include_str!("../../../kernels/ssimulacra2.ptx");
/// The side of a block that makes layers. Each of its threads takes two rows of two pixels.
const SIDE: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Making {
    /// The reference's planes, and the distorted picture's.
    pictures: [[Planes; 3]; 2],
    layers: Slots,
    /// For each frame, the first in the batch that has its reference. Only that one's is made.
    owners: [u32; MAX_BATCH],
    /// Where the layer of each scale and channel starts among the floats of a slot, or -1.
    starts: [[i32; 3]; MAX_SCALES],
    chroma_shift: [u32; 2],
    light: Linearisation,
    roots: Roots,
    constants: Constants,
}
crate::cuda::mirror!(
    Making, "ssimulacra2.cu", "Making": pictures, layers, owners, starts, chroma_shift, light,
    roots, constants
);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Measuring {
    layer: Slots,
    totals: Slots,
    owners: [u32; MAX_BATCH],
    size: [u32; 2],
    steps: [f32; 2],
    constants: Constants,
    padding: u32,
}
crate::cuda::mirror!(
    Measuring, "ssimulacra2.cu", "Measuring": layer, totals, owners, size, steps, constants
);

pub(in crate::feature) struct Workspace {
    make: Kernel<Making>,
    measure: Kernel<Measuring>,
    /// Each layer in turn: the reference's rows, and then the distorted picture's.
    layers: DeviceBuffer,
}

fn floats(layer: &Layer) -> usize {
    2 * layer.width * layer.height
}

impl CudaExtractor for Ssimulacra2Extractor {
    type Workspace = Workspace;

    fn workspace(&self, gpu: &Gpu, capacity: usize) -> Result<Workspace> {
        let make = if self.format.depth() == 8 { "ssimulacra2_u8" } else { "ssimulacra2_u16" };
        let bytes = self.layers.iter().map(floats).sum::<usize>() * size_of::<f32>();
        Ok(Workspace {
            make: Kernel::load(gpu, PTX, make)?,
            measure: Kernel::load(gpu, PTX, "ssimulacra2_errors")?,
            layers: DeviceBuffer::for_batch(gpu, capacity, bytes)?,
        })
    }

    fn result_bytes(&self) -> usize {
        self.layers.len() * size_of::<Totals>()
    }

    fn launch(&self, workspace: &Workspace, batch: &Batch) -> Result<()> {
        let reference = [0, 1, 2].map(|plane| batch.reference(plane));
        let addresses = reference[0].addresses;
        let owners = from_fn(|frame| {
            addresses.iter().take_while(|&&address| address != addresses[frame]).count() as u32
        });
        let (mut starts, mut start) = ([[-1; 3]; MAX_SCALES], 0);
        for layer in &self.layers {
            starts[layer.scale][layer.channel] = start as i32;
            start += floats(layer);
        }
        let making = Making {
            pictures: [reference, [0, 1, 2].map(|plane| batch.distorted(plane))],
            layers: workspace.layers.slots(),
            owners,
            starts,
            chroma_shift: self.format.layout().chroma_shift().into(),
            light: self.light,
            roots: ROOTS,
            constants: CONSTANTS,
        };
        let tiles = [self.format.width(), self.format.height()].map(|n| n.div_ceil(2 * SIDE));
        // SAFETY: the kernel clamps what it reads to each plane, and writes within each layer.
        unsafe { batch.launch(&workspace.make, [tiles[0], 2 * tiles[1]], [SIDE; 2], &making)? };

        for (index, layer) in self.layers.iter().enumerate() {
            let start = starts[layer.scale][layer.channel] as usize;
            let measuring = Measuring {
                layer: making.layers.offset(start * size_of::<f32>()),
                totals: batch.results.offset(index * size_of::<Totals>()),
                owners,
                size: [layer.width as u32, layer.height as u32],
                steps: STEPS,
                constants: CONSTANTS,
                padding: 0,
            };
            let cells = [layer.width.div_ceil(2 * CELL_PAIRS), layer.height.div_ceil(CELL_ROWS)];
            // SAFETY: the kernel reads within the layer, and writes only the layer's totals.
            unsafe { batch.launch(&workspace.measure, cells, [CELL_PAIRS, 1], &measuring)? };
        }
        Ok(())
    }

    fn read(&self, result: &[u8]) -> Result<Vec<Totals>> {
        Ok(bytemuck::cast_slice(result).to_vec())
    }
}
