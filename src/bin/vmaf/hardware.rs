//! The choice between the CPU and the GPU.
//!
//! Starting the CUDA driver and loading the kernels takes about a second, in which the CPU scores a
//! short clip. So the choice follows from the amount of work. It is estimated and not timed, so
//! that a command does the same each time.

use std::num::NonZero;
use std::thread;

use anyhow::{Result, ensure};
use vmaf::{Format, Isa, ScorerBuilder};

use crate::args::{Backend, MachineArgs};
use crate::job::Job;

/// What the GPU must save to be worth starting, with a margin for the estimate.
const SECONDS_TO_START: f64 = 1.0;
/// A stream of unknown length moves to the GPU once that would have saved this much.
const SECONDS_TO_CHANGE: f64 = 3.0;
/// A typical extractor on one core.
const CPU_SECONDS_A_PIXEL: f64 = 4e-9;
/// These cost less than reading their frames does, so the GPU saves nothing on them.
const LIGHT_EXTRACTORS: [&str; 2] = ["motion", "psnr"];
/// The GPU is as fast as the frames can be read.
const GPU_SECONDS_A_PIXEL: f64 = 0.25e-9;

pub struct Hardware {
    backend: Backend,
    threads: usize,
    isa: Isa,
}

/// Scorers' settings for one back end.
pub struct Setup {
    pub builder: ScorerBuilder,
    pub description: String,
}

impl Hardware {
    pub fn new(args: &MachineArgs) -> Result<Self> {
        let most = ScorerBuilder::MAX_THREADS;
        let cores = || thread::available_parallelism().map_or(1, NonZero::get).min(most);
        let threads = args.threads.map_or_else(cores, |threads| threads as usize);
        ensure!(threads <= most, "--threads {threads} is above the limit of {most}");
        let backend = if args.gpumask == 0 { args.backend } else { Backend::Cpu };
        Ok(Self { backend, threads, isa: Isa::from_cpumask(args.cpumask.into()) })
    }

    /// How many frames to score before turning to the GPU, if it is to be tried at all.
    pub fn frames_before_gpu(
        &self,
        job: &Job,
        format: Format,
        encodes: usize,
        frames: Option<u64>,
    ) -> Option<u32> {
        let extractors = job
            .extractors()
            .filter(|e| e.has_cuda() && !LIGHT_EXTRACTORS.contains(&e.name()))
            .count();
        let work = (extractors * encodes) as f64 / f64::from(job.subsample);
        let cpu = CPU_SECONDS_A_PIXEL * work / self.threads.max(1) as f64;
        let saving = (cpu - GPU_SECONDS_A_PIXEL) * (format.width() * format.height()) as f64;
        match (self.backend, frames) {
            (Backend::Cpu, _) => None,
            (Backend::Cuda, _) => Some(0),
            (Backend::Auto, Some(frames)) => {
                (saving * frames as f64 > SECONDS_TO_START).then_some(0)
            }
            (Backend::Auto, None) if job.writes_files || saving <= 0.0 => None,
            (Backend::Auto, None) => Some((SECONDS_TO_CHANGE / saving).ceil() as u32),
        }
    }

    /// The encodes' scorers divide the threads between them.
    pub fn cpu(&self, job: &Job, encodes: usize) -> Setup {
        let builder = job.builder().isa(self.isa).threads(self.threads.div_ceil(encodes));
        let description = match self.threads {
            0 | 1 => format!("{} on 1 thread", self.isa),
            threads => format!("{} on {threads} threads", self.isa),
        };
        Setup { builder, description }
    }

    /// Nothing if there is no usable GPU, unless the user insists on one.
    pub fn gpu(&self, cpu: &Setup) -> Result<Option<Setup>> {
        match with_gpu(cpu.builder.clone()) {
            Err(_) if self.backend == Backend::Auto => Ok(None),
            setup => setup.map(Some),
        }
    }
}

#[cfg(feature = "cuda")]
fn with_gpu(builder: ScorerBuilder) -> Result<Setup> {
    let gpu = vmaf::Gpu::open(0)?;
    Ok(Setup { description: format!("CUDA on {}", gpu.name()?), builder: builder.gpu(gpu) })
}

#[cfg(not(feature = "cuda"))]
fn with_gpu(_: ScorerBuilder) -> Result<Setup> {
    anyhow::bail!("no CUDA device is available: this build lacks the Cargo feature `cuda`")
}

#[cfg(all(test, feature = "builtin-models"))]
mod tests {
    use clap::Parser;
    use vmaf::Layout;

    use super::*;
    use crate::args::Args;

    fn frames_before_gpu(flags: &str, frames: Option<u64>) -> Option<u32> {
        let line = format!("vmaf -r a -d b --threads 8 --backend auto {flags}");
        let args = Args::parse_from(line.split_whitespace());
        let (job, hardware) = (Job::new(&args).unwrap(), Hardware::new(&args.machine).unwrap());
        let format = Format::new(1920, 1080, 8, Layout::Yuv420).unwrap();
        hardware.frames_before_gpu(&job, format, 1, frames)
    }

    #[test]
    fn the_gpu_is_started_for_long_work_alone() {
        assert_eq!(frames_before_gpu("", Some(300)), None);
        assert_eq!(frames_before_gpu("", Some(30_000)), Some(0));
        assert_eq!(frames_before_gpu("-n --feature psnr", Some(30_000)), None);
        assert!(frames_before_gpu("", None).is_some_and(|frames| frames > 1000));
    }

    #[test]
    fn flags_overrule_the_estimate() {
        assert_eq!(frames_before_gpu("--backend cuda", Some(1)), Some(0));
        assert_eq!(frames_before_gpu("--backend cpu", Some(30_000)), None);
        assert_eq!(frames_before_gpu("--gpumask -1", Some(30_000)), None);
    }
}
