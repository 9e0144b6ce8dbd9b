//! Frames in flight. Their sums arrive in any order, and leave in the order of submission.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, channel};

use crate::Result;
use crate::error::contain;
use crate::feature::job::Erased;

/// Names the sums of one band of one stage of one frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    /// The frame's place among all that were submitted.
    sequence: u64,
    pub stage: usize,
    band: usize,
}

pub(super) type Sums = Vec<(Ticket, Erased)>;

/// The way back from a task to the queue.
#[derive(Clone)]
pub(super) struct Reporter(Sender<Result<Sums>>);

impl Reporter {
    /// Runs `measure`, and reports its sums, its error or its panic.
    pub fn report(&self, measure: impl FnOnce() -> Result<Sums>) {
        // The queue is gone only when the scorer is, and then nobody wants the sums.
        let _ = self.0.send(contain(measure));
    }
}

struct Pending {
    frame: u32,
    expected: usize,
    sums: Sums,
}

pub(super) struct Queue {
    pending: VecDeque<Pending>,
    /// The sequence number of the oldest pending frame.
    oldest: u64,
    reporter: Reporter,
    inbox: Receiver<Result<Sums>>,
}

impl Queue {
    pub fn new() -> Self {
        let (sender, inbox) = channel();
        Self { pending: VecDeque::new(), oldest: 0, reporter: Reporter(sender), inbox }
    }

    pub fn len(&self) -> usize {
        self.pending.len()
    }

    pub fn frames(&self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator {
        self.pending.iter().map(|pending| pending.frame)
    }

    pub fn reporter(&self) -> Reporter {
        self.reporter.clone()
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
        while let Ok(sums) = self.inbox.try_recv() {
            self.file(sums?);
        }
        let Some(mut done) = self.pending.pop_front_if(|p| p.sums.len() == p.expected) else {
            return Ok(None);
        };
        self.oldest += 1;
        done.sums.sort_by_key(|&(ticket, _)| ticket);
        Ok(Some((done.frame, done.sums)))
    }

    /// Blocks until some task reports. One must be under way.
    pub fn wait(&mut self) -> Result<()> {
        let sums = self.inbox.recv().expect("the queue holds a sender")?;
        self.file(sums);
        Ok(())
    }

    fn file(&mut self, sums: Sums) {
        for (ticket, part) in sums {
            self.pending[(ticket.sequence - self.oldest) as usize].sums.push((ticket, part));
        }
    }
}
