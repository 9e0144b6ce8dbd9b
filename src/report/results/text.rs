//! Results as tables, for people.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::{BdRate, EncodeResult, Pooled, Results};
use crate::Stretch;
use crate::compare::stretches_each;
use crate::report::escape::printable;

/// A heading, and a cell for each row. Text stands left, and numbers right.
pub(in crate::report) struct Column {
    heading: &'static str,
    cells: Vec<String>,
    is_number: bool,
}

impl Column {
    fn text(heading: &'static str, cells: impl Iterator<Item = String>) -> Self {
        Self { heading, cells: cells.map(|cell| printable(&cell)).collect(), is_number: false }
    }

    fn numbers(heading: &'static str, cells: impl Iterator<Item = String>) -> Self {
        Self { is_number: true, ..Self::text(heading, cells) }
    }
}

/// Leaves out the columns that are empty.
pub(in crate::report) fn write_table(f: &mut fmt::Formatter, columns: &[Column]) -> fmt::Result {
    let mut lines = vec![String::new(); columns[0].cells.len() + 1];
    for Column { heading, cells, is_number } in columns {
        let cells = cells.iter().map(String::as_str);
        let Some(width @ 1..) = cells.clone().map(str::width).max() else { continue };
        for (line, cell) in lines.iter_mut().zip([*heading].into_iter().chain(cells)) {
            let padding = " ".repeat(width.max(heading.len()) - cell.width());
            line.extend(if *is_number { [&padding, cell, "  "] } else { [cell, &padding, "  "] });
        }
    }
    lines.iter().try_for_each(|line| writeln!(f, "{}", line.trim_end()))
}

/// Whether they are not all alike.
fn differ<T: PartialEq>(mut values: impl Iterator<Item = T>) -> bool {
    values.next().is_some_and(|first| values.any(|value| value != first))
}

impl Results {
    /// A row for each metric of each encode.
    pub(in crate::report) fn columns(&self) -> Vec<Column> {
        let rows = || self.encodes.iter().flat_map(|e| (0..e.metrics.len()).map(move |at| (e, at)));
        let of_encode = |is_shown: bool, cell: fn(&EncodeResult) -> Option<String>| {
            rows().map(move |(e, at)| cell(e).filter(|_| is_shown && at == 0).unwrap_or_default())
        };
        let metrics = || self.encodes.iter().flat_map(|encode| &encode.metrics);
        let score = |heading, decimals: usize, score: fn(&Pooled) -> f64| {
            let text = |x: f64| if x.is_nan() { "-".into() } else { format!("{x:.decimals$}") };
            Column::numbers(heading, metrics().map(|(_, m)| text(score(m))))
        };
        let scored = || self.encodes.iter().filter(|encode| encode.error.is_none());
        let has_titles = differ(scored().map(|encode| &encode.reference));
        let has_sizes = differ(scored().map(|encode| (encode.width, encode.height)));
        let has_hulls =
            scored().any(|encode| encode.ladder.is_some()) || !has_titles && scored().count() > 2;
        let hull = |(_, metric): (_, &Pooled)| {
            let on_hull = metric.on_hull.filter(|_| has_hulls);
            on_hull.map_or("", |is_on| if is_on { "yes" } else { "no" }).into()
        };
        let title =
            |(name, metric): (&String, &Pooled)| metric.model.as_ref().unwrap_or(name).clone();
        vec![
            Column::text("reference", of_encode(has_titles, |e| Some(e.reference.clone()))),
            Column::text("ladder", of_encode(true, |e| e.ladder.clone())),
            Column::text("encode", of_encode(self.encodes.len() > 1, |e| Some(e.file.clone()))),
            Column::numbers(
                "size",
                of_encode(has_sizes, |e| Some(format!("{}x{}", e.width?, e.height?))),
            ),
            Column::numbers("kb/s", of_encode(true, |e| Some(format!("{:.1}", e.bitrate_kbps?)))),
            Column::text("metric", metrics().map(title)),
            score("mean", 6, |metric| metric.mean),
            score("harmonic", 6, |metric| metric.harmonic_mean),
            score("min", 4, |metric| metric.min),
            score("1%", 4, |metric| metric.p1),
            score("5%", 4, |metric| metric.p5),
            Column::text("hull", metrics().map(hull)),
        ]
    }

    /// A blank line and a table, if there are any.
    pub(in crate::report) fn write_bd_rates(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.bd_rate.is_empty() {
            return Ok(());
        }
        let has_titles = differ(self.bd_rate.iter().map(|rate| &rate.reference));
        let cells = |is_shown: bool, cell: fn(&BdRate) -> Option<String>| {
            self.bd_rate.iter().map(move |rate| cell(rate).filter(|_| is_shown).unwrap_or_default())
        };
        let range = |rate: &BdRate| rate.range.map(|[low, high]| format!("{low:.3} to {high:.3}"));
        let columns = [
            Column::text("reference", cells(has_titles, |rate| Some(rate.reference.clone()))),
            Column::text("ladder", cells(true, |rate| Some(rate.ladder.clone()))),
            Column::text("against", cells(true, |rate| Some(rate.anchor.clone()))),
            Column::text("metric", cells(true, |rate| Some(rate.metric.clone()))),
            Column::numbers("BD-rate", cells(true, |rate| Some(format!("{:+.2}%", rate.percent?)))),
            Column::text("over scores", cells(true, range)),
            Column::text("no BD-rate", cells(true, |rate| rate.reason.clone())),
        ];
        writeln!(f).and_then(|()| write_table(f, &columns))
    }

    /// A blank line and a table, if there are any.
    pub(in crate::report) fn write_stretches(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let most = stretches_each(self.encodes.len());
        let rows = || {
            self.encodes.iter().flat_map(|e| {
                e.worst_stretches.iter().take(most).enumerate().map(move |(at, s)| (e, at, s))
            })
        };
        if rows().next().is_none() {
            return Ok(());
        }
        let is_several = self.encodes.len() > 1;
        let files = rows()
            .map(|(e, at, _)| if is_several && at == 0 { e.file.clone() } else { String::new() });
        let has_metrics = self.encodes.iter().any(|encode| encode.metrics.len() > 1);
        let cells = |cell: fn(&Stretch) -> String| rows().map(move |(.., stretch)| cell(stretch));
        let frames = |s: &Stretch| s.times.as_ref().map(|_| s.frame_span()).unwrap_or_default();
        let columns = [
            Column::text("encode", files),
            Column::text("worst stretches", cells(Stretch::place)),
            Column::numbers("frames", cells(frames)),
            Column::text(
                "metric",
                cells(|s| s.metric.clone())
                    .map(|metric| if has_metrics { metric } else { String::new() }),
            ),
            Column::numbers("mean", cells(|s| format!("{:.4}", s.mean))),
            Column::numbers("worst frame", cells(|s| s.worst_frame.to_string())),
            Column::numbers("its score", cells(|s| format!("{:.4}", s.worst_score))),
        ];
        writeln!(f).and_then(|()| write_table(f, &columns))
    }

    /// A line for each model, as libvmaf's command prints it. Several encodes are named first.
    pub fn means(&self) -> String {
        let lines = self.encodes.iter().flat_map(|encode| {
            let name =
                if self.encodes.len() > 1 { format!("{}: ", encode.file) } else { String::new() };
            let line =
                move |m: &Pooled| Some(format!("{name}{}: {:.6}", m.model.as_ref()?, m.mean));
            encode.metrics.values().filter_map(line)
        });
        lines.map(|line| printable(&line) + "\n").collect()
    }
}

/// A table of the encodes that have scores, and one of the BD-rates.
impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_table(f, &self.columns()).and_then(|()| self.write_bd_rates(f))
    }
}
