use std::io;

use crate::Format;

/// A video could not be read.
///
/// ```
/// let error = vmaf::input::Video::from_reader("clip", &b""[..], None).unwrap_err();
/// assert_eq!(error.to_string(), "clip: it is empty");
/// ```
#[derive(Debug, thiserror::Error)]
#[error("{name}: {fault}")]
pub struct InputError {
    /// The video's name, as [`Video::name`](super::Video::name) gives it.
    pub name: String,
    /// What went wrong.
    pub fault: Fault,
}

/// The cause of an [`InputError`].
///
/// ```
/// use vmaf::input::{Fault, Video};
///
/// let error = Video::from_reader("clip", &b"YUV4MPEG2 W64\n"[..], None).unwrap_err();
/// assert!(matches!(error.fault, Fault::Header(_)));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The system could not open or read it.
    #[error(transparent)]
    Io(io::Error),
    /// It has no bytes at all.
    #[error("it is empty")]
    Empty,
    /// It is raw video, and no format was given.
    #[error("it is raw video, which does not state its own format")]
    FormatNeeded,
    /// Its y4m header is malformed, or beyond the limits.
    #[error("bad y4m header: {0}")]
    Header(String),
    /// This frame does not start with y4m's marker.
    #[error("frame {0} does not start with FRAME; the file is damaged or its header is wrong")]
    LostFraming(u64),
    /// It ends inside a frame.
    #[error("frame {frame} is truncated; as {format}, a frame has {bytes} bytes")]
    Truncated {
        /// The frame's index.
        frame: u64,
        /// The format in which the video was read.
        format: Format,
        /// The size of a whole frame.
        bytes: usize,
    },
    /// The picture to fill does not suit the video.
    #[error("its frames cannot be read into a {0} picture")]
    WrongPicture(Format),
    /// It needs FFmpeg, which could not be started.
    #[error("it needs ffprobe and ffmpeg on the PATH, and one of them cannot be run: {0}")]
    NoFfmpeg(io::Error),
    /// FFmpeg could not decode or filter it.
    #[error("ffmpeg failed: {0}")]
    Ffmpeg(String),
    /// Some of it is lost or corrupt.
    #[error("it is damaged: {0}")]
    Damaged(String),
    /// It is not a video that can be read to an end: a live playlist, say, or a file without video.
    #[error("{0}")]
    Unsuitable(String),
    /// A picture could not be made or converted.
    #[error(transparent)]
    Picture(#[from] crate::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

impl Fault {
    pub(crate) fn of(self, name: &str) -> InputError {
        InputError { name: name.to_owned(), fault: self }
    }
}
