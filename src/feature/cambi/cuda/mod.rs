//! The launches of `kernels/cambi*`. Only a sum and a threshold for each scale return.

#![allow(unsafe_code)]

mod arguments;

use bytemuck::Zeroable;

use super::pyramid::{Pyramid, Scale};
use super::visibility::Visibility;
use super::{CambiExtractor, SCALES, Sums, UNITS_IN_ONE};
use crate::Result;
use crate::cuda::{DeviceBuffer, Gpu, Kernel, Planes, Slots};
use crate::extractor::{Batch, CudaExtractor};
use arguments::*;

const MASK_PTX: &str = include_str!("../../../../kernels/cambi_mask.ptx");
const MODE_PTX: &str = include_str!("../../../../kernels/cambi_mode.ptx");
const BANDING_PTX: &str = include_str!("../../../../kernels/cambi_banding.ptx");
const POOL_PTX: &str = include_str!("../../../../kernels/cambi_pool.ptx");

const WARP: usize = 32;
const MASK_WARPS: usize = 4;
/// Four columns in each lane of a warp but three, and a multiple of four rows.
const MASK_STRIP: [usize; 2] = [116, 40];
const MODE_TILE: [usize; 2] = [128, 8];
const BANDING_TILE: [usize; 2] = [WARP, 16];
const POOL_THREADS: usize = 256;
/// The most blocks that share the lists of one scale in a batch.
const POOL_BLOCKS: usize = 256;
/// The bits of the threshold that one launch finds, and the launches that find all of them.
const DIGIT_BITS: u32 = 10;
const DIGITS: u32 = 3;
const HISTOGRAM_BYTES: usize = (SCALES * size_of::<u32>()) << DIGIT_BITS;

/// What one picture's stages write. Each kind has a buffer for each scale.
struct Memory {
    /// The first scale before its mode filter.
    marked: DeviceBuffer,
    pixels: Vec<DeviceBuffer>,
    lists: Vec<DeviceBuffer>,
    histograms: DeviceBuffer,
}

impl Memory {
    fn new(gpu: &Gpu, capacity: usize, pyramid: &Pyramid) -> Result<Self> {
        let buffer = |scale: Scale, bytes: usize| {
            DeviceBuffer::for_batch(
                gpu,
                capacity,
                scale.width.next_multiple_of(4) * scale.height * bytes,
            )
        };
        let each = |bytes| pyramid.scales.iter().map(|&s| buffer(s, bytes)).collect::<Result<_>>();
        Ok(Self {
            marked: buffer(pyramid.scales[0], size_of::<u16>())?,
            pixels: each(size_of::<u16>())?,
            lists: each(size_of::<f32>())?,
            histograms: DeviceBuffer::for_batch(gpu, capacity, HISTOGRAM_BYTES)?,
        })
    }
}

fn pixels(buffer: &DeviceBuffer, scale: Scale) -> Pixels {
    Pixels { memory: buffer.slots(), width: scale.width as u32, height: scale.height as u32 }
}

fn tiles(scale: Scale, [width, height]: [usize; 2]) -> [usize; 2] {
    [scale.width.div_ceil(width), scale.height.div_ceil(height)]
}

/// The kernels and the memory for one of the two pictures.
pub(in crate::feature) struct Pipeline {
    mask: Kernel<MaskArguments>,
    mode: Kernel<ModeArguments>,
    banding: Kernel<BandingArguments>,
    select: Kernel<PoolArguments>,
    sum: Kernel<PoolArguments>,
    picks: Vec<DeviceBuffer>,
    reciprocals: DeviceBuffer,
    memory: Memory,
}

impl Pipeline {
    fn new(gpu: &Gpu, capacity: usize, pyramid: &Pyramid, reciprocals: &[f32]) -> Result<Self> {
        let mask = if pyramid.depth == 8 { "cambi_mask_u8" } else { "cambi_mask_u16" };
        let banding = match pyramid.radius() {
            0..=8 => "cambi_banding_8",
            9..=16 => "cambi_banding_16",
            17..=32 => "cambi_banding_32",
            33..=63 => "cambi_banding_63",
            _ => "cambi_banding_127",
        };
        let picks = pyramid.picks.iter().flatten().map(|t| DeviceBuffer::with_contents(gpu, t));
        Ok(Self {
            mask: Kernel::load(gpu, MASK_PTX, mask)?,
            mode: Kernel::load(gpu, MODE_PTX, "cambi_mode")?,
            banding: Kernel::load(gpu, BANDING_PTX, banding)?,
            select: Kernel::load(gpu, POOL_PTX, "cambi_select")?,
            sum: Kernel::load(gpu, POOL_PTX, "cambi_sum")?,
            picks: picks.collect::<Result<_>>()?,
            reciprocals: DeviceBuffer::with_contents(gpu, reciprocals)?,
            memory: Memory::new(gpu, capacity, pyramid)?,
        })
    }

    fn mask(&self, batch: &Batch, pyramid: &Pyramid, luma: Planes) -> Result<()> {
        let arguments = MaskArguments {
            luma,
            marked: pixels(&self.memory.marked, pyramid.scales[0]),
            picks: [0, 1].map(|axis| self.picks.get(axis).map_or(0, DeviceBuffer::address)),
            size: [pyramid.width as u32, pyramid.height as u32],
            shifts: pyramid.shifts().into(),
            smoothed: pyramid.smoothed.into(),
            halved: pyramid.halved.into(),
            flatness: pyramid.flatness as u32,
            strip: MASK_STRIP.map(|side| side as u32),
            padding: 0,
        };
        let across = pyramid.width.div_ceil(MASK_STRIP[0]);
        let down = pyramid.height.div_ceil(MASK_WARPS * MASK_STRIP[1]);
        // SAFETY: the picks lie within the plane, and the kernel writes within the padded rows.
        unsafe { batch.launch(&self.mask, [across, down], [WARP, MASK_WARPS], &arguments) }
    }

    fn filter(&self, batch: &Batch, pyramid: &Pyramid) -> Result<()> {
        let (mut input, mut step) = (pixels(&self.memory.marked, pyramid.scales[0]), 1);
        for (buffer, scale) in self.memory.pixels.iter().zip(pyramid.scales) {
            let output = pixels(buffer, scale);
            let arguments = ModeArguments { input, output, step, padding: 0 };
            let grid = tiles(scale, MODE_TILE);
            // SAFETY: the input has every `step`th pixel of the output's size.
            unsafe { batch.launch(&self.mode, grid, [MODE_TILE[0], 1], &arguments)? };
            (input, step) = (output, 2);
        }
        Ok(())
    }

    fn list(
        &self,
        batch: &Batch,
        pyramid: &Pyramid,
        visibility: &Visibility,
        pools: Slots,
    ) -> Result<()> {
        let mut tile_count = 0;
        let tiled = |index: usize| {
            let (scale, first_tile) = (pyramid.scales[index], tile_count as u32);
            let [across, down] = tiles(scale, BANDING_TILE);
            tile_count += across * down;
            TiledScale {
                pixels: pixels(&self.memory.pixels[index], scale),
                list: self.memory.lists[index].slots(),
                first_tile,
                tiles_across: across as u32,
            }
        };
        let mut arguments = BandingArguments {
            scales: std::array::from_fn(tiled),
            pools,
            reciprocals: self.reciprocals.address(),
            largest: visibility.largest,
            step_count: visibility.steps.len() as u32,
            radius: pyramid.radius() as u32,
            tile_height: BANDING_TILE[1] as u32,
            ..Zeroable::zeroed()
        };
        arguments.steps[..visibility.steps.len()].copy_from_slice(&visibility.steps);
        // SAFETY: a list has room for every pixel, and the table for a full window.
        unsafe { batch.launch(&self.banding, [tile_count, 1], [WARP, 1], &arguments) }
    }

    fn pool(&self, batch: &Batch, pyramid: &Pyramid, pools: Slots) -> Result<()> {
        let histograms = self.memory.histograms.slots();
        batch.zero(&self.memory.histograms)?;
        let arguments = |digit: u32| PoolArguments {
            lists: std::array::from_fn(|index| self.memory.lists[index].slots()),
            pools,
            histograms,
            tops: pyramid.scales.map(|scale| scale.top as u32),
            shift: digit * DIGIT_BITS,
            is_first: (digit == DIGITS - 1).into(),
            units_in_one: UNITS_IN_ONE as f32,
        };
        let grid = [POOL_BLOCKS / batch.frames.len(), SCALES];
        let selections = (0..DIGITS).rev().map(|digit| (&self.select, digit));
        selections.chain([(&self.sum, 0)]).try_for_each(|(kernel, digit)| {
            // SAFETY: the kernels read what has been listed, and write histograms and pools.
            unsafe { batch.launch(kernel, grid, [POOL_THREADS, 1], &arguments(digit)) }
        })
    }
}

impl CudaExtractor for CambiExtractor {
    type Workspace = Vec<Pipeline>;

    fn runs_on_gpu(&self) -> bool {
        self.heat_map_files.is_none()
    }

    fn workspace(&self, gpu: &Gpu, capacity: usize) -> Result<Self::Workspace> {
        self.pyramids().map(|p| Pipeline::new(gpu, capacity, p, &self.reciprocals)).collect()
    }

    fn result_bytes(&self) -> usize {
        self.pyramids().count() * size_of::<[Pool; SCALES]>()
    }

    fn launch(&self, workspace: &Self::Workspace, batch: &Batch) -> Result<()> {
        for (side, (pipeline, pyramid)) in workspace.iter().zip(self.pyramids()).enumerate() {
            let luma = if side == 0 { batch.distorted(0) } else { batch.reference(0) };
            let pools = batch.results.offset(side * size_of::<[Pool; SCALES]>());
            pipeline.mask(batch, pyramid, luma)?;
            pipeline.filter(batch, pyramid)?;
            pipeline.list(batch, pyramid, &self.visibility, pools)?;
            pipeline.pool(batch, pyramid, pools)?;
        }
        Ok(())
    }

    fn read(&self, result: &[u8]) -> Result<Sums> {
        let sides: &[[Pool; SCALES]] = bytemuck::cast_slice(result);
        let top_sums = |pools: &[Pool; SCALES]| pools.map(Pool::top_sum);
        let reference = sides.get(1).map(top_sums);
        Ok(Sums { distorted: top_sums(&sides[0]), reference, heat_maps: None })
    }
}
