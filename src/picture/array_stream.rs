//! Brings arrays that are on the GPU into device pictures.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fmt;

use super::array::out_of_reach;
use super::{ArrayPicture, Channels, DevicePicture};
use crate::cuda::{DeviceBuffer, Gpu, PinnedBuffer, RawStream, Stream};
use crate::{Error, Result};

/// The CUDA stream on which arrays are read. Their producer's work must be ordered before it, as
/// DLPack's `stream` argument or [`follow`](Self::follow) does.
pub struct ArrayStream {
    stream: Stream,
    /// Set by a float that is out of reach.
    flag: DeviceBuffer,
    flag_on_host: PinnedBuffer,
}

impl ArrayStream {
    /// A stream whose copies overtake the scoring.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            stream: Stream::urgent(gpu)?,
            flag: DeviceBuffer::new(gpu, size_of::<u32>())?,
            flag_on_host: PinnedBuffer::zeroed(gpu, size_of::<u32>())?,
        })
    }

    /// Its GPU.
    pub fn gpu(&self) -> &Gpu {
        self.flag.gpu()
    }

    /// The `CUstream`.
    pub fn handle(&self) -> *mut c_void {
        RawStream::from(&self.stream).0.cast()
    }

    /// Orders later copies after all that is on `producer` now.
    ///
    /// # Safety
    /// `producer` must be null, or a `CUstream` of this GPU's context.
    pub unsafe fn follow(&self, producer: *mut c_void) -> Result<()> {
        let _current = self.gpu().enter()?;
        // SAFETY: the caller vouches for the stream.
        unsafe { self.stream.follow(RawStream(producer.cast())) }
    }

    /// Fills each picture from its array, and waits for that. The arrays' owner may then reuse them
    /// on any stream.
    pub fn copy(&mut self, copies: &mut [(ArrayPicture, DevicePicture)]) -> Result<()> {
        for (array, picture) in &*copies {
            let (expected, found) = (picture.format().without_colour(), array.bare_format());
            if found != expected {
                return Err(Error::FormatMismatch { side: "source", expected, found });
            }
            if !array.is_on_device() || picture.gpu().context() != self.gpu().context() {
                return Err(Error::InvalidPicture("it is not in this stream's context".into()));
            }
        }
        let (_current, flag) = (self.gpu().enter()?, self.flag.address());
        self.stream.collect(&self.flag, &mut self.flag_on_host, |stream| {
            // SAFETY: the formats agree, and `collect` waits while all the memory is borrowed.
            copies.iter().try_for_each(|(array, picture)| unsafe {
                picture.queue_gather(array, Channels::ALL, flag, stream.into())
            })
        })?;
        if self.flag_on_host.iter().all(|&byte| byte == 0) { Ok(()) } else { Err(out_of_reach()) }
    }
}

impl fmt::Debug for ArrayStream {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "ArrayStream({:?})", self.handle())
    }
}
