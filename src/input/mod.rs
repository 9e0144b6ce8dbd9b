//! Reads video as the `vmaf` command does: y4m and raw YUV directly, and all else through FFmpeg.
//!
//! ```
//! use vmaf::{Picture, input::Video};
//!
//! let y4m: &[u8] = b"YUV4MPEG2 W2 H2 Cmono\nFRAME\nabcd";
//! let mut video = Video::from_reader("tiny", y4m, None)?;
//! let mut picture = Picture::new(video.format())?;
//! while video.read(&mut picture)? {
//!     assert_eq!(picture.view().plane::<u8>(0).row(1), b"cd");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod detect;
mod error;
mod ffmpeg;
mod open;
mod source;
mod storage;
#[cfg(test)]
mod tests;
mod video;
mod y4m;

pub use crate::Levels;
pub use error::{Fault, InputError};
pub use video::Video;
