//! The same pixels give the same score in every form of y4m and raw video.

use vmaf::{Layout, Model, Pooling, Scorer};

use crate::folder::*;
use crate::support::clip::{Clip, Content};
use crate::support::{feature, score_clip};

#[test]
fn each_form_gives_what_the_library_gives() {
    let folder = Folder::new();
    for (layout, depth, tag, raw_layout) in [
        (Layout::Yuv420, 8, "C420paldv It", 420),
        (Layout::Yuv420, 10, "C420p10", 420),
        (Layout::Yuv422, 8, "C422", 422),
        (Layout::Yuv422, 12, "C422p12", 422),
        (Layout::Yuv444, 16, "C444p16", 444),
        (Layout::Yuv400, 8, "Cmono", 400),
    ] {
        let clip = Clip::new(Content::Natural, 65, 49, depth, layout);
        let job = Scorer::builder().model(Model::builtin("vmaf_v0.6.1").unwrap());
        let expected = score_clip(job.feature(feature("psnr")), clip, 0..6);
        folder.write_pair(clip, 6, tag);
        folder.write("ref.yuv", raw(clip, 0, 6));
        folder.write("dis.yuv", raw(clip, 1, 6));
        let raw = format!("-r ref.yuv -d dis.yuv -w 65 -h 49 -p {raw_layout} -b {depth}");
        for inputs in [PAIR, &raw] {
            let log = folder.log(&format!("{inputs} --feature psnr"));
            for series in expected.metrics() {
                assert_eq!(
                    mean(&log, series.label()),
                    series.pool(Pooling::Mean).unwrap(),
                    "{tag}"
                );
            }
        }
    }
}

#[test]
fn vmaf_does_not_depend_on_how_chroma_is_stored() {
    let folder = Folder::new();
    let expected = folder.log(PAIR);
    for (tag, quarters_after_luma) in [("411", 2), ("444alpha", 12), ("mono", 0)] {
        for (side, name) in ["ref.y4m", "dis.y4m"].into_iter().enumerate() {
            let mut file = format!("YUV4MPEG2 W64 H48 C{tag}\n").into_bytes();
            for index in 0..FRAMES {
                file.extend(b"FRAME Ip\n");
                file.extend(&frame(clip(), side, index)[..64 * 48]);
                file.extend([128].repeat(64 * 48 / 4 * quarters_after_luma));
            }
            folder.write(name, file);
        }
        assert_eq!(folder.log(PAIR), expected, "{tag}");
    }
}

#[test]
fn y4m_is_known_by_its_content() {
    let folder = Folder::new();
    folder.write("y4m.yuv", folder.bytes("ref.y4m"));
    folder.write("raw.y4m", raw(clip(), 1, FRAMES));
    let expected = folder.log(PAIR);
    assert_eq!(folder.log("-r y4m.yuv -d dis.y4m"), expected);
    assert_eq!(folder.log(&format!("{PAIR} -w 32 -h 32 -p 444 -b 10")), expected);
    assert_eq!(folder.log(&format!("-r y4m.yuv -d raw.y4m {RAW}")), expected);
}

#[test]
fn standard_input_may_be_y4m_or_raw() {
    let folder = Folder::new();
    for (flags, stdin) in [("", folder.bytes("dis.y4m")), (RAW, raw(clip(), 1, FRAMES))] {
        let mut command = folder.logging(&format!("-r ref.y4m -d - {flags}"));
        assert_eq!(Outcome::of(&mut command, &stdin).log(), folder.log(PAIR));
    }
}

#[cfg(unix)]
#[test]
fn one_writer_can_feed_both_pipes_in_turn() {
    use std::io::Write;

    let folder = Folder::new();
    // Each frame is larger than a pipe's buffer.
    let clip = Clip::new(Content::Flat, 1024, 768, 8, Layout::Yuv420);
    let pipes = ["dis.pipe", "ref.pipe"].map(|name| folder.path(name));
    assert!(std::process::Command::new("mkfifo").args(&pipes).status().unwrap().success());
    std::thread::spawn(move || {
        let mut pipes = pipes.map(|path| std::fs::File::create(path).unwrap());
        let frame = frame(clip, 0, 0);
        (0..8).for_each(|turn| pipes[turn % 2].write_all(&frame).unwrap());
    });
    let log = folder.log("-r ref.pipe -d dis.pipe -w 1024 -h 768 -p 420 -b 8 -n --feature psnr");
    assert_eq!((frame_count(&log), mean(&log, "psnr_y")), (4, 60.0));
}

#[cfg(unix)]
#[test]
fn paths_may_hold_spaces_accents_and_punctuation() {
    let folder = Folder::new();
    let (reference, model) = ("-crf=23 été.y4m", r"C:\modèles\q=1 b.json");
    folder.write(reference, folder.bytes("ref.y4m"));
    let json = serde_json::json!({"model_dict": {
        "norm_type": "none",
        "feature_names": ["psnr_y"],
        "model": "svm_type nu_svr\nkernel_type linear\ntotal_sv 1\nrho 0\nSV\n2 1:1\n",
    }});
    folder.write(model, format!("\u{feff}{json:#}").replace('\n', "\r\n"));
    let mut command = folder.logging("-d dis.y4m");
    command.args(["-r", reference, "-m", &format!("path={model}:name=twice")]);
    let log = Outcome::of(&mut command, &[]).log();
    assert_eq!(mean(&log, "twice"), 2.0 * mean(&log, "psnr_y"));
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_length() {
    use std::io::Write;
    use std::process::Stdio;

    let folder = Folder::new();
    let line = format!("-r /dev/zero -d - {RAW} -n --feature vif --subsample 500 --gpumask -1");
    let mut command = folder.command(&line);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (mut stdin, frame) = (child.stdin.take().unwrap(), frame(clip(), 1, 0));
    let [short, long] = [2_000, 18_000].map(|frames| {
        (0..frames).for_each(|_| stdin.write_all(&frame).unwrap());
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
        peak.unwrap().parse::<f64>().unwrap()
    });
    drop(stdin);
    assert!(child.wait().unwrap().success());
    // That leaves room to record each frame's index, and none to keep a row of it.
    assert!(long - short < 1024.0, "{short} KiB grew to {long} KiB");
}
