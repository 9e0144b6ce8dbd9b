//! How a caller follows a comparison, and stops it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::error::{ComparisonError, Result};

/// Stops a [`Comparison`](crate::Comparison), from any thread. Clones are one switch.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// One that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the comparison return [`ComparisonError::Cancelled`] within a frame or so.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// How far a [`Comparison`](crate::Comparison) has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The pairs of frames that have been submitted, over all encodes.
    pub done: u64,
    /// About how many there will be, if the videos say.
    pub total: Option<u64>,
}

pub(super) type Observer = Box<dyn Fn(Progress) + Send + Sync>;

/// What all the threads of a comparison share.
#[derive(Default)]
pub(super) struct Watch {
    pub cancellation: Cancellation,
    pub observer: Option<Observer>,
    /// Whether a pipe has been awaited for long. Its writer may be stuck on another of ours.
    pub is_starved: AtomicBool,
    /// Whether a range has failed, so that the others are in vain.
    is_abandoned: AtomicBool,
    has_used_nvdec: AtomicBool,
    done: AtomicU64,
}

impl Watch {
    pub fn check(&self) -> Result<()> {
        match self.cancellation.is_cancelled() || self.is_abandoned.load(Ordering::Relaxed) {
            true => Err(ComparisonError::Cancelled),
            false => Ok(()),
        }
    }

    pub fn advance(&self, pairs: u64, total: Option<u64>) {
        let done = self.done.fetch_add(pairs, Ordering::Relaxed) + pairs;
        let total = total.map(|total| total.max(done));
        self.observer.iter().for_each(|observer| observer(Progress { done, total }));
    }

    pub fn abandon(&self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }

    /// Forgets an attempt that failed, unless the caller has cancelled.
    pub fn start_over(&self) -> Result<()> {
        self.is_abandoned.store(false, Ordering::Relaxed);
        self.has_used_nvdec.store(false, Ordering::Relaxed);
        self.done.store(0, Ordering::Relaxed);
        self.check()
    }

    #[cfg(feature = "cuda")]
    pub fn note_nvdec(&self) {
        self.has_used_nvdec.store(true, Ordering::Relaxed);
    }

    pub fn has_used_nvdec(&self) -> bool {
        self.has_used_nvdec.load(Ordering::Relaxed)
    }

    /// Takes back pairs that will be scored again.
    pub fn retreat(&self, pairs: u64) {
        self.done.fetch_sub(pairs, Ordering::Relaxed);
    }
}
