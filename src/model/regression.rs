//! The trained data of a model or a collection, arranged for prediction.
//!
//! The members of a collection are trained on resamples of one data set, so they draw on the same
//! few hundred support vectors. Each distinct vector meets the input once, and a member is only a
//! weighted sum of the results.

use std::collections::HashMap;

use super::svm::{Kernel, Svm};
use super::transform::{Finish, Mapping};
use crate::fingerprint::Fingerprint;

/// A linear map from a metric's or a score's own range to the one that the regression works in.
#[derive(Clone, Copy, PartialEq)]
pub struct Scale {
    pub slope: f64,
    pub intercept: f64,
}

impl Scale {
    pub const IDENTITY: Self = Self { slope: 1.0, intercept: 0.0 };

    fn apply(self, value: f64) -> f64 {
        self.slope * value + self.intercept
    }

    fn undo(self, value: f64) -> f64 {
        (value - self.intercept) / self.slope
    }
}

/// Estimates the chroma metric from the luma one where it is 0, as it is on grey content.
#[derive(Clone, Copy, PartialEq)]
pub struct ChromaCorrection {
    pub strength: f64,
    /// The positions of the two metrics among the inputs.
    pub luma: usize,
    pub chroma: usize,
}

/// What is done to the metrics before they meet the support vectors.
#[derive(PartialEq)]
pub struct Preparation {
    pub scales: Vec<Scale>,
    pub correction: Option<ChromaCorrection>,
}

impl Preparation {
    fn apply(&self, metrics: &[f64]) -> Vec<f64> {
        let scales = &self.scales;
        let mut input: Vec<f64> = scales.iter().zip(metrics).map(|(s, &m)| s.apply(m)).collect();
        // Both metrics take a round trip through their scales, whose rounding reaches the score.
        if let Some(ChromaCorrection { strength, luma, chroma }) = self.correction
            && scales[chroma].undo(input[chroma]) == 0.0
        {
            let estimate = strength - strength * scales[luma].undo(input[luma]);
            input[chroma] = scales[chroma].apply(estimate);
        }
        input
    }
}

/// The distinct support vectors of the members that have one preparation and one kernel.
#[derive(PartialEq)]
struct Basis {
    preparation: Preparation,
    kernel: Kernel,
    /// One vector after another.
    vectors: Vec<f64>,
}

/// One regression.
#[derive(PartialEq)]
pub struct Member {
    basis: usize,
    /// A weight and a vector's place in the basis, in the file's order, which fixes the rounding.
    terms: Vec<(f64, usize)>,
    rho: f64,
    scale: Scale,
    pub mapping: Mapping,
}

impl Member {
    /// The prediction before its mapping, from [`Regression::kernel_values`].
    pub fn predict(&self, kernel_values: &[Vec<f64>]) -> f64 {
        let values = &kernel_values[self.basis];
        let sum: f64 = self.terms.iter().map(|&(weight, vector)| weight * values[vector]).sum();
        self.scale.undo(sum - self.rho)
    }
}

/// The main model, and after it a collection's resampled ones.
#[derive(Default, PartialEq)]
pub struct Regression {
    bases: Vec<Basis>,
    members: Vec<Member>,
}

// Loading refuses NaN. With `Eq`, `Arc` compares pointers before contents.
impl Eq for Regression {}

impl Regression {
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// Adds all that the scores of `member` depend on, but not how members share vectors.
    pub fn fingerprint(&self, hash: Fingerprint, member: &Member, finish: Finish) -> Fingerprint {
        let Member { basis, terms, rho, scale, mapping } = member;
        let Basis { preparation: Preparation { scales, correction }, kernel, vectors } =
            &self.bases[*basis];
        let correction = correction.map(|c| [c.strength, c.luma as f64, c.chroma as f64]);
        let mut hash = hash.numbers(&kernel.numbers()).numbers(&[*rho]);
        hash = hash.numbers(correction.as_slice().as_flattened());
        for scale in scales.iter().chain([scale]) {
            hash = hash.numbers(&[scale.slope, scale.intercept]);
        }
        for &(weight, vector) in terms {
            hash =
                hash.numbers(&[weight]).numbers(&vectors[vector * scales.len()..][..scales.len()]);
        }
        mapping.fingerprint(hash, finish)
    }

    /// For each basis, the kernel's value at each of its vectors.
    pub fn kernel_values(&self, metrics: &[f64]) -> Vec<Vec<f64>> {
        let evaluate = |basis: &Basis| {
            let input = basis.preparation.apply(metrics);
            let vectors = basis.vectors.chunks_exact(input.len());
            vectors.map(|vector| basis.kernel.evaluate(&input, vector)).collect()
        };
        self.bases.iter().map(evaluate).collect()
    }
}

/// Gathers members, and finds the vectors that they share.
#[derive(Default)]
pub struct RegressionBuilder {
    regression: Regression,
    /// The place of each vector, by its basis and its bits.
    places: HashMap<(usize, Vec<u64>), usize>,
}

impl RegressionBuilder {
    pub fn push(&mut self, preparation: Preparation, svm: Svm, scale: Scale, mapping: Mapping) {
        let Regression { bases, members } = &mut self.regression;
        let shared =
            bases.iter().position(|b| b.kernel == svm.kernel && b.preparation == preparation);
        let basis = shared.unwrap_or_else(|| {
            bases.push(Basis { preparation, kernel: svm.kernel, vectors: Vec::new() });
            bases.len() - 1
        });
        let vectors = &mut bases[basis].vectors;
        let terms = svm.terms.into_iter().map(|(weight, vector)| {
            let bits = vector.iter().map(|value| value.to_bits()).collect();
            let place = self.places.entry((basis, bits)).or_insert_with(|| {
                vectors.extend(&vector);
                vectors.len() / vector.len() - 1
            });
            (weight, *place)
        });
        members.push(Member { basis, terms: terms.collect(), rho: svm.rho, scale, mapping });
    }

    pub fn build(self) -> Regression {
        self.regression
    }
}
