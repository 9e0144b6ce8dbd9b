//! Gathers pairs into batches, and hands each to a lane.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::lane::Lane;
use super::size::Size;
use super::staged::Staged;
use crate::engine::order::{Order, Reading};
use crate::engine::queue::{Queue, Ticket};
use crate::engine::workers::Workers;
use crate::extractor::Frame;
use crate::memory::Pool;
use crate::{Error, Result};

/// How long an idle GPU waits for a full batch. Small batches take the driver's lock from a fast
/// caller, and waiting delays the scores of a slow one.
const PATIENCE: Duration = Duration::from_millis(2);

/// A pair that waits for its batch.
pub(super) struct Entry {
    pub frame: Frame<Staged>,
    /// What to check of the reference and of the distorted picture.
    pub checked: [Option<Reading>; 2],
    /// One for each extractor that measures it.
    pub tickets: Vec<Ticket>,
}

pub(super) struct Batches {
    pub size: Size,
    filling: Vec<Entry>,
    running: Arc<AtomicUsize>,
    last_launch: Option<Instant>,
    workers: Workers,
    lanes: Pool<Lane>,
}

impl Batches {
    pub fn new(size: Size, lane: impl Fn() -> Result<Lane>) -> Result<Self> {
        let lanes = Pool::default();
        *lanes.spares() = (0..size.lanes).map(|_| lane()).collect::<Result<_>>()?;
        let (filling, running, last_launch) = Default::default();
        Ok(Self {
            size,
            filling,
            running,
            last_launch,
            workers: Workers::new(size.lanes, "gpu")?,
            lanes,
        })
    }

    /// Takes the frame of each pair of `order`.
    pub fn add(&mut self, order: &Order, frames: Vec<Frame<Staged>>, queue: &mut Queue) {
        let readings = order.readings();
        let mut reference = Some(readings[0]);
        for ((pair, frame), &distorted) in order.pairs.iter().zip(frames).zip(&readings[1..]) {
            if pair.extractors.is_empty() {
                continue;
            }
            let tickets = pair.extractors.iter().map(|&index| queue.expect(pair.sequence, index));
            // Pairs are scored in order, so the first one's check holds back the others.
            let checked = [reference.take(), Some(distorted)];
            self.filling.push(Entry { frame, checked, tickets: tickets.collect() });
            if self.filling.len() == self.size.capacity {
                self.launch(queue);
            }
        }
        if self.is_idle() && self.last_launch.is_none_or(|at| at.elapsed() > PATIENCE) {
            self.launch(queue);
        }
    }

    pub fn is_idle(&self) -> bool {
        self.running.load(Ordering::Acquire) == 0
    }

    /// Hands the pairs collected so far to a lane.
    pub fn launch(&mut self, queue: &Queue) {
        if self.filling.is_empty() {
            return;
        }
        let (batch, lanes) = (std::mem::take(&mut self.filling), self.lanes.clone());
        let (running, inbox) = (Arc::clone(&self.running), Arc::clone(&queue.inbox));
        self.last_launch = Some(Instant::now());
        running.fetch_add(1, Ordering::Relaxed);
        self.workers.spawn(move || {
            inbox.report(move || {
                let no_lane = || Err(Error::Internal("each thread has a lane".to_owned()));
                let sums = lanes.lease(no_lane)?.run(&batch);
                running.fetch_sub(1, Ordering::Release);
                sums
            });
        });
    }
}
