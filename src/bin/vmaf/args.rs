//! The command line. It accepts every flag of libvmaf's command, under the same name.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{ArgAction, Parser, ValueEnum};
use vmaf::{Format, Layout};

use crate::presets::{AomCtc, NflxCtc};
use crate::spec::{self, FeatureSpec, FrameRange, ModelSpec};

const EXAMPLES: &str = "\
Examples:
  Score an encode. Files other than y4m and raw YUV are decoded by ffmpeg.
    vmaf -r master.y4m -d encode.mp4

  Compare a ladder, plot it, and write log.1080p.json and log.720p.json.
    vmaf -r master.mov -d 1080p.mp4 -d 720p.mp4 --plot ladder.svg --json -o log.json

  Score raw video with VMAF v1 and PSNR, and fail below 93.
    vmaf -r ref.yuv -d dis.yuv -w 1920 -h 1080 -p 420 -b 10 \\
      -m version=vmaf_v1.0.16_3d0h --feature psnr --fail_under 93

  Split a title between two machines, then join the parts.
    vmaf -r ref.y4m -d dis.y4m --frame_range :80000 --part a.part
    vmaf -r ref.y4m -d dis.y4m --frame_range 80000: --part b.part
    vmaf --merge a.part b.part -o log.xml

Exit status: 0 on success, 1 on an error, 2 on a bad command line, 3 below --fail_under.";

/// Measures how close an encode looks to its reference, with Netflix's VMAF and other metrics.
#[derive(Parser)]
#[command(
    name = "vmaf",
    override_usage = "vmaf -r <FILE> -d <FILE> [OPTIONS]\n       vmaf --merge <PART>... [OPTIONS]",
    after_help = EXAMPLES,
    rename_all = "snake_case",
    arg_required_else_help = true,
    args_override_self = true,
    infer_long_args = true,
    disable_help_flag = true
)]
pub struct Args {
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub metrics: MetricArgs,
    #[command(flatten)]
    pub frames: FrameArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub machine: MachineArgs,

    /// List the built-in models
    #[arg(long, help_heading = "Information")]
    pub list_models: bool,
    /// List the features and their options
    #[arg(long, help_heading = "Information")]
    pub list_features: bool,
    /// Print the version of libvmaf that this command stands in for
    #[arg(short, long, help_heading = "Information")]
    pub version: bool,
    /// Print this help
    #[arg(long, action = ArgAction::Help, help_heading = "Information")]
    help: (),
}

const WITHOUT_VIDEOS: [&str; 4] = ["merge", "version", "list_models", "list_features"];

#[derive(clap::Args)]
#[command(next_help_heading = "Input", rename_all = "snake_case")]
pub struct InputArgs {
    /// The original: y4m, raw YUV, or whatever ffmpeg decodes. `-` is standard input
    #[arg(short, long, value_name = "FILE", allow_hyphen_values = true)]
    #[arg(required_unless_present_any = WITHOUT_VIDEOS)]
    pub reference: Option<PathBuf>,
    /// An encode to score. Repeat it to score several in one run
    #[arg(short, long, value_name = "FILE", allow_hyphen_values = true)]
    #[arg(required_unless_present_any = WITHOUT_VIDEOS)]
    pub distorted: Vec<PathBuf>,
    /// The width of raw video
    #[arg(short, long, value_name = "PIXELS", value_parser = spec::count)]
    width: Option<u32>,
    /// The height of raw video
    #[arg(short, long, value_name = "PIXELS", value_parser = spec::count)]
    height: Option<u32>,
    /// The chroma layout of raw video
    #[arg(short, long, value_name = "LAYOUT")]
    pixel_format: Option<PixelFormat>,
    /// The depth of raw video, from 8 to 16
    #[arg(short, long, value_name = "BITS", value_parser = spec::count)]
    bitdepth: Option<u32>,
    /// Convert y4m and raw encodes to the reference's format, as is done for decoded ones
    #[arg(long)]
    pub convert: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum PixelFormat {
    #[value(name = "400")]
    Yuv400,
    #[value(name = "420")]
    Yuv420,
    #[value(name = "422")]
    Yuv422,
    #[value(name = "444")]
    Yuv444,
}

pub const RAW_FLAGS: &str = "--width, --height, --pixel_format and --bitdepth";

impl InputArgs {
    pub fn raw_format(&self) -> Result<Option<Format>> {
        let (width, height, layout, depth) =
            match (self.width, self.height, self.pixel_format, self.bitdepth) {
                (None, None, None, None) => return Ok(None),
                (Some(w), Some(h), Some(layout), Some(depth)) => (w, h, layout, depth),
                _ => bail!("raw video needs all of {RAW_FLAGS}"),
            };
        let layout = match layout {
            PixelFormat::Yuv400 => Layout::Yuv400,
            PixelFormat::Yuv420 => Layout::Yuv420,
            PixelFormat::Yuv422 => Layout::Yuv422,
            PixelFormat::Yuv444 => Layout::Yuv444,
        };
        Ok(Some(Format::new(width as usize, height as usize, depth, layout)?))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Metrics", rename_all = "snake_case")]
pub struct MetricArgs {
    /// A model: version=NAME or path=FILE, then any of :name=LABEL, :enable_transform,
    /// :disable_clip and :FEATURE.OPTION=VALUE [default: version=vmaf_v0.6.1]
    #[arg(short, long, value_name = "SPEC")]
    pub model: Vec<ModelSpec>,
    /// A further feature: NAME or NAME=OPTION=VALUE:OPTION=VALUE
    #[arg(long, value_name = "SPEC")]
    pub feature: Vec<FeatureSpec>,
    /// Compute features alone, and no model's score
    #[arg(short, long, conflicts_with = "fail_under")]
    pub no_prediction: bool,
    /// The metrics of AOMedia's common test conditions
    #[arg(long, value_name = "VERSION")]
    pub aom_ctc: Option<AomCtc>,
    /// The metrics of Netflix's common test conditions
    #[arg(long, value_name = "VERSION")]
    pub nflx_ctc: Option<NflxCtc>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Frames", rename_all = "snake_case")]
pub struct FrameArgs {
    /// Treat both videos as ending after N frames
    #[arg(long, value_name = "N", value_parser = spec::mask, allow_negative_numbers = true)]
    pub frame_cnt: Option<u32>,
    /// Drop the first N frames of the reference
    #[arg(long, value_name = "N", value_parser = spec::count)]
    pub frame_skip_ref: Option<u32>,
    /// Drop the first N frames of each encode
    #[arg(long, value_name = "N", value_parser = spec::count)]
    pub frame_skip_dist: Option<u32>,
    /// Score only every Nth frame
    #[arg(long, value_name = "N", value_parser = spec::count)]
    pub subsample: Option<u32>,
    /// Score the frames from START up to but not including END, as a whole run scores them
    #[arg(long, value_name = "START:END")]
    pub frame_range: Option<FrameRange>,
    /// Join parts into the results of a whole run
    #[arg(long, value_name = "PART", num_args = 1..)]
    #[arg(conflicts_with_all = ["InputArgs", "MetricArgs", "part", "frame_range", "subsample"])]
    #[arg(conflicts_with_all = ["frame_cnt", "frame_skip_ref", "frame_skip_dist"])]
    pub merge: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output", rename_all = "snake_case")]
pub struct OutputArgs {
    /// Write every score to a log. `-` is standard output. For several encodes, give one for
    /// each, or one to which their names are added
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Write the log as XML, which is the default
    #[arg(long, overrides_with_all = ["json", "csv", "sub"])]
    pub xml: bool,
    /// Write the log as JSON
    #[arg(long, overrides_with_all = ["csv", "sub"])]
    pub json: bool,
    /// Write the log as CSV
    #[arg(long, overrides_with = "sub")]
    pub csv: bool,
    /// Write the log as subtitles
    #[arg(long)]
    pub sub: bool,
    /// Log scores in full, or with this many decimals, and not with six
    #[arg(long, value_name = "DECIMALS", num_args = 0..=1, default_missing_value = "full")]
    #[arg(value_parser = precision)]
    pub precision: Option<vmaf::Precision>,
    /// Draw the score of each frame, with a line for each encode
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
    /// Save the scores for --merge. Several encodes are handled as for --output
    #[arg(long, value_name = "FILE")]
    pub part: Vec<PathBuf>,
    /// Exit with status 3 if a model's mean is below SCORE
    #[arg(long, value_name = "SCORE", value_parser = spec::finite)]
    pub fail_under: Option<f64>,
    /// Show no progress, and only each model's mean. With a log, not even that
    #[arg(short, long)]
    pub quiet: bool,
}

fn precision(text: &str) -> Result<vmaf::Precision, &'static str> {
    match (text, text.parse()) {
        ("full" | "max", _) => Ok(vmaf::Precision::Full),
        (_, Ok(decimals @ 0..=17)) => Ok(vmaf::Precision::Decimals(decimals)),
        _ => Err("expected `full`, or 0 to 17"),
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Hardware", rename_all = "snake_case")]
pub struct MachineArgs {
    /// Where to compute. `auto` takes the GPU for work that is long enough to repay its start
    #[arg(long, value_name = "NAME", env = "VMAF_BACKEND", default_value = "auto")]
    #[arg(hide_env_values = true)]
    pub backend: Backend,
    /// The number of scoring threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = spec::count)]
    pub threads: Option<u32>,
    /// Instruction sets to leave unused, as libvmaf's bits: 16 is AVX-512, 48 all but AVX2, -1 all
    #[arg(short, long, value_name = "BITS", value_parser = spec::mask, default_value = "0")]
    #[arg(allow_negative_numbers = true, hide_default_value = true)]
    pub cpumask: u32,
    /// Anything but 0 leaves the GPU unused
    #[arg(long, value_name = "BITS", value_parser = spec::mask, default_value = "0")]
    #[arg(allow_negative_numbers = true, hide_default_value = true)]
    pub gpumask: u32,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Backend {
    // An empty VMAF_BACKEND counts as unset.
    #[value(alias = "")]
    Auto,
    Cpu,
    Cuda,
}
