//! One metric over time, and its pooling.

use std::ops::RangeInclusive;

use super::Column;
use crate::memory::make_room;
use crate::model::percentile;
use crate::{Error, Result};

/// How the scores of many frames become one.
///
/// ```
/// use vmaf::{Pooling, Scorer};
///
/// let mut scorer = Scorer::builder().build()?;
/// for (frame, score) in (0..).zip([90.0, 70.0, 80.0]) {
///     scorer.import("opinion", frame, score)?;
/// }
/// let scores = scorer.finish()?;
/// assert_eq!(scores.metric("opinion")?.pool(Pooling::Percentile(25.0))?, 75.0);
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pooling {
    /// The lowest score.
    Min,
    /// The highest score.
    Max,
    /// The arithmetic mean.
    Mean,
    /// The harmonic mean of each score plus one, less one. It weighs bad frames more.
    HarmonicMean,
    /// The 50th percentile.
    Median,
    /// A percentile from 0 to 100, interpolated linearly between the two nearest scores.
    Percentile(f64),
}

impl Pooling {
    /// `scores` is not empty. Sums run in the frames' order, as libvmaf's do.
    fn apply(self, mut scores: Vec<f64>) -> Result<f64> {
        let (first, count) = (scores[0], scores.len() as f64);
        Ok(match self {
            Self::Min => scores.into_iter().fold(first, |min, s| if s < min { s } else { min }),
            Self::Max => scores.into_iter().fold(first, |max, s| if s > max { s } else { max }),
            Self::Mean => scores.iter().sum::<f64>() / count,
            Self::HarmonicMean => count / scores.iter().map(|s| 1.0 / (s + 1.0)).sum::<f64>() - 1.0,
            Self::Median => Self::Percentile(50.0).apply(scores)?,
            Self::Percentile(percent @ 0.0..=100.0) => {
                scores.sort_unstable_by(f64::total_cmp);
                percentile(&scores, percent)
            }
            Self::Percentile(percent) => {
                let why = format!("a percentile is from 0 to 100, not {percent}");
                return Err(Error::InvalidArgument(why));
            }
        })
    }
}

/// The scores of one metric.
///
/// ```
/// let mut scorer = vmaf::Scorer::builder().build()?;
/// scorer.import("bitrate", 7, 900.0)?;
/// let scores = scorer.finish()?;
/// assert_eq!(scores.metric("bitrate")?.iter().collect::<Vec<_>>(), [(7, 900.0)]);
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Series<'a> {
    pub(super) column: &'a Column,
    pub(super) subsample: u32,
}

impl<'a> Series<'a> {
    /// The metric's name in models and in libvmaf's interface.
    pub fn name(&self) -> &'a str {
        &self.column.name
    }

    /// The metric's name in logs.
    pub fn label(&self) -> &'a str {
        &self.column.label
    }

    /// The score at a frame, if it has one.
    pub fn get(&self, frame: u32) -> Option<f64> {
        self.column.values.get(frame)
    }

    /// The score at a frame.
    pub fn at(&self, frame: u32) -> Result<f64> {
        self.get(frame).ok_or_else(|| Error::MissingScore { metric: self.name().into(), frame })
    }

    /// The index and score of each frame that subsampling keeps, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, f64)> + use<'a> {
        let subsample = self.subsample;
        let all = self.column.values.since(0);
        all.filter(move |(frame, _)| frame.is_multiple_of(subsample))
    }

    /// Pools the frames that [`Self::iter`] gives.
    pub fn pool(&self, pooling: Pooling) -> Result<f64> {
        self.pooled(pooling, self.iter().map(|(_, score)| Ok(score)))
    }

    /// The same, or NaN where that means nothing. libvmaf's harmonic mean has a pole at -1, which
    /// SSIMULACRA2 crosses.
    #[cfg(feature = "compare")]
    pub(crate) fn pool_or_nan(&self, pooling: Pooling) -> f64 {
        let crosses_pole = || self.iter().any(|(_, score)| score <= -1.0);
        let is_defined = pooling != Pooling::HarmonicMean || !crosses_pole();
        self.pool(pooling).ok().filter(|_| is_defined).unwrap_or(f64::NAN)
    }

    /// Pools the frames of a range that subsampling keeps. Each must have a score.
    pub fn pool_range(&self, pooling: Pooling, frames: RangeInclusive<u32>) -> Result<f64> {
        let scores = sampled(frames, self.subsample).map(|frame| self.at(frame));
        self.pooled(pooling, scores)
    }

    fn pooled(&self, pooling: Pooling, each: impl Iterator<Item = Result<f64>>) -> Result<f64> {
        let mut scores = Vec::new();
        for score in each {
            make_room(&mut scores, 1)?;
            scores.push(score?);
        }
        if scores.is_empty() {
            return Err(Error::NoScores(self.name().into()));
        }
        pooling.apply(scores)
    }
}

/// The frames of a range that subsampling keeps.
pub(super) fn sampled(frames: RangeInclusive<u32>, subsample: u32) -> impl Iterator<Item = u32> {
    let first = frames.start().checked_next_multiple_of(subsample);
    first.into_iter().flat_map(move |first| (first..=*frames.end()).step_by(subsample as usize))
}
