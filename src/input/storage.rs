//! How a frame lies in a file, and its way from there into a picture.

use std::io::{self, IoSliceMut, Read};

use super::bytes::Bytes;
use crate::{Colour, Format, Layout, Matrix, Picture};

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
}

impl Storage {
    pub fn plain(format: Format) -> Self {
        Self { format, extension: None }
    }

    pub fn frame_bytes(self) -> usize {
        let alpha = (self.extension == Some(Extension::Alpha)).then_some(0);
        (0..self.format.planes()).chain(alpha).map(|plane| self.plane_bytes(plane)).sum()
    }

    fn plane_bytes(self, plane: usize) -> usize {
        let (width, height) = self.plane_size(plane);
        width * height * self.format.sample_bytes()
    }

    pub(super) fn plane_size(self, plane: usize) -> (usize, usize) {
        let [across, down] = self.periods(plane);
        (self.format.width().div_ceil(across), self.format.height().div_ceil(down))
    }

    /// The columns and the rows of luma that a stored sample covers.
    pub(super) fn periods(self, plane: usize) -> [usize; 2] {
        let (across, down) = if plane == 0 { (0, 0) } else { self.format.layout().chroma_shift() };
        [self.repeats(plane) << across, 1 << down]
    }

    /// How many of a picture's samples each stored one becomes.
    fn repeats(self, plane: usize) -> usize {
        if plane > 0 && self.extension == Some(Extension::QuarterChroma) { 2 } else { 1 }
    }

    /// The storage of raw video that NUT marks with `fourcc`, at a size of one sample.
    pub fn from_fourcc(fourcc: [u8; 4]) -> Option<Self> {
        let (layout, depth) = match &fourcc {
            b"Y800" => (Layout::Yuv400, 8),
            b"I420" => (Layout::Yuv420, 8),
            b"Y42B" | b"Y41B" => (Layout::Yuv422, 8),
            b"444P" => (Layout::Yuv444, 8),
            &[b'Y', b'1', 0, depth] => (Layout::Yuv400, depth),
            &[b'Y', b'3', 11, depth] => (Layout::Yuv420, depth),
            &[b'Y', b'3', 10, depth] => (Layout::Yuv422, depth),
            &[b'Y' | b'G', b'3', 0, depth] => (Layout::Yuv444, depth),
            _ => return None,
        };
        let matrix = (fourcc[0] == b'G').then_some(Matrix::Rgb);
        let format = Format::new(1, 1, depth.into(), layout).ok()?;
        Some(Self {
            format: format.with_colour(Colour { matrix, ..Colour::default() }),
            extension: (&fourcc == b"Y41B").then_some(Extension::QuarterChroma),
        })
    }

    /// The same at the size whose frames have `frame_bytes`, and would have `row_bytes` if they
    /// were one row high.
    pub fn with_sizes(self, row_bytes: usize, frame_bytes: usize) -> Option<Self> {
        let sized =
            |width, height| Some(Self { format: self.format.resized(width, height).ok()?, ..self });
        let solve = |bytes, sized: &dyn Fn(usize) -> Option<Self>| {
            let (mut low, mut high) = (1, Format::MAX_SIDE);
            while low < high {
                match sized(low.midpoint(high)) {
                    Some(middle) if middle.frame_bytes() < bytes => low = low.midpoint(high) + 1,
                    _ => high = low.midpoint(high),
                }
            }
            sized(low).filter(|found| found.frame_bytes() == bytes)
        };
        let width = solve(row_bytes, &|width| sized(width, 1))?.format.width();
        solve(frame_bytes, &|height| sized(width, height))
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
        source: &mut Bytes,
        picture: &mut Picture,
        planes: usize,
        spare: &mut Vec<u8>,
    ) -> io::Result<()> {
        let mut left = self.frame_bytes();
        for plane in 0..planes.min(self.format.planes()) {
            left -= self.plane_bytes(plane);
            if self.plane_size(plane) == self.format.plane_size(plane) && self.repeats(plane) == 1 {
                read_plane(source, picture, plane)?;
            } else {
                spare.resize(self.plane_bytes(plane), 0);
                source.read_exact(spare)?;
                self.adapt_plane(spare, picture, plane);
            }
        }
        if left > 0 { source.pass(left as u64) } else { Ok(()) }
    }

    /// Crops or widens a stored plane to suit `picture`.
    fn adapt_plane(self, stored: &[u8], picture: &mut Picture, plane: usize) {
        let stored_rows =
            stored.chunks_exact(self.plane_size(plane).0 * self.format.sample_bytes());
        for (row, stored) in picture.plane_mut::<u8>(plane).rows().zip(stored_rows) {
            match self.repeats(plane) {
                1 => row.copy_from_slice(&stored[..row.len()]),
                // Only 8-bit video is 4:1:1.
                count => row.chunks_mut(count).zip(stored).for_each(|(to, &from)| to.fill(from)),
            }
        }
    }
}

fn read_plane(source: &mut Bytes, picture: &mut Picture, plane: usize) -> io::Result<()> {
    let row_bytes = picture.format().plane_size(plane).0 * picture.format().sample_bytes();
    let plane = picture.plane_mut::<u8>(plane);
    if plane.stride() == row_bytes {
        return source.read_exact(plane.into_slice());
    }
    source.fill_rows(&mut plane.rows().map(IoSliceMut::new).collect::<Vec<_>>())
}
