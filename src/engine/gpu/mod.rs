//! Runs extractors on the GPU in batches, and those that have no kernels on the CPU beside it.
//!
//! The caller's thread only collects frames. A lane's thread launches a batch and waits for it,
//! and transfer threads move pictures, so the driver's latency stays out of the caller's way.

mod batches;
mod checks;
mod lane;
mod public;
mod size;
mod staged;
mod supply;
mod transfer;

use std::sync::Arc;

use super::Input;
use super::cpu::Cpu;
use super::device::Device;
use super::history::History;
use super::order::{Order, Reading};
use super::queue::Queue;
use super::recent::Recent;
use super::workers::Promise;
use crate::cuda::DeviceBuffer;
use crate::extractor::Built;
use crate::{DevicePicture, Format, Gpu, Picture, PicturePool, Result};
use batches::Batches;
use checks::Checks;
use lane::Lane;
pub(super) use public::Settings;
use size::Size;
use staged::Staged;
use supply::Supply;
use transfer::{Kept, Transfers};

struct GpuDevice {
    gpu: Gpu,
    /// If not, the GPU only holds pictures.
    runs_kernels: bool,
    memory_limit: Option<usize>,
    cpu: Cpu,
    /// Present once there are kernels to run.
    batches: Option<Batches>,
    history: History<Staged>,
    transfers: Transfers,
    checks: Arc<Checks>,
    supplies: Recent<Format, Supply>,
    /// Whether the first supply is to allocate all that a steady stream of frames needs.
    preallocates: bool,
}

impl GpuDevice {
    fn new(gpu: Gpu, cpu: Cpu, runs_kernels: bool, memory_limit: Option<usize>) -> Result<Self> {
        let checks = Arc::new(Checks::new(&gpu)?);
        Ok(Self {
            transfers: Transfers::new(&gpu, Arc::clone(&checks)),
            gpu,
            runs_kernels,
            memory_limit,
            cpu,
            batches: None,
            history: History::default(),
            checks,
            supplies: Recent::default(),
            preallocates: memory_limit.is_none(),
        })
    }

    fn runs(&self, extractor: &Built) -> bool {
        self.runs_kernels && extractor.cuda.is_some()
    }

    /// A picture for the caller to fill.
    fn picture(&mut self, format: Format) -> Result<DevicePicture> {
        let preallocates = std::mem::take(&mut self.preallocates);
        let count = if preallocates { Size::full(format, 1).pictures() } else { 0 };
        self.supplies.get(format, || Supply::new(&self.gpu, format, count))?.get(&self.checks)
    }

    fn keep(&mut self, input: Input, reading: Reading) -> Result<Kept> {
        Ok(match input {
            Input::Device(picture) => Kept::Device(Promise::ready(picture)),
            Input::Converted { source, converter } => {
                let source = self.keep(*source, reading.before(&converter))?;
                Kept::Device(self.transfers.convert(source, converter, reading)?)
            }
            other => Kept::Host(
                other.into_owned(reading.channels, |format| self.transfers.staging(format))?,
            ),
        })
    }

    fn on_device(&mut self, picture: &Kept, reading: Reading) -> Result<Promise<DevicePicture>> {
        match picture {
            Kept::Host(picture) => self.transfers.upload(picture.clone(), reading.channels),
            Kept::Device(picture) => Ok(picture.clone()),
        }
    }

    /// Brings a picture to the device, and leaves its last conversion to the lane.
    fn stage(&mut self, input: Input, reading: Reading) -> Result<Staged> {
        let (stored, converter) = match input {
            Input::Converted { source, converter } => (*source, Some(converter)),
            stored => (stored, None),
        };
        let reading = reading.of_stored(converter.as_ref());
        let kept = self.keep(stored, reading)?;
        Ok(Staged { stored: self.on_device(&kept, reading)?, converter })
    }

    fn batch(&mut self, order: &Order, pictures: &[Staged], queue: &mut Queue) {
        let frames = self.history.advance(order, pictures);
        self.batches.as_mut().expect("made by `prepare`").add(order, frames, queue);
    }

    fn on_host(&mut self, picture: Kept, reading: Reading) -> Result<Promise<Picture>> {
        match picture {
            Kept::Host(picture) => Ok(Promise::ready(picture)),
            Kept::Device(picture) => self.transfers.download(picture, reading),
        }
    }
}

impl Device for GpuDevice {
    /// Compiles the kernels and allocates the lanes.
    fn prepare(&mut self, extractors: &[Built], format: Format, encodes: usize) -> Result<()> {
        let (ours, others): (Vec<_>, Vec<_>) = extractors.iter().partition(|e| self.runs(e));
        if !ours.is_empty() {
            self.batches = None;
            let lane = |capacity| {
                Lane::new(&self.gpu, Arc::clone(&self.checks), extractors, encodes, capacity)
            };
            let full = Size::full(format, encodes);
            let size = match self.memory_limit {
                Some(limit) => {
                    full.within(limit, format, DeviceBuffer::bytes_taken_by(|| lane(1))?)
                }
                None => full,
            };
            self.batches = Some(Batches::new(size, || lane(size.capacity))?);
            self.gpu.await_kernels();
        }
        // Beside kernels there is always a worker, so that the caller's thread can keep feeding them.
        self.cpu.hire(others, usize::from(!ours.is_empty()))
    }

    fn admit(&self, input: &Input) -> Result<()> {
        match input {
            Input::Device(picture) if picture.gpu().context() == self.gpu.context() => Ok(()),
            other => self.cpu.admit(other),
        }
    }

    fn start(&mut self, order: &Order, inputs: Vec<Input>, queue: &mut Queue) -> Result<()> {
        let runs = |index: usize| self.runs(&order.extractors[index]);
        let (on_gpu, on_cpu) = (order.only(runs), order.only(|index| !runs(index)));
        if order.is_idle() {
            return Ok(());
        }
        if on_gpu.is_idle() && !inputs.iter().any(Input::is_on_device) {
            return self.cpu.start(order, inputs, queue);
        }
        if order.target.is_some() && on_cpu.is_idle() {
            let staged = inputs.into_iter().zip(order.readings());
            let staged = staged.map(|(input, reading)| self.stage(input, reading));
            return staged
                .collect::<Result<Vec<_>>>()
                .map(|staged| self.batch(order, &staged, queue));
        }
        let kept = inputs.into_iter().zip(order.readings());
        let kept = kept.map(|(input, reading)| self.keep(input, reading));
        let kept = kept.collect::<Result<Vec<_>>>()?;
        if !on_gpu.is_idle() {
            let pictures = kept.iter().zip(on_gpu.readings());
            let pictures = pictures.map(|(picture, reading)| self.on_device(picture, reading));
            let staged = pictures.map(|stored| Ok(Staged { stored: stored?, converter: None }));
            let staged = staged.collect::<Result<Vec<_>>>()?;
            self.batch(&on_gpu, &staged, queue);
        }
        if !on_cpu.is_idle() {
            let pictures = kept.into_iter().zip(on_cpu.readings());
            let pictures = pictures.map(|(picture, reading)| self.on_host(picture, reading));
            let pictures = pictures.collect::<Result<_>>()?;
            self.cpu.start_kept(&on_cpu, pictures, queue);
        }
        Ok(())
    }

    fn depth(&self, pairs: usize) -> usize {
        self.batches.as_ref().map_or(0, |batches| batches.size.depth()).max(self.cpu.depth(pairs))
    }

    fn advance(&mut self, queue: &Queue, depth: usize) {
        // The wait may depend on a batch that is still filling.
        if let Some(batches) =
            self.batches.as_mut().filter(|b| depth < b.size.depth() || b.is_idle())
        {
            batches.launch(queue);
        }
        self.cpu.advance(queue, depth);
    }

    fn stop(&mut self) {
        (self.batches, self.history) = Default::default();
        self.cpu.stop();
        self.transfers.stop();
    }

    fn picture_pool(&self, format: Format) -> PicturePool {
        PicturePool::pinned(format, &self.gpu)
    }
}
