//! Scores one range of frames: the reference is read once, for every encode.

use std::ops::Range;
use std::sync::Arc;

use super::align::{InOrder, Judge, Pairer, Progress, Proposal, REACH, Side};
use super::context::Context;
use super::error::{ComparisonError, Result, refuse};
use super::feed::Feed;
use super::hardware::Setup;
use super::keeper::Keeper;
use super::outcome::Extent;
use super::pairing::Surplus;
use super::plan::Plan;
use super::scorers::Scorers;
use super::seam::Seams;
use super::stint::Stint;
use super::track::{Track, with_neighbours};
use crate::Conversion;

/// How many frames before a range the pairing is taken up, in one attempt after another.
const RUN_UPS: [u64; 5] = [8, 64, 400, 2048, 16384];
/// How many frames of a piped reference are kept after their use, for a scene that plays twice.
const HISTORY: u64 = 16;

pub(super) struct Run<'a> {
    context: &'a Context,
    scored: Range<u64>,
    reference: Feed,
    tracks: Vec<Track<'a>>,
    scorers: Scorers<'a>,
}

impl<'a> Run<'a> {
    /// Scores `scored`. `feeds` has the reference first.
    ///
    /// How frames are paired depends on all that came before. So the run starts a little early, and
    /// counts only if the pictures there put the pairing beyond doubt. If not, it starts earlier.
    /// If it `is_checked` against the run before it, pictures that say nothing will do.
    pub fn score(
        context: &'a Context,
        setup: &Setup,
        mut feeds: Vec<Feed>,
        scored: Range<u64>,
        is_checked: bool,
    ) -> Result<Vec<Stint>> {
        let first = with_neighbours(&scored).start;
        let can_seek = feeds.iter().all(|feed| feed.supply.can_seek());
        let run_ups = RUN_UPS.into_iter().filter(|&run_up| can_seek && run_up < first);
        for run_up in run_ups.chain([first]) {
            let mut run = Self::start(context, setup, feeds, scored.clone(), run_up)?;
            // Where nothing has moved for so long, there is nothing to go by further back either.
            if run.advance(is_checked || run_up == RUN_UPS[RUN_UPS.len() - 1])? {
                return run.finish();
            }
            context.watch.retreat(run.tracks.iter().map(|track| track.submitted).sum());
            feeds =
                [run.reference].into_iter().chain(run.tracks.into_iter().map(|t| t.feed)).collect();
        }
        unreachable!("a run from frame 0 has its footing")
    }

    fn start(
        context: &'a Context,
        setup: &Setup,
        mut feeds: Vec<Feed>,
        scored: Range<u64>,
        run_up: u64,
    ) -> Result<Self> {
        let Context { job, plans, hardware, .. } = context;
        let (mut reference, first) = (feeds.remove(0), with_neighbours(&scored).start);
        let encodes = feeds.iter().map(|feed| feed.facts().name.clone()).zip(plans);
        let frames = scored.start as u32..=(scored.end - 1) as u32;
        let scorers = Scorers::new(job, setup.clone(), hardware.isa, frames, encodes)?;
        let is_part = scored != (0..u32::MAX.into());
        let has_pipe = !reference.can_reopen() || feeds.iter().any(|feed| !feed.can_reopen());
        let keeps = has_pipe && !context.picks.is_empty();
        let order = |feed: &Feed, encodes: Range<usize>, conversion: fn(&Plan) -> Conversion| {
            feed.supply.change_orders(|orders| {
                let viewed = plans[encodes.clone()].iter().filter(|_| context.aligns || is_part);
                orders.glances = viewed.map(conversion).collect();
                orders.chroma =
                    keeps || encodes.into_iter().any(|encode| scorers.reads_chroma(encode));
                orders.pool = Arc::clone(&setup.pool);
            });
        };

        let mut tracks = Vec::new();
        for (encode, (mut feed, plan)) in feeds.into_iter().zip(plans).enumerate() {
            let (proposal, margin) = (propose([&reference, &feed]), run_up.min(REACH as u64));
            let pairer: Box<dyn Pairer> = match context.aligns {
                true => Box::new(Judge::from_frame(proposal, first - run_up, margin)),
                false => Box::new(InOrder::from_frame(first)),
            };
            order(&feed, encode..encode + 1, Plan::encode);
            feed.start_at(pairer.awaits(Side::Encode).unwrap_or(0))?;
            let glances = context.aligns.then_some(hardware.isa);
            let mut track = Track::new(plan, feed, pairer, glances, scored.clone());
            track.seams = is_part.then(|| Seams::new([scored.start, scored.end], hardware.isa));
            if keeps && !(reference.can_reopen() && track.feed.can_reopen()) {
                let videos = [reference.facts(), track.feed.facts()];
                track.keeper = Some(Keeper::new(&context.picks, videos, job.subsample)?);
            }
            tracks.push(track);
        }
        order(&reference, 0..plans.len(), Plan::reference);
        let first = tracks.iter().filter_map(|track| track.pairer().awaits(Side::Reference)).min();
        reference.start_at(first.unwrap_or(0))?;
        Ok(Self { context, scored, reference, tracks, scorers })
    }

    fn feeds(&self) -> impl Iterator<Item = &Feed> {
        [&self.reference].into_iter().chain(self.tracks.iter().map(|track| &track.feed))
    }

    /// Reads and scores to the end. Returns `false` if it started too late to be sure of the pairs.
    fn advance(&mut self, trusts_silence: bool) -> Result<bool> {
        let mut change_at = self.context.frames_before_gpu.filter(|&frames| frames > 0);
        loop {
            self.context.watch.check()?;
            self.catch_up()?;
            if self
                .tracks
                .iter()
                .any(|t| t.is_adrift() && (!trusts_silence || t.pairer().has_strayed()))
            {
                return Ok(false);
            }
            self.release();
            if self.submit_next()? || self.make_room()? {
                if change_at
                    .take_if(|&mut at| self.tracks.iter().any(|t| t.submitted >= at))
                    .is_some()
                {
                    self.move_to_gpu()?;
                }
            } else if !self.read()? {
                return Ok(true);
            }
        }
    }

    fn catch_up(&mut self) -> Result<()> {
        for (encode, track) in self.tracks.iter_mut().enumerate() {
            if !track.catch_up(&mut self.reference)? {
                self.context.watch.retreat(std::mem::take(&mut track.submitted));
                self.scorers.restart(encode)?;
            }
        }
        Ok(())
    }

    /// Reads a frame of each encode that needs one, or else of the reference.
    fn read(&mut self) -> Result<bool> {
        let needed = |side| self.tracks.iter().any(|track| track.needs() == Some(side));
        match (needed(Side::Encode), needed(Side::Reference)) {
            (true, _) => {
                let mut hungry =
                    self.tracks.iter_mut().filter(|track| track.needs() == Some(Side::Encode));
                hungry.try_for_each(|track| track.feed.pull().map(drop))?;
            }
            (false, true) => drop(self.reference.pull()?),
            (false, false) => return Ok(false),
        }
        Ok(true)
    }

    fn release(&mut self) {
        let pins = self.tracks.iter().filter_map(|track| Some(track.pins()?[0]));
        let history = if self.reference.can_reopen() { 0 } else { HISTORY };
        self.reference.release_before(pins.min().unwrap_or(u64::MAX).saturating_sub(history));
        for track in &mut self.tracks {
            let unseen = track.pairer().awaits(Side::Encode).unwrap_or(u64::MAX);
            track.feed.release_before(track.pins().map_or(unseen, |pins| pins[1]));
        }
    }

    /// Scores the earliest reference frame that has decided pairs, unless another encode may join.
    fn submit_next(&mut self) -> Result<bool> {
        let earliest = |pair: fn(&Track<'a>) -> Option<[u64; 2]>| {
            self.tracks.iter().filter_map(pair).map(|[_, shown]| shown).min()
        };
        match (earliest(Track::decided), earliest(Track::expected)) {
            (Some(shown), waiting) if waiting.is_none_or(|waiting| waiting > shown) => {
                self.submit(shown, Track::decided)
            }
            _ => Ok(false),
        }
    }

    /// If a video keeps too many frames, scores its oldest now, or else lets it go.
    fn make_room(&mut self) -> Result<bool> {
        let Some((place, feed)) = self.feeds().enumerate().find(|(_, feed)| feed.is_crowded())
        else {
            return Ok(false);
        };
        let (oldest, is_pipe) = (feed.kept().start, !feed.can_reopen());
        let ready = |track: &Track| track.decided().or(track.guess(is_pipe));
        let is_holding = |(encode, track): &(usize, &Track)| match track.pins() {
            Some([pin, _]) if place == 0 => pin <= oldest,
            Some([_, pin]) => place == encode + 1 && pin <= oldest,
            None => false,
        };
        let holders = self.tracks.iter().enumerate().filter(is_holding);
        let shown = holders.filter_map(|(_, track)| ready(track)).map(|[_, shown]| shown).min();
        if !shown.map_or(Ok(false), |shown| self.submit(shown, ready))? {
            let feed =
                if place == 0 { &mut self.reference } else { &mut self.tracks[place - 1].feed };
            feed.release_before(oldest + 1);
        }
        Ok(true)
    }

    /// Scores a reference frame with each encode whose `next` pair has it. Returns whether any did.
    fn submit(
        &mut self,
        shown: u64,
        next: impl Fn(&Track<'a>) -> Option<[u64; 2]>,
    ) -> Result<bool> {
        let (mut reference, mut frames, mut count) = (None, Vec::new(), 0);
        for (encode, track) in self.tracks.iter_mut().enumerate() {
            let Some(pair @ [frame, _]) = next(track).filter(|pair| pair[1] == shown) else {
                continue;
            };
            if reference.is_none() {
                reference = self.reference.fetch(shown, &mut track.trails[0])?;
            }
            let own = track.feed.fetch(frame, &mut track.trails[1])?;
            let (Some(reference), Some(mut own)) = (&mut reference, own) else { continue };
            if let Some(seams) = &mut track.seams {
                seams.submit(pair, [reference, &mut own], track.plan);
            }
            track.mark_submitted(pair);
            count += u64::from(self.scored.contains(&frame));
            let Ok(frame) = frame.try_into() else { refuse!("the limit is {} frames", u32::MAX) };
            track.witness(frame, [reference, &own]);
            frames.push((encode, frame, own));
        }
        let Some(reference) = reference.filter(|_| !frames.is_empty()) else { return Ok(false) };
        self.scorers.push(&reference, &frames)?;
        for (encode, track) in self.tracks.iter_mut().enumerate() {
            if let Some(keeper) = track.keeper.as_mut().filter(|keeper| keeper.is_crowded()) {
                let scores = self.scorers.scores_so_far(encode)?;
                keeper.thin_out(
                    &self.context.job.rows(track.plan, scores[0]).unwrap_or_default(),
                    &scores,
                );
            }
        }
        self.context.watch.advance(count, self.context.expected_pairs);
        Ok(true)
    }

    fn move_to_gpu(&mut self) -> Result<()> {
        if let Some(gpu) = self.context.gpu()? {
            self.feeds().for_each(|feed| {
                feed.supply.change_orders(|orders| orders.pool = Arc::clone(&gpu.pool))
            });
            self.scorers.move_to(gpu)?;
        }
        Ok(())
    }

    fn finish(self) -> Result<Vec<Stint>> {
        let Self { scored, mut reference, mut tracks, scorers, .. } = self;
        let mut extents = Vec::new();
        for track in &mut tracks {
            extents.push(extent(track, &reference, &scored)?);
            track.feed.close()?;
        }
        reference.close()?;
        let backend = scorers.description.clone();
        let stint = |((track, extent), scores): ((Track, _), _)| Stint {
            extent,
            pairing: track.pairing,
            scores,
            backend: backend.clone(),
            clock: track.clock,
            kept: track.keeper.map(|keeper| keeper.kept).unwrap_or_default(),
        };
        Ok(tracks.into_iter().zip(extents).zip(scorers.finish()?).map(stint).collect())
    }
}

/// Frames are counted if both videos have as many, since then a rate that differs is a wrong tag.
fn propose(feeds: [&Feed; 2]) -> Proposal {
    let counts = feeds.map(Feed::expected_frames);
    let is_equal = counts[0].zip(counts[1]).is_some_and(|(theirs, ours)| theirs == ours);
    Proposal { rates: feeds.map(|feed| feed.facts().rate), counts: is_equal }
}

fn extent(track: &mut Track, reference: &Feed, scored: &Range<u64>) -> Result<Extent> {
    let paired = track.route.frames();
    let ending = match track.progress {
        Progress::Done(longer)
            if paired.end <= scored.end && track.pairer().undecided() <= scored.end + 1 =>
        {
            Some(longer)
        }
        _ => None,
    };
    if let Some(longer) = ending {
        let [theirs, ours] = [reference, &track.feed].map(|feed| &feed.facts().name);
        if paired.end <= scored.start {
            let ended = match longer {
                Some(Side::Reference) => format!("{ours} ends"),
                Some(Side::Encode) => format!("{theirs} ends"),
                None => format!("{theirs} and {ours} end"),
            };
            return Err(ComparisonError::Refused(format!(
                "there is nothing to score: {ended} before frame {}",
                scored.start
            )));
        }
        let is_cut = |feed: &Feed| feed.kept().end >= feed.supply.limit;
        track.pairing.surplus = match longer {
            Some(Side::Reference) if !is_cut(&track.feed) => {
                Some(Surplus::Reference(reference.count()))
            }
            Some(Side::Encode) if !is_cut(reference) => Some(Surplus::Encode(track.feed.count())),
            _ => None,
        };
    }
    let seams = track.seams.take().map(|seams| seams.finish(&mut track.feed, &track.plan.encode()));
    Ok(Extent {
        start: scored.start as u32,
        end: if ending.is_some() { paired.end } else { scored.end } as u32,
        is_last: ending.is_some(),
        seams: seams.transpose()?.unwrap_or_default(),
        joints: [scored.start, scored.end].map(|frame| track.route.reference_of(frame)),
    })
}
