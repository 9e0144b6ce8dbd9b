//! Runs stages on the caller's thread, or on workers that share frames by bands of rows.

use std::sync::Arc;

use super::history::{History, shift};
use super::plan::{Stage, needs_of};
use super::queue::Queue;
use super::workers::{Promise, Workers};
use crate::feature::frame::{Band, Frame, Needs};
use crate::{Isa, Picture, PictureRef, Result};

pub(super) struct CpuRunner {
    isa: Isa,
    threads: usize,
    workers: Option<Workers>,
    history: History<Promise<Picture>>,
    /// What the stages on the CPU read, if there are any.
    pub needs: Option<Needs>,
    /// How many frames in flight keep the workers busy.
    pub depth: usize,
}

fn view(picture: &Promise<Picture>) -> Result<PictureRef<'_>> {
    picture.wait().map(Picture::view)
}

impl CpuRunner {
    pub fn new(isa: Isa, threads: usize) -> Self {
        Self { isa, threads, workers: None, history: History::default(), needs: None, depth: 0 }
    }

    pub fn has_workers(&self) -> bool {
        self.workers.is_some()
    }

    /// Beside a GPU there is always a worker, so that the caller's thread can keep feeding it.
    pub fn prepare(&mut self, stages: &[Stage], beside_gpu: bool) -> Result<()> {
        let ours = || stages.iter().filter(|stage| !stage.on_gpu());
        let Some(fewest_bands) = ours().map(|stage| self.bands(stage)).min() else {
            return Ok(());
        };
        self.needs = Some(needs_of(ours()));
        let threads = self.threads.max(beside_gpu.into());
        if threads > 0 {
            // Two more cover the frame that is nearly done and the one that is next.
            self.depth = threads.div_ceil(fewest_bands) + 2;
            if self.workers.is_none() {
                self.workers = Some(Workers::new(threads, "cpu")?);
            }
        }
        Ok(())
    }

    fn bands(&self, stage: &Stage) -> usize {
        stage.job.bands(self.isa).min(self.threads).max(1)
    }

    /// Starts the `active` stages on pictures that can be kept.
    pub fn start<'a>(
        &mut self,
        [reference, distorted]: [Promise<Picture>; 2],
        active: impl Iterator<Item = (usize, &'a Stage)>,
        queue: &mut Queue,
    ) -> Result<()> {
        let frame = self.history.advance(reference, distorted, self.needs.unwrap_or_default());
        let Some(workers) = &self.workers else {
            self.measure(&frame.try_map(view)?, active, queue);
            return Ok(());
        };
        let frame = Arc::new(frame);
        for (index, stage) in active {
            for band in Band::all(self.bands(stage)) {
                let (job, frame, isa) = (Arc::clone(&stage.job), Arc::clone(&frame), self.isa);
                let (ticket, reporter) = (queue.expect(index), queue.reporter());
                workers.spawn(move || {
                    reporter.report(move || {
                        Ok(vec![(ticket, job.measure(isa, &frame.try_map(view)?, band)?)])
                    });
                });
            }
        }
        Ok(())
    }

    /// Runs the `active` stages now, and asks `keep` for a side only if a later frame reads it.
    pub fn run_borrowed<'a>(
        &mut self,
        [reference, distorted]: [PictureRef; 2],
        keep: impl Fn(usize) -> Result<Picture>,
        active: impl Iterator<Item = (usize, &'a Stage)>,
        queue: &mut Queue,
    ) -> Result<()> {
        fn views(earlier: &[Option<Promise<Picture>>; 2]) -> [Option<PictureRef<'_>>; 2] {
            earlier.each_ref().map(|picture| view(picture.as_ref()?).ok())
        }
        let frame = Frame {
            reference,
            distorted,
            earlier_reference: views(&self.history.reference),
            earlier_distorted: views(&self.history.distorted),
        };
        self.measure(&frame, active, queue);

        let needs = self.needs.unwrap_or_default();
        let sides = [
            (&mut self.history.reference, needs.earlier_reference),
            (&mut self.history.distorted, needs.earlier_distorted),
        ];
        for (side, (earlier, depth)) in sides.into_iter().enumerate().filter(|(_, s)| s.1 > 0) {
            shift(earlier, &Promise::ready(keep(side)?), depth);
        }
        Ok(())
    }

    fn measure<'a>(
        &self,
        frame: &Frame<PictureRef>,
        active: impl Iterator<Item = (usize, &'a Stage)>,
        queue: &mut Queue,
    ) {
        for (index, stage) in active {
            let (ticket, whole) = (queue.expect(index), Band { index: 0, count: 1 });
            let measure = || Ok(vec![(ticket, stage.job.measure(self.isa, frame, whole)?)]);
            queue.reporter().report(measure);
        }
    }
}
