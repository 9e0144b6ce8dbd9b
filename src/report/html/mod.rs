//! The report: one page of HTML that holds its own styles, scripts, scores and pictures.
//!
//! The page and its scripts are in `templates`. Tables and pictures are rendered here, so they can
//! be read without scripts; the charts are drawn in the browser, from [`Charts`].

mod charts;
mod scenes;
mod tables;

use std::io::{self, Write};
use std::path::Path;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::names::short_names;
use super::{OutputFile, Results, Summary, by_extension, printable};
use crate::{ComparisonError, Error, Gate, Outcome, Weight};
use charts::Charts;
use scenes::Scene;
use tables::{Encode, Table};

/// A page for a colleague, in one file under 10 MB that needs no network: the pooled scores, the
/// rate-quality curves, the scores over time, and the worst stretches with their pictures and maps.
///
/// ```no_run
/// let outcomes = vmaf::Comparison::new("master.mov").encode("1080p.mp4").encode("720p.mp4").run()?;
/// vmaf::Report::new(&outcomes)?.save("report.html")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Report {
    html: String,
    omissions: Vec<String>,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    subject: String,
    reference: String,
    facts: Vec<String>,
    warnings: Vec<String>,
    notes: Vec<String>,
    omissions: &'a [String],
    encodes: &'a [Encode],
    tables: &'a [Table],
    scenes: &'a [Scene],
    charts: Charts<'a>,
}

const STYLE: &str = include_str!("../../../templates/report.css");
const SCRIPTS: [&str; 4] = [
    include_str!("../../../templates/page.js"),
    include_str!("../../../templates/curves.js"),
    include_str!("../../../templates/timeline.js"),
    include_str!("../../../templates/viewer.js"),
];

impl Report {
    pub(crate) const EXTENSIONS: [&str; 2] = ["html", "htm"];

    /// Reads the pictures of the worst stretches, and lays the page out. A stretch whose pictures
    /// cannot be had is listed without them: see [`omissions`](Self::omissions).
    pub fn new(outcomes: &[Outcome]) -> Result<Self, ComparisonError> {
        Self::judged(outcomes, &[])
    }

    /// The same, with each encode's verdict under the gates.
    pub fn judged(outcomes: &[Outcome], gates: &[Gate]) -> Result<Self, ComparisonError> {
        let results = Results::judged(outcomes, gates)?;
        let encodes = tables::encodes(&results);
        let tables = tables::tables(outcomes, &results);
        let (scenes, omissions) = scenes::scenes(outcomes, &results)?;
        let (warnings, notes): (Vec<_>, _) =
            Summary(outcomes).notes().into_iter().partition(|note| note.weight() > Weight::Routine);
        let text = |notes: Vec<_>| {
            notes.iter().map(|note: &crate::Note| printable(&note.to_string())).collect()
        };
        let mut references: Vec<_> = outcomes.iter().map(Outcome::reference).collect();
        references.sort_unstable();
        references.dedup();
        let page = Page {
            subject: one_or_count(
                &encodes.iter().map(|encode| encode.name.clone()).collect::<Vec<_>>(),
                "encodes",
            ),
            reference: one_or_count(&short_names(&references), "references"),
            facts: facts(outcomes),
            warnings: text(warnings),
            notes: text(notes),
            omissions: &omissions,
            encodes: &encodes,
            tables: &tables,
            scenes: &scenes,
            charts: Charts::new(outcomes, &encodes, &tables),
        };
        let html = page.render().map_err(|error| Error::Internal(error.to_string()));
        Ok(Self { html: html.map_err(ComparisonError::of("cannot make the report"))?, omissions })
    }

    /// The page.
    pub fn html(&self) -> &str {
        &self.html
    }

    /// Why pictures are missing, a line for each cause. The page says so too.
    pub fn omissions(&self) -> &[String] {
        &self.omissions
    }

    /// Writes the page.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        out.write_all(self.html.as_bytes())
    }

    /// Writes it to a path, as [`OutputFile`] does. The extension of another format is an error.
    pub fn save(&self, path: impl AsRef<Path>) -> crate::Result<()> {
        by_extension(path.as_ref(), &Self::EXTENSIONS.map(|extension| (extension, ())))?;
        OutputFile::open(path)?.write(|out| self.write(out))
    }
}

fn one_or_count(names: &[String], plural: &str) -> String {
    match names {
        [name] => name.clone(),
        _ => format!("{} {plural}", names.len()),
    }
}

/// The format, the length and the models of the longest outcome.
fn facts(outcomes: &[Outcome]) -> Vec<String> {
    let Some(longest) = outcomes.iter().max_by_key(|outcome| outcome.scores().frame_count()) else {
        return Vec::new();
    };
    let frames = longest.pairing().frames();
    let ends = longest.time_of(frames.start as u32).zip(longest.time_of(frames.end as u32));
    let step = longest.scores().subsample;
    let facts = [
        longest.scores().format().map(|format| format!("scored at {format}")),
        Some(tables::frames(frames.end.saturating_sub(frames.start))),
        ends.map(|(start, end)| format!("{start} to {end}")),
        (step > 1).then(|| format!("one frame in {step} scored")),
    ];
    facts.into_iter().flatten().collect()
}

/// Enough for a score of this size.
fn decimals(score: &f64) -> usize {
    if score.abs() < 2.0 { 4 } else { 2 }
}

fn base64(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}
