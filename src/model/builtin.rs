//! The models that the build script embeds.

use std::sync::OnceLock;

use super::{Model, ModelError};

static FILES: &[(&str, &[u8])] = &include!(concat!(env!("OUT_DIR"), "/builtin_models.rs"));

/// Some encoders open a context for each block, so each file is parsed only once.
static PARSED: [OnceLock<Model>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];

impl Model {
    /// One of Netflix's published models, by its version.
    pub fn builtin(version: &str) -> Result<Self, ModelError> {
        let ((_, json), parsed) = (FILES.iter().zip(&PARSED))
            .find(|((name, _), _)| *name == version)
            .ok_or_else(|| ModelError::UnknownVersion(version.to_owned()))?;
        let model = match parsed.get() {
            Some(model) => return Ok(model.clone()),
            None => Self::from_json(json)?,
        };
        Ok(parsed.get_or_init(|| model).clone())
    }

    /// The versions that [`Model::builtin`] knows. Without the Cargo feature `builtin-models`
    /// there are none.
    pub fn builtin_names() -> impl ExactSizeIterator<Item = &'static str> {
        FILES.iter().map(|&(name, _)| name)
    }
}
