//! The pooled scores, for people.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::escape::printable;
use crate::{Note, Outcome, Pooling, Series, Weight};

const WORST_FRAMES: usize = 3;

/// A heading, a pooling and its decimals.
const STATISTICS: [(&str, Pooling, usize); 5] = [
    ("mean", Pooling::Mean, 6),
    ("harmonic", Pooling::HarmonicMean, 6),
    ("min", Pooling::Min, 4),
    ("1%", Pooling::Percentile(1.0), 4),
    ("5%", Pooling::Percentile(5.0), 4),
];

/// The outcomes of a comparison as text: two lines about the run, a row for each metric of each
/// encode, and what was done to the videos. Warnings are left to [`notes`](Self::notes).
///
/// ```no_run
/// let outcomes = vmaf::Comparison::new("master.mov").encode("encode.mp4").run()?;
/// print!("{}", vmaf::Summary(&outcomes));
/// # Ok::<(), vmaf::ComparisonError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Summary<'a>(pub &'a [Outcome]);

impl Summary<'_> {
    /// The notes of all the outcomes, each once.
    pub fn notes(self) -> Vec<Note> {
        let mut notes = Vec::new();
        for note in self.0.iter().flat_map(Outcome::notes) {
            notes.extend((!notes.contains(&note)).then_some(note));
        }
        notes
    }

    /// A line for each model, as libvmaf's command prints it. Several encodes are named first.
    pub fn means(self) -> String {
        let lines = self.0.iter().flat_map(|outcome| {
            let encode =
                if self.0.len() > 1 { format!("{}: ", outcome.encode()) } else { String::new() };
            let models = outcome.metrics().filter(|metric| metric.is_model);
            models.map(move |model| format!("{encode}{}: {:.6}", model.title, model.mean()))
        });
        lines.map(|line| printable(&line) + "\n").collect()
    }

    fn introduction(self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(longest) =
            self.0.iter().rev().max_by_key(|outcome| outcome.scores().frame_count())
        else {
            return Ok(());
        };
        let subject = match self.0.len() {
            1 => longest.encode().to_owned(),
            count => format!("{count} encodes"),
        };
        writeln!(f, "{}", printable(&format!("{subject} against {}", longest.reference())))?;
        let (scores, extent) = (longest.scores(), longest.extent());
        let mut formats: Vec<_> = Vec::new();
        for format in self.0.iter().filter_map(|outcome| outcome.scores().format()) {
            formats.extend(Some(format.to_string()).filter(|text| !formats.contains(text)));
        }
        let frames = match (extent.start, scores.frame_count(), extent.is_last) {
            (0, 1, true) => "1 frame".into(),
            (0, count, true) => format!("{count} frames"),
            (start, ..) => format!("frames {start}:{}", extent.end),
        };
        let rate = scores.frame_count() as f64 / scores.elapsed().as_secs_f64().max(1e-9);
        let (formats, backend) = (formats.join(" and "), printable(longest.backend()));
        writeln!(f, "{formats}, {frames} at {rate:.1} a second, {backend}\n")
    }

    fn rows(self) -> Vec<Vec<String>> {
        let mut rows = Vec::new();
        for outcome in self.0 {
            for (position, metric) in outcome.metrics().enumerate() {
                let encode = if position == 0 && self.0.len() > 1 { outcome.encode() } else { "" };
                let mut cells = vec![printable(encode), printable(metric.title)];
                cells.extend(STATISTICS.map(|(_, pooling, decimals)| {
                    format!("{:.decimals$}", metric.series.pool(pooling).unwrap_or(f64::NAN))
                }));
                cells.push(if metric.is_model {
                    worst_frames(metric.series)
                } else {
                    String::new()
                });
                rows.push(cells);
            }
        }
        rows
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.introduction(f)?;
        table(&self.rows()).iter().try_for_each(|line| writeln!(f, "{}", line.trim_end()))?;
        let done = self.notes().into_iter().filter(|note| note.weight() < Weight::Warning);
        done.enumerate().try_for_each(|(position, note)| {
            writeln!(f, "{}{}", if position == 0 { "\n" } else { "" }, printable(&note.to_string()))
        })
    }
}

/// Adds the headings, and leaves out empty columns. Text stands left, and numbers right.
fn table(rows: &[Vec<String>]) -> Vec<String> {
    let numbers = STATISTICS.map(|(heading, ..)| (heading, true));
    let columns = [("encode", false), ("metric", false)].into_iter().chain(numbers);
    let mut lines = vec![String::new(); rows.len() + 1];
    for (column, (heading, is_number)) in columns.chain([("worst frames", false)]).enumerate() {
        let cells = rows.iter().map(|row| row[column].as_str());
        let Some(width @ 1..) = cells.clone().map(str::width).max() else { continue };
        for (line, cell) in lines.iter_mut().zip([heading].into_iter().chain(cells)) {
            let padding = " ".repeat(width.max(heading.len()) - cell.width());
            line.extend(if is_number { [&padding, cell, "  "] } else { [cell, &padding, "  "] });
        }
    }
    lines
}

fn worst_frames(series: Series) -> String {
    let mut frames: Vec<_> = series.iter().collect();
    frames.sort_by(|a, b| a.1.total_cmp(&b.1));
    let worst = frames.iter().take(WORST_FRAMES).map(|(frame, _)| frame.to_string());
    worst.collect::<Vec<_>>().join(", ")
}
