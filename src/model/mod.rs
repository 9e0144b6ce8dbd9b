//! Models: the regression that turns a frame's metrics into its VMAF score.

mod bootstrap;
mod builtin;
mod error;
mod features;
mod json;
mod regression;
mod svm;
mod target;
#[cfg(test)]
mod tests;
mod transform;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::ConversionTarget;
use crate::fingerprint::Fingerprint;
pub(crate) use bootstrap::percentile;
pub use error::ModelError;
use regression::Regression;
use transform::Finish;

/// The largest model file that is read. The largest published one has 400 KiB.
const MAX_FILE_SIZE: usize = 16 << 20;

/// A trained VMAF model, or a bootstrap collection that also gives a confidence interval.
///
/// A clone shares the trained data, so it costs next to nothing.
///
/// ```
/// let phone = vmaf::Model::builtin("vmaf_v0.6.1")?.with_name("phone").with_transform(true);
/// assert_eq!(phone.name(), "phone");
/// # Ok::<(), vmaf::ModelError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Model {
    name: Arc<str>,
    inputs: Arc<[ModelInput]>,
    regression: Arc<Regression>,
    /// How many members follow the main one.
    resamples: usize,
    finish: Finish,
    warnings: Arc<[String]>,
}

/// One of the metrics that a model reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ModelInput {
    /// The feature's name in the model file.
    pub metric: String,
    /// The extractor's options, as text. Later entries win.
    pub options: Vec<(String, String)>,
    /// The same for all of a model's inputs.
    pub target: Option<ConversionTarget>,
}

impl Model {
    /// Reads a model or a collection from a file in libvmaf's JSON format.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, ModelError> {
        let path = path.as_ref();
        let invalid = |cause| ModelError::Invalid { path: Some(path.to_owned()), cause };
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| ModelError::Read { path: path.to_owned(), cause })?;
        Self::parse(&bytes).map_err(|cause| match path.extension() {
            Some(extension) if extension == "pkl" => {
                invalid("Python pickles are not read; use the .json form of the model".into())
            }
            _ => invalid(cause),
        })
    }

    /// Reads a model or a collection from the contents of a model file.
    ///
    /// ```
    /// let json = br#"{"model_dict": {
    ///     "norm_type": "none",
    ///     "feature_names": ["VMAF_integer_feature_adm2_score"],
    ///     "model": "svm_type nu_svr\nkernel_type linear\ntotal_sv 1\nrho 0\nSV\n100 1:1\n"
    /// }}"#;
    /// assert!(!vmaf::Model::from_json(json)?.is_collection());
    /// # Ok::<(), vmaf::ModelError>(())
    /// ```
    pub fn from_json(json: &[u8]) -> Result<Self, ModelError> {
        Self::parse(json).map_err(|cause| ModelError::Invalid { path: None, cause })
    }

    fn parse(json: &[u8]) -> Result<Self, String> {
        if json.len() > MAX_FILE_SIZE {
            return Err(format!("it is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20));
        }
        let json::Contents { inputs, regression, unknown_keys } = json::parse(json)?;
        let warning = |key| {
            format!("the model's key {key:?} is unknown and is ignored, so scores may be wrong")
        };
        Ok(Self {
            name: "vmaf".into(),
            inputs: inputs.into(),
            resamples: regression.members().len() - 1,
            regression: Arc::new(regression),
            finish: Finish { clip: true, force_transform: false },
            warnings: unknown_keys.into_iter().map(warning).collect(),
        })
    }

    /// The name under which its scores are stored and logged: `vmaf`, until it is changed.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Changes the name under which its scores are stored and logged.
    #[must_use]
    pub fn with_name(mut self, name: impl AsRef<str>) -> Self {
        self.name = name.as_ref().into();
        self
    }

    /// Sets whether scores are held to the model's range, usually 0 to 100. By default they are.
    #[must_use]
    pub fn with_clip(mut self, clip: bool) -> Self {
        self.finish.clip = clip;
        self
    }

    /// Sets whether the model's optional score transform is applied. By default it is not.
    ///
    /// In `vmaf_v0.6.1` that is the mapping for phone screens. A transform that the file itself
    /// enables, as those of VMAF v1 do, is part of the model and always applies.
    #[must_use]
    pub fn with_transform(mut self, transform: bool) -> Self {
        self.finish.force_transform = transform;
        self
    }

    /// Whether this is a bootstrap collection.
    ///
    /// Beside its score `NAME`, a collection gives one for each resampled model (`NAME_0001` and
    /// on), and `NAME_bagging`, `NAME_stddev`, `NAME_ci_p95_lo` and `NAME_ci_p95_hi`.
    pub fn is_collection(&self) -> bool {
        self.resamples > 0
    }

    /// A collection's main model alone. A plain model is returned as it is.
    #[must_use]
    pub fn without_bootstrap(&self) -> Self {
        Self { resamples: 0, ..self.clone() }
    }

    /// What it converts pictures to, as the HDR models do. Those must then state their colour.
    pub fn conversion_target(&self) -> Option<ConversionTarget> {
        self.inputs[0].target
    }

    /// What was amiss in its file: a line for each unknown key in `model_dict`.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A hash of all that decides its scores: trained data, options, clipping and transform. It is
    /// the same on every machine and in every build, and under any name or path.
    pub fn fingerprint(&self) -> u64 {
        let hash = self.inputs.iter().fold(Fingerprint::EMPTY, |hash, input| {
            // An input that no extractor computes is imported, and so has no options that count.
            let options = input.request().map_or(0, |(feature, _)| feature.fingerprint());
            hash.text(&input.metric).word(options)
        });
        let members = self.regression.members()[..=self.resamples].iter();
        members.fold(hash, |hash, member| self.regression.fingerprint(hash, member, self.finish)).0
    }

    pub(crate) fn inputs(&self) -> &[ModelInput] {
        &self.inputs
    }

    pub(crate) fn inputs_mut(&mut self) -> &mut [ModelInput] {
        Arc::make_mut(&mut self.inputs)
    }

    /// What follows the model's name in the name of each score that [`Self::predict`] returns.
    pub(crate) fn output_suffixes(&self) -> Vec<String> {
        let mut suffixes = vec![String::new()];
        if self.is_collection() {
            suffixes.extend((1..=self.resamples).map(|number| format!("_{number:04}")));
            suffixes.extend(bootstrap::SUFFIXES.map(String::from));
        }
        suffixes
    }

    /// Scores one frame, given a value for each of [`Self::inputs`].
    pub(crate) fn predict(&self, inputs: &[f64]) -> Vec<f64> {
        let members = &self.regression.members()[..=self.resamples];
        let kernel_values = self.regression.kernel_values(inputs);
        let mut raw: Vec<f64> =
            members.iter().map(|member| member.predict(&kernel_values)).collect();
        let mut scores: Vec<f64> = (members.iter().zip(&raw))
            .map(|(member, &raw)| member.mapping.apply(raw, self.finish))
            .collect();
        if let Some(first) = members.get(1) {
            let finish = |raw| first.mapping.apply(raw, self.finish);
            scores.extend(bootstrap::summarize(&mut raw[1..], finish));
        }
        scores
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("name", &self.name)
            .field("inputs", &self.inputs)
            .field("resamples", &self.resamples)
            .field("finish", &self.finish)
            .finish_non_exhaustive()
    }
}
