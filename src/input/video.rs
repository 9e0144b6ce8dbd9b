//! One video, read frame by frame in one format.

use std::fmt;
use std::io::Read;
use std::path::Path;

use super::{Clip, Fault, InputError, Reader, Source};
use crate::picture::Channels;
use crate::{Colour, Conversion, Converter, Format, Isa, Levels, Matrix, Picture};

/// A video that is read from start to end, straight into the caller's pictures.
///
/// Every frame has the first one's size, and RGB becomes YUV by BT.601.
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
    clip: Clip,
    reader: Reader,
    format: Format,
    /// The latest conversion, and the picture that it reads.
    staging: Option<(Converter, Picture)>,
}

impl Video {
    /// Opens a file or a pipe, as a [`Source`] with this `raw` format.
    pub fn open(path: impl AsRef<Path>, raw: Option<Format>) -> Result<Self, InputError> {
        Self::from_source(Source::from(path).raw(raw))
    }

    /// As [`Video::open`], for any stream of bytes. Errors call it by `name`.
    pub fn from_reader(
        name: &str,
        reader: impl Read + Send + 'static,
        raw: Option<Format>,
    ) -> Result<Self, InputError> {
        Self::from_source(Source::stream(name, reader).raw(raw))
    }

    /// Opens a source, with its track, filter and other settings.
    pub fn from_source(source: Source) -> Result<Self, InputError> {
        let (clip, reader) = Clip::open(source)?;
        let (stored, skip) = (clip.facts.format.colour(), clip.skip);
        let colour = match stored.matrix {
            Some(Matrix::Rgb) => {
                Colour { matrix: Some(Matrix::Bt601), levels: Some(Levels::Limited), ..stored }
            }
            _ => Colour { levels: clip.facts.levels(), ..stored },
        };
        let format = clip.facts.format.with_colour(colour);
        let mut video = Self { clip, reader, format, staging: None };
        video.skip(skip).map(|()| video)
    }

    /// Brings the remaining frames to the size, depth and layout of `format`. Sample values are
    /// mapped to `levels` if the video states other ones.
    pub fn convert(self, format: Format, levels: Option<Levels>) -> Result<Self, InputError> {
        let colour = Colour { levels: levels.or(self.levels()), ..self.format.colour() };
        Ok(Self { format: format.with_colour(colour), ..self })
    }

    /// What messages call it: its path, as a rule.
    pub fn name(&self) -> &str {
        &self.clip.facts.name
    }

    /// The size, depth and layout of its pictures. 4:1:1 is read as 4:2:2, and alpha is left out.
    pub fn format(&self) -> Format {
        self.format.without_colour()
    }

    /// What it states of its pictures' colour.
    pub fn colour(&self) -> Colour {
        self.format.colour()
    }

    /// Its levels, if it states them.
    pub fn levels(&self) -> Option<Levels> {
        self.colour().levels
    }

    /// Whether its frames come from FFmpeg.
    pub fn is_decoded(&self) -> bool {
        self.clip.facts.codec.is_some()
    }

    /// Whether [`Video::skip`] can pass over frames without reading them.
    pub fn can_seek(&self) -> bool {
        self.reader.can_seek()
    }

    /// The index of the next frame.
    pub fn position(&self) -> u64 {
        self.reader.position()
    }

    /// About how many frames it has in all, from the file's size or the container's duration.
    pub fn expected_frames(&self) -> Option<u64> {
        self.clip.facts.frames
    }

    /// The harmless errors that FFmpeg has reported since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.reader.take_warnings()
    }

    /// Fails now if this is a y4m or raw file that ends inside a frame, as most raw files do when
    /// their format is misstated. Other videos show a truncation only when it is reached.
    pub fn check_size(&mut self) -> Result<(), InputError> {
        self.reader.check_size().map_err(|fault| fault.of(self.name()))
    }

    /// Reads the next frame into `picture`, or returns `false` at the end.
    ///
    /// `picture` may be deeper than the video. Samples are then shifted up. If it has clones, they
    /// keep their samples, and it gets new memory.
    pub fn read(&mut self, picture: &mut Picture) -> Result<bool, InputError> {
        self.read_channels(picture, Channels::ALL).map_err(|fault| fault.of(self.name()))
    }

    /// As [`Video::read`], but does not write the picture's chroma. From a file, that is faster.
    pub fn read_luma(&mut self, picture: &mut Picture) -> Result<bool, InputError> {
        self.read_channels(picture, Channels::LUMA).map_err(|fault| fault.of(self.name()))
    }

    /// Passes over `frames` frames, or as many as are left.
    pub fn skip(&mut self, frames: u64) -> Result<(), InputError> {
        self.reader.skip(frames).map_err(|fault| fault.of(self.name()))
    }

    fn read_channels(&mut self, picture: &mut Picture, channels: Channels) -> Result<bool, Fault> {
        let shape = |format: Format| (format.width(), format.height(), format.layout());
        let to = picture.format();
        if shape(to) != shape(self.format) || to.depth() < self.format.depth() {
            return Err(Fault::WrongPicture(to));
        }
        let Some(header) = self.reader.peek()? else { return Ok(false) };
        if picture.is_shared() {
            *picture = Picture::new(to)?;
        }
        let stored = Colour { levels: self.clip.facts.levels(), ..header.format.colour() };
        let conversion =
            Conversion::new(header.format.with_colour(stored), to.with_colour(self.colour()));
        if conversion.is_identity() {
            return self.reader.read(picture, channels.planes(to).end).map(|()| true);
        }
        let (converter, stored) = match self.staging.take() {
            Some(known) if known.0.conversion() == conversion => self.staging.insert(known),
            _ => {
                let converter = Converter::new(conversion, Isa::best())?;
                self.staging.insert((converter, Picture::new(header.format)?))
            }
        };
        self.reader.read(stored, header.format.planes())?;
        converter.convert_channels(stored.view(), picture, channels)?;
        Ok(true)
    }
}

impl fmt::Debug for Video {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Video({:?}, {}, at frame {})", self.name(), self.format(), self.position())
    }
}
