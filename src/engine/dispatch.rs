//! Brings each frame's pictures to the CPU and the GPU, as their stages need them.

use super::Input;
use super::cpu::CpuRunner;
#[cfg(feature = "cuda")]
use super::gpu::GpuRunner;
use super::plan::{Active, Stage};
use super::queue::Queue;
use super::workers::Promise;
#[cfg(feature = "cuda")]
use crate::DevicePicture;
use crate::picture::Channels;
use crate::{Format, Picture, PicturePool, Result};

pub(super) struct Dispatcher {
    cpu: CpuRunner,
    #[cfg(feature = "cuda")]
    pub gpu: Option<GpuRunner>,
    /// For the copies of borrowed pictures.
    copies: Option<PicturePool>,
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
            if let Some(gpu) = self.gpu.as_mut().filter(|_| stages.iter().any(Stage::on_gpu)) {
                gpu.prepare(stages, format)?;
                self.copies = Some(PicturePool::pinned(format, &gpu.gpu));
            }
        }
        self.cpu.prepare(stages, stages.iter().any(Stage::on_gpu))
    }

    /// How many frames may be in flight.
    pub fn depth(&self) -> usize {
        #[cfg(feature = "cuda")]
        if let Some(gpu) = &self.gpu {
            return gpu.depth().max(self.cpu.depth);
        }
        self.cpu.depth
    }

    /// Returns once some work has advanced, on the way to having `depth` frames in flight.
    #[cfg_attr(not(feature = "cuda"), expect(unused_variables))]
    pub fn advance(&mut self, queue: &Queue, depth: usize) {
        // The wait may depend on a batch that is still filling.
        #[cfg(feature = "cuda")]
        if let Some(gpu) = self.gpu.as_mut().filter(|gpu| depth < gpu.depth() || gpu.is_idle()) {
            gpu.launch(queue);
        }
        if !self.cpu.help() {
            queue.wait();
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
        let active = stages.iter().enumerate().filter(|(_, stage)| active(stage));
        let (on_gpu, on_cpu): (Vec<_>, Vec<_>) = active.partition(|(_, stage)| stage.on_gpu());
        let (on_gpu, on_cpu) = (Active::new(on_gpu), Active::new(on_cpu));
        let copies = self.copies.as_ref().expect("made by `prepare`");

        if let [Input::Borrowed(reference), Input::Borrowed(distorted)] = inputs
            && on_gpu.is_empty()
            && !self.cpu.has_workers()
        {
            return self.cpu.run_borrowed([reference, distorted], copies, &on_cpu, queue);
        }

        let read = (on_cpu.needs | on_gpu.needs).channels();
        let [reference, distorted] = inputs;
        let kept = [Kept::new(reference, copies, read[0])?, Kept::new(distorted, copies, read[1])?];
        #[cfg(feature = "cuda")]
        if let Some(gpu) = self.gpu.as_mut().filter(|_| !on_gpu.is_empty()) {
            let read = on_gpu.needs.channels();
            let pictures = [on_device(gpu, &kept[0], read[0])?, on_device(gpu, &kept[1], read[1])?];
            gpu.start(pictures, &on_gpu, queue);
        }
        if !on_cpu.is_empty() {
            let ([reference, distorted], read) = (kept, on_cpu.needs.channels());
            let pictures = [self.on_host(reference, read[0])?, self.on_host(distorted, read[1])?];
            self.cpu.start(pictures, &on_cpu, queue)?;
        }
        Ok(())
    }

    #[cfg_attr(not(feature = "cuda"), expect(unused_variables))]
    fn on_host(&mut self, picture: Kept, read: Channels) -> Result<Promise<Picture>> {
        Ok(match picture {
            Kept::Host(picture) => Promise::ready(picture),
            #[cfg(feature = "cuda")]
            Kept::Device(picture) => {
                let gpu = self.gpu.as_mut().expect("device pictures need a GPU to be admitted");
                gpu.transfers(picture.format())?.download(picture, read)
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

impl Kept {
    fn new(input: Input, copies: &PicturePool, read: Channels) -> Result<Self> {
        Ok(match input {
            Input::Borrowed(picture) => Self::Host(copies.copy_of(picture, read)?),
            Input::Owned(picture) => Self::Host(picture),
            #[cfg(feature = "cuda")]
            Input::Device(picture) => Self::Device(picture),
        })
    }
}

#[cfg(feature = "cuda")]
fn on_device(gpu: &mut GpuRunner, kept: &Kept, read: Channels) -> Result<Promise<DevicePicture>> {
    match kept {
        Kept::Device(picture) => Ok(Promise::ready(picture.clone())),
        Kept::Host(picture) => gpu.transfers(picture.format())?.upload(picture.clone(), read),
    }
}
