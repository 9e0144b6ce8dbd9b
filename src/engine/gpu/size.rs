//! How many pairs are in flight on the GPU.

use crate::Format;
use crate::cuda::MAX_BATCH;
use crate::extractor::HISTORY;
use crate::picture::DevicePool;

/// While one lane's small last kernels run, another's large ones fill the GPU.
const LANES: usize = 3;
/// Enough pixels in a batch to fill a large GPU at every scale but the last.
const BATCH_PIXELS: usize = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Size {
    pub lanes: usize,
    /// The pairs in a full batch.
    pub capacity: usize,
}

impl Size {
    /// The size that keeps a large GPU busy. A batch has room for the pairs of a whole number of
    /// reference pictures, as work is shared only within a batch.
    pub fn full(format: Format, encodes: usize) -> Self {
        let pairs = (BATCH_PIXELS / (format.width() * format.height())).clamp(1, MAX_BATCH);
        let capacity = ((pairs / encodes).max(1) * encodes).min(MAX_BATCH);
        Self { lanes: LANES, capacity }
    }

    /// The largest size up to this within `limit` bytes, or else the smallest.
    /// A pair takes `workspace` bytes
    /// of its lane. Batches shrink first, as lanes hide each other's waits.
    pub fn within(self, limit: usize, format: Format, workspace: usize) -> Self {
        let smaller = |size: &Self| match *size {
            Self { lanes: 1, capacity: 1 } => None,
            Self { lanes, capacity: 1 } => Some(Self { lanes: lanes - 1, capacity: 1 }),
            Self { lanes, capacity } => Some(Self { lanes, capacity: capacity - 1 }),
        };
        let bytes = |size: &Self| {
            let pictures = size.pictures() * DevicePool::picture_bytes(format);
            pictures + size.lanes * size.capacity * workspace
        };
        let mut sizes = std::iter::successors(Some(self), smaller);
        sizes.find(|size| bytes(size) <= limit).unwrap_or(Self { lanes: 1, capacity: 1 })
    }

    /// The pairs in flight: a batch in each lane, and one that is filling.
    pub fn depth(self) -> usize {
        (self.lanes + 1) * self.capacity
    }

    /// The pictures of those pairs, of the next, and of the history.
    pub fn pictures(self) -> usize {
        2 * (self.depth() + 1) + HISTORY
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_shrinks_batches_and_then_lanes() {
        let format = Format::new(1024, 1024, 8, crate::Layout::Yuv400).unwrap();
        let size =
            |mebibytes: usize| Size::full(format, 1).within(mebibytes << 20, format, 1 << 20);
        let found = [180, 179, 15, 14, 0].map(size).map(|size| (size.lanes, size.capacity));
        assert_eq!(found, [(3, 16), (3, 15), (3, 1), (2, 1), (1, 1)]);
    }
}
