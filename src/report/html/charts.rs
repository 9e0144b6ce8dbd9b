//! What the page's scripts draw their charts from.

use serde::Serialize;

use super::base64;
use super::tables::{Encode, Table};
use crate::{Outcome, Series};

/// How many scores the page holds, at two bytes each: every frame of two hours at 60 a second, and
/// then some. The first metric has the first call on two thirds of them.
const SCORES: usize = 750_000;
/// How many frames have their times listed, where the frame rate varies.
const TIMES: usize = 20_000;
/// Stands for a score that is missing or not finite.
const NONE: u16 = u16::MAX;

#[derive(Serialize)]
pub struct Charts<'a> {
    encodes: &'a [Encode],
    /// For each encode, some frames with their times in seconds. `None` if any encode has no rate.
    clocks: Option<Vec<Vec<(u32, f64)>>>,
    metrics: Vec<Metric<'a>>,
}

#[derive(Serialize)]
struct Metric<'a> {
    title: &'a str,
    sign: Option<f64>,
    decimals: usize,
    /// The scores that 0 and `NONE - 1` stand for.
    span: [f64; 2],
    /// One for each encode.
    lines: Vec<Option<Line>>,
}

/// One encode's scores, as points that are each one frame or the same number of frames.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    mean: f64,
    on_hull: Option<bool>,
    /// The first point's frame, the frames from a point to the next, and the frame after the last.
    first: u32,
    step: u64,
    end: u64,
    /// Each point's mean, as 16-bit little-endian numbers in Base64.
    means: String,
    /// Each point's worst score, if points pool frames, so that no dip is lost.
    worst: Option<String>,
}

impl<'a> Charts<'a> {
    pub fn new(outcomes: &[Outcome], encodes: &'a [Encode], tables: &'a [Table]) -> Self {
        let frames: usize = outcomes.iter().map(|outcome| outcome.scores().frames().count()).sum();
        let others = tables.len().saturating_sub(1);
        let first = (SCORES / tables.len().max(1)).max(frames.min(SCORES * 2 / 3));
        let metric = |(place, table): (usize, &'a Table)| {
            let room = if place == 0 { first } else { (SCORES - first) / others } / outcomes.len();
            let lines = outcomes.iter().zip(&table.rows).map(|(outcome, row)| {
                let (series, row) = (outcome.scores().metric(&table.label).ok()?, row.as_ref()?);
                let line = Line::new(series, outcome.scores().subsample, table, room)?;
                Some(Line { mean: row.mean, on_hull: row.on_hull, ..line })
            });
            let Table { title, sign, decimals, span, .. } = table;
            Metric { title, sign: *sign, decimals: *decimals, span: *span, lines: lines.collect() }
        };
        let clocks =
            outcomes.iter().map(|outcome| clock(outcome, TIMES / outcomes.len())).collect();
        Self { encodes, clocks, metrics: tables.iter().enumerate().map(metric).collect() }
    }
}

impl Line {
    /// In no more than about `room` numbers.
    fn new(series: Series, subsample: u32, table: &Table, room: usize) -> Option<Self> {
        let scores: Vec<_> = series.iter().collect();
        let (first, last) = (scores.first()?.0, scores.last()?.0);
        let count = ((last - first) / subsample) as usize + 1;
        let pooled = if count <= room { 1 } else { count.div_ceil((room / 2).max(1)) };
        let point = |frame: u32| ((frame - first) / subsample) as usize / pooled;

        let [low, high] = table.span;
        let code = |score: f64| ((score - low) / (high - low) * f64::from(NONE - 1)).round() as u16;
        let worse = if table.is_lower_better() { f64::max } else { f64::min };
        let mut codes = vec![[NONE; 2]; count.div_ceil(pooled)];
        for scores in scores.chunk_by(|a, b| point(a.0) == point(b.0)) {
            let finite =
                || scores.iter().map(|&(_, score)| score).filter(|score| score.is_finite());
            if let Some(worst) = finite().reduce(worse) {
                let mean = finite().sum::<f64>() / finite().count() as f64;
                codes[point(scores[0].0)] = [mean, worst].map(code);
            }
        }
        let column = |which: usize| {
            base64(&codes.iter().flat_map(|codes| codes[which].to_le_bytes()).collect::<Vec<_>>())
        };
        Some(Self {
            mean: f64::NAN,
            on_hull: None,
            first,
            step: pooled as u64 * u64::from(subsample),
            end: u64::from(last) + 1,
            means: column(0),
            worst: (pooled > 1).then(|| column(1)),
        })
    }
}

/// The times of its first and last frames, and of up to `room` more if its frame rate varies.
fn clock(outcome: &Outcome, room: usize) -> Option<Vec<(u32, f64)>> {
    let frames = outcome.pairing().frames();
    let (start, end) = (frames.start as u32, (frames.end as u32).max(frames.start as u32 + 1));
    let step = (end - start) as usize;
    let step = if outcome.clock.is_steady() { step } else { step.div_ceil(room.max(1)) };
    let listed = (start..end).step_by(step).chain([end]);
    listed.map(|frame| Some((frame, outcome.time_of(frame)?.seconds()))).collect()
}
