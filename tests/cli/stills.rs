//! The worst stretches, `--maps` and `--report`.

use std::io::Cursor;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::folder::*;
use crate::footage::*;

/// Where the damage is planted in the reference's picture, and in which of its frames.
const PLACE: [Range<usize>; 2] = [160..224, 32..80];
const DAMAGE: &str = "split[a][b];[b]crop=64:48:160:32,boxblur=6[p];\
    [a][p]overlay=160:32:enable='between(n,24,35)'";
const KINDS: [&str; 5] = ["reference", "encode", "vif", "adm", "cambi"];

struct Png {
    width: usize,
    pixels: Vec<u8>,
    description: String,
}

impl Folder {
    /// Also holds `bad.mp4`, with the damage, and whatever `filters` then do.
    fn with_damage(filters: &str) -> Self {
        let folder = Self::with_footage();
        folder.ffmpeg(&format!("-i ref.y4m -vf {DAMAGE},{filters} {X264} -fps_mode vfr bad.mp4"));
        folder
    }

    fn png(&self, name: &str) -> Png {
        let mut reader = png::Decoder::new(Cursor::new(self.bytes(name))).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let width = reader.next_frame(&mut pixels).unwrap().width as usize;
        Png { width, pixels, description: reader.info().utf8_text[0].get_text().unwrap() }
    }

    /// The names and contents of the files in a folder, less the encode's name.
    fn maps(&self, folder: &str) -> Vec<(String, Vec<u8>)> {
        let file = |entry: std::fs::DirEntry| {
            let name = entry.file_name().into_string().unwrap();
            (name.split_once('.').unwrap().1.to_owned(), std::fs::read(entry.path()).unwrap())
        };
        let mut files: Vec<_> = self.path(folder).read_dir().unwrap().flatten().map(file).collect();
        files.sort();
        files
    }
}

impl Png {
    /// The share of its brightest hundred pixels that lie in these columns and rows.
    fn brightest_within(&self, [columns, rows]: &[Range<usize>; 2]) -> f64 {
        let mut places: Vec<_> = (0..self.pixels.len() / 3).collect();
        places.sort_by_key(|at| {
            self.pixels[3 * at..][..3].iter().map(|&v| u32::from(v)).sum::<u32>()
        });
        let is_within = |at: &&usize| {
            columns.contains(&(*at % self.width)) && rows.contains(&(*at / self.width))
        };
        places.iter().rev().take(100).filter(is_within).count() as f64 / 100.0
    }

    fn score(&self) -> f64 {
        self.description.split([' ', ':']).nth(1).unwrap().parse().unwrap()
    }
}

/// The words of the first line under the heading of the stretches.
fn worst_stretch(summary: &str) -> Vec<&str> {
    let mut lines = summary.lines().skip_while(|line| !line.contains("worst stretches"));
    lines.nth(1).unwrap().split_whitespace().collect()
}

#[test]
fn the_worst_stretch_and_its_maps_point_to_planted_damage() {
    let folder = Folder::with_damage("null");
    let run = folder.run("-r ref.y4m -d bad.mp4 --maps maps --map_frames worst:1");
    let stretch = worst_stretch(&run.succeeds().stdout);
    assert_eq!(stretch[..4], ["00:00:00.800", "to", "00:00:01.200", "24-35"]);

    let frame: u32 = stretch[5].parse().unwrap();
    assert!((24..36).contains(&frame));
    assert_eq!(folder.maps("maps").len(), KINDS.len());
    for map in ["vif", "adm"] {
        let share = folder.png(&format!("maps/bad.{frame:06}.{map}.png")).brightest_within(&PLACE);
        assert!(share >= 0.9, "{map}: {share}");
    }
}

#[test]
fn the_map_of_cambi_points_to_planted_bands() {
    let folder = Folder::new();
    let ramp = "-f lavfi -i color=s=640x360:d=0.2,format=yuv420p,geq=cb=128:cr=128:lum";
    folder.ffmpeg(&format!("{ramp}='40+X/12+2*random(0)' ref.y4m"));
    folder.ffmpeg(&format!("{ramp}='40+X/12+2*random(0)*lt(Y,180)' dis.y4m"));
    folder.run(&format!("{PAIR} --align none --maps maps --map_frames 2")).succeeds();
    assert_eq!(folder.png("maps/dis.000002.cambi.png").brightest_within(&[0..640, 180..360]), 1.0);
}

#[test]
fn maps_are_of_the_pictures_that_were_scored() {
    // It starts late, is smaller, has bars, and is in full range.
    let folder = Folder::with_damage(
        "trim=start_frame=7,setpts=PTS-STARTPTS,scale=224:126:out_range=pc,pad=224:168:0:20",
    );
    let line = "-r ref.y4m -d bad.mp4 -m version=vmaf_v0.6.1neg --feature cambi --maps maps --map_frames 3,20";
    let log = folder.log(line);
    for frame in [3, 20] {
        let scores = log["frames"][frame]["metrics"].as_object().unwrap();
        for (map, label) in
            [("vif", "integer_vif_scale"), ("adm", "integer_adm2"), ("cambi", "cambi")]
        {
            let logged = scores.iter().filter(|(name, _)| name.starts_with(label));
            let logged: Vec<_> = logged.map(|(_, score)| score.as_f64().unwrap()).collect();
            let pooled = folder.png(&format!("maps/bad.{frame:06}.{map}.png")).score();
            assert!(
                (pooled - logged.iter().sum::<f64>() / logged.len() as f64).abs() < 1e-5,
                "{map}"
            );
        }
    }
    assert!(folder.png("maps/bad.000020.vif.png").brightest_within(&PLACE) >= 0.9);
}

#[test]
fn timecodes_follow_a_frame_rate_that_varies() {
    let folder = Folder::with_damage("setpts=PTS+gte(N\\,10)*30");
    let line = "-r ref.y4m -d bad.mp4 --align none";
    let whole = folder.run(line);
    assert_eq!(worst_stretch(&whole.stdout)[0], "00:00:01.800");
    folder.run(&format!("{line} --frame_range :20 --part a.part")).succeeds();
    folder.run(&format!("{line} --frame_range 20: --part b.part")).succeeds();
    assert_eq!(
        worst_stretch(&folder.run("--merge a.part b.part").stdout),
        worst_stretch(&whole.stdout)
    );
}

#[test]
fn a_pipe_and_a_seek_give_the_maps_of_a_plain_file() {
    // Long enough that a pipe's frames are let go several times, and that a file is entered late.
    let folder = Folder::new();
    folder.ffmpeg("-f lavfi -i testsrc2=96x64:25:32 -pix_fmt yuv420p ref.y4m");
    let faults = "boxblur=1:enable='between(n,30,50)',boxblur=3:enable='between(n,400,420)',\
        boxblur=2:enable='between(n,700,720)'";
    folder.ffmpeg(&format!("-i ref.y4m -vf {faults} {X264} -g 50 dis.mkv"));
    folder.ffmpeg("-i dis.mkv dis.y4m");
    folder.run(&format!("{PAIR} --maps file")).succeeds();
    let frames =
        folder.maps("file").into_iter().map(|(name, _)| name[..6].parse::<u32>().unwrap() / 100);
    assert_eq!(frames.step_by(4).collect::<Vec<_>>(), [0, 4, 7]);

    folder.run("-r ref.y4m -d dis.mkv --maps seek").succeeds();
    Outcome::of(&mut folder.command("-r ref.y4m -d - --maps pipe"), &folder.bytes("dis.mkv"))
        .succeeds();
    assert!(
        folder.maps("seek") == folder.maps("file") && folder.maps("pipe") == folder.maps("file")
    );

    let line = "-r - -d dis.y4m --maps chosen --map_frames 5,601 --subsample 2";
    Outcome::of(&mut folder.command(line), &folder.bytes("ref.y4m")).succeeds();
    assert_eq!(folder.maps("chosen").len(), 8);
}

#[test]
fn merged_parts_show_pictures_if_they_are_given_their_videos() {
    let folder = Folder::with_damage("null");
    let videos = "-r ref.y4m -d bad.mp4";
    folder.run(&format!("{videos} --maps whole")).succeeds();
    folder.run(&format!("{videos} --frame_range :30 --part a.part")).succeeds();
    folder.run(&format!("{videos} --frame_range 30: --part b.part")).succeeds();
    let merge = |flags: &str| folder.run(&format!("--merge a.part b.part {flags}"));

    merge(&format!("{videos} --maps merged")).succeeds();
    assert!(folder.maps("merged") == folder.maps("whole"));
    merge("--report bare.html").succeeds().says(&["no pictures"]);
    assert!(folder.text("bare.html").contains("00:00:00.800 to 00:00:01.200"));

    merge("--maps none").fails(&["--maps", "--reference"]);
    merge(&format!("{videos} --frame_skip_dist 1 --maps none")).fails(&["repeat its flags"]);
    folder.ffmpeg(&format!("-i ref.y4m {X264} other.mp4"));
    merge("-r ref.y4m -d other.mp4 --maps none")
        .fails(&["other.mp4 is not the video that was scored"]);
}

#[test]
fn mistakes_are_named_and_cost_no_scores() {
    let folder = Folder::new();
    folder.run(&format!("{PAIR} --report r.pdf")).fails(&["r.pdf", "*.html"]);
    folder.run(&format!("{PAIR} --maps ref.y4m")).fails(&["folder ref.y4m"]);
    folder.run(&format!("{PAIR} --maps m --map_frames 0-4000000000")).fails(&["up to 1000"]);
    let run = folder.run(&format!("{PAIR} --maps m --map_frames 3,99 -o log.json"));
    run.says(&["frame 99 of dis.y4m is outside the frames 0:12"]);
    assert!(run.status == Some(1) && folder.path("log.json").exists());
    // CAMBI has no map at this size.
    assert_eq!(folder.maps("m").len(), KINDS.len() - 1);
}

#[test]
fn a_plot_has_every_metric_that_was_asked_for_and_names_stay_text() {
    let folder = Folder::new();
    std::fs::copy(folder.path("dis.y4m"), folder.path("<b>&'.y4m")).unwrap();
    folder.run("-r ref.y4m -d <b>&'.y4m -m version=vmaf_v0.6.1:name=<b> --feature psnr --plot p.svg --report r.html").succeeds();
    let (plot, report) = (folder.text("p.svg"), folder.text("r.html"));
    assert!(
        [">vmaf_v0.6.1<", ">psnr_y<", ">psnr_cr<", "&lt;b&gt;&amp;'"]
            .iter()
            .all(|text| plot.contains(text))
    );
    assert!(!plot.contains("<b>") && !plot.contains("integer_adm") && !report.contains("<b>&'"));
}

#[test]
fn two_hours_of_many_encodes_leave_room_for_pictures_and_keep_each_dip() {
    const FRAMES: u32 = 2 * 3600 * 25;
    let folder = Folder::new();
    folder.run(&format!("{PAIR} --part short.part")).succeeds();
    let mut part: Value = serde_json::from_slice(&folder.bytes("short.part")).unwrap();
    let score = |frame| if frame == 123_456 { 7.0 } else { 80.0 + f64::from(frame % 17) };
    let bits = (0..FRAMES).map(|frame| (frame.to_string(), score(frame).to_bits().into()));
    let bits = Value::Object(bits.collect());
    part["scores"]["metrics"] =
        json!([{"name": "vmaf", "label": "vmaf", "rank": "Model", "bits": bits}]);
    part["pairing"]["runs"][0]["count"] = FRAMES.into();
    let outcome: vmaf::Outcome = serde_json::from_str(&part.to_string()).unwrap();

    let report = vmaf::Report::new(&vec![outcome; 24]).unwrap();
    assert!(report.html().len() < 2_500_000, "{}", report.html().len());
    assert!(report.html().contains("Frame 123456 scores <b>7.00"));
    let charts = report.html().split(r#"type="application/json">"#).nth(1).unwrap();
    let charts: Value = serde_json::from_str(charts.split("</script>").next().unwrap()).unwrap();
    let (metric, line) = (&charts["metrics"][0], &charts["metrics"][0]["lines"][23]);
    let worst = BASE64_STANDARD.decode(line["worst"].as_str().unwrap()).unwrap();
    let lowest = worst.chunks(2).position(|code| code == [0, 0]).unwrap() as u64;
    assert_eq!(
        (lowest, &metric["span"][0]),
        (123_456 / line["step"].as_u64().unwrap(), &json!(7.0))
    );
}

#[test]
fn the_maps_of_an_hdr_model_are_of_its_own_conversion() {
    let folder = Folder::new();
    let tags = "-pix_fmt yuv420p10le -colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084 -color_range tv";
    folder.ffmpeg(&format!("-f lavfi -i testsrc2=240x240 -frames:v 1 {tags} -c:v ffv1 ref.mkv"));
    folder.ffmpeg(&format!("-i ref.mkv -vf scale=120:120 {tags} -c:v ffv1 dis.mkv"));
    let mut model = crate::support::hdr::model(224);
    model["model_dict"]["feature_names"][0] = "Cambi_feature_cambi_score".into();
    folder.write("model.json", model.to_string());
    let log = folder.log("-r ref.mkv -d dis.mkv -m model.json --maps maps");
    let scores = log["frames"][0]["metrics"].as_object().unwrap();
    for (map, label) in [("adm", "integer_adm2"), ("cambi", "cambi")] {
        let pooled = folder.png(&format!("maps/dis.000000.{map}.png")).score();
        let mut logged = scores.iter().filter(|(name, _)| name.starts_with(label));
        assert!(logged.any(|(_, score)| (pooled - score.as_f64().unwrap()).abs() < 1e-5), "{map}");
    }
}
