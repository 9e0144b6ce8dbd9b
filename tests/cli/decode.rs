//! Files that FFmpeg decodes.

use vmaf::Layout;

use crate::folder::*;
use crate::support::clip::{Clip, Content};

#[test]
fn lossless_files_score_as_their_frames_do() {
    let folder = Folder::new();
    folder.ffmpeg(
        "-i dis.y4m -c:v ffv1 dis.mkv -c:v libx264 -qp 0 dis.mp4 -c:v libx264 -qp 0 dis.ts",
    );
    folder.write("ref.yuv", raw(clip(), 0, FRAMES));
    folder.write("nameless", folder.bytes("dis.mp4"));
    let expected = folder.log(&format!("{PAIR} --feature psnr"));
    for encode in ["dis.mkv", "nameless", "dis.ts", "-"] {
        let mut command = folder.logging(&format!("-r ref.yuv -d {encode} {RAW} --feature psnr"));
        let outcome = Outcome::of(&mut command, &folder.bytes("dis.mkv"));
        assert_eq!(outcome.log(), expected, "{encode}");
        assert!(!outcome.stderr.contains("warning"), "{outcome:#?}");
    }
    let range = "--frame_range 6:9";
    assert_eq!(
        folder.log(&format!("-r ref.y4m -d dis.mp4 {range}")),
        folder.log(&format!("{PAIR} {range}"))
    );
}

#[test]
fn uneven_timestamps_neither_drop_nor_repeat_frames() {
    let folder = Folder::new();
    let uneven = "-vf settb=1/1000,setpts=N*N*N+N -fps_mode passthrough -enc_time_base 1/1000";
    folder.ffmpeg(&format!("-i dis.y4m {uneven} -c:v ffv1 dis.mkv"));
    assert_eq!(folder.log("-r ref.y4m -d dis.mkv"), folder.log(PAIR));
}

#[test]
fn a_deep_video_of_odd_width_keeps_its_samples() {
    let folder = Folder::new();
    folder.write_pair(Clip::new(Content::Natural, 65, 49, 10, Layout::Yuv420), 3, "F25:1 C420p10");
    folder.ffmpeg("-i dis.y4m -c:v ffv1 dis.mkv");
    let [decoded, plain] =
        ["mkv", "y4m"].map(|kind| format!("-r ref.y4m -d dis.{kind} --feature psnr"));
    assert_eq!(folder.log(&decoded), folder.log(&plain));
}

#[test]
fn an_encode_of_another_format_is_converted_alike_from_any_source() {
    let folder = Folder::new();
    folder.ffmpeg("-i dis.y4m -s 32x24 -pix_fmt yuv444p10le -strict -1 small.y4m");
    folder.ffmpeg("-i small.y4m -c:v ffv1 small.mkv");
    let [plain, decoded] = ["small.y4m", "small.mkv"].map(|encode| {
        let mut command = folder.logging(&format!("-r ref.y4m -d {encode} --feature psnr"));
        Outcome::of(&mut command, &[])
            .says(&["32x24 to 64x48", "4:4:4 to 4:2:0", "8 to 10 bits"])
            .log()
    });
    assert_eq!(plain, decoded);
    let whole = folder.bytes("small.y4m");
    let mut piped = folder.command("-r ref.y4m -d -");
    Outcome::of(&mut piped, &whole[..whole.len() - 1]).fails(&["frame 11 is truncated"]);
}

#[test]
fn an_encode_that_grows_midway_loses_no_detail() {
    let folder = Folder::new();
    folder.ffmpeg("-i ref.y4m -frames:v 2 -s 32x24 -qp 0 low.264");
    folder.ffmpeg("-i ref.y4m -vf trim=start_frame=2 -fps_mode passthrough -qp 0 high.264");
    folder.write("both.264", [folder.bytes("low.264"), folder.bytes("high.264")].concat());
    let log = folder.log("-r ref.y4m -d both.264 -n --feature psnr --frame_range 2:");
    assert_eq!((frame_count(&log), mean(&log, "psnr_y")), (FRAMES - 2, 60.0));
    let mut piped = folder.logging("-r ref.y4m -d - -n --feature psnr --frame_range 2:");
    assert_eq!(Outcome::of(&mut piped, &folder.bytes("both.264")).log(), log);
}

#[test]
fn a_jpeg_is_compared_with_its_png_at_the_same_levels() {
    let folder = Folder::new();
    folder.ffmpeg(
        "-f lavfi -i gradients=64x48:c0=black:c1=white:x0=0:y0=0:x1=63:y1=47 -frames:v 1 ref.png",
    );
    folder.ffmpeg("-i ref.png -q:v 1 dis.jpg");
    for pair in ["-r ref.png -d dis.jpg", "-r dis.jpg -d ref.png"] {
        let mut command = folder.logging(&format!("{pair} --feature psnr"));
        let log = Outcome::of(&mut command, &[]).says(&["RGB to BT.601"]).log();
        // Left at their own levels, they would score under 30 dB.
        assert!(mean(&log, "psnr_y") > 45.0, "{pair}");
    }
}

#[cfg(unix)]
#[test]
fn a_file_name_stays_a_file_name() {
    let folder = Folder::new();
    folder.ffmpeg("-i ref.y4m -frames:v 1 1.png");
    folder.ffmpeg("-i dis.y4m -frames:v 1 dis.png");
    let expected = folder.log("-r 1.png -d dis.png");
    for name in ["-y.png", "concat:1.png", "pipe:0", "%d.png", "$(touch x);'.png"] {
        folder.write(name, folder.bytes("dis.png"));
        let mut command = folder.logging("-r 1.png");
        assert_eq!(Outcome::of(command.args(["-d", name]), &[]).log(), expected, "{name}");
    }
}

#[test]
fn a_missing_or_failing_ffmpeg_is_an_error() {
    let folder = Folder::new();
    folder.ffmpeg("-i dis.y4m -c:v ffv1 dis.mkv -c:v libx264 -movflags +faststart dis.mp4");
    let mut without = folder.command("-r ref.y4m -d dis.mkv");
    Outcome::of(without.env("PATH", folder.path("")), &[])
        .fails(&["dis.mkv", "ffmpeg on the PATH"]);
    for name in ["dis.mkv", "dis.mp4"] {
        let whole = folder.bytes(name);
        folder.write(name, &whole[..whole.len() * 19 / 20]);
        folder.run(&format!("-r ref.y4m -d {name}")).fails(&[name, "damaged"]);
    }
    folder.write("noise.dat", raw(clip(), 1, 1));
    folder.run("-r ref.y4m -d noise.dat").fails(&["noise.dat", "ffmpeg failed", "--width"]);
}
