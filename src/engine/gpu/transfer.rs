//! Copies between host and device, through page-locked memory, of only the planes that are read.

#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::sync::Arc;

use crate::cuda::{DeviceBuffer, Stream};
use crate::engine::workers::{Promise, Workers};
use crate::memory::Pool;
use crate::picture::Channels;
use crate::picture::{ChromaMarks, DevicePool};
use crate::{DevicePicture, Error, Format, Gpu, Picture, PicturePool, Result};

/// Enough to stage and zero pictures faster than one thread can fill them.
const THREADS: usize = 4;
/// The caller waits beyond this many, which bounds the host memory that uploads hold.
const UPLOADS_IN_FLIGHT: usize = 2 * THREADS;

/// What each transfer needs.
struct Shared {
    gpu: Gpu,
    streams: Pool<Stream>,
    flags: Pool<DeviceBuffer>,
    pinned: PicturePool,
    device: DevicePool,
    marks: Arc<ChromaMarks>,
}

impl Shared {
    fn upload(&self, picture: Picture, channels: Channels) -> Result<DevicePicture> {
        let target = self.device.get()?;
        let staged = match picture.is_pinned() {
            true => picture.clone(),
            false => self.pinned.copy_of(picture.view(), channels)?,
        };
        drop(picture);
        let _current = self.gpu.enter()?;
        let mut stream = self.streams.lease(|| Stream::new(&self.gpu))?;
        target.upload(&mut stream, staged.view(), channels)?;
        Ok(target)
    }

    fn download(&self, picture: DevicePicture, channels: Channels) -> Result<Picture> {
        let (mut target, _current) = (self.pinned.get()?, self.gpu.enter()?);
        let mut stream = self.streams.lease(|| Stream::new(&self.gpu))?;
        stream.follow_default()?;
        if channels.chroma {
            let (flag, mut unwritten) =
                (self.flags.lease(|| DeviceBuffer::new(&self.gpu, 4))?, [0]);
            stream.collect(&flag, &mut unwritten, |stream| {
                // SAFETY: `collect` waits for the stream, while the picture and the flag are held.
                unsafe { self.marks.find(stream, std::slice::from_ref(&picture), flag.address()) }
            })?;
            if unwritten != [0] {
                return Err(Error::ChromaNotWritten);
            }
        }
        picture.download(&mut stream, &mut target, channels)?;
        Ok(target)
    }
}

pub(in crate::engine) struct Transfers {
    workers: Workers,
    shared: Arc<Shared>,
    uploads: VecDeque<Promise<DevicePicture>>,
}

impl Transfers {
    pub fn new(gpu: &Gpu, format: Format, marks: Arc<ChromaMarks>) -> Result<Self> {
        let shared = Arc::new(Shared {
            gpu: gpu.clone(),
            streams: Pool::default(),
            flags: Pool::default(),
            pinned: PicturePool::pinned(format, gpu),
            device: DevicePool::new(gpu, format),
            marks,
        });
        Ok(Self { workers: Workers::new(THREADS, "copy")?, shared, uploads: VecDeque::new() })
    }

    pub fn upload(
        &mut self,
        picture: Picture,
        channels: Channels,
    ) -> Result<Promise<DevicePicture>> {
        if self.uploads.len() == UPLOADS_IN_FLIGHT {
            self.uploads.pop_front().map_or(Ok(()), |oldest| oldest.wait().map(drop))?;
        }
        let shared = Arc::clone(&self.shared);
        let upload = Promise::spawn(&self.workers, move || shared.upload(picture, channels));
        self.uploads.push_back(upload.clone());
        Ok(upload)
    }

    pub fn download(&self, picture: DevicePicture, channels: Channels) -> Promise<Picture> {
        let shared = Arc::clone(&self.shared);
        Promise::spawn(&self.workers, move || shared.download(picture, channels))
    }
}
