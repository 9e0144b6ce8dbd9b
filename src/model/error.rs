use std::io;
use std::path::PathBuf;

use super::Model;

/// Why a model could not be loaded.
///
/// ```
/// use vmaf::{Model, ModelError};
///
/// assert!(matches!(Model::builtin("vmaf_v9"), Err(ModelError::UnknownVersion(_))));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// No built-in model has this version.
    #[error("no built-in model is called {0:?}; {choices}", choices = choices())]
    UnknownVersion(String),
    /// This build was made without the file of a built-in model.
    #[error(
        "this build lacks the model {0}; give the path of {0}.json, from the folder `model` of \
         Netflix/vmaf, or build again with that file in VMAF_MODEL_DIR"
    )]
    NotEmbedded(String),
    /// The file could not be read.
    #[error("cannot read the model {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The contents are not a usable model.
    #[error("{} is not a valid model: {cause}", describe(path))]
    Invalid {
        /// The file, if the model came from one.
        path: Option<PathBuf>,
        /// What is wrong, and where.
        cause: String,
    },
}

fn choices() -> String {
    match Model::builtin_names().collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => "this build has none, so give the path of a model file".into(),
        names => format!("there are {names}"),
    }
}

fn describe(path: &Option<PathBuf>) -> String {
    path.as_ref().map_or("the JSON text".into(), |path| path.display().to_string())
}
