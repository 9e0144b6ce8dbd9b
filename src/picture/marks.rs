//! The launch of `kernels/mark.cu`.

#![allow(unsafe_code)]

use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};

use super::DevicePicture;
use crate::Result;
use crate::cuda::{Gpu, Kernel, Stream};
use crate::memory::lock;

/// Finds chroma that the caller never wrote, by a mark that any writing would have covered.
pub(crate) struct ChromaMarks {
    kernel: Kernel<MarkArguments>,
    stream: Mutex<Stream>,
}

const MARKS_A_LAUNCH: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MarkArguments {
    chroma: [[u64; 2]; MARKS_A_LAUNCH],
    /// Where to report an intact mark, or zero to write the marks.
    found: u64,
    bytes: u64,
}
crate::cuda::mirror!(MarkArguments, "mark.cu", "Arguments": chroma, found, bytes);

impl ChromaMarks {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let kernel = Kernel::load(gpu, include_str!("../../kernels/mark.ptx"), "mark_chroma")?;
        Ok(Self { kernel, stream: Mutex::new(Stream::urgent(gpu)?) })
    }

    /// Returns once the pictures are marked.
    pub fn write(&self, pictures: &[DevicePicture]) -> Result<()> {
        lock(&self.stream).complete(|stream| {
            // A picture that was dropped and never submitted may still be being filled.
            pictures.iter().try_for_each(|picture| picture.await_fill(stream))?;
            // SAFETY: `complete` waits for the kernel, and it is given no flag to write.
            unsafe { self.launch(stream, pictures, 0) }
        })
    }

    /// Queues a search that sets the 32-bit word at `found` if some picture's marks are intact.
    ///
    /// # Safety
    /// The pictures and the word must be valid until the stream has run.
    pub unsafe fn find(
        &self,
        stream: &Stream,
        pictures: &[DevicePicture],
        found: u64,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the one that `launch` asks for.
        unsafe { self.launch(stream, pictures, found) }
    }

    /// # Safety
    /// As [`Self::find`].
    unsafe fn launch(&self, stream: &Stream, pictures: &[DevicePicture], found: u64) -> Result<()> {
        let alike = pictures.chunk_by(|a, b| a.format() == b.format());
        for pictures in alike.flat_map(|alike| alike.chunks(MARKS_A_LAUNCH)) {
            let layout = pictures[0].layout(1);
            // Real chroma could match a shorter mark by chance.
            if layout.row_bytes < 4 || layout.rows == 0 {
                continue;
            }
            let bytes = layout.row_bytes.min(32) as u64;
            let mut arguments = MarkArguments { found, bytes, ..Zeroable::zeroed() };
            for (chroma, picture) in arguments.chroma.iter_mut().zip(pictures) {
                *chroma = [picture.address(1), picture.address(2)];
            }
            // SAFETY: the kernel touches `bytes` of each plane's first row, and `found`.
            unsafe { self.kernel.launch(stream, [pictures.len(), 1, 1], [32, 1], &arguments)? };
        }
        Ok(())
    }
}
