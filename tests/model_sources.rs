//! Where the build script and `models/fetch.sh` find the built-in models.
#![cfg(unix)]

#[path = "../build/models.rs"]
mod models;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};

use models::{Entry, Sources, parse_manifest};
use tempfile::TempDir;

const CONTENTS: &str = "abc";
const ENTRY: Entry = Entry {
    name: "tiny",
    source: "",
    is_optional: false,
    path: "model/family/tiny.json",
    sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
};

/// A mirror on the loopback interface, and a crate folder that has no models yet.
struct Site {
    root: TempDir,
    url: String,
    requests: Receiver<String>,
}

impl Site {
    fn answering(status: &'static str, body: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/mirror/", listener.local_addr().unwrap());
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                sender.send(request[0].clone()).unwrap();
                let length = body.len();
                write!(stream, "HTTP/1.0 {status}\r\nContent-Length: {length}\r\n\r\n{body}").ok();
            }
        });
        Self { root: TempDir::new().unwrap(), url, requests }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    fn write(&self, path: &str, contents: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    fn sources(&self) -> Sources {
        Sources {
            folder: Some(self.path("user")),
            bundled: self.path("models"),
            packaging: false,
            mirror: Some(self.url.clone()),
            downloads: self.path("out"),
        }
    }

    /// Runs `fetch.sh`, and returns the folder that it printed. Its Cargo does nothing.
    fn fetch(&self, arguments: &[&str]) -> Option<PathBuf> {
        self.fetch_also("", arguments)
    }

    /// The same, with `more` lines in the manifest.
    fn fetch_also(&self, more: &str, arguments: &[&str]) -> Option<PathBuf> {
        let Entry { name, path, sha256, .. } = ENTRY;
        self.write("models/manifest.tsv", &format!("model\t{name}\t{path}\t{sha256}\n{more}"));
        let output = Command::new("sh")
            .arg(self.write("models/fetch.sh", include_str!("../models/fetch.sh")))
            .args(arguments)
            .env("VMAF_MODEL_URL", &self.url)
            .env("VMAF_MODEL_DIR", self.path("user"))
            .env("CARGO_HOME", self.path("cargo"))
            .env("CARGO", "true")
            .output()
            .unwrap();
        output.status.success().then(|| str::from_utf8(&output.stdout).unwrap().trim().into())
    }
}

#[test]
fn the_manifest_pins_each_file_to_a_commit() {
    let entries = parse_manifest(include_str!("../models/manifest.tsv"));
    assert_eq!(entries.len(), 17 + 8);
    for entry in entries {
        assert_eq!(entry.source.rsplit('/').next().unwrap().len(), 40);
        assert_eq!(Path::new(entry.path).file_stem().unwrap(), entry.name);
        assert_eq!(entry.is_optional, entry.name.starts_with("hdr_"));
    }
}

#[test]
fn an_optional_file_may_be_missing() {
    let entries =
        [ENTRY, Entry { name: "extra", path: "model/extra.json", is_optional: true, ..ENTRY }];
    let online = Site::answering("200 OK", CONTENTS);
    let downloaded = ["out/tiny.json", "out/extra.json"].map(|path| Some(online.path(path)));
    assert_eq!(online.sources().locate_all(&entries), Ok(downloaded.into()));

    let site = Site::answering("404 Not Found", "");
    let required = site.write("user/tiny.json", CONTENTS);
    assert_eq!(site.sources().locate_all(&entries), Ok(vec![Some(required), None]));
    assert_eq!(site.requests.try_iter().count(), 0);
    let line = format!("optional\textra\tmodel/extra.json\t{}\n", ENTRY.sha256);
    assert_eq!(site.fetch_also(&line, &[]), Some(site.path("models")));
    site.write("user/extra.json", "altered");
    assert!(site.sources().locate_all(&entries).unwrap_err().contains("has the SHA-256"));
}

#[test]
fn the_build_downloads_once_and_prefers_local_files() {
    let site = Site::answering("200 OK", CONTENTS);
    for _ in 0..2 {
        assert_eq!(site.sources().locate(&ENTRY), Ok(site.path("out/tiny.json")));
    }
    for better in ["models/tiny.json", "user/family/tiny.json", "user/tiny.json"] {
        let file = site.write(better, CONTENTS);
        assert_eq!(site.sources().locate(&ENTRY), Ok(file));
    }
    let requests: Vec<_> = site.requests.try_iter().collect();
    assert_eq!(requests, ["GET /mirror/model/family/tiny.json HTTP/1.1"]);
}

#[test]
fn the_build_refuses_a_wrong_hash_from_any_source() {
    let site = Site::answering("200 OK", "altered");
    assert!(site.sources().locate(&ENTRY).unwrap_err().contains(ENTRY.sha256));
    site.write("user/tiny.json", "altered");
    assert!(site.sources().locate(&ENTRY).unwrap_err().contains("user/tiny.json has the SHA-256"));
}

#[test]
fn the_build_says_what_to_do_when_no_source_answers() {
    let message = Site::answering("404 Not Found", "").sources().locate(&ENTRY).unwrap_err();
    assert!(message.contains("404") && message.contains("VMAF_MODEL_DIR"), "{message}");
}

#[test]
fn a_package_must_carry_the_files() {
    let site = Site::answering("200 OK", CONTENTS);
    let sources = Sources { packaging: true, ..site.sources() };
    assert!(sources.locate(&ENTRY).unwrap_err().contains("make package"));
    let file = site.write("models/tiny.json", CONTENTS);
    assert_eq!(sources.locate(&ENTRY), Ok(file));
}

#[test]
fn the_script_fills_the_models_folder_once() {
    let site = Site::answering("200 OK", CONTENTS);
    assert_eq!(site.fetch(&["--for-tests"]), Some(site.path("models")));
    assert_eq!(site.fetch(&[]), Some(site.path("models")));
    assert_eq!(fs::read_to_string(site.path("models/tiny.json")).unwrap(), CONTENTS);
    assert_eq!(site.requests.try_iter().count(), 1);
}

#[test]
fn the_script_uses_the_crates_copy_for_tests_alone() {
    let site = Site::answering("200 OK", "altered");
    let in_crate = "cargo/registry/src/index/vmaf-head-sys-0.2.0/vendored/vmaf";
    site.write(&format!("{in_crate}/{}", ENTRY.path), CONTENTS);
    assert_eq!(site.fetch(&["--for-tests"]), Some(site.path("target/test-models")));
    assert_eq!(site.fetch(&[]), None);
    site.write("user/tiny.json", CONTENTS);
    assert_eq!(site.fetch(&[]), Some(site.path("models")));
}
