//! Finds the files that `models/manifest.tsv` lists, and checks them by hash.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

const REMEDY: &str = "\
The build embeds Netflix's model files. Do one of these:
  - set VMAF_MODEL_DIR to a folder that holds them, such as `model` in a checkout of Netflix/vmaf
  - copy them into this crate's `models` folder
  - set VMAF_MODEL_URL to a mirror of Netflix/vmaf, and have curl installed
  - turn off the Cargo feature `builtin-models`, and load models by path";

/// The contents of `models/manifest.tsv`.
pub struct Manifest<'a> {
    /// The address of the publisher's repository.
    pub source: &'a str,
    /// One for each model.
    pub entries: Vec<Entry<'a>>,
}

/// One model file.
pub struct Entry<'a> {
    /// The version by which programs ask for it.
    pub name: &'a str,
    /// Its path in the publisher's repository.
    pub path: &'a str,
    /// Its hash, in hexadecimal.
    pub sha256: &'a str,
}

impl<'a> Manifest<'a> {
    /// Reads the manifest's text.
    pub fn parse(text: &'a str) -> Self {
        let mut manifest = Self { source: "", entries: Vec::new() };
        for line in text.lines() {
            match line.split('\t').collect::<Vec<_>>()[..] {
                ["source", url] => manifest.source = url,
                ["model", name, path, sha256, ..] => {
                    manifest.entries.push(Entry { name, path, sha256 });
                }
                _ => {}
            }
        }
        manifest
    }
}

impl Entry<'_> {
    fn check(&self, file: &Path) -> Result<(), String> {
        let bytes = fs::read(file).map_err(|error| format!("{}: {error}", file.display()))?;
        let hash: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        if hash == self.sha256 {
            return Ok(());
        }
        Err(format!("{} has the SHA-256 {hash}, and should have {}", file.display(), self.sha256))
    }
}

/// The places where a model file may be, in the order in which they are tried.
pub struct Sources {
    /// The user's folder: flat, or laid out as the publisher's `model` folder is.
    pub folder: Option<PathBuf>,
    /// The crate's `models` folder.
    pub bundled: PathBuf,
    /// Whether `cargo package` is verifying its output, which has to carry the files.
    pub packaging: bool,
    /// The publisher's repository, or a mirror of it.
    pub url: String,
    /// Where downloads are kept.
    pub downloads: PathBuf,
}

impl Sources {
    /// Returns the path of a checked copy of `entry`, or a message that says what to do.
    pub fn locate(&self, entry: &Entry) -> Result<PathBuf, String> {
        let file_name = format!("{}.json", entry.name);
        let bundled = self.bundled.join(&file_name);
        if self.packaging && !bundled.exists() {
            return Err(format!("this package lacks models/{file_name}: use `make package`"));
        }
        let in_folder = self.folder.iter().flat_map(|folder| {
            [folder.join(&file_name), folder.join(entry.path.trim_start_matches("model/"))]
        });
        match in_folder.chain([bundled]).find(|file| file.exists()) {
            Some(file) => entry.check(&file).map(|()| file),
            None => self.download(entry, self.downloads.join(&file_name)),
        }
        .map_err(|cause| format!("{cause}\n{REMEDY}"))
    }

    fn download(&self, entry: &Entry, file: PathBuf) -> Result<PathBuf, String> {
        if entry.check(&file).is_ok() {
            return Ok(file);
        }
        let url = format!("{}/{}", self.url.trim_end_matches('/'), entry.path);
        let failed = |cause: &str| format!("cannot download {url}: {}", cause.trim());
        let curl = Command::new("curl")
            .args(["--fail", "--silent", "--show-error", "--location", "--create-dirs"])
            .args(["--connect-timeout", "15", "--max-time", "120", "--url", &url, "--output"])
            .arg(&file)
            .output()
            .map_err(|error| failed(&format!("cannot run curl: {error}")))?;
        if !curl.status.success() {
            return Err(failed(&String::from_utf8_lossy(&curl.stderr)));
        }
        entry.check(&file).map_err(|cause| failed(&cause))?;
        Ok(file)
    }
}
