//! The crate's error type.

use std::sync::Arc;

use crate::{Format, Isa, ModelError};

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
///
/// ```
/// use vmaf::{Error, Feature};
///
/// assert!(matches!(Feature::named("sharpness"), Err(Error::UnknownExtractor(_))));
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A size, depth or buffer that does not describe a picture.
    #[error("invalid picture: {0}")]
    InvalidPicture(String),

    /// A picture differs from its partner, or from the pictures before it.
    #[error("the {side} picture is {found}, but {expected} was expected")]
    FormatMismatch {
        /// `"reference"` or `"distorted"`.
        side: &'static str,
        /// The format of the first reference picture.
        expected: Format,
        /// The format of the picture that differs.
        found: Format,
    },

    /// A model converts its pictures, and one does not say what colour it has.
    #[error("the model converts its pictures, and the {side} picture's colour lacks: {}", missing.join(", "))]
    UnstatedColour {
        /// `"reference"` or `"distorted"`.
        side: &'static str,
        /// Some of `range`, `primaries`, `trc` and `matrix`.
        missing: Vec<&'static str>,
    },

    /// A picture has more than a few samples that its depth cannot hold.
    #[error(
        "the {side} picture of frame {frame} has many samples above {}, the peak at {} bits; \
         its bit depth is probably wrong", format.peak(), format.depth()
    )]
    AbovePeak {
        /// `"reference"` or `"distorted"`.
        side: &'static str,
        /// The index of the encode that was being scored.
        encode: usize,
        /// The frame's index in that encode.
        frame: u32,
        /// The format that the picture claims.
        format: Format,
    },

    /// No extractor has this name.
    #[error("could not initialize feature extractor {0:?}: no extractor has that name")]
    UnknownExtractor(String),

    /// A model asks for a metric that no extractor computes.
    #[error("could not initialize feature extractor {0:?}: no extractor computes that metric")]
    UnknownModelInput(String),

    /// The extractor has no option of this name.
    #[error("{extractor} has no option {option:?}")]
    UnknownOption {
        /// The extractor's name.
        extractor: &'static str,
        /// The key as it was given.
        option: String,
    },

    /// An option's value has the wrong type or is out of range.
    #[error("{extractor}: {option} must be {expected}, not {found:?}")]
    InvalidOption {
        /// The extractor's name.
        extractor: &'static str,
        /// The option's name.
        option: &'static str,
        /// The values that it takes.
        expected: String,
        /// The value as it was given.
        found: String,
    },

    /// The pictures are smaller than an extractor's minimum.
    #[error(
        "could not initialize feature extractor \"{extractor}\": {format} is too small, the \
         minimum is {minimum}; scale both videos to the size at which they are displayed"
    )]
    TooSmall {
        /// The extractor's name.
        extractor: &'static str,
        /// The pictures' format.
        format: Format,
        /// The smallest size that the extractor scores with these options.
        minimum: String,
    },

    /// An extractor cannot serve these options or these pictures.
    #[error("could not initialize feature extractor \"{extractor}\": {reason}")]
    Unsupported {
        /// The extractor's name.
        extractor: &'static str,
        /// What it cannot serve.
        reason: String,
    },

    /// The job reads chroma, and a device picture's chroma planes were never written.
    #[error(
        "this job reads chroma, but only the luma of the device pictures was written (FFmpeg's \
         libvmaf_cuda filter copies luma alone); use the plain libvmaf filter with \
         VMAF_BACKEND=cuda in the environment, or write all three planes"
    )]
    ChromaNotWritten,

    /// A frame's index breaks the order that a metric between frames needs.
    #[error("frame {found} cannot follow frame {previous}: {extractor} needs consecutive frames")]
    FrameOrder {
        /// The extractor that compares neighbouring frames.
        extractor: &'static str,
        /// The index of the frame before.
        previous: u32,
        /// The index that was refused.
        found: u32,
    },

    /// A frame with this index has been submitted before.
    #[error("frame {0} has already been submitted")]
    DuplicateFrame(u32),

    /// The metric already has a score at this frame.
    #[error("{metric:?} already has a score at frame {frame}")]
    DuplicateScore {
        /// The metric's name.
        metric: String,
        /// The frame's index.
        frame: u32,
    },

    /// A frame was submitted after the end of the video.
    #[error("the scorer has been flushed and takes no more frames")]
    Flushed,

    /// No frame has a score for this metric.
    #[error("there are no scores for {0:?}")]
    NoScores(String),

    /// The metric has no score at this frame, or not yet.
    #[error("{metric:?} has no score at frame {frame}")]
    MissingScore {
        /// The metric's name.
        metric: String,
        /// The frame's index.
        frame: u32,
    },

    /// An argument is outside its stated limits.
    #[error("{0}")]
    InvalidArgument(String),

    /// This processor lacks the instruction set.
    #[error("this processor does not support {0}")]
    IsaUnavailable(Isa),

    /// A model could not be loaded.
    #[error(transparent)]
    Model(Arc<ModelError>),

    /// The operating system refused a file.
    #[error("could not {action}: {cause}")]
    System {
        /// What was being done.
        action: String,
        /// The system's reason.
        cause: Arc<std::io::Error>,
    },

    /// The system would not start a thread.
    #[error(
        "could not start thread {number} of {wanted}: {cause}; ask for fewer threads, or raise \
         the limit on processes or on memory"
    )]
    NoThread {
        /// The thread that failed, counted from 1.
        number: usize,
        /// How many were to be started.
        wanted: usize,
        /// The system's reason.
        cause: Arc<std::io::Error>,
    },

    /// An allocation failed.
    #[error("out of {memory} memory: could not allocate {bytes} bytes")]
    OutOfMemory {
        /// `"host"`, `"pinned"` or `"device"`.
        memory: &'static str,
        /// The size of the request.
        bytes: usize,
    },

    /// There is no GPU to use.
    #[error("no CUDA device is available: {0}")]
    NoGpu(String),

    /// A call to the CUDA driver failed.
    #[error("{call} failed: {cause}")]
    Cuda {
        /// The driver function.
        call: &'static str,
        /// The driver's description.
        cause: String,
    },

    /// A bug in this crate, caught before it could harm the program.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn system(action: impl Into<String>, cause: std::io::Error) -> Self {
        Self::System { action: action.into(), cause: Arc::new(cause) }
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        Self::Model(Arc::new(error))
    }
}

/// Runs `work`, and turns a panic into an error.
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<&str>().copied();
        let text = text.or(panic.downcast_ref::<String>().map(String::as_str));
        Err(Error::Internal(text.unwrap_or("a panic").to_owned()))
    })
}
