//! A comparison whose videos are open, and whose plans are made.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::coding::{Coding, Tally};
use super::context::Context;
use super::error::{ComparisonError, Result};
use super::feed::Feed;
use super::footage::Footage;
use super::hardware::HeadStart;
use super::notes::Note;
use super::outcome::{Outcome, Rung, Version};
use super::plan::Plan;
use super::route::{decoding_cost, is_long};
use super::seam::Digest;
use super::stint::Stint;
use super::supply::Supply;
use crate::memory::lock;

/// A [`Comparison`](crate::Comparison) that is ready to run, from its `plan`.
pub struct Planned {
    pub(super) context: Context,
    /// The reference first.
    pub(super) feeds: Vec<Feed>,
    pub(super) frames: Range<u64>,
    /// All that decides the scores, in words, for each encode.
    pub(super) settings: Vec<Vec<String>>,
    /// The name of each one's ladder.
    pub(super) ladders: Vec<Option<String>>,
    pub(super) head_start: HeadStart,
}

impl Planned {
    /// The plan of each encode.
    pub fn plans(&self) -> &[Plan] {
        &self.context.plans
    }

    /// Scores the encodes, and gives an outcome for each.
    pub fn run(mut self) -> Result<Vec<Outcome>, ComparisonError> {
        let (videos, longest) = self.estimate(1);
        self.score(&videos, longest)
    }

    /// Takes what [`estimate`](Self::estimate) gives.
    pub(super) fn score(
        self,
        videos: &[Arc<Supply>],
        longest: Option<u64>,
    ) -> Result<Vec<Outcome>> {
        let Self { context, feeds, frames, settings, ladders, head_start: _driver } = self;
        // A split that has listed the videos has counted their packets too.
        let tally = |encode| context.indices.is_empty().then(|| Tally::start(encode, frames.end));
        let tallies: Vec<_> = videos[1..].iter().map(tally).collect();
        let stints = context.score(feeds, frames, longest)?;
        let outcomes =
            stints.into_iter().zip(tallies).enumerate().map(|(place, (stint, tally))| {
                let pair = [&*videos[0], &videos[1 + place]];
                let packets = tally.map_or(Ok(None), |tally| tally.finish(stint.extent))?;
                let coding = Coding::new(pair.map(|video| &video.clip.facts), packets);
                let rung = Rung { ladder: ladders[place].clone(), place };
                outcome(&context, pair, settings[place].clone(), rung, coding, stint)
            });
        outcomes.collect()
    }

    /// Weighs the work. Gives the videos, and about how many frames the longest encode has to score.
    /// One start of the GPU would serve `count` comparisons like it.
    pub(super) fn estimate(&mut self, count: u64) -> (Vec<Arc<Supply>>, Option<u64>) {
        let videos: Vec<_> = self.feeds.iter().map(|feed| Arc::clone(&feed.supply)).collect();
        let expected: Vec<_> =
            self.feeds[1..].iter().map(|feed| self.expected_frames(feed)).collect();
        let longest = expected.iter().try_fold(0, |most, &frames| Some(frames?.max(most)));
        let Context { job, hardware, plans, .. } = &self.context;
        let pixels = plans.iter().map(|plan| job.pixels(plan)).sum();
        let decoding = videos
            .iter()
            .filter(|video| video.clip.suits_nvdec() && is_long(&videos[0].clip, longest))
            .map(|video| decoding_cost(&video.clip));
        let frames = longest.map(|frames| frames.saturating_mul(count));
        self.context.frames_before_gpu =
            hardware.frames_before_gpu(job, pixels, decoding.sum(), frames);
        self.context.expected_pairs = expected.into_iter().sum();
        (videos, longest)
    }

    /// About how many frames of an encode will be scored.
    fn expected_frames(&self, encode: &Feed) -> Option<u64> {
        let frames = encode.expected_frames().or(self.feeds[0].expected_frames());
        let asked =
            Some(self.frames.end.min(encode.supply.limit)).filter(|&end| end < u32::MAX.into());
        Some(frames.into_iter().chain(asked).min()?.saturating_sub(self.frames.start))
    }
}

fn outcome(
    context: &Context,
    videos: [&Supply; 2],
    settings: Vec<String>,
    rung: Rung,
    coding: Coding,
    Stint { extent, pairing, scores, backend, clock, kept }: Stint,
) -> Result<Outcome> {
    let (job, plan) = (&context.job, &context.plans[rung.place]);
    let [reference, encode] = videos.map(|video| &video.clip.facts);
    let mut notes =
        [&job.notes[..], &plan.notes, &job.misfits(plan.format(), encode.rate)].concat();
    for Supply { clip, warnings, .. } in videos {
        let said = |warning| Note::warning(format!("{}: ffmpeg says: {warning}", clip.facts.name));
        notes.extend(lock(warnings).iter().map(said));
    }
    let rows = job.rows(plan, &scores);
    Ok(Outcome {
        version: Version::V2,
        reference: reference.name.clone(),
        encode: encode.name.clone(),
        settings,
        extent,
        backend,
        rows: rows.map_err(ComparisonError::of(format!("cannot score {}", encode.name)))?,
        scores,
        plan: Some(plan.clone()),
        pairing,
        drift: reference.rate.zip(encode.rate).map_or(0.0, |(theirs, ours)| theirs / ours - 1.0),
        digests: videos.map(|video| Digest::of(&video.clip)),
        notes,
        rung,
        coding,
        clock,
        footage: Some(Footage::new(context, videos, plan, kept)),
    }
    .settled())
}

impl fmt::Debug for Planned {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Planned").field("plans", &self.plans()).finish_non_exhaustive()
    }
}
