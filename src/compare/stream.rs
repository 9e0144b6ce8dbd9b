//! Reads a video on a thread of its own, a little ahead of its use.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::error::Result;
use super::supply::{Frame, Supply};
use crate::input::{Fault, Reader};

const FRAMES_AHEAD: usize = 4;
/// How often a wait looks up, and how many times before a pipe counts as starved.
const TICK: Duration = Duration::from_millis(20);
const PATIENCE: usize = 10;

#[derive(Default)]
struct Flow {
    queued: AtomicUsize,
    is_closed: AtomicBool,
}

impl Flow {
    /// Whether another frame is wanted, once it is or the stream has been closed.
    fn await_room(&self, supply: &Supply) -> bool {
        while !self.is_closed.load(Ordering::Relaxed) {
            let unblocks =
                !supply.clip.can_reopen() && supply.watch.is_starved.load(Ordering::Relaxed);
            if self.queued.load(Ordering::Relaxed)
                < if unblocks { supply.budget } else { FRAMES_AHEAD }
            {
                return true;
            }
            thread::park_timeout(TICK);
        }
        false
    }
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
            let poured = theirs.pour(reader, first, &mut |frame| {
                their_flow.queued.fetch_add(1, Ordering::Relaxed);
                deliver.send(Ok(frame)).is_ok() && their_flow.await_room(&theirs)
            });
            match poured {
                Ok(reader) => reader.map_or(Ok(()), Reader::close),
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
