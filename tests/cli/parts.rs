//! Frame ranges, and merging their parts.

use vmaf::Layout;

use crate::folder::*;
use crate::support::clip::{Clip, Content};

fn write_part(folder: &Folder, name: &str, range: &str, flags: &str) {
    folder.run(&format!("{PAIR} --frame_range {range} --part {name} {flags}")).succeeds();
}

#[test]
fn merged_parts_are_a_whole_run_bit_for_bit() {
    let folder = Folder::new();
    folder.write_pair(Clip::new(Content::Natural, 64, 48, 10, Layout::Yuv420), FRAMES, "C420p10");
    let wide_motion = "motion=motion_five_frame_window=true:motion_moving_average=true";
    for flags in [
        format!("-m vmaf_b_v0.6.3 --feature psnr=enable_apsnr=true --feature {wide_motion}"),
        "--subsample 5 --frame_skip_dist 1".into(),
    ] {
        for (name, range) in [("a", ":1"), ("b", "1:6"), ("c", "6:10"), ("d", "10:12")] {
            write_part(&folder, name, range, &flags);
        }
        let whole = format!("{PAIR} {flags}");
        assert_eq!(folder.log("--merge d b a c"), folder.log(&whole));
        let [merged, whole] = ["--merge d b a c", &whole].map(|line| {
            let outcome = folder.run(&format!("{line} --csv --precision -o -"));
            let table = outcome.stderr.split_once("\nmetric").unwrap().1.to_owned();
            (outcome.stdout, table)
        });
        assert_eq!(merged, whole);
    }
}

#[test]
fn infinite_scores_survive_a_part_file() {
    let folder = Folder::new();
    let same = "-r ref.y4m -d ref.y4m -n --feature psnr_hvs";
    let whole = folder.run(&format!("{same} --csv -o - --part whole"));
    assert!(whole.stdout.contains("inf"));
    assert_eq!(folder.run("--merge whole --csv -o -").stdout, whole.stdout);
}

#[test]
fn parts_that_do_not_make_a_whole_are_refused() {
    let folder = Folder::new();
    for (name, range) in [("a", ":4"), ("b", "4:8"), ("c", "8:"), ("wide", "3:8")] {
        write_part(&folder, name, range, "");
    }
    write_part(&folder, "neg", "4:", "-m vmaf_v0.6.1neg");
    folder.run("-r ref.y4m -d ref.y4m --frame_range 4: --part other -o log --json").succeeds();
    folder.write("cut", &folder.bytes("b")[..500]);
    folder.write("future", folder.text("b").replacen("\"v2\"", "\"v3\"", 1));
    let mut holed: serde_json::Value = serde_json::from_str(&folder.text("b")).unwrap();
    holed["scores"]["metrics"][0]["bits"].as_object_mut().unwrap().remove("6").unwrap();
    folder.write("holed", holed.to_string());
    for (parts, cause) in [
        ("b c", "0:4 are missing before b"),
        ("a c", "4:8 are missing"),
        ("a b", "from 8 on are missing after b"),
        ("a wide c", "a and wide: they overlap from frame 3"),
        ("a b b c", "overlap from frame 4"),
        ("a neg", "vmaf_v0.6.1neg"),
        ("a other", "different videos"),
        ("a cut c", "cut is not a whole file"),
        ("a future c", "v3"),
        ("a holed c", "at frame 6"),
        ("log", "log is not a whole file"),
        ("a b c --feature psnr", "cannot be used with"),
    ] {
        folder.run(&format!("--merge {parts}")).fails(&[cause]);
    }
}

#[test]
fn parts_of_different_encodes_are_refused_where_they_meet_on_black() {
    let folder = Folder::new();
    let fade = |side| {
        let picture = |index| {
            if (2..9).contains(&index) {
                vec![16; 64 * 48 * 3 / 2]
            } else {
                frame(clip(), side, index)
            }
        };
        (0..FRAMES).flat_map(picture).collect::<Vec<_>>()
    };
    folder.write("ref.yuv", fade(0));
    for (name, range, side) in [("a", ":5", 1), ("b", "5:", 1), ("other", "5:", 0)] {
        let line = format!("-r ref.yuv -d - {RAW} --frame_range {range} --part {name}");
        Outcome::of(&mut folder.command(&line), &fade(side)).succeeds();
    }
    folder.run("--merge a b").succeeds();
    folder.run("--merge a other").fails(&["different videos"]);
}

#[test]
fn parts_of_different_models_with_one_name_are_refused() {
    let folder = Folder::new();
    for (name, range, weight) in [("a", ":5", 2), ("b", "5:", 3)] {
        let svm =
            format!("svm_type nu_svr\nkernel_type linear\ntotal_sv 1\nrho 0\nSV\n{weight} 1:1\n");
        let dict =
            serde_json::json!({"norm_type": "none", "feature_names": ["psnr_y"], "model": svm});
        folder.write("model.json", serde_json::json!({"model_dict": dict}).to_string());
        write_part(&folder, name, range, "-m path=model.json");
    }
    folder.run("--merge a b").fails(&["one was scored with", "model.json"]);
}

/// The files were written by version 0.1.0, from the pair that every folder holds.
#[test]
fn parts_in_the_first_format_still_merge() {
    let folder = Folder::new();
    folder.write("a", include_bytes!("../stored/v1_first.part"));
    folder.write("b", include_bytes!("../stored/v1_second.part"));
    let whole = folder.log(&format!("{PAIR} --feature psnr=enable_apsnr=true"));
    assert_eq!(folder.log("--merge b a"), whole);
}

/// This one was written before parts held ladders and bitrates.
#[test]
fn a_part_in_the_second_format_merges_with_a_new_one() {
    let folder = Folder::new();
    folder.write("a", include_bytes!("../stored/v2_first.part"));
    write_part(&folder, "b", "5:", "");
    assert_eq!(folder.log("--merge b a"), folder.log(PAIR));
    assert_eq!(folder.summary("--merge b a"), folder.summary(PAIR));
}

#[cfg(unix)]
#[test]
fn a_late_range_of_a_huge_file_is_reached_by_seeking() {
    let folder = Folder::new();
    let file = std::fs::File::create(folder.path("sparse.yuv")).unwrap();
    file.set_len(4_000_000_005 * 4 * 4).unwrap();
    let log = folder.log(
        "-r sparse.yuv -d sparse.yuv -w 4 -h 4 -p 400 -b 8 -n --feature motion --frame_range 4000000000:",
    );
    assert_eq!((frame_count(&log), &log["frames"][0]["frameNum"]), (5, &4_000_000_000u32.into()));
}
