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

/// One model file.
pub struct Entry<'a> {
    /// The version by which programs ask for it.
    pub name: &'a str,
    /// The address of the publisher's repository, at the commit that has it.
    pub source: &'a str,
    /// Its path there.
    pub path: &'a str,
    /// Its hash, in hexadecimal.
    pub sha256: &'a str,
    /// Whether a build may lack it.
    pub is_optional: bool,
}

/// Reads the text of `models/manifest.tsv`.
pub fn parse_manifest(text: &str) -> Vec<Entry<'_>> {
    let (mut source, mut entries) = ("", Vec::new());
    for line in text.lines() {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["source", url] => source = url,
            [kind @ ("model" | "optional"), name, path, sha256, ..] => {
                entries.push(Entry { name, source, path, sha256, is_optional: kind == "optional" });
            }
            _ => {}
        }
    }
    entries
}

impl Entry<'_> {
    fn file_name(&self) -> String {
        format!("{}.json", self.name)
    }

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
    /// A mirror of the publisher's repository.
    pub mirror: Option<String>,
    /// Where downloads are kept.
    pub downloads: PathBuf,
}

impl Sources {
    /// A checked copy of each entry, or a message that says what to do. An optional one that is
    /// not at hand is downloaded only beside others, so that a build from local files stays offline.
    pub fn locate_all(&self, entries: &[Entry]) -> Result<Vec<Option<PathBuf>>, String> {
        let mut is_online = false;
        let locate = |entry: &Entry| {
            if entry.is_optional && self.local(entry).is_none() {
                let file = is_online.then(|| self.download(entry).ok()).flatten();
                is_online = file.is_some();
                return Ok(file);
            }
            is_online |= self.local(entry).is_none();
            self.locate(entry).map(Some)
        };
        entries.iter().map(locate).collect()
    }

    /// Returns the path of a checked copy of `entry`, or a message that says what to do.
    pub fn locate(&self, entry: &Entry) -> Result<PathBuf, String> {
        let file_name = entry.file_name();
        if self.packaging && !self.bundled.join(&file_name).exists() {
            return Err(format!("this package lacks models/{file_name}: use `make package`"));
        }
        match self.local(entry) {
            Some(file) => entry.check(&file).map(|()| file),
            None => self.download(entry),
        }
        .map_err(|cause| format!("{cause}\n{REMEDY}"))
    }

    fn local(&self, entry: &Entry) -> Option<PathBuf> {
        let in_folder = self.folder.iter().flat_map(|folder| {
            [folder.join(entry.file_name()), folder.join(entry.path.trim_start_matches("model/"))]
        });
        in_folder.chain([self.bundled.join(entry.file_name())]).find(|file| file.exists())
    }

    fn download(&self, entry: &Entry) -> Result<PathBuf, String> {
        let file = self.downloads.join(entry.file_name());
        if entry.check(&file).is_ok() {
            return Ok(file);
        }
        let url = format!(
            "{}/{}",
            self.mirror.as_deref().unwrap_or(entry.source).trim_end_matches('/'),
            entry.path
        );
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
