//! Netflix's VMAF video quality metric, on SIMD and CUDA, with libvmaf's scores.
//!
//! A `Comparison` scores files and streams, as the `vmaf` command does. Beneath it, a [`Scorer`]
//! takes pairs of pictures and gives [`Scores`]:
//!
//! ```
//! use vmaf::{Format, Layout, Model, PictureRef, Pooling, Scorer};
//!
//! let format = Format::new(320, 240, 8, Layout::Yuv400)?;
//! let reference: Vec<u8> = (0..320 * 240).map(|i| (i % 251) as u8).collect();
//! let distorted: Vec<u8> = reference.iter().map(|sample| sample & 0xe0).collect();
//! let reference = PictureRef::packed(format, &reference)?;
//! let distorted = PictureRef::packed(format, &distorted)?;
//!
//! let mut scorer = Scorer::builder().model(Model::builtin("vmaf_v0.6.1")?).build()?;
//! scorer.push(reference, distorted)?;
//! scorer.push(reference, distorted)?;
//! let vmaf = scorer.finish()?.metric("vmaf")?.pool(Pooling::Mean)?;
//! assert!(0.0 < vmaf && vmaf < 100.0);
//! # Ok::<(), vmaf::Error>(())
//! ```
//!
//! # Cargo features
//!
//! | feature | default | gives |
//! |---|---|---|
//! | `builtin-models` | yes | Netflix's models, for [`Model::builtin`] |
//! | `cuda` | yes | the GPU back end, which needs no toolkit to build |
//! | `compare` | yes | `Comparison`, which scores files and streams |
//! | `cli` | yes | the `vmaf` command |
//! | `capi` | no | libvmaf's C functions |

#[cfg(feature = "compare")]
mod batch;
#[cfg(feature = "capi")]
mod capi;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "compare")]
mod compare;
mod convert;
#[cfg(feature = "cuda")]
mod cuda;
mod engine;
mod error;
mod extractor;
pub mod feature;
mod fingerprint;
#[cfg(feature = "compare")]
pub mod input;
mod math;
mod memory;
mod model;
mod picture;
mod report;
mod score;
mod simd;

#[cfg(feature = "compare")]
pub use batch::{Batch, Delegate, Finished, Pair, Returned};
#[cfg(feature = "compare")]
pub use compare::{
    Align, Backend, Cancellation, Comparison, ComparisonError, Decoder, FeatureSpec, Gate,
    Measured, ModelSpec, Note, Outcome, Pairing, Pick, Plan, Planned, Preset, Progress, Scale,
    Still, Stretch, Surplus, Timecode, Verdict, Weight,
};
#[cfg(feature = "compare")]
pub use compare::{Crew, Live, Split};
pub use convert::{Area, Conversion, ConversionTarget, Converter, Turn};
#[cfg(feature = "cuda")]
pub use cuda::Gpu;
pub use engine::{Encode, EncodeMut, FrameScores, Input, Scorer, ScorerBuilder};
pub use error::{Error, Result};
pub use extractor::{Aggregate, Map};
pub use feature::Feature;
#[cfg(feature = "compare")]
pub use input::Source;
pub use model::{Model, ModelError};
pub use picture::{ArrayPicture, ArrayPlane, Element, PictureOwner, SemiPlanarRef};
#[cfg(feature = "cuda")]
pub use picture::{ArrayStream, DevicePicture, Surface};
pub use picture::{Colour, Levels, Matrix, Primaries, Siting, Transfer};
pub use picture::{Format, Layout, Picture, PicturePool, PictureRef, Plane, PlaneMut, Sample};
#[cfg(feature = "compare")]
pub use report::{
    BdRate, EncodeResult, Pooled, Report, Results, Summary, SummaryFormat, printable, save_maps,
    write_plot,
};
pub use report::{LIBVMAF_VERSION, LogFormat, LogOptions, OutputFile, Precision};
pub use score::{Pooling, Scores, Series};
pub use simd::Isa;

// The unit tests share `tests/support`, which names the crate as its users do.
#[cfg(test)]
extern crate self as vmaf;
