//! Netflix's VMAF video quality metric, on SIMD and CUDA, with libvmaf's scores.
//!
//! A [`Scorer`] takes pairs of pictures and gives [`Scores`]:
//!
//! ```
//! use vmaf::{Format, Layout, PictureRef, Pooling, Scorer, feature::Psnr};
//!
//! let format = Format::new(320, 240, 8, Layout::Yuv420)?;
//! let reference: Vec<u8> = (0..320 * 240 * 3 / 2).map(|i| (i % 251) as u8).collect();
//! let distorted: Vec<u8> = reference.iter().map(|sample| sample & 0xf0).collect();
//!
//! let mut scorer = Scorer::builder().feature(Psnr::default()).build()?;
//! for _ in 0..2 {
//!     scorer.push(PictureRef::packed(format, &reference)?, PictureRef::packed(format, &distorted)?)?;
//! }
//! let mean = scorer.finish()?.metric("psnr_y")?.pool(Pooling::Mean)?;
//! assert!(mean > 20.0);
//! # Ok::<(), vmaf::Error>(())
//! ```
//!
//! # Cargo features
//!
//! | feature | default | gives |
//! |---|---|---|
//! | `builtin-models` | yes | Netflix's models, for [`Model::builtin`] |
//! | `cuda` | yes | the GPU back end, which needs no toolkit to build |
//! | `cli` | yes | the `vmaf` command |
//! | `capi` | no | libvmaf's C functions |

#[cfg(feature = "capi")]
mod capi;
#[cfg(feature = "cuda")]
mod cuda;
mod engine;
mod error;
pub mod feature;
#[cfg(feature = "cli")]
pub mod input;
mod memory;
mod model;
mod picture;
mod report;
mod score;
mod simd;

#[cfg(feature = "cuda")]
pub use cuda::{DevicePicture, Gpu};
pub use engine::{FrameScores, Input, Scorer, ScorerBuilder};
pub use error::{Error, Result};
pub use feature::Feature;
pub use model::{Model, ModelError};
pub use picture::{Format, Layout, Picture, PicturePool, PictureRef, Plane, PlaneMut, Sample};
pub use report::{LIBVMAF_VERSION, LogFormat, LogOptions, OutputFile, Precision};
pub use score::{Aggregate, Pooling, Scores, Series};
pub use simd::Isa;

// The unit tests share `tests/support`, which names the crate as its users do.
#[cfg(test)]
extern crate self as vmaf;
