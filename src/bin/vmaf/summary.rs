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

/// A line about the run, and a row for each metric of each encode.
pub fn table(results: &[Part]) -> String {
    let mut headings = vec!["encode", "metric"];
    headings.extend(STATISTICS.map(|(heading, ..)| heading));
    headings.push("worst frames");
    let mut rows = vec![headings.into_iter().map(String::from).collect::<Vec<_>>()];
    for part in results {
        for (position, (row, series)) in part.series().enumerate() {
            let encode = if position == 0 { &part.encode } else { "" };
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
    let table = if rows.len() > 1 { align(&rows) } else { String::new() };
    format!("{}\n{table}", printable(&headline(results)))
}

fn headline(results: &[Part]) -> String {
    let Some(longest) = results.iter().max_by_key(|part| part.extent.end) else {
        return String::new();
    };
    let Part { reference, extent, backend, scores, .. } = longest;
    let format = scores.format().map(|format| format.to_string()).unwrap_or_default();
    let frames = match (extent.start, extent.end, extent.is_last) {
        (0, 1, true) => "1 frame".into(),
        (0, count, true) => format!("{count} frames"),
        (start, end, _) => format!("frames {start}:{end}"),
    };
    let rate = scores.frame_count() as f64 / scores.elapsed().as_secs_f64();
    format!("{reference}: {format}, {frames} at {rate:.1} a second, {backend}")
}

/// Text stands left and numbers right. The first row is the headings.
fn align(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max();
    let widths: Vec<_> = (0..rows[0].len()).flat_map(width).collect();
    let line = |(position, row): (usize, &Vec<String>)| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            let is_number = (2..2 + STATISTICS.len()).contains(&column);
            pad_str(cell, width, if is_number { Alignment::Right } else { Alignment::Left }, None)
        });
        let line = cells.collect::<Vec<_>>().join("  ");
        let line = style(line.trim_end());
        format!("{}\n", if position == 0 { line.bold() } else { line })
    };
    rows.iter().enumerate().map(line).collect()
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
