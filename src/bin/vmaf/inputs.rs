//! Opens the videos, and brings them to one format.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, anyhow, bail, ensure};
use vmaf::input::{Fault, InputError, Levels, Video};
use vmaf::{Format, Scorer};

use crate::args::{Args, FrameArgs, RAW_FLAGS};
use crate::spec::FrameRange;
use crate::terminal::Terminal;

const MAX_ENCODES: usize = 64;

/// Which frames to score. They are counted after those that `--frame_skip_*` drops.
#[derive(Clone, Copy)]
pub struct Span {
    pub scored: FrameRange,
    /// Where `--frame_cnt` ends the videos.
    pub limit: u32,
}

impl Span {
    pub fn new(args: &FrameArgs) -> Self {
        let limit = args.frame_cnt.filter(|&count| count > 0).unwrap_or(u32::MAX);
        Self { scored: args.frame_range.unwrap_or(FrameRange::ALL), limit }
    }

    /// The scored frames, and the neighbours that motion needs.
    pub fn read(self) -> Range<u32> {
        let end = self.scored.end.saturating_add(Scorer::LEAD_OUT);
        self.scored.start.saturating_sub(Scorer::LEAD_IN)..end.min(self.limit)
    }
}

pub struct Input {
    pub video: Video,
    /// How many frames `--frame_skip_*` drops.
    pub dropped: u64,
}

pub struct Inputs {
    pub reference: Input,
    pub encodes: Vec<Input>,
    /// The format in which they are scored.
    pub format: Format,
}

impl Inputs {
    pub fn open(args: &Args, span: Span, terminal: &Terminal) -> Result<Self> {
        let paths: Vec<_> = args.input.reference.iter().chain(&args.input.distorted).collect();
        let from_stdin = paths.iter().filter(|path| path.as_os_str() == "-").count();
        ensure!(from_stdin <= 1, "only one video can come from standard input");
        ensure!(paths.len() <= MAX_ENCODES + 1, "the limit is {MAX_ENCODES} encodes in one run");

        let dropped = |index| match index {
            0 => args.frames.frame_skip_ref.unwrap_or(0),
            _ => args.frames.frame_skip_dist.unwrap_or(0),
        };
        let raw = args.input.raw_format()?;
        let (sender, opened) = mpsc::channel();
        // One program may be writing several of the pipes, in any order.
        for (index, &path) in paths.iter().enumerate() {
            let (sender, path, dropped) = (sender.clone(), path.clone(), dropped(index).into());
            thread::Builder::new().spawn(move || {
                let _ = sender.send(open(path, raw, span, dropped).map(|input| (index, input)));
            })?;
        }
        drop(sender);
        let mut inputs =
            opened.iter().collect::<Result<Vec<_>, _>>().map_err(|error| advise(error, raw))?;
        inputs.sort_by_key(|&(index, _)| index);
        let reference = inputs.remove(0).1;

        let reconciled = inputs.into_iter().map(|(_, Input { video, dropped })| {
            Ok(Input { video: reconcile(video, &reference.video, args, terminal)?, dropped })
        });
        let encodes: Vec<_> = reconciled.collect::<Result<_>>()?;
        let formats = encodes.iter().chain([&reference]).map(|input| input.video.format());
        let format = common_format(formats.collect())?;
        Ok(Self { reference, encodes, format })
    }

    /// About how many frames will be read.
    pub fn expected_frames(&self, span: Span) -> Option<u64> {
        let left = |Input { video, dropped }: &Input| {
            Some(video.expected_frames()?.saturating_sub(dropped + u64::from(span.read().start)))
        };
        let longest = self.encodes.iter().map(left).try_fold(0, |most, left| Some(left?.max(most)));
        let asked = (span.read().end < u32::MAX).then_some(span.read().len() as u64);
        [left(&self.reference), longest, asked].into_iter().flatten().min()
    }
}

fn open(path: PathBuf, raw: Option<Format>, span: Span, dropped: u64) -> Result<Input, InputError> {
    let mut video = Video::open(path, raw)?;
    if span.limit == u32::MAX {
        video.check_size()?;
    }
    Ok(Input { video, dropped })
}

fn advise(error: InputError, raw: Option<Format>) -> anyhow::Error {
    match (&error.fault, raw) {
        (Fault::FormatNeeded, _) => anyhow!("{error}; give {RAW_FLAGS}"),
        (Fault::Ffmpeg(_) | Fault::NoFfmpeg(_), None) => {
            anyhow!("{error} (raw video needs {RAW_FLAGS})")
        }
        _ => error.into(),
    }
}

/// Converts an encode that differs from the reference, or refuses it.
fn reconcile(encode: Video, reference: &Video, args: &Args, terminal: &Terminal) -> Result<Video> {
    let (name, ours, theirs) = (encode.name(), encode.format(), reference.format());
    let mixed_depths = args.metrics.aom_ctc.is_some_and(|ctc| ctc.allows_mixed_depths());
    let target = match mixed_depths {
        true => Format::new(theirs.width(), theirs.height(), ours.depth(), theirs.layout())?,
        false => theirs,
    };
    let levels = [encode.levels(), reference.levels()];
    let other_levels = matches!(levels, [Some(ours), Some(theirs)] if ours != theirs);
    let [our_range, their_range] = levels.map(|stated| match stated {
        _ if levels[0] == levels[1] || !levels.contains(&Some(Levels::Full)) => "",
        Some(Levels::Full) => " in full range",
        Some(Levels::Limited) => " in limited range",
        None => " in an unstated range",
    });
    let difference =
        format!("{name} is {ours}{our_range}, and {} is {theirs}{their_range}", reference.name());

    if (encode.is_decoded() || args.input.convert) && (ours != target || other_levels) {
        terminal.warn(&format!("{difference}; converting the encode to match (bicubic)"));
        return Ok(encode.convert(target, reference.levels())?);
    }
    if ours != target {
        bail!("{difference}; add --convert to have ffmpeg bring the encode to match");
    }
    if our_range != their_range {
        terminal.warn(&format!("{difference}; the samples are compared as they are"));
    }
    Ok(encode)
}

/// The encodes' formats and then the reference's. They differ at most in depth.
fn common_format(formats: Vec<Format>) -> Result<Format> {
    let reference = formats[formats.len() - 1];
    let deeper =
        |format: &Format| if format.depth() > reference.depth() { *format } else { reference };
    let format = deeper(&formats[0]);
    let agree = formats[..formats.len() - 1].iter().all(|encode| deeper(encode) == format);
    ensure!(
        agree,
        "these encodes would be scored at different depths; score them in separate runs"
    );
    Ok(format)
}
