//! Fingerprints by which two parts show that they are of the same videos.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::Result;
use super::feed::{Feed, Trail};
use super::plan::Plan;
use super::supply::Frame;
use super::track::with_neighbours;
use crate::fingerprint::Fingerprint;
use crate::input::Clip;
use crate::{Conversion, Isa};

/// How many blank frames after a seam are passed over in the search for a picture.
const MAX_BLANK: u64 = 600;

/// The frames at which a part starts and ends. Its neighbours read those around them too.
pub(super) struct Seams {
    frames: [u64; 2],
    /// Of the pairs around each.
    pairs: [Fingerprint; 2],
    /// Of the encode's first frame from there on that is not blank, as black is in every encode.
    landmarks: [Option<Fingerprint>; 2],
    seen: u64,
    isa: Isa,
}

impl Seams {
    pub fn new(frames: [u64; 2], isa: Isa) -> Self {
        Self { frames, pairs: [Fingerprint::EMPTY; 2], landmarks: [None; 2], seen: 0, isa }
    }

    /// Takes each frame of the encode in turn.
    pub fn see(&mut self, index: u64, frame: &mut Frame, conversion: &Conversion) {
        for seam in 0..2 {
            if self.seeks(seam, index) {
                let glance =
                    Some(frame.glance(conversion, self.isa)).filter(|glance| !glance.is_blank());
                self.landmarks[seam] =
                    glance.map(|glance| glance.fingerprint(Fingerprint::EMPTY.word(index)));
            }
        }
        self.seen = index + 1;
    }

    fn seeks(&self, seam: usize, index: u64) -> bool {
        let first = self.frames[seam];
        first > 0 && self.landmarks[seam].is_none() && (first..first + MAX_BLANK).contains(&index)
    }

    /// Takes each pair in turn, with its frames of the reference and of the encode.
    pub fn submit(&mut self, [index, shown]: [u64; 2], mut frames: [&mut Frame; 2], plan: &Plan) {
        for (hash, seam) in self.pairs.iter_mut().zip(self.frames) {
            if seam > 0 && with_neighbours(&(seam..seam)).contains(&index) {
                let sides = frames.iter_mut().zip([plan.reference(), plan.encode()]);
                let glances = sides.map(|(frame, conversion)| frame.glance(&conversion, self.isa));
                *hash = glances.fold(hash.word(shown), |hash, glance| glance.fingerprint(hash));
            }
        }
    }

    /// Forgets the pairs, which will be submitted again.
    pub fn start_over(&mut self) {
        self.pairs = [Fingerprint::EMPTY; 2];
    }

    /// Reads on for the landmarks that it still lacks.
    pub fn finish(mut self, feed: &mut Feed, conversion: &Conversion) -> Result<[Option<u64>; 2]> {
        while (0..2).any(|seam| self.seeks(seam, self.seen)) {
            feed.release_before(self.seen);
            let Some(mut frame) = feed.fetch(self.seen, &mut Trail::default())? else { break };
            self.see(self.seen, &mut frame, conversion);
        }
        Ok([0, 1].map(|seam| {
            Some(self.pairs[seam].word(self.landmarks[seam].map_or(0, |hash| hash.0)).0)
        }))
    }
}

/// Some bytes from all over a file. They tell encodes apart that are equal around a seam.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Digest {
    /// The codec and the extension. One video has other bytes in a file of another kind.
    kind: String,
    hash: u64,
}

impl Digest {
    pub fn of(clip: &Clip) -> Option<Self> {
        let path = clip.path()?;
        let extension = path.extension()?.to_string_lossy();
        let kind = format!("{}.{extension}", clip.facts.codec.as_deref().unwrap_or("raw"));
        Some(Self { kind, hash: sample(path).ok()? })
    }

    pub fn contradicts(&self, other: &Self) -> bool {
        self.kind == other.kind && self.hash != other.hash
    }
}

/// Places are counted from the end, so that the length of a y4m header makes no difference.
fn sample(path: &Path) -> io::Result<u64> {
    const PIECES: u64 = 32;
    let (mut file, mut hash) = (File::open(path)?, Fingerprint::EMPTY);
    let step = (file.metadata()?.len() / (PIECES + 1) + 1).next_power_of_two() / 2;
    let mut piece = vec![0; step.min(1024) as usize];
    for back in 1..=PIECES {
        file.seek(SeekFrom::End(-((back * step) as i64)))?;
        file.read_exact(&mut piece)?;
        hash = piece.iter().fold(hash, |hash, &byte| hash.word(byte.into()));
    }
    Ok(hash.0)
}
