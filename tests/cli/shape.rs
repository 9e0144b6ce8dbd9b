//! The area that both videos show is scored, at one size.

use crate::folder::*;
use crate::footage::*;

const PAIR: &str = "-r ref.y4m -d dis.mp4";

#[test]
fn bars_and_cropped_edges_are_left_out() {
    let folder = Folder::with_footage();
    for (edit, reference, encode) in [
        ("pad=256:192:0:24", "null", "crop=256:144"),
        ("pad=300:160:10:6:white", "null", "crop=256:144:10:6"),
        ("crop=256:136:0:0", "crop=256:136:0:0", "null"),
        ("crop=200:120:14:20", "crop=200:120:14:20", "null"),
        ("crop=192:144,pad=192:160:0:8", "crop=192:144", "crop=192:144"),
    ] {
        folder.ffmpeg(&format!("-i ref.y4m -vf {edit} {X264} dis.mp4"));
        let right = [format!("ref.y4m {reference}"), format!("dis.mp4 {encode}")];
        folder.scores_as(PAIR, [&right[0], &right[1]]).says(&["cropped"]);
    }
}

#[test]
fn a_crop_is_found_in_an_encode_that_is_also_late() {
    let folder = Folder::with_footage();
    folder.ffmpeg(&format!("-i ref.y4m -vf crop=256:120,tpad=start=40:color=red {X264} dis.mp4"));
    folder.scores_as(PAIR, ["ref.y4m crop=256:120", "dis.mp4 trim=start_frame=40"]);
}

#[test]
fn scaling_is_told_from_bars_and_is_no_warning() {
    let folder = Folder::with_footage();
    for (edit, said) in [
        ("scale=128:72", "dis.mp4: scaled from 128x72 to 256x144"),
        ("scale=192:144", "dis.mp4: scaled from 192x144 to 256x144"),
        (
            "scale=192:108,pad=192:144:0:18",
            "dis.mp4: cropped from 192x144 to 192x108 at 0,18, scaled",
        ),
        ("crop=192:144,scale=128:96", "ref.y4m: cropped from 256x144 to 192x144 at 32,0"),
    ] {
        folder.ffmpeg(&format!("-i ref.y4m -vf {edit} {X264} dis.mp4"));
        let outcome = folder.run(PAIR);
        assert!(
            outcome.succeeds().stdout.contains(said) && outcome.stderr.is_empty(),
            "{outcome:#?}"
        );
    }
}

#[test]
fn scaling_is_close_to_ffmpegs_bicubic() {
    let folder = Folder::with_footage();
    folder.ffmpeg(&format!("-i ref.y4m -s 170x96 {X264} dis.mp4"));
    let scale = |size| format!("scale={size}:flags=bicubic+accurate_rnd+bitexact");
    for (flag, size) in
        [("", "256:144"), ("--scale 216p", "384:216"), ("--scale 200x100", "200:100")]
    {
        let right = [format!("ref.y4m {}", scale(size)), format!("dis.mp4 {}", scale(size))];
        let [ours, theirs] =
            [folder.log(&format!("{PAIR} {flag}")), folder.prepared([&right[0], &right[1]], "")];
        assert!((mean(&ours, "vmaf") - mean(&theirs, "vmaf")).abs() < 0.1, "{flag}");
    }
}

#[test]
fn a_lost_rotation_is_put_right() {
    let folder = Folder::with_footage();
    for (turn, back) in
        [("transpose=clock", "transpose=cclock"), ("transpose=cclock", "transpose=clock")]
    {
        folder.ffmpeg(&format!("-i ref.y4m -vf {turn} {X264} dis.mp4"));
        folder.scores_as(PAIR, ["ref.y4m", &format!("dis.mp4 {back}")]).says(&["rotated"]);
    }
}

#[test]
fn a_deinterlaced_encode_is_refused_until_the_reference_is_too() {
    let folder = Folder::with_footage();
    folder.ffmpeg("-i ref.y4m -vf tinterlace=interleave_top,setfield=tff fields.y4m");
    folder.ffmpeg(&format!("-i fields.y4m -vf yadif {X264} dis.mp4"));
    folder.run("-r fields.y4m -d dis.mp4").fails(&["interlaced", "--filter_ref yadif"]);
    folder
        .scores_as("-r fields.y4m -d dis.mp4 --filter_ref yadif", ["fields.y4m yadif", "dis.mp4"]);

    folder.ffmpeg(&format!("-i fields.y4m -vf setfield=prog {X264} dis.mp4"));
    folder.scores_as("-r fields.y4m -d dis.mp4", ["fields.y4m", "dis.mp4"]);
}

#[test]
fn filters_apply_to_raw_video_and_to_pipes() {
    let folder = Folder::with_footage();
    folder.ffmpeg(&format!("-i ref.y4m ref.yuv -vf hflip {X264} dis.mkv"));
    let expected = folder.prepared(["ref.y4m", "dis.mkv hflip"], "");
    let line = "-r ref.yuv -w 256 -h 144 -p 420 -b 8 --filter_ref null -d - --filter_dist hflip";
    assert_eq!(Outcome::of(&mut folder.logging(line), &folder.bytes("dis.mkv")).log(), expected);
    folder.run("-r ref.y4m -d dis.mkv --filter_dist polish").fails(&["dis.mkv", "polish"]);
}

#[test]
fn a_picture_that_does_not_fit_the_model_is_explained() {
    let folder = Folder::with_footage();
    assert!(folder.run("-r ref.y4m -d ref.y4m --frame_cnt 1").stdout.contains("--scale 1080p"));
    assert!(
        !folder.run("-r ref.y4m -d ref.y4m --frame_cnt 1 --scale 1080p").stdout.contains("--scale")
    );
    folder.ffmpeg("-r 60 -i ref.y4m -frames:v 2 -s 320x180 fast.y4m");
    let outcome = folder.run("-r fast.y4m -d fast.y4m -m vmaf_v1.0.16_3d0h");
    assert!(outcome.stdout.contains("--model vmaf_v1.0.16_hfr_3d0h"), "{outcome:#?}");
}
