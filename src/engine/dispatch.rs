//! Brings each frame's pictures to the CPU and the GPU, as their stages need them.

use super::Input;
use super::cpu::CpuRunner;
#[cfg(feature = "cuda")]
use super::gpu::GpuRunner;
use super::plan::Stage;
use super::queue::Queue;
use super::workers::Promise;
#[cfg(feature = "cuda")]
use crate::DevicePicture;
use crate::feature::frame::Needs;
use crate::picture::Channels;
use crate::{Format, Picture, PicturePool, Result};

pub(super) struct Dispatcher {
    cpu: CpuRunner,
    #[cfg(feature = "cuda")]
    pub gpu: Option<GpuRunner>,
    /// For the copies of borrowed pictures.
    copies: Option<PicturePool>,
}

/// The planes that `needs` reads of the reference (side 0) or the distorted picture (side 1).
fn channels(needs: Option<Needs>, side: usize) -> Channels {
    needs.map_or(Channels::NONE, |needs| [needs.reference, needs.distorted][side])
}

impl Dispatcher {
    pub fn new(cpu: CpuRunner) -> Self {
        Self {
            cpu,
            #[cfg(feature = "cuda")]
            gpu: None,
            copies: None,
        }
    }

    /// Decides where each stage runs, and makes ready for it. Nothing may be in flight.
    pub fn prepare(&mut self, stages: &mut [Stage], format: Format) -> Result<()> {
        self.copies = Some(PicturePool::new(format));
        #[cfg(feature = "cuda")]
        {
            if !self.gpu.as_ref().is_some_and(|gpu| gpu.runs_kernels) {
                stages.iter_mut().for_each(|stage| stage.cuda = None);
            }
            self.gpu.as_mut().map_or(Ok(()), |gpu| gpu.prepare(stages, format))?;
        }
        self.cpu.prepare(stages, stages.iter().any(Stage::on_gpu))
    }

    /// How many frames may be in flight.
    pub fn depth(&self) -> usize {
        #[cfg(feature = "cuda")]
        if let Some(gpu) = &self.gpu {
            return gpu.depth.max(self.cpu.depth);
        }
        self.cpu.depth
    }

    /// Launches a batch that is still filling, if the wait for `depth` frames may depend on it.
    #[cfg_attr(not(feature = "cuda"), expect(unused_variables))]
    pub fn nudge(&mut self, queue: &Queue, depth: usize) {
        #[cfg(feature = "cuda")]
        if let Some(gpu) = self.gpu.as_mut().filter(|gpu| depth < gpu.depth || gpu.is_idle()) {
            gpu.launch(queue);
        }
    }

    /// Starts the stages that are `active` on the newest frame in `queue`.
    pub fn start(
        &mut self,
        inputs: [Input; 2],
        stages: &[Stage],
        active: impl Fn(&Stage) -> bool,
        queue: &mut Queue,
    ) -> Result<()> {
        let active = &active;
        let placed =
            |gpu| stages.iter().enumerate().filter(move |(_, s)| s.on_gpu() == gpu && active(s));

        if let [Input::Borrowed(reference), Input::Borrowed(distorted)] = inputs
            && !self.cpu.has_workers()
            && !stages.iter().any(Stage::on_gpu)
        {
            let (pictures, needs) = ([reference, distorted], self.cpu.needs);
            let copies = self.copies.as_ref().expect("made by `prepare`");
            let keep = |side: usize| copies.copy_of(pictures[side], channels(needs, side));
            return self.cpu.run_borrowed(pictures, keep, placed(false), queue);
        }

        let [reference, distorted] = inputs;
        let kept = [self.keep(reference, 0)?, self.keep(distorted, 1)?];
        #[cfg(feature = "cuda")]
        if let Some(gpu) = self.gpu.as_mut().filter(|gpu| gpu.needs.is_some()) {
            let pictures = [on_device(gpu, &kept[0], 0)?, on_device(gpu, &kept[1], 1)?];
            gpu.start(pictures, placed(true), queue);
        }
        if self.cpu.needs.is_some() {
            let [reference, distorted] = kept;
            let pictures = [self.on_host(reference, 0)?, self.on_host(distorted, 1)?];
            self.cpu.start(pictures, placed(false), queue)?;
        }
        Ok(())
    }

    fn keep(&mut self, input: Input, side: usize) -> Result<Kept> {
        Ok(match input {
            Input::Owned(picture) => Kept::Host(picture),
            #[cfg(feature = "cuda")]
            Input::Device(picture) => Kept::Device(picture),
            Input::Borrowed(picture) => {
                let read = channels(self.cpu.needs, side);
                #[cfg(feature = "cuda")]
                if let Some(gpu) = self.gpu.as_mut().filter(|gpu| gpu.needs.is_some()) {
                    let read = read | channels(gpu.needs, side);
                    let pinned = gpu.transfers(picture.format())?.pinned();
                    return pinned.copy_of(picture, read).map(Kept::Host);
                }
                Kept::Host(self.copies.as_ref().expect("made by `prepare`").copy_of(picture, read)?)
            }
        })
    }

    #[cfg_attr(not(feature = "cuda"), expect(unused_variables))]
    fn on_host(&mut self, picture: Kept, side: usize) -> Result<Promise<Picture>> {
        Ok(match picture {
            Kept::Host(picture) => Promise::ready(picture),
            #[cfg(feature = "cuda")]
            Kept::Device(picture) => {
                let gpu = self.gpu.as_mut().expect("device pictures need a GPU to be admitted");
                gpu.transfers(picture.format())?.download(picture, channels(self.cpu.needs, side))
            }
        })
    }
}

/// A picture that outlives the call that brought it.
enum Kept {
    Host(Picture),
    #[cfg(feature = "cuda")]
    Device(DevicePicture),
}

#[cfg(feature = "cuda")]
fn on_device(gpu: &mut GpuRunner, picture: &Kept, side: usize) -> Result<Promise<DevicePicture>> {
    match picture {
        Kept::Device(picture) => Ok(Promise::ready(picture.clone())),
        Kept::Host(picture) => {
            let read = channels(gpu.needs, side);
            gpu.transfers(picture.format())?.upload(picture.clone(), read)
        }
    }
}
