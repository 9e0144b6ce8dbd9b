//! The launches of `kernels/ssim.cu` and `kernels/ssim_reduce.cu`.

#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

use super::pyramid::{self, Pyramid};
use super::window::{self, Losses, SIDE};
use super::{SsimExtractor, Variant};
use crate::Result;
use crate::cuda::{DeviceBuffer, Gpu, Kernel, Planes, Slots};
use crate::extractor::image::padded;
use crate::extractor::{Batch, CudaExtractor};

const MEASURE_PTX: &str = include_str!("../../../kernels/ssim.ptx");
const REDUCE_PTX: &str = include_str!("../../../kernels/ssim_reduce.ptx");
const BLOCK: [usize; 2] = [32, 8];
const HALVE_TILE: [usize; 2] = [60, 32];
const MEASURE_TILE: [usize; 2] = [32, 54];
/// Blocks take more tiles each, to save on their final sums, until a frame has about this many.
const MEASURE_BLOCKS: usize = 256;

/// The reference and the distorted planes.
type Pair = [Planes; 2];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Source {
    sides: Pair,
    value_bytes: u32,
    step: f32,
}
crate::cuda::mirror!(Source, "ssim.cuh", "Source": sides, value_bytes, step);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ShrinkArguments {
    source: Source,
    shrunk: Pair,
    factor: u32,
    weight: f32,
    anchor: f32,
    padding: u32,
}
crate::cuda::mirror!(
    ShrinkArguments, "ssim_reduce.cu", "ShrinkArguments": source, shrunk, factor, weight, anchor,
    padding
);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct HalveArguments {
    source: Source,
    halved: Pair,
    taps: [[f32; 5]; 5],
    anchor: f32,
}
crate::cuda::mirror!(
    HalveArguments, "ssim_reduce.cu", "HalveArguments": source, halved, taps, anchor
);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MeasureArguments {
    source: Source,
    losses: Slots,
    taps: [f32; 6],
    anchor: f32,
    c1: f32,
    c2: f32,
    unit: f32,
    tiles_a_block: u32,
    padding: u32,
}
crate::cuda::mirror!(
    MeasureArguments, "ssim.cu", "Arguments": source, losses, taps, anchor, c1, c2, unit,
    tiles_a_block, padding
);

/// How many tiles cover `planes`, less `border` rows and columns.
fn tiles(planes: Pair, border: usize, tile: [usize; 2]) -> [usize; 2] {
    let size = [planes[0].width, planes[0].height];
    [0, 1].map(|axis| (size[axis] as usize - border).div_ceil(tile[axis]))
}

/// A kernel that makes one scale of each frame, and the planes that it fills.
struct Launch<A> {
    kernel: Kernel<A>,
    planes: Pair,
    _memory: DeviceBuffer,
}

impl<A: Pod> Launch<A> {
    fn new(gpu: &Gpu, name: &'static str, capacity: usize, size: (usize, usize)) -> Result<Self> {
        let (width, height) = size;
        let pitch = padded(width) * size_of::<f32>();
        let memory = DeviceBuffer::for_batch(gpu, capacity, 2 * pitch * height)?;
        let planes = [0, 1].map(|side| {
            let Slots { base, stride } = memory.slots().offset(side * pitch * height);
            Planes {
                addresses: std::array::from_fn(|frame| base + frame as u64 * stride),
                pitch: pitch as u32,
                width: width as u32,
                height: height as u32,
                peak: 0,
            }
        });
        Ok(Self { kernel: Kernel::load(gpu, REDUCE_PTX, name)?, planes, _memory: memory })
    }

    fn run(&self, batch: &Batch, grid: [usize; 2], arguments: &A) -> Result<Source> {
        // SAFETY: both kernels read within their source, and write within the pitch of the planes.
        unsafe { batch.launch(&self.kernel, grid, BLOCK, arguments)? };
        Ok(Source { sides: self.planes, value_bytes: size_of::<f32>() as u32, step: 1.0 })
    }
}

impl Launch<ShrinkArguments> {
    fn shrink(&self, batch: &Batch, source: Source, pyramid: &Pyramid) -> Result<Source> {
        let arguments = ShrinkArguments {
            source,
            shrunk: self.planes,
            factor: pyramid.shrink as u32,
            weight: pyramid.box_weight(),
            anchor: pyramid::ANCHOR,
            padding: 0,
        };
        self.run(batch, tiles(self.planes, 0, BLOCK), &arguments)
    }
}

impl Launch<HalveArguments> {
    fn halve(&self, batch: &Batch, source: Source) -> Result<Source> {
        let (halved, taps, anchor) = (self.planes, pyramid::LOW_PASS, pyramid::ANCHOR);
        let [across, down] = tiles(halved, 0, HALVE_TILE);
        self.run(batch, [2 * across, down], &HalveArguments { source, halved, taps, anchor })
    }
}

pub(in crate::feature) struct Workspace {
    /// For each scale.
    measures: Vec<Kernel<MeasureArguments>>,
    /// Makes the finest scale, unless that is the pictures themselves.
    shrink: Option<Launch<ShrinkArguments>>,
    /// Makes each of the others.
    halvings: Vec<Launch<HalveArguments>>,
}

fn measure(
    batch: &Batch,
    source: Source,
    kernel: &Kernel<MeasureArguments>,
    scale: usize,
) -> Result<()> {
    let [across, down] = tiles(source.sides, SIDE - 1, MEASURE_TILE);
    let tiles_a_block = (across * down).div_ceil(MEASURE_BLOCKS);
    let arguments = MeasureArguments {
        source,
        losses: batch.results.offset(scale * size_of::<Losses>()),
        taps: window::TAPS,
        anchor: window::ANCHOR,
        c1: window::C1,
        c2: window::C2,
        unit: window::UNIT,
        tiles_a_block: tiles_a_block as u32,
        padding: 0,
    };
    // SAFETY: the kernel reads within its source's pitch, and adds to this scale's result.
    unsafe { batch.launch(kernel, [across.div_ceil(tiles_a_block), down], BLOCK, &arguments) }
}

impl<V: Variant> CudaExtractor for SsimExtractor<V> {
    type Workspace = Workspace;

    fn workspace(&self, gpu: &Gpu, capacity: usize) -> Result<Workspace> {
        let pyramid = &self.pyramid;
        let shrink = if pyramid.format.depth() == 8 { "ssim_shrink_u8" } else { "ssim_shrink_u16" };
        let halve = if pyramid.exact { "ssim_halve_exact" } else { "ssim_halve_fused" };
        let measure = |scale| {
            let name = if pyramid.has_exact_windows(scale) { "ssim_exact" } else { "ssim_fused" };
            Kernel::load(gpu, MEASURE_PTX, name)
        };
        let shrink = || Launch::new(gpu, shrink, capacity, pyramid.base());
        let halving = |size| Launch::new(gpu, halve, capacity, size);
        Ok(Workspace {
            measures: (0..pyramid.scales).map(measure).collect::<Result<_>>()?,
            shrink: (pyramid.shrink > 1).then(shrink).transpose()?,
            halvings: pyramid.sizes().skip(1).map(halving).collect::<Result<_>>()?,
        })
    }

    fn result_bytes(&self) -> usize {
        self.pyramid.scales * size_of::<Losses>()
    }

    fn launch(&self, workspace: &Workspace, batch: &Batch) -> Result<()> {
        let mut source = Source {
            sides: [batch.reference(0), batch.distorted(0)],
            value_bytes: self.pyramid.format.sample_bytes() as u32,
            step: self.pyramid.levels().step,
        };
        if let Some(stage) = &workspace.shrink {
            source = stage.shrink(batch, source, &self.pyramid)?;
        }
        for (scale, stage) in workspace.halvings.iter().enumerate() {
            measure(batch, source, &workspace.measures[scale], scale)?;
            source = stage.halve(batch, source)?;
        }
        let coarsest = workspace.halvings.len();
        measure(batch, source, &workspace.measures[coarsest], coarsest)
    }

    fn read(&self, result: &[u8]) -> Result<Vec<Losses>> {
        Ok(bytemuck::cast_slice(result).to_vec())
    }
}
