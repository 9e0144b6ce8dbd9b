//! The frames of one video that the judge still has in sight.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::evidence::Verdict;
use crate::compare::glance::Glance;

pub struct Seen {
    pub glance: Arc<Glance>,
    time: f64,
    /// The energy of its difference from the frame before, or zero if that is only noise.
    pub change: f32,
    /// For a frame of the encode: the latest verdict, and the reference frame that it was on.
    pub verdict: Cell<Option<(i64, Verdict)>>,
    /// And its best match among a range of reference frames.
    pub scouted: Cell<Option<([i64; 2], i64)>>,
}

pub struct Timeline {
    first: i64,
    frames: VecDeque<Seen>,
    pub has_ended: bool,
    /// The seconds between frames, as the video states it.
    pub period: f64,
    /// What has been added to the timestamps to keep them rising.
    correction: f64,
}

impl Timeline {
    pub fn new(first: i64, rate: Option<f64>) -> Self {
        let period = rate.map_or(1.0, f64::recip);
        Self { first, frames: VecDeque::new(), has_ended: false, period, correction: 0.0 }
    }

    pub fn range(&self) -> Range<i64> {
        self.first..self.first + self.frames.len() as i64
    }

    pub fn end(&self) -> i64 {
        self.range().end
    }

    /// Whether it has shown all that it has before `end`.
    pub fn reaches(&self, end: i64) -> bool {
        self.has_ended || self.end() >= end
    }

    pub fn get(&self, frame: i64) -> Option<&Seen> {
        self.frames.get(usize::try_from(frame - self.first).ok()?)
    }

    pub fn push(&mut self, glance: Arc<Glance>, time: Option<f64>) {
        let mut time = time.unwrap_or(self.end() as f64 * self.period) + self.correction;
        let mut change = 0.0;
        if let Some(previous) = self.frames.back() {
            // Timestamps that stand still or go back reach us a microsecond apart.
            if time < previous.time + 1e-5 {
                self.correction += previous.time + self.period - time;
                time = previous.time + self.period;
            }
            let mismatch = glance.against(&previous.glance);
            change = if mismatch.is_visible() { mismatch.energy } else { 0.0 };
        }
        let (verdict, scouted) = Default::default();
        self.frames.push_back(Seen { glance, time, change, verdict, scouted });
    }

    /// The latest frame always stays, for the next to be compared with.
    pub fn forget_before(&mut self, frame: i64) {
        let count = (frame.min(self.end() - 1) - self.first).max(0);
        self.frames.drain(..count as usize);
        self.first += count;
    }

    /// When a frame appears. Those out of sight are taken to follow at the stated rate.
    pub fn time(&self, frame: i64) -> f64 {
        let nearest = frame.min(self.end() - 1).max(self.first);
        let known = self.get(nearest).map_or(nearest as f64 * self.period, |seen| seen.time);
        known + (frame - nearest) as f64 * self.period
    }

    /// The frame that is on show at `time`.
    pub fn frame_at(&self, time: f64) -> i64 {
        let begun = self.frames.partition_point(|seen| seen.time <= time);
        let latest = self.first + (begun as i64 - 1).max(0);
        if begun > 0 && begun < self.frames.len() {
            return latest;
        }
        latest + ((time - self.time(latest)) / self.period).floor().clamp(-1e12, 1e12) as i64
    }
}
