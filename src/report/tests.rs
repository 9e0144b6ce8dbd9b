use super::*;
use crate::{Aggregate, Format, Layout};

fn scores_of(values: &[(&str, u32, f64)]) -> Scores {
    let mut scores = Scores::new(1);
    values.iter().for_each(|&(name, frame, score)| scores.import(name, frame, score).unwrap());
    scores
}

fn text(scores: &Scores, format: LogFormat) -> String {
    let mut log = Vec::new();
    scores.write_log(&mut log, LogOptions { fps: Some(12.345), ..format.into() }).unwrap();
    String::from_utf8(log).unwrap()
}

fn parsed(scores: &Scores) -> serde_json::Value {
    serde_json::from_str(&text(scores, LogFormat::Json)).unwrap()
}

fn two_frames() -> Scores {
    let mut scores =
        scores_of(&[("a", 0, 1.0), ("b", 0, f64::INFINITY), ("a", 1, 3.0), ("b", 1, 5e-7)]);
    scores.format = Format::new(64, 48, 8, Layout::Yuv420).ok();
    for name in ["apsnr_y", "apsnr_cb"] {
        let name = name.to_owned();
        scores.put_aggregate(Aggregate { name, peak: 100, squared_error: 10, samples: 10 });
    }
    scores
}

#[test]
fn xml_has_libvmafs_layout() {
    let expected = r#"<VMAF version="3.2.0">
  <params qualityWidth="64" qualityHeight="48" />
  <fyi fps="12.35" />
  <frames>
    <frame frameNum="0" a="1.000000" b="inf" />
    <frame frameNum="1" a="3.000000" b="0.0000005000000000" />
  </frames>
  <pooled_metrics>
    <metric name="a" min="1.000000" max="3.000000" mean="2.000000" harmonic_mean="1.666667" />
    <metric name="b" min="0.0000005000000000" max="inf" mean="inf" harmonic_mean="1.000001" />
  </pooled_metrics>
  <aggregate_metrics apsnr_y="40.000000" apsnr_cb="40.000000" />
</VMAF>
"#;
    assert_eq!(text(&two_frames(), LogFormat::Xml), expected);
}

#[test]
fn json_has_libvmafs_layout() {
    let expected = r#"{
  "version": "3.2.0",
  "fps": 12.35,
  "frames": [
    {
      "frameNum": 0,
      "metrics": {
        "a": 1.000000,
        "b": null      }
    },
    {
      "frameNum": 1,
      "metrics": {
        "a": 3.000000,
        "b": 0.0000005000000000
      }
    }
  ],
  "pooled_metrics": {
    "a": {
      "min": 1.000000,
      "max": 3.000000,
      "mean": 2.000000,
      "harmonic_mean": 1.666667
    },
    "b": {
      "min": 0.0000005000000000,
      "max": null,
      "mean": null,
      "harmonic_mean": 1.000001
    }
  },
  "aggregate_metrics": {
    "apsnr_y": 40.000000,
    "apsnr_cb": 40.000000
  }
}
"#;
    assert_eq!(text(&two_frames(), LogFormat::Json), expected);
}

#[test]
fn csv_and_subtitles_have_libvmafs_layouts() {
    let csv = "Frame,a,b,\n0,1.000000,inf,\n1,3.000000,0.0000005000000000,\n";
    assert_eq!(text(&two_frames(), LogFormat::Csv), csv);
    let subtitles = "{0}{1}frame: 0|a: 1.000000|b: inf|\n\
                     {1}{2}frame: 1|a: 3.000000|b: 0.0000005000000000|\n";
    assert_eq!(text(&two_frames(), LogFormat::Subtitle), subtitles);
}

#[test]
fn frames_may_start_anywhere_and_lack_scores() {
    let scores = scores_of(&[("a", 7, 1.0), ("b", u32::MAX, f64::NAN)]);
    assert_eq!(text(&scores, LogFormat::Csv), "Frame,a,b,\n7,1.000000,,\n4294967295,,nan,\n");
    assert!(text(&scores, LogFormat::Subtitle).contains("{4294967295}{4294967296}"));
    assert_eq!(parsed(&scores)["frames"][0]["frameNum"], 7);
    assert_eq!(parsed(&scores)["pooled_metrics"]["a"]["mean"], 1.0);
    assert_eq!(parsed(&scores_of(&[]))["frames"], serde_json::json!([]));
}

#[test]
fn full_precision_reads_back_exactly() {
    for score in [0.1 + 0.2, 100.0, -1e-9 / 3.0, 7e300] {
        let options = LogOptions { precision: Precision::Full, ..LogFormat::Json.into() };
        let mut log = Vec::new();
        scores_of(&[("a", 0, score)]).write_log(&mut log, options).unwrap();
        let log: serde_json::Value = serde_json::from_slice(&log).unwrap();
        assert_eq!(log["frames"][0]["metrics"]["a"], score);
        assert!(log["fps"].is_null());
    }
}

#[test]
fn names_stay_text() {
    let name = "\"a\\\n\u{1}";
    assert_eq!(parsed(&scores_of(&[(name, 0, 1.0)]))["frames"][0]["metrics"][name], 1.0);
    let xml_names = [
        ("integer_adm2_egl_1.2", "integer_adm2_egl_1.2"),
        ("qualité-画質", "qualité-画質"),
        ("4k v:1", "_x0034_k_x0020_v_x003A_1"),
        ("_x0034_k", "_x005F_x0034_k"),
        ("frameNum", "_x0066_rameNum"),
        ("", "_x_"),
    ];
    xml_names.into_iter().for_each(|(name, escaped)| assert_eq!(escape::xml_name(name), escaped));
    assert_eq!(escape::xml_text("<&\"\n>"), "&lt;&amp;&quot;_x000A_&gt;");
    assert_eq!(escape::csv("=SUM(1,\"2\")"), "\"'=SUM(1,\"\"2\"\")\"");
    assert_eq!(escape::subtitle("{y:i}|\n"), "_x007B_y:i_x007D__x007C__x000A_");
}

#[cfg(unix)]
#[test]
fn a_pipe_gets_the_log_once() {
    use std::os::fd::AsRawFd;

    let (reader, writer) = io::pipe().unwrap();
    two_frames().save_log(format!("/dev/fd/{}", writer.as_raw_fd()), LogFormat::Csv).unwrap();
    drop(writer);
    assert_eq!(io::read_to_string(reader).unwrap(), text(&two_frames(), LogFormat::Csv));
}
