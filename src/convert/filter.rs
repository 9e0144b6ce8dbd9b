//! The resampling filter along one axis.

use std::f64::consts::PI;

use super::fixed::{FILTER_BITS, quantise};

/// The fewest taps of a horizontal filter, and all that a cubic has unless it shrinks.
pub const MIN_TAPS: usize = 4;

/// The weight of a sample, as a function of its distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// Mitchell and Netravali's cubic with B = 0 and C = 0.6.
    Bicubic,
    /// The same with C = 0.5.
    CatmullRom,
    Bilinear,
    Lanczos3,
}

impl Kernel {
    /// How many samples it reaches each way.
    fn support(self) -> f64 {
        match self {
            Self::Bilinear => 1.0,
            Self::Bicubic | Self::CatmullRom => 2.0,
            Self::Lanczos3 => 3.0,
        }
    }

    pub(super) fn weight(self, distance: f64) -> f64 {
        let x = distance.abs();
        let cubic = |c: f64| match x < 1.0 {
            true => ((2.0 - c) * x + c - 3.0) * x * x + 1.0,
            false => c * (((5.0 - x) * x - 8.0) * x + 4.0),
        };
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        match self {
            _ if x >= self.support() => 0.0,
            Self::Bicubic => cubic(0.6),
            Self::CatmullRom => cubic(0.5),
            Self::Bilinear => 1.0 - x,
            Self::Lanczos3 => sinc(x) * sinc(x / 3.0),
        }
    }
}

/// What lies beyond the ends of the source.
#[derive(Clone, Copy, Debug)]
pub enum Edge {
    /// 0 0 | 0 1 2
    Repeat,
    /// 1 0 | 0 1 2
    Mirror,
}

/// Target sample `i` lies at `origin + i * step` in the source.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub source_len: usize,
    pub target_len: usize,
    pub origin: f64,
    pub step: f64,
}

/// For each target sample, a run of source samples and their weights.
#[derive(Clone, Debug)]
pub struct Filter {
    /// Even. Taps past the end of a short source have no weight.
    pub taps: usize,
    /// The first source sample of each run. They never decrease.
    pub starts: Vec<usize>,
    weights: Vec<i16>,
}

impl Filter {
    pub fn new(kernel: Kernel, edge: Edge, placement: Placement, fewest_taps: usize) -> Self {
        let Placement { source_len, target_len, origin, step } = placement;
        let (stretch, len) = (step.max(1.0), source_len as isize);
        let reach = (2.0 * kernel.support() * stretch).ceil() as usize;
        let taps = reach.min(source_len).max(fewest_taps).next_multiple_of(2);
        let (mut starts, mut weights) = (Vec::new(), Vec::new());
        let mut run = vec![0.0; taps];
        for target in 0..target_len {
            let centre = origin + target as f64 * step;
            let first = (centre - kernel.support() * stretch).floor() as isize + 1;
            let start = first.clamp(0, source_len.saturating_sub(taps) as isize);
            run.fill(0.0);
            for source in first..first + reach as isize {
                let inside = match edge {
                    Edge::Repeat => source,
                    Edge::Mirror => source.max(-1 - source).min(2 * len - 1 - source),
                };
                let tap = (inside.min(len - 1) - start).clamp(0, taps as isize - 1);
                run[tap as usize] += kernel.weight((source as f64 - centre) / stretch);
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
