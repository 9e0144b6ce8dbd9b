//! Pairs in flight. Their sums arrive in any order, and leave in the order of submission.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};

use super::workers::Task;
use crate::Result;
use crate::error::contain;
use crate::extractor::Erased;
use crate::memory::lock;

/// Names one report on one pair: the sums of a band, or a check that has passed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    /// The pair's place among all that were submitted.
    sequence: u64,
    /// The extractor's index. A check has none.
    pub extractor: Option<usize>,
    /// Counts the pair's tickets, and so keeps bands in order.
    number: usize,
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

/// A pair in flight.
pub(super) struct Pending {
    pub encode: usize,
    pub frame: u32,
    expected: usize,
    pub sums: Sums,
}

#[derive(Default)]
pub(super) struct Queue {
    pending: VecDeque<Pending>,
    /// The sequence number of the oldest pending pair.
    oldest: u64,
    pub inbox: Arc<Inbox>,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.pending.len()
    }

    /// How many pairs came after the last one that `matters`.
    pub fn count_after(&self, matters: impl Fn(&Pending) -> bool) -> usize {
        self.pending.iter().rev().take_while(|pending| !matters(pending)).count()
    }

    /// Adds a pair, and returns its sequence number.
    pub fn open(&mut self, encode: usize, frame: u32) -> u64 {
        self.pending.push_back(Pending { encode, frame, expected: 0, sums: Vec::new() });
        self.oldest + self.pending.len() as u64 - 1
    }

    /// Makes a pair wait for one more band of an extractor.
    pub fn expect(&mut self, sequence: u64, extractor: usize) -> Ticket {
        self.ticket(sequence, Some(extractor))
    }

    /// Makes a pair wait for a check, and returns what to report if that passes.
    pub fn expect_check(&mut self, sequence: u64) -> Sums {
        vec![(self.ticket(sequence, None), Box::new(()))]
    }

    fn ticket(&mut self, sequence: u64, extractor: Option<usize>) -> Ticket {
        let pending = &mut self.pending[(sequence - self.oldest) as usize];
        pending.expected += 1;
        Ticket { sequence, extractor, number: pending.expected }
    }

    /// The oldest pair, with its sums by extractor and band, if they are all in.
    pub fn pop(&mut self) -> Result<Option<Pending>> {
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
        Ok(Some(done))
    }

    /// A task that reports what `measure` gives.
    pub fn task(&self, measure: impl FnOnce() -> Result<Sums> + Send + 'static) -> Task {
        let inbox = Arc::clone(&self.inbox);
        Box::new(move || inbox.report(measure))
    }

    /// Blocks until some task reports. One must be under way.
    pub fn wait(&self) {
        drop(
            self.inbox.arrival.wait_while(lock(&self.inbox.reports), |reports| reports.is_empty()),
        );
    }
}
