//! Follows each packet to its frame.
//!
//! The parser passes over what it cannot read without a word, and makes up timestamps. So they
//! are kept here, and a packet that gives no frame is noticed.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::decoder::MAX_SURFACES;
use super::{Codec, Failure};

const H264_IDR: u8 = 5;
const HEVC_KEY: RangeInclusive<u8> = 16..=23;
/// The pictures that lead an open GOP, and that cannot be decoded when it starts a range.
const HEVC_RASL: [u8; 2] = [8, 9];

/// The account of one range of a stream.
pub struct Account {
    codec: Codec,
    /// The packet that is being parsed: its time, its slices' type, and whether it had a picture.
    packet: (i64, Option<u8>, bool),
    /// The times of the frames that are yet to be shown, with their surfaces if the codec reorders.
    due: VecDeque<(Option<usize>, i64)>,
    /// The pictures since the range or the decoder began.
    decoded: usize,
    /// The first picture's surface, if it opens a GOP of H.264 and has not been shown.
    open_start: Option<usize>,
    /// HEVC's key frames since the range began.
    keys: usize,
}

impl Account {
    pub fn new(codec: Codec) -> Self {
        Self {
            codec,
            packet: (0, None, false),
            due: VecDeque::new(),
            decoded: 0,
            open_start: None,
            keys: 0,
        }
    }

    /// Whether a packet refers to pictures before the range. FFmpeg drops it, and the parser would
    /// decode it from stand-ins.
    pub fn drops(&self, slice_type: Option<u8>) -> bool {
        self.keys == 1 && slice_type.is_some_and(|kind| HEVC_RASL.contains(&kind))
    }

    pub fn begin_packet(&mut self, slice_type: Option<u8>, pts: i64) {
        self.packet = (pts, slice_type, false);
        self.keys += usize::from(slice_type.is_some_and(|kind| HEVC_KEY.contains(&kind)));
        if !self.codec.reorders() {
            self.due.push_back((None, pts));
        }
    }

    pub fn end_packet(&self) -> Result<(), Failure> {
        let (_, _, had_picture) = self.packet;
        let may_have_none = match self.codec {
            Codec::H264 => self.open_start.is_some() && self.decoded == 1,
            Codec::Hevc => false,
            // It may show an earlier picture again.
            Codec::Vp9 | Codec::Av1 => self.decoded > 0,
        };
        require((had_picture || may_have_none) && self.due.len() <= MAX_SURFACES, NO_FRAME)
    }

    /// A new decoder holds none of the earlier pictures.
    pub fn change_decoder(&mut self) -> Result<(), Failure> {
        self.decoded = 0;
        require(
            self.due.len() == usize::from(!self.codec.reorders()) || self.due.is_empty(),
            NO_FRAME,
        )
    }

    /// Whether the range starts with an open GOP of H.264, whose key frame is yet to be shown.
    pub fn is_leading(&self) -> bool {
        self.open_start.is_some()
    }

    pub fn decode(&mut self, surface: usize, is_intra: bool) -> Result<(), Failure> {
        let (pts, slice_type, had_picture) = self.packet;
        require(is_intra || self.decoded > 0, "the stream starts or changes without a key frame")?;
        if self.codec == Codec::H264 && self.decoded == 0 && slice_type != Some(H264_IDR) {
            self.open_start = Some(surface);
        }
        (self.decoded, self.packet.2) = (self.decoded + 1, true);
        if self.codec.reorders() {
            require(!had_picture, "a packet holds several pictures")?;
            require(self.due.iter().all(|(due, _)| *due != Some(surface)), NO_FRAME)?;
            self.due.push_back((Some(surface), pts));
        }
        Ok(())
    }

    /// The time of the frame on a surface, unless it leads an open start, as FFmpeg drops those.
    pub fn display(&mut self, surface: usize) -> Result<Option<i64>, Failure> {
        let place = self.due.iter().position(|(due, _)| due.is_none_or(|due| due == surface));
        let Some((_, pts)) = place.and_then(|place| self.due.remove(place)) else {
            return Err(Failure::unsupported("a packet gave several frames"));
        };
        self.open_start.take_if(|first| *first == surface);
        Ok(self.open_start.is_none().then_some(pts))
    }

    pub fn close(&self) -> Result<(), Failure> {
        require(self.due.is_empty(), NO_FRAME)
    }
}

const NO_FRAME: &str = "a packet gave no frame";

/// These may be damage or a rare feature, which FFmpeg can tell apart.
fn require(holds: bool, otherwise: &str) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(Failure::unsupported(otherwise)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Feeds a packet with this type of slice, which the parser decodes onto `surface`, or skips.
    fn feed(
        account: &mut Account,
        kind: u8,
        pts: i64,
        surface: Option<usize>,
    ) -> Result<(), Failure> {
        account.begin_packet(Some(kind), pts);
        surface.map_or(Ok(()), |surface| account.decode(surface, pts == 10))?;
        account.end_packet()
    }

    #[test]
    fn frames_keep_their_times_and_those_before_an_open_start_are_dropped() {
        for (kind, leading) in [(5, Some(9)), (1, None)] {
            let mut account = Account::new(Codec::H264);
            for (surface, (kind, pts)) in [(kind, 10), (1, 9), (1, 11)].into_iter().enumerate() {
                feed(&mut account, kind, pts, Some(surface)).unwrap();
            }
            assert!(account.close().is_err());
            let times = [1, 0, 2].map(|surface| account.display(surface).unwrap());
            assert_eq!(times, [leading, Some(10), Some(11)]);
            account.close().unwrap();
        }
    }

    #[test]
    fn only_the_first_key_frames_leading_pictures_are_dropped() {
        let mut account = Account::new(Codec::Hevc);
        assert!(feed(&mut account, 1, 5, Some(0)).is_err());
        feed(&mut account, 21, 10, Some(0)).unwrap();
        assert!(account.drops(Some(8)) && !account.drops(Some(1)));
        feed(&mut account, 21, 10, Some(1)).unwrap();
        assert!(!account.drops(Some(8)));
        assert!(feed(&mut account, 1, 11, None).is_err());
    }

    #[test]
    fn without_reordering_each_packet_shows_one_frame() {
        let mut account = Account::new(Codec::Vp9);
        feed(&mut account, 0, 10, Some(3)).unwrap();
        feed(&mut account, 0, 11, None).unwrap();
        assert_eq!([3, 3].map(|surface| account.display(surface).unwrap()), [Some(10), Some(11)]);
        assert!(account.display(3).is_err());
    }
}
