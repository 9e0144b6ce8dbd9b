//! The scores of a video: storage, model predictions and pooling.

mod outlet;
mod part;
mod predict;
mod series;
mod values;

use std::time::Duration;

pub(crate) use outlet::{Outlet, Store};
pub use series::{Pooling, Series};

use crate::{Aggregate, Error, Format, Result};
use predict::Predictor;
use values::Values;

/// A column's place in [`Scores::columns`].
pub(crate) type ColumnId = usize;

/// Logs list columns by rank, then in the order in which they were made.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) enum Rank {
    /// With the place of its request among all.
    Early(usize),
    Late(usize),
    Model,
}

/// One metric's scores.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    pub label: String,
    pub rank: Rank,
    /// By frame index, so that a large index costs no more than a small one.
    pub values: Values,
}

/// Every score of a video, by metric and frame.
///
/// ```
/// use vmaf::{Pooling, Scorer};
///
/// let mut scorer = Scorer::builder().build()?;
/// scorer.import("bitrate", 0, 900.0)?;
/// scorer.import("bitrate", 1, 1100.0)?;
/// let scores = scorer.finish()?;
/// assert_eq!(scores.metric("bitrate")?.pool(Pooling::Mean)?, 1000.0);
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scores {
    pub(crate) columns: Vec<Column>,
    pub(crate) aggregates: Vec<Aggregate>,
    pub(crate) subsample: u32,
    pub(crate) format: Option<Format>,
    pub(crate) frame_count: u64,
    pub(crate) elapsed: Duration,
    warnings: Vec<String>,
    predictors: Vec<Predictor>,
}

impl Scores {
    pub(crate) fn new(subsample: u32) -> Self {
        Self {
            columns: Vec::new(),
            aggregates: Vec::new(),
            subsample: subsample.max(1),
            format: None,
            frame_count: 0,
            elapsed: Duration::ZERO,
            warnings: Vec::new(),
            predictors: Vec::new(),
        }
    }

    /// The scores of a metric or a model, by its name or by its label in logs.
    pub fn metric(&self, name: &str) -> Result<Series<'_>> {
        let column = self.find(name).or_else(|| self.columns.iter().position(|c| c.label == name));
        column.map(|column| self.series(column)).ok_or_else(|| Error::NoScores(name.to_owned()))
    }

    /// Every metric that has a score, in the order of logs.
    pub fn metrics(&self) -> impl Iterator<Item = Series<'_>> {
        let mut columns: Vec<_> = (0..self.columns.len()).collect();
        columns.retain(|&column| !self.columns[column].values.is_empty());
        columns.sort_by_key(|&column| self.columns[column].rank);
        columns.into_iter().map(|column| self.series(column))
    }

    /// The indices of the frames that have a score and that subsampling keeps, in order.
    pub fn frames(&self) -> impl Iterator<Item = u32> {
        let next = |from: u32| {
            let firsts = self.columns.iter().filter_map(|c| c.values.since(from).next());
            firsts.map(|(frame, _)| frame).min()
        };
        std::iter::successors(next(0), move |frame| next(frame.checked_add(1)?))
            .filter(|&frame| self.is_sampled(frame))
    }

    /// The scores of the video as a whole, known once it has ended.
    pub fn aggregates(&self) -> &[Aggregate] {
        &self.aggregates
    }

    /// What the extractors had to say, each message once.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The pictures' format, once there has been a picture.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// How many frames were scored, including those that subsampling skips.
    pub fn frame_count(&self) -> u64 {
        self.frame_count
    }

    /// The time from the first frame's submission to the last frame's scores.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    pub(crate) fn is_sampled(&self, frame: u32) -> bool {
        frame.is_multiple_of(self.subsample)
    }

    fn series(&self, column: ColumnId) -> Series<'_> {
        Series { column: &self.columns[column], subsample: self.subsample }
    }

    fn find(&self, name: &str) -> Option<ColumnId> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// The column of this name, which is made if there is none.
    pub(crate) fn column(&mut self, name: String, label: String, rank: Rank) -> ColumnId {
        self.find(&name).unwrap_or_else(|| {
            self.columns.push(Column { name, label, rank, values: Values::default() });
            self.columns.len() - 1
        })
    }

    /// The first score stands: requests that share a name compute the same value.
    pub(crate) fn put(&mut self, column: ColumnId, frame: u32, value: f64) -> Result<()> {
        self.columns[column].values.put(frame, value)
    }

    pub(crate) fn import(&mut self, name: &str, frame: u32, value: f64) -> Result<()> {
        let mut known = crate::feature::extractors().iter().flat_map(|e| e.metrics());
        let label = known.find(|metric| metric.name() == name).map_or(name, |m| m.label());
        let column = self.column(name.to_owned(), label.to_owned(), Rank::Early(0));
        if self.columns[column].values.has(frame) {
            return Err(Error::DuplicateScore { metric: name.to_owned(), frame });
        }
        self.put(column, frame, value)
    }

    pub(crate) fn put_aggregate(&mut self, aggregate: Aggregate) {
        if self.aggregates.iter().all(|known| known.name != aggregate.name) {
            self.aggregates.push(aggregate);
        }
    }

    pub(crate) fn warn(&mut self, message: &str) {
        if self.warnings.iter().all(|known| known != message) {
            self.warnings.push(message.to_owned());
        }
    }
}
