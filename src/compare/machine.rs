//! The cores and the GPU, shared among comparisons that run side by side.
//!
//! A short comparison spends much of its time waiting for its decoders to start, and cannot keep many
//! cores busy. So there is a *seat* for each core, and a comparison takes seats in proportion to its
//! pixels, which bounds the memory too. A long one gets every core, and half the seats.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};

use super::context::Context;
use super::error::Result;
use super::hardware::{Backend, Setup};
use super::route::{is_long, pixels};
use super::{Comparison, Outcome};
use crate::memory::lock;

/// The pixels of a pair of frames that one seat is for.
const PIXELS_A_SEAT: f64 = 2.0 * 1920.0 * 1080.0;
/// So that cores are not idle while another comparison waits for its decoders.
const THREADS_A_SEAT: usize = 2;

pub(crate) struct Machine {
    seats: usize,
    free: Mutex<usize>,
    freed: Condvar,
    /// Held by whoever is next to be seated, so that small requests cannot starve a large one.
    head_of_queue: Mutex<()>,
    /// How many comparisons there are in all, and how many have not ended.
    expected: AtomicUsize,
    unfinished: AtomicUsize,
    gpu: Arc<SharedGpu>,
}

#[derive(Default)]
struct SharedGpu {
    is_claimed: AtomicBool,
    setup: OnceLock<Option<Setup>>,
}

/// What a comparison knows of the machine that it shares.
pub(super) struct Share {
    gpu: Arc<SharedGpu>,
    /// How many like it fit at once.
    peers: usize,
    is_long: bool,
}

/// Seats that are taken.
struct Seats<'a>(&'a Machine, usize);

impl Machine {
    /// For comparisons with the settings of `pattern`. It fails if none of them could run.
    pub fn new(pattern: &Comparison) -> Result<Self> {
        let (hardware, job, gpu) = (pattern.hardware, pattern.job()?, SharedGpu::default());
        if hardware.backend == Backend::Cuda {
            drop(gpu.setup.set(hardware.working_gpu(&job, &[])?));
        }
        // Heat maps have one path, and so one writer.
        let seats = if job.writes_files() { 1 } else { hardware.threads.max(1) };
        let (freed, head_of_queue, expected, unfinished) = Default::default();
        let (free, gpu) = (Mutex::new(seats), Arc::new(gpu));
        Ok(Self { seats, free, freed, head_of_queue, expected, unfinished, gpu })
    }

    /// The most comparisons that run at once.
    pub fn seats(&self) -> usize {
        self.seats
    }

    /// Announces further calls of [`run`](Self::run).
    pub fn expect(&self, comparisons: usize) {
        self.expected.fetch_add(comparisons, Ordering::Relaxed);
        self.unfinished.fetch_add(comparisons, Ordering::Relaxed);
    }

    /// Runs a comparison once there is room for it.
    pub fn run(&self, comparison: Comparison) -> Result<Vec<Outcome>> {
        let outcomes = self.seat_and_run(comparison);
        self.unfinished.fetch_sub(1, Ordering::Relaxed);
        outcomes
    }

    fn seat_and_run(&self, mut comparison: Comparison) -> Result<Vec<Outcome>> {
        let (cores, most) = (comparison.hardware.threads, self.seats.div_ceil(2));
        let for_opening = comparison.sources.len().div_ceil(2).min(most);
        let mut seats = self.take(for_opening);
        let threads = Some(self.threads(1, cores).max(1));
        comparison.sources.iter_mut().for_each(|source| source.threads = threads);
        let mut planned = comparison.plan()?;

        let (gpu, comparisons) =
            (Arc::clone(&self.gpu), self.expected.load(Ordering::Relaxed) as u64);
        let (videos, longest) = planned.estimate(comparisons);
        let is_long = longest.is_none() || is_long(&videos[0].clip, longest);
        let plans =
            planned.plans().iter().map(|plan| plan.format().width() * plan.format().height());
        let load = (pixels(&videos[0].clip) + plans.sum::<usize>() as f64) / PIXELS_A_SEAT;
        let wanted = if is_long { most } else { (load.round() as usize).clamp(for_opening, most) };
        if wanted > for_opening {
            drop(seats);
            seats = self.take(wanted);
        }
        planned.context.hardware.threads =
            if is_long { cores } else { self.threads(seats.1, cores) };
        planned.context.share = Some(Share { gpu, peers: self.seats / wanted, is_long });
        planned.score(&videos, longest)
    }

    /// The threads of a comparison with these seats. The last few share what the others have left.
    fn threads(&self, seats: usize, cores: usize) -> usize {
        let peers = (self.seats / seats).min(self.unfinished.load(Ordering::Relaxed)).max(1);
        (THREADS_A_SEAT * cores / peers).min(cores)
    }

    fn take(&self, count: usize) -> Seats<'_> {
        let _first = lock(&self.head_of_queue);
        let free = self.freed.wait_while(lock(&self.free), |free| *free < count);
        *free.unwrap_or_else(PoisonError::into_inner) -= count;
        Seats(self, count)
    }
}

impl Drop for Seats<'_> {
    fn drop(&mut self) {
        *lock(&self.0.free) += self.1;
        self.0.freed.notify_all();
    }
}

impl Share {
    /// The first comparison to ask starts the GPU. Meanwhile, short ones keep the cores busy.
    pub fn gpu(&self, Context { hardware, job, plans, .. }: &Context) -> Option<Setup> {
        let SharedGpu { is_claimed, setup } = &*self.gpu;
        let setup = match is_claimed.swap(true, Ordering::Relaxed) && !self.is_long {
            true => setup.get()?,
            false => setup.get_or_init(|| hardware.working_gpu(job, plans).ok().flatten()),
        };
        Some(setup.as_ref()?.divided(self.peers).with_threads(hardware.threads))
    }
}
