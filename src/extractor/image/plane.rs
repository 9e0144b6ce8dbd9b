//! Planes of `f32`, and their making from samples.

use crate::memory::{Buffer, CACHE_LINE};
use crate::simd::*;
use crate::{Plane, Result, Sample};

/// The length of a row with its padding: whole blocks of four of the widest vectors.
#[inline(always)]
pub(crate) const fn padded(width: usize) -> usize {
    width.next_multiple_of(64)
}

/// A plane whose rows start at a cache line. Kernels may write anything to a row's padding.
pub(crate) struct Image {
    values: Buffer<f32>,
    width: usize,
    height: usize,
}

impl Image {
    pub fn zeroed(width: usize, height: usize) -> Result<Self> {
        Ok(Self { values: Buffer::zeroed(Self::stride(width) * height)?, width, height })
    }

    /// The plane of `value(x, y)`.
    pub fn from_fn(
        width: usize,
        height: usize,
        value: impl Fn(usize, usize) -> f32,
    ) -> Result<Self> {
        let mut image = Self::zeroed(width, height)?;
        for y in 0..height {
            image.row_mut(y)[..width].iter_mut().zip(0..).for_each(|(to, x)| *to = value(x, y));
        }
        Ok(image)
    }

    /// An odd number of cache lines, so that a column spreads over all of the cache's sets.
    #[inline(always)]
    fn stride(width: usize) -> usize {
        padded(width) + CACHE_LINE / size_of::<f32>()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.height
    }

    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> f32 {
        self.row(y)[..self.width][x]
    }

    /// Row `y` with its padding.
    #[inline(always)]
    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[y * Self::stride(self.width)..][..padded(self.width)]
    }

    /// Row `y` with its padding.
    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut [f32] {
        &mut self.values[y * Self::stride(self.width)..][..padded(self.width)]
    }

    /// The first two rows with their padding.
    #[inline(always)]
    pub fn two_rows_mut(&mut self) -> [&mut [f32]; 2] {
        let (first, second) = self.values.split_at_mut(Self::stride(self.width));
        [&mut first[..padded(self.width)], &mut second[..padded(self.width)]]
    }
}

/// Brings samples of any depth to the range of 8 bits, exactly.
#[derive(Clone, Copy)]
pub(crate) struct Levels {
    /// The value of one step of a sample.
    pub step: f32,
    black: f32,
}

impl Levels {
    /// From 0 to 256.
    pub fn unsigned(depth: u32) -> Self {
        Self { step: 1.0 / f32::from(1u16 << (depth - 8)), black: 0.0 }
    }

    /// From -128 to 128.
    pub fn centred(depth: u32) -> Self {
        Self { black: -128.0, ..Self::unsigned(depth) }
    }

    pub fn value(self, sample: u16) -> f32 {
        f32::from(sample) * self.step + self.black
    }

    pub fn image<T: Sample>(self, plane: Plane<T>) -> Result<Image> {
        Image::from_fn(plane.width, plane.height, |x, y| self.value(plane.at(x, y)))
    }

    /// The two vectors of values that one vector of samples makes.
    #[inline(always)]
    pub fn vectors<S: Vector>(self, samples: S::u16s) -> [S::f32s; 2] {
        let (lower, upper) = samples.widen();
        let lower: S::f32s = lower.cast_signed().to_float();
        let upper: S::f32s = upper.cast_signed().to_float();
        [lower.mul_add(self.step, self.black), upper.mul_add(self.step, self.black)]
    }

    /// Fills the padded row `out` from `(x, y)` on, as far as both rows reach.
    #[simd]
    pub fn row<S: Vector, T: Sample>(
        self,
        simd: S,
        plane: Plane<T>,
        (x, y): (usize, usize),
        out: &mut [f32],
    ) {
        let row = plane.row(y);
        for (out, x) in out.chunks_exact_mut(S::u16s::LEN).zip((x..row.len()).step_by(S::u16s::LEN))
        {
            let [lower, upper] = self.vectors::<S>(plane.load(simd, row, x));
            store(lower, out, 0);
            store(upper, out, S::f32s::LEN);
        }
    }
}
