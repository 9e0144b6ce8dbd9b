//! How an encode is coded: its codec, its frame rate and the bits that it spends.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::error::Result;
use super::outcome::Extent;
use super::supply::Supply;
use crate::input::{Facts, PacketList, Packets};

/// The rate that FFmpeg gives a bare stream that states none.
const MADE_UP_RATE: f64 = 25.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Coding {
    pub codec: Option<String>,
    /// The frames a second that the encode states, and those that the reference does.
    rate: Option<f64>,
    reference_rate: Option<f64>,
    /// Whether it has no container to time it.
    is_bare: bool,
    /// Those of the frames that the outcome covers.
    pub packets: Option<Packets>,
}

impl Coding {
    pub fn new([reference, encode]: [&Facts; 2], packets: Option<Packets>) -> Self {
        let (codec, is_bare) = (encode.codec.clone(), encode.is_bare());
        Self { codec, rate: encode.rate, reference_rate: reference.rate, is_bare, packets }
    }

    /// Adds the range of frames that follows.
    pub fn joined(self, next: &Self) -> Self {
        let packets = self.packets.zip(next.packets).map(|(a, b)| a.plus(b));
        // A part of an earlier release states nothing.
        Self { packets, ..if self == Self::default() { next.clone() } else { self } }
    }

    /// Frames a second. An encode that states no rate has the reference's, if it `is_in_step`.
    pub fn frame_rate(&self, is_in_step: bool) -> Option<f64> {
        let timed = self.packets.filter(|packets| packets.microseconds > 0);
        let timed = timed.map(|packets| packets.count as f64 / packets.seconds(self.rate));
        let own = timed.or(self.rate);
        let is_unstated = own.is_none_or(|rate| self.is_bare && (rate - MADE_UP_RATE).abs() < 1e-6);
        self.reference_rate.filter(|_| is_unstated && is_in_step).or(own)
    }

    pub fn kbps(&self, is_in_step: bool) -> Option<f64> {
        let Packets { count, bytes, .. } = self.packets.filter(|packets| packets.count > 0)?;
        Some(bytes as f64 * 8.0 * self.frame_rate(is_in_step)? / count as f64 / 1000.0)
    }
}

/// Lists an encode's packets while its frames are scored, and gives up when it is dropped.
pub(super) struct Tally {
    encode: Arc<Supply>,
    list: Receiver<Option<PacketList>>,
    _interest: Arc<()>,
}

impl Tally {
    /// No frame from `end` on will be scored.
    pub fn start(encode: &Arc<Supply>, end: u64) -> Self {
        let ((sender, list), interest) = (mpsc::channel(), Arc::new(()));
        let (clip, interested) = (Arc::clone(&encode.clip), Arc::downgrade(&interest));
        let frames = clip.skip.saturating_add(end.min(encode.limit));
        let work = move || sender.send(clip.packets(frames, || interested.strong_count() > 0)).ok();
        // Without the thread there is no bitrate, and the scores stand.
        drop(thread::Builder::new().name("vmaf-packets".into()).spawn(work));
        Self { encode: Arc::clone(encode), list, _interest: interest }
    }

    /// The sums over the frames that were scored, and over any slate before them.
    pub fn finish(self, extent: Extent) -> Result<Option<Packets>> {
        let Supply { clip, limit, watch, .. } = &*self.encode;
        let list = loop {
            watch.check()?;
            match self.list.recv_timeout(Duration::from_millis(20)) {
                Err(RecvTimeoutError::Timeout) => {}
                answer => break answer.ok().flatten(),
            }
        };
        // The last range takes what is left, so that a whole run counts every packet.
        let end = if extent.is_last { *limit } else { extent.end.into() };
        let frames = clip.skip + u64::from(extent.start)..clip.skip.saturating_add(end);
        Ok(list.map(|list| list.sum(frames)))
    }
}
