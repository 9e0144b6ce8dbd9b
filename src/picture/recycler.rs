//! A bounded, process-wide stock of zeroed buffers.
//!
//! `vmaf_picture_alloc` has no context to pool in, and fresh pages cost several times what it
//! costs to fill them. A buffer is zeroed by the thread that drops it, which is a worker whenever
//! there are workers, so the caller's thread only copies its frames.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, TryLockError};

use super::pages::Pages;
use crate::Result;

const MOST_BUFFERS: usize = 64;
const MOST_BYTES: usize = 512 << 20;
/// The limit while no scorer is open: enough for programs that open one for each frame.
const RESTING_BYTES: usize = 32 << 20;

/// Oldest first.
static STOCK: Mutex<Vec<Pages>> = Mutex::new(Vec::new());
static DEMANDS: AtomicUsize = AtomicUsize::new(0);

/// A scorer's demand for pictures. The stock is large only while there is one.
pub(crate) struct Demand(());

impl Demand {
    pub fn new() -> Self {
        DEMANDS.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for Demand {
    fn drop(&mut self) {
        DEMANDS.fetch_sub(1, Ordering::Relaxed);
        restock(None);
    }
}

/// The stock, unless it stays locked. In the child of a `fork` it may, for ever, as the thread that
/// held the lock is gone. Pictures then do without.
fn stock() -> Option<MutexGuard<'static, Vec<Pages>>> {
    const TRIES: usize = 100;
    for _ in 0..TRIES {
        match STOCK.try_lock() {
            Ok(stock) => return Some(stock),
            Err(TryLockError::Poisoned(stock)) => return Some(stock.into_inner()),
            Err(TryLockError::WouldBlock) => std::thread::yield_now(),
        }
    }
    None
}

/// Adds a buffer, and frees the oldest ones beyond the limit.
fn restock(pages: Option<Pages>) {
    let limit = if DEMANDS.load(Ordering::Relaxed) > 0 { MOST_BYTES } else { RESTING_BYTES };
    let Some(mut stock) = stock() else { return };
    stock.extend(pages);
    let mut bytes = 0;
    let kept = stock.iter().rev().take(MOST_BUFFERS).take_while(|buffer| {
        bytes += buffer.len();
        bytes <= limit
    });
    let surplus = stock.len() - kept.count();
    let surplus: Vec<_> = stock.drain(..surplus).collect();
    // Unmapping is slow, so the lock goes first.
    drop((stock, surplus));
}

/// Tells threads apart. `thread::current` would leave an allocation on the host's thread.
fn this_thread() -> usize {
    thread_local!(static ANCHOR: u8 = const { 0 });
    ANCHOR.with(|anchor| std::ptr::from_ref(anchor).addr())
}

pub(super) struct Recycled {
    pages: Pages,
    /// The thread that fills it, and so is likely to fill it next time.
    filler: usize,
}

impl Recycled {
    pub fn zeroed(len: usize) -> Result<Self> {
        let spare = stock().and_then(|mut stock| {
            stock.iter().rposition(|buffer| buffer.len() == len).map(|at| stock.remove(at))
        });
        let pages = spare.map_or_else(|| Pages::zeroed(len), Ok)?;
        Ok(Self { pages, filler: this_thread() })
    }
}

impl Deref for Recycled {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.pages
    }
}

impl DerefMut for Recycled {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.pages
    }
}

impl Drop for Recycled {
    fn drop(&mut self) {
        self.fill(0);
        if this_thread() != self.filler {
            crate::simd::hand_over(self);
        }
        restock(Some(std::mem::take(&mut self.pages)));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn pictures_do_without_a_stock_whose_lock_is_never_released() {
        let _as_after_a_fork = crate::memory::lock(&super::STOCK);
        let recycled = super::Recycled::zeroed(100).unwrap();
        assert_eq!(*recycled, [0; 100]);
    }
}
