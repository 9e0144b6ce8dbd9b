//! The XML layout.

use std::io::{Result, Write};

use super::{LIBVMAF_VERSION, Log, Precision, escape, pooled};

pub(super) fn write(log: &Log, out: &mut impl Write) -> Result<()> {
    let (width, height) = log.scores.format().map_or((0, 0), |format| format.plane_size(0));
    writeln!(out, r#"<VMAF version="{}">"#, LIBVMAF_VERSION.to_string_lossy())?;
    writeln!(out, r#"  <params qualityWidth="{width}" qualityHeight="{height}" />"#)?;
    writeln!(out, r#"  <fyi fps="{}" />"#, Precision::Decimals(2).display(log.fps))?;

    writeln!(out, "  <frames>")?;
    let names = log.labels(escape::xml_name);
    for frame in log.scores.frames() {
        write!(out, r#"    <frame frameNum="{frame}" "#)?;
        end_element(out, log.row(&names, frame), log.precision)?;
    }
    writeln!(out, "  </frames>")?;

    writeln!(out, "  <pooled_metrics>")?;
    for &series in &log.metrics {
        write!(out, r#"    <metric name="{}" "#, escape::xml_text(series.label()))?;
        end_element(out, pooled(series), log.precision)?;
    }
    writeln!(out, "  </pooled_metrics>")?;

    write!(out, "  <aggregate_metrics ")?;
    let aggregates = log.scores.aggregates().iter();
    end_element(out, aggregates.map(|a| (escape::xml_name(a.name()), a.value())), log.precision)?;
    writeln!(out, "</VMAF>")
}

fn end_element(
    out: &mut impl Write,
    scores: impl Iterator<Item = (impl AsRef<str>, f64)>,
    precision: Precision,
) -> Result<()> {
    for (name, score) in scores {
        write!(out, r#"{}="{}" "#, name.as_ref(), precision.display(score))?;
    }
    writeln!(out, "/>")
}
