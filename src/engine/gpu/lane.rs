//! A stream with the kernels and memory to measure one batch.

#![allow(unsafe_code)]

use std::sync::Arc;

use super::batches::Entry;
use super::checks::{Checks, Subject};
use super::staged::{Conversions, Converters};
use crate::cuda::{DeviceBuffer, PinnedBuffer, Slots, Stream};
use crate::engine::queue::{Sums, Ticket};
use crate::extractor::{AnyCudaExtractor, Batch, Built, Erased, Frame, Needs};
use crate::{DevicePicture, Gpu, Result};

const RESULT_ALIGNMENT: usize = 16;

/// One extractor's part of a lane.
struct Share {
    index: usize,
    extractor: Arc<dyn AnyCudaExtractor>,
    needs: Needs,
    workspace: Erased,
    /// The frames that the workspace takes at once.
    capacity: usize,
    /// Where its results start, and the distance between those of two frames.
    offset: usize,
    stride: usize,
}

/// What an extractor measures of a batch. Subsampling and other encodes leave pairs out.
struct Selection<'a> {
    frames: Vec<&'a Frame<DevicePicture>>,
    /// Each ticket, with the place of its frame.
    tickets: Vec<(Ticket, usize)>,
}

impl Share {
    fn select<'a>(&self, batch: &[Entry], frames: &'a [Frame<DevicePicture>]) -> Selection<'a> {
        let ours = batch.iter().zip(frames).filter_map(|(entry, frame)| {
            Some((*entry.tickets.iter().find(|t| t.extractor == Some(self.index))?, frame))
        });
        let (tickets, frames): (Vec<_>, Vec<_>) = ours.unzip();
        let (frames, places) = self.needs.distinct(frames, DevicePicture::is);
        Selection { frames, tickets: tickets.into_iter().zip(places).collect() }
    }

    fn launch(&self, stream: &Stream, selection: &Selection, results: u64) -> Result<()> {
        let mut results = Slots { base: results, stride: self.stride as u64 }.offset(self.offset);
        for frames in selection.frames.chunks(self.capacity) {
            self.extractor.launch(&self.workspace, &Batch { stream, frames, results })?;
            results = results.offset(frames.len() * self.stride);
        }
        Ok(())
    }

    fn read(&self, results: &[u8], place: usize) -> Result<Erased> {
        let result = &results[self.offset + place * self.stride..];
        self.extractor.read(&result[..self.extractor.result_bytes()])
    }
}

pub(super) struct Lane {
    gpu: Gpu,
    stream: Stream,
    shares: Vec<Share>,
    checks: Arc<Checks>,
    converters: Converters,
    /// The findings of the checks, then each extractor's results.
    results: DeviceBuffer,
    results_on_host: PinnedBuffer,
}

impl Lane {
    /// A lane for batches of up to `capacity` pairs, which come from a number of encodes.
    pub fn new(
        gpu: &Gpu,
        checks: Arc<Checks>,
        extractors: &[Built],
        encodes: usize,
        capacity: usize,
    ) -> Result<Self> {
        let mut bytes = Checks::bytes(2 * capacity).next_multiple_of(RESULT_ALIGNMENT);
        let mut shares = Vec::new();
        for (index, built) in extractors.iter().enumerate() {
            let Some(extractor) = built.cuda.clone() else { continue };
            let stride = extractor.result_bytes().next_multiple_of(RESULT_ALIGNMENT);
            // One that serves only some encodes has only their part of a usual batch.
            let usual = (capacity * built.encodes).div_ceil(encodes);
            let (needs, workspace) = (built.cpu.needs(), extractor.workspace(gpu, usual)?);
            shares.push(Share {
                index,
                extractor,
                needs,
                workspace,
                capacity: usual,
                offset: bytes,
                stride,
            });
            bytes += capacity * stride;
        }
        Ok(Self {
            gpu: gpu.clone(),
            stream: Stream::new(gpu)?,
            shares,
            checks,
            converters: Converters::default(),
            results: DeviceBuffer::new(gpu, bytes)?,
            results_on_host: PinnedBuffer::zeroed(gpu, bytes)?,
        })
    }

    pub fn run(&mut self, batch: &[Entry]) -> Result<Sums> {
        let (_current, mut conversions) = (self.gpu.enter()?, Conversions::default());
        let mut arrive = |staged| conversions.add(staged, &mut self.converters, &self.gpu);
        let frames = batch.iter().map(|entry| entry.frame.try_map(&mut arrive));
        let frames = frames.collect::<Result<Vec<_>>>()?;
        let mut subjects: Vec<Subject> = Vec::new();
        for Entry { frame, checked, .. } in batch {
            for (staged, reading) in [&frame.reference, &frame.distorted].into_iter().zip(checked) {
                let (stored, converter) = (staged.stored.wait()?, staged.converter.as_ref());
                subjects
                    .extend(reading.map(|reading| (stored.clone(), reading.of_stored(converter))));
            }
        }
        let selections: Vec<_> = self.shares.iter().map(|s| s.select(batch, &frames)).collect();
        let work = self.shares.iter().zip(&selections);

        let results = self.results.address();
        self.stream.follow_default()?;
        frames
            .iter()
            .try_for_each(|f| f.try_map(|picture| picture.await_fill(&self.stream)).map(drop))?;
        self.stream.collect(&self.results, &mut self.results_on_host, |stream| {
            // SAFETY: `collect` waits for the stream, which is the only one that this lane has.
            unsafe { conversions.queue(stream)? };
            // SAFETY: `collect` zeroes the results, which start with room for the findings, and
            // waits for the stream.
            unsafe { self.checks.launch(stream, &subjects, results)? };
            work.clone().try_for_each(|(share, selection)| share.launch(stream, selection, results))
        })?;

        Checks::judge(&subjects, &self.results_on_host)?;
        let mut sums = Vec::new();
        for (share, selection) in work {
            for &(ticket, place) in &selection.tickets {
                sums.push((ticket, share.read(&self.results_on_host, place)?));
            }
        }
        Ok(sums)
    }
}
