//! The scorer: it plans the passes, schedules frames on threads and the GPU, and collects scores.

mod builder;
mod cpu;
mod dispatch;
#[cfg(feature = "cuda")]
mod gpu;
mod history;
mod input;
mod ledger;
mod pictures;
mod plan;
mod queue;
mod workers;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;
use std::time::Instant;

pub use builder::ScorerBuilder;
pub use input::Input;
pub use ledger::FrameScores;

use crate::error::contain;
use crate::feature::LONGEST_LEADS;
use crate::{Error, Feature, Format, Model, Result, Scores, Series};
use cpu::CpuRunner;
use dispatch::Dispatcher;
use ledger::Ledger;
use plan::{Requests, Stage, needs_of};
use queue::Queue;

/// Scores a distorted video against its reference, a frame at a time.
///
/// With threads or a GPU, [`push`](Self::push) returns before its frame is scored, and waits only
/// when enough frames are in flight. An error in that work comes from a later call, and from every
/// call after it.
///
/// ```
/// use vmaf::{Format, Layout, Picture, Pooling, Scorer, feature::Motion};
///
/// let black = Picture::new(Format::new(64, 64, 8, Layout::Yuv420)?)?;
/// let mut scorer = Scorer::builder().feature(Motion::default()).threads(2).build()?;
/// for _ in 0..10 {
///     scorer.push(black.clone(), black.clone())?;
/// }
/// assert_eq!(scorer.finish()?.metric("integer_motion2")?.pool(Pooling::Max)?, 0.0);
/// # Ok::<(), vmaf::Error>(())
/// ```
pub struct Scorer {
    requests: Requests,
    stages: Vec<Stage>,
    dispatcher: Dispatcher,
    queue: Queue,
    ledger: Ledger,
    submitted: BTreeSet<u32>,
    latest: Option<u32>,
    started: Option<Instant>,
    flushed: bool,
    failure: Option<Error>,
    _tidy: pictures::Tidy,
}

impl Scorer {
    /// How many frames before a frame can affect its scores.
    pub const LEAD_IN: u32 = LONGEST_LEADS.0;
    /// How many frames after a frame can affect its scores.
    pub const LEAD_OUT: u32 = LONGEST_LEADS.1;

    /// The default settings, with nothing to score yet.
    pub fn builder() -> ScorerBuilder {
        ScorerBuilder::default()
    }

    fn new(settings: &ScorerBuilder) -> Self {
        Self {
            requests: Requests::default(),
            stages: Vec::new(),
            dispatcher: Dispatcher::new(CpuRunner::new(settings.isa, settings.threads)),
            queue: Queue::default(),
            ledger: Ledger::new(settings.subsample, settings.frames.clone()),
            submitted: BTreeSet::new(),
            latest: None,
            started: None,
            flushed: false,
            failure: None,
            _tidy: pictures::Tidy,
        }
    }

    /// Computes an extractor's metrics from the next frame on.
    pub fn add_feature(&mut self, feature: impl Into<Feature>) -> Result<()> {
        self.requests.add(feature.into().checked()?);
        Ok(())
    }

    /// Scores with a model from the next frame on.
    pub fn add_model(&mut self, model: &Model) -> Result<()> {
        let features = model.features()?;
        let suffixes: Vec<_> = features.into_iter().map(|f| self.requests.add(f)).collect();
        self.ledger.models.push(self.ledger.scores.bind(model, Some(&suffixes))?);
        Ok(())
    }

    /// Whether the job reads chroma, so that a reader can skip it if not. It is known from the
    /// first frame on, and is `true` until then.
    pub fn reads_chroma(&self) -> bool {
        !self.requests.are_planned() || needs_of(&self.stages).channels().iter().any(|c| c.chroma)
    }

    /// Ends the range of [`ScorerBuilder::frames`] early, so that another scorer can take over.
    /// `last` must not be before a frame that has been submitted.
    pub fn end_range(&mut self, last: u32) {
        let (first, planned) = self.ledger.frames.clone().into_inner();
        self.ledger.frames = first..=last.min(planned);
    }

    /// Stores a score from elsewhere. It appears in logs, and models can read it.
    pub fn import(&mut self, metric: &str, frame: u32, score: f64) -> Result<()> {
        self.ledger.scores.import(metric, frame, score)
    }

    /// Submits the next frame. The first has index 0, and sets the format of all.
    pub fn push<'a>(
        &mut self,
        reference: impl Into<Input<'a>>,
        distorted: impl Into<Input<'a>>,
    ) -> Result<()> {
        self.push_at(self.latest.map_or(0, |latest| latest.saturating_add(1)), reference, distorted)
    }

    /// Submits the frame with this index. The first may have any. If a metric compares frames, as
    /// motion does, each later one must follow the one before.
    pub fn push_at<'a>(
        &mut self,
        frame: u32,
        reference: impl Into<Input<'a>>,
        distorted: impl Into<Input<'a>>,
    ) -> Result<()> {
        self.submit(frame, [reference.into(), distorted.into()])
    }

    fn submit(&mut self, frame: u32, inputs: [Input; 2]) -> Result<()> {
        let format = self.admit(frame, &inputs)?;
        if self.ledger.scores.format.is_none() || !self.requests.are_planned() {
            self.plan(format)?;
        }
        // A caller that leaves chroma unwritten hears of it at once, not some frames later.
        let depth = match self.latest {
            None if self.may_lack_chroma(&inputs) => 0,
            _ => self.dispatcher.depth(),
        };
        self.started.get_or_insert_with(Instant::now);
        self.submitted.insert(frame);
        self.latest = Some(frame);
        self.guard(|Self { dispatcher, stages, ledger, queue, .. }| {
            queue.open(frame);
            dispatcher.start(inputs, stages, |stage| ledger.wants(stage, frame), queue)
        })?;
        self.drain(depth)
    }

    /// Refuses a frame without harm to the scorer.
    fn admit(&self, frame: u32, inputs: &[Input; 2]) -> Result<Format> {
        self.failure.clone().map_or(Ok(()), Err)?;
        if self.flushed {
            return Err(Error::Flushed);
        }
        let expected = self.ledger.scores.format.unwrap_or(inputs[0].format());
        for (side, input) in ["reference", "distorted"].into_iter().zip(inputs) {
            if input.format() != expected {
                return Err(Error::FormatMismatch { side, expected, found: input.format() });
            }
            self.check_device(input)?;
        }
        if self.submitted.contains(&frame) {
            return Err(Error::DuplicateFrame(frame));
        }
        if let Some(previous) = self.latest.filter(|latest| latest.checked_add(1) != Some(frame))
            && let Some(stage) = self.stages.iter().find(|stage| stage.needs.is_temporal())
        {
            return Err(Error::FrameOrder { extractor: stage.extractor, previous, found: frame });
        }
        Ok(expected)
    }

    fn plan(&mut self, format: Format) -> Result<()> {
        self.drain(0)?;
        self.stages.extend(self.requests.plan(format)?);
        self.ledger.scores.format = Some(format);
        self.guard(|scorer| scorer.dispatcher.prepare(&mut scorer.stages, format))
    }

    /// Scores the frames that are ready, and waits until no more than `depth` are in flight.
    fn drain(&mut self, depth: usize) -> Result<()> {
        self.guard(|Self { dispatcher, stages, ledger, queue, started, .. }| {
            loop {
                while let Some((frame, sums)) = queue.pop()? {
                    ledger.record(frame, sums, stages)?;
                    ledger.scores.elapsed = started.map(|at| at.elapsed()).unwrap_or_default();
                }
                if queue.len() <= depth {
                    return Ok(());
                }
                dispatcher.advance(queue, depth);
            }
        })
    }

    /// Runs a step whose failure leaves scores missing, and so must end the scorer.
    fn guard(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.failure.is_none() {
            self.failure = contain(|| step(self)).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// The frames that have gained their last score since the call before. It does not wait.
    pub fn completed(&mut self) -> Result<impl Iterator<Item = FrameScores<'_>>> {
        self.drain(usize::MAX)?;
        let Ledger { completed, scores, .. } = &mut self.ledger;
        let scores = &*scores;
        Ok(completed.drain(..).map(move |index| FrameScores { scores, index }))
    }

    /// The scores so far, without waiting for the frames in flight.
    pub fn peek(&self) -> &Scores {
        &self.ledger.scores
    }

    /// The scores so far, after waiting for the frames in flight. Metrics that look ahead, and the
    /// models that read them, lack the last frame or two until [`flush`](Self::flush).
    pub fn scores(&mut self) -> Result<&Scores> {
        self.scores_through(u32::MAX)
    }

    /// As [`Self::scores`], but waits only for what the frames up to `frame` need.
    pub fn scores_through(&mut self, frame: u32) -> Result<&Scores> {
        let last = frame.saturating_add(needs_of(&self.stages).lookahead as u32);
        let beyond = self.queue.frames().rev().take_while(|&pending| pending > last).count();
        self.drain(beyond)?;
        Ok(self.peek())
    }

    /// Applies any model to the stored features of a range of frames, once they are in. It gives
    /// the model's scores and then, for a collection, those of its members, their mean, their
    /// standard deviation and the two ends of the 95% interval.
    ///
    /// ```
    /// # let black = vmaf::Picture::new(vmaf::Format::new(64, 64, 8, vmaf::Layout::Yuv420)?)?;
    /// # let mut scorer = vmaf::Scorer::builder().build()?;
    /// let model = vmaf::Model::builtin("vmaf_v0.6.1")?;
    /// model.features()?.into_iter().try_for_each(|feature| scorer.add_feature(feature))?;
    /// # for _ in 0..3 { scorer.push(&black, &black)?; }
    /// assert!(scorer.predict(&model, 0..=1)?[0].at(1)? > 90.0);
    /// # Ok::<(), vmaf::Error>(())
    /// ```
    pub fn predict(
        &mut self,
        model: &Model,
        frames: RangeInclusive<u32>,
    ) -> Result<Vec<Series<'_>>> {
        self.scores_through(*frames.end())?;
        self.ledger.scores.predict_range(model, frames)
    }

    /// Ends the video, and waits for all its scores.
    pub fn flush(&mut self) -> Result<()> {
        self.drain(0)?;
        if std::mem::replace(&mut self.flushed, true) {
            return Err(Error::Flushed);
        }
        self.guard(|scorer| scorer.ledger.finish(&mut scorer.stages))
    }

    /// Ends the video, if [`flush`](Self::flush) has not, and returns its scores.
    pub fn finish(mut self) -> Result<Scores> {
        match self.flush() {
            Ok(()) | Err(Error::Flushed) => Ok(self.ledger.scores),
            Err(error) => Err(error),
        }
    }
}

impl fmt::Debug for Scorer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = f.debug_struct("Scorer");
        fields.field("format", &self.peek().format).field("frames", &self.submitted.len());
        fields.finish_non_exhaustive()
    }
}
