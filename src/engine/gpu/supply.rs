//! Device pictures for the caller to fill.

use std::sync::Arc;

use super::{BATCHES, batch_capacity};
use crate::extractor::HISTORY;
use crate::picture::{ChromaMarks, DevicePool};
use crate::{DevicePicture, Format, Gpu, Result};

pub(in crate::engine) struct Supply {
    gpu: Gpu,
    pool: DevicePool,
    marks: Arc<ChromaMarks>,
    marked: Vec<DevicePicture>,
}

impl Supply {
    /// Allocates all that a steady stream of frames needs, so a lack of memory shows at once.
    pub fn new(gpu: &Gpu, format: Format, marks: Arc<ChromaMarks>) -> Result<Self> {
        let pool = DevicePool::new(gpu, format);
        pool.get_many(2 * (BATCHES * batch_capacity(format) + 1) + HISTORY)?;
        Ok(Self { gpu: gpu.clone(), pool, marks, marked: Vec::new() })
    }

    pub fn format(&self) -> Format {
        self.pool.format()
    }

    /// A picture that no work uses any more. One launch marks all that have come back.
    pub fn get(&mut self) -> Result<DevicePicture> {
        loop {
            if let Some(picture) = self.marked.pop() {
                return Ok(picture);
            }
            let pictures = self.pool.get_many(self.pool.spares().max(2))?;
            let _current = self.gpu.enter()?;
            self.marks.write(&pictures)?;
            self.marked = pictures;
        }
    }
}
