use super::*;
use crate::extractor::image::Resampling;
use crate::extractor::testing::support::clip::{Clip, Content};
use crate::extractor::testing::{Check, match_scalar};
use crate::{Error, Feature, Layout, Picture, Scorer, Scores};

const COLOUR: &[Layout] = &[Layout::Yuv444, Layout::Yuv422, Layout::Yuv420];

fn chroma(prescale: f64, method: Resampling, kernel_scale: f64, mode: u32) -> [SpeedChroma; 1] {
    [SpeedChroma {
        speed_prescale: prescale,
        speed_prescale_method: method,
        speed_kernelscale: kernel_scale,
        speed_weight_var_mode: mode,
        speed_nn_floor: 0.1,
        ..SpeedChroma::default()
    }]
}

/// Below two blocks each way, every covariance is singular.
fn check_chroma() -> Check<SpeedExtractor<SpeedChroma>> {
    Check::new(320, 320)
        .layouts(COLOUR)
        .or_options(chroma(0.6, Resampling::Bilinear, 1.0, 5))
        .or_options(chroma(0.9995, Resampling::Bilinear, 3.711, 1))
        .or_options(chroma(1.1, Resampling::Bicubic, 0.5, 2))
        .or_options(chroma(1.5, Resampling::Nearest, 2.0, 3))
        .or_options(chroma(0.5, Resampling::Bilinear, 1.0, 4))
}

fn check_temporal() -> Check<SpeedExtractor<SpeedTemporal>> {
    let with = |speed_prescale, speed_prescale_method| SpeedTemporal {
        speed_prescale,
        speed_prescale_method,
        speed_use_ref_diff: true,
        ..SpeedTemporal::default()
    };
    Check::new(170, 170)
        .layouts(&[Layout::Yuv400])
        .or_options([with(2.0, Resampling::Bilinear)])
        .or_options([with(0.95, Resampling::Lanczos4)])
}

match_scalar!(vector, cuda: check_chroma(), check_temporal());

fn score(feature: impl Into<Feature>, clip: Clip, frames: usize) -> Result<Scores> {
    score_pairs(feature, (0..frames).map(|frame| clip.frame(frame)))
}

fn score_pairs(
    feature: impl Into<Feature>,
    pairs: impl Iterator<Item = [Picture; 2]>,
) -> Result<Scores> {
    let mut scorer = Scorer::builder().feature(feature.into()).build()?;
    for [reference, distorted] in pairs {
        scorer.push(reference, distorted)?;
    }
    scorer.finish()
}

#[test]
fn the_refusal_names_the_minimum_for_the_prescale_and_layout() {
    let cases = [
        (1.0, Layout::Yuv420, (160, 160)),
        (0.6, Layout::Yuv420, (266, 266)),
        (0.5, Layout::Yuv420, (318, 318)),
        (1.0, Layout::Yuv422, (160, 80)),
        (2.0, Layout::Yuv444, (40, 40)),
    ];
    for (prescale, layout, (width, height)) in cases {
        let [options] = chroma(prescale, Resampling::Bilinear, 1.0, 0);
        let at = |w, h| score(options.clone(), Clip::new(Content::Noise, w, h, 8, layout), 1);
        at(width, height).unwrap();
        for refusal in [at(width - 1, height), at(width, height - 1)] {
            let Err(Error::TooSmall { minimum, .. }) = refusal else { panic!("not refused") };
            assert_eq!(minimum, format!("{width}x{height}"));
        }
    }
}

/// libvmaf overruns its buffers here, so there is no score to record.
#[test]
fn a_temporal_prescale_of_two_scores_as_the_doubled_video() {
    let clip = Clip::new(Content::Natural, 150, 130, 8, Layout::Yuv400);
    let double = |picture: Picture| {
        let mut doubled = Picture::new(Format::new(300, 260, 8, Layout::Yuv400).unwrap()).unwrap();
        for (y, row) in doubled.plane_mut::<u8>(0).rows().enumerate() {
            let source = picture.view().plane::<u8>(0).row(y / 2);
            row.iter_mut().enumerate().for_each(|(x, sample)| *sample = source[x / 2]);
        }
        doubled
    };
    let doubled = score_pairs(SpeedTemporal::default(), (0..2).map(|n| clip.frame(n).map(double)));
    let prescaled = score(SpeedTemporal { speed_prescale: 2.0, ..Default::default() }, clip, 2);
    let [doubled, prescaled] =
        [doubled, prescaled].map(|scores| scores.unwrap().metrics().next().unwrap().at(1).unwrap());
    assert!(doubled > 0.0);
    assert_eq!(prescaled, doubled);
}

#[test]
fn pictures_without_chroma_are_refused() {
    let grey = Clip::new(Content::Noise, 200, 200, 8, Layout::Yuv400);
    assert!(matches!(score(SpeedChroma::default(), grey, 1), Err(Error::Unsupported { .. })));
}

#[test]
fn flat_frames_score_zero_with_one_warning() {
    let flat = Clip::new(Content::Flat, 250, 250, 10, Layout::Yuv444);
    for feature in [Feature::from(SpeedChroma::default()), SpeedTemporal::default().into()] {
        let scores = score(feature, flat, 4).unwrap();
        assert!(scores.metrics().flat_map(|series| series.iter()).all(|(_, score)| score == 0.0));
        assert_eq!(scores.warnings(), [SINGULAR]);
    }
}

#[test]
fn the_first_frame_of_a_video_is_no_cause_for_a_warning() {
    let noise = Clip::new(Content::Noise, 250, 250, 8, Layout::Yuv400);
    assert!(score(SpeedTemporal::default(), noise, 2).unwrap().warnings().is_empty());
}
