//! SSIMULACRA2 takes its own pictures: RGB, grey and alpha as they are stored.

use vmaf::Layout;

use crate::folder::*;
use crate::footage::*;
use crate::support::clip::{Clip, Content};

const ALONE: &str = "-n --feature ssimulacra2";

/// Writes `a.pam` and `b.pam`, each with this number of channels and this depth.
fn write_images(folder: &Folder, [width, height]: [usize; 2], kinds: [(usize, u32); 2]) {
    for (side, (channels, depth)) in kinds.into_iter().enumerate() {
        let clip = Clip::new(Content::Natural, width, height, depth, Layout::Yuv444);
        let (peak, bytes) = (clip.format.peak(), clip.format.sample_bytes());
        let kind = ["GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"][channels - 1];
        let mut file = format!(
            "P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {peak}\nTUPLTYPE {kind}\nENDHDR\n"
        )
        .into_bytes();
        for index in 0..width * height * channels {
            let (pixel, channel) = (index / channels, index % channels);
            let sample = clip.samples(0, channel, pixel % width, pixel / width)[side];
            file.extend(&sample.to_be_bytes()[2 - bytes..]);
        }
        folder.write(["a.pam", "b.pam"][side], file);
    }
}

fn score(folder: &Folder, line: &str) -> f64 {
    mean(&folder.log(line), "ssimulacra2")
}

#[test]
fn images_get_the_scores_of_libjxl() {
    // From `ssimulacra2 a.pam b.pam` of libjxl 0.11.2.
    let recorded = [
        ([161, 130], [(3, 8), (3, 8)], 76.5608),
        ([8, 8], [(3, 16), (3, 16)], 95.9155),
        ([90, 31], [(3, 8), (3, 16)], 31.4253),
        ([164, 157], [(1, 8), (1, 8)], 68.6036),
        ([40, 40], [(3, 8), (1, 16)], -51.7259),
        ([50, 45], [(4, 8), (4, 16)], 67.6060),
        ([150, 145], [(2, 16), (2, 8)], 77.8518),
        ([33, 20], [(3, 8), (4, 8)], 80.5888),
    ];
    let folder = Folder::new();
    for (size, kinds, expected) in recorded {
        write_images(&folder, size, kinds);
        let found = score(&folder, &format!("-r a.pam -d b.pam {ALONE}"));
        assert!((found - expected).abs() < 0.05, "{kinds:?}: {found}, not {expected}");
    }
}

#[test]
fn it_scores_the_same_beside_a_model_and_in_a_ladder() {
    let folder = Folder::with_footage();
    folder.ffmpeg("-i ref.y4m -frames:v 3 -pix_fmt gbrp -c:v ffv1 rgb.mkv");
    folder.ffmpeg(&format!("-i rgb.mkv -pix_fmt yuv420p {X264} full.mp4"));
    folder.ffmpeg(&format!("-i rgb.mkv -pix_fmt yuv420p -s 128x72 {X264} half.mp4"));
    for reference in ["rgb.mkv", "ref.y4m --frame_cnt 3"] {
        let [alone, both] = [ALONE, "--feature ssimulacra2"]
            .map(|flags| folder.log(&format!("-r {reference} -d half.mp4 {flags}")));
        assert_eq!(mean(&both, "ssimulacra2"), mean(&alone, "ssimulacra2"));
        let model = folder.log(&format!("-r {reference} -d half.mp4"));
        assert_eq!(mean(&both, "vmaf"), mean(&model, "vmaf"));

        let ladder = format!("-r {reference} -d full.mp4 half.mp4 {ALONE} --summary -");
        let summary = folder.run(&ladder).succeeds().stdout.parse::<serde_json::Value>().unwrap();
        let [full, half] = [0, 1]
            .map(|i| summary["encodes"][i]["metrics"]["ssimulacra2"]["mean"].as_f64().unwrap());
        assert!(full > half && half == mean(&alone, "ssimulacra2"), "{full}, {half}");
    }
}

#[test]
fn video_is_read_by_its_tags_and_hdr_is_refused() {
    let folder = Folder::new();
    let tagged = |tags: &str| {
        folder.ffmpeg(&format!("-i ref.y4m -vf setparams={tags} -c:v ffv1 a.mkv"));
        folder.ffmpeg(&format!("-i dis.y4m -vf setparams={tags} -c:v ffv1 b.mkv"));
        format!("-r a.mkv -d b.mkv {ALONE}")
    };
    let by_tags = score(&folder, &tagged("colorspace=bt709:color_trc=iec61966-2-1"));
    let stated = format!("{PAIR} {ALONE}=color_matrix=bt709:color_trc=iec61966-2-1");
    assert_eq!(by_tags, score(&folder, &stated));
    assert_ne!(by_tags, score(&folder, &format!("{PAIR} {ALONE}")));
    folder.run(&tagged("color_trc=smpte2084")).fails(&["ssimulacra2", "HDR (PQ)"]);
}

#[test]
fn scores_below_zero_have_no_harmonic_mean() {
    let folder = Folder::new();
    write_images(&folder, [40, 40], [(3, 8), (1, 16)]);
    let line =
        format!("-r a.pam -d b.pam {ALONE} --fail_under ssimulacra2:harmonic=-99 --summary -");
    let outcome = folder.run(&line);
    let summary: serde_json::Value = outcome.stdout.parse().unwrap();
    assert!(summary["encodes"][0]["metrics"]["ssimulacra2"]["harmonic_mean"].is_null());
    assert_eq!(outcome.status, Some(3));
    outcome.says(&["no defined score (harmonic)"]);
}
