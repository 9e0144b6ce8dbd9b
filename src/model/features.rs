//! The link between a model's inputs and the extractors.

use super::ModelInput;
use crate::feature::{ExtractorInfo, Feature, Metric, extractors};
use crate::{Error, Model, Result};

impl ModelInput {
    fn source(&self) -> Option<(&'static ExtractorInfo, Metric)> {
        extractors().iter().find_map(|extractor| {
            let metric = extractor.metrics().iter().find(|metric| metric.name() == self.metric)?;
            Some((extractor, *metric))
        })
    }

    /// The request that computes this input, and the metric to read from it.
    pub(crate) fn request(&self) -> Result<(Feature, Metric)> {
        let (extractor, metric) =
            self.source().ok_or_else(|| Error::UnknownModelInput(self.metric.clone()))?;
        let mut feature = Feature::with_defaults(extractor).with_conversion_target(self.target);
        self.options.iter().try_for_each(|(key, value)| feature.set(key, value))?;
        Ok((feature, metric))
    }
}

impl Model {
    /// The extractors that the model reads, with their options. One may appear more than once.
    pub fn features(&self) -> Result<Vec<Feature>> {
        self.inputs().iter().map(|input| Ok(input.request()?.0)).collect()
    }

    /// Sets an option of one extractor, wherever the model uses it. An extractor that the model
    /// does not use is no error.
    ///
    /// ```
    /// let mut model = vmaf::Model::builtin("vmaf_v0.6.1")?;
    /// model.overload("motion", "motion_force_zero", "true")?;
    /// # Ok::<(), vmaf::Error>(())
    /// ```
    pub fn overload(&mut self, extractor: &str, key: &str, value: &str) -> Result<()> {
        let extractor = Feature::named(extractor)?.with(key, value)?.extractor();
        for input in self.inputs_mut() {
            if input.source().is_some_and(|(source, _)| source == extractor) {
                input.options.retain(|(known, _)| known != key);
                input.options.push((key.to_owned(), value.to_owned()));
            }
        }
        Ok(())
    }

    /// Whether the model's file or an overload sets this option of an extractor, to any value.
    pub fn sets_option(&self, extractor: &str, key: &str) -> bool {
        let Ok(extractor) = Feature::named(extractor).map(|f| f.extractor()) else { return false };
        self.inputs().iter().any(|input| {
            input.source().is_some_and(|(source, _)| source == extractor)
                && input.options.iter().any(|(known, _)| known == key)
        })
    }

    /// Removes the options that the model's file gives and its extractors lack, as libvmaf ignores
    /// them, and returns their keys.
    #[cfg(feature = "capi")]
    pub(crate) fn remove_unknown_options(&mut self) -> Vec<String> {
        let is_unknown = |input: &ModelInput, key: &str| {
            input.source().is_some_and(|(e, _)| e.options().iter().all(|o| o.name() != key))
        };
        let mut removed = Vec::new();
        for index in 0..self.inputs().len() {
            let input = &self.inputs()[index];
            let (unknown, known): (Vec<_>, _) =
                input.options.iter().cloned().partition(|(key, _)| is_unknown(input, key));
            if !unknown.is_empty() {
                self.inputs_mut()[index].options = known;
                removed.extend(unknown.into_iter().map(|(key, _)| key));
            }
        }
        removed
    }
}
