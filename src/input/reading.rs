//! Further readers of a file, which start at any frame.

use std::sync::Arc;

use super::decoder::Decoder;
use super::ffmpeg::{Decoding, Options};
use super::index::{Cue, Index};
use super::{Clip, Fault, Reader};

/// FFmpeg takes a longer gap in a transport stream for a new clock, and closes it.
const MAX_TRANSPORT_GAP: f64 = 5.0;

/// How an encoded file is decoded. By default, FFmpeg decodes it from its start.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    pub index: Option<Arc<Index>>,
    /// Those of each FFmpeg.
    pub threads: Option<usize>,
    /// They decode what they can, given an index.
    #[cfg(feature = "cuda")]
    pub engines: Option<super::Engines>,
}

impl Clip {
    /// Lists an encoded file's packets. There is no index unless they place every frame for certain.
    pub fn index(&self) -> Option<Index> {
        let decoding = self
            .decoding()
            .filter(|decoding| decoding.filter.is_none() && self.path().is_some())?;
        let index = Index::parse(&decoding.list_packets().ok()?, self.first_time)?;
        let is_sound = decoding.transport.is_none()
            || index.longest_gap() < MAX_TRANSPORT_GAP && decoding.check_continuity().is_ok();
        is_sound.then_some(index)
    }

    /// Whether its codec is one of NVDEC's, and nothing but decoding is asked of FFmpeg.
    pub fn suits_nvdec(&self) -> bool {
        let codec = self.facts.codec.as_deref().unwrap_or_default();
        let is_plain = |decoding: &Decoding| {
            decoding.filter.is_none() && (decoding.film_grain || codec != "av1")
        };
        ["h264", "hevc", "vp9", "av1"].contains(&codec)
            && self.decoding().is_some_and(is_plain)
            && self.facts.rotation == crate::Turn::None
    }

    /// A reader that stands at `frame`, counted from the very first, or else at the end.
    pub fn reader(&self, reading: &Reading, frame: u64, chroma: bool) -> Result<Reader, Fault> {
        let cue = reading.index.as_ref().map(|index| Cue::new(index, frame));
        let position = cue.as_ref().map_or(0, |cue| cue.frame);
        let luma_only = !chroma && self.facts.format.planes() > 1;
        let mut reader = match self.decoding() {
            Some(decoding) => Reader::decoded(Decoder::start(
                decoding,
                Options { cue, luma_only, threads: reading.threads },
            )?)?,
            None => self.reopen_stored()?,
        };
        reader.place(&self.facts, position)?;
        reader.skip(frame - position).map(|()| reader)
    }

    /// The same on the GPU, if `reading` has one and the file has that frame.
    #[cfg(feature = "cuda")]
    pub fn device_reader(
        &self,
        reading: &Reading,
        frame: u64,
        chroma: bool,
    ) -> Result<super::device::DeviceReader, super::Stop> {
        let index = reading.index.as_ref().filter(|index| frame < index.frames());
        let (engines, index) = reading
            .engines
            .as_ref()
            .zip(index)
            .ok_or(super::Stop::unsupported("no GPU or no index"))?;
        let channels = crate::picture::Channels { luma: true, chroma };
        super::device::DeviceReader::start(self, engines, Cue::new(index, frame), channels)
    }
}
