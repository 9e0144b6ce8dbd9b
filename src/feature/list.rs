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
    Adm => ExtractorInfo::with_cuda::<adm::AdmExtractor>().also_named("adm_cuda")
        .mapped::<adm::AdmExtractor>()
        .nanoseconds_a_pixel(1.7),
    Motion => ExtractorInfo::with_cuda::<motion::MotionExtractor>().also_named("motion_cuda")
        .nanoseconds_a_pixel(0.3)
        .with_leads(4, 2),
    Vif => ExtractorInfo::with_cuda::<vif::VifExtractor>().also_named("vif_cuda")
        .mapped::<vif::VifExtractor>()
        .nanoseconds_a_pixel(6.0),
    // VMAF v1.
    Cambi => ExtractorInfo::with_cuda::<cambi::CambiExtractor>()
        .mapped::<cambi::CambiExtractor>()
        .nanoseconds_a_pixel(1.5),
    SpeedChroma => ExtractorInfo::with_cuda::<speed::SpeedExtractor<SpeedChroma>>()
        .nanoseconds_a_pixel(0.2),
    SpeedTemporal => ExtractorInfo::with_cuda::<speed::SpeedExtractor<SpeedTemporal>>()
        .nanoseconds_a_pixel(0.4)
        .with_leads(1, 0),
    // Classic metrics.
    Psnr => ExtractorInfo::with_cuda::<psnr::PsnrExtractor>()
        .nanoseconds_a_pixel(0.1),
    FloatSsim => ExtractorInfo::with_cuda::<ssim::SsimExtractor<FloatSsim>>()
        .nanoseconds_a_pixel(1.2),
    FloatMsSsim => ExtractorInfo::with_cuda::<ssim::SsimExtractor<FloatMsSsim>>()
        .nanoseconds_a_pixel(9.0),
    PsnrHvs => ExtractorInfo::of::<psnr_hvs::PsnrHvsExtractor>()
        .nanoseconds_a_pixel(1.8),
    Ciede => ExtractorInfo::with_cuda::<ciede::CiedeExtractor>()
        .nanoseconds_a_pixel(9.0),
    Ssimulacra2 => ExtractorInfo::with_cuda::<ssimulacra2::Ssimulacra2Extractor>()
        .mapped::<ssimulacra2::Ssimulacra2Extractor>()
        .nanoseconds_a_pixel(10.0),
    // Floating-point forms.
    FloatVif => ExtractorInfo::of::<float_vif::FloatVifExtractor>()
        .nanoseconds_a_pixel(14.0),
    FloatAdm => ExtractorInfo::of::<float_adm::FloatAdmExtractor>()
        .nanoseconds_a_pixel(1.7),
    FloatMotion => ExtractorInfo::of::<float_motion::FloatMotionExtractor>()
        .nanoseconds_a_pixel(1.0)
        .with_leads(1, 1),
    FloatPsnr => ExtractorInfo::of::<float_psnr::FloatPsnrExtractor>()
        .nanoseconds_a_pixel(0.1),
    FloatAnsnr => ExtractorInfo::of::<ansnr::AnsnrExtractor>()
        .nanoseconds_a_pixel(2.0),
    FloatMoment => ExtractorInfo::of::<moment::MomentExtractor>()
        .nanoseconds_a_pixel(0.1),
    // For timing the input alone.
    Null => ExtractorInfo::of::<null::NullExtractor>(),
}

/// Every extractor.
pub const fn extractors() -> &'static [ExtractorInfo] {
    EXTRACTORS
}

/// The longest lead-in and the longest lead-out of any extractor.
pub(crate) const LONGEST_LEADS: (u32, u32) = {
    let (mut rest, mut lead_in, mut lead_out) = (extractors(), 0, 0);
    while let [first, others @ ..] = rest {
        lead_in = if first.lead_in() > lead_in { first.lead_in() } else { lead_in };
        lead_out = if first.lead_out() > lead_out { first.lead_out() } else { lead_out };
        rest = others;
    }
    (lead_in, lead_out)
};
