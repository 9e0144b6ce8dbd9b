//! The resampling filter along one axis.

use super::fixed::{FILTER_BITS, quantise};

/// The fewest taps of a filter, and all that it has unless it shrinks.
pub const MIN_TAPS: usize = 4;

/// Mitchell and Netravali's cubic with B = 0 and C = 0.6, which reaches two samples each way.
fn cubic(distance: f64) -> f64 {
    const C: f64 = 0.6;
    match distance.abs() {
        x if x < 1.0 => ((2.0 - C) * x + C - 3.0) * x * x + 1.0,
        x if x < 2.0 => C * (((5.0 - x) * x - 8.0) * x + 4.0),
        _ => 0.0,
    }
}

/// For each target sample, a run of source samples and their weights.
#[derive(Debug)]
pub struct Filter {
    /// Even. Taps past the end of a short source have no weight.
    pub taps: usize,
    /// The first source sample of each run. They never decrease.
    pub starts: Vec<usize>,
    weights: Vec<i16>,
}

impl Filter {
    /// Target sample `i` lies at `origin + i * step` in the source, whose edge samples repeat.
    pub fn new(source_len: usize, target_len: usize, origin: f64, step: f64) -> Self {
        let stretch = step.max(1.0);
        let reach = (4.0 * stretch).ceil() as usize;
        let taps = reach.min(source_len).max(MIN_TAPS).next_multiple_of(2);
        let (mut starts, mut weights) = (Vec::new(), Vec::new());
        let mut run = vec![0.0; taps];
        for target in 0..target_len {
            let centre = origin + target as f64 * step;
            let first = (centre - 2.0 * stretch).floor() as isize + 1;
            let start = first.clamp(0, source_len.saturating_sub(taps) as isize);
            run.fill(0.0);
            for source in first..first + reach as isize {
                let tap = source.clamp(0, source_len as isize - 1) - start;
                run[tap as usize] += cubic((source as f64 - centre) / stretch);
            }
            let total: f64 = run.iter().sum();
            starts.push(start as usize);
            weights.extend(quantise(run.iter().map(|weight| weight / total), FILTER_BITS));
        }
        Self { taps, starts, weights }
    }

    /// The weights of a target sample. They add up to one.
    #[inline(always)]
    pub fn weights(&self, target: usize) -> &[i16] {
        &self.weights[target * self.taps..][..self.taps]
    }
}
