//! The pooled scores and the BD-rates, as the page words them.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::compare::quality_sign;
use crate::report::names::short_names;
use crate::{BdRate, EncodeResult, Outcome, Pooled, Results, Verdict, printable};

/// How many colours the style sheet has.
const COLOURS: usize = 8;

/// What is said of an encode under every metric.
#[derive(Serialize)]
pub struct Encode {
    pub name: String,
    pub ladder: Option<String>,
    /// Encodes of one group share a hull.
    group: usize,
    pub colour: usize,
    kbps: Option<f64>,
    pub bitrate: String,
    /// Its size and its codec.
    pub kind: String,
    #[serde(skip)]
    pub verdict: Option<Verdict>,
}

pub struct Table {
    /// The metric's name in logs.
    pub label: String,
    pub title: String,
    /// 1 if more is better, and -1 if less is.
    pub sign: Option<f64>,
    pub decimals: usize,
    /// The lowest and the highest score of any frame.
    pub span: [f64; 2],
    /// One for each encode.
    pub rows: Vec<Option<Pooled>>,
    pub savings: Vec<BdRate>,
}

pub fn encodes(results: &Results) -> Vec<Encode> {
    let files: Vec<_> = results.encodes.iter().map(|encode| encode.file.as_str()).collect();
    let group = |encode: &EncodeResult| (encode.reference.clone(), encode.ladder.clone());
    let groups: IndexSet<_> = results.encodes.iter().map(group).collect();
    let encode = |(place, (result, name)): (usize, (&EncodeResult, String))| {
        let group = groups.get_index_of(&group(result)).unwrap_or(0);
        let size = result.width.zip(result.height).map(|(w, h)| format!("{w}×{h}"));
        let depth = result.bit_depth.filter(|&depth| depth > 8).map(|depth| format!("{depth}-bit"));
        let kind: Vec<_> = size.into_iter().chain(depth).chain(result.codec.clone()).collect();
        Encode {
            name,
            ladder: result.ladder.as_deref().map(printable),
            group,
            colour: if groups.len() == 1 && files.len() <= COLOURS {
                place
            } else {
                group % COLOURS
            },
            kbps: result.bitrate_kbps.filter(|&kbps| kbps > 0.0),
            bitrate: result.bitrate_kbps.map(bitrate).unwrap_or_default(),
            kind: printable(&kind.join(" ")),
            verdict: result.gate.clone(),
        }
    };
    results.encodes.iter().zip(short_names(&files)).enumerate().map(encode).collect()
}

/// One for each metric that was asked for.
pub fn tables(outcomes: &[Outcome], results: &Results) -> Vec<Table> {
    let metrics = outcomes.iter().flat_map(Outcome::metrics);
    let metrics: IndexMap<_, _> = metrics.map(|metric| (metric.series.label(), metric)).collect();
    let table = |(label, metric): (&str, crate::Measured)| {
        let rows: Vec<_> = results.encodes.iter().map(|e| e.metrics.get(label).cloned()).collect();
        let ends =
            || rows.iter().flatten().flat_map(|row| [row.min, row.max]).filter(|s| s.is_finite());
        let span =
            [ends().reduce(f64::min), ends().reduce(f64::max)].map(Option::unwrap_or_default);
        Table {
            label: label.to_owned(),
            title: short_names(&[metric.title]).remove(0),
            sign: quality_sign(label, metric.is_model),
            decimals: if metric.is_model { 2 } else { super::decimals(&span[1]) },
            span,
            rows,
            savings: results.bd_rate.iter().filter(|rate| rate.metric == label).cloned().collect(),
        }
    };
    metrics.into_iter().map(table).collect()
}

impl Table {
    pub fn score(&self, score: &f64) -> String {
        if score.is_nan() { "–".into() } else { format!("{score:.*}", self.decimals) }
    }

    pub fn is_lower_better(&self) -> bool {
        self.sign == Some(-1.0)
    }

    /// The 5th percentile, the 1st and the extreme, at the end where the bad frames are.
    pub fn tail(&self, row: &Pooled) -> [f64; 3] {
        match self.is_lower_better() {
            true => [row.p75, row.p95, row.max],
            false => [row.p5, row.p1, row.min],
        }
    }

    pub fn tail_headings(&self) -> [&str; 3] {
        if self.is_lower_better() { ["75%", "95%", "Max"] } else { ["5%", "1%", "Min"] }
    }

    /// Where a row's box plot has its ends, quartiles and mean, as properties of CSS.
    pub fn box_plot(&self, row: &Pooled) -> String {
        let [low, high] = self.span;
        let marks = [
            ("min", row.min),
            ("p25", row.p25),
            ("mean", row.mean),
            ("p75", row.p75),
            ("max", row.max),
        ];
        let property = |(name, score): (&str, f64)| {
            let share =
                if high > low { ((score - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 };
            format!("--{name}:{:.1}%", 100.0 * share)
        };
        marks.map(property).join(";")
    }
}

fn bitrate(kbps: f64) -> String {
    if kbps < 100.0 { format!("{kbps:.1}") } else { grouped(kbps.round() as u64) }
}

pub fn frames(count: u64) -> String {
    format!("{} frame{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// As in 172,800.
fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
