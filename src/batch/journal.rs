//! The finished entries of a batch, kept in a file as they come, for a later run to take up.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use crate::fingerprint::Fingerprint;
use crate::{EncodeResult, Source};

/// Stands for all that decides an entry: the settings, and the state of the two files.
#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(super) struct Stamp(u64);

impl Stamp {
    /// Pipes and image sequences have none, since nothing tells whether they have changed.
    pub fn new(settings: &str, videos: &[Source; 2]) -> Option<Self> {
        let state = |video: &Source| {
            let path = video.path()?.canonicalize().ok()?;
            let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(format!("{path:?} {} {:?} {video:?}", file.len(), file.modified().ok()?))
        };
        let words = [settings, &state(&videos[0])?, &state(&videos[1])?].join("\n");
        Some(Self(Fingerprint::EMPTY.text(&words).0))
    }
}

/// A line of JSON for each entry. It only grows, so a kill can damage no more than the last line.
pub(super) struct Journal {
    path: PathBuf,
    file: File,
    earlier: HashMap<Stamp, EncodeResult>,
}

impl Journal {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        let lines = BufReader::new(&file).split(b'\n').map_while(Result::ok);
        // A line that does not parse, as one with an infinite score, is simply scored again.
        let earlier = lines.filter_map(|line| serde_json::from_slice(&line).ok()).collect();
        Ok(Self { path: path.to_owned(), file, earlier })
    }

    pub fn get(&self, stamp: Stamp) -> Option<&EncodeResult> {
        self.earlier.get(&stamp)
    }

    pub fn add(&mut self, stamp: Stamp, entry: &EncodeResult) -> io::Result<()> {
        // The line break comes first, to end any line that was cut off.
        self.file.write_all(format!("\n{}", serde_json::to_string(&(stamp, entry))?).as_bytes())
    }

    /// Removes the file, unless it holds entries that `are_needed` again.
    pub fn close(self, are_needed: bool) {
        let is_empty = self.file.metadata().is_ok_and(|file| file.len() == 0);
        drop(self.file);
        // One that stays does no harm.
        drop((is_empty || !are_needed).then(|| fs::remove_file(self.path)));
    }
}
