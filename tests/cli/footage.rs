//! Moving footage, which FFmpeg edits and encodes as users' tools do.

use serde_json::Value;
use vmaf::Layout;

use crate::folder::*;
use crate::support::clip::{Clip, Content};

pub const LENGTH: usize = 48;
/// Encodes with loss, and at once.
pub const X264: &str = "-c:v libx264 -preset ultrafast -crf 24";
pub const BT709: &str = "-colorspace bt709 -color_primaries bt709 -color_trc bt709";

impl Folder {
    /// Holds `ref.y4m`: 256x144, at 30 frames a second.
    pub fn with_footage() -> Self {
        let folder = Self::new();
        let clip = Clip::new(Content::Natural, 256, 144, 8, Layout::Yuv420);
        folder.write("ref.y4m", y4m(clip, 0, LENGTH, "F30:1"));
        folder
    }

    #[track_caller]
    pub fn ffmpeg(&self, line: &str) {
        let mut command = std::process::Command::new("ffmpeg");
        command.args(["-nostdin", "-y", "-v", "error"]).args(line.split_whitespace());
        let status = command.current_dir(self.path("")).status().expect("these tests need ffmpeg");
        assert!(status.success(), "ffmpeg {line}");
    }

    /// The scores of two videos, each as `FILE FILTERS`, that FFmpeg prepares and that are then
    /// paired frame for frame.
    pub fn prepared(&self, videos: [&str; 2], flags: &str) -> Value {
        for (video, name) in videos.into_iter().zip(["a.y4m", "b.y4m"]) {
            let (file, filters) = video.split_once(' ').unwrap_or((video, "null"));
            self.ffmpeg(&format!(
                "-i {file} -vf {filters} -fps_mode passthrough -strict -1 {name}"
            ));
        }
        self.log(&format!("-r a.y4m -d b.y4m --align none {flags}"))
    }

    /// Runs a command line that must give the pooled scores of those `videos`, bit for bit.
    #[track_caller]
    pub fn scores_as(&self, line: &str, videos: [&str; 2]) -> Outcome {
        let outcome = Outcome::of(&mut self.logging(line), &[]);
        assert_eq!(
            outcome.log()["pooled_metrics"],
            self.prepared(videos, "")["pooled_metrics"],
            "{line}"
        );
        outcome
    }
}
