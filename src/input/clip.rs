//! Opens a source: finds out what it is, and how to read it again.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::bytes::Bytes;
use super::decoder::Decoder;
use super::detect::{FILE_HEAD, Kind, PIPE_HEAD};
use super::facts::Facts;
use super::ffmpeg::{Decoding, Location, Options};
use super::playlist::Sequence;
use super::probe::no_such_track;
use super::reader::{Framing, Reader};
use super::source::{Origin, Source};
use super::storage::Storage;
use super::{Fault, InputError, transport, y4m};
use crate::{Format, Levels};

/// A source that has been opened.
pub(crate) struct Clip {
    pub facts: Facts,
    /// How many frames come before the one that counts as frame 0.
    pub skip: u64,
    /// The time of the very first frame.
    pub first_time: f64,
    access: Access,
}

/// The way to a further reader.
enum Access {
    Stored(PathBuf, Option<Format>),
    Decoded(Decoding),
    /// A pipe gives its frames once.
    Spent,
}

impl Clip {
    /// Also gives a reader, which stands at the very first frame.
    pub fn open(source: Source) -> Result<(Self, Reader), InputError> {
        let (name, skip) = (source.name.clone(), source.skip.into());
        let given_colour = source.colour;
        let (facts, access, reader) = open(source).map_err(|fault| fault.of(&name))?;
        let facts = Facts { given_colour, ..facts };
        Ok((Self { facts, skip, first_time: reader.time().unwrap_or(0.0), access }, reader))
    }

    pub fn can_reopen(&self) -> bool {
        !matches!(self.access, Access::Spent)
    }

    /// Whether a reader gets to any frame without decoding those before it.
    pub fn can_seek(&self) -> bool {
        matches!(self.access, Access::Stored(..))
    }

    /// The file that holds all of it.
    pub fn path(&self) -> Option<&Path> {
        match &self.access {
            Access::Stored(path, _)
            | Access::Decoded(Decoding { location: Location::File(path), .. }) => Some(path),
            _ => None,
        }
    }

    /// The size of its file, over the number of its frames.
    pub fn bits_a_frame(&self) -> Option<f64> {
        Some(8.0 * self.path()?.metadata().ok()?.len() as f64 / self.facts.frames?.max(1) as f64)
    }

    pub(super) fn decoding(&self) -> Option<&Decoding> {
        if let Access::Decoded(decoding) = &self.access { Some(decoding) } else { None }
    }

    /// A further reader of a y4m or raw file, at its very first frame.
    pub(super) fn reopen_stored(&self) -> Result<Reader, Fault> {
        let Access::Stored(path, raw) = &self.access else {
            return Err(Fault::Io(io::ErrorKind::NotSeekable.into()));
        };
        Ok(open_stored(Bytes::from_file(File::open(path)?)?, *raw, "")?.1)
    }
}

fn open(source: Source) -> Result<(Facts, Access, Reader), Fault> {
    let Source { name, origin, raw, track, filter, film_grain, threads, reads_colour, .. } = source;
    let decode = |decoding| decode(decoding, track, reads_colour, &name);
    let decoding = |location| Decoding {
        track: track.unwrap_or(0),
        filter: filter.clone(),
        film_grain,
        threads,
        ..Decoding::of(location)
    };
    let (path, mut bytes) = match origin {
        Origin::Stream(stream) => (PathBuf::from(&name), Bytes::from_pipe(stream)),
        Origin::StandardInput => ("/dev/stdin".into(), Bytes::from_file(standard_input()?)?),
        Origin::Path(path) => match File::open(&path) {
            Ok(file) => (path, Bytes::from_file(file)?),
            Err(error) => {
                let sequence = Sequence::find(&path).unwrap_or(Err(error.into()))?;
                return decode(decoding(Location::Images(path, sequence)));
            }
        },
    };
    let is_file = matches!(bytes, Bytes::File { .. });
    let kind = Kind::of(&bytes.peek(if is_file { FILE_HEAD } else { PIPE_HEAD })?, &path, raw)?;
    let needs_ffmpeg = filter.is_some() || reads_colour && y4m::has_alpha(&bytes.peek(FILE_HEAD)?);
    let raw = if let Kind::Raw(format) = kind { Some(format) } else { None };
    match kind {
        Kind::Y4m | Kind::Raw(_) if !needs_ffmpeg => {
            if let Some(track @ 1..) = track {
                return Err(no_such_track(track, 1));
            }
            let (facts, reader) = open_stored(bytes, raw, &name)?;
            // Opening a descriptor again may share its place in the file.
            let can_reopen = is_file && !path.starts_with("/dev");
            Ok((facts, if can_reopen { Access::Stored(path, raw) } else { Access::Spent }, reader))
        }
        Kind::Playlist(playlist) => {
            let segments = playlist.check(&path)?;
            let transport = segments.first().map(|first| head_of(first)).transpose()?;
            let transport = transport.and_then(|head| transport::packet_size(&head));
            let location = Location::Playlist(path, playlist);
            decode(Decoding { transport, segments, ..decoding(location) })
        }
        _ => {
            let transport = transport::packet_size(&bytes.peek(transport::HEAD)?);
            let (location, segments) = match is_file {
                true => (Location::File(path.clone()), vec![path]),
                false => (Location::Pipe(Arc::new(Mutex::new(bytes))), Vec::new()),
            };
            let (raw, transport) = (raw.map(Storage::plain), transport.filter(|_| raw.is_none()));
            decode(Decoding { raw, transport, segments, ..decoding(location) })
        }
    }
}

/// Reads y4m, or raw video of the format `raw`.
fn open_stored(
    mut bytes: Bytes,
    raw: Option<Format>,
    name: &str,
) -> Result<(Facts, Reader), Fault> {
    let (mut facts, mut reader) = match raw {
        Some(format) => {
            (Facts::new(name, format), Reader::new(bytes, Framing::Raw, Storage::plain(format)))
        }
        None => {
            let y4m::Header { storage, rate, pixel_aspect, is_interlaced } =
                y4m::read_header(&mut bytes)?;
            let (pixel_aspect, facts) =
                (pixel_aspect.unwrap_or(1.0), Facts::new(name, storage.format));
            (
                Facts { rate, pixel_aspect, is_interlaced, ..facts },
                Reader::new(bytes, Framing::Y4m, storage),
            )
        }
    };
    facts.frames = reader.measure()?;
    Ok((facts, reader))
}

fn decode(
    mut decoding: Decoding,
    track: Option<usize>,
    reads_colour: bool,
    name: &str,
) -> Result<(Facts, Access, Reader), Fault> {
    let is_pipe = matches!(decoding.location, Location::Pipe(_));
    // Each program takes a tenth of a second to start, and most files have one track.
    let early = (!is_pipe).then(|| Decoder::start(&decoding, Options::default())).transpose()?;
    let probe = decoding.probe()?;
    let container = probe.format.format_name.as_str();
    match &decoding.location {
        Location::Playlist(..) => {}
        _ if ["hls", "dash", "concat", "imf"].contains(&container) => {
            return Err(Fault::Unsuitable(format!("it is a playlist ({container}) in disguise")));
        }
        _ => {}
    }
    let track = probe.choose(track)?;
    if decoding.filter.is_none() {
        probe.check_dolby_vision(track)?;
    }
    decoding.alpha = probe.streams[track].alpha_format().filter(|_| reads_colour);
    let early = early.filter(|_| track == decoding.track && decoding.alpha.is_none());
    decoding.track = track;
    let filtered = decoding.filter.is_some().then(|| decoding.probe_filtered()).transpose()?;
    let mut reader =
        Reader::decoded(early.map_or_else(|| Decoder::start(&decoding, Options::default()), Ok)?)?;

    let mut facts = probe.facts(track, name, reader.format());
    if let Some(filtered) = filtered.filter(|probe| !probe.streams.is_empty()) {
        let Facts { format, pixel_aspect, is_interlaced, .. } =
            filtered.facts(0, name, reader.format());
        facts = Facts { format, pixel_aspect, is_interlaced, frames: None, ..facts };
    }
    if let Location::Images(_, sequence) = &decoding.location {
        facts.frames = Some(sequence.count);
    }
    if decoding.raw.is_some() || container.starts_with("image2") {
        // FFmpeg makes one up.
        facts.rate = None;
    }
    facts.has_alpha = decoding.alpha.is_some();
    facts.has_full_chroma =
        reads_colour && facts.is_still() && facts.format.layout().chroma_shift() != (0, 0);
    reader.place(&facts, 0)?;
    Ok((facts, if is_pipe { Access::Spent } else { Access::Decoded(decoding) }, reader))
}

impl Facts {
    /// Its range. To FFmpeg, colour video is in limited range unless it says otherwise.
    pub fn levels(&self) -> Option<Levels> {
        let is_implied = self.codec.is_some() && self.format.planes() > 1;
        self.format.colour().levels.or(is_implied.then_some(Levels::Limited))
    }
}

fn head_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(transport::HEAD as u64).read_to_end(&mut head).map(|_| head)
}

/// As a `File`, standard input can seek when it is redirected from one.
fn standard_input() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    handle.map(File::from)
}
