//! The launches of `kernels/adm.cu`.

#![allow(unsafe_code)]

use std::array::from_fn;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::extent::{Extent, hull};
use super::scalar::COS_SQUARED;
use super::scale::{Cubes, MAX_VARIANTS, Scale, ScaleSums, Variant};
use super::{AdmExtractor, HIGH, LOW, SCALES, SHARES, SMALL, TANGENTS};
use crate::Result;
use crate::cuda::{DeviceBuffer, Gpu, Kernel, Planes, Slots};
use crate::extractor::{Batch, CudaExtractor};

const PTX: &str = include_str!("../../../kernels/adm.ptx");
/// The threads of a block, each with a run of four columns.
const BLOCK: [usize; 2] = [16, 16];
const RUN: usize = 4;
/// The columns and rows on each side of a block's tile, which it only reads.
const LENT: [usize; 2] = [2, 1];
/// The blocks that share the last step of a scale.
const ROW_BLOCKS: usize = 4;

type Span = [i32; 2];

fn span(range: &Range<usize>) -> Span {
    [range.start as i32, range.end as i32]
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DeviceVariant {
    gain_limit: f64,
    whole_gain: i32,
    weights: [u32; 2],
    signals: u32,
}
crate::cuda::mirror!(
    DeviceVariant, "adm_plan.cuh", "Variant": gain_limit, whole_gain, weights, signals
);

impl From<&Variant> for DeviceVariant {
    fn from(variant: &Variant) -> Self {
        Self {
            gain_limit: variant.gain_limit,
            whole_gain: variant.whole_gain().unwrap_or(0),
            weights: [variant.weights.fixed[0], variant.weights.fixed[2]],
            signals: variant.signals as u32,
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Arguments {
    inputs: [Planes; 2],
    approximations: [Slots; 2],
    row_sums: Slots,
    variants: [DeviceVariant; MAX_VARIANTS],
    reference_cubes: Cubes,
    masked_cubes: [Cubes; 3],
    scored: [Span; 2],
    approximation: [Span; 2],
    origin: [i32; 2],
    size: [u32; 2],
    taps: [[i32; 4]; 2],
    shifts: [u32; 2],
    shares: [u32; 2],
    tangents: [f32; 2],
    cos_squared: f32,
    small: u32,
    variant_count: u32,
    approximation_pitch: u32,
}
crate::cuda::mirror!(
    Arguments, "adm_plan.cuh", "Arguments": inputs, approximations, row_sums, variants,
    reference_cubes, masked_cubes, scored, approximation, origin, size, taps, shifts, shares,
    tangents, cos_squared, small, variant_count, approximation_pitch
);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Rows {
    row_sums: Slots,
    results: Slots,
    rows: [Span; SCALES],
    shifts: [[u32; 2]; SCALES],
}
crate::cuda::mirror!(Rows, "adm.cu", "Rows": row_sums, results, rows, shifts);

/// The launch of one scale, but for its inputs.
struct Launch {
    kernel: Kernel<Arguments>,
    grid: [usize; 2],
    arguments: Arguments,
    _approximations: [DeviceBuffer; 2],
}

impl Launch {
    fn new(
        gpu: &Gpu,
        capacity: usize,
        scale: &Scale,
        mut extents: [Extent; 2],
        row_sums: Slots,
    ) -> Result<Self> {
        let (entry, bytes) = match scale.index {
            0 if scale.shifts[0] == 8 => ("adm_u8", 2),
            0 => ("adm_u16", 2),
            1 => ("adm_i16", 4),
            _ => ("adm_i32", 4),
        };
        let pitch = (scale.size[0] * bytes).next_multiple_of(256);
        let height = if scale.index + 1 < SCALES { scale.size[1] } else { 0 };
        let buffer = || DeviceBuffer::for_batch(gpu, capacity, pitch * height);
        let approximations = [buffer()?, buffer()?];
        // Columns are stored in pairs.
        extents[0].approximation.start &= !1;
        let [(left, across), (top, down)] = [0, 1].map(|axis| tiles(&extents[axis], axis));
        let arguments = Arguments {
            inputs: Zeroable::zeroed(),
            approximations: approximations.each_ref().map(DeviceBuffer::slots),
            row_sums,
            variants: from_fn(|i| scale.variants.get(i).map_or(Zeroable::zeroed(), Into::into)),
            reference_cubes: scale.reference_cubes,
            masked_cubes: scale.masked_cubes,
            scored: extents.each_ref().map(|extent| span(&extent.scored)),
            approximation: extents.each_ref().map(|extent| span(&extent.approximation)),
            origin: [left, top],
            size: scale.size.map(|len| len as u32),
            taps: [LOW, HIGH].map(|taps| taps.map(i32::from)),
            shifts: scale.shifts,
            shares: SHARES[scale.index.min(1)],
            tangents: TANGENTS,
            cos_squared: COS_SQUARED,
            small: SMALL,
            variant_count: scale.variants.len() as u32,
            approximation_pitch: pitch as u32,
        };
        let kernel = Kernel::load(gpu, PTX, entry)?;
        Ok(Self { kernel, grid: [across, down], arguments, _approximations: approximations })
    }

    /// The approximations, as the next scale's inputs.
    fn outputs(&self) -> [Planes; 2] {
        let Arguments { approximations, approximation_pitch: pitch, size: [width, height], .. } =
            self.arguments;
        approximations.map(|Slots { base, stride }| {
            let addresses = from_fn(|frame| base + frame as u64 * stride);
            Planes { addresses, pitch, width, height, peak: 0 }
        })
    }
}

/// Where the first block starts along an axis, and how many blocks there are.
fn tiles(extent: &Extent, axis: usize) -> (i32, usize) {
    let (run, lent) = ([RUN, 1][axis], LENT[axis]);
    let [start, end] = span(&hull(extent.scored.clone(), extent.approximation.clone()));
    let origin = (start - lent as i32) & -(run as i32);
    (origin, ((end - origin) as usize - lent).div_ceil(BLOCK[axis] * run - 2 * lent))
}

pub(in crate::feature) struct Workspace {
    launches: Vec<Launch>,
    add_rows: Kernel<Rows>,
    /// Where each scale's rows lie in `row_sums`.
    rows: [Span; SCALES],
    row_sums: DeviceBuffer,
}

impl CudaExtractor for AdmExtractor {
    type Workspace = Workspace;

    fn workspace(&self, gpu: &Gpu, capacity: usize) -> Result<Workspace> {
        let extents = [0, 1].map(|axis| Extent::of(&self.scales, axis, |len| 0..len));
        let before = |scale: usize| extents[1][..scale].iter().map(|rows| rows.scored.len()).sum();
        let bytes = |scale| size_of::<ScaleSums>() * before(scale);
        let row_sums = DeviceBuffer::for_batch(gpu, capacity, bytes(SCALES))?;
        let launch = |scale: &Scale| {
            let extents = extents.each_ref().map(|extents| extents[scale.index].clone());
            Launch::new(gpu, capacity, scale, extents, row_sums.slots().offset(bytes(scale.index)))
        };
        Ok(Workspace {
            launches: self.scales.iter().map(launch).collect::<Result<_>>()?,
            add_rows: Kernel::load(gpu, PTX, "adm_rows")?,
            rows: from_fn(|scale| span(&(before(scale)..before(scale + 1)))),
            row_sums,
        })
    }

    fn result_bytes(&self) -> usize {
        size_of::<Self::Sums>()
    }

    fn launch(&self, workspace: &Workspace, batch: &Batch) -> Result<()> {
        let row_sums = workspace.row_sums.slots();
        batch.zero(&workspace.row_sums)?;
        let mut inputs = [batch.reference(0), batch.distorted(0)];
        for launch in &workspace.launches {
            let arguments = Arguments { inputs, ..launch.arguments };
            // SAFETY: the kernel reads rows of its inputs up to their pitch, and writes only its
            // approximations and the sums of its scored rows.
            unsafe { batch.launch(&launch.kernel, launch.grid, BLOCK, &arguments)? };
            inputs = launch.outputs();
        }
        let shifts = self
            .scales
            .each_ref()
            .map(|s| [s.reference_cubes.row_shift, s.masked_cubes[0].row_shift]);
        let rows = Rows { row_sums, results: batch.results, rows: workspace.rows, shifts };
        // SAFETY: the kernel reads the sums of the rows, and adds to the result.
        unsafe { batch.launch(&workspace.add_rows, [ROW_BLOCKS, SCALES], [32, BLOCK[1]], &rows) }
    }

    fn read(&self, result: &[u8]) -> Result<Self::Sums> {
        Ok(*bytemuck::from_bytes(result))
    }
}
