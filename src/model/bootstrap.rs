//! The statistics of a bootstrap collection.

/// The names of what [`summarize`] returns.
pub const SUFFIXES: [&str; 4] = ["_bagging", "_stddev", "_ci_p95_lo", "_ci_p95_hi"];

/// Half the interval over which the slope of the score mapping is measured.
const STEP: f64 = 0.01;

/// The mean, deviation and 95% interval of the `raw` predictions, on the scale of `finish`.
pub fn summarize(raw: &mut [f64], finish: impl Fn(f64) -> f64) -> [f64; 4] {
    let count = raw.len() as f64;
    let mean = raw.iter().sum::<f64>() / count;
    let variance = raw.iter().map(|score| (score - mean) * (score - mean)).sum::<f64>() / count;
    let slope = (finish(mean + STEP) - finish(mean - STEP)) / (2.0 * STEP);
    raw.sort_unstable_by(f64::total_cmp);
    let [low, high] = [2.5, 97.5].map(|percent| finish(percentile(raw, percent)));
    [finish(mean), variance.sqrt() * slope, low, high]
}

/// Interpolates between the two values of `sorted` nearest to `percent`.
pub(crate) fn percentile(sorted: &[f64], percent: f64) -> f64 {
    let place = percent * (sorted.len() - 1) as f64 / 100.0;
    let (below, above) = (place.floor(), place.ceil());
    let (low, high) = (sorted[below as usize], sorted[above as usize]);
    if below == above { low } else { low * (above - place) + high * (place - below) }
}
