//! The places that are not flat, gathered into full vectors.

use super::{TILE, WIDEST};
use crate::Result;
use crate::memory::Buffer;
use crate::simd::*;

/// Fewer places than this wait for the next tile, as each drain has a fixed cost.
const WORTH_DRAINING: usize = 1200;
/// The length of each series: a tile, what those before left, and two vectors of padding.
const SERIES: usize = TILE * WIDEST + WORTH_DRAINING + WIDEST;

/// The variance of the reference, that of the distorted picture, and the covariance.
pub(super) type Places<S> = [<S as Simd>::i32s; 3];

/// A series for each of the three values of [`Places`].
pub(super) struct Queue {
    values: Buffer<i32>,
    len: usize,
}

impl Queue {
    pub fn new() -> Result<Self> {
        Ok(Self { values: Buffer::zeroed(3 * SERIES)?, len: 0 })
    }

    pub fn is_worth_draining(&self) -> bool {
        self.len >= WORTH_DRAINING
    }

    #[inline(always)]
    pub fn tail(&mut self) -> Tail<'_> {
        Tail { values: &mut self.values[..3 * SERIES], len: self.len, home: &mut self.len }
    }

    /// Empties the queue. Places that hold no information fill the last vector, and one more.
    #[inline(always)]
    pub fn drain<S: Vector>(&mut self, simd: S) -> Drained<'_> {
        let (vectors, mut tail) = (self.len.div_ceil(S::i32s::LEN) + 1, self.tail());
        tail.push::<S>([S::i32s::splat(simd, 0); 3]);
        tail.push::<S>([S::i32s::splat(simd, 0); 3]);
        self.len = 0;
        Drained { values: &self.values[..3 * SERIES], vectors }
    }
}

/// The end of a [`Queue`], in registers.
pub(super) struct Tail<'a> {
    values: &'a mut [i32],
    len: usize,
    home: &'a mut usize,
}

impl Tail<'_> {
    #[inline(always)]
    pub fn push<S: Vector>(&mut self, places: Places<S>) {
        self.push_first::<S>(places, S::i32s::LEN);
    }

    #[inline(always)]
    pub fn push_some<S: Vector>(&mut self, places: Places<S>, lanes: Selection<S>) {
        self.push_first::<S>(each!(i in 0, 1, 2 => lanes.to_front(places[i])), lanes.count);
    }

    #[inline(always)]
    fn push_first<S: Vector>(&mut self, places: Places<S>, count: usize) {
        let free = &mut self.values[self.len..][..2 * SERIES + S::i32s::LEN];
        each!(series in 0, 1, 2 => store(places[series], free, series * SERIES));
        self.len += count;
    }

    /// Returns how many places were pushed.
    #[inline(always)]
    pub fn finish(self) -> usize {
        self.len - std::mem::replace(self.home, self.len)
    }
}

/// What a [`Queue`] held.
pub(super) struct Drained<'a> {
    values: &'a [i32],
    pub vectors: usize,
}

impl Drained<'_> {
    #[inline(always)]
    pub fn load<S: Vector>(&self, simd: S, vector: usize) -> Places<S> {
        let values = &self.values[vector * S::i32s::LEN..][..2 * SERIES + S::i32s::LEN];
        each!(series in 0, 1, 2 => load(simd, values, series * SERIES))
    }
}
