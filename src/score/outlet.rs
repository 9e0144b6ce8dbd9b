//! The way from an extractor's scores to their columns.

use std::ops::RangeInclusive;

use super::{ColumnId, Rank, Scores};
use crate::Result;
use crate::extractor::{Aggregate, Metric, Sink};

/// The names and columns of one request's metrics.
pub(crate) struct Outlet {
    /// The request's place among all.
    place: usize,
    suffix: String,
    columns: Vec<(Metric, ColumnId)>,
}

impl Outlet {
    pub fn new(place: usize, suffix: String) -> Self {
        Self { place, suffix, columns: Vec::new() }
    }

    /// The name under which `metric` is stored, and its name in logs.
    pub fn names(metric: Metric, suffix: &str) -> (String, String) {
        let label = format!("{}{suffix}", metric.label());
        (if suffix.is_empty() { metric.name().to_owned() } else { label.clone() }, label)
    }

    fn column(&mut self, metric: Metric, scores: &mut Scores) -> ColumnId {
        if let Some(&(_, column)) = self.columns.iter().find(|(known, _)| *known == metric) {
            return column;
        }
        // Of several requests, only the first can have the plain name of an unsuffixed metric.
        let suffix = match self.suffix.as_str() {
            suffix if metric.suffixed => suffix,
            _ if scores.metric(metric.name()).is_err() => "",
            "" => "_default",
            suffix => suffix,
        };
        let (name, label) = Self::names(metric, suffix);
        let rank = if metric.late { Rank::Late } else { Rank::Early };
        let column = scores.column(name, label, rank(self.place));
        self.columns.push((metric, column));
        column
    }
}

/// Stores the scores of one extractor, which has an outlet for each of its requests.
pub(crate) struct Store<'a> {
    outlets: &'a mut [Outlet],
    scores: &'a mut Scores,
    /// Scores of other frames are dropped.
    frames: &'a RangeInclusive<u32>,
    /// Whether there has been room for every score.
    outcome: Result<()>,
}

impl<'a> Store<'a> {
    /// Runs `write`, and stores what it puts for `frames`.
    pub fn fill(
        outlets: &'a mut [Outlet],
        scores: &'a mut Scores,
        frames: &'a RangeInclusive<u32>,
        write: impl FnOnce(&mut dyn Sink) -> Result<()>,
    ) -> Result<()> {
        let mut store = Self { outlets, scores, frames, outcome: Ok(()) };
        write(&mut store).and(store.outcome)
    }
}

impl Sink for Store<'_> {
    fn put(&mut self, request: usize, frame: u32, metric: Metric, value: f64) {
        let column = self.outlets[request].column(metric, self.scores);
        if self.frames.contains(&frame) && self.outcome.is_ok() {
            self.outcome = self.scores.put(column, frame, value);
        }
    }

    fn aggregate(&mut self, request: usize, mut aggregate: Aggregate) {
        aggregate.name += &self.outlets[request].suffix;
        self.scores.put_aggregate(aggregate);
    }

    fn warn(&mut self, message: &str) {
        self.scores.warn(message);
    }
}
