//! Where a video comes from, and how it is to be read.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::InputError;
use super::playlist::{self, Variant};
use crate::{Colour, Format};

/// A file or a stream of video that has yet to be opened. A path converts into one.
///
/// A y4m is known by its content. If a [`raw`](Self::raw) format is given, anything else is read as
/// raw video, unless its signature or its extension is that of an encoded file. The rest is decoded
/// by the `ffprobe` and `ffmpeg` on the `PATH`.
///
/// ```
/// use vmaf::Source;
///
/// let master = Source::from("master.mxf").track(1).filter("bwdif");
/// let piped = Source::stream("the encoder", std::io::stdin());
/// ```
#[derive(Debug)]
#[must_use]
pub struct Source {
    pub(super) name: String,
    pub(super) origin: Origin,
    pub(super) raw: Option<Format>,
    pub(super) track: Option<usize>,
    pub(crate) filter: Option<String>,
    pub(crate) film_grain: bool,
    pub(crate) skip: u32,
    /// Those of the decoder that opens it, in place of one for each core.
    pub(crate) threads: Option<usize>,
    pub(crate) colour: Colour,
    /// Whether frames come with their [`Extras`](super::Extras).
    pub(crate) reads_colour: bool,
}

pub(super) enum Origin {
    Path(PathBuf),
    StandardInput,
    Stream(Box<dyn Read + Send>),
}

impl Source {
    fn new(name: String, origin: Origin) -> Self {
        Self {
            name,
            origin,
            raw: None,
            track: None,
            filter: None,
            film_grain: true,
            skip: 0,
            threads: None,
            colour: Colour::default(),
            reads_colour: false,
        }
    }

    /// Any stream of bytes. Messages call it by `name`.
    pub fn stream(name: impl Into<String>, bytes: impl Read + Send + 'static) -> Self {
        Self::new(name.into(), Origin::Stream(Box::new(bytes)))
    }

    /// The format to assume if it is raw video.
    pub fn raw(self, format: impl Into<Option<Format>>) -> Self {
        Self { raw: format.into(), ..self }
    }

    /// Its colour. What this states takes the place of the file's tags, and is never doubted.
    pub fn colour(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    /// The video track to read, counted from 0. Otherwise it is the default one, else the largest.
    pub fn track(self, track: impl Into<Option<usize>>) -> Self {
        Self { track: track.into(), ..self }
    }

    /// A chain of FFmpeg's filters to apply first, such as `yadif,crop=1920:800`.
    pub fn filter(self, filter: impl Into<String>) -> Self {
        Self { filter: Some(filter.into()).filter(|filter| !filter.is_empty()), ..self }
    }

    /// Whether the decoder adds the film grain that an AV1 stream describes. By default it does.
    pub fn film_grain(self, film_grain: bool) -> Self {
        Self { film_grain, ..self }
    }

    /// Drops the first frames. The next becomes frame 0.
    pub fn skip(self, frames: u32) -> Self {
        Self { skip: frames, ..self }
    }

    /// What messages call it: its path, as a rule.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The path that it is read from, unless it is a stream.
    pub fn path(&self) -> Option<&Path> {
        if let Origin::Path(path) = &self.origin { Some(path) } else { None }
    }

    /// The video track that was asked for.
    pub fn chosen_track(&self) -> Option<usize> {
        self.track
    }

    /// The videos that it stands for, if it is a master HLS playlist or a DASH manifest of several,
    /// and no track has been chosen. Otherwise there are none.
    pub fn variants(&self) -> Result<Vec<Self>, InputError> {
        let Some(path) = self.path().filter(|_| self.track.is_none()) else {
            return Ok(Vec::new());
        };
        let source = |Variant { path, track }| {
            let (Self { name, origin, .. }, filter) = (Self::from(path), self.filter.clone());
            Self { name, origin, filter, ..*self }.variant(track)
        };
        let variants = playlist::variants(path).map_err(|fault| fault.of(&self.name))?;
        Ok(variants.into_iter().map(source).collect())
    }

    /// One of the videos of a DASH manifest, which its name tells from the others.
    pub(crate) fn variant(mut self, track: Option<usize>) -> Self {
        self.name.extend(track.map(|track| format!("#{track}")));
        self.track(track)
    }

    pub(crate) fn is_standard_input(&self) -> bool {
        matches!(self.origin, Origin::StandardInput)
    }
}

/// A file, a named pipe, or images such as `frames/%04d.png`. The path `-` is standard input.
impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        match path.as_ref() {
            path if path.as_os_str() == "-" => {
                Self::new("standard input".into(), Origin::StandardInput)
            }
            path => Self::new(path.display().to_string(), Origin::Path(path.to_owned())),
        }
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Path(_) => "Path",
            Self::StandardInput => "StandardInput",
            Self::Stream(_) => "Stream",
        })
    }
}
