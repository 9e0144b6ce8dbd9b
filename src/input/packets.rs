//! How many bits an encoded video spends, from the sizes of its packets.

use std::io::{BufRead, BufReader};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Clip;
use super::ffmpeg::Location;
use super::index::MAX_REORDER;

/// The arguments that make `ffprobe` write a line for each [`Packet`].
const ARGUMENTS: [&str; 4] =
    ["-of", "compact", "-show_entries", "packet=pts_time,dts_time,duration_time,size,flags"];

/// In microseconds. FFmpeg takes a longer step in a transport stream for a new clock.
const MAX_TRANSPORT_STEP: i64 = 10_000_000;

/// The sums over the packets of some frames. Those of consecutive ranges add up exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Packets {
    pub count: u64,
    pub bytes: u64,
    pub microseconds: u64,
}

impl Packets {
    pub fn plus(self, next: Self) -> Self {
        Self {
            count: self.count.saturating_add(next.count),
            bytes: self.bytes.saturating_add(next.bytes),
            microseconds: self.microseconds.saturating_add(next.microseconds),
        }
    }

    /// How long they last. Containers round timestamps, Matroska to a millisecond, so the stated
    /// frame `rate` has the last word where the timestamps bear it out.
    pub fn seconds(self, rate: Option<f64>) -> f64 {
        let (timed, count) = (self.microseconds as f64 / 1e6, self.count as f64);
        rate.filter(|rate| (timed * rate - count).abs() < 0.6).map_or(timed, |rate| count / rate)
    }
}

/// Times are in microseconds.
struct Packet {
    shown: Option<i64>,
    decoded: Option<i64>,
    duration: Option<i64>,
    bytes: u64,
}

impl Packet {
    /// `None` for any other line, and for a packet that an edit list hides.
    fn parse(line: &str) -> Option<Self> {
        let fields = line.strip_prefix("packet|")?.split('|').filter_map(|f| f.split_once('='));
        let field = |name| fields.clone().find(|&(key, _)| key == name).map(|(_, value)| value);
        let time = |name| Some((field(name)?.parse::<f64>().ok()? * 1e6).round() as i64);
        (!field("flags")?.contains('D')).then_some(Self {
            shown: time("pts_time"),
            decoded: time("dts_time"),
            duration: time("duration_time"),
            bytes: field("size")?.parse().ok()?,
        })
    }
}

/// A video's packets, in the order in which they are stored.
pub(crate) struct PacketList {
    packets: Vec<Packet>,
    /// The duration of a packet that states none.
    period: i64,
    longest_step: i64,
}

impl Clip {
    /// Lists the packets of at least the first `frames`, for as long as that `is_wanted`. There is
    /// no list of uncompressed video, of images or of a pipe.
    pub fn packets(&self, frames: u64, is_wanted: impl Fn() -> bool) -> Option<PacketList> {
        let decoding = self.decoding().filter(|decoding| {
            matches!(decoding.location, Location::File(_) | Location::Playlist(..))
                && self.facts.codec.as_deref() != Some("rawvideo")
                && !self.facts.is_images()
        })?;
        let (mut child, output) = decoding.start_listing(&ARGUMENTS).ok()?;
        let (mut lines, mut packets) = (BufReader::new(output).lines(), Vec::new());
        while (packets.len() as u64) < frames.saturating_add(MAX_REORDER as u64) {
            let Some(line) = lines.next() else {
                child.finish().ok()?;
                break;
            };
            packets.extend(Packet::parse(&line.ok().filter(|_| is_wanted())?));
        }
        Some(PacketList {
            packets,
            period: self.facts.rate.map_or(0, |rate| (1e6 / rate).round() as i64),
            longest_step: decoding.transport.map_or(i64::MAX, |_| MAX_TRANSPORT_STEP),
        })
    }
}

impl PacketList {
    /// The sums over a range of frames, which may reach beyond the last.
    pub fn sum(&self, frames: Range<u64>) -> Packets {
        let mut timed: Vec<_> = self.times().into_iter().zip(&self.packets).collect();
        timed.sort_by_key(|&(time, _)| time);
        let end_of = |&(time, packet): &(i64, &Packet)| time.saturating_add(self.duration(packet));
        let end = timed.last().map_or(0, end_of);
        let [first, last] =
            [frames.start, frames.end].map(|at| at.min(timed.len() as u64) as usize);
        let [from, to] = [first, last].map(|at| timed.get(at).map_or(end, |&(time, _)| time));
        let within = timed.get(first..last).unwrap_or_default();
        Packets {
            count: within.len() as u64,
            bytes: within.iter().map(|(_, packet)| packet.bytes).sum(),
            microseconds: to.abs_diff(from),
        }
    }

    fn duration(&self, packet: &Packet) -> i64 {
        packet.duration.filter(|&duration| duration > 0).unwrap_or(self.period)
    }

    /// When each is shown. A bare stream has no timestamps, and joined ones may each have a clock
    /// of their own: there, each packet follows the one before.
    fn times(&self) -> Vec<i64> {
        let is_one_clock = (self.packets.iter().filter_map(|packet| packet.decoded))
            .is_sorted_by(|&a, &b| (0..=self.longest_step).contains(&b.saturating_sub(a)));
        let all = |time: fn(&Packet) -> Option<i64>| self.packets.iter().map(time).collect();
        let stamps: Option<Vec<_>> = Option::or(all(|p| p.shown), all(|p| p.decoded));
        stamps.filter(|_| is_one_clock).unwrap_or_else(|| {
            let follow = |clock: &mut i64, packet| {
                Some(std::mem::replace(clock, clock.saturating_add(self.duration(packet))))
            };
            self.packets.iter().scan(0, follow).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From each packet's presentation time, decoding time, size and flags.
    fn list(packets: &[(&str, &str, u32, &str)]) -> PacketList {
        let packets = packets.iter().filter_map(|(pts, dts, size, flags)| {
            let times = format!("pts_time={pts}|dts_time={dts}|duration_time=N/A");
            Packet::parse(&format!("packet|{times}|size={size}|flags={flags}"))
        });
        PacketList { packets: packets.collect(), period: 100_000, longest_step: i64::MAX }
    }

    #[test]
    fn ranges_go_by_the_order_of_showing_and_add_up() {
        let list = list(&[
            ("-0.1", "-0.2", 999, "KD"),
            ("0", "-0.1", 1, "K_"),
            ("0.5", "0", 100, "__"),
            ("0.1", "0.1", 10, "__"),
        ]);
        assert_eq!(list.sum(0..2), Packets { count: 2, bytes: 11, microseconds: 500_000 });
        assert_eq!(list.sum(0..2).plus(list.sum(2..9)), list.sum(0..u64::MAX));
        assert_eq!(list.sum(0..3).seconds(Some(10.0)), 0.6);
    }

    #[test]
    fn a_clock_that_is_absent_or_starts_again_gives_way_to_durations() {
        for times in [["N/A"; 4], ["5", "5.1", "5", "5.1"]] {
            let whole = list(&times.map(|time| (time, time, 1, "K_"))).sum(0..4);
            assert_eq!(whole, Packets { count: 4, bytes: 4, microseconds: 400_000 });
        }
    }
}
