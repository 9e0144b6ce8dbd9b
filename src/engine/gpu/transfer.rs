//! Copies between host and device, through page-locked memory, of only the planes that are read.

#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::checks::{Checks, Subject};
use crate::cuda::{DeviceBuffer, Stream};
use crate::engine::order::Reading;
use crate::engine::recent::Recent;
use crate::engine::workers::{Promise, Workers};
use crate::memory::{Lease, Pool, lock};
use crate::picture::{Channels, DevicePool};
use crate::{Converter, DevicePicture, Format, Gpu, Picture, PicturePool, Result};

/// Enough to stage and zero pictures faster than one thread can fill them.
const THREADS: usize = 4;
/// The caller waits beyond this many, which bounds the host memory that uploads hold.
const UPLOADS_IN_FLIGHT: usize = 2 * THREADS;

/// A picture that outlives the call that brought it.
pub(super) enum Kept {
    Host(Picture),
    Device(Promise<DevicePicture>),
}

/// What each transfer needs.
struct Shared {
    gpu: Gpu,
    checks: Arc<Checks>,
    streams: Pool<Stream>,
    findings: Pool<DeviceBuffer>,
    pools: Mutex<Recent<Format, (PicturePool, DevicePool)>>,
}

impl Shared {
    fn pools(&self, format: Format) -> Result<(PicturePool, DevicePool)> {
        let (gpu, format) = (&self.gpu, format.without_colour());
        let make = || Ok((PicturePool::pinned(format, gpu), DevicePool::new(gpu, format)));
        lock(&self.pools).get(format, make).cloned()
    }

    fn stream(&self) -> Result<Lease<Stream>> {
        self.streams.lease(|| Stream::new(&self.gpu))
    }

    fn upload(&self, picture: Picture, channels: Channels) -> Result<DevicePicture> {
        let (pinned, device) = self.pools(picture.format())?;
        let target = device.get()?;
        let staged = match picture.is_pinned() {
            true => picture.clone(),
            false => pinned.copy_of(picture.view(), channels)?,
        };
        drop(picture);
        let _current = self.gpu.enter()?;
        target.upload(&mut *self.stream()?, staged.view(), channels)?;
        Ok(target)
    }

    /// Orders `stream` after the caller's filling of a picture, and waits for the picture's checks.
    fn receive(&self, stream: &mut Stream, subject: Subject) -> Result<()> {
        stream.follow_default()?;
        subject.0.await_fill(stream)?;
        if !Checks::apply_to(&subject) {
            return Ok(());
        }
        let (subjects, mut findings) = ([subject], [0; Checks::bytes(1)]);
        let buffer = self.findings.lease(|| DeviceBuffer::new(&self.gpu, findings.len()))?;
        stream.collect(&buffer, &mut findings, |stream| {
            // SAFETY: `collect` zeroes the buffer and waits, while it and the picture are held.
            unsafe { self.checks.launch(stream, &subjects, buffer.address()) }
        })?;
        Checks::judge(&subjects, &findings)
    }

    fn convert(
        &self,
        source: Kept,
        converter: &Converter,
        reading: Reading,
    ) -> Result<DevicePicture> {
        let before = reading.before(converter);
        let source = match source {
            Kept::Host(picture) => picture,
            Kept::Device(picture) => self.download(picture.wait()?, before)?,
        };
        if source.view().exceeds_peak(before.channels) {
            return Err(before.above_peak(source.format()));
        }
        let mut target = self.pools(converter.conversion().to)?.0.get()?;
        converter.convert_channels(source.view(), &mut target, reading.channels)?;
        self.upload(target, reading.channels)
    }

    fn download(&self, picture: &DevicePicture, reading: Reading) -> Result<Picture> {
        let (mut target, _current) = (self.pools(picture.format())?.0.get()?, self.gpu.enter()?);
        let mut stream = self.stream()?;
        self.receive(&mut stream, (picture.clone(), reading))?;
        picture.download(&mut stream, &mut target, reading.channels)?;
        Ok(target)
    }
}

pub(super) struct Transfers {
    /// Started by the first transfer.
    workers: Option<Workers>,
    shared: Arc<Shared>,
    uploads: VecDeque<Promise<DevicePicture>>,
}

impl Transfers {
    pub fn new(gpu: &Gpu, checks: Arc<Checks>) -> Self {
        let (streams, findings, pools) = Default::default();
        let shared = Arc::new(Shared { gpu: gpu.clone(), checks, streams, findings, pools });
        Self { workers: None, shared, uploads: VecDeque::new() }
    }

    fn spawn<T: Send + Sync + 'static>(
        &mut self,
        transfer: impl FnOnce(&Shared) -> Result<T> + Send + 'static,
    ) -> Result<Promise<T>> {
        let workers = match &mut self.workers {
            Some(workers) => workers,
            none => none.insert(Workers::new(THREADS, "copy")?),
        };
        let shared = Arc::clone(&self.shared);
        let promise = Promise::lazy(move || transfer(&shared));
        let ours = promise.clone();
        workers.spawn(move || drop(ours.wait()));
        Ok(promise)
    }

    /// The page-locked pictures of a format.
    pub fn staging(&self, format: Format) -> Result<PicturePool> {
        Ok(self.shared.pools(format)?.0)
    }

    /// As [`Self::spawn`], for a transfer that may hold a host picture.
    fn spawn_upload(
        &mut self,
        transfer: impl FnOnce(&Shared) -> Result<DevicePicture> + Send + 'static,
    ) -> Result<Promise<DevicePicture>> {
        // An upload that is done must not keep its picture from the pool.
        self.uploads.retain(|upload| !upload.is_made());
        if self.uploads.len() == UPLOADS_IN_FLIGHT {
            self.uploads.pop_front().map_or(Ok(()), |oldest| oldest.wait().map(drop))?;
        }
        let upload = self.spawn(transfer)?;
        self.uploads.push_back(upload.clone());
        Ok(upload)
    }

    pub fn upload(
        &mut self,
        picture: Picture,
        channels: Channels,
    ) -> Result<Promise<DevicePicture>> {
        self.spawn_upload(move |shared| shared.upload(picture, channels))
    }

    /// The converted picture on the device. `reading` is of that, and not of `source`.
    pub fn convert(
        &mut self,
        source: Kept,
        converter: Converter,
        reading: Reading,
    ) -> Result<Promise<DevicePicture>> {
        self.spawn_upload(move |shared| shared.convert(source, &converter, reading))
    }

    pub fn download(
        &mut self,
        picture: Promise<DevicePicture>,
        reading: Reading,
    ) -> Result<Promise<Picture>> {
        self.spawn(move |shared| shared.download(picture.wait()?, reading))
    }

    pub fn stop(&mut self) {
        (self.workers, self.uploads) = Default::default();
    }
}
