//! Scores of a part of a video: how they are stored, and how parts are joined.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Rank, Scores};
use crate::{Aggregate, Error, Format, Layout, Result};

impl Scores {
    /// Adds the scores of other frames of the same video, from a scorer with the same job.
    ///
    /// With [`ScorerBuilder::frames`](crate::ScorerBuilder::frames), the result is what one run
    /// over all the frames gives, bit for bit.
    ///
    /// ```
    /// let [mut first, second] = [0, 1].map(|frame| {
    ///     let mut scorer = vmaf::Scorer::builder().build().unwrap();
    ///     scorer.import("bitrate", frame, 900.0).unwrap();
    ///     scorer.finish().unwrap()
    /// });
    /// first.append(second.clone())?;
    /// assert_eq!(first.frames().count(), 2);
    /// assert!(first.append(second).is_err());
    /// # Ok::<(), vmaf::Error>(())
    /// ```
    pub fn append(&mut self, other: Self) -> Result<()> {
        self.check_fit(&other)?;
        for column in other.columns {
            let ours = self.column(column.name, column.label, column.rank);
            column.values.since(0).try_for_each(|(frame, score)| self.put(ours, frame, score))?;
        }
        for theirs in other.aggregates {
            match self.aggregates.iter_mut().find(|ours| ours.name == theirs.name) {
                Some(ours) => {
                    ours.squared_error = ours.squared_error.saturating_add(theirs.squared_error);
                    ours.samples = ours.samples.saturating_add(theirs.samples);
                }
                None => self.aggregates.push(theirs),
            }
        }
        other.warnings.iter().for_each(|warning| self.warn(warning));
        self.format = self.format.or(other.format);
        self.frame_count = self.frame_count.saturating_add(other.frame_count);
        self.elapsed = self.elapsed.saturating_add(other.elapsed);
        Ok(())
    }

    /// With the scores that another scorer gave the same frames. Of two, the lower stands.
    #[cfg(feature = "compare")]
    pub(crate) fn with_lowest(mut self, other: Self) -> Result<Self> {
        for theirs in other.columns {
            let column = self.column(theirs.name, theirs.label, theirs.rank);
            let ours = std::mem::take(&mut self.columns[column].values);
            for (frame, score) in theirs.values.since(0) {
                self.put(column, frame, ours.get(frame).map_or(score, |ours| ours.min(score)))?;
            }
        }
        Ok(self)
    }

    fn check_fit(&self, other: &Self) -> Result<()> {
        if let Some((ours, theirs)) = self.format.zip(other.format).filter(|(a, b)| a != b) {
            return Err(Error::InvalidArgument(format!("one part is {ours} and one is {theirs}")));
        }
        if self.subsample != other.subsample {
            return Err(Error::InvalidArgument("the parts are subsampled differently".into()));
        }
        for theirs in &other.columns {
            let Some(ours) = self.find(&theirs.name).map(|id| &self.columns[id]) else { continue };
            if let Some((frame, _)) = theirs.values.since(0).find(|&(f, _)| ours.values.has(f)) {
                return Err(Error::DuplicateScore { metric: theirs.name.clone(), frame });
            }
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: Option<(usize, usize, u32, Layout)>,
    subsample: u32,
    frame_count: u64,
    elapsed: Duration,
    warnings: Vec<String>,
    aggregates: Vec<Aggregate>,
    metrics: Vec<StoredColumn>,
}

#[derive(Serialize, Deserialize)]
struct StoredColumn {
    name: String,
    label: String,
    rank: Rank,
    /// The scores' bits by frame, since not every format has infinity or keeps every digit.
    bits: BTreeMap<u32, u64>,
}

/// Every bit of every score is kept, in any of serde's formats.
impl Serialize for Scores {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let metrics = self.columns.iter().map(|column| StoredColumn {
            name: column.name.clone(),
            label: column.label.clone(),
            rank: column.rank,
            bits: column.values.since(0).map(|(frame, score)| (frame, score.to_bits())).collect(),
        });
        let stored = Stored {
            format: self.format.map(|f| (f.width(), f.height(), f.depth(), f.layout())),
            subsample: self.subsample,
            frame_count: self.frame_count,
            elapsed: self.elapsed,
            warnings: self.warnings.clone(),
            aggregates: self.aggregates.clone(),
            metrics: metrics.collect(),
        };
        stored.serialize(serializer)
    }
}

/// Models are not stored, so their scores are then found by name, with [`Scores::metric`].
impl<'de> Deserialize<'de> for Scores {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { format, subsample, frame_count, elapsed, warnings, aggregates, metrics } =
            Stored::deserialize(deserializer)?;
        let format = format.map(|(w, h, depth, layout)| Format::new(w, h, depth, layout));
        let format = format.transpose().map_err(D::Error::custom)?;
        let mut scores =
            Self { format, frame_count, elapsed, warnings, aggregates, ..Self::new(subsample) };
        for StoredColumn { name, label, rank, bits } in metrics {
            let column = scores.column(name, label, rank);
            for (frame, bits) in bits {
                scores.put(column, frame, f64::from_bits(bits)).map_err(D::Error::custom)?;
            }
        }
        Ok(scores)
    }
}
