//! Device pictures for the caller to fill.

use super::checks::Checks;
use crate::picture::DevicePool;
use crate::{DevicePicture, Format, Gpu, Result};

/// The pictures of one format.
pub(super) struct Supply {
    gpu: Gpu,
    pool: DevicePool,
    marked: Vec<DevicePicture>,
}

impl Supply {
    /// Allocates `count` pictures now, so that a lack of memory shows at once.
    pub fn new(gpu: &Gpu, format: Format, count: usize) -> Result<Self> {
        let pool = DevicePool::new(gpu, format);
        pool.get_many(count)?;
        Ok(Self { gpu: gpu.clone(), pool, marked: Vec::new() })
    }

    /// A picture that no work uses any more. One launch marks all that have come back.
    pub fn get(&mut self, checks: &Checks) -> Result<DevicePicture> {
        loop {
            if let Some(picture) = self.marked.pop() {
                return Ok(picture);
            }
            let pictures = self.pool.get_many(self.pool.spares().max(2))?;
            let _current = self.gpu.enter()?;
            checks.marks.write(&pictures)?;
            self.marked = pictures;
        }
    }
}
