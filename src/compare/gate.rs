//! Limits that an encode's scores must keep.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::error::{ComparisonError, Result, refuse};
use super::job::Job;
use super::notes;
use super::outcome::Outcome;
use super::pairing::Surplus;
use crate::{Pooling, Series};

/// A floor, or a ceiling, for a pooled score.
///
/// As text it is `SCORE`, `POOLING=SCORE`, `METRIC=SCORE` or `METRIC:POOLING=SCORE`. The poolings are
/// `mean`, which is the default, `harmonic`, `min`, `max`, `median`, and percentiles such as `p5`.
/// Without a metric, it judges every model.
///
/// ```no_run
/// let gates: [vmaf::Gate; 2] = ["93".parse()?, "p5=80".parse()?];
/// let outcomes = vmaf::Comparison::new("master.mov").encode("encode.mp4").run()?;
/// outcomes[0].verdict(&gates)?.reasons.iter().for_each(|reason| eprintln!("{reason}"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    metric: Option<String>,
    pooling: Pooling,
    limit: f64,
    is_ceiling: bool,
}

/// Whether an encode has passed its [`Gate`]s.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether there are no reasons against it.
    pub passed: bool,
    /// Each gate that it fails, and any frames that it lacks.
    pub reasons: Vec<String>,
}

const POOLINGS: [(&str, Pooling); 6] = [
    ("mean", Pooling::Mean),
    ("harmonic", Pooling::HarmonicMean),
    ("harmonic_mean", Pooling::HarmonicMean),
    ("min", Pooling::Min),
    ("max", Pooling::Max),
    ("median", Pooling::Median),
];

/// By its name in a [`Gate`].
impl FromStr for Pooling {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        pooling(word).ok_or("expected mean, harmonic, min, max, median, or a percentile such as p5")
    }
}

fn pooling(word: &str) -> Option<Pooling> {
    let percent = word.strip_prefix('p').and_then(|digits| digits.parse().ok());
    let named = POOLINGS.iter().find(|(name, _)| *name == word).map(|&(_, pooling)| pooling);
    named.or(percent.map(Pooling::Percentile))
}

impl FromStr for Gate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (subject, limit) = text.rsplit_once('=').unwrap_or(("mean", text));
        let (subject, limit) = (subject.trim(), limit.trim().parse::<f64>().ok());
        let Some(limit) = limit.filter(|limit| limit.is_finite() && !subject.is_empty()) else {
            return Err("expected a gate such as 93, min=60, p5=80 or psnr_y:harmonic=40".into());
        };
        // The names of models hold dots, and so do percentiles.
        let mut splits = subject.match_indices([':', '.']).map(|(at, _)| subject.split_at(at));
        let (metric, pooling) = (pooling(subject).map(|pooling| (None, pooling)))
            .or_else(|| splits.find_map(|(name, rest)| Some((Some(name), pooling(&rest[1..])?))))
            .unwrap_or((Some(subject), Pooling::Mean));
        if matches!(pooling, Pooling::Percentile(percent) if !(0.0..=100.0).contains(&percent)) {
            return Err("a percentile is from p0 to p100".into());
        }
        Ok(Self { metric: metric.map(String::from), pooling, limit, is_ceiling: false })
    }
}

/// A floor for the mean of every model.
impl From<f64> for Gate {
    fn from(limit: f64) -> Self {
        Self { metric: None, pooling: Pooling::Mean, limit, is_ceiling: false }
    }
}

/// As in `psnr_y:min>=35`.
impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.metric.iter().try_for_each(|metric| write!(f, "{metric}:"))?;
        write!(
            f,
            "{}{}{}",
            self.pooling_name(),
            ["<=", ">="][usize::from(!self.is_ceiling)],
            self.limit
        )
    }
}

impl Gate {
    /// The same as a ceiling, for metrics such as CAMBI, of which less is better.
    #[must_use]
    pub fn ceiling(self) -> Self {
        Self { is_ceiling: true, ..self }
    }

    fn pooling_name(&self) -> String {
        match self.pooling {
            Pooling::Percentile(percent) => format!("p{percent}"),
            named => POOLINGS.iter().find(|(_, known)| *known == named).map_or("", |p| p.0).into(),
        }
    }

    /// Refuses a gate that `job` will leave with nothing to judge.
    pub(super) fn check(&self, job: &Job) -> Result<()> {
        let is_known = match &self.metric {
            Some(metric) => job.may_give(metric),
            None => job.has_model(),
        };
        if is_known { Ok(()) } else { self.refusal() }
    }

    fn refusal<T>(&self) -> Result<T> {
        let Some(name) = &self.metric else {
            refuse!("the gate {self} has no model's score to judge; name a metric, as in psnr_y=40")
        };
        let mut extractors = crate::feature::extractors().iter();
        let extractor =
            extractors.find(|e| e.name() == name || e.metrics().iter().any(|m| m.label() == name));
        let hint = extractor.map_or("name a model, or a metric as logs do".into(), |extractor| {
            let labels: Vec<_> = extractor.metrics().iter().take(3).map(|m| m.label()).collect();
            format!("--feature {} gives {}", extractor.name(), labels.join(", "))
        });
        refuse!("the gate {self} has no scores of {name} to judge; {hint}")
    }

    /// The scores that it judges, each with its title.
    fn subjects<'a>(&self, outcome: &'a Outcome) -> Vec<(&'a str, Series<'a>)> {
        let named = self.metric.as_ref().and_then(|name| outcome.scores.metric(name).ok());
        if let Some(series) = named {
            return vec![(series.label(), series)];
        }
        let metrics = outcome.metrics().filter(|metric| {
            self.metric.as_ref().map_or(metric.is_model, |name| name == metric.title)
        });
        metrics.map(|metric| (metric.title, metric.series)).collect()
    }

    fn breaches(&self, outcome: &Outcome) -> impl Iterator<Item = String> {
        self.subjects(outcome).into_iter().filter_map(|(title, series)| {
            let (score, limit) = (series.pool_or_nan(self.pooling), self.limit);
            let (holds, side) =
                if self.is_ceiling { (score <= limit, "over") } else { (score >= limit, "under") };
            let pooling = match self.pooling {
                Pooling::Mean => String::new(),
                _ => format!(" ({})", self.pooling_name()),
            };
            let name = &outcome.encode;
            (!holds).then(|| match score.is_nan() {
                true => format!("{name} has no defined score{pooling} with {title}"),
                false => format!(
                    "{name} scores {score:.6}{pooling} with {title}, which is {side} {limit}"
                ),
            })
        })
    }
}

impl Outcome {
    /// Judges the encode. Whatever its scores, it fails if it lacks frames that its frame rate does
    /// not explain. A gate that finds nothing to judge is an error.
    pub fn verdict(&self, gates: &[Gate]) -> Result<Verdict, ComparisonError> {
        if let Some(idle) = gates.iter().find(|gate| gate.subjects(self).is_empty()) {
            return idle.refusal();
        }
        let reasons = self.objections(gates);
        Ok(Verdict { passed: reasons.is_empty(), reasons })
    }

    /// The reasons of the [`verdict`](Self::verdict) on a floor for the mean of every model.
    pub fn shortfalls(&self, threshold: f64) -> Vec<String> {
        self.objections(&[threshold.into()])
    }

    fn objections(&self, gates: &[Gate]) -> Vec<String> {
        let (name, missing) = (&self.encode, self.pairing.missing());
        let lacks = [
            (!missing.is_empty())
                .then(|| format!("{name} lacks {} of the reference", notes::listed(missing))),
            matches!(self.pairing.surplus(), Some(Surplus::Reference(_)))
                .then(|| format!("{name} lacks the last frames of the reference")),
        ];
        let breaches = gates.iter().flat_map(|gate| gate.breaches(self));
        breaches.chain(lacks.into_iter().flatten()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_a_gate_is_read() {
        for (text, meaning) in [
            ("93", "mean>=93"),
            ("harmonic_mean = 90", "harmonic>=90"),
            ("p0.5=80", "p0.5>=80"),
            ("psnr_y=40", "psnr_y:mean>=40"),
            ("psnr_y:min=-1", "psnr_y:min>=-1"),
            ("vmaf_v0.6.1=9", "vmaf_v0.6.1:mean>=9"),
            ("vmaf_v0.6.1.p2.5=9", "vmaf_v0.6.1:p2.5>=9"),
        ] {
            assert_eq!(text.parse::<Gate>().unwrap().to_string(), meaning);
        }
        for text in ["", "nan", "min", "min=", "=5", "p101=5", "pnan=5", "93,5"] {
            assert!(text.parse::<Gate>().is_err(), "{text}");
        }
    }
}
