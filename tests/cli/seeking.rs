//! Seeking, ranges that are scored side by side, and NVDEC change no frame's scores.

use crate::folder::*;

const X264: &str = "-c:v libx264 -preset veryfast -g 24 -sc_threshold 0";
const X265: &str = "-c:v libx265 -preset ultrafast -x265-params log-level=error:keyint=24";

/// Holds `long.y4m`, which never repeats.
fn folder() -> Folder {
    let folder = Folder::with_footage();
    folder.ffmpeg(
        "-stream_loop 2 -i ref.y4m -vf scroll=h=0.003,scale=256:160,setpts=N/30/TB long.y4m",
    );
    folder
}

/// Makes awkward encodes, and gives each one's name and whether it can be cut into ranges.
fn awkward_files(folder: &Folder) -> Vec<(&'static str, bool)> {
    let open = "-x264-params open-gop=1:b-adapt=0";
    let recipes = [
        ("open.mp4", format!("{X264} {open}"), true),
        ("open.mkv", format!("{X265}:open-gop=1"), true),
        ("pyramid.mp4", format!("{X264} -bf 7 -b_strategy 0 -b-pyramid normal"), true),
        ("plain.mkv", X264.into(), true),
        ("plain.ts", X264.into(), true),
        (
            "uneven.mp4",
            format!(
                "-vf settb=1/9000,setpts=N*300+mod(N*N\\,7)*25 -fps_mode passthrough -enc_time_base 1/9000 {X264}"
            ),
            true,
        ),
        ("cropped.mp4", format!("-vf crop=250:154:0:0 {X264}"), true),
        ("444.mp4", format!("-pix_fmt yuv444p {X265}"), true),
        ("deep264.mp4", format!("-pix_fmt yuv420p10le {X264}"), true),
        ("deep265.mp4", format!("-pix_fmt yuv420p10le {X265}"), true),
        ("vp9.webm", "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 24".into(), true),
        ("one_group.mp4", format!("{X264} -g 999"), false),
        ("refresh.mp4", format!("{X264} -intra-refresh 1"), false),
        ("bare.264", X264.into(), false),
    ];
    recipes
        .iter()
        .for_each(|(name, recipe, _)| folder.ffmpeg(&format!("-i long.y4m {recipe} {name}")));
    folder.ffmpeg("-ss 0.3 -i pyramid.mp4 -c copy edited.mp4");
    folder.ffmpeg(&format!("-i long.y4m -frames:v 60 {X264} a.ts -ss 2 -s 320x200 -output_ts_offset 2 {X264} -muxdelay 0.7 b.ts"));
    folder.write("resized.ts", [folder.bytes("a.ts"), folder.bytes("b.ts")].concat());
    let made = recipes.map(|(name, _, can_cut)| (name, can_cut));
    made.into_iter().chain([("edited.mp4", true), ("resized.ts", false)]).collect()
}

#[test]
fn awkward_files_score_alike_in_one_pass_in_ranges_and_on_the_gpu() {
    let folder = folder();
    #[cfg(feature = "cuda")]
    let has_gpu = crate::support::gpu::gpu_or_skip().is_some();
    #[cfg(not(feature = "cuda"))]
    let has_gpu = false;
    for (name, can_cut) in awkward_files(&folder) {
        let pair = format!("-r long.y4m -d {name} --feature psnr --backend cpu");
        let expected = folder.log(&format!("{pair} --ranges 1"));
        let cut = Outcome::of(&mut folder.logging(&format!("{pair} --ranges 3")), &[]);
        assert!(cut.log() == expected, "{name}");
        assert!(!can_cut || cut.stderr.contains("in 3 ranges"), "{name}: {}", cut.stderr);
        for ranges in [1, 3].into_iter().filter(|_| has_gpu) {
            assert!(
                folder.log(&format!("{pair} --backend cuda --decoder nvdec --ranges {ranges}"))
                    == expected,
                "{name}"
            );
        }
    }
}

#[test]
fn luma_alone_is_decoded_to_the_same_scores() {
    let folder = folder();
    for format in ["yuv420p", "yuvj420p", "yuv422p10le"] {
        folder.ffmpeg(&format!(
            "-i long.y4m -pix_fmt {format} {X264} a.mp4 -pix_fmt {format} {X264} -crf 33 b.mp4"
        ));
        assert!(
            folder.log("-r a.mp4 -d b.mp4 --ranges 2") == folder.log("-r a.mp4 -d b.mp4"),
            "{format}"
        );
    }
}

/// The damage is met by any decoder that starts at the top.
#[test]
fn a_late_range_is_reached_without_decoding_what_comes_before() {
    let folder = folder();
    folder.ffmpeg("-stream_loop 2 -i long.y4m -vf scroll=v=0.002,setpts=N/30/TB longer.y4m");
    folder.ffmpeg(&format!("-i longer.y4m {X264} whole.mp4"));
    let mut bytes = folder.bytes("whole.mp4");
    let at = bytes.len() / 3;
    bytes[at..at + 3000].fill(0xff);
    folder.write("damaged.mp4", bytes);
    for flags in ["", "--ranges 4"] {
        folder
            .run(&format!("-r longer.y4m -d damaged.mp4 {flags}"))
            .fails(&["damaged.mp4", "damaged:"]);
    }
    let late = folder.log("-r longer.y4m -d damaged.mp4 --frame_range 400:");
    assert_eq!(
        late["frames"].as_array().unwrap(),
        &folder.log("-r longer.y4m -d whole.mp4")["frames"].as_array().unwrap()[400..]
    );
}

#[test]
fn ranges_of_a_ladder_that_drifts_are_one_pass() {
    let folder = folder();
    folder.ffmpeg(&format!("-i long.y4m {X264} -crf 15 master.mp4 -s 128x80 {X264} small.mp4"));
    folder
        .ffmpeg(&format!("-i long.y4m -vf select=gt(n\\,1)*(n-70),setpts=N/30/TB {X264} late.mp4"));
    for (ranges, log) in [(1, "one.json"), (4, "four.json")] {
        let outcome = folder.run(&format!(
            "-r master.mp4 -d small.mp4 late.mp4 --ranges {ranges} --json --precision -o {log}"
        ));
        assert_eq!(outcome.succeeds().stdout.contains("4 ranges"), ranges == 4, "{outcome:#?}");
    }
    for name in ["small", "late"] {
        let [one, four] =
            ["one", "four"].map(|log| parse_log(&folder.text(&format!("{log}.{name}.json"))));
        assert!(one == four, "{name}");
    }
}
