//! A video as a source of frames, on the host or on the GPU.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::error::ComparisonError;
use super::glance::Glance;
use super::hardware::MakePool;
use super::watch::Watch;
use crate::convert::{Thumbnail, View};
use crate::input::{Clip, Extras, Fault, Reader, Reading};
use crate::memory::lock;
use crate::{Conversion, Format, Input, Isa, PicturePool};

/// How much of a video is kept while its pairing is in doubt: bytes, and least and most frames.
const FILE_BUDGET: (u64, usize, usize) = (384 << 20, 16, 64);
const PIPE_BUDGET: (u64, usize, usize) = (2 << 30, 32, 1024);

#[derive(Clone)]
pub(super) struct Frame {
    pub picture: Input<'static>,
    pub extras: Extras,
    pub format: Format,
    /// In seconds.
    pub time: Option<f64>,
    /// Those that were ordered when it was read, while its samples were in the cache.
    glances: Vec<(View, Arc<Glance>)>,
}

impl Frame {
    /// A glance at what `conversion` keeps of it. Of a frame on the GPU, it must have been ordered.
    pub fn glance(&mut self, conversion: &Conversion, isa: Isa) -> Arc<Glance> {
        let on_host = |picture: &Input, view| match picture {
            Input::Owned(picture) => Ok::<_, Infallible>(Thumbnail::of(picture.view(), view, isa)),
            _ => unreachable!("a run orders the glances that it takes"),
        };
        let Ok(glance) = self.glance_by(conversion, on_host);
        glance
    }

    fn glance_by<E>(
        &mut self,
        conversion: &Conversion,
        thumbnail: impl FnOnce(&Input, View) -> Result<Thumbnail, E>,
    ) -> Result<Arc<Glance>, E> {
        let Conversion { area, turn, .. } = conversion.adapted_to(self.format);
        let view = View { area, turn };
        if let Some((_, glance)) = self.glances.iter().find(|(known, _)| *known == view) {
            return Ok(Arc::clone(glance));
        }
        let glance = Arc::new(Glance::new(&thumbnail(&self.picture, view)?));
        self.glances.push((view, Arc::clone(&glance)));
        Ok(glance)
    }
}

/// How frames are wanted. It changes as the comparison learns what it needs.
#[derive(Clone)]
pub(super) struct Orders {
    pub isa: Isa,
    pub chroma: bool,
    pub glances: Vec<Conversion>,
    pub pool: MakePool,
}

/// A video, and what its streams share.
pub(super) struct Supply {
    pub clip: Arc<Clip>,
    /// Where the video is taken to end.
    pub limit: u64,
    pub reading: Reading,
    orders: Mutex<Arc<Orders>>,
    /// The harmless errors that FFmpeg has reported.
    pub warnings: Arc<Mutex<Vec<String>>>,
    pub watch: Arc<Watch>,
    /// The most frames that a feed keeps in memory.
    pub budget: usize,
}

/// Takes a frame, and says whether it wants another.
type Sink<'a> = &'a mut dyn FnMut(Frame) -> bool;

pub(super) fn picture_bytes(format: Format) -> usize {
    let samples: usize = (0..3).map(|plane| format.plane_size(plane)).map(|(w, h)| w * h).sum();
    samples * format.sample_bytes()
}

/// The frames that each of `feeds` may keep.
fn budget(clip: &Clip, feeds: usize) -> usize {
    let (bytes, least, most) = if clip.can_reopen() { FILE_BUDGET } else { PIPE_BUDGET };
    ((bytes / (feeds * picture_bytes(clip.facts.format)) as u64) as usize).clamp(least, most)
}

impl Supply {
    pub fn new(clip: Clip, limit: u64, isa: Isa, watch: &Arc<Watch>) -> Self {
        let orders =
            Orders { isa, chroma: true, glances: Vec::new(), pool: Arc::new(PicturePool::new) };
        Self {
            budget: budget(&clip, 1),
            clip: Arc::new(clip),
            limit,
            reading: Reading::default(),
            orders: Mutex::new(Arc::new(orders)),
            warnings: Arc::default(),
            watch: Arc::clone(watch),
        }
    }

    /// The same video, for `feeds` that decode it otherwise.
    pub fn with_reading(&self, reading: &Reading, feeds: usize) -> Self {
        Self {
            clip: Arc::clone(&self.clip),
            limit: self.limit,
            reading: reading.clone(),
            orders: Mutex::new(self.orders()),
            // What a decoder says of the frames before a seek's target is of no interest.
            warnings: if reading.index.is_some() {
                Arc::default()
            } else {
                Arc::clone(&self.warnings)
            },
            watch: Arc::clone(&self.watch),
            budget: budget(&self.clip, feeds),
        }
    }

    /// Whether a stream gets to any frame without decoding all those before it.
    pub fn can_seek(&self) -> bool {
        self.clip.can_seek() || self.reading.index.is_some()
    }

    pub fn error(&self, fault: Fault) -> ComparisonError {
        fault.of(&self.clip.facts.name).into()
    }

    fn orders(&self) -> Arc<Orders> {
        Arc::clone(&lock(&self.orders))
    }

    pub fn change_orders(&self, change: impl FnOnce(&mut Orders)) {
        change(Arc::make_mut(&mut lock(&self.orders)));
    }

    /// Gives `sink` the frames from `first` on, by `reader` or else a new one, until either ends.
    /// A reader on the host is returned, to be closed.
    pub fn pour(
        &self,
        reader: Option<Reader>,
        first: u64,
        sink: Sink,
    ) -> Result<Option<Reader>, Fault> {
        let frames =
            self.clip.skip + first.min(self.limit)..self.clip.skip.saturating_add(self.limit);
        let mut reader = match reader {
            Some(mut reader) => reader.skip(frames.start).map(|()| reader)?,
            None => match self.pour_from_gpu(frames.clone(), sink)? {
                Some(next) => self.clip.reader(&self.reading, next, self.orders().chroma)?,
                None => return Ok(None),
            },
        };
        let mut stock: Option<(MakePool, PicturePool)> = None;
        while reader.position() < frames.end {
            let Some(header) = reader.peek()? else { break };
            let (orders, format) = (self.orders(), header.format);
            stock.take_if(|(make, pool)| {
                !Arc::ptr_eq(make, &orders.pool) || pool.format() != format
            });
            let (_, pool) =
                stock.get_or_insert_with(|| (Arc::clone(&orders.pool), (orders.pool)(format)));
            let (mut picture, extras) = (pool.get()?, reader.extras()?);
            reader.read(&mut picture, if orders.chroma { 3 } else { 1 })?;
            let mut frame = Frame {
                picture: picture.into(),
                extras,
                format,
                time: header.time,
                glances: Vec::new(),
            };
            orders.glances.iter().for_each(|conversion| drop(frame.glance(conversion, orders.isa)));
            self.note(reader.take_warnings());
            if !sink(frame) {
                break;
            }
        }
        Ok(Some(reader))
    }

    /// Returns the frame at which the host must take over, if any.
    #[cfg(feature = "cuda")]
    fn pour_from_gpu(&self, frames: Range<u64>, sink: Sink) -> Result<Option<u64>, Fault> {
        use crate::input::Stop;

        let (orders, mut next) = (self.orders(), frames.start);
        let mut pour = || {
            let mut reader = self.clip.device_reader(&self.reading, next, orders.chroma)?;
            while next < frames.end {
                let Some((picture, time)) = reader.next()? else { break };
                let (format, time) = (picture.format(), Some(time));
                let mut frame = Frame {
                    picture: picture.clone().into(),
                    extras: Extras::default(),
                    format,
                    time,
                    glances: Vec::new(),
                };
                for conversion in &orders.glances {
                    frame.glance_by(conversion, |_, view| reader.thumbnail(&picture, view))?;
                }
                next += 1;
                self.watch.note_nvdec();
                if !sink(frame) {
                    break;
                }
            }
            Ok(())
        };
        match pour() {
            Ok(()) => Ok(None),
            Err(Stop::Unsupported(_)) if next == frames.start => Ok(Some(next)),
            // The frames so far may have been decoded from a picture that was lost.
            Err(Stop::Unsupported(why)) => Err(Fault::Unsuitable(why)),
            Err(Stop::Fault(fault)) => Err(fault),
        }
    }

    #[cfg(not(feature = "cuda"))]
    fn pour_from_gpu(&self, frames: Range<u64>, _: Sink) -> Result<Option<u64>, Fault> {
        Ok(Some(frames.start))
    }

    fn note(&self, warnings: Vec<String>) {
        for warning in warnings {
            let mut known = lock(&self.warnings);
            if !known.contains(&warning) {
                known.push(warning);
            }
        }
    }
}
