//! Draws per-frame scores as SVG: a panel for each metric, and in it a line for each encode.

use std::io::{self, Write};

use super::escape::printable;
use crate::{Measured, Outcome};

struct Panel {
    title: String,
    lines: Vec<Line>,
}

struct Line {
    label: String,
    /// Frames in rising order, each with its score.
    points: Vec<(u32, f64)>,
}

const WIDTH: f64 = 960.0;
const LEFT: f64 = 56.0;
const RIGHT: f64 = WIDTH - 28.0;
const TITLE_HEIGHT: f64 = 44.0;
const CHART_HEIGHT: f64 = 280.0;
const AXIS_HEIGHT: f64 = 48.0;
const LEGEND_ROW: f64 = 20.0;

/// Okabe and Ito's colours, which colour-blind readers can tell apart, less their pale yellow.
const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"];
const DASHES: [&str; 3] = ["none", "6 3", "2 3"];

/// Draws each frame's score as SVG: a panel for each model and each other metric that was asked
/// for, and in it a line for each encode.
pub fn write_plot(outcomes: &[Outcome], svg: &mut dyn Write) -> io::Result<()> {
    draw(&panels(outcomes), svg)
}

fn draw(panels: &[Panel], svg: &mut dyn Write) -> io::Result<()> {
    let height: f64 = panels.iter().map(Panel::height).sum();
    writeln!(
        svg,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="#333">"##
    )?;
    writeln!(svg, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    let mut top = 0.0;
    for panel in panels {
        writeln!(svg, r#"<g transform="translate(0 {top})">"#)?;
        panel.draw(svg)?;
        writeln!(svg, "</g>")?;
        top += panel.height();
    }
    writeln!(svg, "</svg>")
}

fn panels(outcomes: &[Outcome]) -> Vec<Panel> {
    let line = |outcome: &Outcome, title| {
        let metric = outcome.metrics().find(|metric| metric.title == title)?;
        let (mean, points) = (metric.mean(), metric.series.iter().collect());
        let decimals = if mean < 10.0 { 4 } else { 2 };
        Some(Line { label: format!("{} (mean {mean:.decimals$})", outcome.encode()), points })
    };
    let panel = |Measured { title, .. }| Panel {
        title: title.to_owned(),
        lines: outcomes.iter().filter_map(|outcome| line(outcome, title)).collect(),
    };
    outcomes.iter().take(1).flat_map(Outcome::metrics).map(panel).collect()
}

impl Panel {
    fn height(&self) -> f64 {
        TITLE_HEIGHT + CHART_HEIGHT + AXIS_HEIGHT + LEGEND_ROW * (self.lines.len() as f64 + 0.5)
    }

    fn draw(&self, svg: &mut dyn Write) -> io::Result<()> {
        let bottom = TITLE_HEIGHT + CHART_HEIGHT;
        let points = || self.lines.iter().flat_map(Line::finite_points);
        let x = Axis::over(points().map(|point| point.0), 1.0, [LEFT, RIGHT]);
        let y = Axis::over(points().map(|point| point.1), 1e-6, [bottom, TITLE_HEIGHT]).rounded();

        let title = escape(&self.title);
        writeln!(
            svg,
            r#"<text x="{LEFT}" y="28" font-size="15" font-weight="bold">{title}</text>"#
        )?;
        for (at, label) in y.ticks() {
            writeln!(svg, r##"<path d="M{LEFT} {at:.1}H{RIGHT}" stroke="#e3e3e3"/>"##)?;
            text(svg, [LEFT - 8.0, at + 4.0], "end", &label)?;
        }
        for (at, label) in x.ticks() {
            writeln!(svg, r##"<path d="M{at:.1} {bottom}v5" stroke="#999"/>"##)?;
            text(svg, [at, bottom + 19.0], "middle", &label)?;
        }
        writeln!(svg, r##"<path d="M{LEFT} {bottom}H{RIGHT}" stroke="#999"/>"##)?;
        text(svg, [(LEFT + RIGHT) / 2.0, bottom + 38.0], "middle", "frame")?;

        for (index, line) in self.lines.iter().enumerate() {
            let legend = bottom + AXIS_HEIGHT + LEGEND_ROW * (index as f64 + 0.5);
            let placed = line.finite_points().map(|(frame, score)| [x.at(frame), y.at(score)]);
            stroke(svg, index, &thin_out(&placed.collect::<Vec<_>>()))?;
            stroke(svg, index, &[[LEFT, legend], [LEFT + 24.0, legend]])?;
            text(svg, [LEFT + 32.0, legend + 4.0], "start", &line.label)?;
        }
        Ok(())
    }
}

impl Line {
    fn finite_points(&self) -> impl Iterator<Item = (f64, f64)> {
        let points = self.points.iter().map(|&(frame, score)| (f64::from(frame), score));
        points.filter(|(_, score)| score.is_finite())
    }
}

/// Keeps the highest and lowest point of each pixel's column, so that no dip is lost.
fn thin_out(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let by_height = |a: &&[f64; 2], b: &&[f64; 2]| a[1].total_cmp(&b[1]);
    let mut kept = Vec::new();
    for column in points.chunk_by(|a, b| a[0].floor() == b[0].floor()) {
        kept.extend(column.iter().min_by(by_height));
        kept.extend(column.iter().max_by(by_height));
    }
    kept.sort_by(|a: &[f64; 2], b| a[0].total_cmp(&b[0]));
    kept.dedup();
    kept
}

fn stroke(svg: &mut dyn Write, style: usize, points: &[[f64; 2]]) -> io::Result<()> {
    let colour = COLOURS[style % COLOURS.len()];
    if let [[x, y]] = points {
        return writeln!(svg, r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{colour}"/>"#);
    }
    let dashes = DASHES[style / COLOURS.len() % DASHES.len()];
    let points: Vec<_> = points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
    writeln!(
        svg,
        r#"<polyline fill="none" stroke="{colour}" stroke-width="1.6" stroke-linejoin="round" stroke-dasharray="{dashes}" points="{}"/>"#,
        points.join(" ")
    )
}

fn text(svg: &mut dyn Write, [x, y]: [f64; 2], anchor: &str, text: &str) -> io::Result<()> {
    writeln!(svg, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#, escape(text))
}

fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

struct Axis {
    low: f64,
    high: f64,
    step: f64,
    /// Where `low` and `high` are drawn.
    ends: [f64; 2],
}

impl Axis {
    const MOST_TICKS: f64 = 9.0;

    /// Spans `values`, with ticks at multiples of 1, 2 or 5 times a power of ten.
    fn over(values: impl Iterator<Item = f64>, least_step: f64, ends: [f64; 2]) -> Self {
        let span = values.map(|v| (v, v)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = match span.unwrap_or_default() {
            (low, high) if high - low < least_step => (low, low + 1.0),
            span => span,
        };
        let rough = ((high - low) / (Self::MOST_TICKS - 1.0)).max(least_step);
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|m| m * power >= rough).unwrap_or(10.0) * power;
        Self { low, high, step, ends }
    }

    /// Widened to begin and end on a tick.
    fn rounded(self) -> Self {
        let Self { low, high, step, .. } = self;
        Self { low: (low / step).floor() * step, high: (high / step).ceil() * step, ..self }
    }

    fn at(&self, value: f64) -> f64 {
        self.ends[0] + (value - self.low) / (self.high - self.low) * (self.ends[1] - self.ends[0])
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        const SLACK: f64 = 1e-6;
        let decimals = (-self.step.log10() - SLACK).ceil() as usize;
        let first = (self.low / self.step - SLACK).ceil() as i64;
        let last = (self.high / self.step + SLACK).floor() as i64;
        let values = (first..=last).map(|tick| tick as f64 * self.step);
        values.map(move |value| (self.at(value), format!("{value:.decimals$}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_numbers_that_cover_the_scores() {
        let labels = |values: [f64; 2]| {
            let axis = Axis::over(values.into_iter(), 1e-6, [0.0, 1.0]).rounded();
            axis.ticks().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(labels([63.2, 99.1]), "60 65 70 75 80 85 90 95 100");
        assert_eq!(labels([0.931, 0.989]), "0.93 0.94 0.95 0.96 0.97 0.98 0.99");
    }

    #[test]
    fn a_long_title_stays_small_and_keeps_its_one_dip() {
        let points = (0..200_000).map(|frame| (frame, if frame == 77_777 { 0.0 } else { 100.0 }));
        let lines = vec![Line { label: "long".into(), points: points.collect() }];
        let mut svg = Vec::new();
        draw(&[Panel { title: "vmaf".into(), lines }], &mut svg).unwrap();
        assert!(svg.len() < 50_000);
        assert!(String::from_utf8(svg).unwrap().contains(" 396.7,324.0 "));
    }
}
