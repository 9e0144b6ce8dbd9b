use super::*;
#[cfg(feature = "cuda")]
use crate::extractor::testing::support;
use crate::extractor::testing::{Check, match_scalar};
use crate::{Isa, Layout, Picture, Scorer, ScorerBuilder};

/// Weights just below those that are refused.
fn heaviest() -> Adm {
    Adm {
        adm_csf_mode: 1,
        adm_csf_scale: 0.0065,
        adm_csf_diag_scale: 0.0064,
        adm_enhn_gain_limit: 3.0,
        ..Adm::default()
    }
}

fn check() -> Check<AdmExtractor> {
    let limit = |adm_enhn_gain_limit| Adm { adm_enhn_gain_limit, ..Adm::default() };
    let v1 = Adm { adm_csf_mode: 2, ..limit(1.0) };
    Check::new(17, 17)
        .or_options([limit(100.0), limit(1.0), limit(1.2), v1.clone()])
        .or_options([Adm { adm_norm_view_dist: 5.0, ..v1 }])
        .or_options([heaviest(), Adm { adm_skip_aim: true, ..limit(99.9) }])
        .or_options([Adm { adm_skip_scale0: true, ..Adm::default() }])
        .and_sizes((17..=28).map(|side| (side, 45 - side)))
        .and_sizes([(17, 17), (28, 28), (19, 700)])
}

match_scalar!(vector, cuda: check());

#[test]
fn small_references_only_limit_the_distorted_detail() {
    for reference in 1..SMALL as i32 {
        // The ratio only rises with the distorted detail, so both ends stand for all beyond.
        let agrees = |value: i32| {
            let expected = value.clamp(0, reference);
            let [up, down] = [1, -1].map(|sign| scalar::restore(sign * reference, sign * value));
            up == expected && down == -expected
        };
        assert!((-1..=reference).all(agrees) && agrees(i32::MAX), "{reference}");
    }
}

/// How each sample counts in one output of `taps` at `scale`.
fn response(taps: [i16; 4], scale: usize) -> Vec<f64> {
    let mut response = vec![1.0];
    for level in 0..=scale {
        let mut longer = vec![0.0; response.len() + (3 << level)];
        for (i, tap) in if level == scale { taps } else { LOW }.into_iter().enumerate() {
            for (sum, value) in longer[i << level..].iter_mut().zip(&response) {
                *sum += value * f64::from(tap) / 32768.0;
            }
        }
        response = longer;
    }
    response
}

#[test]
fn peaks_bound_the_details() {
    for (scale, peak) in weights::PEAKS.map(f64::from).into_iter().enumerate() {
        let gain = |taps| response(taps, scale).iter().map(|value| value.abs()).sum::<f64>();
        let most = gain(HIGH) * gain(HIGH).max(gain(LOW)) * f64::from(128 << scale::POINTS[scale]);
        assert!(most <= peak && peak < most * 1.002, "{most} at scale {scale}");
    }
}

/// Black and white tiles that drive a band of `scale` to its peak.
fn worst_picture(format: Format, scale: usize, across: [i16; 4], inverted: bool) -> Picture {
    let is_positive = |taps| {
        let response = response(taps, scale);
        move |i: usize| {
            response.get((i + (2 << scale) - 1) % (8 << scale)).is_some_and(|&v| v > 0.0)
        }
    };
    let (in_row, in_column) = (is_positive(across), is_positive(HIGH));
    let mut picture = Picture::new(format).unwrap();
    for (y, row) in picture.plane_mut::<u16>(0).rows().enumerate() {
        for (x, sample) in row.iter_mut().enumerate() {
            *sample = u16::MAX * u16::from(in_row(x) ^ in_column(y) ^ inverted);
        }
    }
    picture
}

#[test]
fn the_heaviest_weights_serve_the_worst_pictures() {
    let format = Format::new(256, 160, 16, Layout::Yuv400).unwrap();
    let mut back_ends: Vec<_> = Isa::available().map(|isa| Scorer::builder().isa(isa)).collect();
    #[cfg(feature = "cuda")]
    back_ends.extend(support::gpu::gpu_or_skip().map(|gpu| Scorer::builder().gpu(gpu)));
    for scale in 0..SCALES {
        let picture = |across, inverted| worst_picture(format, scale, across, inverted);
        let scores = |builder: &ScorerBuilder| {
            let mut scorer = builder.clone().feature(Adm::default()).feature(heaviest()).build()?;
            for across in [LOW, HIGH] {
                scorer.push(picture(across, false), picture(across, false))?;
                scorer.push(picture(across, false), picture(across, true))?;
            }
            let scores = scorer.finish()?;
            Result::<Vec<_>>::Ok(scores.metrics().flat_map(|series| series.iter()).collect())
        };
        let all: Vec<_> = back_ends.iter().map(|builder| scores(builder).unwrap()).collect();
        assert!(all.iter().all(|scores| *scores == all[0]), "scale {scale}");
    }
}

#[test]
fn what_cannot_be_scored_is_refused() {
    let refusal = |options: Adm, side| {
        let format = Format::new(side, 64, 8, Layout::Yuv420).unwrap();
        AdmExtractor::new(vec![options], format)
            .err()
            .map(|error| error.to_string())
            .unwrap_or_default()
    };
    let mode = |adm_csf_mode| Adm { adm_csf_mode, ..Adm::default() };
    assert!(refusal(mode(0), 16).contains("17x17"));
    assert!(refusal(mode(1), 64).contains("overflow"));
    assert!(refusal(Adm { adm_csf_scale: 0.007, ..heaviest() }, 64).contains("overflow"));
    assert!(refusal(Adm { adm_csf_diag_scale: 0.0065, ..heaviest() }, 64).contains("overflow"));
    assert!(refusal(Adm { adm_norm_view_dist: 2.9, ..mode(0) }, 64).contains("3240"));
    assert!(refusal(Adm { adm_norm_view_dist: 4.0, ..mode(3) }, 64).contains("1080 at 3 or 5"));
    for adm_norm_view_dist in (6..=48).map(|halves| f64::from(halves) / 2.0) {
        let advised = Adm { adm_csf_scale: 0.005, adm_csf_diag_scale: 0.005, ..mode(1) };
        assert_eq!(refusal(Adm { adm_norm_view_dist, ..advised }, 64), "");
    }
}
