//! The pooled scores, for people.

use anyhow::{Result, ensure};
use console::{Alignment, measure_text_width, pad_str, style};
use vmaf::{Pooling, Series};

use crate::part::Part;
use crate::terminal::printable;

const WORST_FRAMES: usize = 3;

/// A heading, a pooling and its decimals.
const STATISTICS: [(&str, Pooling, usize); 5] = [
    ("mean", Pooling::Mean, 6),
    ("harmonic", Pooling::HarmonicMean, 6),
    ("min", Pooling::Min, 4),
    ("1%", Pooling::Percentile(1.0), 4),
    ("5%", Pooling::Percentile(5.0), 4),
];

/// Two lines about the run, and a row for each metric of each encode.
pub fn table(results: &[Part]) -> String {
    let mut rows = Vec::new();
    for part in results {
        for (position, (row, series)) in part.series().enumerate() {
            let encode = if position == 0 && results.len() > 1 { &part.encode } else { "" };
            let mut cells = vec![printable(encode), printable(&row.title)];
            cells.extend(
                STATISTICS.map(|(_, pooling, decimals)| {
                    format!("{:.decimals$}", pooled(series, pooling))
                }),
            );
            cells.push(if row.is_model { worst_frames(series) } else { String::new() });
            rows.push(cells);
        }
    }
    introduction(results) + &align(&rows)
}

fn introduction(results: &[Part]) -> String {
    let Some(longest) = results.iter().max_by_key(|part| part.extent.end) else {
        return String::new();
    };
    let Part { reference, encode, extent, backend, scores, .. } = longest;
    let subject = match results.len() {
        1 => printable(&format!("{encode} against {reference}")),
        count => printable(&format!("{count} encodes against {reference}")),
    };
    let format = scores.format().map(|format| format.to_string()).unwrap_or_default();
    let frames = match (extent.start, extent.end, extent.is_last) {
        (0, 1, true) => "1 frame".into(),
        (0, count, true) => format!("{count} frames"),
        (start, end, _) => format!("frames {start}:{end}"),
    };
    let rate = scores.frame_count() as f64 / scores.elapsed().as_secs_f64();
    format!("{subject}\n{format}, {frames} at {rate:.1} a second, {}\n\n", printable(backend))
}

/// Adds the headings, and leaves out empty columns. Text stands left, and numbers right.
fn align(rows: &[Vec<String>]) -> String {
    let text = |heading| (heading, Alignment::Left);
    let numbers = STATISTICS.map(|(heading, ..)| (heading, Alignment::Right));
    let columns = [text("encode"), text("metric")].into_iter().chain(numbers);
    let mut lines = vec![String::new(); rows.len() + 1];
    for (column, (heading, alignment)) in columns.chain([text("worst frames")]).enumerate() {
        let cells = rows.iter().map(|row| row[column].as_str());
        let Some(width @ 1..) = cells.clone().map(measure_text_width).max() else { continue };
        for (line, cell) in lines.iter_mut().zip([heading].into_iter().chain(cells)) {
            *line += &pad_str(cell, width.max(heading.len()), alignment, None);
            *line += "  ";
        }
    }
    lines[0] = style(lines[0].trim_end()).bold().to_string();
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

fn pooled(series: Series, pooling: Pooling) -> f64 {
    series.pool(pooling).unwrap_or(f64::NAN)
}

fn worst_frames(series: Series) -> String {
    let mut frames: Vec<_> = series.iter().collect();
    frames.sort_by(|a, b| a.1.total_cmp(&b.1));
    let worst = frames.iter().take(WORST_FRAMES).map(|(frame, _)| frame.to_string());
    worst.collect::<Vec<_>>().join(", ")
}

fn model_means(results: &[Part]) -> impl Iterator<Item = (&str, &str, f64)> {
    results.iter().flat_map(|part| {
        let models = part.series().filter(|(row, _)| row.is_model);
        models.map(|(row, series)| (&*part.encode, &*row.title, pooled(series, Pooling::Mean)))
    })
}

/// A line for each model, as libvmaf's command prints it. Several encodes are named first.
pub fn means(results: &[Part]) -> String {
    let line = |(encode, model, mean)| match results.len() {
        1 => format!("{model}: {mean:.6}"),
        _ => format!("{encode}: {model}: {mean:.6}"),
    };
    model_means(results).map(|mean| printable(&line(mean)) + "\n").collect()
}

/// A message for each model whose mean does not reach `threshold`.
pub fn shortfalls(results: &[Part], threshold: f64) -> Result<Vec<String>> {
    ensure!(model_means(results).next().is_some(), "--fail_under has no model's score to judge");
    let low = model_means(results).filter(|&(.., mean)| mean < threshold || mean.is_nan());
    let explain = |(encode, model, mean)| {
        format!("{encode} scores {mean:.6} with {model}, which is under {threshold}")
    };
    Ok(low.map(explain).collect())
}
