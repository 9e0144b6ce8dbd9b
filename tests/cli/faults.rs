//! Bad input gets a message that names the file and the cause, and loses nothing.

use vmaf::Layout;

use crate::folder::*;
use crate::support::clip::{Clip, Content};

#[test]
fn bad_videos() {
    let folder = Folder::new();
    let (whole, bare) = (folder.bytes("dis.y4m"), raw(clip(), 1, FRAMES));
    for (name, bytes, flags, cause) in [
        ("cut.y4m", whole[..whole.len() - 1].to_vec(), "", "frame 11 is truncated"),
        ("cut.yuv", bare[..bare.len() - 1].to_vec(), RAW, "frame 11 is truncated"),
        ("bare.yuv", bare.clone(), "", "--width"),
        ("bare.y4m", bare, "", "YUV4MPEG2"),
        ("empty.mp4", Vec::new(), "", "empty"),
        ("header.y4m", y4m(clip(), 1, 0, ""), "", "nothing to score"),
        ("huge.y4m", b"YUV4MPEG2 W99999 H99999\n".to_vec(), "", "limits"),
    ] {
        folder.write(name, bytes);
        folder.run(&format!("-r ref.y4m -d {name} {flags}")).fails(&[name, cause]);
    }
    folder.run("-r absent.y4m -d dis.y4m").fails(&["absent.y4m", "os error"]);
    folder.run("-r - -d -").fails(&["standard input"]);
    folder.run("-r ref.y4m -d cut.yuv -w 64 -h 48 -p 420 -b 8 --frame_cnt 11").succeeds();
    folder.write_pair(Clip::new(Content::Flat, 4, 4, 8, Layout::Yuv420), 1, "");
    folder.run(PAIR).fails(&["dis.y4m", "could not initialize feature extractor", "minimum"]);
}

#[test]
fn bad_flags() {
    let folder = Folder::new();
    folder.write("broken.json", "{\"model_dict\": {");
    for (flags, words) in [
        ("--colour red", &["--colour"][..]),
        ("-w 64 -h 48", &["--bitdepth"]),
        ("-w 64 -h 48 -p 420 -b 7", &["8 to 16"]),
        ("-w 40000 -h 48 -p 420 -b 8", &["40000x48", "limits"]),
        ("--threads 5000", &["5000", "limit"]),
        ("--feature sharpness", &["sharpness"]),
        ("--feature psnr=enable_msf=true", &["enable_msf"]),
        ("-m version=vmaf_v9", &["vmaf_v9", "vmaf_v0.6.1"]),
        ("-m version=vmaf_v0.6.1:motion.speed=1", &["\"speed\""]),
        ("-m path=broken.json", &["broken.json", "line 1"]),
        ("-m vmaf_v0.6.1:name=a -m vmaf_v0.6.1neg:name=a", &["two models"]),
        ("--aom_ctc proposed", &["v7.0"]),
        ("-r dis.y4m", &["one reference"]),
        ("--scale wide", &["1080p"]),
        ("--fail_under nan", &["--fail_under"]),
        ("--frame_skip_ref 4000000000", &["nothing to score", "ref.y4m"]),
        ("--frame_range 4294967290:", &["nothing to score"]),
    ] {
        folder.run(&format!("{PAIR} {flags}")).fails(words);
    }
}

#[test]
fn an_unwritable_output_is_found_before_any_video_is_read() {
    let folder = Folder::new();
    for flag in ["-o", "--plot", "--part"] {
        for path in ["absent/file", "."] {
            let outcome = folder.run(&format!("-r absent.y4m -d dis.y4m {flag} {path}"));
            outcome.fails(&[&format!("could not write {path}")]);
        }
    }
}

#[test]
fn an_output_never_replaces_an_input_or_another_output() {
    let folder = Folder::new();
    folder.run(&format!("{PAIR} -o ./dis.y4m")).fails(&["dis.y4m", "one of the inputs"]);
    folder.run(&format!("{PAIR} -o out --plot ./out")).fails(&["twice"]);
    let mut redirected = folder.command("-r ref.y4m -d - -o dis.y4m");
    let refusal =
        redirected.stdin(std::fs::File::open(folder.path("dis.y4m")).unwrap()).output().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("one of the inputs"));
    assert_eq!(folder.bytes("dis.y4m"), y4m(clip(), 1, FRAMES, "F25:1"));
}

#[test]
fn a_failed_run_leaves_the_folder_as_it_was() {
    let folder = Folder::new();
    let whole = folder.bytes("dis.y4m");
    folder.write("log.xml", "earlier");
    let mut command = folder.command("-r ref.y4m -d - -o log.xml --plot new.svg");
    Outcome::of(&mut command, &whole[..whole.len() - 1]).fails(&["frame 11 is truncated"]);
    assert_eq!(folder.text("log.xml"), "earlier");
    assert_eq!(folder.path("").read_dir().unwrap().count(), 3);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_but_the_score_is_still_shown() {
    let folder = Folder::new();
    let outcome = folder.run(&format!("{PAIR} -o /dev/full --plot plot.svg"));
    outcome.says(&["could not write /dev/full"]);
    assert!(outcome.status == Some(1) && outcome.stdout.contains("vmaf_v0.6.1"));
    assert!(folder.path("plot.svg").exists());
}

#[test]
fn videos_of_different_lengths_score_their_common_frames() {
    let folder = Folder::new();
    let expected = folder.log(&format!("{PAIR} --frame_cnt 5"));
    folder.write("short_ref.y4m", y4m(clip(), 0, 5, ""));
    folder.write("short_dis.y4m", y4m(clip(), 1, 5, ""));
    for (inputs, counts) in [
        ("-r ref.y4m -d short_dis.y4m", "short_dis.y4m has 5 frames and ref.y4m has 12"),
        ("-r short_ref.y4m -d dis.y4m", "short_ref.y4m has 5 frames and dis.y4m has 12"),
        ("-r short_ref.y4m -d -", "short_ref.y4m has 5 frames and standard input has"),
    ] {
        let outcome = Outcome::of(&mut folder.logging(inputs), &folder.bytes("dis.y4m"));
        assert_eq!(outcome.says(&[counts]).log(), expected);
    }
}
