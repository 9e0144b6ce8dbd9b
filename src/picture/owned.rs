//! Pictures that own their memory, and pools of them.

use std::fmt;
use std::sync::Arc;

use super::pages::Pages;
use super::recycler::Recycled;
use super::{Channels, Colour, Format, PictureRef, PlaneLayout, PlaneMut, Sample};
use crate::Result;
#[cfg(feature = "cuda")]
use crate::cuda::{Gpu, PinnedBuffer};
use crate::memory::{CACHE_LINE, Lease, Pool};

enum Memory {
    Recycled(Recycled),
    Pooled(Lease<Pages>),
    #[cfg(feature = "cuda")]
    Pinned(Lease<PinnedBuffer>),
    Foreign(Box<dyn PictureOwner>),
}

/// What keeps a picture's planes alive elsewhere, such as a decoder's frame. See [`Picture::wrap`].
pub trait PictureOwner: Send + Sync + 'static {
    /// The planes. It must give the same ones each time.
    fn view(&self) -> PictureRef<'_>;
}

impl Memory {
    fn planes(&self, format: Format) -> [(&[u8], usize); 3] {
        let bytes: &[u8] = match self {
            Self::Recycled(bytes) => bytes,
            Self::Pooled(bytes) => bytes,
            #[cfg(feature = "cuda")]
            Self::Pinned(bytes) => bytes,
            Self::Foreign(owner) => return owner.view().planes,
        };
        arrange(format).map(|plane| (&bytes[plane.bytes()], plane.stride))
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Recycled(bytes) => bytes,
            Self::Pooled(bytes) => bytes,
            #[cfg(feature = "cuda")]
            Self::Pinned(bytes) => bytes,
            Self::Foreign(_) => panic!("a wrapped picture cannot be written"),
        }
    }
}

fn arrange(format: Format) -> [PlaneLayout; 3] {
    format.arrange(|row_bytes| match row_bytes.next_multiple_of(CACHE_LINE) {
        // The rows under a vertical filter would all compete for the same cache sets.
        stride if stride > 0 && stride % 2048 == 0 => stride + CACHE_LINE,
        stride => stride,
    })
}

fn size_in_bytes(format: Format) -> usize {
    arrange(format)[2].bytes().end
}

/// A picture that owns its memory, so that a scorer can keep it without a copy.
///
/// Fill it first. Clones share the samples, so one reference can feed several scorers.
///
/// ```
/// use vmaf::{Format, Layout, Picture};
///
/// let mut picture = Picture::new(Format::new(64, 48, 8, Layout::Yuv420)?)?;
/// picture.plane_mut::<u8>(0).rows().for_each(|row| row.fill(235));
/// assert_eq!(picture.view().plane::<u8>(0).row(47)[63], 235);
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone)]
pub struct Picture {
    format: Format,
    memory: Arc<Memory>,
}

impl Picture {
    /// A picture whose samples are all zero.
    pub fn new(format: Format) -> Result<Self> {
        let memory = Memory::Recycled(Recycled::zeroed(size_in_bytes(format))?);
        Ok(Self { format, memory: Arc::new(memory) })
    }

    /// A picture on planes that `owner` keeps, with no copy. It cannot be written. The owner is
    /// dropped with the last clone, which may be on one of a scorer's threads.
    pub fn wrap(owner: impl PictureOwner) -> Self {
        Self { format: owner.view().format, memory: Arc::new(Memory::Foreign(Box::new(owner))) }
    }

    /// The picture's size, depth and layout.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Borrows the picture.
    pub fn view(&self) -> PictureRef<'_> {
        PictureRef { format: self.format, planes: self.memory.planes(self.format) }
    }

    pub(crate) fn with_colour(self, colour: Colour) -> Self {
        Self { format: self.format.with_colour(colour), ..self }
    }

    /// A plane to fill: 0 is luma; 1 and 2 are chroma, and are empty in 4:0:0. At any depth, `u8`
    /// gives the plane's bytes.
    ///
    /// # Panics
    /// If `index` is above 2, if `T` is `u16` at 8 bits, or while a clone of the picture exists.
    pub fn plane_mut<T: Sample>(&mut self, index: usize) -> PlaneMut<'_, T> {
        assert!(size_of::<T>() <= self.format.sample_bytes(), "the sample type");
        let plane = arrange(self.format)[index];
        PlaneMut {
            samples: bytemuck::cast_slice_mut(&mut self.bytes_mut()[plane.bytes()]),
            stride: plane.stride / size_of::<T>(),
            width: plane.row_bytes / size_of::<T>(),
        }
    }

    /// The bytes of all planes, to fill together. It panics while [`Self::is_shared`].
    pub(crate) fn planes_mut(&mut self) -> [PlaneMut<'_, u8>; 3] {
        let (planes, mut rest) = (arrange(self.format), self.bytes_mut());
        planes.map(|plane| PlaneMut {
            samples: rest.split_off_mut(..plane.bytes().len()).unwrap_or_default(),
            stride: plane.stride,
            width: plane.row_bytes,
        })
    }

    /// Whether a clone exists.
    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.memory) > 1 || matches!(*self.memory, Memory::Foreign(_))
    }

    /// The whole allocation, which [`Self::layout`] divides.
    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        Arc::get_mut(&mut self.memory).expect("a shared picture cannot be written").bytes_mut()
    }

    #[cfg(feature = "cuda")]
    pub(crate) fn layout(&self) -> [PlaneLayout; 3] {
        arrange(self.format)
    }

    #[cfg(feature = "cuda")]
    pub(crate) fn is_pinned(&self) -> bool {
        matches!(*self.memory, Memory::Pinned(_))
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Picture({})", self.format)
    }
}

/// A source of pictures of one format. A dropped picture returns to the pool.
///
/// The pool grows to the number of pictures in use at once, which a scorer bounds. Clones share it.
///
/// ```
/// use vmaf::{Format, Layout, PicturePool};
///
/// let pool = PicturePool::new(Format::new(64, 48, 8, Layout::Yuv420)?);
/// let mut picture = pool.get()?;
/// picture.plane_mut::<u8>(0).rows().for_each(|row| row.fill(16));
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone)]
pub struct PicturePool {
    format: Format,
    stock: Stock,
}

#[derive(Clone)]
enum Stock {
    Heap(Pool<Pages>),
    #[cfg(feature = "cuda")]
    Pinned(Pool<PinnedBuffer>, Gpu),
}

impl PicturePool {
    /// An empty pool in ordinary memory.
    pub fn new(format: Format) -> Self {
        Self { format, stock: Stock::Heap(Pool::default()) }
    }

    /// An empty pool in page-locked memory, which `gpu` reads without a copy on the host.
    #[cfg(feature = "cuda")]
    pub fn pinned(format: Format, gpu: &Gpu) -> Self {
        Self { format, stock: Stock::Pinned(Pool::default(), gpu.clone()) }
    }

    /// The format of the pool's pictures.
    pub fn format(&self) -> Format {
        self.format
    }

    /// A picture to fill. It holds zeros, or the samples of an earlier use.
    pub fn get(&self) -> Result<Picture> {
        let bytes = size_in_bytes(self.format);
        let memory = match &self.stock {
            Stock::Heap(pool) => Memory::Pooled(pool.lease(|| Pages::zeroed(bytes))?),
            #[cfg(feature = "cuda")]
            Stock::Pinned(pool, gpu) => {
                Memory::Pinned(pool.lease(|| PinnedBuffer::zeroed(gpu, bytes))?)
            }
        };
        Ok(Picture { format: self.format, memory: Arc::new(memory) })
    }

    /// Allocates now, until the pool can lend `count` pictures.
    pub fn reserve(&self, count: usize) -> Result<()> {
        (0..count).map(|_| self.get()).collect::<Result<Vec<_>>>().map(drop)
    }

    /// A picture that holds `channels` of `source`.
    pub(crate) fn copy_of(&self, source: PictureRef, channels: Channels) -> Result<Picture> {
        let mut copy = self.get()?;
        for plane in channels.planes(self.format) {
            let (bytes, stride) = source.bytes(plane);
            for (y, row) in copy.plane_mut::<u8>(plane).rows().enumerate() {
                row.copy_from_slice(&bytes[y * stride..][..row.len()]);
            }
        }
        Ok(copy)
    }
}

impl fmt::Debug for PicturePool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "PicturePool({})", self.format)
    }
}
