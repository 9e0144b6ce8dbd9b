//! Copies between host and device, through page-locked memory, and conversions on the device. Each
//! takes only the planes that are read.

#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::checks::{Checks, Subject};
use crate::convert::{ConverterKey, DeviceConverter};
use crate::cuda::{DeviceBuffer, PinnedBuffer, Stream};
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
    findings: Pool<(DeviceBuffer, PinnedBuffer)>,
    converters: Mutex<Recent<(ConverterKey, Channels), Pool<DeviceConverter>>>,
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

    /// Checks a picture once the caller has filled it, queues `then`, and waits for both.
    fn receive(
        &self,
        stream: &mut Stream,
        subject: Subject,
        then: impl FnOnce(&Stream) -> Result<()>,
    ) -> Result<()> {
        stream.follow_default()?;
        subject.0.await_fill(stream)?;
        if !Checks::apply_to(&subject) {
            return stream.complete(then);
        }
        let subjects = [subject];
        let mut findings = self.findings.lease(|| {
            let bytes = Checks::bytes(1);
            Ok((DeviceBuffer::new(&self.gpu, bytes)?, PinnedBuffer::zeroed(&self.gpu, bytes)?))
        })?;
        let (buffer, on_host) = &mut *findings;
        stream.collect(buffer, on_host, |stream| {
            // SAFETY: `collect` zeroes the buffer and waits, while it and the picture are held.
            unsafe { self.checks.launch(stream, &subjects, buffer.address())? };
            then(stream)
        })?;
        Checks::judge(&subjects, on_host)
    }

    fn convert(
        &self,
        source: Kept,
        converter: &Converter,
        reading: Reading,
    ) -> Result<DevicePicture> {
        let (before, conversion) = (reading.before(converter), converter.conversion());
        let source = match source {
            Kept::Host(picture) => self.upload(picture, before.channels)?,
            Kept::Device(picture) => picture.wait()?.clone(),
        };
        let (target, _current) = (self.pools(conversion.to)?.1.get()?, self.gpu.enter()?);
        let key = (converter.key(), reading.channels);
        let spares = lock(&self.converters).get(key, || Ok(Pool::default()))?.clone();
        let tables =
            spares.lease(|| DeviceConverter::new(converter, &self.gpu, reading.channels))?;
        // SAFETY: `receive` waits for the stream, while the tables and both pictures are held.
        let convert = |stream: &Stream| unsafe { tables.queue(stream, &source, &target) };
        self.receive(&mut *self.stream()?, (source.clone(), before), convert)?;
        Ok(target)
    }

    fn download(&self, picture: &DevicePicture, reading: Reading) -> Result<Picture> {
        let (mut target, _current) = (self.pools(picture.format())?.0.get()?, self.gpu.enter()?);
        let mut stream = self.stream()?;
        self.receive(&mut stream, (picture.clone(), reading), |_| Ok(()))?;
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
        let (streams, findings, converters, pools) = Default::default();
        let shared =
            Arc::new(Shared { gpu: gpu.clone(), checks, streams, findings, converters, pools });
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
