//! The launches of `kernels/speed.cu`.

#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

use super::entropy::{LOG2_SERIES, UNIT_ENTROPY};
use super::matrix::NEGLIGIBLE;
use super::{DECIMATION, Distance, ORDER, Observer, SIDE, SpeedExtractor, Variant};
use crate::Result;
use crate::cuda::{DeviceBuffer, Gpu, Kernel, Planes, Slots};
use crate::extractor::image::{Filter, Resampler, Resampling};
use crate::extractor::{Batch, CudaExtractor};

const PTX: &str = include_str!("../../../kernels/speed.ptx");
const THREADS: usize = 256;
/// The length of the blur at the largest kernel scale.
const MAX_TAPS: usize = 35;
/// The lags between two positions of a block, and one more for the values alone.
const LAGS: usize = (2 * SIDE - 1).pow(2).div_ceil(2) + 1;
/// Two factors, the eigenvalues and two flags.
const SOURCE_BYTES: usize = (2 * ORDER * ORDER + ORDER + 2) * size_of::<f32>();

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Taps {
    taps: [f32; MAX_TAPS],
    len: u32,
}
crate::cuda::mirror!(Taps, "speed.cuh", "Filter": taps, len);

impl From<&Filter> for Taps {
    fn from(filter: &Filter) -> Self {
        let mut taps = [0.0; MAX_TAPS];
        taps[..filter.len()].copy_from_slice(&filter.taps);
        Self { taps, len: filter.len() as u32 }
    }
}

/// A plane of values for each signal of each frame.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Grids {
    memory: Slots,
    width: u32,
    height: u32,
}
crate::cuda::mirror!(Grids, "speed.cuh", "Grids<float>": memory, width, height);

impl Grids {
    fn area(self) -> usize {
        self.width as usize * self.height as usize
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Axis {
    indices: u64,
    weights: u64,
    stride: u64,
}
crate::cuda::mirror!(Axis, "speed_detail.cuh", "Axis": indices, weights, stride);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Shrinking {
    /// Each signal's picture, and what is taken from it.
    signals: [[Planes; 2]; 4],
    axes: [Axis; 2],
    coarse: Grids,
    antialias: Taps,
    scaled: [u32; 2],
    decimation: u32,
    resampling_taps: u32,
    normalises: u32,
    step: f32,
}
crate::cuda::mirror!(
    Shrinking, "speed_detail.cuh", "Shrinking": signals, columns = axes[0], rows = axes[1], coarse,
    antialias, scaled_width = scaled[0], scaled_height = scaled[1], decimation, resampling_taps,
    normalises, step
);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Analysis {
    coarse: Grids,
    detail: Grids,
    centred: Grids,
    columns: Grids,
    means: Grids,
    sources: Slots,
    distances: Slots,
    negligible: f64,
    unit_entropy: f64,
    log2_series: [f64; LOG2_SERIES.len()],
    local_mean: Taps,
    observer: Observer,
    unused: u32,
}
crate::cuda::mirror!(
    Analysis, "speed.cuh", "Analysis": coarse, detail, centred, columns, means, sources, distances,
    negligible, unit_entropy, log2_series, local_mean, noise = observer.noise,
    threshold = observer.threshold, weighting = observer.weighting, unused
);

/// One plane's result.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Outcome {
    mean: f32,
    regular: u32,
}
crate::cuda::mirror!(Outcome, "speed_entropy.cuh", "Distance": mean, regular);

/// The buffers that the arguments point into.
struct Memory<'a> {
    gpu: &'a Gpu,
    capacity: usize,
    signals: usize,
    buffers: Vec<DeviceBuffer>,
}

impl Memory<'_> {
    fn keep(&mut self, buffer: DeviceBuffer) -> Slots {
        let slots = buffer.slots();
        self.buffers.push(buffer);
        slots
    }

    fn for_each_signal(&mut self, bytes: usize) -> Result<Slots> {
        Ok(self.keep(DeviceBuffer::for_batch(self.gpu, self.capacity, self.signals * bytes)?))
    }

    fn grids<T>(&mut self, (width, height): (usize, usize)) -> Result<Grids> {
        let memory = self.for_each_signal(width * height * size_of::<T>())?;
        Ok(Grids { memory, width: width as u32, height: height as u32 })
    }

    fn axes(&mut self, resampler: &Resampler) -> Result<[Axis; 2]> {
        let mut axes = [Axis::zeroed(); 2];
        for (copy, axis) in axes.iter_mut().zip(resampler.axes.iter().flatten()) {
            *copy = Axis {
                indices: self.keep(DeviceBuffer::with_contents(self.gpu, &axis.indices)?).base,
                weights: self.keep(DeviceBuffer::with_contents(self.gpu, &axis.weights)?).base,
                stride: axis.stride() as u64,
            };
        }
        Ok(axes)
    }
}

pub(in crate::feature) struct Workspace {
    shrink: Kernel<Shrinking>,
    remove_mean: Kernel<Analysis>,
    centre: Kernel<Analysis>,
    sum_columns: Kernel<Analysis>,
    decompose: Kernel<Analysis>,
    compare: Kernel<Analysis>,
    /// The arguments, all but the pictures and the results.
    shrinking: Shrinking,
    analysis: Analysis,
    _buffers: Vec<DeviceBuffer>,
}

impl<V: Variant> SpeedExtractor<V> {
    fn shrink_kernel(&self) -> &'static str {
        let resampler = &self.reduction.resampler;
        let by_depth = match resampler.axes.as_ref().map(|_| resampler.method) {
            None => ["speed_shrink_u8", "speed_shrink_u16"],
            Some(Resampling::Bilinear) => ["speed_shrink_bilinear_u8", "speed_shrink_bilinear_u16"],
            Some(_) => ["speed_shrink_resampled_u8", "speed_shrink_resampled_u16"],
        };
        by_depth[usize::from(self.reduction.levels.step < 1.0)]
    }

    fn arguments(&self, memory: &mut Memory) -> Result<(Shrinking, Analysis)> {
        let reduction = &self.reduction;
        let shrinking = Shrinking {
            signals: Zeroable::zeroed(),
            axes: memory.axes(&reduction.resampler)?,
            coarse: memory.grids::<f32>(reduction.coarse)?,
            antialias: Taps::from(&reduction.antialias),
            scaled: [reduction.scaled.0 as u32, reduction.scaled.1 as u32],
            decimation: DECIMATION as u32,
            resampling_taps: reduction.resampler.method.taps() as u32,
            normalises: reduction.resampler.method.normalises().into(),
            step: reduction.levels.step,
        };
        let analysis = Analysis {
            coarse: shrinking.coarse,
            detail: memory.grids::<f32>(reduction.detail_size())?,
            centred: memory.grids::<f64>(reduction.detail_size())?,
            columns: memory.grids::<f64>((SIDE * LAGS, reduction.detail_size().0))?,
            means: memory.grids::<f64>((SIDE, SIDE))?,
            sources: memory.for_each_signal(SOURCE_BYTES)?,
            distances: Slots::zeroed(),
            negligible: NEGLIGIBLE,
            unit_entropy: UNIT_ENTROPY,
            log2_series: LOG2_SERIES,
            local_mean: Taps::from(&reduction.local_mean),
            observer: self.observer,
            unused: 0,
        };
        Ok((shrinking, analysis))
    }

    fn pictures(&self, batch: &Batch) -> [[Planes; 2]; 4] {
        let mut signals = [[Planes::zeroed(); 2]; 4];
        let sides = V::PLANES.flat_map(|plane| [(plane, 0), (plane, 1)]);
        for (signal, (plane, side)) in signals.iter_mut().zip(sides) {
            *signal = [
                batch.planes(plane, |frame| Some(self.options.signals(frame)[side].picture)),
                batch.planes(plane, |frame| self.options.signals(frame)[side].minus),
            ];
        }
        signals
    }
}

impl<V: Variant> CudaExtractor for SpeedExtractor<V> {
    type Workspace = Workspace;

    fn workspace(&self, gpu: &Gpu, capacity: usize) -> Result<Workspace> {
        let mut memory = Memory { gpu, capacity, signals: 2 * V::PLANES.len(), buffers: vec![] };
        let (shrinking, analysis) = self.arguments(&mut memory)?;
        Ok(Workspace {
            shrink: Kernel::load(gpu, PTX, self.shrink_kernel())?,
            remove_mean: Kernel::load(gpu, PTX, "speed_remove_mean")?,
            centre: Kernel::load(gpu, PTX, "speed_centre")?,
            sum_columns: Kernel::load(gpu, PTX, "speed_sum_columns")?,
            decompose: Kernel::load(gpu, PTX, "speed_decompose")?,
            compare: Kernel::load(gpu, PTX, "speed_compare")?,
            shrinking,
            analysis,
            _buffers: memory.buffers,
        })
    }

    fn result_bytes(&self) -> usize {
        V::PLANES.len() * size_of::<Outcome>()
    }

    fn launch(&self, workspace: &Workspace, batch: &Batch) -> Result<()> {
        let shrinking = Shrinking { signals: self.pictures(batch), ..workspace.shrinking };
        let analysis = Analysis { distances: batch.results, ..workspace.analysis };
        let (planes, block) = (V::PLANES.len(), [THREADS, 1]);
        let grid = |items: usize, per_block: usize| [items.div_ceil(per_block), 2 * planes];
        let coarse = grid(analysis.coarse.area(), THREADS / self.reduction.antialias.len());
        let detail = grid(analysis.detail.area(), THREADS);
        let columns = grid(analysis.detail.width as usize * LAGS, THREADS);
        // SAFETY: the kernels read within the planes and tables, keep to buffers that were sized
        // from the same arguments, and write one `Outcome` for each plane.
        unsafe {
            batch.launch(&workspace.shrink, coarse, block, &shrinking)?;
            batch.launch(&workspace.remove_mean, detail, block, &analysis)?;
            batch.launch(&workspace.centre, [1, 2 * planes], block, &analysis)?;
            batch.launch(&workspace.sum_columns, columns, block, &analysis)?;
            batch.launch(&workspace.decompose, [2, 2 * planes], block, &analysis)?;
            batch.launch(&workspace.compare, [1, planes], block, &analysis)
        }
    }

    fn read(&self, result: &[u8]) -> Result<Vec<Distance>> {
        let distance = |plane: &Outcome| Distance((plane.regular != 0).then_some(plane.mean));
        Ok(bytemuck::cast_slice(result).iter().map(distance).collect())
    }
}
