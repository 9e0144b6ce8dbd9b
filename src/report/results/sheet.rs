//! The summary as CSV: a row for each encode, with the fields of its JSON.

use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};

use super::{EncodeResult, Pooled, Results};
use crate::report::escape;

/// A row's cells, by their headings.
#[derive(Default)]
struct Row(IndexMap<String, String>);

impl Row {
    fn value(&mut self, heading: impl Into<String>, value: Option<impl ToString>) {
        self.0.insert(heading.into(), value.map(|value| value.to_string()).unwrap_or_default());
    }

    fn text(&mut self, heading: impl Into<String>, text: Option<&str>) {
        self.value(heading, text.map(escape::csv));
    }
}

fn facts(encode: &EncodeResult) -> Row {
    let (mut row, is_scored) = (Row::default(), encode.error.is_none());
    row.text("file", Some(&encode.file));
    row.text("reference", Some(&encode.reference));
    row.text("ladder", encode.ladder.as_deref());
    row.value("width", encode.width);
    row.value("height", encode.height);
    row.value("bit_depth", encode.bit_depth);
    row.text("codec", encode.codec.as_deref());
    row.value("frame_rate", encode.frame_rate);
    row.value("bytes", encode.bytes);
    row.value("bitrate_kbps", encode.bitrate_kbps);
    row.value("frames_scored", is_scored.then_some(encode.frames_scored));
    row.value("frames_missing", is_scored.then_some(encode.frames_missing));
    row.value("frames_repeated", is_scored.then_some(encode.frames_repeated));
    row.value("on_hull", encode.on_hull);
    row.value("gate_passed", encode.gate.as_ref().map(|verdict| verdict.passed));
    row
}

fn scores(encode: &EncodeResult) -> Row {
    let mut row = Row::default();
    for (name, pooled) in &encode.metrics {
        let Pooled { mean, harmonic_mean, min, p1, p5, p10, p25, p50, p75, p95, max, .. } = *pooled;
        let headings = "mean harmonic_mean min p1 p5 p10 p25 p50 p75 p95 max".split(' ');
        let values = [mean, harmonic_mean, min, p1, p5, p10, p25, p50, p75, p95, max];
        for (heading, value) in headings.zip(values) {
            row.value(format!("{name}_{heading}"), Some(value));
        }
        row.value(format!("{name}_on_hull"), pooled.on_hull);
    }
    row
}

fn tags(encode: &EncodeResult) -> Row {
    let mut row = Row::default();
    for (name, text) in &encode.tags {
        let heading = format!("tag_{name}");
        // A number such as -2 is no formula.
        match text.parse::<f64>() {
            Ok(number) if number.is_finite() => row.value(heading, Some(text)),
            _ => row.text(heading, Some(text)),
        }
    }
    row
}

fn remarks(encode: &EncodeResult) -> Row {
    let mut row = Row::default();
    let reasons = encode.gate.as_ref().map(|verdict| verdict.reasons.join(" | "));
    row.text("gate_reasons", reasons.as_deref());
    row.text("adjustments", Some(&encode.adjustments.join(" | ")));
    row.text("warnings", Some(&encode.warnings.join(" | ")));
    row.text("error", encode.error.as_deref());
    row
}

pub(super) fn write(results: &Results, mut out: impl Write) -> io::Result<()> {
    let mut by_ladder: IndexMap<_, Vec<_>> = IndexMap::new();
    for rate in &results.bd_rate {
        by_ladder.entry((&rate.reference, Some(&rate.ladder))).or_default().push(rate);
    }
    let bd_rates = |encode: &EncodeResult| {
        let mut row = Row::default();
        let rates = by_ladder.get(&(&encode.reference, encode.ladder.as_ref()));
        for rate in rates.into_iter().flatten() {
            row.value(format!("{}_bd_rate", rate.metric), rate.percent);
        }
        row
    };
    // Rows differ in their metrics and tags, so each group of columns is gathered apart.
    let groups: [&dyn Fn(&EncodeResult) -> Row; 5] = [&facts, &tags, &scores, &bd_rates, &remarks];
    let blank = EncodeResult::default();
    let encodes = || results.encodes.iter().chain([&blank]);
    let headings: IndexSet<_> =
        groups.iter().flat_map(|group| encodes().flat_map(|e| group(e).0.into_keys())).collect();

    let line: Vec<_> = headings.iter().map(|heading| escape::csv(heading)).collect();
    writeln!(out, "{}", line.join(","))?;
    for encode in &results.encodes {
        let cells: IndexMap<_, _> = groups.iter().flat_map(|group| group(encode).0).collect();
        let line: Vec<_> =
            headings.iter().map(|h| cells.get(h).map_or("", String::as_str)).collect();
        writeln!(out, "{}", line.join(","))?;
    }
    Ok(())
}
