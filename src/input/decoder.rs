//! The frames that a running FFmpeg writes.

use std::thread::{self, JoinHandle};

use super::Fault;
use super::bytes::Bytes;
use super::child::Child;
use super::ffmpeg::{Decoding, Options};
use super::index::Cue;
use super::nut::Nut;
use super::storage::Storage;
use crate::Picture;

pub struct Decoder {
    pub child: Child,
    nut: Nut,
    cue: Option<Cue>,
    sends_alpha: bool,
    /// That of the latest frame.
    pub alpha: Option<Picture>,
    /// Searches a transport stream's files for lost packets.
    continuity: Option<JoinHandle<Result<(), Fault>>>,
}

impl Decoder {
    /// Also gives the pipe that the other methods read.
    pub fn start(decoding: &Decoding, options: Options) -> Result<(Self, Bytes), Fault> {
        let (child, output) = decoding.start(&options)?;
        let search = |_| {
            let decoding = decoding.clone();
            thread::Builder::new().spawn(move || decoding.check_continuity())
        };
        // A file that has an index has been searched.
        let continuity =
            decoding.transport.filter(|_| options.cue.is_none()).map(search).transpose()?;
        let (nut, sends_alpha) = (Nut::default(), decoding.alpha.is_some());
        let decoder = Self { child, nut, cue: options.cue, sends_alpha, alpha: None, continuity };
        Ok((decoder, Bytes::from_pipe(output)))
    }

    /// Reads up to the next frame's samples, and gives their storage and their time in seconds.
    pub fn next(&mut self, pipe: &mut Bytes) -> Result<Option<(Storage, f64)>, Fault> {
        self.child.check()?;
        if self.sends_alpha {
            let Some((storage, _)) = self.next_of(0, pipe)? else { return Ok(None) };
            let alpha = self.alpha.insert(Picture::new(storage.format)?);
            storage.read(pipe, alpha, 1, &mut Vec::new())?;
        }
        let first_stream = if self.sends_alpha { 2 } else { 0 };
        let Some((storage, time)) = self.next_of(first_stream, pipe)? else { return Ok(None) };
        Ok(Some((storage, self.cue.as_mut().map_or(Ok(time), |cue| cue.advance(time))?)))
    }

    /// The same for the picture whose first row is in the stream `first`, by the file's own clock.
    fn next_of(&mut self, first: usize, pipe: &mut Bytes) -> Result<Option<(Storage, f64)>, Fault> {
        let Some(row) = self.nut.next(pipe)? else { return Ok(None) };
        pipe.pass(row.stored as u64)?;
        let Some(frame) = self.nut.next(pipe)? else { return Ok(None) };
        let [row_bytes, frame_bytes] = [&row, &frame].map(|p| p.prefix.len() + p.stored);
        let stream = &self.nut.streams[frame.stream];
        let storage = Storage::from_fourcc(stream.fourcc)
            .and_then(|storage| storage.with_sizes(row_bytes, frame_bytes))
            .filter(|_| (row.stream, frame.stream) == (first, first + 1))
            .ok_or_else(|| Fault::Unsuitable("its frames are beyond the limits of size".into()))?;
        if !frame.prefix.is_empty() {
            pipe.unread(frame.prefix)?;
        }
        Ok(Some((storage, stream.seconds(frame.pts))))
    }

    /// Says whether all went well, once the pipe has ended.
    pub fn finish(&mut self) -> Result<(), Fault> {
        self.child.finish()?;
        self.cue.as_ref().map_or(Ok(()), Cue::end)?;
        self.await_continuity()
    }

    /// Says whether all has gone well so far, and decodes no more.
    pub fn stop(&mut self) -> Result<(), Fault> {
        self.child.stop()?;
        self.await_continuity()
    }

    fn await_continuity(&mut self) -> Result<(), Fault> {
        let searched = self.continuity.take().map_or(Ok(Ok(())), JoinHandle::join);
        searched.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
