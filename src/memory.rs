//! Allocation that fails with an error instead of ending the process, and its reuse.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;

use crate::{Error, Result};

pub(crate) const CACHE_LINE: usize = 64;

/// What must stay free for the small allocations that cannot fail, such as a task's box.
const HEADROOM: usize = 4 << 20;
/// How much may be allocated between two looks at the headroom, each of which takes system calls.
const UNCHECKED: usize = HEADROOM / 8;

/// Fails unless `bytes` more would leave the headroom free. Under a cap on memory, it is then an
/// allocation that can fail which meets the cap.
pub(crate) fn check_headroom(bytes: usize) -> Result<()> {
    static SINCE_LOOK: AtomicUsize = AtomicUsize::new(0);
    let counted = bytes.min(UNCHECKED);
    if SINCE_LOOK.fetch_add(counted, Ordering::Relaxed) + counted >= UNCHECKED {
        // The pages are never touched.
        MmapMut::map_anon(bytes.saturating_add(HEADROOM)).map_err(|_| out_of_memory(bytes))?;
        SINCE_LOOK.store(0, Ordering::Relaxed);
    }
    Ok(())
}

pub(crate) fn out_of_memory(bytes: usize) -> Error {
    Error::OutOfMemory { memory: "host", bytes }
}

/// Lets `values` take `count` more without allocating.
pub(crate) fn make_room<T>(values: &mut Vec<T>, count: usize) -> Result<()> {
    if values.capacity() - values.len() >= count {
        return Ok(());
    }
    let more = count.max(values.len());
    let bytes = more.saturating_add(values.len()).saturating_mul(size_of::<T>());
    check_headroom(bytes)?;
    values.try_reserve_exact(more).map_err(|_| out_of_memory(bytes))
}

/// Adds to `items` until there are at least `len`.
pub(crate) fn grow_to<T>(
    items: &mut Vec<T>,
    len: usize,
    make: impl Fn() -> Result<T>,
) -> Result<()> {
    while items.len() < len {
        items.push(make()?);
    }
    Ok(())
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; CACHE_LINE]);

/// A slice on the heap that starts at a cache line.
#[derive(Clone, Default)]
pub(crate) struct Buffer<T> {
    lines: Vec<Line>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let count = bytes.div_ceil(CACHE_LINE);
        let mut lines = Vec::new();
        make_room(&mut lines, count)?;
        lines.resize(count, Line::zeroed());
        Ok(Self { lines, len, element: PhantomData })
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        let bytes: &[u8] = bytemuck::cast_slice(&self.lines);
        bytemuck::cast_slice(&bytes[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.lines);
        bytemuck::cast_slice_mut(&mut bytes[..self.len * size_of::<T>()])
    }
}

/// Locks a mutex whose data stays valid if a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Things that are costly to make, kept for reuse. Clones share one stock.
pub(crate) struct Pool<T>(Arc<Mutex<Vec<T>>>);

impl<T> Pool<T> {
    /// Lends the item that came back last, as it is the likeliest to be in cache, or a new one.
    pub fn lease(&self, make: impl FnOnce() -> Result<T>) -> Result<Lease<T>> {
        let spare = self.spares().pop();
        Ok(self.adopt(spare.map_or_else(make, Ok)?))
    }

    /// Lends an item that has not been in the pool yet.
    pub fn adopt(&self, item: T) -> Lease<T> {
        Lease { item: Some(item), home: Arc::downgrade(&self.0) }
    }

    /// The items that are not on loan.
    pub fn spares(&self) -> MutexGuard<'_, Vec<T>> {
        lock(&self.0)
    }
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Pool<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// An item that returns to its [`Pool`] when dropped, or is freed if the pool has gone.
pub(crate) struct Lease<T> {
    item: Option<T>,
    home: Weak<Mutex<Vec<T>>>,
}

impl<T> Deref for Lease<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.item.as_ref().expect("held until the drop")
    }
}

impl<T> DerefMut for Lease<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.item.as_mut().expect("held until the drop")
    }
}

impl<T> Drop for Lease<T> {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade() {
            lock(&home).extend(self.item.take());
        }
    }
}
