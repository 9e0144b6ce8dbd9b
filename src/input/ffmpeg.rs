//! Runs `ffmpeg` as a child that writes frames to a pipe.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::source::{Source, widen_pipe};
use super::storage::Storage;
use super::{Fault, Levels};

/// All that y4m can carry, so that FFmpeg converts only what it must, such as RGB.
const Y4M_FORMATS: &str = "format=yuv420p|yuv422p|yuv444p|yuvj420p|yuvj422p|yuvj444p|yuv411p|gray\
    |yuv420p9le|yuv422p9le|yuv444p9le|gray9le|yuv420p10le|yuv422p10le|yuv444p10le|gray10le\
    |yuv420p12le|yuv422p12le|yuv444p12le|gray12le|yuv420p14le|yuv422p14le|yuv444p14le\
    |yuv420p16le|yuv422p16le|yuv444p16le|gray16le";

/// A damaged stream draws a complaint for each frame. The first few tell the story.
const MAX_COMPLAINTS: usize = 4;

/// Writes a child's input.
pub type Feed = Box<dyn FnOnce(&mut ChildStdin) -> Result<(), Fault> + Send>;

pub enum Input<'a> {
    EncodedFile(&'a Path),
    Encoded(Feed),
    Raw(Feed, Storage),
}

pub enum Output {
    /// Y4m, in the input's own format.
    Native,
    /// Raw frames, scaled bicubically. Levels change only where both sides state theirs.
    Converted { from: Storage, to: Storage },
}

pub struct Ffmpeg {
    child: Child,
    feeder: Option<JoinHandle<Result<(), Fault>>>,
    seconds: Receiver<Option<f64>>,
    complaints: Receiver<String>,
    /// The complaints that have been received, and how many of them have been passed on.
    heard: Vec<String>,
    told: usize,
}

impl Ffmpeg {
    /// Starts on the first video stream, and passes it on frame for frame whatever its timestamps.
    pub fn start(input: Input, output: Output) -> Result<(Self, Source), Fault> {
        let mut command = base_command();
        let feed = input.add_to(&mut command)?;
        // At a variable rate two frames may round to one timestamp, which muxers refuse.
        command.args(["-map", "0:V:0", "-fps_mode", "passthrough", "-bsf:v", "setts=ts=N"]);
        output.add_to(&mut command);
        Self::spawn(command, feed)
    }

    fn spawn(mut command: Command, feed: Option<Feed>) -> Result<(Self, Source), Fault> {
        let mut child = command.spawn().map_err(Fault::NoFfmpeg)?;
        let (frames, log) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let (feed_pipe, (tell_seconds, seconds)) = (child.stdin.take(), mpsc::channel());
        let (complain, complaints) = mpsc::channel();
        let mut ffmpeg =
            Self { child, feeder: None, seconds, complaints, heard: Vec::new(), told: 0 };
        if let Some((feed, mut pipe)) = feed.zip(feed_pipe) {
            widen_pipe(&pipe);
            ffmpeg.feeder = Some(thread::Builder::new().spawn(move || feed(&mut pipe))?);
        }
        thread::Builder::new().spawn(move || follow_log(log, &tell_seconds, &complain))?;
        widen_pipe(&frames);
        Ok((ffmpeg, Source::from_pipe(frames)))
    }

    /// The duration that the container states. FFmpeg logs it before it writes any output.
    pub fn seconds(&self) -> Option<f64> {
        self.seconds.recv_timeout(Duration::from_secs(1)).ok()?
    }

    /// The errors that it has logged since the last call, and carried on from.
    pub fn new_complaints(&mut self) -> Vec<String> {
        self.heard.extend(self.complaints.try_iter());
        self.heard[std::mem::replace(&mut self.told, self.heard.len())..].to_vec()
    }

    /// Says whether all went well. Its output must have ended.
    pub fn finish(&mut self) -> Result<(), Fault> {
        self.heard.extend(self.complaints.iter());
        let status = self.child.wait()?;
        // Matroska's demuxer takes a cut in mid-frame for the end, and only logs it.
        let cut_short = self.heard.iter().any(|line| line.contains("File ended prematurely"));
        if !status.success() || cut_short {
            self.told = self.heard.len();
            let said = self.heard.join("; ");
            return Err(Fault::Ffmpeg(if said.is_empty() { status.to_string() } else { said }));
        }
        match self.feeder.take().map(JoinHandle::join) {
            // It may stop reading once it has what it needs, as it does with an image.
            Some(Ok(Err(Fault::Io(error)))) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            Some(Ok(fed)) => fed,
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            None => Ok(()),
        }
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Input<'_> {
    fn add_to(self, command: &mut Command) -> io::Result<Option<Feed>> {
        let feed = match self {
            Self::EncodedFile(path) => return name_file(command.arg("-i"), path).map(|()| None),
            Self::Encoded(feed) => feed,
            Self::Raw(feed, storage) => {
                command.args(["-f", "rawvideo", "-pixel_format", &storage.pixel_format()]);
                command.args(["-video_size", &size(storage)]);
                feed
            }
        };
        command.args(["-i", "pipe:0"]).stdin(Stdio::piped());
        Ok(Some(feed))
    }
}

impl Output {
    fn add_to(self, command: &mut Command) {
        let Self::Converted { from, to } = self else {
            command.args(["-vf", Y4M_FORMATS, "-strict", "-1", "-f", "yuv4mpegpipe", "pipe:1"]);
            return;
        };
        let [range_in, range_out] = [from.levels.or(to.levels), to.levels.or(from.levels)]
            .map(|levels| if levels == Some(Levels::Full) { "full" } else { "limited" });
        let scale =
            format!("scale=s={}:flags=bicubic:in_range={range_in}:out_range={range_out}", size(to));
        command.args(["-vf", &scale, "-pix_fmt", &to.pixel_format(), "-f", "rawvideo", "pipe:1"]);
    }
}

fn size(storage: Storage) -> String {
    format!("{}x{}", storage.format.width(), storage.format.height())
}

fn base_command() -> Command {
    let mut command = Command::new("ffmpeg");
    // Without -xerror, a frame that fails to decode is dropped and the rest are out of step.
    command.args(["-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info", "-xerror"]);
    // A playlist must not reach the network.
    command.args(["-protocol_whitelist", "file,pipe"]);
    command.env("AV_LOG_FORCE_NOCOLOR", "1");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Adds `path` so that FFmpeg cannot take it for an option, an address or a pattern.
fn name_file(command: &mut Command, path: &Path) -> io::Result<()> {
    // An image called "a%d.png" would stand for a sequence, and no escape suits every demuxer.
    // Paths under /dev, such as /dev/stdin, name other files in the child.
    if path.as_os_str().as_encoded_bytes().contains(&b'%') || path.starts_with("/dev") {
        let standard_input = if cfg!(unix) { "file:/dev/stdin" } else { "pipe:0" };
        command.arg(standard_input).stdin(File::open(path)?);
    } else {
        command.arg([OsString::from("file:"), path.into()].into_iter().collect::<OsString>());
    }
    Ok(())
}

fn follow_log(log: ChildStderr, seconds: &Sender<Option<f64>>, complaints: &Sender<String>) {
    let mut room = MAX_COMPLAINTS;
    for line in BufReader::new(log).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        if let Some(rest) = line.strip_prefix("[info]   Duration: ") {
            let _ = seconds.send(parse_duration(rest));
        } else if let Some(complaint) = complaint_in(&line).filter(|_| room > 0) {
            room -= 1;
            let _ = complaints.send(complaint.to_owned());
        }
    }
}

/// A line with no level is not FFmpeg's own: it comes from the loader or from a wrapper script.
fn complaint_in(line: &str) -> Option<&str> {
    let after = |level| line.split_once(level).map(|(_, text)| text);
    let unlabelled = (!line.starts_with(['[', ' '])).then_some(line);
    after("[error]").or(after("[fatal]")).or(unlabelled).map(str::trim).filter(|t| !t.is_empty())
}

/// Reads the "01:30:00.25" before the first comma.
fn parse_duration(text: &str) -> Option<f64> {
    let mut fields = text.split(',').next()?.split(':');
    fields.try_fold(0.0, |total, field| Some(total * 60.0 + field.parse::<f64>().ok()?))
}
