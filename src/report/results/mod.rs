//! The results of a run, for programs: plain values, which are also the summary file's schema.

mod curve;
mod ladders;
mod sheet;
pub(super) mod text;

use std::io::{self, Write};
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use ladders::BdRate;

use super::OutputFile;
use super::extension::by_extension;
use crate::{
    ComparisonError, Gate, Measured, Outcome, Pick, Pooling, Stretch, Surplus, Verdict, Weight,
};

/// What a run has found: each encode's bitrate and pooled scores, the hulls, and the BD-rates.
///
/// It serialises as the command's `--summary`.
///
/// ```no_run
/// use vmaf::{Comparison, Results};
///
/// let outcomes = Comparison::new("master.mov")
///     .ladder("x264", ["a1.mp4", "a2.mp4", "a3.mp4", "a4.mp4"])
///     .ladder("av1", ["b1.mp4", "b2.mp4", "b3.mp4", "b4.mp4"])
///     .run()?;
/// let results = Results::new(&outcomes);
/// for encode in results.encodes.iter().filter(|encode| encode.on_hull == Some(true)) {
///     println!("{}: {:?} kb/s, {}", encode.file, encode.bitrate_kbps, encode.metrics["vmaf"].mean);
/// }
/// println!("{:?}%", results.bd_rate[0].percent);
/// results.save("summary.csv")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// That of the schema. It rises only if a field is removed, or changes its meaning.
    pub version: u32,
    /// Whether no pair of a batch is still to be scored.
    pub complete: bool,
    /// In the order in which they were given.
    pub encodes: Vec<EncodeResult>,
    /// For each ladder after the first, and each metric that measures quality.
    pub bd_rate: Vec<BdRate>,
}

/// One encode's entry in [`Results`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EncodeResult {
    /// The encode's name.
    pub file: String,
    /// The reference's name.
    pub reference: String,
    /// The name of its ladder.
    pub ladder: Option<String>,
    /// Its own width, before any scaling.
    pub width: Option<usize>,
    /// Its own height.
    pub height: Option<usize>,
    /// Its own bits a sample.
    pub bit_depth: Option<u32>,
    /// FFmpeg's name for its codec. y4m and raw video have none.
    pub codec: Option<String>,
    /// Frames a second.
    pub frame_rate: Option<f64>,
    /// The size of its video packets.
    pub bytes: Option<u64>,
    /// As [`Outcome::bitrate_kbps`].
    pub bitrate_kbps: Option<f64>,
    /// How many frames have scores.
    pub frames_scored: u64,
    /// How many of the reference's frames it lacks, at its end too.
    pub frames_missing: u64,
    /// How many frames it repeats or inserts.
    pub frames_repeated: u64,
    /// What was done to the videos, and how their frames were paired, a line each.
    pub adjustments: Vec<String>,
    /// Why the scores may not mean what they seem to.
    pub warnings: Vec<String>,
    /// The models and features that were asked for, by their names in logs.
    pub metrics: IndexMap<String, Pooled>,
    /// Up to three, from [`Outcome::worst_stretches`].
    pub worst_stretches: Vec<Stretch>,
    /// Whether it is on its ladder's convex hull, by the first metric that measures quality.
    pub on_hull: Option<bool>,
    /// If there were gates.
    pub gate: Option<Verdict>,
    /// Why a pair of a batch has no scores.
    pub error: Option<String>,
    /// The other columns of its row in a batch's list.
    pub tags: IndexMap<String, String>,
}

/// One metric's scores, pooled over the frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pooled {
    /// The version or path of the model whose main score it is.
    pub model: Option<String>,
    /// The arithmetic mean.
    pub mean: f64,
    /// As [`Pooling::HarmonicMean`], or NaN if a score is -1 or less.
    pub harmonic_mean: f64,
    /// The lowest score.
    pub min: f64,
    /// The 1st percentile.
    pub p1: f64,
    /// The 5th percentile.
    pub p5: f64,
    /// The 10th percentile.
    pub p10: f64,
    /// The 25th percentile.
    pub p25: f64,
    /// The median.
    pub p50: f64,
    /// The 75th percentile.
    pub p75: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The highest score.
    pub max: f64,
    /// Whether the encode is on its ladder's convex hull of this mean over the bitrate. That takes
    /// a bitrate, and a metric that measures quality.
    pub on_hull: Option<bool>,
}

/// The layout of a summary file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SummaryFormat {
    /// [`Results`], field for field.
    #[default]
    Json,
    /// A row for each encode.
    Csv,
}

impl SummaryFormat {
    /// The one that a file's extension asks for, or else JSON. The extension of a format that a
    /// summary cannot have is an error.
    pub fn of_path(path: impl AsRef<Path>) -> crate::Result<Self> {
        by_extension(path.as_ref(), &[("json", Self::Json), ("csv", Self::Csv)])
    }
}

impl Results {
    const VERSION: u32 = 1;

    /// An entry for each outcome, in their order.
    pub fn new(outcomes: &[Outcome]) -> Self {
        outcomes.iter().map(EncodeResult::from).collect()
    }

    /// The same with each one's [`Outcome::verdict`], if there are any gates.
    pub fn judged(outcomes: &[Outcome], gates: &[Gate]) -> Result<Self, ComparisonError> {
        outcomes.iter().map(|outcome| EncodeResult::judged(outcome, gates)).collect()
    }

    /// The reasons of all the verdicts. There are none if every encode that was judged has passed.
    pub fn shortfalls(&self) -> impl Iterator<Item = &str> {
        let verdicts = self.encodes.iter().filter_map(|encode| encode.gate.as_ref());
        verdicts.flat_map(|verdict| &verdict.reasons).map(String::as_str)
    }

    /// Writes the summary.
    pub fn write(&self, mut out: impl Write, format: SummaryFormat) -> io::Result<()> {
        match format {
            SummaryFormat::Json => {
                serde_json::to_writer_pretty(&mut out, self)?;
                writeln!(out)
            }
            SummaryFormat::Csv => sheet::write(self, out),
        }
    }

    /// Writes it to a path, as [`OutputFile`] does, in the format of [`SummaryFormat::of_path`].
    pub fn save(&self, path: impl AsRef<Path>) -> crate::Result<()> {
        let format = SummaryFormat::of_path(&path)?;
        OutputFile::open(path)?.write(|out| self.write(out, format))
    }
}

/// Finds the hulls and the BD-rates of entries that may come from several runs.
impl FromIterator<EncodeResult> for Results {
    fn from_iter<I: IntoIterator<Item = EncodeResult>>(encodes: I) -> Self {
        let mut encodes: Vec<_> = encodes.into_iter().collect();
        let bd_rate = ladders::compare(&mut encodes);
        Self { version: Self::VERSION, complete: true, encodes, bd_rate }
    }
}

impl EncodeResult {
    pub(crate) fn judged(outcome: &Outcome, gates: &[Gate]) -> Result<Self, ComparisonError> {
        let gate = (!gates.is_empty()).then(|| outcome.verdict(gates)).transpose()?;
        Ok(Self { gate, ..outcome.into() })
    }
}

impl From<&Outcome> for EncodeResult {
    fn from(outcome: &Outcome) -> Self {
        let (pairing, notes) = (outcome.pairing(), outcome.notes());
        let format = outcome.plan().map(|plan| plan.encode().from).or(outcome.scores().format());
        let count = |ranges: &[std::ops::Range<u64>]| {
            ranges.iter().map(|range| range.end.saturating_sub(range.start)).sum::<u64>()
        };
        let lost_at_end = match pairing.surplus() {
            // A reference in a pipe is not read to its end.
            Some(Surplus::Reference(length)) => {
                let last = pairing.reference_of(pairing.frames().end.saturating_sub(1));
                length.zip(last).map_or(1, |(length, last)| length.saturating_sub(last + 1))
            }
            _ => 0,
        };
        let lines = |are_warnings: bool| {
            let chosen = notes.iter().filter(|n| (n.weight() == Weight::Warning) == are_warnings);
            chosen.map(ToString::to_string).collect()
        };
        let pooled = |metric: Measured| (metric.series.label().to_owned(), Pooled::of(metric));
        Self {
            file: outcome.encode().into(),
            reference: outcome.reference().into(),
            ladder: outcome.ladder().map(String::from),
            width: format.map(|format| format.width()),
            height: format.map(|format| format.height()),
            bit_depth: format.map(|format| format.depth()),
            codec: outcome.codec().map(String::from),
            frame_rate: outcome.frame_rate(),
            bytes: outcome.bytes(),
            bitrate_kbps: outcome.bitrate_kbps(),
            frames_scored: outcome.scores().frames().count() as u64,
            frames_missing: count(pairing.missing()) + lost_at_end,
            frames_repeated: count(pairing.repeated()),
            adjustments: lines(false),
            warnings: lines(true),
            metrics: outcome.metrics().map(pooled).collect(),
            worst_stretches: outcome.worst_stretches(Pick::STRETCHES),
            ..Self::default()
        }
    }
}

impl Pooled {
    fn of(metric: Measured) -> Self {
        let pool = |pooling| metric.series.pool_or_nan(pooling);
        let [p1, p5, p10, p25, p50, p75, p95] =
            [1.0, 5.0, 10.0, 25.0, 50.0, 75.0, 95.0].map(Pooling::Percentile).map(pool);
        let [mean, harmonic_mean, min, max] =
            [Pooling::Mean, Pooling::HarmonicMean, Pooling::Min, Pooling::Max].map(pool);
        let (model, on_hull) = (metric.is_model.then(|| metric.title.to_owned()), None);
        Self { model, mean, harmonic_mean, min, p1, p5, p10, p25, p50, p75, p95, max, on_hull }
    }
}
