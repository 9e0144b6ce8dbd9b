//! A signal's coarse detail, and the way to it.

use super::{DECIMATION, SIDE};
use crate::extractor::image::{Filter, KernelScale, Levels, Prescale, Resampler, Resampling};
use crate::memory::Buffer;
use crate::{Format, Result};

/// The filters and sizes from a signal to its detail.
pub(super) struct Reduction {
    pub levels: Levels,
    pub resampler: Resampler,
    /// The size after resampling, whose edges the blur mirrors.
    pub scaled: (usize, usize),
    pub antialias: Filter,
    /// The size after decimation.
    pub coarse: (usize, usize),
    pub local_mean: Filter,
}

impl Reduction {
    pub fn new(
        format: Format,
        plane: usize,
        kernels: KernelScale,
        prescale: Prescale,
        method: Resampling,
    ) -> Self {
        let size = format.plane_size(plane);
        let wanted = prescale.size(size);
        // libvmaf does not resample by a factor this close to 1, but it does change the size.
        let resampled = if (prescale.0 - 1.0).abs() < 1e-3 { size } else { wanted };
        Self {
            levels: Levels::centred(format.depth()),
            resampler: Resampler::new(method, size, resampled),
            scaled: (wanted.0.min(resampled.0), wanted.1.min(resampled.1)),
            antialias: kernels.antialias(),
            coarse: (wanted.0 / DECIMATION, wanted.1 / DECIMATION),
            local_mean: kernels.window(4),
        }
    }

    /// The size of the detail: the whole blocks of the coarse plane.
    pub fn detail_size(&self) -> (usize, usize) {
        (self.coarse.0 / SIDE * SIDE, self.coarse.1 / SIDE * SIDE)
    }
}

/// Columns that are summed side by side.
pub(super) const STRIP: usize = 32;

/// The coarse plane less its local mean.
pub(super) struct Detail {
    /// The rows, one after the other, and room to read a strip from any value on.
    pub values: Buffer<f32>,
    /// The covariance's working copy.
    pub centred: Buffer<f64>,
    pub width: usize,
    pub height: usize,
}

impl Detail {
    pub fn new(reduction: &Reduction) -> Result<Self> {
        let (width, height) = reduction.detail_size();
        let len = width * height + STRIP;
        Ok(Self { values: Buffer::zeroed(len)?, centred: Buffer::zeroed(len)?, width, height })
    }

    #[inline(always)]
    pub fn set_row(&mut self, y: usize, coarse: &[f32], mean: &[f32]) {
        let row = &mut self.values[y * self.width..][..self.width];
        for (value, (coarse, mean)) in row.iter_mut().zip(coarse.iter().zip(mean)) {
            *value = coarse - mean;
        }
    }
}
