//! The methods that a scorer and its builder have for the GPU.

use std::any::Any;

use super::{Cpu, GpuDevice};
use crate::{DevicePicture, Error, Format, Gpu, Result, Scorer, ScorerBuilder};

#[derive(Clone, Debug, Default)]
pub(in crate::engine) struct Settings {
    gpu: Option<Gpu>,
    memory_limit: Option<usize>,
}

impl Settings {
    pub fn apply(self, mut scorer: Scorer) -> Result<Scorer> {
        self.gpu.map_or(Ok(()), |gpu| scorer.attach(gpu, true, self.memory_limit))?;
        Ok(scorer)
    }
}

impl ScorerBuilder {
    /// Runs the extractors that have CUDA kernels on `gpu`, and the others on the CPU beside it.
    pub fn gpu(mut self, gpu: Gpu) -> Self {
        self.gpu.gpu = Some(gpu);
        self
    }

    /// Keeps few enough frames in flight that they and the extractors' working memory take about
    /// `bytes` of the GPU at most. Two pairs stay in flight however low the limit is.
    pub fn device_memory(mut self, bytes: usize) -> Self {
        self.gpu.memory_limit = Some(bytes);
        self
    }
}

impl Scorer {
    /// The GPU that the scorer was given.
    pub fn gpu(&self) -> Option<&Gpu> {
        (&*self.device as &dyn Any).downcast_ref::<GpuDevice>().map(|device| &device.gpu)
    }

    /// A picture on the GPU to fill and submit. If the job reads chroma and it was left unwritten,
    /// scoring fails.
    pub fn device_picture(&mut self, format: Format) -> Result<DevicePicture> {
        let device = (&mut *self.device as &mut dyn Any).downcast_mut::<GpuDevice>();
        device.ok_or_else(|| Error::NoGpu("the scorer was not given one".into()))?.picture(format)
    }

    /// Without `runs_kernels`, the GPU only holds pictures.
    #[cfg(feature = "capi")]
    pub(crate) fn attach_gpu(&mut self, gpu: Gpu, runs_kernels: bool) -> Result<()> {
        self.attach(gpu, runs_kernels, None)
    }

    fn attach(&mut self, gpu: Gpu, runs_kernels: bool, memory_limit: Option<usize>) -> Result<()> {
        if self.format.is_some() {
            let why = "a GPU must be attached before the first frame".to_owned();
            return Err(Error::InvalidArgument(why));
        }
        let device = &*self.device as &dyn Any;
        let beside = device.downcast_ref::<GpuDevice>().map(|device| &device.cpu);
        let cpu: &Cpu = beside.or(device.downcast_ref()).expect("a device is one of the two");
        let cpu = cpu.twin();
        self.device = Box::new(GpuDevice::new(gpu, cpu, runs_kernels, memory_limit)?);
        Ok(())
    }
}
