//! Command lines that were written for libvmaf.

use serde_json::Value;
use vmaf::Layout;

use crate::folder::*;
use crate::support::clip::{Clip, Content};

fn metrics(log: &Value) -> Vec<&str> {
    log["pooled_metrics"].as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn hardware_flags_and_spellings_do_not_change_the_log() {
    let folder = Folder::new();
    let expected = folder.log(PAIR);
    for line in [
        "--reference=ref.y4m --distorted dis.y4m --cpumask -1 --gpumask -1 --threads 0",
        "-rref.y4m -ddis.y4m -q --cpumask 0x30 --threads 1 --threads 3 --subsample 0 --frame_cnt 0",
        "--ref ref.y4m --dist dis.y4m --model version=vmaf_v0.6.1:name=vmaf --csv --backend cpu",
    ] {
        assert_eq!(folder.log(line), expected, "{line}");
    }
}

#[test]
fn the_log_is_xml_unless_the_last_format_flag_says_otherwise() {
    let folder = Folder::new();
    for (flags, start) in [
        ("", "<VMAF version=\"3."),
        ("--csv --xml", "<VMAF"),
        ("--xml --json", "{\n"),
        ("--sub --csv", "Frame,"),
        ("--json --sub", "{0}{1}frame: 0|"),
    ] {
        folder.run(&format!("{PAIR} -o log {flags}")).succeeds();
        assert!(folder.text("log").starts_with(start), "{flags}");
    }
}

#[test]
fn frames_are_skipped_counted_and_subsampled() {
    let folder = Folder::new();
    let frames = |side, range: std::ops::Range<_>| range.flat_map(move |i| frame(clip(), side, i));
    folder.write("ref.yuv", frames(0, 2..9).collect::<Vec<_>>());
    folder.write("dis.yuv", frames(1, 3..10).collect::<Vec<_>>());
    let log = folder
        .log(&format!("{PAIR} --frame_skip_ref 2 --frame_skip_dist 3 --frame_cnt 7 --subsample 3"));
    assert_eq!(log, folder.log(&format!("-r ref.yuv -d dis.yuv {RAW} --subsample 3 --align none")));
    assert_eq!((frame_count(&log), &log["frames"][2]["frameNum"]), (3, &6.into()));
}

#[test]
fn models_take_names_flags_and_overloads() {
    let folder = Folder::new();
    folder.write_pair(Clip::new(Content::Sharpened, 64, 48, 8, Layout::Yuv420), 3, "");
    let neg = "vif.vif_enhn_gain_limit=1:adm.adm_enhn_gain_limit=1.0";
    let log = folder.log(&format!(
        "{PAIR} -m version=vmaf_v0.6.1 -m version=vmaf_v0.6.1neg -m vmaf_b_v0.6.3:name=b \
         -m version=vmaf_v0.6.1:name=free:disable_clip -m version=vmaf_v0.6.1:name=own:{neg} \
         -m version=vmaf_v0.6.1neg:name=phone:enable_transform=true"
    ));
    assert!(mean(&log, "vmaf") == 100.0 && mean(&log, "free") > 100.0);
    assert_eq!(mean(&log, "own"), mean(&log, "vmaf_v0.6.1neg"));
    assert!(mean(&log, "phone") > mean(&log, "own"));
    assert!(metrics(&log).contains(&"b_ci_p95_lo"));
}

#[test]
fn no_prediction_keeps_a_models_features() {
    let folder = Folder::new();
    let (whole, features) = (folder.log(PAIR), folder.log(&format!("{PAIR} -n -m vmaf_v0.6.1")));
    assert_eq!([metrics(&features), vec!["vmaf"]].concat(), metrics(&whole));
    assert_eq!(metrics(&folder.log(&format!("{PAIR} -n --feature psnr"))).len(), 3);
}

#[test]
fn presets_stand_for_their_flags() {
    let folder = Folder::new();
    folder.write_pair(Clip::new(Content::Natural, 400, 392, 8, Layout::Yuv420), 2, "");
    let db = "enable_db=true:clip_db=true";
    let aom = format!(
        "-m vmaf_v0.6.1 -m vmaf_v0.6.1neg:name=vmaf_neg --feature ciede --feature psnr_hvs \
         --feature psnr=reduced_hbd_peak=true:enable_apsnr=true:min_sse=0.5 \
         --feature float_ms_ssim={db} --feature float_ssim={db}"
    );
    let nflx = format!(
        "-m vmaf_4k_v0.6.1 -m vmaf_4k_v0.6.1neg:name=vmaf_neg --feature psnr=enable_apsnr=true \
         --feature float_ssim={db} --feature cambi"
    );
    for (presets, flags) in [
        (&["--aom_ctc v1.0", "--aom_ctc v2.0"][..], aom.clone()),
        (&["--aom_ctc v3.0", "--aom_ctc v6.0"], format!("{aom} --feature cambi")),
        (&["--aom_ctc v7.0"], format!("{aom}:scale=1 --feature cambi")),
        (&["--nflx_ctc v1.0"], nflx),
    ] {
        let expected = folder.log(&format!("{PAIR} {flags}"));
        presets
            .iter()
            .for_each(|preset| assert_eq!(folder.log(&format!("{PAIR} {preset}")), expected));
    }
}

#[test]
fn later_aom_presets_score_mixed_depths_at_the_greater() {
    let folder = Folder::new();
    let [shallow, deep] =
        [8, 10].map(|bits| Clip::new(Content::Natural, 224, 176, bits, Layout::Yuv420));
    folder.write("ref.y4m", y4m(shallow, 0, 1, ""));
    folder.write("dis.y4m", y4m(deep, 1, 1, "C420p10"));
    let shifted = raw(shallow, 0, 1).into_iter().flat_map(|s| (u16::from(s) << 2).to_le_bytes());
    folder.write("ref.yuv", shifted.collect::<Vec<_>>());
    let expected = folder.log("-r ref.yuv -d dis.y4m -w 224 -h 176 -p 420 -b 10 --aom_ctc v6.0");
    assert_eq!(folder.log(&format!("{PAIR} --aom_ctc v6.0")), expected);
    folder.run(&format!("{PAIR} --aom_ctc v5.0")).fails(&["10-bit", "8-bit"]);
}

#[cfg(feature = "cuda")]
#[test]
fn the_gpu_gives_the_cpus_log_or_a_reason() {
    let folder = Folder::new();
    let outcome = Outcome::of(&mut folder.logging(&format!("{PAIR} --backend cuda")), &[]);
    match crate::support::gpu::gpu_or_skip() {
        Some(_) => assert_eq!(outcome.says(&["CUDA on"]).log(), folder.log(PAIR)),
        None => outcome.fails(&["no CUDA device"]),
    }
}
