//! From an encode's requests to the extractors that serve them.

use crate::extractor::Built;
use crate::score::Outlet;
use crate::{Feature, Format, Result};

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
    pub fn add(&mut self, feature: Feature) -> String {
        let index = self.features.iter().position(|known| *known == feature).unwrap_or_else(|| {
            self.features.push(feature);
            self.features.len() - 1
        });
        self.suffix(index)
    }

    fn suffix(&self, index: usize) -> String {
        self.features[index].suffix_after(&self.features[..index])
    }

    pub fn are_planned(&self) -> bool {
        self.planned == self.features.len()
    }

    /// Extractors for the requests that have none, in the order of their first requests.
    pub fn build(&self, format: Format) -> Result<Vec<Built>> {
        let mut all = Vec::new();
        for extractor in crate::feature::extractors() {
            let new = self.features.iter().enumerate().skip(self.planned);
            let ours = new.filter(|(_, feature)| feature.extractor() == extractor);
            let (indices, values): (Vec<_>, Vec<_>) = ours.map(|(i, f)| (i, f.values())).unzip();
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
