//! When a player shows each frame of an encode.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::input::Clip;

/// In microseconds. Containers round timestamps by up to this much.
const ROUNDING: i64 = 1000;

/// The time from the start of a video, which prints as `01:23:45.678` for a player or FFmpeg. It
/// serialises as seconds.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Timecode(f64);

impl Timecode {
    /// The same in seconds.
    pub fn seconds(self) -> f64 {
        self.0
    }
}

impl fmt::Display for Timecode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // Rounded down, as a seek to any later time passes the frame.
        let milliseconds = (self.0 * 1e3 + 0.002) as u64;
        let (seconds, rest) = (milliseconds / 1000, milliseconds % 1000);
        write!(f, "{:02}:{:02}:{:02}.{rest:03}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }
}

/// The times of an encode's frames: its frame rate, and where its timestamps depart from that.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Clock {
    pub rate: Option<f64>,
    /// How many frames of the file come before frame 0.
    skip: u64,
    /// From each of these frames on, by how many microseconds the frames are later than the rate has it.
    delays: Vec<(u32, i64)>,
}

impl Clock {
    pub(super) fn of(clip: &Clip) -> Self {
        Self { rate: clip.facts.rate, skip: clip.skip, delays: Vec::new() }
    }

    fn by_rate(&self, frame: u32) -> Option<f64> {
        Some((f64::from(frame) + self.skip as f64) / self.rate?)
    }

    /// Takes each frame's time from the start of the file. A frame that comes again is ignored.
    pub(super) fn note(&mut self, frame: u32, seconds: f64) {
        if let Some(due) = self.by_rate(frame) {
            let delay = ((seconds - due) * 1e6).round() as i64;
            self.push((frame, if delay.abs() <= ROUNDING { 0 } else { delay }));
        }
    }

    fn push(&mut self, (frame, delay): (u32, i64)) {
        if self.delays.last().is_none_or(|&(since, known)| frame > since && delay != known) {
            self.delays.push((frame, delay));
        }
    }

    /// Adds the frames that follow.
    pub(super) fn append(&mut self, next: Self) {
        // The parts of earlier releases have no clock.
        (self.rate, self.skip) = (self.rate.or(next.rate), self.skip.max(next.skip));
        next.delays.into_iter().for_each(|delay| self.push(delay));
    }

    /// Whether its frames are evenly spaced.
    pub fn is_steady(&self) -> bool {
        self.delays.len() <= 1
    }

    pub fn time(&self, frame: u32) -> Option<Timecode> {
        let known = &self.delays[..self.delays.partition_point(|&(since, _)| since <= frame)];
        let delay = known.last().map_or(0, |&(_, delay)| delay);
        Some(Timecode(self.by_rate(frame)? + delay as f64 / 1e6))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_ignores_rounding_and_follows_a_pause() {
        let mut clock = Clock { rate: Some(24000.0 / 1001.0), ..Clock::default() };
        for frame in 0..100_000 {
            let pause = if frame < 50_000 { 0.0 } else { 2.0 };
            clock.note(frame, (f64::from(frame) * 1001.0 / 24.0).round() / 1e3 + pause);
        }
        assert_eq!(clock.delays[1].0, 50_000);
        let times = [24, 96_001].map(|frame| clock.time(frame).unwrap().to_string());
        assert_eq!(times, ["00:00:01.001", "01:06:46.042"]);
    }
}
