//! The JSON layout.

use std::fmt::{self, Display};
use std::io::{Result, Write};

use super::{LIBVMAF_VERSION, Log, Precision, escape, pooled};

pub(super) fn write(log: &Log, out: &mut impl Write) -> Result<()> {
    writeln!(out, "{{\n  \"version\": \"{}\",", LIBVMAF_VERSION.to_string_lossy())?;
    writeln!(out, "  \"fps\": {},", number(log.fps, Precision::Decimals(2)))?;
    let keys = log.labels(escape::json);

    write!(out, "  \"frames\": [")?;
    for (comma, frame) in separated(log.scores.frames()) {
        writeln!(out, "{comma}\n    {{\n      \"frameNum\": {frame},\n      \"metrics\": {{")?;
        write_row(out, log.row(&keys, frame), log.precision)?;
        write!(out, "      }}\n    }}")?;
    }

    write!(out, "\n  ],\n  \"pooled_metrics\": {{")?;
    for (comma, (key, &series)) in separated(keys.iter().zip(&log.metrics)) {
        write!(out, "{comma}\n    {key}: {{")?;
        for (comma, (method, score)) in separated(pooled(series)) {
            write!(out, "{comma}\n      \"{method}\": {}", number(score, log.precision))?;
        }
        write!(out, "\n    }}")?;
    }

    write!(out, "\n  }},\n  \"aggregate_metrics\": {{")?;
    for (comma, aggregate) in separated(log.scores.aggregates()) {
        let (key, score) = (escape::json(aggregate.name()), aggregate.value());
        write!(out, "{comma}\n    {key}: {}", number(score, log.precision))?;
    }
    writeln!(out, "\n  }}\n}}")
}

fn write_row<'a>(
    out: &mut impl Write,
    row: impl Iterator<Item = (&'a str, f64)>,
    precision: Precision,
) -> Result<()> {
    let mut row = row.peekable();
    while let Some((key, score)) = row.next() {
        let comma = if row.peek().is_some() { "," } else { "" };
        // libvmaf ends no line after a null.
        let end = if score.is_finite() { "\n" } else { "" };
        write!(out, "        {key}: {}{comma}{end}", number(score, precision))?;
    }
    Ok(())
}

/// Each item, with what parts it from the one before.
fn separated<T>(items: impl IntoIterator<Item = T>) -> impl Iterator<Item = (&'static str, T)> {
    std::iter::once("").chain(std::iter::repeat(",")).zip(items)
}

fn number(score: f64, precision: Precision) -> impl Display {
    fmt::from_fn(move |f| match score.is_finite() {
        true => precision.display(score).fmt(f),
        false => f.write_str("null"),
    })
}
