//! Runs stages on the GPU, in batches of frames.
//!
//! The caller's thread only collects frames. A lane's thread launches a batch and waits for it,
//! and transfer threads move pictures, so the driver's latency stays out of the caller's way.

mod lane;
mod supply;
mod transfer;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::history::History;
use super::plan::{Active, Stage};
use super::queue::{Queue, Ticket};
use super::workers::{Promise, Workers};
use crate::cuda::MAX_BATCH;
use crate::extractor::{Frame, Needs};
use crate::memory::Pool;
use crate::picture::ChromaMarks;
use crate::{DevicePicture, Error, Format, Gpu, Result};
use lane::Lane;
use supply::Supply;
pub(super) use transfer::Transfers;

/// Batches in flight. While one lane's small last kernels run, another's large ones fill the GPU.
const LANES: usize = 3;
/// The batches that keep the GPU busy: one for each lane, and one that is filling.
const BATCHES: usize = LANES + 1;
/// Enough pixels in a batch to fill a large GPU at every scale but the last.
const BATCH_PIXELS: usize = 1 << 24;

/// How long an idle GPU waits for a full batch. Small batches take the driver's lock from a fast
/// caller, and waiting delays the scores of a slow one.
const PATIENCE: Duration = Duration::from_millis(2);

fn batch_capacity(format: Format) -> usize {
    (BATCH_PIXELS / (format.width() * format.height())).clamp(1, MAX_BATCH)
}

/// A frame that waits for its batch, with a ticket for each stage that measures it.
struct Entry<P = Promise<DevicePicture>> {
    frame: Frame<P>,
    needs: Needs,
    tickets: Vec<Ticket>,
}

pub(super) struct GpuRunner {
    pub gpu: Gpu,
    /// If not, the GPU only holds pictures.
    pub runs_kernels: bool,
    /// The frames in a full batch. It is zero until there are kernels to run.
    capacity: usize,
    filling: Vec<Entry>,
    running: Arc<AtomicUsize>,
    last_launch: Option<Instant>,
    history: History<Promise<DevicePicture>>,
    workers: Option<Workers>,
    lanes: Pool<Lane>,
    marks: Arc<ChromaMarks>,
    transfers: Option<Transfers>,
    supply: Option<Supply>,
}

impl GpuRunner {
    pub fn new(gpu: Gpu, runs_kernels: bool) -> Result<Self> {
        Ok(Self {
            marks: Arc::new(ChromaMarks::new(&gpu)?),
            gpu,
            runs_kernels,
            capacity: 0,
            filling: Vec::new(),
            running: Arc::default(),
            last_launch: None,
            history: History::default(),
            workers: None,
            lanes: Pool::default(),
            transfers: None,
            supply: None,
        })
    }

    /// Compiles the kernels and allocates the lanes. Nothing may be in flight.
    pub fn prepare(&mut self, stages: &[Stage], format: Format) -> Result<()> {
        self.capacity = batch_capacity(format);
        let lane = |_| Lane::new(&self.gpu, stages, self.capacity, Arc::clone(&self.marks));
        self.lanes = Pool::default();
        *self.lanes.spares() = (0..LANES).map(lane).collect::<Result<_>>()?;
        self.workers = Some(Workers::new(LANES, "gpu")?);
        self.gpu.await_kernels();
        Ok(())
    }

    /// How many frames may be in flight.
    pub fn depth(&self) -> usize {
        BATCHES * self.capacity
    }

    pub fn transfers(&mut self, format: Format) -> Result<&mut Transfers> {
        match &mut self.transfers {
            Some(transfers) => Ok(transfers),
            none => Ok(none.insert(Transfers::new(&self.gpu, format, Arc::clone(&self.marks))?)),
        }
    }

    /// The pictures for the caller to fill.
    pub fn supply(&mut self, format: Format) -> Result<&mut Supply> {
        match &mut self.supply {
            Some(supply) if supply.format() == format => {}
            other => *other = Some(Supply::new(&self.gpu, format, Arc::clone(&self.marks))?),
        }
        Ok(self.supply.as_mut().expect("it was just made"))
    }

    pub fn start(
        &mut self,
        [reference, distorted]: [Promise<DevicePicture>; 2],
        active: &Active,
        queue: &mut Queue,
    ) {
        self.filling.push(Entry {
            frame: self.history.advance(reference, distorted, active.needs),
            needs: active.needs,
            tickets: active.stages.iter().map(|&(stage, _)| queue.expect(stage)).collect(),
        });
        let overdue = self.is_idle() && self.last_launch.is_none_or(|at| at.elapsed() > PATIENCE);
        if self.filling.len() == self.capacity || overdue {
            self.launch(queue);
        }
    }

    pub fn is_idle(&self) -> bool {
        self.running.load(Ordering::Acquire) == 0
    }

    /// Hands the frames collected so far to a lane.
    pub fn launch(&mut self, queue: &Queue) {
        let Some(workers) = self.workers.as_ref().filter(|_| !self.filling.is_empty()) else {
            return;
        };
        let (batch, lanes) = (std::mem::take(&mut self.filling), self.lanes.clone());
        let (running, inbox) = (Arc::clone(&self.running), Arc::clone(&queue.inbox));
        self.last_launch = Some(Instant::now());
        running.fetch_add(1, Ordering::Relaxed);
        workers.spawn(move || {
            inbox.report(move || {
                let no_lane = || Err(Error::Internal("each thread has a lane".to_owned()));
                let sums = lanes.lease(no_lane)?.run(batch);
                running.fetch_sub(1, Ordering::Release);
                sums
            });
        });
    }
}
