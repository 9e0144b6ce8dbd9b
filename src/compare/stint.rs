//! What a run finds for one encode, and the joining of one range to the next.

use std::cmp::Ordering;

use super::clock::Clock;
use super::footage::Kept;
use super::outcome::Extent;
use super::pairing::Pairing;
use crate::Scores;

pub(super) const DIFFERENT_VIDEOS: &str = "they were scored from different videos";

pub(super) struct Stint {
    pub extent: Extent,
    pub pairing: Pairing,
    pub scores: Scores,
    pub backend: String,
    pub clock: Clock,
    /// The stills of a pipe, which is read in one range.
    pub kept: Kept,
}

impl Stint {
    /// Adds the range that follows, or says why `next` is not that.
    pub fn append(&mut self, next: Self) -> Result<(), String> {
        let (ours, theirs) = (self.extent, next.extent);
        match theirs.start.cmp(&ours.end) {
            Ordering::Less => return Err(format!("they overlap from frame {}", theirs.start)),
            Ordering::Greater => return Err(missing(ours.end, theirs.start)),
            Ordering::Equal if ours.joints[1] != theirs.joints[0] => {
                return Err(format!(
                    "they pair frame {} differently, as different videos would",
                    ours.end
                ));
            }
            Ordering::Equal if ours.seams[1] != theirs.seams[0] => {
                return Err(DIFFERENT_VIDEOS.into());
            }
            Ordering::Equal => {}
        }
        let (seams, joints) =
            ([ours.seams[0], theirs.seams[1]], [ours.joints[0], theirs.joints[1]]);
        self.extent = Extent { start: ours.start, seams, joints, ..theirs };
        if !self.backend.contains(&next.backend) {
            self.backend += &format!(" and {}", next.backend);
        }
        self.clock.append(next.clock);
        self.pairing.append(next.pairing);
        self.scores.append(next.scores).map_err(|error| error.to_string())
    }
}

pub(super) fn missing(start: u32, end: u32) -> String {
    format!("the frames {start}:{end} are missing")
}
