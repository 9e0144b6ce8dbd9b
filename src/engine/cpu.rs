//! Runs stages on the caller's thread, or on workers that share frames by bands of rows.

use std::sync::Arc;
use std::thread::available_parallelism;

use super::history::{History, shift};
use super::plan::{Active, Stage};
use super::queue::Queue;
use super::workers::{Promise, Workers};
use crate::extractor::{Band, Frame, HISTORY};
use crate::{Isa, Picture, PicturePool, PictureRef, Result};

pub(super) struct CpuRunner {
    isa: Isa,
    threads: usize,
    workers: Option<Workers>,
    /// Whether the caller's thread stands in for a worker while it waits.
    caller_helps: bool,
    history: History<Promise<Picture>>,
    /// How many frames in flight keep the workers busy.
    pub depth: usize,
}

fn view(picture: &Promise<Picture>) -> Result<PictureRef<'_>> {
    picture.wait().map(Picture::view)
}

impl CpuRunner {
    pub fn new(isa: Isa, threads: usize) -> Self {
        // A worker on every core would keep taking turns with the caller, who feeds them all.
        let caller_helps =
            threads > 1 && available_parallelism().is_ok_and(|cores| threads >= cores.get());
        Self { isa, threads, workers: None, caller_helps, history: History::default(), depth: 0 }
    }

    pub fn has_workers(&self) -> bool {
        self.workers.is_some()
    }

    /// Beside a GPU there is always a worker, so that the caller's thread can keep feeding it.
    pub fn prepare(&mut self, stages: &[Stage], beside_gpu: bool) -> Result<()> {
        let ours = stages.iter().filter(|stage| !stage.on_gpu());
        let Some(fewest_bands) = ours.map(|stage| self.bands(stage)).min() else {
            return Ok(());
        };
        let threads = self.threads.max(beside_gpu.into());
        if threads > 0 {
            // Two more cover the frame that is nearly done and the one that is next. A few more
            // keep the workers fed while the caller does a task of its own.
            let at_once = threads.div_ceil(fewest_bands);
            self.depth = at_once + 2 + if self.caller_helps { at_once.min(3) } else { 0 };
            if self.workers.is_none() {
                self.workers = Some(Workers::new(threads - usize::from(self.caller_helps), "cpu")?);
            }
        }
        Ok(())
    }

    /// Does some of the work in flight, if that is the caller's part. Returns whether it did.
    pub fn help(&self) -> bool {
        self.caller_helps && self.workers.as_ref().is_some_and(Workers::lend_a_hand)
    }

    fn bands(&self, stage: &Stage) -> usize {
        stage.job.bands(self.isa).min(self.threads).max(1)
    }

    /// Starts the `active` stages on pictures that can be kept.
    pub fn start(
        &mut self,
        [reference, distorted]: [Promise<Picture>; 2],
        active: &Active,
        queue: &mut Queue,
    ) -> Result<()> {
        let frame = self.history.advance(reference, distorted, active.needs);
        let Some(workers) = &self.workers else {
            self.measure(&frame.try_map(view)?, active, queue);
            return Ok(());
        };
        let (frame, mut tasks) = (Arc::new(frame), Vec::new());
        for &(index, stage) in &active.stages {
            for band in Band::all(self.bands(stage)) {
                let (job, frame, isa) = (Arc::clone(&stage.job), Arc::clone(&frame), self.isa);
                let (ticket, inbox) = (queue.expect(index), Arc::clone(&queue.inbox));
                let measure =
                    move || Ok(vec![(ticket, job.measure(isa, &frame.try_map(view)?, band)?)]);
                tasks.push(move || inbox.report(measure));
            }
        }
        drop(frame);
        workers.spawn_all(tasks);
        Ok(())
    }

    /// Runs the `active` stages now, and copies only what a later frame reads.
    pub fn run_borrowed(
        &mut self,
        [reference, distorted]: [PictureRef; 2],
        copies: &PicturePool,
        active: &Active,
        queue: &mut Queue,
    ) -> Result<()> {
        fn views(
            earlier: &[Option<Promise<Picture>>; HISTORY],
        ) -> [Option<PictureRef<'_>>; HISTORY] {
            earlier.each_ref().map(|picture| view(picture.as_ref()?).ok())
        }
        let frame = Frame {
            reference,
            distorted,
            earlier_reference: views(&self.history.reference),
            earlier_distorted: views(&self.history.distorted),
        };
        self.measure(&frame, active, queue);

        let needs = active.needs;
        let sides = [
            (reference, needs.reference, &mut self.history.reference, needs.earlier_reference),
            (distorted, needs.distorted, &mut self.history.distorted, needs.earlier_distorted),
        ];
        for (picture, read, earlier, depth) in sides {
            if depth > 0 {
                shift(earlier, &Promise::ready(copies.copy_of(picture, read)?), depth);
            }
        }
        Ok(())
    }

    fn measure(&self, frame: &Frame<PictureRef>, active: &Active, queue: &mut Queue) {
        for &(index, stage) in &active.stages {
            let (ticket, whole) = (queue.expect(index), Band { index: 0, count: 1 });
            let measure = || Ok(vec![(ticket, stage.job.measure(self.isa, frame, whole)?)]);
            queue.inbox.report(measure);
        }
    }
}
