//! How the videos of a long comparison are read: by which decoders, and in how many ranges at once.
//!
//! One decoder uses one of a GPU's engines, so a file is cut into ranges that are scored side by
//! side. None of this changes a score.

use std::ops::Range;
use std::sync::Arc;
use std::thread;

use super::context::Context;
use super::hardware::{Decoder, Setup};
use super::supply::Supply;
use crate::input::{Clip, Index, Reading};

/// In pixels.
const LONG: f64 = 1e9;
/// So many frames repay starting a decoder again, to have luma alone.
const RESTART: u64 = 1000;
/// A range that starts later than this is worth an index.
pub(super) const FAR: u64 = 250;
/// The fewest pixels and frames in a range, and the most frames. Each reads about 40 frames more
/// than it scores, and the last to finish leaves decoders idle.
const LEAST_PIXELS: f64 = 6e8;
const RANGE_FRAMES: Range<u64> = 300..8000;
/// How far after a key frame a range starts, so that its run-up starts at that key frame.
const RUN_UP: u64 = 24;
/// The cores that keep one more range busy on the CPU, and the most ranges at once.
const CORES_A_RANGE: usize = 8;
const MAX_LANES: usize = 12;
/// The cores that a comparison on a GPU needs for itself.
const RESERVED_CORES: usize = 4;

pub(super) struct Route {
    /// How each video is read, the reference first. `None` keeps the reader that opened it.
    pub readings: Vec<Option<Reading>>,
    pub ranges: Vec<Range<u64>>,
    /// How many of them are scored at once.
    pub lanes: usize,
}

impl Route {
    /// Whether it relies on what an index claims, or on ranges that must agree where they meet.
    pub fn takes_shortcuts(&self) -> bool {
        self.ranges.len() > 1
            || self.readings.iter().flatten().any(|reading| reading.index.is_some())
    }
}

/// What is known of the job when its route is chosen.
pub(super) struct Survey<'a> {
    context: &'a Context,
    videos: &'a [Arc<Supply>],
    frames: Range<u64>,
    expected: Option<u64>,
    is_long: bool,
    pub indices: Vec<Option<Arc<Index>>>,
}

pub(super) fn pixels(clip: &Clip) -> f64 {
    (clip.facts.format.width() * clip.facts.format.height()) as f64
}

fn starts_far(video: &Supply, frames: &Range<u64>) -> bool {
    frames.start + video.clip.skip > FAR
}

/// Whether that many frames of the reference repay the start of further decoders.
pub(super) fn is_long(reference: &Clip, frames: Option<u64>) -> bool {
    frames.is_some_and(|count| count as f64 * pixels(reference) >= LONG)
}

/// About the seconds that a busy core takes to decode a frame and send it to us.
pub(super) fn decoding_cost(clip: &Clip) -> f64 {
    let Some(codec) = clip.facts.codec.as_deref() else { return 0.0 };
    let bytes = pixels(clip) * clip.facts.format.sample_bytes() as f64;
    bytes * if codec == "h264" { 5e-9 } else { 7e-9 } + 16e-9 * clip.bits_a_frame().unwrap_or(0.0)
}

/// The same for one of a GPU's engines.
fn engine_cost(clip: &Clip) -> f64 {
    pixels(clip) * if clip.facts.codec.as_deref() == Some("h264") { 0.8e-9 } else { 0.4e-9 }
}

impl<'a> Survey<'a> {
    /// Lists the packets of the encoded files, if that may pay. `expected` frames are to be scored,
    /// by several machines if it `is_shared`.
    pub fn new(
        context: &'a Context,
        videos: &'a [Arc<Supply>],
        frames: Range<u64>,
        expected: Option<u64>,
        is_shared: bool,
    ) -> Self {
        let hardware = context.hardware;
        let is_long = is_long(&videos[0].clip, expected);
        let could_split =
            context.frames_before_gpu == Some(0) || hardware.threads >= 2 * CORES_A_RANGE;
        let is_asked =
            hardware.ranges.is_some_and(|count| count > 1) || hardware.decoder == Decoder::Nvdec;
        // A seek that proves wrong is answered by reading again, which a pipe does not allow.
        let can_retry = videos.iter().all(|video| video.clip.can_reopen());
        let wants = |video: &Supply| {
            // A master of over a bit a pixel takes about as long to list as to decode.
            let is_light = video.clip.bits_a_frame().is_some_and(|bits| bits < pixels(&video.clip));
            can_retry
                && (is_asked
                    || starts_far(video, &frames)
                    || is_long && (is_shared || could_split && is_light))
        };
        let list_all = || {
            thread::scope(|scope| {
                let list = |video: &'a Arc<Supply>| {
                    thread::Builder::new()
                        .spawn_scoped(scope, || video.clip.index().map(Arc::new))
                        .ok()
                };
                let listing: Vec<_> =
                    videos.iter().map(|video| wants(video).then(|| list(video))?).collect();
                listing.into_iter().map(|thread| thread?.join().ok()?).collect()
            })
        };
        let indices = if context.indices.is_empty() { list_all() } else { context.indices.clone() };
        Self { context, videos, frames, expected, is_long, indices }
    }

    /// Every frame in turn, as a decoder that starts at the top gives it.
    pub fn plain_route(&self) -> Route {
        let readings = self.videos.iter().map(|_| Some(Reading::default())).collect();
        Route { readings, ranges: vec![self.frames.clone()], lanes: 1 }
    }

    pub fn route(&self, setup: &Setup) -> Route {
        let hardware = self.context.hardware;
        let engines = self.assign_engines(setup);
        let sessions: f64 = (self.videos.iter().zip(&engines).filter(|(_, engines)| **engines > 0))
            .map(|(video, _)| pixels(&video.clip) / pixels(&self.videos[0].clip))
            .sum();
        let lanes = match engines.iter().max() {
            // An engine idles while its session fetches a frame, so there are a few more sessions.
            Some(&engines @ 1..) => (1.1 * engines as f64 / sessions.max(1.0)).ceil() as usize,
            _ if setup.has_gpu() => hardware.threads / 4,
            _ if self.indices.iter().all(Option::is_none) => 1,
            _ => hardware.threads / CORES_A_RANGE,
        };
        let lanes = hardware.ranges.unwrap_or(lanes.min(MAX_LANES));
        let ranges = if lanes > 1 { self.cut(lanes, 1) } else { vec![self.frames.clone()] };
        let lanes = lanes.clamp(1, ranges.len());
        // Each further thread makes a decoder dearer. Beside a GPU there are cores to spare.
        let threads = if setup.has_gpu() { 2 * hardware.threads } else { hardware.threads };
        let threads = (lanes > 1).then(|| (threads / lanes).clamp(1, 16));
        let repays_restart = self.is_long && self.expected.is_some_and(|count| count >= RESTART);
        let reading = |((video, index), engines): ((&Arc<Supply>, &Option<Arc<Index>>), usize)| {
            let seeks = index.is_some() && starts_far(video, &self.frames);
            let is_better = lanes > 1
                || engines > 0
                || seeks
                || repays_restart && video.clip.facts.codec.is_some();
            let reading = setup.reading(index.clone(), threads, engines > 0);
            (is_better && video.clip.can_reopen()).then_some(reading)
        };
        let readings = self.videos.iter().zip(&self.indices).zip(engines).map(reading).collect();
        Route { readings, ranges, lanes }
    }

    /// For each video, the GPU's engines that decode it. With none, FFmpeg does: the cores take
    /// videos off the engines for as long as that clearly shortens the wait for a frame of each.
    fn assign_engines(&self, setup: &Setup) -> Vec<usize> {
        let hardware = self.context.hardware;
        let is_wanted =
            hardware.decoder == Decoder::Nvdec || hardware.decoder == Decoder::Auto && self.is_long;
        let count = |(video, index): (&Arc<Supply>, &Option<_>)| {
            if is_wanted && index.is_some() { setup.engines(&video.clip) } else { 0 }
        };
        let mut engines: Vec<_> = self.videos.iter().zip(&self.indices).map(count).collect();
        if hardware.decoder != Decoder::Auto {
            return engines;
        }
        let cores = hardware.threads.saturating_sub(RESERVED_CORES).max(1) as f64;
        let wait = |engines: &[usize]| {
            let (mut on_engines, mut on_cores) = (0.0, 0.0);
            for (video, &count) in self.videos.iter().zip(engines) {
                match count {
                    0 => on_cores += decoding_cost(&video.clip) / cores,
                    _ => on_engines += engine_cost(&video.clip) / count as f64,
                }
            }
            f64::max(on_engines, on_cores)
        };
        loop {
            let moved = (0..engines.len())
                .map(|video| [&engines[..video], &[0], &engines[video + 1..]].concat());
            match moved.min_by(|a, b| wait(a).total_cmp(&wait(b))) {
                Some(moved) if wait(&moved) < 0.8 * wait(&engines) => engines = moved,
                _ => return engines,
            }
        }
    }

    /// Ranges for `lanes`, or a single one if the videos cannot be entered anywhere alike. They
    /// are `times` as long as usual.
    pub fn cut(&self, lanes: usize, times: u64) -> Vec<Range<u64>> {
        let Range { start, end } = self.frames;
        let Some((length, step)) = self.common_length() else {
            return vec![self.frames.clone()];
        };
        let count = length.min(end).saturating_sub(start);
        let least = RANGE_FRAMES.start.max((LEAST_PIXELS / pixels(&self.videos[0].clip)) as u64);
        let most = if self.context.hardware.ranges.is_some() {
            count / RUN_UP
        } else {
            count / least / times
        };
        let rounds = count.div_ceil(RANGE_FRAMES.end * times * lanes as u64);
        let pieces = (rounds * lanes as u64).min(most).max(1);

        // The dearest video to decode wastes no frames between a key frame and its range.
        let dearest = (self.videos.iter().zip(&self.indices).enumerate())
            .filter_map(|(place, (video, index))| Some((place, video, index.as_ref()?)))
            .max_by(|a, b| decoding_cost(&a.1.clip).total_cmp(&decoding_cost(&b.1.clip)));
        let entries: Vec<_> = dearest.map_or(Vec::new(), |(place, video, index)| {
            let step = if place == 0 { step } else { 1 };
            index
                .keys()
                .filter_map(|key| Some(key.checked_sub(video.clip.skip)?.div_ceil(step) + RUN_UP))
                .collect()
        });
        let snap = |even: u64| match dearest {
            Some(_) => entries.iter().copied().min_by_key(|entry| entry.abs_diff(even)),
            None => Some(even),
        };
        let cuts = (1..pieces).filter_map(|piece| snap(start + count * piece / pieces));
        let inner = cuts.filter(|&cut| cut > start && cut + RUN_UP / 2 < start + count);
        let mut edges: Vec<_> = [start].into_iter().chain(inner).chain([end]).collect();
        edges.dedup();
        edges.windows(2).map(|edges| edges[0]..edges[1]).collect()
    }

    /// How many frames every encode has a partner for, and the reference's frames to one of theirs.
    fn common_length(&self) -> Option<(u64, u64)> {
        let lengths = self.videos.iter().zip(&self.indices).map(|(video, index)| {
            let stored = video.clip.facts.frames.filter(|_| video.clip.can_seek());
            let frames = index.as_ref().map(|index| index.frames()).or(stored)?;
            Some(frames.saturating_sub(video.clip.skip).min(video.limit))
        });
        let lengths =
            lengths.collect::<Option<Vec<_>>>().filter(|_| !self.context.job.writes_files())?;
        let step = |encode: usize| {
            let rates = self.videos[0].clip.facts.rate.zip(self.videos[encode].clip.facts.rate);
            let is_timed = self.context.aligns && lengths[0] != lengths[encode];
            let ratio = rates.filter(|_| is_timed).map_or(1.0, |(theirs, ours)| theirs / ours);
            ((ratio - ratio.round()).abs() < 1e-4 && ratio > 0.5).then_some(ratio.round() as u64)
        };
        let common = step(1)
            .filter(|&common| (2..lengths.len()).all(|encode| step(encode) == Some(common)))?;
        Some((
            lengths[1..].iter().fold(lengths[0] / common, |least, &length| least.min(length)),
            common,
        ))
    }
}
