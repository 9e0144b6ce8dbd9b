//! From requests to the passes that serve them.

use std::sync::Arc;

#[cfg(feature = "cuda")]
use crate::extractor::AnyCudaExtractor;
use crate::extractor::AnyExtractor;
use crate::extractor::Needs;
use crate::score::Outlet;
use crate::{Feature, Format, Result};

/// One pass over the pictures, and where its scores go.
pub(super) struct Stage {
    pub extractor: &'static str,
    pub job: Arc<dyn AnyExtractor>,
    /// Present if the pass runs on the GPU.
    #[cfg(feature = "cuda")]
    pub cuda: Option<Arc<dyn AnyCudaExtractor>>,
    pub needs: Needs,
    pub outlets: Vec<Outlet>,
}

impl Stage {
    pub fn on_gpu(&self) -> bool {
        #[cfg(feature = "cuda")]
        return self.cuda.is_some();
        #[cfg(not(feature = "cuda"))]
        false
    }
}

/// What the stages read between them.
pub(super) fn needs_of<'a>(stages: impl IntoIterator<Item = &'a Stage>) -> Needs {
    stages.into_iter().fold(Needs::default(), |all, stage| all | stage.needs)
}

/// The stages that measure one frame on one back end, by index, and what they read of it.
pub(super) struct Active<'a> {
    pub stages: Vec<(usize, &'a Stage)>,
    pub needs: Needs,
}

impl<'a> Active<'a> {
    pub fn new(stages: Vec<(usize, &'a Stage)>) -> Self {
        Self { needs: needs_of(stages.iter().map(|&(_, stage)| stage)), stages }
    }

    pub fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }
}

/// The distinct requests so far.
#[derive(Default)]
pub(super) struct Requests {
    features: Vec<Feature>,
    /// How many of them have a stage.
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

    /// Stages for the requests that have none, in the order of their first requests.
    pub fn plan(&mut self, format: Format) -> Result<Vec<Stage>> {
        let mut stages = Vec::new();
        for extractor in crate::feature::extractors() {
            let new = self.features.iter().enumerate().skip(self.planned);
            let (indices, features): (Vec<_>, Vec<_>) =
                new.filter(|(_, feature)| feature.extractor() == extractor).unzip();
            let values: Vec<_> = features.into_iter().map(Feature::values).collect();
            for pass in (extractor.build)(&values, format)? {
                let outlet = |&i: &usize| Outlet::new(indices[i], self.suffix(indices[i]));
                let stage = Stage {
                    extractor: extractor.name(),
                    needs: pass.cpu.needs(),
                    outlets: pass.requests.iter().map(outlet).collect(),
                    job: pass.cpu,
                    #[cfg(feature = "cuda")]
                    cuda: pass.cuda,
                };
                stages.push((indices[pass.requests[0]], stage));
            }
        }
        self.planned = self.features.len();
        stages.sort_by_key(|&(first_request, _)| first_request);
        Ok(stages.into_iter().map(|(_, stage)| stage).collect())
    }
}
