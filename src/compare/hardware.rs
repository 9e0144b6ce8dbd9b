//! The choice between the CPU and the GPU.
//!
//! Starting the CUDA driver and loading the kernels takes about a second, in which the CPU scores a
//! short clip. So the choice follows from the amount of work. It is estimated and not timed, so
//! that a comparison does the same each time.

use std::num::NonZero;
use std::str::FromStr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::error::{ComparisonError, Result, refuse};
use super::job::Job;
use super::plan::Plan;
use super::scorers::Scorers;
use crate::input::{Clip, Index, Reading};
use crate::{Format, Isa, PicturePool, Scorer, ScorerBuilder};

/// What the GPU must save to be worth starting, with a margin for the estimate.
const SECONDS_TO_START: f64 = 1.0;
/// A stream of unknown length moves to the GPU once that would have saved this much.
const SECONDS_TO_CHANGE: f64 = 3.0;
/// The GPU is as fast as the frames can be read.
const GPU_SECONDS_A_PIXEL: f64 = 0.25e-9;

const MAX_RANGES: usize = 64;
/// For the scorers of all ranges together. It leaves the decoders room on a card of 8 GB.
#[cfg(feature = "cuda")]
const DEVICE_MEMORY: usize = 3 << 30;

/// Where a [`Comparison`](crate::Comparison) computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// An NVIDIA GPU, if there is one and the work is long enough to repay its start.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// The first NVIDIA GPU, or an error.
    Cuda,
}

/// `auto`, `cpu` or `cuda`, in any case. Empty text is `auto`.
impl FromStr for Backend {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.to_ascii_lowercase() {
            "" | "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            _ => Err("expected auto, cpu or cuda"),
        }
    }
}

/// What decodes encoded files when a GPU scores them. Each gives the same samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decoder {
    /// For long videos, the GPU's engines and the idle cores between them.
    #[default]
    Auto,
    /// FFmpeg, on the CPU.
    Ffmpeg,
    /// The GPU's engines for all that they can decode exactly, and FFmpeg for the rest.
    Nvdec,
}

/// `auto`, `ffmpeg` or `nvdec`, in any case.
impl FromStr for Decoder {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.to_ascii_lowercase() {
            "auto" => Ok(Self::Auto),
            "ffmpeg" => Ok(Self::Ffmpeg),
            "nvdec" => Ok(Self::Nvdec),
            _ => Err("expected auto, ffmpeg or nvdec"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Hardware {
    pub backend: Backend,
    pub decoder: Decoder,
    pub ranges: Option<usize>,
    pub threads: usize,
    pub isa: Isa,
}

/// One back end.
#[derive(Clone)]
pub(super) struct Setup {
    builder: ScorerBuilder,
    threads: usize,
    /// Makes the pictures that it takes fastest.
    pub pool: MakePool,
    pub description: String,
    #[cfg(feature = "cuda")]
    gpu: Option<crate::Gpu>,
    /// How many like it run side by side.
    peers: usize,
}

pub(super) type MakePool = Arc<dyn Fn(Format) -> PicturePool + Send + Sync>;

/// Starts the driver while the videos are opened, and keeps it up until this is dropped.
pub(super) struct HeadStart(Option<JoinHandle<crate::Result<Setup>>>);

impl Drop for HeadStart {
    fn drop(&mut self) {
        // A process must not exit while the driver starts. Its errors show when the GPU is used.
        drop(self.0.take().map(JoinHandle::join));
    }
}

impl Default for Hardware {
    fn default() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            backend: Backend::Auto,
            decoder: Decoder::Auto,
            ranges: None,
            threads: cores.min(ScorerBuilder::MAX_THREADS),
            isa: Isa::best(),
        }
    }
}

impl Hardware {
    pub fn check(self) -> Result<()> {
        let most = ScorerBuilder::MAX_THREADS;
        if self.threads > most {
            refuse!("{} threads are above the limit of {most}", self.threads);
        }
        if self.ranges.is_some_and(|count| count > MAX_RANGES) {
            refuse!("the limit is {MAX_RANGES} ranges at once");
        }
        Ok(())
    }

    /// How many frames to score before turning to the GPU, if it is to be tried at all. `pixels`
    /// counts those of one frame of every encode. NVDEC could save `decoding` seconds of it.
    pub fn frames_before_gpu(
        self,
        job: &Job,
        pixels: usize,
        decoding: f64,
        frames: Option<u64>,
    ) -> Option<u64> {
        let cost: f64 = job.extractors().filter(|e| e.has_cuda()).map(|e| e.cost()).sum();
        let cpu = cost / f64::from(job.subsample) / self.threads.max(1) as f64;
        let saving =
            (cpu - GPU_SECONDS_A_PIXEL) * pixels as f64 + decoding / self.threads.max(1) as f64;
        match (self.backend, frames) {
            (Backend::Cpu, _) => None,
            (Backend::Cuda, _) => Some(0),
            (Backend::Auto, Some(frames)) => {
                (saving * frames as f64 > SECONDS_TO_START).then_some(0)
            }
            (Backend::Auto, None) if job.writes_files() || saving <= 0.0 => None,
            (Backend::Auto, None) => Some((SECONDS_TO_CHANGE / saving).ceil() as u64),
        }
    }

    pub fn cpu(self, job: &Job) -> Setup {
        let description = match self.threads {
            0 | 1 => format!("{} on 1 thread", self.isa),
            threads => format!("{} on {threads} threads", self.isa),
        };
        let builder = Scorer::builder().subsample(job.subsample).isa(self.isa);
        Setup {
            builder,
            threads: self.threads,
            pool: Arc::new(PicturePool::new),
            description,
            #[cfg(feature = "cuda")]
            gpu: None,
            peers: 1,
        }
    }

    pub fn head_start(self, job: &Job) -> HeadStart {
        let cpu = (self.backend == Backend::Cuda).then(|| self.cpu(job));
        HeadStart(cpu.and_then(|cpu| thread::Builder::new().spawn(|| cpu.with_gpu()).ok()))
    }

    /// The GPU, if it can take this job. If it cannot, that is an error only if it was asked for.
    pub fn working_gpu(self, job: &Job, plans: &[Plan]) -> Result<Option<Setup>> {
        let gpu = self.cpu(job).with_gpu().map_err(ComparisonError::of("cannot use the GPU"));
        if self.backend != Backend::Auto {
            return gpu.map(Some);
        }
        // An old driver or a full card shows only when kernels are loaded and memory is taken.
        let encodes = plans.iter().map(|plan| (String::new(), plan));
        let works = |gpu: &Setup| Scorers::new(job, gpu.clone(), self.isa, 0..=0, encodes).is_ok();
        Ok(gpu.ok().filter(works))
    }
}

impl Setup {
    /// The share of one of `count` runs that go side by side.
    pub fn divided(&self, count: usize) -> Self {
        let (builder, peers) = (self.builder.clone(), self.peers * count);
        #[cfg(feature = "cuda")]
        let builder = builder.device_memory(DEVICE_MEMORY / peers);
        Self { builder, threads: self.threads.div_ceil(count), peers, ..self.clone() }
    }

    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The settings of one of `count` scorers that divide the threads between them.
    pub fn share(&self, count: usize) -> ScorerBuilder {
        self.builder.clone().threads(self.threads.div_ceil(count))
    }
}

#[cfg(feature = "cuda")]
impl Setup {
    fn with_gpu(self) -> crate::Result<Self> {
        self.on(crate::Gpu::open(0)?)
    }

    pub fn on(self, gpu: crate::Gpu) -> crate::Result<Self> {
        let (description, builder) =
            (format!("CUDA on {}", gpu.name()?), self.builder.gpu(gpu.clone()));
        let owner = gpu.clone();
        let pool = Arc::new(move |format| PicturePool::pinned(format, &owner));
        Ok(Self { builder, pool, description, gpu: Some(gpu), ..self })
    }

    pub fn has_gpu(&self) -> bool {
        self.gpu.is_some()
    }

    /// How many of the GPU's engines can decode `clip`.
    pub fn engines(&self, clip: &Clip) -> usize {
        self.gpu.as_ref().map_or(0, |gpu| clip.engines(gpu))
    }

    /// How to read a video, on those engines if it is to be `on_gpu`.
    pub fn reading(
        &self,
        index: Option<Arc<Index>>,
        threads: Option<usize>,
        on_gpu: bool,
    ) -> Reading {
        let engines = self.gpu.as_ref().filter(|_| on_gpu).map(crate::input::Engines::new);
        Reading { index, threads, engines }
    }
}

#[cfg(not(feature = "cuda"))]
impl Setup {
    fn with_gpu(self) -> crate::Result<Self> {
        Err(crate::Error::NoGpu("this build lacks the Cargo feature `cuda`".into()))
    }

    pub fn has_gpu(&self) -> bool {
        false
    }

    pub fn engines(&self, _: &Clip) -> usize {
        0
    }

    pub fn reading(&self, index: Option<Arc<Index>>, threads: Option<usize>, _: bool) -> Reading {
        Reading { index, threads }
    }
}

#[cfg(all(test, feature = "builtin-models"))]
mod tests {
    use super::*;
    use crate::compare::job::Request;
    use crate::feature::Psnr;

    fn frames_before_gpu(backend: Backend, request: &Request, frames: Option<u64>) -> Option<u64> {
        let hardware = Hardware { backend, threads: 8, ..Hardware::default() };
        hardware.frames_before_gpu(&Job::new(request).unwrap(), 1920 * 1080, 0.0, frames)
    }

    #[test]
    fn the_gpu_is_started_for_long_work_alone() {
        let vmaf = Request::default();
        let psnr =
            Request { features: vec![Psnr::default().into()], features_only: true, ..vmaf.clone() };
        assert_eq!(frames_before_gpu(Backend::Auto, &vmaf, Some(300)), None);
        assert_eq!(frames_before_gpu(Backend::Auto, &vmaf, Some(30_000)), Some(0));
        assert_eq!(frames_before_gpu(Backend::Auto, &psnr, Some(30_000)), None);
        assert!(frames_before_gpu(Backend::Auto, &vmaf, None).is_some_and(|frames| frames > 1000));
    }

    #[test]
    fn a_choice_overrules_the_estimate() {
        assert_eq!(frames_before_gpu(Backend::Cuda, &Request::default(), Some(1)), Some(0));
        assert_eq!(frames_before_gpu(Backend::Cpu, &Request::default(), Some(30_000)), None);
    }
}
