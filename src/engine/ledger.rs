//! One encode's books: what it asks for, which frames have come, and their scores.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Instant;

use super::plan::{Extractors, Requests};
use super::queue::Sums;
use crate::extractor::{Built, Erased, Needs};
use crate::memory::make_room;
use crate::score::{Outlet, Store};
use crate::{Error, Feature, Model, Result, Scores, Series};

/// An encode's use of one extractor.
struct Account {
    /// The extractor's index.
    extractor: usize,
    needs: Needs,
    tally: Erased,
    outlets: Vec<Outlet>,
}

pub(super) struct Ledger {
    pub scores: Scores,
    /// The frames whose scores are kept.
    pub frames: RangeInclusive<u32>,
    pub requests: Requests,
    accounts: Vec<Account>,
    /// The predictors in `scores` of the models that each frame is scored with.
    models: Vec<usize>,
    /// Sorted.
    submitted: Vec<u32>,
    pub latest: Option<u32>,
    started: Option<Instant>,
    /// Frames with a metric that waits for later frames.
    unsettled: VecDeque<u32>,
    /// Frames that have all their scores, and that the caller has not been told of.
    completed: Vec<u32>,
    pub flushed: bool,
}

impl Ledger {
    pub fn new(subsample: u32, frames: RangeInclusive<u32>) -> Self {
        Self {
            scores: Scores::new(subsample),
            frames,
            requests: Requests::default(),
            accounts: Vec::new(),
            models: Vec::new(),
            submitted: Vec::new(),
            latest: None,
            started: None,
            unsettled: VecDeque::new(),
            completed: Vec::new(),
            flushed: false,
        }
    }

    pub fn add_feature(&mut self, feature: &Feature) -> Result<()> {
        self.requests.add(feature.checked()?).map(drop)
    }

    pub fn add_model(&mut self, model: &Model) -> Result<()> {
        let suffixes = model.features()?.into_iter().map(|feature| self.requests.add(feature));
        self.models.push(self.scores.bind(model, &suffixes.collect::<Result<Vec<_>>>()?)?);
        Ok(())
    }

    /// Applies any model to the stored scores.
    pub fn predict(
        &mut self,
        model: &Model,
        frames: RangeInclusive<u32>,
    ) -> Result<Vec<Series<'_>>> {
        let suffixes = model.features()?.into_iter().map(|f| self.requests.suffix_of(f));
        self.scores.predict_range(model, &suffixes.collect::<Result<Vec<_>>>()?, frames)
    }

    /// Starts to use one of the extractors that were built for its requests.
    pub fn adopt(&mut self, built: Built, extractors: &mut Extractors) {
        let (needs, tally) = (built.cpu.needs(), built.cpu.tally());
        let (extractor, outlets) = self.requests.adopt(built, extractors);
        self.accounts.push(Account { extractor, needs, tally, outlets });
    }

    pub fn needs(&self) -> Needs {
        self.accounts.iter().map(|account| account.needs).collect()
    }

    /// Refuses a frame that cannot come next.
    pub fn admit(&mut self, frame: u32, extractors: &Extractors) -> Result<()> {
        if self.flushed {
            return Err(Error::Flushed);
        }
        if self.submitted.binary_search(&frame).is_ok() {
            return Err(Error::DuplicateFrame(frame));
        }
        if let Some(previous) = self.latest.filter(|latest| latest.checked_add(1) != Some(frame))
            && let Some(account) = self.accounts.iter().find(|account| account.needs.is_temporal())
        {
            let extractor = extractors.name(account.extractor);
            return Err(Error::FrameOrder { extractor, previous, found: frame });
        }
        make_room(&mut self.submitted, 1)
    }

    /// Enters a frame that has been admitted, and returns the extractors that measure it.
    pub fn enter(&mut self, frame: u32) -> Vec<usize> {
        self.submitted.insert(self.submitted.partition_point(|&known| known < frame), frame);
        self.latest = Some(frame);
        self.started.get_or_insert_with(Instant::now);
        let measures = |Account { needs, .. }: &&Account| {
            let wanted = needs.every_frame || self.scores.is_sampled(frame);
            needs.is_temporal() || wanted && self.frames.contains(&frame)
        };
        self.accounts.iter().filter(measures).map(|account| account.extractor).collect()
    }

    /// Turns the sums of a frame into scores.
    pub fn record(&mut self, frame: u32, mut sums: Sums, extractors: &[Built]) -> Result<()> {
        for Account { extractor, tally, outlets, .. } in &mut self.accounts {
            let bands = sums.extract_if(.., |(ticket, _)| ticket.extractor == Some(*extractor));
            let bands: Vec<_> = bands.map(|(_, band)| band).collect();
            if !bands.is_empty() {
                Store::fill(outlets, &mut self.scores, &self.frames, |sink| {
                    extractors[*extractor].cpu.score(frame, bands, tally, sink)
                })?;
            }
        }
        self.scores.frame_count += u64::from(self.frames.contains(&frame));
        self.unsettled.push_back(frame);
        self.settle(self.needs().lookahead)?;
        self.scores.elapsed = self.started.map(|at| at.elapsed()).unwrap_or_default();
        Ok(())
    }

    /// Writes the scores that waited for the end of the video, once.
    pub fn flush(&mut self, extractors: &[Built]) -> Result<()> {
        if std::mem::replace(&mut self.flushed, true) {
            return Ok(());
        }
        for Account { extractor, tally, outlets, .. } in &mut self.accounts {
            Store::fill(outlets, &mut self.scores, &self.frames, |sink| {
                extractors[*extractor].cpu.finish(tally, sink)
            })?;
        }
        self.settle(0)
    }

    fn settle(&mut self, lookahead: usize) -> Result<()> {
        let settled = self.unsettled.len().saturating_sub(lookahead);
        make_room(&mut self.completed, settled)?;
        for frame in self.unsettled.drain(..settled) {
            if self.scores.is_sampled(frame) && self.frames.contains(&frame) {
                for &model in &self.models {
                    match self.scores.predict(model, frame) {
                        // A model that was added after this frame has no inputs here.
                        Err(Error::MissingScore { .. }) => {}
                        outcome => outcome?,
                    }
                }
                self.completed.push(frame);
            }
        }
        Ok(())
    }

    pub fn take_completed(&mut self) -> impl Iterator<Item = FrameScores<'_>> {
        let scores = &self.scores;
        self.completed.drain(..).map(move |index| FrameScores { scores, index })
    }
}

/// The scores of one frame, from [`Scorer::completed`](crate::Scorer::completed).
///
/// ```
/// use vmaf::{Format, Layout, Picture, Scorer, feature::Psnr};
///
/// let black = Picture::new(Format::new(8, 8, 8, Layout::Yuv400)?)?;
/// let mut scorer = Scorer::builder().feature(Psnr::default()).build()?;
/// scorer.push(&black, &black)?;
/// for frame in scorer.completed()? {
///     assert_eq!((frame.index(), frame.get("psnr_y")), (0, Some(60.0)));
/// }
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct FrameScores<'a> {
    scores: &'a Scores,
    index: u32,
}

impl<'a> FrameScores<'a> {
    /// The frame's index.
    pub fn index(&self) -> u32 {
        self.index
    }

    /// The score of a metric or a model, by its name or by its label in logs.
    pub fn get(&self, metric: &str) -> Option<f64> {
        self.scores.metric(metric).ok()?.get(self.index)
    }

    /// Each metric's label and score.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, f64)> + use<'a> {
        let index = self.index;
        self.scores.metrics().filter_map(move |series| Some((series.label(), series.get(index)?)))
    }
}
