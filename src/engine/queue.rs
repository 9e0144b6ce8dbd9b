//! Frames in flight. Their sums arrive in any order, and leave in the order of submission.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};

use crate::Result;
use crate::error::contain;
use crate::extractor::Erased;
use crate::memory::lock;

/// Names the sums of one band of one stage of one frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    /// The frame's place among all that were submitted.
    sequence: u64,
    pub stage: usize,
    band: usize,
}

pub(super) type Sums = Vec<(Ticket, Erased)>;

/// The way back from tasks to the queue. A channel would leave its state on the host's thread.
#[derive(Default)]
pub(super) struct Inbox {
    reports: Mutex<Vec<Result<Sums>>>,
    arrival: Condvar,
}

impl Inbox {
    /// Runs `measure`, and reports its sums, its error or its panic.
    pub fn report(&self, measure: impl FnOnce() -> Result<Sums>) {
        let report = contain(measure);
        lock(&self.reports).push(report);
        self.arrival.notify_one();
    }
}

struct Pending {
    frame: u32,
    expected: usize,
    sums: Sums,
}

#[derive(Default)]
pub(super) struct Queue {
    pending: VecDeque<Pending>,
    /// The sequence number of the oldest pending frame.
    oldest: u64,
    pub inbox: Arc<Inbox>,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.pending.len()
    }

    pub fn frames(&self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator {
        self.pending.iter().map(|pending| pending.frame)
    }

    pub fn open(&mut self, frame: u32) {
        self.pending.push_back(Pending { frame, expected: 0, sums: Vec::new() });
    }

    /// Makes the newest frame wait for one more band of `stage`.
    pub fn expect(&mut self, stage: usize) -> Ticket {
        let sequence = self.oldest + self.pending.len() as u64 - 1;
        let newest = self.pending.back_mut().expect("a frame has been opened");
        newest.expected += 1;
        Ticket { sequence, stage, band: newest.expected }
    }

    /// The oldest frame and its sums, by stage and band, if they are all in.
    pub fn pop(&mut self) -> Result<Option<(u32, Sums)>> {
        for sums in std::mem::take(&mut *lock(&self.inbox.reports)) {
            for (ticket, part) in sums? {
                self.pending[(ticket.sequence - self.oldest) as usize].sums.push((ticket, part));
            }
        }
        let Some(mut done) = self.pending.pop_front_if(|p| p.sums.len() == p.expected) else {
            return Ok(None);
        };
        self.oldest += 1;
        done.sums.sort_by_key(|&(ticket, _)| ticket);
        Ok(Some((done.frame, done.sums)))
    }

    /// Blocks until some task reports. One must be under way.
    pub fn wait(&self) {
        drop(
            self.inbox.arrival.wait_while(lock(&self.inbox.reports), |reports| reports.is_empty()),
        );
    }
}
