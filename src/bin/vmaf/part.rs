//! The results for one encode over a range of frames, their file format, and merging.

use std::cmp::Ordering;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use vmaf::{Picture, Sample, Scores, Series};

/// A whole run is one part.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    #[serde(rename = "vmaf_part")]
    pub version: Version,
    pub reference: String,
    pub encode: String,
    pub settings: Vec<String>,
    pub extent: Extent,
    pub backend: String,
    pub rows: Vec<Row>,
    pub scores: Scores,
}

/// The version of the file format. It comes first, so that any other is refused by name.
#[derive(Default, Serialize, Deserialize)]
pub enum Version {
    #[default]
    #[serde(rename = "v1")]
    V1,
}

#[derive(Serialize, Deserialize)]
pub struct Extent {
    pub start: u32,
    pub end: u32,
    /// Whether the videos end where the part does.
    pub is_last: bool,
    /// The fingerprints of the frames at `start` and at `end`. Neighbouring parts both read the
    /// frame where they meet, so this shows that they read the same videos.
    pub seams: [Option<u64>; 2],
}

/// A metric that the summary shows.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub title: String,
    pub metric: String,
    pub is_model: bool,
}

impl Row {
    pub fn plain(label: &str) -> Self {
        Self { title: label.into(), metric: label.into(), is_model: false }
    }
}

impl Part {
    /// The rows that have a score in this part.
    pub fn series(&self) -> impl Iterator<Item = (&Row, Series<'_>)> {
        let found = self.rows.iter().filter_map(|r| Some((r, self.scores.metric(&r.metric).ok()?)));
        found.filter(|(_, series)| series.iter().next().is_some())
    }

    pub fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        Ok(serde_json::to_writer(file, self)?)
    }

    fn read(path: &Path) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        serde_json::from_reader(BufReader::new(file))
            .with_context(|| format!("{} is not a whole file from --part", path.display()))
    }

    fn append(&mut self, next: Self) -> Result<()> {
        let (ours, theirs) = (&self.extent, &next.extent);
        if self.settings != next.settings {
            let [ours, theirs] = [&self.settings, &next.settings].map(|all| all.join(" "));
            bail!("one was scored with `{ours}` and the other with `{theirs}`");
        }
        match theirs.start.cmp(&ours.end) {
            Ordering::Less => bail!("they overlap from frame {}", theirs.start),
            Ordering::Greater => bail!(missing(ours.end, theirs.start)),
            Ordering::Equal => {}
        }
        ensure!(ours.seams[1] == theirs.seams[0], "they were scored from different videos");
        self.extent = Extent { start: ours.start, seams: [None, theirs.seams[1]], ..*theirs };
        if !self.backend.contains(&next.backend) {
            self.backend += &format!(" and {}", next.backend);
        }
        Ok(self.scores.append(next.scores)?)
    }
}

/// Joins parts, given in any order, that cover a video exactly once.
pub fn merge(paths: &[PathBuf]) -> Result<Part> {
    let parts = paths.iter().map(|path| Ok((path.display(), Part::read(path)?)));
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    parts.sort_by_key(|(_, part)| part.extent.start);
    let (mut latest, mut whole) = parts.remove(0);
    ensure!(whole.extent.start == 0, "{} before {latest}", missing(0, whole.extent.start));
    for (path, part) in parts {
        whole.append(part).with_context(|| format!("cannot join {latest} and {path}"))?;
        latest = path;
    }
    let end = whole.extent.end;
    ensure!(whole.extent.is_last, "the frames from {end} on are missing after {latest}");
    Ok(whole)
}

fn missing(start: u32, end: u32) -> String {
    format!("the frames {start}:{end} are missing")
}

/// An FNV-1a hash of the pictures' luma, which is the same on every machine and in every build.
pub fn fingerprint(pictures: &[Picture]) -> u64 {
    fn mix<T: Sample>(hash: u64, picture: &Picture) -> u64 {
        let luma = picture.view().plane::<T>(0);
        let samples = (0..luma.height()).flat_map(|y| luma.row(y)).map(|&sample| sample.into());
        samples.fold(hash, |hash, s: u16| (hash ^ u64::from(s)).wrapping_mul(0x0100_0000_01b3))
    }
    pictures.iter().fold(0xcbf2_9ce4_8422_2325, |hash, picture| match picture.format().depth() {
        8 => mix::<u8>(hash, picture),
        _ => mix::<u16>(hash, picture),
    })
}
