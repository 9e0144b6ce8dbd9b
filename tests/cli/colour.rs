//! Colour, depth and layout: tags propose a conversion, and the pictures decide on it.

use crate::folder::*;
use crate::footage::*;

const LOSSLESS: &str = "-frames:v 6 -c:v ffv1";

/// The least PSNR of the three planes, and what the run said.
fn closeness(folder: &Folder, pair: &str) -> (f64, Outcome) {
    let outcome = Outcome::of(&mut folder.logging(&format!("{pair} -n --feature psnr")), &[]);
    let planes = ["psnr_y", "psnr_cb", "psnr_cr"].map(|plane| mean(&outcome.log(), plane));
    (planes.into_iter().fold(f64::MAX, f64::min), outcome)
}

/// Holds `709.mkv` too. Its colours are mild enough to be within every gamut.
fn folder() -> Folder {
    let folder = Folder::with_footage();
    folder.ffmpeg(&format!(
        "-i ref.y4m -vf gblur,eq=saturation=0.4:contrast=0.7 {BT709} {LOSSLESS} 709.mkv"
    ));
    folder
}

#[test]
fn what_the_tags_say_is_undone_if_that_helps() {
    let folder = folder();
    for (change, said) in [
        ("-vf colormatrix=bt709:bt601 -colorspace smpte170m", "BT.601 to BT.709 matrix"),
        ("-vf colormatrix=bt709:bt601,setparams=colorspace=unknown", "BT.601 to BT.709 matrix"),
        ("-vf scale=out_range=full -color_range pc", "full range to limited range"),
        (
            "-vf colorspace=all=bt2020 -colorspace bt2020nc -color_primaries bt2020",
            "BT.2020 to BT.709 primaries",
        ),
    ] {
        folder.ffmpeg(&format!("-i 709.mkv {change} {LOSSLESS} dis.mkv"));
        let (psnr, outcome) = closeness(&folder, "-r 709.mkv -d dis.mkv");
        assert!(psnr > 41.0, "{change}: {psnr}");
        outcome.says(&[said]);
    }
}

#[test]
fn a_wrong_tag_is_named_and_not_obeyed() {
    let folder = folder();
    for tags in ["colorspace=smpte170m", "range=pc", "color_primaries=bt2020"] {
        folder.ffmpeg(&format!("-i 709.mkv -vf setparams={tags} {LOSSLESS} dis.mkv"));
        let (psnr, outcome) = closeness(&folder, "-r 709.mkv -d dis.mkv");
        assert_eq!(psnr, 60.0, "{tags}");
        outcome.says(&["tag", "looks wrong", "as stored"]);
    }
}

#[test]
fn what_no_tag_suggests_is_not_corrected() {
    let folder = folder();
    folder.ffmpeg(&format!(
        "-i 709.mkv -vf scale=out_range=full,setparams=range=tv {LOSSLESS} dis.mkv"
    ));
    folder.scores_as("-r 709.mkv -d dis.mkv", ["709.mkv", "dis.mkv"]);
}

#[test]
fn an_rgb_master_takes_the_encodes_matrix_and_range() {
    let folder = folder();
    folder.ffmpeg("-i 709.mkv -pix_fmt rgb24 %03d.png");
    for encode in [
        "scale=out_color_matrix=bt709,format=yuv420p -colorspace bt709",
        "scale=out_color_matrix=bt709,format=yuv420p,setparams=colorspace=unknown",
        "scale=out_color_matrix=bt601,format=yuv444p,setparams=colorspace=unknown",
        "scale=out_color_matrix=bt601,format=yuv420p,setparams=colorspace=bt709",
        "scale=out_color_matrix=bt709:out_range=full,format=yuv420p -colorspace bt709 -color_range pc",
    ] {
        folder.ffmpeg(&format!("-i %03d.png -vf {encode} {LOSSLESS} dis.mkv"));
        let (psnr, _) = closeness(&folder, "-r %03d.png -d dis.mkv");
        assert!(psnr > 50.0, "{encode}: {psnr}");
    }
}

#[test]
fn hdr_against_sdr_is_refused() {
    let folder = folder();
    let to_pq = "lutyuv=y=val/2+20,format=yuv420p10le,setparams=color_trc=smpte2084";
    folder.ffmpeg(&format!("-i 709.mkv -vf {to_pq} {LOSSLESS} pq.mkv"));
    folder.ffmpeg("-i 709.mkv sdr.y4m");
    folder.ffmpeg("-i pq.mkv -strict -1 pq.y4m");
    for pair in
        ["-r pq.mkv -d 709.mkv", "-r 709.mkv -d pq.mkv", "-r pq.mkv -d sdr.y4m -m vmaf_v0.6.1"]
    {
        folder.run(pair).fails(&["pq.mkv is HDR (PQ)", "SDR"]);
    }
    assert_eq!(closeness(&folder, "-r pq.mkv -d pq.y4m").0, 72.0);
}

#[test]
fn a_misstated_depth_is_refused() {
    let folder = Folder::with_footage();
    folder.ffmpeg("-i ref.y4m ref.yuv");
    folder.run("-r ref.yuv -d ref.yuv -w 256 -h 144 -p 420 -b 10").fails(&["peak"]);
}

#[test]
fn pairs_meet_at_the_greater_depth_and_the_coarser_layout() {
    let folder = Folder::with_footage();
    folder.ffmpeg(&format!("-i ref.y4m -pix_fmt yuv444p10le {X264} deep.mp4"));
    for pair in ["-r ref.y4m -d deep.mp4", "-r deep.mp4 -d ref.y4m"] {
        assert!(folder.run(pair).succeeds().stdout.contains("256x144 10-bit 4:2:0,"), "{pair}");
    }
    folder.scores_as(
        "-r ref.y4m -d deep.mp4",
        ["ref.y4m format=yuv420p10le", "deep.mp4 format=yuv420p10le"],
    );
}

#[test]
fn in_a_ladder_each_encode_scores_as_it_would_alone() {
    let folder = Folder::with_footage();
    folder.ffmpeg("-i ref.y4m -frames:v 20 -s 480x270 big.y4m");
    let rungs = [
        ("same", ""),
        ("deep", "-pix_fmt yuv420p10le"),
        ("small", "-s 320x180"),
        ("late", "-s 400x224 -vf trim=start_frame=2,setpts=PTS-STARTPTS"),
        ("half", "-s 320x180 -vf fps=15"),
    ];
    rungs.iter().for_each(|(name, change)| {
        folder.ffmpeg(&format!("-i big.y4m {change} {X264} {name}.mp4"))
    });
    let (job, all) =
        ("-r big.y4m -m vmaf_v1.0.16_3d0h", rungs.map(|(name, _)| format!("{name}.mp4")).join(" "));
    folder.run(&format!("{job} -d {all} --json --precision -o log.json")).succeeds();
    let log = |name: &str| parse_log(&folder.text(&format!("log.{name}.json")));
    for (name, _) in rungs {
        assert_eq!(log(name), folder.log(&format!("{job} -d {name}.mp4")), "{name}");
    }
    // CAMBI hears of an encode's own size and depth only where they are converted.
    let cambi = |name| {
        log(name)["pooled_metrics"]
            .as_object()
            .unwrap()
            .keys()
            .find(|key| key.starts_with("cambi"))
            .cloned()
    };
    assert!(cambi("small").unwrap().contains("encbd_8_ench_180_encw_320"));
    assert_eq!(cambi("deep"), cambi("same"));
}
