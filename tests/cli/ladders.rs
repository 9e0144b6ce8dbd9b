//! The summary file: bitrates, ladders, playlists and gates.

use std::process::Command;

use serde_json::{Value, json};

use crate::folder::*;
use crate::footage::*;

/// The sizes of a file's video packets, as `ffprobe` lists them.
fn packets(folder: &Folder, file: &str) -> Vec<u64> {
    let mut ffprobe = Command::new("ffprobe");
    ffprobe.args("-v error -select_streams v -show_entries packet=size -of json".split(' '));
    let list: Value =
        serde_json::from_slice(&ffprobe.arg(folder.path(file)).output().unwrap().stdout).unwrap();
    let size = |packet: &Value| packet["size"].as_str().unwrap().parse().unwrap();
    list["packets"].as_array().unwrap().iter().map(size).collect()
}

fn column(summary: &Value, pointer: &str) -> Value {
    let encodes = summary["encodes"].as_array().unwrap().iter();
    encodes.map(|encode| encode.pointer(pointer).unwrap().clone()).collect()
}

#[test]
fn the_summary_holds_the_logs_pooled_scores() {
    let folder = Folder::new();
    folder.write("short.y4m", y4m(clip(), 1, 7, "F25:1"));
    let summary = folder.summary(&format!("{PAIR} short.y4m --feature psnr"));
    let (log, encode) = (folder.log(&format!("{PAIR} --feature psnr")), &summary["encodes"][0]);
    for metric in ["vmaf", "psnr_y"] {
        for (pooling, score) in log["pooled_metrics"][metric].as_object().unwrap() {
            assert_eq!(&encode["metrics"][metric][pooling], score);
        }
    }
    assert_eq!((&summary["version"], &encode["width"]), (&json!(1), &json!(64)));
    assert_eq!(column(&summary, "/frames_scored"), json!([12, 7]));
    assert_eq!(column(&summary, "/frames_missing"), json!([0, 5]));
    assert_eq!(column(&summary, "/bitrate_kbps"), json!([null, null]));

    let schema = include_str!("../../docs/results.md");
    let objects = [&summary, encode, &encode["metrics"]["vmaf"]].map(|v| v.as_object().unwrap());
    for field in objects.into_iter().flat_map(|object| object.keys()) {
        assert!(schema.contains(&format!("`{field}`")), "{field}");
    }
}

#[test]
fn a_bitrate_is_that_of_the_video_packets_in_any_container() {
    let folder = Folder::with_footage();
    let files = ["a.mp4", "a.mkv", "a.ts", "a.264"];
    let sound = "-f lavfi -i sine=d=2";
    folder.ffmpeg(&format!("-r 30000/1001 -i ref.y4m {sound} {X264} -bf 2 -c:a mp2 a.mp4"));
    folder.ffmpeg("-i a.mp4 -c copy a.mkv -c copy a.ts -c copy a.264");
    let summary = folder.summary(&format!("-r ref.y4m -d {}", files.join(" ")));
    for (file, encode) in files.into_iter().zip(summary["encodes"].as_array().unwrap()) {
        let bytes: u64 = packets(&folder, file).iter().sum();
        let kbps = bytes as f64 * 8.0 / (LENGTH as f64 * 1.001 / 30.0) / 1000.0;
        assert_eq!((&encode["bytes"], &encode["codec"]), (&json!(bytes), &json!("h264")));
        assert!((encode["bitrate_kbps"].as_f64().unwrap() / kbps - 1.0).abs() < 2e-5, "{encode}");
    }
    let opening = folder.summary("-r ref.y4m -d a.mp4 --frame_cnt 1");
    assert_eq!(column(&opening, "/bytes"), json!([packets(&folder, "a.mp4")[0]]));
}

#[test]
fn ladders_have_hulls_and_bd_rates_whole_or_merged() {
    let folder = Folder::with_footage();
    let rungs = [("a1", 24), ("a2", 32), ("a3", 40), ("b1", 25), ("b2", 33), ("b3", 41)];
    let outputs = rungs.map(|(name, crf)| {
        let preset = if name < "b" { "ultrafast" } else { "veryfast" };
        format!("-c:v libx264 -preset {preset} -crf {crf} {name}.mp4")
    });
    folder.ffmpeg(&format!(
        "-i ref.y4m {} -s 64x36 -qp 0 -g 1 -pix_fmt yuv444p10le waste.mp4",
        outputs.join(" ")
    ));
    let line = "-r ref.y4m --ladder fast a1.mp4 a2.mp4 a3.mp4 waste.mp4 \
        --ladder better b1.mp4 b2.mp4 b3.mp4 --ladder lone ./b1.mp4 --feature psnr";
    let outcome = folder.run(&format!("{line} --summary - --summary table.csv"));
    let whole: Value = serde_json::from_str(&outcome.succeeds().stdout).unwrap();
    assert_eq!(
        column(&whole, "/on_hull"),
        json!([true, true, true, false, true, true, true, true])
    );
    let [better, lone] = [0, 4].map(|place| &whole["bd_rate"][place]);
    assert_eq!(
        [&better["ladder"], &better["anchor"], &better["metric"]],
        ["better", "fast", "vmaf"]
    );
    let percent = better["percent"].as_f64().unwrap();
    assert!(percent < 0.0 && folder.text("table.csv").contains(&format!(",{percent},")));
    assert!(lone["percent"].is_null() && lone["reason"].as_str().unwrap().contains("too few"));
    outcome.says(&["kb/s", "64x36", &format!("{percent:.2}%"), "too few points"]);

    for (name, range) in [("a", ":20"), ("b", "20:")] {
        folder.run(&format!("{line} --frame_range {range} --part {name}.part")).succeeds();
    }
    let files = std::fs::read_dir(folder.path("")).unwrap().map(|file| file.unwrap().file_name());
    let parts = files.filter_map(|name| name.into_string().ok().filter(|n| n.ends_with(".part")));
    assert_eq!(folder.summary(&format!("--merge {}", parts.collect::<Vec<_>>().join(" "))), whole);
    folder.run("-r ref.y4m --ladder a1.mp4 a2.mp4 a3.mp4").fails(&["takes a name first"]);
}

#[test]
fn a_master_playlist_stands_for_its_videos() {
    let folder = Folder::with_footage();
    let streams = "-map 0:v -map 0:v -map 1:a -s:v:1 128x72";
    folder.ffmpeg(&format!("-i ref.y4m -f lavfi -i sine=d=1 {streams} {X264} -c:a aac all.mp4"));
    let list = "-map 0:{} -c copy -f hls -hls_playlist_type vod";
    let [hi, lo, sound] = ["0", "1", "2"].map(|stream| list.replace("{}", stream));
    folder.ffmpeg(&format!(
        "-i all.mp4 {hi} hi.m3u8 {lo} lo.m3u8 {sound} a.m3u8 -map 0 -c copy all.mpd"
    ));
    let variants =
        ["hi", "lo", "a", "hi"].map(|v| format!("#EXT-X-STREAM-INF:BANDWIDTH=1\n{v}.m3u8\n"));
    folder.write("all.m3u8", format!("#EXTM3U\n{}", variants.concat()));

    let summary = folder.summary("-r ref.y4m -d all.m3u8 --ladder dash all.mpd -o log.json");
    assert_eq!(column(&summary, "/file"), json!(["hi.m3u8", "lo.m3u8", "all.mpd#0", "all.mpd#1"]));
    assert_eq!(column(&summary, "/ladder"), json!(["all.m3u8", "all.m3u8", "dash", "dash"]));
    assert_eq!(column(&summary, "/width"), json!([256, 128, 256, 128]));
    let [means, bytes] = ["/metrics/vmaf/mean", "/bytes"].map(|field| column(&summary, field));
    assert_eq!([&means[0], &means[1]], [&means[2], &means[3]]);
    assert!(bytes[2].as_u64() > bytes[3].as_u64() && folder.path("log.4.all.json").exists());

    folder.write("list.csv", "ref,dist,ladder\nref.y4m,all.m3u8,\nref.y4m,all.mpd,dash\n");
    assert_eq!(folder.summary("--pairs list.csv"), summary);
}

#[test]
fn gates_judge_any_pooling_of_any_metric() {
    let folder = Folder::new();
    let line = format!("{PAIR} --feature psnr");
    let metrics = &folder.summary(&line)["encodes"][0]["metrics"];
    for (flag, field, step) in [
        ("--fail_under min", "/vmaf/min", 1e-9),
        ("--fail_under p5", "/vmaf/p5", 1e-9),
        ("--fail_under harmonic", "/vmaf/harmonic_mean", 1e-9),
        ("--fail_under vmaf_v0.6.1:median", "/vmaf/p50", 1e-9),
        ("--fail_under psnr_y", "/psnr_y/mean", 1e-9),
        ("--fail_over psnr_cb:max", "/psnr_cb/max", -1e-9),
    ] {
        let score = metrics.pointer(field).unwrap().as_f64().unwrap();
        let outcome =
            folder.run(&format!("{line} {flag}={} {flag}={score} --summary -", score + step));
        let summary: Value = serde_json::from_str(&outcome.stdout).unwrap();
        let gate = &summary["encodes"][0]["gate"];
        assert_eq!((outcome.status, &gate["passed"]), (Some(3), &json!(false)), "{flag}");
        assert_eq!(gate["reasons"].as_array().unwrap().len(), 1, "{flag}");
    }
    let passed = folder.summary(&format!("{line} -n --fail_under psnr_y=1"));
    assert_eq!(column(&passed, "/gate/passed"), json!([true]));
    folder.run(&format!("{PAIR} --fail_under psnr_y=1")).fails(&["--feature psnr"]);
    folder.run(&format!("{line} -n --fail_under 1")).fails(&["no model"]);
}

#[test]
fn a_files_extension_is_followed_or_refused() {
    let folder = Folder::new();
    for (flags, start) in [
        ("-o a.JSON", "{"),
        ("-o a.csv", "Frame,"),
        ("-o a.sub", "{0}"),
        ("-o a.log", "<VMAF"),
        ("--xml -o a.json", "<VMAF"),
        ("--summary b.csv", "file,"),
        ("--summary b", "{"),
    ] {
        folder.run(&format!("{PAIR} {flags}")).succeeds();
        assert!(folder.text(flags.rsplit(' ').next().unwrap()).starts_with(start), "{flags}");
    }
    for flags in ["-o c.html", "--plot c.pdf", "--summary c.xlsx", "--part c.csv"] {
        folder.run(&format!("{PAIR} {flags}")).fails(&["call it *."]);
    }
}
