//! The result of a comparison for one encode.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::coding::Coding;
use super::footage::Footage;
use super::notes::{self, Note};
use super::pairing::Pairing;
use super::plan::Plan;
use super::seam::Digest;
use crate::{Pooling, Scores, Series};

/// The scores of one encode, and what was done to get them.
///
/// It may cover a range of frames, as a *part*: see [`write_part`](Self::write_part).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outcome {
    #[serde(rename = "vmaf_part")]
    pub(super) version: Version,
    pub(super) reference: String,
    pub(super) encode: String,
    pub(super) settings: Vec<String>,
    pub(super) extent: Extent,
    pub(super) backend: String,
    pub(super) rows: Vec<Row>,
    pub(super) scores: Scores,
    // The rest is not in version 1.
    #[serde(default)]
    pub(super) plan: Option<Plan>,
    #[serde(default)]
    pub(super) pairing: Pairing,
    /// How much higher the reference's frame rate is than the encode's, as a share.
    #[serde(default)]
    pub(super) drift: f64,
    #[serde(default)]
    pub(super) digests: [Option<Digest>; 2],
    #[serde(default)]
    pub(super) notes: Vec<Note>,
    #[serde(default)]
    pub(super) rung: Rung,
    #[serde(default)]
    pub(super) coding: Coding,
    #[serde(default)]
    pub(crate) clock: Clock,
    #[serde(skip)]
    pub(super) footage: Option<Arc<Footage>>,
}

/// Where an encode stands among those of its comparison.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Rung {
    pub ladder: Option<String>,
    /// Among all the encodes, counted from 0.
    pub place: usize,
}

/// The version of the file format. It comes first, so that any other is refused by name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Version {
    V1,
    V2,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub start: u32,
    pub end: u32,
    /// Whether the pairs end where the part does.
    pub is_last: bool,
    /// The fingerprints of the videos at `start` and at `end`.
    pub seams: [Option<u64>; 2],
    /// The reference frames that those two frames are paired with.
    #[serde(default)]
    pub joints: [Option<u64>; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Row {
    pub title: String,
    pub metric: String,
    pub is_model: bool,
}

impl Row {
    pub fn plain(label: &str) -> Self {
        Self { title: label.into(), metric: label.into(), is_model: false }
    }
}

/// 1 where more is better, and -1 where less is. Motion and the like say nothing of quality.
pub(crate) fn quality_sign(metric: &str, is_model: bool) -> Option<f64> {
    let has = |words: &[&str]| words.iter().any(|word| metric.contains(word));
    match () {
        () if is_model => Some(1.0),
        () if has(&["motion", "moment", "_stddev", "_num", "_den", "cambi_source"]) => None,
        () if has(&["cambi", "mse_", "speed_", "aim"]) => Some(-1.0),
        () => Some(1.0),
    }
}

/// A metric that was asked for, from [`Outcome::metrics`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Measured<'a> {
    /// A model's version or path, or a feature's label.
    pub title: &'a str,
    /// Whether it is a model's main score.
    pub is_model: bool,
    /// Its score for each frame.
    pub series: Series<'a>,
}

impl Measured<'_> {
    /// The arithmetic mean over the frames.
    pub fn mean(&self) -> f64 {
        self.series.pool(Pooling::Mean).unwrap_or(f64::NAN)
    }
}

impl Outcome {
    /// The reference's name.
    pub fn reference(&self) -> &str {
        &self.reference
    }

    /// The encode's name.
    pub fn encode(&self) -> &str {
        &self.encode
    }

    /// The name of its [ladder](crate::Comparison::ladder).
    pub fn ladder(&self) -> Option<&str> {
        self.rung.ladder.as_deref()
    }

    /// FFmpeg's name for the encode's codec. y4m and raw video have none.
    pub fn codec(&self) -> Option<&str> {
        self.coding.codec.as_deref()
    }

    /// The encode's mean number of frames a second. One that states none has the reference's.
    pub fn frame_rate(&self) -> Option<f64> {
        self.coding.frame_rate(self.pairing.is_in_step())
    }

    /// The size of the encode's video packets: all of them, or those of the frames that were asked
    /// for. Uncompressed video, images and pipes have none.
    pub fn bytes(&self) -> Option<u64> {
        self.coding.packets.map(|packets| packets.bytes)
    }

    /// Those [`bytes`](Self::bytes) over the time that their frames last, in 1,000 bits a second.
    pub fn bitrate_kbps(&self) -> Option<f64> {
        self.coding.kbps(self.pairing.is_in_step())
    }

    /// The mean of the first model, or else of the first feature. With neither, it is NaN.
    pub fn mean(&self) -> f64 {
        self.metrics().next().map_or(f64::NAN, |metric| metric.mean())
    }

    /// The models and features that were asked for, as against those that the models needed.
    pub fn metrics(&self) -> impl Iterator<Item = Measured<'_>> {
        self.rows.iter().filter_map(|Row { title, metric, is_model }| {
            let series = self.scores.metric(metric).ok().filter(|s| s.iter().next().is_some())?;
            Some(Measured { title, is_model: *is_model, series })
        })
    }

    /// Every score, by the index of the encode's frame.
    pub fn scores(&self) -> &Scores {
        &self.scores
    }

    /// Which frames were scored against which.
    pub fn pairing(&self) -> &Pairing {
        &self.pairing
    }

    /// How the pictures were cropped and converted. A part in format v1 does not say.
    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_ref()
    }

    /// The hardware that computed it, in words.
    pub fn backend(&self) -> &str {
        &self.backend
    }

    /// What was done to the videos, and what is odd about them, a line each.
    pub fn notes(&self) -> Vec<Note> {
        let names = [&*self.reference, &self.encode];
        let of_scores = self.scores.warnings().iter();
        (notes::of_pairing(&self.pairing, names, self.extent.start.into()).into_iter())
            .chain(self.notes.clone())
            .chain(of_scores.map(|warning| Note::warning(format!("{}: {warning}", self.encode))))
            .collect()
    }

    pub(crate) fn extent(&self) -> Extent {
        self.extent
    }

    /// Draws the conclusions that take the whole video.
    pub(super) fn settled(mut self) -> Self {
        if self.extent.start == 0 && self.extent.is_last {
            self.pairing.excuse_drift(self.drift);
        }
        self
    }
}
