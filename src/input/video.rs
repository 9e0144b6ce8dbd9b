//! An open video, read frame by frame.

use std::fmt;
use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;

use super::ffmpeg::Ffmpeg;
use super::source::Source;
use super::storage::Storage;
use super::{Fault, InputError, Levels, y4m};
use crate::{Format, Picture};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Framing {
    Raw,
    Y4m,
}

/// A video that is read from start to end, straight into the caller's pictures.
///
/// ```
/// let y4m: &[u8] = b"YUV4MPEG2 W1 H1 Cmono\nFRAME\naFRAME\nb";
/// let mut video = vmaf::input::Video::from_reader("dots", y4m, None)?;
/// assert_eq!((video.name(), video.format().width()), ("dots", 1));
/// video.skip(10)?;
/// assert_eq!(video.position(), 2);
/// # Ok::<(), vmaf::input::InputError>(())
/// ```
pub struct Video {
    pub(super) name: String,
    pub(super) source: Source,
    pub(super) storage: Storage,
    pub(super) framing: Framing,
    pub(super) ffmpeg: Option<Ffmpeg>,
    /// What `ffmpeg` decodes, if it can be opened again.
    pub(super) encoded_file: Option<PathBuf>,
    pub(super) position: u64,
    pub(super) expected_frames: Option<u64>,
    /// Holds a plane that cannot be read in place.
    pub(super) spare: Vec<u8>,
}

impl Video {
    pub(super) fn new(
        name: &str,
        source: Source,
        storage: Storage,
        framing: Framing,
        ffmpeg: Option<Ffmpeg>,
    ) -> Self {
        let (name, spare) = (name.to_owned(), Vec::new());
        Self {
            name,
            source,
            storage,
            framing,
            ffmpeg,
            encoded_file: None,
            position: 0,
            expected_frames: None,
            spare,
        }
    }

    /// What messages call it: its path, as a rule.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The format of its pictures. 4:1:1 is read as 4:2:2, and alpha is left out.
    pub fn format(&self) -> Format {
        self.storage.format
    }

    /// Its levels, if it states them.
    pub fn levels(&self) -> Option<Levels> {
        self.storage.levels
    }

    /// Whether its frames come from FFmpeg.
    pub fn is_decoded(&self) -> bool {
        self.ffmpeg.is_some()
    }

    /// Whether [`Video::skip`] can pass over frames without reading them.
    pub fn can_seek(&self) -> bool {
        matches!(self.source, Source::File { .. })
    }

    /// The index of the next frame.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// About how many frames it has in all, from the file's size or the container's duration.
    pub fn expected_frames(&self) -> Option<u64> {
        self.expected_frames
    }

    /// The errors that FFmpeg has reported, and carried on from, since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.ffmpeg.as_mut().map(Ffmpeg::new_complaints).unwrap_or_default()
    }

    /// Fails now if this is a y4m or raw file that ends inside a frame, as most raw files do when
    /// their format is misstated. Other videos show a truncation only when it is reached.
    pub fn check_size(&mut self) -> Result<(), InputError> {
        let remaining = self.named(|video| Ok(video.source.remaining()?))?;
        let Some(bytes) = remaining.filter(|bytes| bytes % self.frame_stride() as u64 > 0) else {
            return Ok(());
        };
        let position = self.position;
        let walked = self.skip(u64::MAX);
        self.position = position;
        self.named(|video| Ok(video.source.go_back(bytes)?)).and(walked)
    }

    /// Reads the next frame into `picture`, or returns `false` at the end.
    ///
    /// `picture` may be deeper than the video. Samples are then shifted up.
    pub fn read(&mut self, picture: &mut Picture) -> Result<bool, InputError> {
        self.read_planes(picture, 3)
    }

    /// As [`Video::read`], but leaves the picture's chroma as it is. From a file, that is faster.
    pub fn read_luma(&mut self, picture: &mut Picture) -> Result<bool, InputError> {
        self.read_planes(picture, 1)
    }

    /// Passes over `frames` frames, or as many as are left.
    pub fn skip(&mut self, frames: u64) -> Result<(), InputError> {
        let (end, bytes) =
            (self.position.saturating_add(frames), self.storage.frame_bytes() as u64);
        self.named(|video| {
            if let (Framing::Raw, Some(left)) = (video.framing, video.source.remaining()?) {
                let whole = frames.min(left / bytes);
                video.source.pass(whole * bytes)?;
                video.position += whole;
            }
            // A y4m frame may have parameters, so only its header says where the next one starts.
            while video.position < end && video.next_frame(|video| video.source.pass(bytes))? {}
            Ok(())
        })
    }

    /// Writes the remaining frames as raw video.
    pub(super) fn copy_frames(&mut self, output: &mut impl Write) -> Result<(), Fault> {
        let mut frame = vec![0; self.storage.frame_bytes()];
        while self.next_frame(|video| video.source.read_exact(&mut frame))? {
            output.write_all(&frame)?;
        }
        Ok(())
    }

    /// The distance between frames that have no parameters.
    pub(super) fn frame_stride(&self) -> usize {
        let marker = if self.framing == Framing::Y4m { y4m::FRAME_MARKER.len() } else { 0 };
        marker + self.storage.frame_bytes()
    }

    /// Why the stream ended inside the current frame.
    pub(super) fn truncation(&mut self) -> Fault {
        let (frame, format, bytes) = (self.position, self.format(), self.storage.frame_bytes());
        self.finish().err().unwrap_or(Fault::Truncated { frame, format, bytes })
    }

    fn read_planes(&mut self, picture: &mut Picture, planes: usize) -> Result<bool, InputError> {
        let shape = |format: Format| (format.width(), format.height(), format.layout());
        let format = picture.format();
        if shape(format) != shape(self.format()) || format.depth() < self.format().depth() {
            return Err(Fault::WrongPicture(format).of(&self.name));
        }
        let read = |video: &mut Self| {
            video.storage.read(&mut video.source, picture, planes, &mut video.spare)
        };
        self.named(|video| video.next_frame(read))
    }

    /// Finds the next frame, if there is one, and has `consume` take its samples.
    fn next_frame(
        &mut self,
        consume: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> Result<bool, Fault> {
        if self.source.fill_buf()?.is_empty() {
            return self.finish().map(|()| false);
        }
        let marked = match self.framing {
            Framing::Raw => Ok(true),
            Framing::Y4m => y4m::read_frame_header(&mut self.source),
        };
        if let Ok(false) = marked {
            return Err(Fault::LostFraming(self.position));
        }
        marked.and_then(|_| consume(self)).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => self.truncation(),
            _ => error.into(),
        })?;
        self.position += 1;
        Ok(true)
    }

    fn finish(&mut self) -> Result<(), Fault> {
        self.ffmpeg.as_mut().map_or(Ok(()), Ffmpeg::finish)
    }

    fn named<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, InputError> {
        work(self).map_err(|fault| fault.of(&self.name))
    }
}

impl fmt::Debug for Video {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Video({:?}, {}, at frame {})", self.name, self.format(), self.position)
    }
}
