//! `VMAF_BACKEND`, which moves a client that knows nothing of CUDA to the GPU.

use std::sync::Mutex;

use super::arguments::invalid;
use crate::memory::lock;
use crate::{Gpu, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Backend {
    /// The GPU if the client imports a CUDA state and its `gpumask` is 0.
    AsAsked,
    Cpu,
    /// `gpumask` is not consulted: a client that was written for the CPU may leave it unset.
    Cuda,
}

impl Backend {
    pub fn from_environment() -> Result<Self> {
        let name = std::env::var_os("VMAF_BACKEND").unwrap_or_default();
        match name.to_ascii_lowercase().to_str() {
            Some("" | "auto") => Ok(Self::AsAsked),
            Some("cpu") => Ok(Self::Cpu),
            Some("cuda") => crate::cuda::load_driver().map(|()| Self::Cuda),
            _ => Err(invalid(format!("VMAF_BACKEND must be auto, cpu or cuda, not {name:?}"))),
        }
    }

    pub fn runs_kernels(self, gpumask: u64) -> bool {
        self == Self::Cuda || self == Self::AsAsked && gpumask == 0
    }
}

/// The first device. It stays open, with its kernels, because encoders open contexts by the hundred.
pub(super) fn shared_gpu() -> Result<Gpu> {
    static GPU: Mutex<Option<Gpu>> = Mutex::new(None);
    match &mut *lock(&GPU) {
        Some(gpu) => Ok(gpu.clone()),
        none => Ok(none.insert(Gpu::open(0)?).clone()),
    }
}
