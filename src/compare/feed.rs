//! A video's frames by index. The latest are kept in memory, and a file gives earlier ones again.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::error::{Result, refuse};
use super::stream::Stream;
use super::supply::{Frame, Supply};
use crate::input::{Facts, Reader, Reading};

/// Up to this many frames are passed over by reading them, since a seek starts a decoder.
const NEAR: u64 = 32;

pub(super) struct Feed {
    pub supply: Arc<Supply>,
    /// The reader that opening left, until it is used.
    reader: Option<Reader>,
    lead: Option<Stream>,
    first: u64,
    kept: VecDeque<Frame>,
    has_ended: bool,
}

/// A second reader, behind the frames that are kept, with the latest frame that it gave.
#[derive(Default)]
pub(super) struct Trail(Option<(Stream, Option<Frame>)>);

impl Feed {
    /// `reader` is the one that opened the video.
    pub fn new(supply: Supply, reader: Reader) -> Self {
        Self { reader: Some(reader), ..Self::of(Arc::new(supply)) }
    }

    /// A further feed of a video that can be reopened.
    pub fn of(supply: Arc<Supply>) -> Self {
        Self { supply, reader: None, lead: None, first: 0, kept: VecDeque::new(), has_ended: false }
    }

    pub fn facts(&self) -> &Facts {
        &self.supply.clip.facts
    }

    pub fn can_reopen(&self) -> bool {
        self.supply.clip.can_reopen()
    }

    /// About how many frames it has.
    pub fn expected_frames(&self) -> Option<u64> {
        Some(self.facts().frames?.saturating_sub(self.supply.clip.skip).min(self.supply.limit))
    }

    pub fn kept(&self) -> Range<u64> {
        self.first..self.first + self.kept.len() as u64
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn is_crowded(&self) -> bool {
        self.kept.len() > self.supply.budget
    }

    /// Makes `frame` the first that is kept or read. A pipe must not have let it go.
    pub fn start_at(&mut self, frame: u64) -> Result<()> {
        let is_far = frame > self.kept().end + NEAR && self.supply.can_seek();
        if self.lead.is_none() || frame < self.first || is_far {
            self.lead = Some(Stream::start(&self.supply, self.reader.take(), frame)?);
            (self.first, self.kept, self.has_ended) = (frame, VecDeque::new(), false);
        }
        while self.first < frame && (!self.kept.is_empty() || self.pull()?) {
            self.release_before(frame);
        }
        Ok(())
    }

    /// Keeps one more frame, unless the video has ended.
    pub fn pull(&mut self) -> Result<bool> {
        if self.lead.is_none() {
            self.start_at(self.first)?;
        }
        if let Some(lead) = self.lead.as_mut().filter(|_| !self.has_ended) {
            let frame = lead.next()?;
            self.has_ended = frame.is_none();
            self.kept.extend(frame);
        }
        Ok(!self.has_ended)
    }

    pub fn release_before(&mut self, frame: u64) {
        let count = frame.min(self.kept().end).saturating_sub(self.first);
        self.kept.drain(..count as usize);
        self.first += count;
    }

    pub fn get(&mut self, frame: u64) -> Option<&mut Frame> {
        self.kept.get_mut(usize::try_from(frame.checked_sub(self.first)?).ok()?)
    }

    /// Any frame, or `None` beyond the end.
    pub fn fetch(&mut self, frame: u64, Trail(trail): &mut Trail) -> Result<Option<Frame>> {
        if frame >= self.first {
            *trail = None;
            while frame >= self.kept().end && self.pull()? {}
            return Ok(self.get(frame).cloned());
        }
        let (stream, latest) = match trail.take().filter(|(stream, _)| stream.position <= frame + 1)
        {
            Some(usable) => trail.insert(usable),
            None if self.can_reopen() => {
                trail.insert((Stream::start(&self.supply, None, frame)?, None))
            }
            None => return self.out_of_reach(),
        };
        while stream.position <= frame {
            *latest = stream.next()?;
            if latest.is_none() {
                refuse!("{} changed while it was read", self.facts().name);
            }
        }
        Ok(latest.clone())
    }

    /// The error for a pipe whose frames are needed again.
    pub fn out_of_reach<T>(&self) -> Result<T> {
        refuse!(
            "{} is a pipe, and pairing its frames takes more than the {} that are kept of it; save \
             it to a file, or pair by hand with --frame_skip_ref, --frame_skip_dist or --align none",
            self.facts().name,
            self.supply.budget
        )
    }

    /// How many frames it has, if that is known or can be found by seeking.
    pub fn count(&self) -> Option<u64> {
        if self.has_ended {
            return Some(self.kept().end);
        }
        let Supply { clip, reading, limit, .. } = &*self.supply;
        let end = clip.skip.saturating_add(*limit);
        let walk = || Some(clip.reader(&Reading::default(), end, false).ok()?.position());
        let listed = reading.index.as_ref().map(|index| index.frames().min(end));
        Some(listed.or_else(|| clip.can_seek().then(walk)?)?.saturating_sub(clip.skip))
    }

    /// Says whether the frames so far were sound.
    pub fn close(&mut self) -> Result<()> {
        self.lead.take().map_or(Ok(()), Stream::close)
    }
}
