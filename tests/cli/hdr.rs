//! HDR video, and models that convert it.

use vmaf::{Comparison, Layout, Model};

use crate::folder::{Folder, mean, raw};
use crate::support::clip::{Clip, Content};
use crate::support::hdr;

const RAW: &str = "-r ref.yuv -d dis.yuv -w 128 -h 96 -p 420 -b 10";

fn flags(side: &str, trc: &str) -> String {
    let pairs =
        [("range", "limited"), ("primaries", "bt2020"), ("trc", trc), ("matrix", "bt2020nc")];
    pairs.map(|(key, value)| format!(" --color_{key}_{side} {value}")).concat()
}

/// Holds `model.json`, and a raw pair with its copies `ref.mkv` and `dis.mkv`, tagged as HDR10.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("model.json", hdr::model(64).to_string());
    for (side, name) in ["ref", "dis"].into_iter().enumerate() {
        folder.write(
            &format!("{name}.yuv"),
            raw(Clip::new(Content::Natural, 128, 96, 10, Layout::Yuv420), side, 2),
        );
        let tags =
            "setparams=range=tv:color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc";
        folder.ffmpeg(&format!("-f rawvideo -s 128x96 -pix_fmt yuv420p10le -i {name}.yuv -vf {tags} -c:v ffv1 {name}.mkv"));
    }
    folder
}

#[test]
fn tags_and_flags_state_the_colour() {
    let folder = folder();
    let score = |line: &str| mean(&folder.log(&format!("{line} -m model.json")), "vmaf");
    let tagged = score("-r ref.mkv -d dis.mkv");
    assert_eq!(
        score(&format!("{RAW}{}{}", flags("ref", "pq"), flags("dist", "smpte2084"))),
        tagged
    );
    assert_eq!(
        score("-r ref.mkv -d dis.yuv -w 128 -h 96 -p 420 -b 10 --color_trc_dist unknown"),
        tagged
    );
    assert_eq!(score("-r ref.mkv -d dis.mkv --feature float_ssim"), tagged);
    let as_hlg = score("-r ref.mkv -d dis.mkv --color_trc_ref hlg --color_trc_dist hlg");
    assert_eq!(score(&format!("{RAW}{}{}", flags("ref", "hlg"), flags("dist", "hlg"))), as_hlg);
    assert_ne!(as_hlg, tagged);
    let partly =
        folder.run(&format!("{RAW} -m model.json --color_trc_ref pq --color_range_ref full"));
    partly.fails(&["--color_primaries_ref", "--color_matrix_dist"]);
}

#[test]
fn an_encode_of_another_size_is_converted_once() {
    let folder = folder();
    folder.ffmpeg("-i dis.mkv -vf scale=86:64 -f rawvideo small.yuv");
    let line =
        "-r ref.mkv -d small.yuv --width_dist 86 --height_dist 64 -p 420 -b 10 -m model.json";
    let beside_sdr = folder.log(&format!("{line} -m vmaf_v0.6.1"));
    assert_eq!(mean(&folder.log(line), "vmaf"), mean(&beside_sdr, "vmaf"));
    let summary = folder.run(line).succeeds().stdout.clone();
    assert!(summary.contains("86x64 16-bit") && !summary.contains("bicubic"), "{summary}");
}

#[test]
fn hdr_has_its_own_default_model() {
    let folder = folder();
    let by_default = folder.run("-r ref.mkv -d dis.mkv --frame_cnt 1");
    match Model::builtin(Comparison::DEFAULT_HDR_MODEL) {
        Ok(_) => assert!(by_default.succeeds().stdout.contains("default model is hdr_vmaf")),
        Err(_) => by_default.fails(&["lacks the model hdr_vmaf", "VMAF_MODEL_DIR"]),
    }
    folder
        .run("-r ref.mkv -d dis.mkv -m vmaf_v0.6.1")
        .succeeds()
        .says(&["vmaf_v0.6.1 is for SDR", "PQ"]);
}

#[test]
fn dolby_vision_profile_5_is_refused() {
    let folder = folder();
    folder.ffmpeg("-i ref.mkv -c:v mpeg4 plain.mp4");
    // A box of the sample entry becomes a Dolby Vision record: version 1.0, profile 5, level 1.
    let mut bytes = folder.bytes("plain.mp4");
    let at = bytes.windows(4).rposition(|name| name == b"colr").unwrap();
    bytes[at..at + 9].copy_from_slice(b"dvcC\x01\x00\x0a\x0d\x00");
    folder.write("dolby.mp4", bytes);
    folder.run("-r ref.mkv -d dolby.mp4").fails(&["dolby.mp4", "Dolby Vision profile 5"]);
}
