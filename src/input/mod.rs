//! Reads video: y4m and raw YUV directly, and all else through FFmpeg.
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

mod bytes;
mod child;
mod clip;
mod decoder;
mod detect;
#[cfg(feature = "cuda")]
mod device;
mod error;
mod extras;
mod facts;
mod ffmpeg;
mod index;
mod nut;
#[cfg(feature = "cuda")]
mod nvdec;
mod packets;
mod playlist;
mod probe;
mod reader;
mod reading;
mod source;
mod storage;
#[cfg(test)]
mod tests;
mod transport;
mod video;
mod y4m;

pub use crate::Levels;
pub(crate) use clip::Clip;
#[cfg(feature = "cuda")]
pub(crate) use device::{Engines, Stop};
pub use error::{Fault, InputError};
pub(crate) use extras::Extras;
pub(crate) use facts::Facts;
pub(crate) use index::Index;
pub(crate) use packets::{PacketList, Packets};
pub(crate) use reader::Reader;
pub(crate) use reading::Reading;
pub use source::Source;
pub use video::Video;
