//! The ways to open a [`Video`].

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use super::detect::{HEAD, Kind};
use super::ffmpeg::{Feed, Ffmpeg, Input, Output};
use super::source::Source;
use super::storage::Storage;
use super::video::Framing;
use super::{Fault, InputError, Levels, Video, y4m};
use crate::Format;

impl Video {
    /// Opens a file or a pipe. The path `-` is standard input.
    ///
    /// A y4m is known by its content. If a `raw` format is given, anything else is read as raw
    /// video, unless its signature or its extension is that of an encoded file. The rest is decoded
    /// by the `ffmpeg` on the `PATH`.
    ///
    /// ```no_run
    /// let video = vmaf::input::Video::open("encode.mp4", None)?;
    /// println!("{}", video.format());
    /// # Ok::<(), vmaf::input::InputError>(())
    /// ```
    pub fn open(path: impl AsRef<Path>, raw: Option<Format>) -> Result<Self, InputError> {
        let (name, path, file) = match path.as_ref() {
            path if path.as_os_str() == "-" => {
                ("standard input".into(), "/dev/stdin".as_ref(), stdin())
            }
            path => (path.display().to_string(), path, File::open(path)),
        };
        let source = file.and_then(Source::from_file).map_err(Fault::from);
        source.and_then(|source| Self::detect(&name, path, source, raw)).map_err(|f| f.of(&name))
    }

    /// As [`Video::open`], for any stream of bytes. Errors call it by `name`.
    ///
    /// ```
    /// use vmaf::{Format, Layout, input::Video};
    ///
    /// let format = Format::new(2, 2, 8, Layout::Yuv420)?;
    /// let video = Video::from_reader("raw", &[16, 16, 16, 16, 128, 128][..], Some(format))?;
    /// assert_eq!(video.format(), format);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_reader(
        name: &str,
        reader: impl Read + Send + 'static,
        raw: Option<Format>,
    ) -> Result<Self, InputError> {
        Self::detect(name, name.as_ref(), Source::from_pipe(reader), raw).map_err(|f| f.of(name))
    }

    /// Has FFmpeg bring the remaining frames to `format`, with bicubic scaling. Sample values are
    /// mapped to `levels` if the video states other ones.
    ///
    /// ```no_run
    /// use vmaf::input::Video;
    ///
    /// let reference = Video::open("master.mov", None)?;
    /// let small = Video::open("540p.mp4", None)?.convert(reference.format(), reference.levels())?;
    /// # Ok::<(), vmaf::input::InputError>(())
    /// ```
    pub fn convert(self, format: Format, levels: Option<Levels>) -> Result<Self, InputError> {
        let (name, position) = (self.name.clone(), self.position);
        let to = Storage { levels, ..Storage::plain(format) };
        let mut converted = self.converted(to).map_err(|fault| fault.of(&name))?;
        converted.skip(position - converted.position)?;
        Ok(converted)
    }

    /// An encoded file is decoded anew. That is faster, and right even if its frame size changes.
    fn converted(mut self, to: Storage) -> Result<Self, Fault> {
        let (name, expected_frames) = (self.name.clone(), self.expected_frames);
        let (from, encoded_file) = (self.storage, self.encoded_file.clone());
        let (position, input) = match &encoded_file {
            Some(path) => (0, Input::EncodedFile(path)),
            None => (self.position, Input::Raw(Box::new(move |pipe| self.copy_frames(pipe)), from)),
        };
        let (ffmpeg, source) = Ffmpeg::start(input, Output::Converted { from, to })?;
        let video = Self::new(&name, source, to, Framing::Raw, Some(ffmpeg));
        Ok(Self { position, expected_frames, encoded_file, ..video })
    }

    fn detect(
        name: &str,
        path: &Path,
        mut source: Source,
        raw: Option<Format>,
    ) -> Result<Self, Fault> {
        let video = match Kind::of(&source.peek(HEAD)?, path, raw)? {
            Kind::Raw(format) => {
                Self::new(name, source, Storage::plain(format), Framing::Raw, None)
            }
            Kind::Y4m => {
                let storage = y4m::read_header(&mut source)?.storage;
                Self::new(name, source, storage, Framing::Y4m, None)
            }
            Kind::Encoded => Self::decode(name, path, source)?,
        };
        video.measured()
    }

    fn decode(name: &str, path: &Path, mut encoded: Source) -> Result<Self, Fault> {
        let encoded_file = matches!(encoded, Source::File { .. }).then(|| path.to_owned());
        let feed: Feed = Box::new(move |pipe| Ok(io::copy(&mut encoded, pipe).map(drop)?));
        let input = encoded_file.as_deref().map_or(Input::Encoded(feed), Input::EncodedFile);
        let (mut ffmpeg, mut source) = Ffmpeg::start(input, Output::Native)?;
        if source.fill_buf()?.is_empty() {
            ffmpeg.finish()?;
            return Err(Fault::Ffmpeg("it decoded no frames".into()));
        }
        let y4m::Header { mut storage, frames_per_second } = y4m::read_header(&mut source)?;
        let format = storage.format;
        // To FFmpeg, colour video is in limited range unless it says otherwise.
        storage.levels = storage.levels.or((format.planes() > 1).then_some(Levels::Limited));
        let expected_frames = ffmpeg
            .seconds()
            .zip(frames_per_second)
            .map(|(time, rate)| (time * rate).round() as u64);
        let video = Self::new(name, source, storage, Framing::Y4m, Some(ffmpeg));
        let video = Self { expected_frames, encoded_file, ..video };
        // FFmpeg 5 drops a byte from each chroma row of such y4m. Its raw output is sound.
        if video.encoded_file.is_some() && format.depth() > 8 && format.width() % 2 == 1 {
            return video.converted(storage);
        }
        Ok(video)
    }

    /// Waits for the first frame, so that a false header causes no allocation, and so that one
    /// program can write several of our pipes in turn.
    fn measured(mut self) -> Result<Self, Fault> {
        let stride = self.frame_stride();
        if (1..stride).contains(&self.source.available(stride)?) {
            return Err(self.truncation());
        }
        if let Some(bytes) = self.source.remaining()? {
            self.expected_frames = Some(bytes / stride as u64);
        }
        Ok(self)
    }
}

/// As a `File`, standard input can seek when it is redirected from one.
fn stdin() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    handle.map(File::from)
}
