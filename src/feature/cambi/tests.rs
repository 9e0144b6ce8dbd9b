use std::fs;

use super::*;
use crate::extractor::testing::support::clip::{Clip, Content};
use crate::extractor::testing::support::score_clip;
use crate::extractor::testing::{Check, match_scalar};
use crate::{Layout, Scorer};

/// Most other contents show no banding.
const CONTENTS: &[Content] = {
    use Content::*;
    &[Terraced, Terraced, Terraced, Terraced, Terraced, Banded, Extremes, Overrange]
};

fn check(width: usize, height: usize) -> Check<CambiExtractor> {
    let wide = || Cambi { window_size: 127, ..Cambi::default() };
    Check::new(width, height)
        .layouts(&[Layout::Yuv400])
        .contents(CONTENTS)
        .or_options([Cambi { topk: 0.02, full_ref: true, ..wide() }])
        .or_options([Cambi { max_log_contrast: 5, eotf: Eotf::Pq, topk: 0.2, ..wide() }])
        .or_options([Cambi { max_log_contrast: 0, enc_bitdepth: 10, ..Cambi::default() }])
        .or_options([Cambi { cambi_vis_lum_threshold: 0.5, enc_bitdepth: 8, ..wide() }])
}

/// Strips that are thinner than their windows, which span 1 to 255 pixels.
fn strips() -> Check<CambiExtractor> {
    let wide = [(1530, 50), (3040, 21), (12030, 5)];
    let tall = [(1, 216), (19, 900), (12, 5990), (5, 12030)];
    check(216, 1).and_sizes(wide).and_sizes(tall)
}

fn resized() -> Check<CambiExtractor> {
    let encode = Cambi { enc_width: 250, enc_height: 150, ..Cambi::default() };
    let halved = Cambi { cambi_high_res_speedup: 1080, topk: 0.1, ..Cambi::default() };
    Check::new(260, 160)
        .layouts(&[Layout::Yuv400])
        .contents(&[Content::Terraced])
        .or_options([Cambi { full_ref: true, src_width: 401, src_height: 230, ..encode }])
        .or_options([halved])
        .and_sizes([(1923, 1081)])
}

match_scalar!(vector, cuda: strips(), resized());

fn clip(width: usize, height: usize) -> Clip {
    Clip::new(Content::Terraced, width, height, 10, Layout::Yuv400)
}

fn refusal(options: Cambi, width: usize, height: usize) -> String {
    CambiExtractor::new(vec![options], clip(width, height).format).err().unwrap().to_string()
}

#[test]
fn refusals_name_their_cause() {
    let default = Cambi::default;
    assert!(refusal(default(), 215, 215).contains("the minimum is 216 in width or height"));
    let small = Cambi { enc_width: 200, enc_height: 150, ..default() };
    assert!(refusal(small, 640, 360).contains("an encode of 200x150 is too small"));
    let askew = Cambi { full_ref: true, src_width: 700, src_height: 300, ..default() };
    assert!(refusal(askew, 640, 360).contains("a source of 700x300"));
    assert!(refusal(default(), 16000, 9000).contains("lower window_size"));
}

#[test]
fn the_source_size_leaves_the_distorted_score_alone() {
    let score = |options: Cambi| {
        let scores = score_clip(Scorer::builder().feature(options), clip(320, 200), [0]);
        scores.metrics().next().unwrap().at(0).unwrap()
    };
    let larger = Cambi { full_ref: true, src_width: 640, src_height: 400, ..Cambi::default() };
    assert_eq!(score(larger), score(Cambi::default()));
}

#[test]
fn each_request_keeps_its_own_source_score() {
    let plain = Cambi { full_ref: true, ..Cambi::default() };
    let job = Scorer::builder().feature(Cambi { topk: 0.1, ..plain.clone() }).feature(plain);
    let scores = score_clip(job, clip(320, 200), [0]);
    let [first, second] = ["cambi_source", "cambi_source_default"];
    assert!(
        scores.metric(first).unwrap().at(0).unwrap()
            > scores.metric(second).unwrap().at(0).unwrap()
    );
}

fn with_heat_maps(folder: &std::path::Path) -> Cambi {
    Cambi { heatmaps_path: Some(folder.into()), ..Cambi::default() }
}

#[test]
fn heat_maps_are_those_of_libvmaf() {
    use sha2::{Digest, Sha256};

    let expected = "73bb554d0f70797667d6c77552bd58148cec1595ea7df9b6f9aa6cb4e6b50f66";

    for isa in crate::Isa::available() {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("new/maps");
        let job = Scorer::builder().isa(isa).threads(2).feature(with_heat_maps(&folder));
        score_clip(job, clip(641, 361), [0, 2]);
        let mut digest = Sha256::new();
        for (scale, size) in ["641x361", "321x181", "161x91", "81x46", "41x23"].iter().enumerate() {
            let name = format!("cambi_heatmap_scale_{scale}_{size}_16b.gray");
            digest.update(fs::read(folder.join(name)).unwrap());
        }
        assert_eq!(format!("{:x}", digest.finalize()), expected, "{isa}");
    }
}

#[test]
fn heat_maps_continue_an_earlier_part_and_replace_an_earlier_run() {
    let folder = tempfile::tempdir().unwrap();
    let run = |frames: &[u32]| {
        let job = Scorer::builder().feature(with_heat_maps(folder.path()));
        score_clip(job, clip(320, 200), frames.iter().copied());
        fs::read(folder.path().join("cambi_heatmap_scale_0_320x200_16b.gray")).unwrap()
    };
    let whole = run(&[0, 1, 2]);
    assert!(run(&[0]) == whole[..whole.len() / 3]);
    assert!(run(&[1, 2]) == whole);
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let message = refusal(with_heat_maps(&file.path().join("maps")), 320, 200);
    assert!(message.contains("could not create the folder") && message.contains("maps"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let name = "cambi_heatmap_scale_1_160x100_16b.gray";
    std::os::unix::fs::symlink("/dev/full", folder.path().join(name)).unwrap();
    let mut scorer = Scorer::builder().feature(with_heat_maps(folder.path())).build().unwrap();
    let [reference, distorted] = clip(320, 200).frame(0);
    let error = scorer.push(reference, distorted).and_then(|_| scorer.finish()).unwrap_err();
    assert!(error.to_string().contains(name), "{error}");
}
