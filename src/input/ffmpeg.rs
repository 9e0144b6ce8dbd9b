//! How `ffprobe` and `ffmpeg` are asked to describe and decode a video.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Cursor, PipeReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use super::Fault;
use super::bytes::Bytes;
use super::child::{Child, Feed, Log};
use super::index::{self, Cue};
use super::playlist::{Playlist, Sequence};
use super::probe::{self, Probe};
use super::storage::Storage;
use super::transport::Continuity;
use crate::memory::lock;

/// Every planar format that a picture can hold, so that FFmpeg only unpacks, and converts nothing.
const PLANAR: &str = "format=yuv420p|yuv422p|yuv444p|yuvj420p|yuvj422p|yuvj444p|yuv411p|gray|gbrp\
    |yuv420p9le|yuv422p9le|yuv444p9le|gray9le|gbrp9le\
    |yuv420p10le|yuv422p10le|yuv444p10le|gray10le|gbrp10le\
    |yuv420p12le|yuv422p12le|yuv444p12le|gray12le|gbrp12le\
    |yuv420p14le|yuv422p14le|yuv444p14le|gbrp14le\
    |yuv420p16le|yuv422p16le|yuv444p16le|gray16le|gbrp16le";

const TO_NUT: [&str; 9] =
    ["-map_metadata", "-1", "-map_chapters", "-1", "-f", "nut", "-write_index", "0", "pipe:1"];

/// The seconds that are added to copied packets' timestamps, since NUT holds no negative ones.
#[cfg(feature = "cuda")]
pub const PACKET_DELAY: f64 = 3600.0;

/// How one decoder departs from the usual: all planes of every frame, on a thread for each core.
#[derive(Default)]
pub struct Options {
    pub cue: Option<Cue>,
    pub luma_only: bool,
    pub threads: Option<usize>,
}

/// Where the encoded bytes are.
#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    Playlist(PathBuf, Playlist),
    Images(PathBuf, Sequence),
    /// What probing reads of it is kept for the decoder.
    Pipe(Arc<Mutex<Bytes>>),
}

/// All that it takes to start a decoder.
#[derive(Clone)]
pub struct Decoding {
    pub location: Location,
    /// The storage of raw video, which does not state its own.
    pub raw: Option<Storage>,
    /// The size of its packets, if it is a transport stream.
    pub transport: Option<usize>,
    /// The files that hold that stream.
    pub segments: Vec<PathBuf>,
    pub track: usize,
    pub filter: Option<String>,
    pub film_grain: bool,
    /// Those of a decoder whose options name none.
    pub threads: Option<usize>,
    /// The pixel format from which alpha is taken, if it is sent too.
    pub alpha: Option<String>,
}

impl Decoding {
    /// The first track, as it is.
    pub fn of(location: Location) -> Self {
        let (raw, transport, segments, filter, threads, alpha) = Default::default();
        Self {
            location,
            raw,
            transport,
            segments,
            track: 0,
            filter,
            film_grain: true,
            threads,
            alpha,
        }
    }

    pub fn probe(&self) -> Result<Probe, Fault> {
        let mut command = Child::command("ffprobe", Log::Errors);
        self.add_input(command.args(probe::ARGUMENTS))?;
        Probe::parse(&Child::output(command, self.replay())?)
    }

    /// What the filter makes of the first frame, since it may change any tag.
    pub fn probe_filtered(&self) -> Result<Probe, Fault> {
        let mut command = Child::command("ffmpeg", Log::Errors);
        self.add_input(command.arg("-nostdin"))?;
        command.args([
            "-filter_complex",
            &format!("{},{PLANAR}", self.chain()),
            "-an",
            "-sn",
            "-frames:v",
            "1",
        ]);
        command.args(["-c:v", "ffv1", "-f", "matroska", "pipe:1"]);
        let sample = Bytes::from_pipe(Cursor::new(Child::output(command, self.replay())?));
        let location = Location::Pipe(Arc::new(Mutex::new(sample)));
        Self { location, raw: None, ..self.clone() }.probe()
    }

    /// Lists the track's packets.
    pub fn list_packets(&self) -> Result<Vec<u8>, Fault> {
        Child::output(self.listing(&index::ARGUMENTS)?, None)
    }

    /// Starts an `ffprobe` that lists what `arguments` ask for, of the track.
    pub fn start_listing(&self, arguments: &[&str]) -> Result<(Child, PipeReader), Fault> {
        Child::spawn(self.listing(arguments)?, Log::Errors, None)
    }

    fn listing(&self, arguments: &[&str]) -> io::Result<Command> {
        let mut command = Child::command("ffprobe", Log::Errors);
        command.args(["-select_streams", &format!("V:{}", self.track)]);
        self.add_input(command.args(arguments)).map(|()| command)
    }

    /// Starts a child that writes the packets from `cue`'s key frame on as NUT, through a bitstream
    /// filter. Some earlier ones may come first.
    #[cfg(feature = "cuda")]
    pub fn copy(&self, cue: &Cue, filter: &str) -> Result<(Child, PipeReader), Fault> {
        let mut command = self.command(Some(cue));
        self.add_input(&mut command)?;
        command.args(["-map", &format!("0:V:{}", self.track), "-c", "copy", "-bsf:v", filter]);
        command.args(["-output_ts_offset", &PACKET_DELAY.to_string()]).args(TO_NUT);
        Child::spawn(command, Log::Decoding, None)
    }

    /// `ffmpeg`, up to its input. With a cue it keeps the file's timestamps, and seeks.
    fn command(&self, cue: Option<&Cue>) -> Command {
        let mut command = Child::command("ffmpeg", Log::Decoding);
        command.args(["-nostdin", "-nostats"]).args(cue.map(|_| "-copyts"));
        // A transport stream's joins would count as errors. `Continuity` tells those from losses.
        command.args(self.transport.is_none().then_some("-xerror"));
        let Some(key) = cue.and_then(Cue::key) else { return command };
        match key.byte.filter(|_| self.transport.is_some()) {
            // A seek by time would land between key frames there.
            Some(byte) => command.args(["-skip_initial_bytes", &byte.to_string()]),
            None => {
                let time = format!("{:.6}", key.time + 1e-4);
                command.args(["-noaccurate_seek", "-seek_timestamp", "1", "-ss", &time])
            }
        };
        command
    }

    /// Starts a decoder that writes two streams of NUT: each frame's first row, and each frame.
    /// Nothing states a size that changes in mid-stream, but their lengths give it away. Alpha
    /// comes before them, in two more.
    pub fn start(&self, options: &Options) -> Result<(Child, PipeReader), Fault> {
        let mut command = self.command(options.cue.as_ref());
        if !self.film_grain {
            command.args(["-export_side_data", "film_grain"]);
        }
        if self.filter.is_none() {
            command.args(["-filter_complex_threads", "1"]);
        }
        if let Some(threads) = options.threads.or(self.threads) {
            command.args(["-threads", &threads.to_string()]);
        }
        self.add_input(&mut command)?;
        let mut send = |name: &str| {
            command.args(["-map", &format!("[{name}_row]"), "-map", &format!("[{name}]")]);
            format!("split[{name}][{name}_top];[{name}_top]crop=iw:1:0:0:exact=1[{name}_row]")
        };
        let mut graph = self.chain();
        graph.extend(options.cue.as_ref().map(|cue| format!(",trim=start={:.6}", cue.start())));
        if let Some(format) = &self.alpha {
            // From grey, `alphaextract` gives each pixel the alpha of the next.
            let sound = match format.as_str() {
                "ya8" => "rgba",
                "ya16le" => "rgba64le",
                other => other,
            };
            let alpha = format!("[both]format={sound},alphaextract,{PLANAR},{}", send("alpha"));
            graph += &format!(",format={format},split[both][colour];{alpha};[colour]null");
        }
        let planes = if options.luma_only { "extractplanes=y," } else { "" };
        graph += &format!(",{PLANAR},{planes}{}", send("frame"));
        command.args(["-filter_complex", &graph]);
        command.arg("-noautoscale");
        // Every frame passes, whatever its timestamp. Muxers want each later than the last.
        command.args(["-fps_mode", "passthrough", "-enc_time_base", "1/1000000"]);
        command.args(["-bsf:v", r"setts=ts=max(PTS\,PREV_OUTPTS+1)"]);
        command.args(["-c:v", "rawvideo", "-threads", "1", "-avioflags", "direct"]);
        command.args(TO_NUT);
        Child::spawn(command, Log::Decoding, self.feed())
    }

    /// Fails if the files of a transport stream have lost packets.
    pub fn check_continuity(&self) -> Result<(), Fault> {
        let check = |size| {
            self.segments
                .iter()
                .try_for_each(|path| Continuity::new(File::open(path)?, size).check())
        };
        self.transport.map_or(Ok(()), check)
    }

    fn chain(&self) -> String {
        format!("[0:V:{}]{}", self.track, self.filter.as_deref().unwrap_or("null"))
    }

    fn replay(&self) -> Option<Feed> {
        let Location::Pipe(bytes) = self.location.clone() else { return None };
        Some(Box::new(move |pipe| Ok(lock(&bytes).replay(pipe)?)))
    }

    fn feed(&self) -> Option<Feed> {
        let (Location::Pipe(bytes), transport) = (self.location.clone(), self.transport) else {
            return None;
        };
        Some(Box::new(move |pipe| {
            match (&mut *lock(&bytes), transport) {
                (bytes, Some(size)) => io::copy(&mut Continuity::new(bytes, size), pipe)?,
                (bytes, None) => io::copy(bytes, pipe)?,
            };
            Ok(())
        }))
    }

    /// Names the input so that FFmpeg cannot take it for an option, an address or a pattern.
    fn add_input(&self, command: &mut Command) -> io::Result<()> {
        if let Some(raw) = self.raw {
            let size = format!("{}x{}", raw.format.width(), raw.format.height());
            command.args(["-f", "rawvideo", "-pixel_format", &raw.pixel_format()]);
            command.args(["-video_size", &size]);
        }
        let address = |path: &Path| ["file:".as_ref(), path.as_os_str()].into_iter().collect();
        let input: OsString = match &self.location {
            Location::Pipe(_) => "pipe:0".into(),
            // An image called "a%d.png" would stand for a sequence, and no escape suits every
            // demuxer. Paths under /dev, such as /dev/stdin, name other files in the child.
            Location::File(path) if path.starts_with("/dev") || has(path, b"%") => {
                command.stdin(File::open(path)?);
                if cfg!(unix) { "file:/dev/stdin" } else { "pipe:0" }.into()
            }
            Location::File(path) => address(path),
            Location::Playlist(path, playlist) => {
                command.args(["-f", playlist.demuxer()]);
                address(&from_its_folder(path, command))
            }
            Location::Images(pattern, sequence) => {
                command.args(["-f", "image2", "-start_number", &sequence.first.to_string()]);
                address(&from_its_folder(pattern, command))
            }
        };
        command.arg("-i").arg(input);
        Ok(())
    }
}

fn has(path: &Path, marks: &[u8]) -> bool {
    path.as_os_str().as_encoded_bytes().iter().any(|byte| marks.contains(byte))
}

/// Moves the child into a folder whose name means something in an address or a pattern.
fn from_its_folder(path: &Path, command: &mut Command) -> PathBuf {
    match path.parent().filter(|folder| has(folder, b"%?#")).zip(path.file_name()) {
        Some((folder, name)) => {
            command.current_dir(folder);
            name.into()
        }
        None => path.to_owned(),
    }
}
