//! What ladders say together: which encodes are on a hull, and what one ladder saves over another.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::EncodeResult;
use super::curve::{self, LEAST_POINTS, Point};
use crate::compare::quality_sign;

/// How many more bits a ladder takes than the first for the same quality: the Bjøntegaard delta
/// rate, by PCHIP over the log rate, between their convex hulls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BdRate {
    /// The name of the reference of both ladders.
    pub reference: String,
    /// The ladder that is tested.
    pub ladder: String,
    /// The first ladder of that reference.
    pub anchor: String,
    /// The metric whose mean stands for quality.
    pub metric: String,
    /// Below 0, `ladder` saves bits.
    pub percent: Option<f64>,
    /// The lowest and the highest score over which it is averaged: those that both ladders reach.
    pub range: Option<[f64; 2]>,
    /// Why there is no `percent`.
    pub reason: Option<String>,
}

fn point(encode: &EncodeResult, metric: &str) -> Option<Point> {
    let pooled = encode.metrics.get(metric).filter(|pooled| pooled.mean.is_finite())?;
    let quality = pooled.mean * quality_sign(metric, pooled.model.is_some())?;
    Some(Point { rate: encode.bitrate_kbps.filter(|&rate| rate > 0.0)?, quality })
}

/// The encodes of one reference that have one ladder's name, or none.
struct Ladder<'a> {
    name: Option<String>,
    encodes: Vec<&'a mut EncodeResult>,
}

impl Ladder<'_> {
    /// Those that measure quality, each with its [`quality_sign`].
    fn metrics(&self) -> IndexMap<String, f64> {
        let all = self.encodes.iter().flat_map(|encode| &encode.metrics);
        all.filter_map(|(name, pooled)| {
            Some((name.clone(), quality_sign(name, pooled.model.is_some())?))
        })
        .collect()
    }

    fn hull(&self, metric: &str) -> Vec<Point> {
        curve::hull(self.encodes.iter().filter_map(|encode| point(encode, metric)).collect())
    }

    fn mark_hulls(&mut self) {
        for metric in self.metrics().keys() {
            let hull = self.hull(metric);
            for encode in &mut self.encodes {
                let on_hull = point(encode, metric).map(|point| hull.contains(&point));
                encode.metrics.entry(metric.clone()).and_modify(|pooled| pooled.on_hull = on_hull);
            }
        }
        for encode in &mut self.encodes {
            encode.on_hull = encode.metrics.values().find_map(|pooled| pooled.on_hull);
        }
    }

    /// Its hull, if that can carry a curve.
    fn curve(&self, metric: &str) -> Result<Vec<Point>, String> {
        let (name, hull) = (self.name.as_deref().unwrap_or_default(), self.hull(metric));
        let lacks = |what, lacks: fn(&EncodeResult) -> bool| {
            let encode = self.encodes.iter().find(|encode| lacks(encode))?;
            Some(format!("{} of {name} has no {what}", encode.file))
        };
        let gap = lacks("scores", |encode| encode.error.is_some())
            .or_else(|| lacks("bitrate", |encode| encode.bitrate_kbps.is_none()));
        match (gap, hull.len()) {
            (Some(gap), _) => Err(gap),
            (None, count @ ..LEAST_POINTS) => Err(format!(
                "too few points: {name} has {count} on its hull, and it takes {LEAST_POINTS}"
            )),
            (None, _) => Ok(hull),
        }
    }

    /// The percentage, and the range of scores.
    fn against(&self, anchor: &Self, metric: &str, sign: f64) -> Result<(f64, [f64; 2]), String> {
        let (theirs, ours) = (anchor.curve(metric)?, self.curve(metric)?);
        let as_scores =
            |[low, high]: [f64; 2]| if sign < 0.0 { [-high, -low] } else { [low, high] };
        let Some(range) = curve::overlap(&theirs, &ours) else {
            let [theirs, ours] = [(anchor, theirs), (self, ours)].map(|(ladder, hull)| {
                let [low, high] = as_scores([hull[0].quality, hull[hull.len() - 1].quality]);
                format!(
                    "{} scores {low:.4} to {high:.4}",
                    ladder.name.as_deref().unwrap_or_default()
                )
            });
            return Err(format!("no overlap: {theirs}, and {ours}"));
        };
        Ok((curve::bd_rate(&theirs, &ours, range), as_scores(range)))
    }
}

/// Marks the encodes that are on a hull, and sets each reference's later ladders against its first.
pub(super) fn compare(encodes: &mut [EncodeResult]) -> Vec<BdRate> {
    let mut titles: IndexMap<String, IndexMap<_, Vec<_>>> = IndexMap::new();
    for encode in encodes {
        let ladders = titles.entry(encode.reference.clone()).or_default();
        ladders.entry(encode.ladder.clone()).or_default().push(encode);
    }
    let mut rates = Vec::new();
    for (reference, ladders) in titles {
        let mut ladders: Vec<_> =
            ladders.into_iter().map(|(name, encodes)| Ladder { name, encodes }).collect();
        ladders.iter_mut().for_each(Ladder::mark_hulls);
        let metrics: IndexMap<_, _> = ladders.iter().flat_map(Ladder::metrics).collect();
        let mut named = ladders.iter().filter_map(|ladder| Some((ladder.name.as_ref()?, ladder)));
        let Some((anchor_name, anchor)) = named.next() else { continue };
        for (name, ladder) in named {
            rates.extend(metrics.iter().map(|(metric, &sign)| {
                let found = ladder.against(anchor, metric, sign);
                let (percent, range) = found.as_ref().ok().copied().unzip();
                BdRate {
                    reference: reference.clone(),
                    ladder: name.clone(),
                    anchor: anchor_name.clone(),
                    metric: metric.clone(),
                    percent,
                    range,
                    reason: found.err(),
                }
            }));
        }
    }
    rates
}
