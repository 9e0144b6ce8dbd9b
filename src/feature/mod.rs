//! The feature extractors and their options.
//!
//! Each extractor has a type that holds its options, under libvmaf's names. It converts into a
//! [`Feature`], which can also be made from text.
//!
//! ```
//! use vmaf::{Feature, feature::Psnr};
//!
//! let typed = Feature::from(Psnr { enable_mse: true, ..Psnr::default() });
//! assert_eq!(typed, Feature::named("psnr")?.with("enable_mse", "true")?);
//! # Ok::<(), vmaf::Error>(())
//! ```

mod list;
mod request;

mod adm;
mod ansnr;
mod cambi;
mod ciede;
mod float_adm;
mod float_motion;
mod float_psnr;
mod float_vif;
mod moment;
mod motion;
mod null;
mod psnr;
mod psnr_hvs;
mod speed;
mod ssim;
mod ssimulacra2;
mod vif;

pub use crate::extractor::image::Resampling;
pub use crate::extractor::{ExtractorInfo, Metric, OptionInfo, Value};
pub use adm::Adm;
pub use ansnr::FloatAnsnr;
pub use cambi::{Cambi, Eotf};
pub use ciede::Ciede;
pub use float_adm::FloatAdm;
pub use float_motion::FloatMotion;
pub use float_psnr::FloatPsnr;
pub use float_vif::FloatVif;
pub(crate) use list::LONGEST_LEADS;
pub use list::extractors;
pub use moment::FloatMoment;
pub use motion::Motion;
pub use null::Null;
pub use psnr::Psnr;
pub use psnr_hvs::PsnrHvs;
pub use request::Feature;
pub use speed::{SpeedChroma, SpeedTemporal};
pub use ssim::{FloatMsSsim, FloatSsim};
pub use ssimulacra2::Ssimulacra2;
pub use vif::Vif;
