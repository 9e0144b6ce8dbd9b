//! Files that name other files: HLS, DASH and FFmpeg's concat lists, and image sequences.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Fault;
use super::ffmpeg::{Decoding, Location};

/// Far above that of a day of one-second segments.
const MAX_SIZE: u64 = 64 << 20;
/// In a master HLS playlist, it comes before the name of each media playlist.
const VARIANT_TAG: &str = "#EXT-X-STREAM-INF";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Playlist {
    Hls,
    Dash,
    Concat,
}

impl Playlist {
    /// The kind that starts with `head`.
    pub fn of(head: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(head);
        match text.trim_start_matches('\u{feff}').trim_start() {
            text if text.starts_with("#EXTM3U") => Some(Self::Hls),
            text if text.starts_with("ffconcat version") => Some(Self::Concat),
            text if text.starts_with('<') && text.contains("<MPD") => Some(Self::Dash),
            _ => None,
        }
    }

    /// FFmpeg's name for it.
    pub fn demuxer(self) -> &'static str {
        match self {
            Self::Hls => "hls",
            Self::Dash => "dash",
            Self::Concat => "concat",
        }
    }

    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Hls => &["m3u8", "m3u"],
            Self::Dash => &["mpd"],
            Self::Concat => &["ffconcat", "ffcat", "concat", "txt"],
        }
    }

    /// Whether `path` is a file with a name for one of its kind.
    fn may_be_at(self, path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        self.extensions().iter().any(|known| extension == *known) && path.is_file()
    }

    /// How many video tracks FFmpeg finds in it.
    fn tracks(self, path: &Path) -> Result<usize, Fault> {
        self.check(path)?;
        Ok(Decoding::of(Location::Playlist(path.to_owned(), self)).probe()?.streams.len())
    }

    /// Refuses one that has no end, or that hides under a video's name: it could make an upload
    /// score as any other file on this machine. Gives the segments that an HLS playlist names.
    pub fn check(self, path: &Path) -> Result<Vec<PathBuf>, Fault> {
        if !self.may_be_at(path) {
            return Err(Fault::Unsuitable(format!(
                "it is a playlist ({}), which is read only from a file called *.{}",
                self.demuxer(),
                self.extensions()[0]
            )));
        }
        match self {
            Self::Hls => segments(path, true),
            Self::Dash if text(path)?.replace('\'', "\"").contains("type=\"dynamic\"") => {
                Err(live("its type is dynamic"))
            }
            Self::Dash | Self::Concat => Ok(Vec::new()),
        }
    }
}

/// One of the videos that a playlist offers.
#[derive(PartialEq)]
pub struct Variant {
    pub path: PathBuf,
    pub track: Option<usize>,
}

/// Those of a master HLS playlist, or of a DASH manifest with several. Any other file has none.
pub fn variants(path: &Path) -> Result<Vec<Variant>, Fault> {
    let kind = [Playlist::Hls, Playlist::Dash].into_iter().find(|kind| kind.may_be_at(path));
    let Some(kind) = kind else { return Ok(Vec::new()) };
    let text = text(path)?;
    match Playlist::of(text.as_bytes()).filter(|&found| found == kind) {
        Some(Playlist::Hls) if text.contains(VARIANT_TAG) => hls_variants(path, &text),
        Some(Playlist::Dash) => {
            let tracks = Some(kind.tracks(path)?).filter(|&count| count > 1).unwrap_or(0);
            Ok((0..tracks).map(|track| Variant { path: path.into(), track: Some(track) }).collect())
        }
        _ => Ok(Vec::new()),
    }
}

/// A master lists a video again for each group of audio, and may offer audio alone.
fn hls_variants(master: &Path, text: &str) -> Result<Vec<Variant>, Fault> {
    Playlist::Hls.check(master)?;
    let (mut variants, mut tag) = (Vec::new(), "");
    for line in lines(text) {
        if line.starts_with(VARIANT_TAG) {
            tag = line;
        } else if !line.starts_with('#') {
            let variant = Variant { path: master.with_file_name("").join(line), track: None };
            if !variants.contains(&variant)
                && (tag.contains("RESOLUTION=") || Playlist::Hls.tracks(&variant.path)? > 0)
            {
                variants.push(variant);
            }
        }
    }
    Ok(variants)
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim());
    lines.filter(|line| !line.is_empty())
}

fn live(sign: &str) -> Fault {
    Fault::Unsuitable(format!("it is a live playlist, which has no end: {sign}"))
}

fn text(path: &Path) -> Result<String, Fault> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_SIZE).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The segments of a media playlist. A master playlist's variants are only checked.
fn segments(path: &Path, may_be_master: bool) -> Result<Vec<PathBuf>, Fault> {
    let (text, folder) = (text(path)?, path.parent().unwrap_or(Path::new("")));
    let lines = || lines(&text);
    let files = lines().filter(|line| !line.starts_with('#'));
    let mut files: Vec<_> = files.map(|name| folder.join(name)).collect();
    // FFmpeg passes over a segment that it cannot open.
    if let Some(absent) = files.iter().find(|file| !file.is_file()) {
        return Err(Fault::Unsuitable(format!("it names {}, which is no file", absent.display())));
    }
    if may_be_master && lines().any(|line| line.starts_with(VARIANT_TAG)) {
        files.drain(..).try_for_each(|variant| segments(&variant, false).map(drop))?;
    } else if !lines().any(|line| line == "#EXT-X-ENDLIST") {
        return Err(live("#EXT-X-ENDLIST is missing"));
    }
    files.dedup();
    Ok(files)
}

/// Images whose names differ in a number, as `%d` or `%04d` stands for it.
#[derive(Clone, Debug)]
pub struct Sequence {
    pub first: u64,
    pub count: u64,
}

impl Sequence {
    /// `None` if `pattern` is none, or fits no file.
    pub fn find(pattern: &Path) -> Option<Result<Self, Fault>> {
        let (before, rest) = pattern.file_name()?.to_str()?.split_once('%')?;
        let (width, after) = rest.split_once('d')?;
        let width: usize = if width.is_empty() { 0 } else { width.parse().ok()? };
        let number_of = |name: &str| {
            let digits = name.strip_prefix(before)?.strip_suffix(after)?;
            digits
                .parse::<u64>()
                .ok()
                .filter(|number| format!("{number:00$}", width.min(20)) == digits)
        };
        let files = fs::read_dir(pattern.with_file_name(".")).ok()?;
        let mut numbers: Vec<_> =
            files.filter_map(|file| number_of(file.ok()?.file_name().to_str()?)).collect();
        numbers.sort_unstable();
        let sequence = Self { first: *numbers.first()?, count: numbers.len() as u64 };
        Some(match numbers.windows(2).find(|pair| pair[1] > pair[0] + 1) {
            Some(gap) => Err(Fault::Unsuitable(format!("it lacks image number {}", gap[0] + 1))),
            None => Ok(sequence),
        })
    }
}
