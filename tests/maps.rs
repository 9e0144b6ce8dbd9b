//! A map pools back to its metric's score, and shows the place of the damage.

mod support;

use support::clip::{Clip, Content};
use support::{feature, score_clip};
use vmaf::{Layout, PictureRef, Scorer};

/// The mean of the metrics whose labels start with `label`, but for a scale that is skipped.
fn score(request: &str, label: &str, clip: Clip) -> f64 {
    let scores = score_clip(Scorer::builder().feature(feature(request)), clip, [0]);
    let named = scores.metrics().filter(|series| series.label().starts_with(label));
    let skipped = usize::from(request.contains("vif_skip_scale0"));
    let values: Vec<_> = named.skip(skipped).map(|series| series.at(0).unwrap()).collect();
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn maps_pool_back_to_their_scores() {
    let requests = [
        ("vif", "integer_vif_scale"),
        ("vif:vif_enhn_gain_limit=1:vif_skip_scale0=true", "integer_vif_scale"),
        ("adm", "integer_adm2"),
        ("adm:adm_enhn_gain_limit=1:adm_csf_mode=2:adm_noise_weight=0.02", "integer_adm2"),
        ("adm:adm_skip_scale0=true:adm_norm_view_dist=5", "integer_adm2"),
        ("cambi", "cambi"),
        ("ssimulacra2", "ssimulacra2"),
        ("cambi:enc_width=220:enc_height=150:topk=0.05:window_size=127", "cambi"),
    ];
    let scorable = Content::ALL.into_iter().filter(|&content| content != Content::Overrange);
    for (index, content) in scorable.enumerate() {
        let clip = Clip::new(content, 241 + index, 161, [8, 10, 12][index % 3], Layout::Yuv420);
        let [reference, distorted] = clip.frame(0);
        for (request, label) in requests {
            let pooled = feature(request).map(reference.view(), distorted.view()).unwrap().score();
            let score = score(request, label, clip);
            // A map is in single precision, and SSIMULACRA2 falls to the negative thousands.
            let tolerance = 1e-5f64.max(2e-7 * -score);
            assert!(
                (pooled - score).abs() < tolerance,
                "{request}, {content:?}: {pooled} for {score}"
            );
        }
    }
}

#[test]
fn a_map_needs_a_metric_that_has_one_and_pictures_of_one_format() {
    let samples = [0u8; 64 * 64];
    let [small, large] = [32, 64].map(|side| {
        let format = vmaf::Format::new(side, side, 8, Layout::Yuv400).unwrap();
        PictureRef::packed(format, &samples).unwrap()
    });
    let refusal = |name, distorted| feature(name).map(large, distorted).unwrap_err().to_string();
    assert_eq!(refusal("motion", large), "motion has no map");
    assert!(refusal("vif", small).contains("the distorted picture is 32x32"));
    assert!(refusal("cambi", large).contains("too small"));
}
