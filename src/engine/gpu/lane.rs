//! A stream with the kernels and memory to measure one batch.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use super::Entry;
use crate::cuda::{DeviceBuffer, PinnedBuffer, Slots, Stream};
use crate::engine::plan::Stage;
use crate::engine::queue::{Sums, Ticket};
use crate::extractor::Batch;
use crate::extractor::Frame;
use crate::extractor::{AnyCudaExtractor, Erased};
use crate::picture::ChromaMarks;
use crate::{DevicePicture, Error, Gpu, Result};

const RESULT_ALIGNMENT: usize = 16;

struct Work {
    stage: usize,
    job: Arc<dyn AnyCudaExtractor>,
    lane: Erased,
    /// Where its results start, and the distance between those of two frames.
    offset: usize,
    stride: usize,
}

impl Work {
    /// The frames that this stage measures. Subsampling leaves some out.
    fn select<'a, P>(&self, batch: &'a [Entry<P>]) -> impl Iterator<Item = (&'a Frame<P>, Ticket)> {
        batch.iter().filter_map(|Entry { frame, tickets, .. }| {
            Some((frame, *tickets.iter().find(|ticket| ticket.stage == self.stage)?))
        })
    }

    fn result(&self, slot: usize) -> Range<usize> {
        let start = self.offset + slot * self.stride;
        start..start + self.job.result_bytes()
    }
}

pub(super) struct Lane {
    gpu: Gpu,
    stream: Stream,
    work: Vec<Work>,
    marks: Arc<ChromaMarks>,
    /// A flag for unwritten chroma, then each stage's results.
    results: DeviceBuffer,
    results_on_host: PinnedBuffer,
}

impl Lane {
    pub fn new(
        gpu: &Gpu,
        stages: &[Stage],
        capacity: usize,
        marks: Arc<ChromaMarks>,
    ) -> Result<Self> {
        let (mut work, mut bytes) = (Vec::new(), RESULT_ALIGNMENT);
        for (stage, job) in
            stages.iter().enumerate().filter_map(|(i, s)| Some((i, s.cuda.clone()?)))
        {
            let stride = job.result_bytes().next_multiple_of(RESULT_ALIGNMENT);
            work.push(Work {
                stage,
                lane: job.workspace(gpu, capacity)?,
                job,
                offset: bytes,
                stride,
            });
            bytes += capacity * stride;
        }
        Ok(Self {
            gpu: gpu.clone(),
            stream: Stream::new(gpu)?,
            work,
            marks,
            results: DeviceBuffer::new(gpu, bytes)?,
            results_on_host: PinnedBuffer::zeroed(gpu, bytes)?,
        })
    }

    pub fn run(&mut self, batch: Vec<Entry>) -> Result<Sums> {
        let arrived = |Entry { frame, needs, tickets }: Entry| {
            Ok(Entry { frame: frame.try_map(|picture| picture.wait().cloned())?, needs, tickets })
        };
        let batch = batch.into_iter().map(arrived).collect::<Result<Vec<_>>>()?;
        self.measure(&batch)?;
        if self.results_on_host[0] != 0 {
            return Err(Error::ChromaNotWritten);
        }
        let mut sums = Vec::new();
        for work in &self.work {
            for (slot, (_, ticket)) in work.select(&batch).enumerate() {
                sums.push((ticket, work.job.read(&self.results_on_host[work.result(slot)])?));
            }
        }
        Ok(sums)
    }

    fn measure(&mut self, batch: &[Entry<DevicePicture>]) -> Result<()> {
        let mut read_in_colour = Vec::new();
        for Entry { frame, needs, .. } in batch {
            read_in_colour.extend(needs.reference.chroma.then(|| frame.reference.clone()));
            read_in_colour.extend(needs.distorted.chroma.then(|| frame.distorted.clone()));
        }
        let (_current, base) = (self.gpu.enter()?, self.results.address());
        self.stream.follow_default()?;
        self.stream.collect(&self.results, &mut self.results_on_host, |stream| {
            // SAFETY: `collect` waits for the stream, and the flag is the results' first word.
            unsafe { self.marks.find(stream, &read_in_colour, base)? };
            for work in &self.work {
                let frames: Vec<_> = work.select(batch).map(|(frame, _)| frame).collect();
                let results = Slots { base, stride: work.stride as u64 }.offset(work.offset);
                if !frames.is_empty() {
                    work.job.launch(&work.lane, &Batch { stream, frames: &frames, results })?;
                }
            }
            Ok(())
        })
    }
}
