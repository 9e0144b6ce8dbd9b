//! The command line. It accepts every flag of libvmaf's command, under the same name.

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use crate::{Backend, Decoder, FeatureSpec, Format, Gate, Layout, LogFormat, ModelSpec};
use crate::{Pick, Precision, Preset, Results, Scale};
use anyhow::{Result, bail};
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{ArgAction, CommandFactory, FromArgMatches, Parser, ValueEnum};
use clap_complete::Shell;

use super::sides::SideArgs;
use super::values;

const EXAMPLES: &str = "\
Examples:
  Score an encode. Files other than y4m and raw YUV are decoded by ffmpeg.
    vmaf -r master.y4m -d encode.mp4

  Compare a ladder, plot it, and write log.1080p.json and log.720p.json.
    vmaf -r master.mov -d 1080p.mp4 720p.mp4 --plot ladder.svg -o log.json

  Find what AV1 saves over H.264, and write a table for a spreadsheet.
    vmaf -r master.mov --ladder h264 h264/*.mp4 --ladder av1 av1/*.mp4 --summary table.csv

  Score a list of pairs, and fail any whose mean is under 93 or worst frame under 60.
    vmaf --pairs list.csv --summary results.json --fail_under 93 --fail_under min=60

  Score raw video with VMAF v1 and PSNR, and fail below 93.
    vmaf -r ref.yuv -d dis.yuv -w 1920 -h 1080 -p 420 -b 10 \\
      -m version=vmaf_v1.0.16_3d0h --feature psnr --fail_under 93

  Split a title between two machines, then join the parts.
    vmaf -r ref.y4m -d dis.y4m --frame_range :80000 --part a.part
    vmaf -r ref.y4m -d dis.y4m --frame_range 80000: --part b.part
    vmaf --merge a.part b.part -o log.xml

Exit status: 0 on success, 1 on an error, 2 on a bad command line, 3 if an encode fails a gate.";

/// Measures how close an encode looks to its reference, with Netflix's VMAF and other metrics.
#[derive(Parser)]
#[command(
    name = "vmaf",
    override_usage = "vmaf -r <FILE> -d <FILE> [OPTIONS]\n       vmaf --pairs <LIST.csv> [OPTIONS]\n       vmaf --merge <PART>... [OPTIONS]",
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
    pub sides: SideArgs,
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
    /// Print the script that completes this command's flags in a shell
    #[arg(long, value_name = "SHELL", help_heading = "Information")]
    pub completions: Option<Shell>,
    /// Print the man page
    #[arg(long, help_heading = "Information")]
    pub manual: bool,
    /// Print the version of libvmaf that this command stands in for
    #[arg(short, long, help_heading = "Information")]
    pub version: bool,
    /// Print this help
    #[arg(long, action = ArgAction::Help, help_heading = "Information")]
    help: (),
}

/// The flags that a merge takes only to find the pictures of its parts.
const SCORING: [&str; 8] = [
    "InputArgs",
    "SideArgs",
    "MetricArgs",
    "subsample",
    "align",
    "frame_cnt",
    "frame_skip_ref",
    "frame_skip_dist",
];

const WITHOUT_VIDEOS: [&str; 7] =
    ["pairs", "merge", "version", "list_models", "list_features", "completions", "manual"];

#[derive(clap::Args)]
#[command(next_help_heading = "Input", rename_all = "snake_case")]
pub struct InputArgs {
    /// The original: y4m, raw YUV, or whatever ffmpeg decodes. `-` is standard input
    #[arg(short, long, value_name = "FILE", allow_hyphen_values = true)]
    #[arg(required_unless_present_any = WITHOUT_VIDEOS)]
    pub reference: Vec<PathBuf>,
    /// The encodes to score. A master HLS or DASH playlist stands for all its variants
    #[arg(short, long, value_name = "FILE", num_args = 1..)]
    #[arg(required_unless_present_any = WITHOUT_VIDEOS, required_unless_present = "ladder")]
    pub distorted: Vec<PathBuf>,
    /// Encodes that form a ladder. Repeat it for the BD-rate of later ladders against the first
    #[arg(long, value_names = ["NAME", "FILE"], num_args = 2..)]
    ladder: Vec<PathBuf>,
    /// The words after each `--ladder`.
    #[arg(skip)]
    pub ladders: Vec<Vec<PathBuf>>,
    /// Score a list with the columns reference, distorted and perhaps ladder. If it is interrupted,
    /// the same command goes on where it stopped
    #[arg(long, value_name = "LIST.csv")]
    #[arg(conflicts_with_all = ["reference", "distorted", "ladder", "plot", "report", "maps"])]
    pub pairs: Option<PathBuf>,
    /// The width of raw video
    #[arg(short, long, value_name = "PIXELS", value_parser = values::count)]
    width: Option<u32>,
    /// The height of raw video
    #[arg(short, long, value_name = "PIXELS", value_parser = values::count)]
    height: Option<u32>,
    /// The chroma layout of raw video
    #[arg(short, long, value_name = "LAYOUT")]
    pixel_format: Option<PixelFormat>,
    /// The depth of raw video, from 8 to 16
    #[arg(short, long, value_name = "BITS", value_parser = values::count)]
    bitdepth: Option<u32>,
    /// The reference's video track, from 0 [default: its default track, else its largest]
    #[arg(long, value_name = "N")]
    pub track_ref: Option<usize>,
    /// The same for each encode
    #[arg(long, value_name = "N")]
    pub track_dist: Option<usize>,
    /// FFmpeg filters to apply to the reference first, such as yadif
    #[arg(long, value_name = "FILTERS")]
    pub filter_ref: Option<String>,
    /// The same for each encode
    #[arg(long, value_name = "FILTERS")]
    pub filter_dist: Option<String>,
    /// Decode AV1 without adding its film grain
    #[arg(long)]
    pub no_film_grain: bool,
    /// Score at a display's size: WIDTHxHEIGHT, 1080p or 2160p [default: the reference's size]
    #[arg(long, value_name = "SIZE")]
    pub scale: Option<Scale>,
    /// Convert y4m and raw encodes of another format under --aom_ctc and --nflx_ctc too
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

impl Args {
    /// Parses a command line.
    pub fn from_words(words: impl IntoIterator<Item = OsString>) -> clap::error::Result<Self> {
        // A list cannot take values that start with a hyphen, but the first after `-d` is a file.
        let (mut words, mut joined) = (words.into_iter().peekable(), Vec::new());
        while let Some(mut word) = words.next() {
            let is_name = |next: &OsString| next.len() > 1 && next.as_encoded_bytes()[0] == b'-';
            if let Some(name) =
                words.next_if(|next| is_name(next) && (word == "-d" || word == "--distorted"))
            {
                word.extend(["=".as_ref(), &*name]);
            }
            joined.push(word);
        }
        let matches = Self::command().try_get_matches_from(&joined)?;
        let mut args = Self::from_arg_matches(&matches)?;
        let revisits = !args.input.reference.is_empty() && args.output.picks().next().is_some();
        if !args.frames.merge.is_empty() && !revisits {
            Self::command()
                .mut_arg("merge", |merge| merge.conflicts_with_all(SCORING))
                .try_get_matches_from(joined)?;
        }
        let ladders = matches.get_occurrences::<PathBuf>("ladder").into_iter().flatten();
        args.input.ladders = ladders.map(|words| words.cloned().collect()).collect();
        Ok(args)
    }
}

impl InputArgs {
    /// That of a video whose own flags give this width and height.
    pub fn raw_format(&self, [width, height]: [Option<u32>; 2]) -> Result<Option<Format>> {
        let (width, height, layout, depth) = match (
            width.or(self.width),
            height.or(self.height),
            self.pixel_format,
            self.bitdepth,
        ) {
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
    /// :disable_clip and :FEATURE.OPTION=VALUE [default: vmaf_v0.6.1, or hdr_vmaf_v1.1.8_3d0h for HDR]
    #[arg(short, long, value_name = "SPEC")]
    #[arg(value_parser = OsStringValueParser::new().try_map(|text| ModelSpec::from_os_str(&text)))]
    pub model: Vec<ModelSpec>,
    /// A further feature: NAME or NAME=OPTION=VALUE:OPTION=VALUE
    #[arg(long, value_name = "SPEC")]
    pub feature: Vec<FeatureSpec>,
    /// Compute features alone, and no model's score
    #[arg(short, long)]
    pub no_prediction: bool,
    /// The metrics of AOMedia's common test conditions, v1.0 to v7.0
    #[arg(long, value_name = "VERSION", value_parser = Preset::aom)]
    pub aom_ctc: Option<Preset>,
    /// The metrics of Netflix's common test conditions, v1.0
    #[arg(long, value_name = "VERSION", value_parser = Preset::netflix)]
    pub nflx_ctc: Option<Preset>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Frames", rename_all = "snake_case")]
pub struct FrameArgs {
    /// Pair each frame with the one that it shows, or frame for frame
    #[arg(long, value_name = "MODE", default_value = "auto")]
    pub align: Alignment,
    /// Treat both videos as ending after N frames
    #[arg(long, value_name = "N", value_parser = values::mask, allow_negative_numbers = true)]
    pub frame_cnt: Option<u64>,
    /// Drop the first N frames of the reference, and pair frame for frame
    #[arg(long, value_name = "N", value_parser = values::count)]
    pub frame_skip_ref: Option<u32>,
    /// Drop the first N frames of each encode, and pair frame for frame
    #[arg(long, value_name = "N", value_parser = values::count)]
    pub frame_skip_dist: Option<u32>,
    /// Score only every Nth frame
    #[arg(long, value_name = "N", value_parser = values::count)]
    pub subsample: Option<u32>,
    /// Score the frames from START up to but not including END, as a whole run scores them
    #[arg(long, value_name = "START:END", value_parser = values::range)]
    pub frame_range: Option<Range<u32>>,
    /// Join the parts of one or more encodes into the results of a whole run. For the pictures of
    /// --report and --maps, repeat the videos and the flags that scored them
    #[arg(long, value_name = "PART", num_args = 1..)]
    #[arg(conflicts_with_all = ["pairs", "part", "frame_range"])]
    pub merge: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Alignment {
    Auto,
    None,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output", rename_all = "snake_case")]
pub struct OutputArgs {
    /// Write every score to a log. `-` is standard output. For several encodes, give one for
    /// each, or one to which their names are added
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Write the log as XML. With none of these four flags, its extension decides, or else it is XML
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
    #[arg(value_parser = values::precision)]
    pub precision: Option<Precision>,
    /// Write each encode's bitrate and pooled scores, and the BD-rates, as JSON, or to a *.csv as
    /// CSV. `-` is standard output. It can be repeated
    #[arg(long, value_name = "FILE")]
    pub summary: Vec<PathBuf>,
    /// Draw the score of each frame, with a panel for each metric and a line for each encode
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
    /// Write one page with the scores, the curves, and the worst stretches with their pictures
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write PNGs of some frames of each encode: reference, encode, and where each metric sees loss
    #[arg(long, value_name = "DIR")]
    pub maps: Option<PathBuf>,
    /// The frames of --maps: worst:N for one from each of the N worst stretches, or a list such as
    /// 7,20-22 [default: worst:3]
    #[arg(long, value_name = "FRAMES", requires = "maps")]
    pub map_frames: Option<Pick>,
    /// Save the scores for --merge. Several encodes are handled as for --output
    #[arg(long, value_name = "FILE")]
    pub part: Vec<PathBuf>,
    /// Exit with status 3 if a score is under this, or an encode lacks frames: 93 for each model's
    /// mean, or min=60, p5=80, harmonic=90, psnr_y=40, psnr_y:min=30. It can be repeated
    #[arg(long, value_name = "GATE")]
    fail_under: Vec<Gate>,
    /// The same for a score that is over this, as in cambi:max=5
    #[arg(long, value_name = "GATE")]
    fail_over: Vec<Gate>,
    /// Show no progress, and only each model's mean. With a log or a summary, not even that
    #[arg(short, long)]
    pub quiet: bool,
}

impl OutputArgs {
    /// The frames whose pictures are wanted.
    pub fn picks(&self) -> impl Iterator<Item = Pick> {
        let mapped = self.maps.as_ref().map(|_| self.map_frames.clone().unwrap_or_default());
        self.report.as_ref().map(|_| Pick::default()).into_iter().chain(mapped)
    }

    /// The one that a flag asks for.
    pub fn log_format(&self) -> Option<LogFormat> {
        match self {
            Self { xml: true, .. } => Some(LogFormat::Xml),
            Self { json: true, .. } => Some(LogFormat::Json),
            Self { csv: true, .. } => Some(LogFormat::Csv),
            Self { sub: true, .. } => Some(LogFormat::Subtitle),
            _ => None,
        }
    }

    pub fn gates(&self) -> Vec<Gate> {
        let ceilings = self.fail_over.iter().cloned().map(Gate::ceiling);
        self.fail_under.iter().cloned().chain(ceilings).collect()
    }

    /// What is printed under `--quiet`.
    pub fn quiet_text(&self, results: &Results) -> Option<String> {
        let has_file = !self.output.is_empty() || !self.summary.is_empty();
        self.quiet.then(|| if has_file { String::new() } else { results.means() })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Hardware", rename_all = "snake_case")]
pub struct MachineArgs {
    /// Where to compute: auto, cpu or cuda. `auto` takes the GPU for work that is long enough to repay its start
    #[arg(long, value_name = "NAME", env = "VMAF_BACKEND", default_value = "auto")]
    #[arg(hide_env_values = true)]
    pub backend: Backend,
    /// What decodes files when the GPU scores: auto, ffmpeg or nvdec
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub decoder: Decoder,
    /// How many ranges of the videos to score at once [default: by their length and the hardware]
    #[arg(long, value_name = "N")]
    pub ranges: Option<usize>,
    /// The number of scoring threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = values::count)]
    pub threads: Option<u32>,
    /// Instruction sets to leave unused, as libvmaf's bits: 16 is AVX-512, 48 all but AVX2, -1 all
    #[arg(short, long, value_name = "BITS", value_parser = values::mask, default_value = "0")]
    #[arg(allow_negative_numbers = true, hide_default_value = true)]
    pub cpumask: u64,
    /// Anything but 0 leaves the GPU unused
    #[arg(long, value_name = "BITS", value_parser = values::mask, default_value = "0")]
    #[arg(allow_negative_numbers = true, hide_default_value = true)]
    pub gpumask: u64,
}
