//! The list of extractors.

use super::*;
use crate::extractor::Options;

/// Declares each extractor's entry, and makes its options convert into a [`Feature`].
macro_rules! list {
    ($($options:ty => $entry:expr,)+) => {
        static EXTRACTORS: &[ExtractorInfo] = &[$($entry),+];

        $(impl From<$options> for Feature {
            fn from(options: $options) -> Self {
                Self::from_values(<$options>::EXTRACTOR, options.into_values())
            }
        })+
    };
}

list! {
    // VMAF v0.
    Adm => ExtractorInfo::with_cuda::<adm::AdmExtractor>().also_named("adm_cuda"),
    Motion => ExtractorInfo::with_cuda::<motion::MotionExtractor>().also_named("motion_cuda"),
    Vif => ExtractorInfo::with_cuda::<vif::VifExtractor>().also_named("vif_cuda"),
    // VMAF v1.
    Cambi => ExtractorInfo::with_cuda::<cambi::CambiExtractor>(),
    SpeedChroma => ExtractorInfo::with_cuda::<speed::SpeedExtractor<SpeedChroma>>(),
    SpeedTemporal => ExtractorInfo::with_cuda::<speed::SpeedExtractor<SpeedTemporal>>(),
    // Classic metrics.
    Psnr => ExtractorInfo::with_cuda::<psnr::PsnrExtractor>(),
    FloatSsim => ExtractorInfo::with_cuda::<ssim::SsimExtractor<FloatSsim>>(),
    FloatMsSsim => ExtractorInfo::with_cuda::<ssim::SsimExtractor<FloatMsSsim>>(),
    PsnrHvs => ExtractorInfo::of::<psnr_hvs::PsnrHvsExtractor>(),
    Ciede => ExtractorInfo::with_cuda::<ciede::CiedeExtractor>(),
    // Floating-point forms.
    FloatVif => ExtractorInfo::of::<float_vif::FloatVifExtractor>(),
    FloatAdm => ExtractorInfo::of::<float_adm::FloatAdmExtractor>(),
    FloatMotion => ExtractorInfo::of::<float_motion::FloatMotionExtractor>(),
    FloatPsnr => ExtractorInfo::of::<float_psnr::FloatPsnrExtractor>(),
    FloatAnsnr => ExtractorInfo::of::<ansnr::AnsnrExtractor>(),
    FloatMoment => ExtractorInfo::of::<moment::MomentExtractor>(),
    // For timing the input alone.
    Null => ExtractorInfo::of::<null::NullExtractor>(),
}

/// Every extractor.
pub fn extractors() -> &'static [ExtractorInfo] {
    EXTRACTORS
}
