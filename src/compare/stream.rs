//! Reads a video on a thread of its own, a little ahead of its use.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::error::{ComparisonError, Result};
use super::glance::Glance;
use super::hardware::MakePool;
use super::watch::Watch;
use crate::convert::{Thumbnail, View};
use crate::input::{Clip, Fault, Reader};
use crate::memory::lock;
use crate::{Conversion, Isa, Picture, PicturePool};

const FRAMES_AHEAD: usize = 2;
/// How often a wait looks up, and how many times before a pipe counts as starved.
const TICK: Duration = Duration::from_millis(20);
const PATIENCE: usize = 10;

#[derive(Clone)]
pub(super) struct Frame {
    pub picture: Picture,
    /// In seconds.
    pub time: Option<f64>,
    /// Those that were ordered when it was read, while its samples were in the cache.
    glances: Vec<(View, Arc<Glance>)>,
}

impl Frame {
    /// A glance at what `conversion` keeps of it.
    pub fn glance(&mut self, conversion: &Conversion, isa: Isa) -> Arc<Glance> {
        let Conversion { area, turn, .. } = conversion.adapted_to(self.picture.format());
        let view = View { area, turn };
        if let Some((_, glance)) = self.glances.iter().find(|(known, _)| *known == view) {
            return Arc::clone(glance);
        }
        let glance = Arc::new(Glance::new(&Thumbnail::of(self.picture.view(), view, isa)));
        self.glances.push((view, Arc::clone(&glance)));
        glance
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
    pub clip: Clip,
    /// Where the video is taken to end.
    pub limit: u64,
    pub orders: Mutex<Arc<Orders>>,
    /// The harmless errors that FFmpeg has reported.
    pub warnings: Mutex<Vec<String>>,
    pub watch: Arc<Watch>,
    /// The most frames that are kept in memory.
    pub budget: usize,
}

#[derive(Default)]
struct Flow {
    queued: AtomicUsize,
    is_closed: AtomicBool,
}

pub(super) struct Stream {
    supply: Arc<Supply>,
    flow: Arc<Flow>,
    frames: Receiver<Result<Frame, Fault>>,
    thread: Option<JoinHandle<Result<(), Fault>>>,
    /// The index of the next frame.
    pub position: u64,
}

impl Stream {
    /// Reads from frame `first` on, with `reader` or else a new one.
    pub fn start(supply: &Arc<Supply>, reader: Option<Reader>, first: u64) -> Result<Self> {
        let ((deliver, frames), flow) = (mpsc::channel(), Arc::<Flow>::default());
        let (theirs, their_flow) = (Arc::clone(supply), Arc::clone(&flow));
        let work = move || {
            let read = reader.map_or_else(|| theirs.clip.reopen(), Ok).and_then(|mut reader| {
                reader.skip(theirs.clip.skip + first.min(theirs.limit))?;
                theirs.pour(&mut reader, &their_flow, &deliver).map(|()| reader)
            });
            match read {
                Ok(reader) => reader.close(),
                // A fault beyond the frames that are used is none of the comparison's.
                Err(fault) => deliver.send(Err(fault)).or(Ok(())),
            }
        };
        let thread = thread::Builder::new().name("vmaf-read".into()).spawn(work);
        let thread = thread.map_err(|error| supply.error(error.into()))?;
        Ok(Self { supply: Arc::clone(supply), flow, frames, thread: Some(thread), position: first })
    }

    pub fn next(&mut self) -> Result<Option<Frame>> {
        let Supply { watch, clip, .. } = &*self.supply;
        let mut ticks = 0;
        let frame = loop {
            watch.check()?;
            match self.frames.recv_timeout(TICK) {
                Ok(frame) => break frame.map_err(|fault| self.supply.error(fault))?,
                Err(RecvTimeoutError::Disconnected) => return self.join().map(|()| None),
                Err(RecvTimeoutError::Timeout) => ticks += 1,
            }
            if ticks == PATIENCE && !clip.can_reopen() {
                watch.is_starved.store(true, Ordering::Relaxed);
            }
        };
        if ticks >= PATIENCE {
            watch.is_starved.store(false, Ordering::Relaxed);
        }
        self.flow.queued.fetch_sub(1, Ordering::Relaxed);
        self.thread.iter().for_each(|thread| thread.thread().unpark());
        self.position += 1;
        Ok(Some(frame))
    }

    /// Says whether the frames so far were sound.
    pub fn close(mut self) -> Result<()> {
        self.stop()
    }

    fn stop(&mut self) -> Result<()> {
        self.flow.is_closed.store(true, Ordering::Relaxed);
        self.thread.iter().for_each(|thread| thread.thread().unpark());
        // A pipe's next frame may never come.
        if self.supply.clip.can_reopen() { self.join() } else { Ok(()) }
    }

    fn join(&mut self) -> Result<()> {
        let ended = self.thread.take().map_or(Ok(Ok(())), JoinHandle::join);
        let panicked = |_| Err(crate::Error::Internal("a reader panicked".into()).into());
        ended.unwrap_or_else(panicked).map_err(|fault| self.supply.error(fault))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.flow.is_closed.store(true, Ordering::Relaxed);
    }
}

impl Supply {
    pub fn error(&self, fault: Fault) -> ComparisonError {
        fault.of(&self.clip.facts.name).into()
    }

    pub fn change_orders(&self, change: impl FnOnce(&mut Orders)) {
        change(Arc::make_mut(&mut lock(&self.orders)));
    }

    /// Delivers frames until the video ends or the stream is closed.
    fn pour(
        &self,
        reader: &mut Reader,
        flow: &Flow,
        deliver: &Sender<Result<Frame, Fault>>,
    ) -> Result<(), Fault> {
        let mut stock: Option<(Arc<Orders>, PicturePool)> = None;
        while reader.position() < self.clip.skip.saturating_add(self.limit) && self.await_room(flow)
        {
            let Some(header) = reader.peek()? else { break };
            let orders = Arc::clone(&lock(&self.orders));
            let is_current = |(known, pool): &(Arc<Orders>, PicturePool)| {
                Arc::ptr_eq(&known.pool, &orders.pool) && pool.format() == header.format
            };
            let pool = stock.take().filter(is_current).map(|(_, pool)| pool);
            let pool = pool.unwrap_or_else(|| (orders.pool)(header.format));
            let mut frame = Frame { picture: pool.get()?, time: header.time, glances: Vec::new() };
            reader.read(&mut frame.picture, if orders.chroma { 3 } else { 1 })?;
            orders.glances.iter().for_each(|conversion| drop(frame.glance(conversion, orders.isa)));
            self.note(reader.take_warnings());
            stock = Some((orders, pool));
            flow.queued.fetch_add(1, Ordering::Relaxed);
            let _ = deliver.send(Ok(frame));
        }
        Ok(())
    }

    fn note(&self, warnings: Vec<String>) {
        for warning in warnings {
            let mut known = lock(&self.warnings);
            if !known.contains(&warning) {
                known.push(warning);
            }
        }
    }

    /// Whether another frame is wanted, once it is or the stream has been closed.
    fn await_room(&self, flow: &Flow) -> bool {
        while !flow.is_closed.load(Ordering::Relaxed) {
            let unblocks = !self.clip.can_reopen() && self.watch.is_starved.load(Ordering::Relaxed);
            if flow.queued.load(Ordering::Relaxed)
                < if unblocks { self.budget } else { FRAMES_AHEAD }
            {
                return true;
            }
            thread::park_timeout(TICK);
        }
        false
    }
}
