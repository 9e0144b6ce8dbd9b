//! Each frame of an encode is scored against the reference frame that it shows.

use crate::folder::*;
use crate::footage::*;

const RETIME: &str = "setpts=N/30/TB";

fn encode(folder: &Folder, filters: &str) {
    folder.ffmpeg(&format!("-i ref.y4m -vf {filters} -fps_mode passthrough {X264} dis.mkv"));
}

#[test]
fn an_encode_may_start_late_or_early() {
    let folder = Folder::with_footage();
    encode(&folder, &format!("trim=start_frame=3,{RETIME}"));
    let outcome =
        folder.scores_as("-r ref.y4m -d dis.mkv", ["ref.y4m trim=start_frame=3", "dis.mkv"]);
    outcome.says(&["frames 0-44 paired with 3-47", "lacks the reference's 3 frames (0-2)"]);

    for lead_in in ["tpad=start=300:color=blue", "tpad=start=300:start_mode=clone"] {
        encode(&folder, lead_in);
        let outcome =
            folder.scores_as("-r ref.y4m -d dis.mkv", ["ref.y4m", "dis.mkv trim=start_frame=300"]);
        assert_eq!(outcome.says(&["300 frames before them"]).log()["frames"][0]["frameNum"], 300);
        folder.scores_as("-r dis.mkv -d ref.y4m", ["dis.mkv trim=start_frame=300", "ref.y4m"]);
    }
}

#[test]
fn drops_and_repeats_are_followed_and_named() {
    let folder = Folder::with_footage();
    for (edit, words) in [
        ("select=n-20".to_owned(), "lacks the reference's 1 frame (20)"),
        (
            format!("select=not(between(n\\,20\\,24)),{RETIME}"),
            "lacks the reference's 5 frames (20-24)",
        ),
        (format!("loop=2:1:20,{RETIME}"), "repeats or inserts 2 frames (20-21)"),
    ] {
        encode(&folder, &edit);
        folder
            .scores_as("-r ref.y4m -d dis.mkv", [&format!("ref.y4m {edit}"), "dis.mkv"])
            .says(&[words]);
    }
}

#[test]
fn other_frame_rates_are_no_fault() {
    let folder = Folder::with_footage();
    for rate in ["fps=15", "fps=24", "fps=50", "select=lt(n\\,12)+not(mod(n\\,3))"] {
        encode(&folder, rate);
        let line = "-r ref.y4m -d dis.mkv --fail_under 1";
        let outcome = folder.scores_as(line, [&format!("ref.y4m {rate}"), "dis.mkv"]);
        assert!(
            !outcome.stderr.contains("lacks") && !outcome.stderr.contains("repeats"),
            "{outcome:#?}"
        );
    }
}

#[test]
fn faults_that_leave_no_shift_are_scored_in_place() {
    let folder = Folder::with_footage();
    for fault in [
        "split[a][b];[a][b]freezeframes=first=10:last=30:replace=9",
        "split[a][b];[a][b]freezeframes=first=30:last=47:replace=29",
        "fps=15,fps=30",
        "drawbox=c=black:t=fill:enable=lt(n\\,9)",
        "tmix=2",
        "settb=1/25,setpts=N,fps=25",
    ] {
        encode(&folder, fault);
        assert_eq!(
            folder.log("-r ref.y4m -d dis.mkv"),
            folder.log("-r ref.y4m -d dis.mkv --align none"),
            "{fault}"
        );
    }
}

#[test]
fn pipes_are_paired_as_files_are() {
    let folder = Folder::with_footage();
    encode(&folder, &format!("select=gt(n\\,1)*(n-25),{RETIME}"));
    folder.ffmpeg("-i dis.mkv dis.y4m");
    let expected = folder.log("-r ref.y4m -d dis.mkv");
    for (line, stdin) in [
        ("-r ref.y4m -d -", "dis.mkv"),
        ("-r ref.y4m -d -", "dis.y4m"),
        ("-r - -d dis.y4m", "ref.y4m"),
    ] {
        assert_eq!(
            Outcome::of(&mut folder.logging(line), &folder.bytes(stdin)).log(),
            expected,
            "{stdin}"
        );
    }
}

/// Until the picture moves, nothing shows that the encode starts late. By then a file's first
/// frames have been scored as they stood, and are no longer kept.
#[test]
fn a_shift_that_shows_after_a_long_still_is_followed_from_the_start() {
    let folder = Folder::with_footage();
    folder.ffmpeg("-i ref.y4m -vf tpad=start=200:start_mode=clone long.y4m");
    folder.ffmpeg(&format!("-i long.y4m -vf trim=start_frame=5,{RETIME} {X264} dis.mkv"));
    folder.scores_as("-r long.y4m -d dis.mkv", ["long.y4m trim=start_frame=5", "dis.mkv"]);
}

#[test]
fn a_pipe_that_would_have_to_be_read_again_is_refused() {
    let folder = Folder::with_footage();
    folder.ffmpeg(&format!("-i ref.y4m -vf loop=1:24:10,{RETIME} dis.y4m"));
    folder.log("-r ref.y4m -d dis.y4m");
    let outcome = Outcome::of(&mut folder.command("-r - -d dis.y4m"), &folder.bytes("ref.y4m"));
    outcome.fails(&["standard input is a pipe", "save it to a file", "--align none"]);
}

#[test]
fn flags_that_pair_by_hand_are_obeyed() {
    let folder = Folder::with_footage();
    encode(&folder, &format!("trim=start_frame=3,{RETIME}"));
    folder.scores_as("-r ref.y4m -d dis.mkv --align none", ["ref.y4m", "dis.mkv"]);
    folder.scores_as(
        "-r ref.y4m -d dis.mkv --frame_skip_ref 1",
        ["ref.y4m trim=start_frame=1", "dis.mkv"],
    );
}

#[test]
fn unrelated_videos_are_scored_with_a_warning() {
    let folder = Folder::with_footage();
    folder.ffmpeg("-f lavfi -i testsrc2=256x144:r=30:d=1.6 -pix_fmt yuv420p dis.y4m");
    folder.scores_as(PAIR, ["ref.y4m", "dis.y4m"]).says(&["warning", "look unrelated"]);
}

#[test]
fn the_gate_fails_an_encode_that_lacks_frames() {
    let folder = Folder::with_footage();
    for edit in ["trim=end_frame=40", "select=n-20", "trim=start_frame=1"] {
        encode(&folder, edit);
        assert_eq!(
            folder.run("-r ref.y4m -d dis.mkv --fail_under 1").says(&["error", "lacks"]).status,
            Some(3)
        );
    }
}

#[test]
fn parts_of_a_pair_that_drifts_are_a_whole_run() {
    let folder = Folder::with_footage();
    folder.ffmpeg(&format!("-stream_loop 3 -i ref.y4m -vf scroll=h=0.003,{RETIME} long.y4m"));
    let edits =
        format!("select=mod(n+1\\,50),{RETIME},loop=3:1:120,{RETIME},tpad=start=12:color=black");
    folder.ffmpeg(&format!("-i long.y4m -vf {edits} {X264} dis.mp4"));
    folder.ffmpeg("-i dis.mp4 dis.y4m");
    for pair in ["-r long.y4m -d dis.y4m", "-r long.y4m -d dis.mp4"] {
        for (name, range) in
            [("a", ":7"), ("b", "7:61"), ("c", "61:133"), ("d", "133:170"), ("e", "170:")]
        {
            folder.run(&format!("{pair} --frame_range {range} --part {name}")).succeeds();
        }
        let [merged, whole] =
            ["--merge e a b c d", pair].map(|line| Outcome::of(&mut folder.logging(line), &[]));
        assert_eq!(merged.log(), whole.log());
        let pairing = |outcome: &Outcome| {
            outcome.stderr.lines().find(|l| l.contains("paired")).unwrap().to_owned()
        };
        assert_eq!(pairing(&merged), pairing(&whole));
    }
}
