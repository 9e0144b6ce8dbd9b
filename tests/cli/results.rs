//! What the command shows: summaries, several encodes, plots, exit statuses and listings.

use vmaf::Layout;

use crate::folder::*;
use crate::support::clip::{Clip, Content};

#[test]
fn the_summary_states_the_pooled_scores() {
    let folder = Folder::new();
    let log = folder.log(PAIR);
    let score = |frame: usize| log["frames"][frame]["metrics"]["vmaf"].as_f64().unwrap();
    let mut order: Vec<_> = (0..FRAMES).collect();
    order.sort_by(|&a, &b| score(a).total_cmp(&score(b)));
    let (lowest, next) = (score(order[0]), score(order[1]));
    let [first, fifth] = [0.11, 0.55].map(|place| lowest + (next - lowest) * place);
    let (mean, harmonic) = (mean(&log, "vmaf"), &log["pooled_metrics"]["vmaf"]["harmonic_mean"]);
    let expected = format!(
        "vmaf_v0.6.1 {mean:.6} {:.6} {lowest:.4} {first:.4} {fifth:.4}",
        harmonic.as_f64().unwrap(),
    );

    let outcome = folder.run(&format!("{PAIR} --cpumask -1 --threads 3"));
    let lines: Vec<_> = outcome.succeeds().stdout.lines().collect();
    assert!(lines[1].contains("12 frames") && lines[1].ends_with("scalar on 3 threads"));
    assert_eq!(lines[4].split_whitespace().collect::<Vec<_>>().join(" "), expected);
    assert_eq!(outcome.stderr, "");
    assert_eq!(folder.run(&format!("{PAIR} -q")).stdout, format!("vmaf_v0.6.1: {mean:.6}\n"));
    assert_eq!(folder.run(&format!("{PAIR} -q -o log.xml")).stdout, "");
}

#[cfg(unix)]
#[test]
fn a_log_on_standard_output_is_alone_there() {
    let folder = Folder::new();
    let line = format!("{PAIR} --json --precision -o /dev/stdout");
    assert_eq!(folder.run(&line).says(&["harmonic"]).log(), folder.log(PAIR));
    let redirected = std::fs::File::create(folder.path("log.json")).unwrap();
    assert!(folder.command(&line).stdout(redirected).output().unwrap().status.success());
    assert_eq!(parse_log(&folder.text("log.json")), folder.log(PAIR));
}

#[test]
fn logs_have_six_decimals_unless_asked() {
    let folder = Folder::new();
    let exact = folder.log(PAIR)["frames"][0]["metrics"]["vmaf"].as_f64().unwrap();
    for (flag, decimals) in [("", 6), ("--precision 9", 9)] {
        let log = folder.run(&format!("{PAIR} -o - {flag}")).stdout;
        assert!(log.contains(&format!(" vmaf=\"{exact:.decimals$}\"")), "{log}");
    }
}

#[test]
fn four_encodes_in_one_run_score_as_in_four() {
    let folder = Folder::new();
    let sharpened = Clip::new(Content::Sharpened, 64, 48, 8, Layout::Yuv420);
    folder.write("sharp.y4m", y4m(sharpened, 1, FRAMES, ""));
    folder.write("short.y4m", y4m(clip(), 1, 7, ""));
    let names = ["dis", "short", "sharp", "ref"];
    let encodes = names.map(|name| format!("-d {name}.y4m")).join(" ");
    // A pipe can be read only once.
    let mut command = folder.command(&format!("-r - {encodes} --json --precision -o log.json"));
    let outcome = Outcome::of(&mut command, &folder.bytes("ref.y4m"));
    assert_eq!(outcome.succeeds().stdout.matches(" vmaf_v0.6.1 ").count(), names.len());
    for name in names {
        let log = parse_log(&folder.text(&format!("log.{name}.json")));
        assert_eq!(log, folder.log(&format!("-r ref.y4m -d {name}.y4m")), "{name}");
    }
}

#[test]
fn each_encode_gets_a_log_of_its_own() {
    let folder = Folder::new();
    folder.run(&format!("{PAIR} -d ./dis.y4m -o log.xml")).succeeds();
    folder.run(&format!("{PAIR} -d ref.y4m -o first -o second")).succeeds();
    for name in ["log.1.dis.xml", "log.2.dis.xml", "first", "second"] {
        assert!(folder.text(name).starts_with("<VMAF"), "{name}");
    }
    folder.run(&format!("{PAIR} -d ref.y4m -o -")).fails(&["each encode"]);
    folder.run(&format!("{PAIR} -d ref.y4m -o a -o b -o c")).fails(&["once for each"]);
}

#[cfg(unix)]
#[test]
fn the_plot_has_a_line_for_each_encode_and_names_stay_text() {
    let folder = Folder::new();
    let name = "<b>&\x1b[2J.y4m";
    folder.write(name, folder.bytes("ref.y4m"));
    let outcome = folder.run(&format!("{PAIR} -d {name} --plot plot.svg"));
    assert!(outcome.succeeds().stdout.contains(r"<b>&\u{1b}[2J.y4m"));
    let svg = folder.text("plot.svg");
    assert!(svg.contains(r">&lt;b&gt;&amp;\u{1b}[2J.y4m (mean "));
    let curves = svg.lines().filter(|line| line.matches(',').count() == FRAMES);
    assert_eq!(curves.count(), 2);
}

#[test]
fn fail_under_sets_the_status_and_keeps_the_log() {
    let folder = Folder::new();
    let mean = mean(&folder.log(PAIR), "vmaf");
    folder.run(&format!("{PAIR} --fail_under {mean}")).succeeds();
    let outcome = folder.run(&format!("{PAIR} -d ref.y4m --fail_under {} -o log", mean + 0.001));
    assert_eq!(outcome.says(&["dis.y4m scores"]).status, Some(3));
    assert!(!outcome.stderr.contains("ref.y4m") && folder.path("log.dis").exists());
}

#[test]
fn help_and_listings() {
    let folder = Folder::new();
    for (flag, words) in [
        ("--help", ["Examples:", "--frame_skip_ref"]),
        ("--list_models", ["vmaf_v0.6.1neg", "vmaf_v1.0.16_hfr_5d0h"]),
        ("--list_features", ["psnr:", "enable_apsnr=false"]),
        ("--manual", [".TH vmaf 1", "fail_under"]),
        ("--completions bash", ["complete -F", "--ladder"]),
        ("-v", ["3.2.", "\n"]),
    ] {
        let outcome = folder.run(flag);
        assert!(words.iter().all(|word| outcome.succeeds().stdout.contains(word)), "{outcome:#?}");
    }
}

#[test]
fn the_manual_names_every_flag() {
    let help = Folder::new().run("--help").stdout;
    let words = help.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
    for flag in words.filter(|word| word.starts_with("--")) {
        assert!(include_str!("../../docs/cli.md").contains(flag), "{flag}");
    }
}
