//! From sums to scores.

use super::{Metric, SCALES, ScaleSums, Vif, log};

/// In the order of [`scores`].
pub(super) const METRICS: [Metric; 15] = [
    Metric::new("VMAF_integer_feature_vif_scale0_score").labelled("integer_vif_scale0"),
    Metric::new("VMAF_integer_feature_vif_scale1_score").labelled("integer_vif_scale1"),
    Metric::new("VMAF_integer_feature_vif_scale2_score").labelled("integer_vif_scale2"),
    Metric::new("VMAF_integer_feature_vif_scale3_score").labelled("integer_vif_scale3"),
    Metric::new("integer_vif"),
    Metric::new("integer_vif_num"),
    Metric::new("integer_vif_den"),
    Metric::new("integer_vif_num_scale0"),
    Metric::new("integer_vif_den_scale0"),
    Metric::new("integer_vif_num_scale1"),
    Metric::new("integer_vif_den_scale1"),
    Metric::new("integer_vif_num_scale2"),
    Metric::new("integer_vif_den_scale2"),
    Metric::new("integer_vif_num_scale3"),
    Metric::new("integer_vif_den_scale3"),
];

/// The numerator and denominator of a scale, which libvmaf narrows to single precision.
///
/// A flat place counts as one bit, less the distorted variance as a share of the largest possible.
pub(super) fn fraction(sums: &ScaleSums, limit: usize) -> [f32; 2] {
    let bits = |information: u64| information as f64 / f64::from(log::ONE);
    let (flat, lost) = (sums.flat as f64, sums.flat_variance as f64 / 16384.0 / 65025.0);
    [bits(sums.kept[limit]) + (flat - lost), bits(sums.reference) + flat].map(|sum| sum as f32)
}

/// The scores of a request whose gain limit is at index `limit` in the sums.
pub(super) fn scores(
    options: &Vif,
    sums: &[ScaleSums; SCALES],
    limit: usize,
) -> impl Iterator<Item = (Metric, f64)> {
    let mut fractions = sums.each_ref().map(|sums| fraction(sums, limit));
    let mut values = fractions.map(|[kept, all]| f64::from(kept / all)).to_vec();
    if options.vif_skip_scale0 {
        (values[0], fractions[0]) = (0.0, [0.0, -1.0]);
    }
    if options.debug {
        let counted = &fractions[options.vif_skip_scale0.into()..];
        let [kept, all] = [0, 1].map(|i| counted.iter().map(|f| f64::from(f[i])).sum::<f64>());
        values.extend([kept / all, kept, all]);
        values.extend(fractions.into_iter().flatten().map(f64::from));
    }
    METRICS.into_iter().zip(values)
}
