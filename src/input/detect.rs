//! Tells y4m, raw video, playlists and encoded files apart.

use std::path::Path;

use super::playlist::Playlist;
use super::{Fault, y4m};
use crate::Format;

/// How many first bytes [`Kind::of`] needs of a pipe, whose writer may pause after a tiny frame.
pub const PIPE_HEAD: usize = 16;
/// Those of a file reach past the comments that XML may start with.
pub const FILE_HEAD: usize = 4096;

/// Signatures, by offset, that are too long to turn up in raw video by chance.
const SIGNATURES: [(usize, &[u8]); 11] = [
    (4, b"ftyp"),
    (0, b"\x1a\x45\xdf\xa3"),
    (0, b"DKIF\0\0"),
    (8, b"AVI LIST"),
    (8, b"WEBPVP8"),
    (0, b"FLV\x01"),
    (0, b"OggS\0"),
    (0, b"nut/multimedia"),
    (0, b"\x06\x0e\x2b\x34"),
    (0, b"\x89PNG\r\n"),
    (6, b"JFIF\0"),
];

/// Encoded formats whose first bytes could as well be samples.
const ENCODED_EXTENSIONS: &str = "264 265 266 apv av1 avc bmp dpx exr gif h264 h265 h266 hevc j2k \
    jp2 jpeg jpg jxl m2ts m2v m4v mjpeg mov mpeg mpg mts obu pgm ppm tga tif tiff ts vob vvc wmv";

pub enum Kind {
    Y4m,
    Raw(Format),
    Playlist(Playlist),
    Encoded,
}

impl Kind {
    /// Raw video has no mark, so it is whatever is left over when a `raw` format is given.
    pub fn of(head: &[u8], path: &Path, raw: Option<Format>) -> Result<Self, Fault> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let has = |&(at, mark): &(usize, &[u8])| head.get(at..at + mark.len()) == Some(mark);
        let encoded_name = ENCODED_EXTENSIONS.split(' ').any(|known| extension == known);
        if let Some(playlist) = Playlist::of(head) {
            return Ok(Self::Playlist(playlist));
        }
        match raw {
            _ if head.is_empty() => Err(Fault::Empty),
            _ if head.starts_with(y4m::MAGIC) => Ok(Self::Y4m),
            _ if SIGNATURES.iter().any(has) => Ok(Self::Encoded),
            Some(format) if !encoded_name => Ok(Self::Raw(format)),
            None if extension == "yuv" => Err(Fault::FormatNeeded),
            None if extension == "y4m" => {
                Err(Fault::Header("it does not start with YUV4MPEG2".into()))
            }
            _ => Ok(Self::Encoded),
        }
    }
}
