//! Lists of pairs.

use serde_json::Value;

use crate::folder::*;

#[test]
fn each_pair_scores_as_alone_and_a_bad_one_stops_no_other() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("in")).unwrap();
    folder.write("cut.y4m", &folder.bytes("dis.y4m")[..20_000]);
    // Enough rows for several to share one reading of their reference.
    let names = ["dis", "ref", "cut", "absent", "dis", "ref"].repeat(3);
    let rows: String = names.iter().map(|name| format!("../ref.y4m;../{name}.y4m\n")).collect();
    folder.write("in/list.csv", format!("Reference;Encode\n{rows}../ref.y4m\n"));
    let flags = "--feature psnr --subsample 2 --threads 3 --fail_under 1";
    let outcome =
        folder.run(&format!("--pairs in/list.csv {flags} --summary - --precision -o log.json"));
    outcome.says(&["line 4: ", "truncated", "absent.y4m", "line 20: ", "7 of the 19 pairs failed"]);
    assert_eq!(outcome.status, Some(1));

    let batch: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let alone = folder.summary(&format!("{PAIR} ref.y4m {flags}"));
    for (name, entry) in names.iter().zip(batch["encodes"].as_array().unwrap()) {
        assert_eq!(entry["file"], format!("../{name}.y4m"));
        match ["dis", "ref"].iter().position(|good| good == name) {
            Some(place) => assert_eq!(entry["metrics"], alone["encodes"][place]["metrics"]),
            None => assert!(entry["error"].is_string()),
        }
    }
    assert_eq!(parse_log(&folder.text("log.5.dis.json")), folder.log(&format!("{PAIR} {flags}")));
}

#[test]
fn the_exit_status_tells_of_gates_and_of_bad_settings() {
    let folder = Folder::new();
    folder.write("list.csv", "ref.y4m,dis.y4m\nref.y4m,ref.y4m\n");
    assert_eq!(folder.run("--pairs list.csv -q").succeeds().stdout.lines().count(), 2);
    assert_eq!(folder.run("--pairs list.csv --fail_under 101").status, Some(3));
    assert_eq!(folder.run("--pairs list.csv -m vmaf_v9").stderr.matches("error").count(), 1);
    folder.run("--pairs list.csv --summary list.csv").fails(&["one of the inputs"]);
    assert!(!folder.path("list.csv.vmaf-resume").exists());
}

#[cfg(unix)]
#[test]
fn a_killed_batch_keeps_its_rows_and_goes_on_from_them() {
    let folder = Folder::new();
    folder.write("other.y4m", folder.bytes("dis.y4m"));
    let mkfifo = std::process::Command::new("mkfifo").arg(folder.path("late.y4m")).status();
    assert!(mkfifo.unwrap().success());
    folder.write("list.csv", "ref.y4m,dis.y4m\nref.y4m,other.y4m\nref.y4m,late.y4m\n");
    let line = "--pairs list.csv --summary out.json --threads 1";
    let summary =
        || serde_json::from_slice::<Value>(&std::fs::read(folder.path("out.json")).ok()?).ok();
    // A pipe that nobody writes holds up the third pair.
    let mut run = folder.command(line).spawn().unwrap();
    while summary().is_none_or(|summary| summary["encodes"][1].is_null()) {
        assert!(run.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    run.kill().and_then(|()| run.wait()).unwrap();
    assert_eq!(summary().unwrap()["complete"], false);

    std::fs::remove_file(folder.path("late.y4m")).unwrap();
    let resumed = |flags| {
        let printed = folder.run(&format!("{line} {flags}")).stdout;
        printed.lines().find(|line| line.contains("earlier run")).map(|line| line[..1].to_owned())
    };
    assert_eq!(resumed("").as_deref(), Some("2"));
    assert_eq!(resumed("--frame_cnt 5"), None);
    folder.write("other.y4m", y4m(clip(), 0, FRAMES, "F25:1 Ip"));
    folder.write("late.y4m", folder.bytes("dis.y4m"));
    assert_eq!(resumed("").as_deref(), Some("1"));
    assert!(!folder.path("out.json.vmaf-resume").exists());
    assert_eq!(summary().unwrap(), folder.summary("--pairs list.csv"));
}

#[test]
fn names_and_tags_stay_text_in_a_spreadsheet() {
    let folder = Folder::new();
    folder.write("=1+1,x.y4m", folder.bytes("dis.y4m"));
    folder.write("list.csv", "ref,dist,ladder,note,qp\nref.y4m,\"=1+1,x.y4m\",@a,\"-b\"\"\",-2\n");
    folder.run("--pairs list.csv -m vmaf_v0.6.1:name=+m --summary out.csv").succeeds();
    let mut sheet = csv::Reader::from_path(folder.path("out.csv")).unwrap();
    let row: std::collections::HashMap<String, String> =
        sheet.deserialize().next().unwrap().unwrap();
    let cells = ["file", "ladder", "tag_note", "tag_qp"].map(|heading| &row[heading]);
    assert_eq!(cells, ["'=1+1,x.y4m", "'@a", "'-b\"", "-2"]);
    assert_eq!(row["'+m_mean"].parse(), Ok(mean(&folder.log(PAIR), "vmaf")));
}
