//! A temporary folder with clips in it, in which the command runs.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use vmaf::Layout;

use crate::support::clip::{Clip, Content};

pub const FRAMES: usize = 12;
/// The arguments that score the pair in every folder.
pub const PAIR: &str = "-r ref.y4m -d dis.y4m";
pub const RAW: &str = "-w 64 -h 48 -p 420 -b 8";

pub fn clip() -> Clip {
    Clip::new(Content::Natural, 64, 48, 8, Layout::Yuv420)
}

/// A frame of the reference (side 0) or the encode (side 1), as files hold it.
pub fn frame(clip: Clip, side: usize, index: usize) -> Vec<u8> {
    let (format, mut bytes) = (clip.format, Vec::new());
    for plane in 0..format.planes() {
        let (across, down) = if plane == 0 { (0, 0) } else { format.layout().chroma_shift() };
        for y in 0..format.height().div_ceil(1 << down) {
            for x in 0..format.width().div_ceil(1 << across) {
                let sample = clip.samples(index, plane, x, y)[side].to_le_bytes();
                bytes.extend(&sample[..format.sample_bytes()]);
            }
        }
    }
    bytes
}

pub fn raw(clip: Clip, side: usize, frames: usize) -> Vec<u8> {
    (0..frames).flat_map(|index| frame(clip, side, index)).collect()
}

pub fn y4m(clip: Clip, side: usize, frames: usize, tags: &str) -> Vec<u8> {
    let (width, height) = (clip.format.width(), clip.format.height());
    let frames = (0..frames).flat_map(|index| [b"FRAME\n".to_vec(), frame(clip, side, index)]);
    format!("YUV4MPEG2 W{width} H{height} {tags}\n").bytes().chain(frames.flatten()).collect()
}

pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// Holds `ref.y4m` and `dis.y4m`.
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write_pair(clip(), FRAMES, "F25:1");
        folder
    }

    pub fn write_pair(&self, clip: Clip, frames: usize, tags: &str) {
        self.write("ref.y4m", y4m(clip, 0, frames, tags));
        self.write("dis.y4m", y4m(clip, 1, frames, tags));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// The command with the words of `line` as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vmaf"));
        command.args(line.split_whitespace()).current_dir(&self.0).env_remove("VMAF_BACKEND");
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line), &[])
    }

    /// The full-precision log of a run that must succeed.
    pub fn log(&self, line: &str) -> Value {
        Outcome::of(&mut self.logging(line), &[]).log()
    }

    /// The summary of a run that must succeed.
    #[track_caller]
    pub fn summary(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --summary -")).succeeds().stdout).unwrap()
    }

    pub fn logging(&self, line: &str) -> Command {
        self.command(&format!("{line} --json --precision -o -"))
    }
}

impl Outcome {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.to_vec());
        std::thread::spawn(move || pipe.write_all(&stdin));
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self
    }

    /// It failed with a message that has each of `words`, and printed no score.
    #[track_caller]
    pub fn fails(&self, words: &[&str]) {
        assert!(matches!(self.status, Some(1 | 2)) && self.stdout.is_empty(), "{self:#?}");
        self.says(words);
    }

    #[track_caller]
    pub fn says(&self, words: &[&str]) -> &Self {
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{words:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn log(&self) -> Value {
        parse_log(&self.succeeds().stdout)
    }
}

/// A JSON log, less its speed, which differs from run to run.
pub fn parse_log(text: &str) -> Value {
    let mut log: Value = serde_json::from_str(text).unwrap();
    log.as_object_mut().unwrap().remove("fps").unwrap();
    log
}

pub fn frame_count(log: &Value) -> usize {
    log["frames"].as_array().unwrap().len()
}

pub fn mean(log: &Value, metric: &str) -> f64 {
    log["pooled_metrics"][metric]["mean"].as_f64().unwrap_or_else(|| panic!("no {metric}"))
}
