//! The two layouts that have a line for each frame.

use std::io::{Result, Write};

use super::{Log, escape};

pub(super) fn write_csv(log: &Log, out: &mut impl Write) -> Result<()> {
    write!(out, "Frame,")?;
    log.labels(escape::csv).iter().try_for_each(|label| write!(out, "{label},"))?;
    writeln!(out)?;
    for frame in log.scores.frames() {
        write!(out, "{frame},")?;
        for series in &log.metrics {
            match series.get(frame) {
                Some(score) => write!(out, "{},", log.precision.display(score))?,
                None => write!(out, ",")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

pub(super) fn write_subtitles(log: &Log, out: &mut impl Write) -> Result<()> {
    let labels = log.labels(escape::subtitle);
    for frame in log.scores.frames() {
        write!(out, "{{{frame}}}{{{}}}frame: {frame}|", u64::from(frame) + 1)?;
        for (label, score) in log.row(&labels, frame) {
            write!(out, "{label}: {}|", log.precision.display(score))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
