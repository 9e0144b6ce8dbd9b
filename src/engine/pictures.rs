//! The pictures that a scorer provides, and the GPU that holds them.

#[cfg(feature = "cuda")]
use super::gpu::GpuRunner;
use super::{Input, Scorer};
#[cfg(feature = "cuda")]
use crate::{DevicePicture, Error, Gpu};
use crate::{Format, PicturePool, Result};

/// Gives back the memory that the scorer's pictures left in the process-wide stock.
pub(super) struct Tidy;

impl Drop for Tidy {
    fn drop(&mut self) {
        crate::picture::recycler::rest();
    }
}

impl Scorer {
    /// A pool of the pictures that this scorer reads fastest: page-locked ones if it has a GPU.
    pub fn picture_pool(&self, format: Format) -> PicturePool {
        #[cfg(feature = "cuda")]
        if let Some(gpu) = self.gpu() {
            return PicturePool::pinned(format, gpu);
        }
        PicturePool::new(format)
    }
}

#[cfg(feature = "cuda")]
impl Scorer {
    /// The GPU that the scorer was given.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.dispatcher.gpu.as_ref().map(|runner| &runner.gpu)
    }

    /// A picture on the GPU to fill and submit. If the job reads chroma and it was left unwritten,
    /// scoring fails.
    pub fn device_picture(&mut self, format: Format) -> Result<DevicePicture> {
        let no_gpu = || Error::NoGpu("the scorer was not given one".to_owned());
        self.dispatcher.gpu.as_mut().ok_or_else(no_gpu)?.supply(format)?.get()
    }

    /// Without `runs_kernels`, the GPU only holds pictures.
    pub(crate) fn attach_gpu(&mut self, gpu: Gpu, runs_kernels: bool) -> Result<()> {
        if self.peek().format.is_some() {
            let why = "a GPU must be attached before the first frame".to_owned();
            return Err(Error::InvalidArgument(why));
        }
        self.dispatcher.gpu = Some(GpuRunner::new(gpu, runs_kernels)?);
        Ok(())
    }

    pub(super) fn check_device(&self, input: &Input) -> Result<()> {
        match input {
            Input::Device(picture)
                if self.gpu().map(Gpu::context) != Some(picture.gpu().context()) =>
            {
                Err(Error::InvalidPicture("it is not in this scorer's CUDA context".to_owned()))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn may_lack_chroma(&self, inputs: &[Input]) -> bool {
        self.reads_chroma() && inputs.iter().any(|input| matches!(input, Input::Device(_)))
    }
}

#[cfg(not(feature = "cuda"))]
impl Scorer {
    pub(super) fn check_device(&self, _: &Input) -> Result<()> {
        Ok(())
    }

    pub(super) fn may_lack_chroma(&self, _: &[Input]) -> bool {
        false
    }
}
