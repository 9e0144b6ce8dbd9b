//! What happens to a prediction on its way to a score: the transform, then clipping.

use serde::{Deserialize, Deserializer};

use crate::fingerprint::Fingerprint;

/// The caller's choices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finish {
    pub clip: bool,
    /// Applies a transform that the file does not itself enable.
    pub force_transform: bool,
}

/// A model's mapping from predictions to scores.
#[derive(PartialEq)]
pub struct Mapping {
    transform: Option<Transform>,
    range: Option<[f64; 2]>,
}

impl Mapping {
    pub fn new(transform: Option<Transform>, range: Option<[f64; 2]>) -> Result<Self, String> {
        if range.is_some_and(|[min, max]| min > max) {
            return Err("score_clip has its minimum above its maximum".into());
        }
        if let Some(Transform { knots: Some(knots), .. }) = &transform {
            let rising = knots.is_sorted_by(|[x0, y0], [x1, y1]| x0 < x1 && y0 <= y1);
            if knots.len() < 2 || !rising {
                return Err("score_transform.knots must be two or more rising points".into());
            }
        }
        Ok(Self { transform, range })
    }

    /// The transform and the range, where `finish` applies them.
    fn steps(&self, finish: Finish) -> (Option<&Transform>, Option<[f64; 2]>) {
        let transform = self.transform.as_ref().filter(|t| t.enabled || finish.force_transform);
        (transform, self.range.filter(|_| finish.clip))
    }

    pub fn apply(&self, prediction: f64, finish: Finish) -> f64 {
        let (transform, range) = self.steps(finish);
        let score = transform.map_or(prediction, |transform| transform.apply(prediction));
        range.map_or(score, |[min, max]| score.clamp(min, max))
    }

    pub fn fingerprint(&self, hash: Fingerprint, finish: Finish) -> Fingerprint {
        let (transform, range) = self.steps(finish);
        let hash = hash.numbers(range.as_slice().as_flattened());
        let Some(Transform { enabled: _, p0, p1, p2, knots, out_lte_in, out_gte_in }) = transform
        else {
            return hash;
        };
        let hash = [p0, p1, p2].iter().fold(hash, |hash, term| hash.numbers(term.as_slice()));
        let knots = knots.as_deref().unwrap_or_default().as_flattened();
        hash.numbers(knots).word((*out_lte_in).into()).word((*out_gte_in).into())
    }
}

/// The `score_transform` of a model file: a quadratic, then a polyline, then a bound.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Transform {
    enabled: bool,
    p0: Option<f64>,
    p1: Option<f64>,
    p2: Option<f64>,
    knots: Option<Vec<[f64; 2]>>,
    #[serde(deserialize_with = "quoted_flag")]
    out_lte_in: bool,
    #[serde(deserialize_with = "quoted_flag")]
    out_gte_in: bool,
}

fn quoted_flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    Ok(String::deserialize(deserializer)? == "true")
}

impl Transform {
    fn apply(&self, input: f64) -> f64 {
        let terms = [self.p0, self.p1.map(|p| p * input), self.p2.map(|p| p * input * input)];
        let mut output = terms.into_iter().flatten().reduce(|a, b| a + b).unwrap_or(input);
        if let Some(knots) = &self.knots {
            output = polyline(knots, output);
        }
        let out_of_bounds = self.out_lte_in && output > input || self.out_gte_in && output < input;
        if out_of_bounds { input } else { output }
    }
}

/// Interpolates between `knots`. The first and last segments continue outwards.
fn polyline(knots: &[[f64; 2]], x: f64) -> f64 {
    let segment = knots[1..knots.len() - 1].partition_point(|&[start, _]| start <= x);
    let ([x0, y0], [x1, y1]) = (knots[segment], knots[segment + 1]);
    let slope = (y1 - y0) / (x1 - x0);
    slope * x + (y0 - x0 * slope)
}
