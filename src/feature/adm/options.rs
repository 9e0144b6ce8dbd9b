//! The options that the fixed-point and the floating-point form both have.

/// As `options!`, with the shared options before those that are given.
macro_rules! adm_options {
    ($(#[doc = $summary:literal])+ pub struct $type:ident($extractor:literal) { $($own:tt)+ }) => {
        $crate::extractor::options! {
            $(#[doc = $summary])+
            pub struct $type($extractor) {
                /// Also writes the numerator and denominator of each ratio.
                debug: bool = false => Output;
                /// A factor on Barten's function in the horizontal and vertical bands.
                adm_csf_scale: f64 = 1.0, 0.0..=50.0 => Suffix("scf");
                /// A factor on Barten's function in the diagonal band.
                adm_csf_diag_scale: f64 = 1.0, 0.0..=50.0 => Suffix("scfd");
                /// The weight of adm2 in adm3. The rest goes to 1 - aim.
                adm_dlm_weight: f64 = 0.5, 0.0..=1.0 => Suffix("dlmw");
                /// The largest gain in contrast that counts as kept detail. At 1, sharpening earns
                /// nothing.
                adm_enhn_gain_limit: f64 = 100.0, 1.0..=100.0 => Suffix("egl");
                /// The viewing distance, in heights of the display.
                adm_norm_view_dist: f64 = 3.0, 0.75..=24.0 => Suffix("nvd");
                /// Leaves out the finest scale.
                adm_skip_scale0: bool = false => Suffix("ssz");
                /// The lowest adm3.
                adm_min_val: f64 = 0.0, 0.0..=1.0 => Suffix("min");
                $($own)+
            }
        }
    };
}

pub(in crate::feature) use adm_options;
