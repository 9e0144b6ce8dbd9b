//! Allocation that fails with an error instead of ending the process, and its reuse.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::{Pod, Zeroable};

use crate::{Error, Result};

pub(crate) const CACHE_LINE: usize = 64;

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
        lines.try_reserve_exact(count).map_err(|_| Error::OutOfMemory { memory: "host", bytes })?;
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
        let spare = lock(&self.0).pop();
        Ok(self.adopt(spare.map_or_else(make, Ok)?))
    }

    /// Lends an item that has not been in the pool yet.
    pub fn adopt(&self, item: T) -> Lease<T> {
        Lease { item: Some(item), home: self.clone() }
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

/// An item that returns to its [`Pool`] when dropped.
pub(crate) struct Lease<T> {
    item: Option<T>,
    home: Pool<T>,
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
        self.home.spares().extend(self.item.take());
    }
}
