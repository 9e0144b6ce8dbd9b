//! Decodes on the GPU's video engines, into pictures that stay on the device.
//!
//! A [`Session`] takes packets and gives the frames that FFmpeg's decoders would, sample for
//! sample. One session keeps one engine busy, so a card takes several, each on its own thread.

#![allow(unsafe_code)]

mod account;
mod annex_b;
mod decoder;
mod library;
mod output;
mod parser;
mod references;
mod sys;
#[cfg(test)]
mod tests;

pub(crate) use decoder::engines;

use self::output::Output;
use self::parser::Parser;
use crate::convert::{Thumbnail, Thumbnailer, View};
use crate::picture::Channels;
use crate::{Colour, DevicePicture, Error, Gpu};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    H264,
    Hevc,
    Vp9,
    Av1,
}

impl Codec {
    /// From FFmpeg's name.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "h264" => Some(Self::H264),
            "hevc" => Some(Self::Hevc),
            "vp9" => Some(Self::Vp9),
            "av1" => Some(Self::Av1),
            _ => None,
        }
    }

    fn id(self) -> u32 {
        match self {
            Self::H264 => sys::cudaVideoCodec_H264,
            Self::Hevc => sys::cudaVideoCodec_HEVC,
            Self::Vp9 => sys::cudaVideoCodec_VP9,
            Self::Av1 => sys::cudaVideoCodec_AV1,
        }
    }

    /// Whether frames are shown in another order than that of their packets.
    fn reorders(self) -> bool {
        matches!(self, Self::H264 | Self::Hevc)
    }

    /// The part of FFmpeg's extradata that is bitstream.
    fn headers(self, extradata: &[u8]) -> &[u8] {
        match (self, extradata) {
            (Self::H264 | Self::Hevc, [0, 0, ..]) => extradata,
            (Self::Av1, [0x80..=0xff, _, _, _, units @ ..]) => units,
            (Self::Av1, _) => extradata,
            _ => &[],
        }
    }
}

/// Why a session stopped.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Failure {
    /// The card cannot decode this, or not surely to FFmpeg's samples, or has no room. FFmpeg can.
    #[error("NVDEC cannot be used: {0}")]
    Unsupported(String),
    /// The engine met errors in the stream.
    #[error("the stream is damaged: {0}")]
    Damaged(String),
}

impl Failure {
    fn unsupported(why: impl Into<String>) -> Self {
        Self::Unsupported(why.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Unsupported(error.to_string())
    }
}

/// What a session decodes, and how it delivers the frames.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub codec: Codec,
    /// FFmpeg's, after `h264_mp4toannexb` or `hevc_mp4toannexb`. It may be empty.
    pub extradata: Vec<u8>,
    /// The planes that are filled. The others hold anything.
    pub channels: Channels,
    /// What the pictures' formats state.
    pub colour: Colour,
}

/// Decodes ranges of one stream. A range starts at a key frame, and ends at a flush or a restart.
pub(crate) struct Session {
    /// `None` between ranges.
    parser: Option<Parser>,
    failure: Option<Failure>,
    output: Output,
    thumbnailer: Thumbnailer,
}

impl Session {
    /// The decoder is made at the first picture, so that is where the card may run out of them.
    pub fn open(gpu: &Gpu, setup: Setup) -> Result<Self, Failure> {
        library::library()?;
        let output = Output::new(gpu, setup)?;
        Ok(Self { parser: None, failure: None, output, thumbnailer: Thumbnailer::new(gpu)? })
    }

    /// Decodes a packet, as FFmpeg's demuxers cut them. Its frame is ready some packets later.
    /// `pts` is only carried to that frame. A failure lasts until [`Self::restart`].
    pub fn feed(&mut self, packet: &[u8], pts: i64) -> Result<(), Failure> {
        self.guard(|parser, output| {
            let parser = match parser {
                Some(parser) => parser,
                None => parser.insert(output.begin_range()?),
            };
            output.feed(parser, packet, pts)
        })
    }

    /// Ends the range, and makes its last frames ready. The next packet starts another.
    pub fn flush(&mut self) -> Result<(), Failure> {
        self.guard(|parser, output| parser.take().map_or(Ok(()), |parser| output.end_range(parser)))
    }

    /// Abandons the range, with its frames and its failure.
    pub fn restart(&mut self) {
        (self.parser, self.failure) = (None, None);
        self.output.ready.clear();
    }

    /// The next ready frame in display order, with its packet's `pts`. Its samples are complete,
    /// for any stream. Its format changes when the stream's does.
    pub fn next_frame(&mut self) -> Option<(DevicePicture, i64)> {
        self.output.ready.pop_front()
    }

    /// The thumbnail of a frame, as the CPU would make it.
    pub fn thumbnail(&mut self, picture: &DevicePicture, view: View) -> Result<Thumbnail, Failure> {
        Ok(self.thumbnailer.of(picture, view, &mut self.output.stream)?)
    }

    fn guard(
        &mut self,
        step: impl FnOnce(&mut Option<Parser>, &mut Output) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        if self.failure.is_none() {
            let _current = self.output.gpu.enter()?;
            self.failure = step(&mut self.parser, &mut self.output).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }
}
