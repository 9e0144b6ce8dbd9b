//! How a frame lies in a file, and its way from there into a picture.

use std::io::{self, IoSliceMut, Read};

use super::source::Source;
use crate::{Format, Layout, Levels, Picture};

/// What a file may hold that a picture cannot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extension {
    /// 4:1:1, which is read as 4:2:2 with each chroma sample twice.
    QuarterChroma,
    /// A fourth plane, which is passed over.
    Alpha,
}

/// Planar frames with no padding. Chroma sizes are rounded up, and samples are little-endian.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    pub format: Format,
    pub extension: Option<Extension>,
    pub levels: Option<Levels>,
}

impl Storage {
    pub fn plain(format: Format) -> Self {
        Self { format, extension: None, levels: None }
    }

    pub fn frame_bytes(self) -> usize {
        let alpha = (self.extension == Some(Extension::Alpha)).then_some(0);
        (0..self.format.planes()).chain(alpha).map(|plane| self.plane_bytes(plane)).sum()
    }

    fn plane_bytes(self, plane: usize) -> usize {
        let (width, height) = self.plane_size(plane);
        width * height * self.format.sample_bytes()
    }

    fn plane_size(self, plane: usize) -> (usize, usize) {
        let (across, down) = if plane == 0 { (0, 0) } else { self.format.layout().chroma_shift() };
        let width = self.format.width().div_ceil(self.repeats(plane) << across);
        (width, self.format.height().div_ceil(1 << down))
    }

    /// How many of a picture's samples each stored one becomes.
    fn repeats(self, plane: usize) -> usize {
        if plane > 0 && self.extension == Some(Extension::QuarterChroma) { 2 } else { 1 }
    }

    /// FFmpeg's name for this storage.
    pub fn pixel_format(self) -> String {
        let planes = match (self.extension, self.format.layout()) {
            (Some(Extension::QuarterChroma), _) => "yuv411p",
            (Some(Extension::Alpha), _) => "yuva444p",
            (None, Layout::Yuv400) => "gray",
            (None, Layout::Yuv420) => "yuv420p",
            (None, Layout::Yuv422) => "yuv422p",
            (None, Layout::Yuv444) => "yuv444p",
        };
        match self.format.depth() {
            8 => planes.to_owned(),
            depth => format!("{planes}{depth}le"),
        }
    }

    /// Reads the first `planes` planes of a frame into `picture`, and passes over the rest.
    pub fn read(
        self,
        source: &mut Source,
        picture: &mut Picture,
        planes: usize,
        spare: &mut Vec<u8>,
    ) -> io::Result<()> {
        let mut left = self.frame_bytes();
        for plane in 0..planes.min(self.format.planes()) {
            left -= self.plane_bytes(plane);
            let as_stored = self.plane_size(plane) == self.format.plane_size(plane)
                && self.repeats(plane) == 1
                && picture.format() == self.format;
            if as_stored {
                read_plane(source, picture, plane)?;
            } else {
                spare.resize(self.plane_bytes(plane), 0);
                source.read_exact(spare)?;
                self.adapt_plane(spare, picture, plane);
            }
        }
        if left > 0 { source.pass(left as u64) } else { Ok(()) }
    }

    /// Crops, widens or deepens a stored plane to suit `picture`.
    fn adapt_plane(self, stored: &[u8], picture: &mut Picture, plane: usize) {
        let (from, to) = (self.format.sample_bytes(), picture.format().sample_bytes());
        let shift = picture.format().depth() - self.format.depth();
        let stored_rows = stored.chunks_exact(self.plane_size(plane).0 * from);
        for (row, stored) in picture.plane_mut::<u8>(plane).rows().zip(stored_rows) {
            if self.repeats(plane) == 1 && shift == 0 {
                row.copy_from_slice(&stored[..row.len()]);
                continue;
            }
            let targets = row.chunks_mut(to * self.repeats(plane));
            for (copies, sample) in targets.zip(stored.chunks_exact(from)) {
                let sample = u16::from_le_bytes([sample[0], *sample.get(1).unwrap_or(&0)]);
                let bytes = (sample.min(self.format.peak()) << shift).to_le_bytes();
                for (index, byte) in copies.iter_mut().enumerate() {
                    *byte = bytes[index & (to - 1)];
                }
            }
        }
    }
}

fn read_plane(source: &mut Source, picture: &mut Picture, plane: usize) -> io::Result<()> {
    let row_bytes = picture.format().plane_size(plane).0 * picture.format().sample_bytes();
    let plane = picture.plane_mut::<u8>(plane);
    if plane.stride() == row_bytes {
        return source.read_exact(plane.into_slice());
    }
    source.fill_rows(&mut plane.rows().map(IoSliceMut::new).collect::<Vec<_>>())
}
