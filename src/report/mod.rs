//! Scores for people and programs: logs in libvmaf's four layouts, the summary and the plot.

mod escape;
mod extension;
mod file;
#[cfg(feature = "compare")]
mod html;
#[cfg(feature = "compare")]
mod image;
mod json;
mod lines;
#[cfg(feature = "compare")]
mod maps;
#[cfg(feature = "compare")]
mod names;
mod number;
#[cfg(feature = "compare")]
mod plot;
#[cfg(feature = "compare")]
mod results;
#[cfg(feature = "compare")]
mod summary;
#[cfg(test)]
mod tests;
mod xml;

use std::io::{self, BufWriter, Write};
use std::path::Path;

pub(crate) use extension::by_extension;
pub use file::OutputFile;
pub use number::Precision;
#[cfg(feature = "compare")]
pub use results::{BdRate, EncodeResult, Pooled, Results, SummaryFormat};
#[cfg(feature = "compare")]
pub use {escape::printable, html::Report, maps::save_maps, plot::write_plot, summary::Summary};
#[cfg(feature = "cli")]
pub(crate) use {maps::make_folder, names::tags};

use crate::{Pooling, Result, Scores, Series};

/// The version of libvmaf whose interface and logs these are.
pub const LIBVMAF_VERSION: &std::ffi::CStr = c"3.2.0";

/// The layout of a log.
///
/// ```
/// assert_eq!(vmaf::LogFormat::default(), vmaf::LogFormat::Xml);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LogFormat {
    /// Per-frame, pooled and aggregate scores, as XML.
    #[default]
    Xml,
    /// Per-frame, pooled and aggregate scores, as JSON.
    Json,
    /// Per-frame scores, a row for each frame.
    Csv,
    /// Per-frame scores as MicroDVD subtitles, to show over the video.
    Subtitle,
}

impl LogFormat {
    /// The one that a file's extension asks for, or else XML. The extension of a format that a log
    /// cannot have is an error.
    pub fn of_path(path: impl AsRef<Path>) -> Result<Self> {
        let formats =
            [("xml", Self::Xml), ("json", Self::Json), ("csv", Self::Csv), ("sub", Self::Subtitle)];
        by_extension(path.as_ref(), &formats)
    }
}

/// How a log is written. A [`LogFormat`] converts into libvmaf's settings.
///
/// ```
/// use vmaf::{LogFormat, LogOptions, Precision};
///
/// let exact = LogOptions { precision: Precision::Full, ..LogFormat::Json.into() };
/// assert_eq!(exact.fps, None);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LogOptions {
    /// The layout.
    pub format: LogFormat,
    /// How many digits a score has.
    pub precision: Precision,
    /// The rate of scoring to state, in place of the measured one. NaN states none.
    pub fps: Option<f64>,
}

impl From<LogFormat> for LogOptions {
    fn from(format: LogFormat) -> Self {
        Self { format, ..Self::default() }
    }
}

impl Scores {
    /// Writes a log. `out` needs no buffer.
    ///
    /// ```
    /// let mut scorer = vmaf::Scorer::builder().build()?;
    /// scorer.import("bitrate", 0, 900.0)?;
    /// let mut log = Vec::new();
    /// scorer.finish()?.write_log(&mut log, vmaf::LogFormat::Csv)?;
    /// assert_eq!(log, b"Frame,bitrate,\n0,900.000000,\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_log(&self, mut out: impl Write, options: impl Into<LogOptions>) -> io::Result<()> {
        Log::new(self, options.into()).write(&mut out)
    }

    /// Writes a log to a path, as [`OutputFile`] does: a failure leaves an earlier log intact.
    ///
    /// ```no_run
    /// let scores = vmaf::Scorer::builder().build()?.finish()?;
    /// scores.save_log("scores.json", vmaf::LogFormat::Json)?;
    /// # Ok::<(), vmaf::Error>(())
    /// ```
    pub fn save_log(&self, path: impl AsRef<Path>, options: impl Into<LogOptions>) -> Result<()> {
        let log = Log::new(self, options.into());
        OutputFile::open(path)?.write(|out| log.write(out))
    }
}

/// What the four layouts share.
struct Log<'a> {
    scores: &'a Scores,
    metrics: Vec<Series<'a>>,
    format: LogFormat,
    precision: Precision,
    fps: f64,
}

impl<'a> Log<'a> {
    fn new(scores: &'a Scores, LogOptions { format, precision, fps }: LogOptions) -> Self {
        let fps = fps.unwrap_or(scores.frame_count() as f64 / scores.elapsed().as_secs_f64());
        Self { scores, metrics: scores.metrics().collect(), format, precision, fps }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        match self.format {
            LogFormat::Xml => xml::write(self, &mut out),
            LogFormat::Json => json::write(self, &mut out),
            LogFormat::Csv => lines::write_csv(self, &mut out),
            LogFormat::Subtitle => lines::write_subtitles(self, &mut out),
        }?;
        out.flush()
    }

    /// Each metric's label, escaped.
    fn labels(&self, escape: fn(&str) -> String) -> Vec<String> {
        self.metrics.iter().map(|series| escape(series.label())).collect()
    }

    /// The scores that a frame has, each with its label.
    fn row<'b>(&self, labels: &'b [String], frame: u32) -> impl Iterator<Item = (&'b str, f64)> {
        let metrics = labels.iter().zip(&self.metrics);
        metrics.filter_map(move |(label, series)| Some((label.as_str(), series.get(frame)?)))
    }
}

/// The pooled scores of a metric, each with its name in logs.
fn pooled(series: Series<'_>) -> impl Iterator<Item = (&'static str, f64)> {
    let methods = [
        ("min", Pooling::Min),
        ("max", Pooling::Max),
        ("mean", Pooling::Mean),
        ("harmonic_mean", Pooling::HarmonicMean),
    ];
    methods.into_iter().filter_map(move |(name, method)| Some((name, series.pool(method).ok()?)))
}
