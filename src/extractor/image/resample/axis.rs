//! Where each row or column of the result comes from.

use std::f64::consts::PI;
use std::ops::Range;

use super::Resampling;
use crate::extractor::border::mirror;
use crate::extractor::image::padded;

/// For each tap, a padded row with an entry for each position of the result.
pub(crate) struct Axis {
    pub indices: Vec<u32>,
    pub weights: Vec<f32>,
    /// The part of the source that each position reads. Neither end ever moves back.
    pub(super) reach: Vec<Range<usize>>,
}

impl Axis {
    pub(super) fn new(method: Resampling, from: usize, to: usize) -> Self {
        let (stride, mut end) = (padded(to), 0);
        let (mut indices, mut weights) =
            (vec![0; method.taps() * stride], vec![0.0; method.taps() * stride]);
        let mut reach = Vec::with_capacity(stride);
        for position in 0..stride {
            let mut start = from;
            for tap in 0..method.taps() {
                let (index, weight) = term(method, from, to, position.min(to - 1), tap);
                indices[tap * stride + position] = index as u32;
                weights[tap * stride + position] = weight;
                (start, end) = (start.min(index), end.max(index + 1));
            }
            reach.push(start..end);
        }
        Self { indices, weights, reach }
    }

    /// The distance between the entries of two taps.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.reach.len()
    }

    /// The index in the source and the weight of each tap.
    #[inline(always)]
    pub(super) fn terms(&self, position: usize) -> impl Iterator<Item = (usize, f32)> {
        let entries = (position..self.indices.len()).step_by(self.stride());
        entries.map(|entry| (self.indices[entry] as usize, self.weights[entry]))
    }
}

fn term(method: Resampling, from: usize, to: usize, position: usize, tap: usize) -> (usize, f32) {
    let ratio = from as f32 / to as f32;
    let centre = ((position as f64 + 0.5) * f64::from(ratio) - 0.5) as f32;
    let (base, fraction) = (centre.floor() as isize, centre - centre.floor());
    let step = tap as isize - (method.taps() as isize - 1) / 2;
    let (index, weight) = match method {
        Resampling::Nearest => ((position as f32 * ratio) as isize, 1.0),
        Resampling::Bilinear => {
            // libvmaf measures from the mirrored sample, and so extrapolates at the top and left.
            let far = centre - mirror(base, from) as f32;
            (base + step, [1.0 - far, far][tap])
        }
        Resampling::Bicubic => (base + step, cubic((step as f32 - fraction).abs())),
        Resampling::Lanczos4 => (base + step, lanczos(f64::from(step as f32 - fraction))),
    };
    (mirror(index, from), weight)
}

/// Keys' cubic, with a slope of -0.75 at a distance of 1.
fn cubic(distance: f32) -> f32 {
    match distance {
        ..1.0 => (1.25 * distance - 2.25) * distance * distance + 1.0,
        1.0..2.0 => (((distance - 5.0) * distance + 8.0) * distance - 4.0) * -0.75,
        _ => 0.0,
    }
}

fn lanczos(x: f64) -> f32 {
    const LOBES: f64 = 4.0;
    match x.abs() {
        0.0 => 1.0,
        LOBES.. => 0.0,
        _ => (LOBES * (PI * x).sin() * (PI * x / LOBES).sin() / (PI * PI * x * x)) as f32,
    }
}
