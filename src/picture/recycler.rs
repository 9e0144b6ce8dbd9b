//! A bounded, process-wide stock of zeroed buffers.
//!
//! `vmaf_picture_alloc` has no context to pool in, and fresh pages cost several times what it
//! costs to fill them. A buffer is zeroed by the thread that drops it, which is a worker whenever
//! there are workers, so the caller's thread only copies its frames.

use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

use super::pages::Pages;
use crate::Result;
use crate::memory::lock;

const MOST_BUFFERS: usize = 64;
const MOST_BYTES: usize = 512 << 20;
/// What stays when a scorer closes: enough for programs that open one for each frame.
const RESTING_BYTES: usize = 64 << 20;

/// Oldest first.
static STOCK: Mutex<Vec<Pages>> = Mutex::new(Vec::new());

/// Frees most of the stock.
pub(crate) fn rest() {
    trim(RESTING_BYTES);
}

fn trim(most_bytes: usize) {
    let mut stock = lock(&STOCK);
    let mut bytes = 0;
    let kept = stock.iter().rev().take(MOST_BUFFERS).take_while(|buffer| {
        bytes += buffer.len();
        bytes <= most_bytes
    });
    let surplus = stock.len() - kept.count();
    stock.drain(..surplus);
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
        let mut stock = lock(&STOCK);
        let spare = stock.iter().rposition(|buffer| buffer.len() == len).map(|at| stock.remove(at));
        drop(stock);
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
        lock(&STOCK).push(std::mem::take(&mut self.pages));
        trim(MOST_BYTES);
    }
}
