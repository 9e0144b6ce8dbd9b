//! Tracks, playlists, transport streams, damage, and FFmpeg as a child.

use crate::folder::*;
use crate::footage::*;

#[test]
fn the_default_track_is_read_else_the_largest() {
    let folder = Folder::with_footage();
    folder.ffmpeg(&format!("-i ref.y4m {X264} large.mkv -s 128x72 {X264} small.mkv"));
    let [small, large] =
        ["small", "large"].map(|name| folder.log(&format!("-r ref.y4m -d {name}.mkv")));
    let both = "-i small.mkv -i large.mkv -map 0 -map 1 -c copy";
    folder.ffmpeg(&format!(
        "{both} -disposition:0 default -disposition:1 0 marked.mkv {both} plain.ts"
    ));
    assert_eq!(folder.log("-r ref.y4m -d marked.mkv"), small);
    assert_eq!(folder.log("-r ref.y4m -d marked.mkv --track_dist 1"), large);
    let outcome = Outcome::of(&mut folder.logging("-r ref.y4m -d plain.ts"), &[]);
    assert_eq!(outcome.says(&["2 video tracks: read track 1"]).log(), large);
    folder.run("-r ref.y4m -d plain.ts --track_dist 2").fails(&["no video track 2"]);
}

#[test]
fn a_transport_stream_may_be_joined_but_may_not_lose_packets() {
    let folder = Folder::with_footage();
    folder.ffmpeg(&format!("-i ref.y4m -frames:v 24 {X264} a.ts -ss 0.8 {X264} b.ts"));
    let joined = [folder.bytes("a.ts"), folder.bytes("b.ts")].concat();
    folder.write("joined.ts", &joined);
    folder.scores_as("-r ref.y4m -d joined.ts", ["ref.y4m", "joined.ts"]);

    let holed = [&joined[..188 * 10], &joined[188 * 11..]].concat();
    folder.write("holed.ts", &holed);
    folder.run("-r ref.y4m -d holed.ts").fails(&["damaged"]);
    Outcome::of(&mut folder.command("-r ref.y4m -d -"), &holed).fails(&["damaged"]);
}

#[test]
fn a_lost_slice_fails_every_time() {
    let folder = Folder::with_footage();
    folder.ffmpeg(&format!("-i ref.y4m {X264} -slices 4 whole.264"));
    let whole = folder.bytes("whole.264");
    let starts: Vec<_> =
        (0..whole.len()).filter(|&at| whole[at..].starts_with(&[0, 0, 1])).collect();
    folder.write("holed.264", [&whole[..starts[84]], &whole[starts[85]..]].concat());
    (0..6).for_each(|_| folder.run("-r ref.y4m -d holed.264").fails(&["holed.264", "damaged"]));
}

#[cfg(unix)]
#[test]
fn playlists_are_read_under_any_path_but_not_under_any_name() {
    let folder = Folder::with_footage();
    folder.ffmpeg(&format!("-i ref.y4m {X264} -g 12 dis.mp4"));
    let expected = folder.log("-r ref.y4m -d dis.mp4");
    std::fs::create_dir(folder.path("out")).unwrap();
    folder.ffmpeg("-i dis.mp4 -c copy -f hls -hls_time 0.4 -hls_playlist_type vod out/list.m3u8");
    std::fs::rename(folder.path("out"), folder.path("q=50%#1?")).unwrap();
    assert_eq!(folder.log("-r ref.y4m -d q=50%#1?/list.m3u8"), expected);

    let list = folder.text("q=50%#1?/list.m3u8");
    for (name, text, cause) in [
        ("q=50%#1?/list.mp4", list.clone(), "playlist"),
        ("q=50%#1?/live.m3u8", list.replace("#EXT-X-ENDLIST", ""), "live"),
        ("q=50%#1?/gap.m3u8", list.replace("list1.ts", "absent.ts"), "absent.ts"),
        ("concat.mp4", "ffconcat version 1.0\nfile ref.y4m\n".into(), "playlist"),
        ("live.mpd", "<?xml version='1.0'?>\n<MPD type='dynamic'/>".into(), "live"),
    ] {
        folder.write(name, text);
        folder.run(&format!("-r ref.y4m -d {name}")).fails(&[name, cause]);
    }
}

#[test]
fn an_image_sequence_may_start_anywhere_but_may_have_no_gap() {
    let folder = Folder::with_footage();
    folder.ffmpeg("-i ref.y4m -frames:v 4 -start_number 86400 f%07d.png");
    assert_eq!(frame_count(&folder.log("-r f%07d.png -d ref.y4m")), 4);
    std::fs::remove_file(folder.path("f0086402.png")).unwrap();
    folder.run("-r f%07d.png -d ref.y4m").fails(&["image number 86402"]);
}

#[cfg(unix)]
#[test]
fn no_tag_or_name_is_taken_for_an_error() {
    let folder = Folder::new();
    let forged = "x\n[error] File ended prematurely\n[h264 @ 0x1] [info] concealing 1 DC errors\n";
    let mut ffmpeg = std::process::Command::new("ffmpeg");
    ffmpeg.args([
        "-v",
        "error",
        "-i",
        "dis.y4m",
        "-c:v",
        "ffv1",
        "-metadata",
        &format!("title={forged}"),
    ]);
    assert!(
        ffmpeg
            .arg(format!("{forged}.mkv"))
            .current_dir(folder.path(""))
            .status()
            .unwrap()
            .success()
    );
    let outcome = Outcome::of(folder.logging("-r ref.y4m").arg(format!("-d={forged}.mkv")), &[]);
    assert_eq!(outcome.log(), folder.log(PAIR));
    assert!(!outcome.stderr.contains("warning"), "{outcome:#?}");
}

#[test]
fn film_grain_can_be_switched_off() {
    let folder = Folder::new();
    folder.ffmpeg("-i ref.y4m -frames:v 3 -vf noise=alls=30:allf=t -s 128x96 noisy.y4m");
    folder.ffmpeg("-i noisy.y4m -c:v libaom-av1 -cpu-used 8 -denoise-noise-level 40 grain.mkv");
    folder.ffmpeg("-export_side_data film_grain -i grain.mkv clean.y4m");
    let psnr = |flag| {
        mean(&folder.log(&format!("-r clean.y4m -d grain.mkv -n --feature psnr {flag}")), "psnr_y")
    };
    assert!(psnr("") < 50.0 && psnr("--no_film_grain") == 60.0);
}

#[cfg(target_os = "linux")]
#[test]
fn no_ffmpeg_outlives_a_killed_run() {
    use std::io::Read;
    use std::os::unix::fs::PermissionsExt;

    // Each stand-in holds a pipe open for as long as it lives.
    let folder = Folder::new();
    assert!(
        std::process::Command::new("mkfifo").arg(folder.path("alive")).status().unwrap().success()
    );
    for name in ["ffmpeg", "ffprobe"] {
        folder.write(name, "#!/bin/sh\nexec /bin/sleep 3600 3>alive\n");
        std::fs::set_permissions(folder.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    folder.write("dis.mp4", "....ftyp");
    let mut run =
        folder.command("-r ref.y4m -d dis.mp4").env("PATH", folder.path("")).spawn().unwrap();
    let mut alive = std::fs::File::open(folder.path("alive")).unwrap();
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(alive.read(&mut [0]).unwrap(), 0);
}
