//! A video's frames in turn, each as it is stored.

use std::io::{self, BufRead};

use super::bytes::Bytes;
use super::decoder::Decoder;
use super::storage::Storage;
use super::{Extras, Facts, Fault, y4m};
use crate::{Format, Picture};

pub(super) enum Framing {
    Raw,
    Y4m,
    Decoded(Box<Decoder>),
}

/// What is known of a frame before its samples are read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub format: Format,
    /// In seconds, if the video has timestamps.
    pub time: Option<f64>,
}

pub(crate) struct Reader {
    bytes: Bytes,
    framing: Framing,
    /// That of the latest frame.
    storage: Storage,
    /// The video's depth, layout and colour. A decoder may send less of it.
    model: Format,
    /// The frame whose samples come next, if its header has been read.
    upcoming: Option<Header>,
    position: u64,
    fills_chroma: bool,
    /// Holds a plane that cannot be read in place.
    spare: Vec<u8>,
}

impl Reader {
    pub(super) fn new(bytes: Bytes, framing: Framing, storage: Storage) -> Self {
        Self {
            bytes,
            framing,
            storage,
            model: storage.format,
            upcoming: None,
            position: 0,
            fills_chroma: false,
            spare: Vec::new(),
        }
    }

    /// Waits for a decoder's first frame.
    pub(super) fn decoded((mut decoder, mut bytes): (Decoder, Bytes)) -> Result<Self, Fault> {
        let first = decoder.next(&mut bytes);
        let Ok(Some((storage, time))) = first else {
            // Only a decoder whose output has ended is sure to exit.
            if matches!(&first, Ok(None)) {
                decoder.finish()?;
            }
            return Err(first.err().unwrap_or(Fault::Ffmpeg("it decoded no frames".into())));
        };
        let upcoming = Some(Header { format: storage.format, time: Some(time) });
        Ok(Self { upcoming, ..Self::new(bytes, Framing::Decoded(Box::new(decoder)), storage) })
    }

    /// That of the latest frame.
    pub fn format(&self) -> Format {
        self.storage.format
    }

    /// Says what the video is, and at which of its frames the reader stands.
    pub(super) fn place(&mut self, facts: &Facts, position: u64) -> Result<(), Fault> {
        (self.model, self.position) = (facts.format, position);
        self.fills_chroma = facts.has_full_chroma;
        self.upcoming = self.upcoming.map(|header| self.header(header.time)).transpose()?;
        Ok(())
    }

    fn header(&self, time: Option<f64>) -> Result<Header, Fault> {
        let sent = self.storage.format;
        Ok(Header { format: self.model.resized(sent.width(), sent.height())?, time })
    }

    /// The time of the next frame, if its header has been read.
    pub(super) fn time(&self) -> Option<f64> {
        self.upcoming?.time
    }

    /// The index of the next frame.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Whether [`Self::skip`] passes over frames without reading them.
    pub fn can_seek(&self) -> bool {
        matches!(self.bytes, Bytes::File { .. })
    }

    /// The harmless errors that FFmpeg has reported since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        match &mut self.framing {
            Framing::Decoded(decoder) => decoder.child.new_warnings(),
            _ => Vec::new(),
        }
    }

    /// Finds the next frame, if there is one, and leaves its samples unread.
    pub fn peek(&mut self) -> Result<Option<Header>, Fault> {
        if self.upcoming.is_none() {
            self.upcoming = self.read_header().map_err(|fault| self.explain(fault))?;
        }
        if self.upcoming.is_none() {
            self.finish()?;
        }
        Ok(self.upcoming)
    }

    fn read_header(&mut self) -> Result<Option<Header>, Fault> {
        let time = match &mut self.framing {
            Framing::Decoded(decoder) => {
                let Some((storage, time)) = decoder.next(&mut self.bytes)? else { return Ok(None) };
                self.storage = storage;
                Some(time)
            }
            _ if self.bytes.fill_buf()?.is_empty() => return Ok(None),
            Framing::Y4m if !y4m::read_frame_header(&mut self.bytes)? => {
                return Err(Fault::LostFraming(self.position));
            }
            Framing::Y4m | Framing::Raw => None,
        };
        self.header(time).map(Some)
    }

    /// Reads the first `planes` planes of the frame that [`Self::peek`] found. `picture` must have
    /// its size, depth and layout, and no clone.
    pub fn read(&mut self, picture: &mut Picture, planes: usize) -> Result<(), Fault> {
        let read = self.storage.read(&mut self.bytes, picture, planes, &mut self.spare);
        self.advance(read)
    }

    /// Those of the frame that [`Self::peek`] found, before it is read.
    pub fn extras(&mut self) -> Result<Extras, Fault> {
        let Framing::Decoded(decoder) = &mut self.framing else { return Ok(Extras::default()) };
        let mut extras = Extras { alpha: decoder.alpha.take(), full: None };
        if self.fills_chroma {
            let bytes = self.bytes.peek(self.storage.frame_bytes())?;
            // Reading the frame reports one that is cut short.
            let is_whole = bytes.len() == self.storage.frame_bytes();
            extras.full = is_whole.then(|| self.storage.with_full_chroma(&bytes)).transpose()?;
        }
        Ok(extras)
    }

    /// Passes over `frames` frames, or as many as are left.
    pub fn skip(&mut self, frames: u64) -> Result<(), Fault> {
        let end = self.position.saturating_add(frames);
        while self.position < end && self.peek()?.is_some() {
            let bytes = self.storage.frame_bytes() as u64;
            // A y4m frame may have parameters, so only its header says where the next one starts.
            let count = match (&self.framing, self.bytes.remaining()?) {
                (Framing::Raw, Some(left)) => (left / bytes).clamp(1, end - self.position),
                _ => 1,
            };
            let passed = self.bytes.pass(count * bytes);
            self.advance(passed)?;
            self.position += count - 1;
        }
        Ok(())
    }

    /// Says whether the frames so far were sound, and reads no more.
    pub fn close(mut self) -> Result<(), Fault> {
        match &mut self.framing {
            Framing::Decoded(decoder) => decoder.stop(),
            _ => Ok(()),
        }
    }

    /// Fails if this is a y4m or raw file that ends inside a frame.
    pub fn check_size(&mut self) -> Result<(), Fault> {
        let uneven = self.bytes.remaining()?.filter(|bytes| bytes % self.stride() as u64 > 0);
        let Some(remaining) = uneven else { return Ok(()) };
        let place = (self.position, self.upcoming);
        let walked = self.skip(u64::MAX);
        (self.position, self.upcoming) = place;
        self.bytes.go_back(remaining)?;
        walked
    }

    /// How many frames a y4m or raw file has. Of a pipe, it waits for the first frame: so a false
    /// header causes no allocation, and one program can write several of our pipes in turn.
    pub(super) fn measure(&mut self) -> Result<Option<u64>, Fault> {
        let stride = self.stride();
        if (1..stride).contains(&self.bytes.available(stride)?) {
            return Err(self.explain(io::Error::from(io::ErrorKind::UnexpectedEof).into()));
        }
        Ok(self.bytes.remaining()?.map(|bytes| bytes / stride as u64))
    }

    /// The distance between stored frames that have no parameters.
    fn stride(&self) -> usize {
        let marker = if matches!(self.framing, Framing::Y4m) { y4m::FRAME_MARKER.len() } else { 0 };
        marker + self.storage.frame_bytes()
    }

    fn advance(&mut self, consumed: io::Result<()>) -> Result<(), Fault> {
        self.upcoming = None;
        consumed.map_err(|error| self.explain(error.into()))?;
        self.position += 1;
        Ok(())
    }

    /// Says why the bytes ended inside a frame.
    fn explain(&mut self, fault: Fault) -> Fault {
        if !matches!(&fault, Fault::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof) {
            return fault;
        }
        let (frame, format, bytes) = (self.position, self.format(), self.storage.frame_bytes());
        self.finish().err().unwrap_or(Fault::Truncated { frame, format, bytes })
    }

    fn finish(&mut self) -> Result<(), Fault> {
        match &mut self.framing {
            Framing::Decoded(decoder) => decoder.finish(),
            _ => Ok(()),
        }
    }
}
