//! Where an encoded file's frames are, so that a decoder can start at any of them.
//!
//! The index is a claim of the container. Each decoded frame is checked against it, and a decoder
//! that departs from it fails, so a seek can never move a frame.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Fault;
use super::facts::ratio;

/// The arguments that make `ffprobe` list a track's packets.
pub const ARGUMENTS: [&str; 4] =
    ["-of", "json=compact=1", "-show_entries", "stream=time_base:packet=pts,pos,flags"];

/// No codec shows a frame further than this from where it is stored.
pub const MAX_REORDER: usize = 64;
/// Timestamps reach us in microseconds, or rounded to a 48,000th of a second.
const TOLERANCE: f64 = 5e-5;

#[derive(Deserialize)]
struct Listing {
    packets: Vec<Packet>,
    streams: [Stream; 1],
}

#[derive(Deserialize)]
struct Stream {
    time_base: String,
}

#[derive(Deserialize)]
struct Packet {
    pts: i64,
    pos: Option<String>,
    /// `K` for a key frame, and `D` for one that an edit list hides.
    flags: String,
}

/// A frame at which a decoder can start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub frame: u64,
    /// In seconds, by the file's own clock.
    pub time: f64,
    /// Its place in the file.
    pub byte: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Index {
    /// Each frame's, in seconds by the file's own clock.
    times: Vec<f64>,
    /// All but the first, where a decoder starts anyway.
    keys: Vec<Key>,
    /// What a decoder that starts at the top adds to the times.
    offset: f64,
}

impl Index {
    /// `None` unless the packets say for certain which frames a decoder gives. The first of those
    /// has `first_time`.
    pub(super) fn parse(json: &[u8], first_time: f64) -> Option<Self> {
        let Listing { packets, streams: [stream] } = serde_json::from_slice(json).ok()?;
        let seconds = |pts: i64| Some(pts as f64 * ratio(&stream.time_base)?);
        let is_shown = |packet: &&Packet| !packet.flags.contains('D');
        let mut stamps: Vec<_> = packets.iter().filter(is_shown).map(|packet| packet.pts).collect();
        stamps.sort_unstable();
        let (&first, &last, opening) = (stamps.first()?, stamps.last()?, packets.first()?);
        let place = |packet: &Packet| stamps.binary_search(&packet.pts).unwrap_or(0);
        let mut shown = packets.iter().filter(is_shown).enumerate();
        let is_plain = opening.flags.contains('K')
            && opening.pts <= first
            && first >= 0
            && stamps.is_sorted_by(|earlier, later| earlier < later)
            && shown.all(|(stored, packet)| place(packet).abs_diff(stored) <= MAX_REORDER)
            && packets
                .iter()
                .all(|packet| is_shown(&packet) || !(first..=last).contains(&packet.pts));
        let keys =
            packets.iter().filter(is_shown).filter(|p| p.flags.contains('K') && p.pts > first);
        let key = |packet: &Packet| {
            let byte = packet.pos.as_ref().and_then(|byte| byte.parse().ok());
            Some(Key { frame: place(packet) as u64, time: seconds(packet.pts)?, byte })
        };
        let index = Self {
            times: stamps.iter().map(|&pts| seconds(pts)).collect::<Option<_>>()?,
            keys: keys.map(key).collect::<Option<_>>()?,
            offset: first_time - seconds(first)?,
        };
        (is_plain && index.keys.is_sorted_by_key(|key| key.frame)).then_some(index)
    }

    pub fn frames(&self) -> u64 {
        self.times.len() as u64
    }

    /// The key frames after the first.
    pub fn keys(&self) -> impl Iterator<Item = u64> {
        self.keys.iter().map(|key| key.frame)
    }

    /// The longest time between two frames.
    pub(super) fn longest_gap(&self) -> f64 {
        self.times.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max)
    }
}

/// A decoder's place in an index.
#[derive(Clone)]
pub(super) struct Cue {
    index: Arc<Index>,
    /// The next frame that it must give.
    pub frame: u64,
}

impl Cue {
    /// The last frame stands for any beyond it, so that the end is checked too.
    pub fn new(index: &Arc<Index>, frame: u64) -> Self {
        Self { index: Arc::clone(index), frame: frame.min(index.frames() - 1) }
    }

    /// The latest key frame from which the next frame can be decoded, unless that is the first.
    pub fn key(&self) -> Option<Key> {
        let keys = &self.index.keys;
        keys[..keys.partition_point(|key| key.frame <= self.frame)].last().copied()
    }

    /// Frames before this time, by the file's clock, are not wanted.
    pub fn start(&self) -> f64 {
        self.index.times.get(self.frame as usize).map_or(f64::INFINITY, |time| time - TOLERANCE)
    }

    /// Checks a frame's time by the file's clock, and gives the time that it has without a seek.
    pub fn advance(&mut self, time: f64) -> Result<f64, Fault> {
        let due = self.index.times.get(self.frame as usize).filter(|&&due| is_same_time(due, time));
        let due = due.ok_or_else(|| self.departure())?;
        self.frame += 1;
        Ok(due + self.index.offset)
    }

    /// Checks that no frame is left.
    pub fn end(&self) -> Result<(), Fault> {
        if self.frame == self.index.frames() { Ok(()) } else { Err(self.departure()) }
    }

    fn departure(&self) -> Fault {
        Fault::Ffmpeg(format!("frame {} is not where the file's index puts it", self.frame))
    }
}

pub(super) fn is_same_time(a: f64, b: f64) -> bool {
    (a - b).abs() < TOLERANCE
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From packets as in "0K 3 1 2 -1D".
    fn index(packets: &str) -> Option<Arc<Index>> {
        let packet = |text: &str| {
            let pts = text.trim_end_matches(['K', 'D']);
            serde_json::json!({"pts": pts.parse::<i64>().ok(), "flags": text[pts.len()..]})
        };
        let packets: Vec<_> = packets.split(' ').map(packet).collect();
        let json = serde_json::json!({"packets": packets, "streams": [{"time_base": "1/10"}]});
        Index::parse(json.to_string().as_bytes(), 0.0).map(Arc::new)
    }

    #[test]
    fn a_frame_is_reached_from_the_key_frame_that_is_shown_before_it() {
        // The group at 14 is open: 12 and 13 come after it in the file, and need the group before.
        let index = index("8KD 9D 10 11 14K 12 13 15 18K 19").unwrap();
        assert_eq!(index.frames(), 8);
        let key = |frame| Cue::new(&index, frame).key().map(|key| key.frame);
        assert_eq!([0, 3, 4, 5, 6, 99].map(key), [None, None, Some(4), Some(4), Some(6), Some(6)]);
    }

    #[test]
    fn packets_that_leave_a_doubt_give_no_index() {
        for packets in
            ["0 1K 2", "2K 0 1 3", "0K 1 1 2", "0K 1 2D 3", "0K x 2", "-1K 0 1", "0K 9K 5K"]
        {
            assert!(index(packets).is_none(), "{packets}");
        }
    }

    #[test]
    fn a_decoder_must_give_exactly_the_frames_of_the_index() {
        let mut cue = Cue::new(&index("5K 6 8 9").unwrap(), 1);
        assert!(cue.clone().advance(0.8).is_err() && cue.end().is_err());
        assert_eq!(
            [0.6, 0.8, 0.9].map(|time| (10.0 * cue.advance(time).unwrap()).round()),
            [1.0, 3.0, 4.0]
        );
        assert!(cue.end().is_ok() && cue.advance(1.0).is_err());
    }
}
