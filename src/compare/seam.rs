//! Fingerprints by which two parts show that they are of the same videos.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::Result;
use super::feed::{Feed, Trail};
use super::stream::Frame;
use crate::fingerprint::Fingerprint;
use crate::input::Clip;
use crate::{Conversion, Isa, Picture, Sample};

/// How many blank frames after a seam are passed over in the search for a picture.
const MAX_BLANK: u64 = 600;

/// The frames at which a part starts and ends. Its neighbours read them too.
pub(super) struct Seams {
    frames: [u64; 2],
    /// Of the pair at each.
    pairs: [Option<Fingerprint>; 2],
    /// Of the encode's first frame from there on that is not blank, as black is in every encode.
    landmarks: [Option<Fingerprint>; 2],
    seen: u64,
    isa: Isa,
}

impl Seams {
    pub fn new(frames: [u64; 2], isa: Isa) -> Self {
        Self { frames, pairs: [None; 2], landmarks: [None; 2], seen: 0, isa }
    }

    /// Takes each frame of the encode in turn.
    pub fn see(&mut self, index: u64, frame: &mut Frame, conversion: &Conversion) {
        for seam in 0..2 {
            if self.seeks(seam, index) && !frame.glance(conversion, self.isa).is_blank() {
                self.landmarks[seam] = Some(luma(Fingerprint::EMPTY.word(index), &frame.picture));
            }
        }
        self.seen = index + 1;
    }

    fn seeks(&self, seam: usize, index: u64) -> bool {
        let first = self.frames[seam];
        first > 0 && self.landmarks[seam].is_none() && (first..first + MAX_BLANK).contains(&index)
    }

    pub fn submit(&mut self, frame: u64, pictures: [&Picture; 2]) {
        for (pair, _) in
            self.pairs.iter_mut().zip(self.frames).filter(|&(_, at)| at == frame && at > 0)
        {
            *pair = Some(pictures.into_iter().fold(Fingerprint::EMPTY, luma));
        }
    }

    /// Reads on for the landmarks that it still lacks.
    pub fn finish(mut self, feed: &mut Feed, conversion: &Conversion) -> Result<[Option<u64>; 2]> {
        while (0..2).any(|seam| self.seeks(seam, self.seen)) {
            feed.release_before(self.seen);
            let Some(mut frame) = feed.fetch(self.seen, &mut Trail::default())? else { break };
            self.see(self.seen, &mut frame, conversion);
        }
        let landmark = |seam: usize| self.landmarks[seam].unwrap_or(Fingerprint::EMPTY);
        Ok([0, 1]
            .map(|seam| Some(landmark(seam).word(self.pairs[seam].map_or(0, |pair| pair.0)).0)))
    }
}

fn luma(hash: Fingerprint, picture: &Picture) -> Fingerprint {
    fn mix<T: Sample>(hash: Fingerprint, picture: &Picture) -> Fingerprint {
        let luma = picture.view().plane::<T>(0);
        let fours = (0..luma.height()).flat_map(|y| luma.row(y).chunks(4));
        let word =
            |four: &[T]| four.iter().fold(0, |word, &sample| word << 16 | u64::from(sample.into()));
        fours.map(word).fold(hash, Fingerprint::word)
    }
    if picture.format().depth() == 8 { mix::<u8>(hash, picture) } else { mix::<u16>(hash, picture) }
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
