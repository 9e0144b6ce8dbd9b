//! From an encode's requests to the extractors that serve them.

use crate::extractor::Built;
use crate::score::Outlet;
use crate::{ConversionTarget, Feature, Format, Result};

/// The extractors of all encodes. Encodes that make the same requests of one share it.
#[derive(Default)]
pub(super) struct Extractors {
    pub built: Vec<Built>,
    /// The requests that each serves.
    requests: Vec<Vec<Feature>>,
}

impl Extractors {
    /// Takes in the extractor of one more encode, unless it has a twin. Returns its index.
    pub fn share(&mut self, built: Built, requests: Vec<Feature>) -> usize {
        let index =
            self.requests.iter().position(|known| *known == requests).unwrap_or_else(|| {
                self.built.push(Built { encodes: 0, ..built });
                self.requests.push(requests);
                self.built.len() - 1
            });
        self.built[index].encodes += 1;
        index
    }

    /// What an extractor measures in place of the pictures as they are given.
    pub fn target(&self, index: usize) -> Option<ConversionTarget> {
        self.requests[index][0].conversion_target()
    }

    pub fn name(&self, index: usize) -> &'static str {
        self.requests[index][0].extractor().name()
    }
}

/// The distinct requests of one encode.
#[derive(Default)]
pub(super) struct Requests {
    features: Vec<Feature>,
    /// How many of them have an extractor.
    planned: usize,
}

impl Requests {
    /// Adds a checked request, and returns the suffix of its metrics.
    pub fn add(&mut self, feature: Feature) -> Result<String> {
        let (feature, second) = feature.by_distance()?;
        for new in std::iter::once(&feature).chain(&second) {
            self.features.extend((!self.features.contains(new)).then(|| new.clone()));
        }
        Ok(self.suffix(self.features.iter().take_while(|known| **known != feature).count()))
    }

    fn suffix(&self, index: usize) -> String {
        self.features[index].suffix_after(&self.features[..index])
    }

    /// The suffix that a request has, or would get.
    pub fn suffix_of(&self, feature: Feature) -> Result<String> {
        Self { features: self.features.clone(), planned: 0 }.add(feature)
    }

    /// What each request measures in place of the pictures as they are given.
    pub fn targets(&self) -> impl Iterator<Item = Option<ConversionTarget>> {
        self.features.iter().map(Feature::conversion_target)
    }

    pub fn are_planned(&self) -> bool {
        self.planned == self.features.len()
    }

    /// Extractors for the requests that have none, in the order of their first requests.
    pub fn build(&self, format: Format) -> Result<Vec<Built>> {
        let mut all = Vec::new();
        let mut new: Vec<_> = self.features.iter().enumerate().skip(self.planned).collect();
        while let Some(&(_, first)) = new.first() {
            let kind = |feature: &Feature| (feature.extractor(), feature.conversion_target());
            let ours = new.extract_if(.., |(_, feature)| kind(feature) == kind(first));
            let (indices, values): (Vec<_>, Vec<_>) = ours.map(|(i, f)| (i, f.values())).unzip();
            let (extractor, target) = kind(first);
            let format = target.map_or(Ok(format), |target| target.format(format))?;
            for mut built in (extractor.build)(&values, format)? {
                built.requests.iter_mut().for_each(|request| *request = indices[*request]);
                all.push(built);
            }
        }
        all.sort_by_key(|built| built.requests[0]);
        Ok(all)
    }

    /// Adds one of the extractors from [`Self::build`] to `extractors`. Returns its index there,
    /// and an outlet for each request that it serves.
    pub fn adopt(&mut self, built: Built, extractors: &mut Extractors) -> (usize, Vec<Outlet>) {
        let requests = built.requests.iter().map(|&index| self.features[index].clone()).collect();
        let outlets = built.requests.iter().map(|&index| Outlet::new(index, self.suffix(index)));
        let outlets: Vec<_> = outlets.collect();
        self.planned += outlets.len();
        (extractors.share(built, requests), outlets)
    }
}
