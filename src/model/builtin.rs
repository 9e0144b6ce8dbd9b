//! The models that the build script embeds.

use std::sync::Mutex;

use super::{Model, ModelError};

/// A build may lack the HDR models.
static FILES: &[(&str, Option<&[u8]>)] = &include!(concat!(env!("OUT_DIR"), "/builtin_models.rs"));

/// Some encoders open a context for each block, so each file is parsed only once. Nothing waits
/// for these locks, as one may stay locked in the child of a `fork`.
static PARSED: [Mutex<Option<Model>>; FILES.len()] = [const { Mutex::new(None) }; FILES.len()];

impl Model {
    /// One of Netflix's published models, by its version.
    pub fn builtin(version: &str) -> Result<Self, ModelError> {
        let ((_, json), parsed) = (FILES.iter().zip(&PARSED))
            .find(|((name, _), _)| *name == version)
            .ok_or_else(|| ModelError::UnknownVersion(version.to_owned()))?;
        if let Some(model) = parsed.try_lock().ok().and_then(|parsed| parsed.clone()) {
            return Ok(model);
        }
        let model =
            Self::from_json(json.ok_or_else(|| ModelError::NotEmbedded(version.to_owned()))?)?;
        if let Ok(mut parsed) = parsed.try_lock() {
            *parsed = Some(model.clone());
        }
        Ok(model)
    }

    /// The versions that [`Model::builtin`] knows. Without the Cargo feature `builtin-models`
    /// there are none.
    pub fn builtin_names() -> impl ExactSizeIterator<Item = &'static str> {
        FILES
            .iter()
            .filter_map(|&(name, json)| json.and(Some(name)))
            .collect::<Vec<_>>()
            .into_iter()
    }
}
