//! Why a comparison failed.

use crate::input::InputError;

/// Why a [`Comparison`](crate::Comparison), or the merging of its parts, failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ComparisonError {
    /// A video could not be read.
    #[error(transparent)]
    Input(#[from] InputError),

    /// A model, a feature or the hardware cannot be used.
    #[error("{subject}: {cause}")]
    Engine {
        /// What could not be done.
        subject: String,
        /// Why not.
        cause: crate::Error,
    },

    /// No right score can come of these videos, parts or settings. The message names the way out.
    #[error("{0}")]
    Refused(String),

    /// Its [`Cancellation`](crate::Cancellation) was used.
    #[error("the comparison was cancelled")]
    Cancelled,
}

pub(super) type Result<T, E = ComparisonError> = std::result::Result<T, E>;

impl ComparisonError {
    /// For `map_err`.
    pub(crate) fn of<E: Into<crate::Error>>(subject: impl Into<String>) -> impl FnOnce(E) -> Self {
        move |cause| Self::Engine { subject: subject.into(), cause: cause.into() }
    }
}

/// Returns a [`ComparisonError::Refused`] with this message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::ComparisonError::Refused(format!($($message)*)))
    };
}
pub(super) use refuse;
