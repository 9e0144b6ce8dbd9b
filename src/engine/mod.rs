//! The scorer: it plans the extractors, has a device measure frames, and collects the scores.

mod builder;
mod cpu;
mod device;
mod encode;
#[cfg(feature = "cuda")]
mod gpu;
mod history;
mod input;
mod ledger;
mod order;
mod plan;
mod queue;
mod recent;
mod rendition;
mod workers;

use std::fmt;
use std::ops::RangeInclusive;

pub use builder::ScorerBuilder;
pub use encode::{Encode, EncodeMut};
pub use input::Input;
pub use ledger::FrameScores;

use crate::error::contain;
use crate::feature::LONGEST_LEADS;
use crate::picture::recycler;
use crate::{
    Colour, ConversionTarget, Error, Feature, Format, Isa, Model, PicturePool, Result, Scores,
    Series,
};
use device::Device;
use ledger::Ledger;
use order::{Order, Pair};
use plan::Extractors;
use queue::{Pending, Queue};
pub(crate) use rendition::Renditions;
use rendition::measured;

/// Scores a distorted video against its reference, a frame at a time.
///
/// With threads or a GPU, [`push`](Self::push) returns before its frame is scored, and waits only
/// when enough frames are in flight. An error in that work comes from a later call, and from every
/// call after it.
///
/// A model with a [`ConversionTarget`] converts the pictures by itself, and needs their colour. If
/// all that is scored does so, they need only have one shape, and not one format.
///
/// One scorer can take several [`Encode`]s. Methods that name no encode are then of the first.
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
    /// One for each encode.
    ledgers: Vec<Ledger>,
    extractors: Extractors,
    format: Option<Format>,
    renditions: Renditions,
    device: Box<dyn Device>,
    queue: Queue,
    failure: Option<Error>,
    /// Last, so that it outlives the pictures of the fields above.
    _demand: recycler::Demand,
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

    fn new(ledgers: Vec<Ledger>, device: Box<dyn Device>, isa: Isa) -> Self {
        let (extractors, format, queue, failure) = Default::default();
        Self {
            ledgers,
            extractors,
            format,
            renditions: Renditions::new(isa),
            device,
            queue,
            failure,
            _demand: recycler::Demand::new(),
        }
    }

    /// One of the encodes, counted from 0 in the order of [`ScorerBuilder::encode`].
    ///
    /// # Panics
    /// If there is no such encode.
    pub fn encode(&mut self, index: usize) -> EncodeMut<'_> {
        assert!(index < self.ledgers.len(), "the scorer has no encode {index}");
        EncodeMut { scorer: self, index }
    }

    /// Computes an extractor's metrics from the next frame on.
    pub fn add_feature(&mut self, feature: impl Into<Feature>) -> Result<()> {
        self.encode(0).add_feature(feature)
    }

    /// Scores with a model from the next frame on.
    pub fn add_model(&mut self, model: &Model) -> Result<()> {
        self.encode(0).add_model(model)
    }

    /// Whether any encode's job reads chroma, so that a reader can skip it if not. It is known
    /// from the first frame on, and is `true` until then.
    pub fn reads_chroma(&self) -> bool {
        let reads = |ledger: &Ledger| ledger.needs().channels().iter().any(|read| read.chroma);
        !self.is_planned() || self.converts() || self.ledgers.iter().any(reads)
    }

    /// Whether a model converts the pictures, so that they must state their colour.
    pub fn converts(&self) -> bool {
        self.targets().iter().any(Option::is_some)
    }

    /// The renditions that are measured, each once. `None` is the pictures as they are given, and
    /// comes first.
    fn targets(&self) -> Vec<Option<ConversionTarget>> {
        let mut targets = Vec::new();
        for target in self.ledgers.iter().flat_map(|ledger| ledger.requests.targets()) {
            targets.extend((!targets.contains(&target)).then_some(target));
        }
        targets.sort_by_key(Option::is_some);
        if targets.is_empty() { vec![None] } else { targets }
    }

    /// Ends the range of [`ScorerBuilder::frames`] early, so that another scorer can take over.
    /// `last` must not be before a frame that has been submitted.
    pub fn end_range(&mut self, last: u32) {
        self.encode(0).end_range(last);
    }

    /// Stores a score from elsewhere. It appears in logs, and models can read it.
    pub fn import(&mut self, metric: &str, frame: u32, score: f64) -> Result<()> {
        self.encode(0).import(metric, frame, score)
    }

    /// A pool of the pictures that this scorer reads fastest: page-locked ones if it has a GPU.
    pub fn picture_pool(&self, format: Format) -> PicturePool {
        self.device.picture_pool(format)
    }

    /// Sets the format of all frames ahead of the first, and does now what that one would: it checks
    /// that the job can score such pictures, and takes the memory and threads for them.
    pub fn prepare(&mut self, format: Format) -> Result<()> {
        let found = format.without_colour();
        match self.format.filter(|&expected| expected != found) {
            Some(expected) => Err(Error::FormatMismatch { side: "reference", expected, found }),
            None => self.plan(format),
        }
    }

    /// Submits the next frame. The first has index 0, and sets the format of all.
    pub fn push<'a>(
        &mut self,
        reference: impl Into<Input<'a>>,
        distorted: impl Into<Input<'a>>,
    ) -> Result<()> {
        let next = self.ledgers[0].latest.map_or(0, |latest| latest.saturating_add(1));
        self.push_at(next, reference, distorted)
    }

    /// Submits the frame with this index. The first may have any. If a metric compares frames, as
    /// motion does, each later one must follow the one before.
    pub fn push_at<'a>(
        &mut self,
        frame: u32,
        reference: impl Into<Input<'a>>,
        distorted: impl Into<Input<'a>>,
    ) -> Result<()> {
        self.push_encodes(reference, [(0, frame, distorted)])
    }

    /// Submits one reference picture with a frame of each of some encodes, as the encode's index,
    /// the frame's index in that encode, and its picture. See [`Encode`].
    ///
    /// Each encode follows the rules of [`push_at`](Self::push_at) by itself, and may appear once.
    /// If one is refused, none is submitted.
    pub fn push_encodes<'a>(
        &mut self,
        reference: impl Into<Input<'a>>,
        encodes: impl IntoIterator<Item = (usize, u32, impl Into<Input<'a>>)>,
    ) -> Result<()> {
        let (mut frames, mut inputs) = (Vec::new(), vec![reference.into()]);
        for (encode, frame, picture) in encodes {
            frames.push((encode, frame));
            inputs.push(picture.into());
        }
        self.submit(&frames, inputs)
    }

    /// `inputs` has the reference, and then the picture of each encode's frame.
    fn submit(&mut self, frames: &[(usize, u32)], inputs: Vec<Input>) -> Result<()> {
        let targets = self.targets();
        let format = self.admit(frames, &inputs, targets[0].is_none())?;
        if frames.is_empty() {
            return Ok(());
        }
        let (is_on_device, logged) =
            (inputs.iter().any(Input::is_on_device), measured(targets[0], format)?);
        let tags: Vec<_> = inputs.iter().map(|input| input.tagged_format().colour()).collect();
        let renditions = self.render(inputs, &targets, format)?;
        let is_first = self.format.is_none();
        if is_first || !self.is_planned() {
            self.plan(
                format.with_colour(tags.iter().copied().fold(Colour::default(), Colour::or)),
            )?;
        }
        for tags in tags {
            self.extractors.built.iter().try_for_each(|built| built.cpu.admit(tags))?;
        }
        // A caller that leaves chroma unwritten on the GPU hears of it at once.
        let waits = is_first && self.reads_chroma() && is_on_device;
        self.guard(|Self { ledgers, extractors, device, queue, .. }| {
            let pairs = frames.iter().map(|&(encode, frame)| {
                ledgers[encode].scores.format = Some(logged);
                let extractors = ledgers[encode].enter(frame);
                Pair { encode, frame, sequence: queue.open(encode, frame), extractors }
            });
            let order =
                Order { extractors: &extractors.built, pairs: pairs.collect(), target: None };
            targets.into_iter().zip(renditions).try_for_each(|(target, inputs)| {
                let ours = order.only(|index| extractors.target(index) == target);
                device.start(&Order { target, ..ours }, inputs, queue)
            })
        })?;
        let open = self.ledgers.iter().filter(|ledger| !ledger.flushed).count();
        self.drain(if waits { 0 } else { self.device.depth(open) })
    }

    /// The pictures as each of `targets` wants them.
    fn render<'a>(
        &mut self,
        inputs: Vec<Input<'a>>,
        targets: &[Option<ConversionTarget>],
        format: Format,
    ) -> Result<Vec<Vec<Input<'a>>>> {
        let mut renditions = Vec::new();
        for &target in targets.iter().flatten() {
            let render = |(side, input)| self.renditions.of(input, side, target, format);
            renditions.push(sides().zip(&inputs).map(render).collect::<Result<_>>()?);
        }
        Ok(targets[0].is_none().then_some(inputs).into_iter().chain(renditions).collect())
    }

    /// Refuses a submission without harm to the scorer. Pictures that are measured as they are given
    /// must all have one format.
    fn admit(
        &mut self,
        frames: &[(usize, u32)],
        inputs: &[Input],
        as_given: bool,
    ) -> Result<Format> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let expected = self.format.unwrap_or(inputs[0].format());
        for (side, input) in sides().zip(inputs) {
            let expected = if as_given { expected } else { input.format() };
            self.device.admit(input.check_format(side, expected)?)?;
        }
        for (place, &(encode, frame)) in frames.iter().enumerate() {
            let refuse = |why| Error::InvalidArgument(format!("encode {encode} {why}"));
            if frames[..place].iter().any(|&(earlier, _)| earlier == encode) {
                return Err(refuse("is given twice for one reference picture"));
            }
            let ledger = self.ledgers.get_mut(encode).ok_or_else(|| refuse("does not exist"))?;
            ledger.admit(frame, &self.extractors)?;
        }
        Ok(expected)
    }

    fn is_planned(&self) -> bool {
        self.ledgers.iter().all(|ledger| ledger.requests.are_planned())
    }

    /// Gives the new requests their extractors. If any refuses the format, nothing has changed.
    fn plan(&mut self, format: Format) -> Result<()> {
        self.drain(0)?;
        let built = self.ledgers.iter().map(|ledger| ledger.requests.build(format));
        let built = built.collect::<Result<Vec<_>>>()?;
        for (ledger, built) in self.ledgers.iter_mut().zip(built) {
            built.into_iter().for_each(|built| ledger.adopt(built, &mut self.extractors));
        }
        let format = format.without_colour();
        self.format = Some(format);
        let formats = self.targets().into_iter().flat_map(|target| measured(target, format));
        let largest = formats.chain([format]).max_by_key(|format| format.width() * format.height());
        self.guard(|Self { device, extractors, ledgers, .. }| {
            device.prepare(&extractors.built, largest.unwrap_or(format), ledgers.len())
        })
    }

    /// Scores the pairs that are ready, and waits until no more than `depth` are in flight.
    fn drain(&mut self, depth: usize) -> Result<()> {
        self.guard(|Self { ledgers, extractors, device, queue, .. }| {
            loop {
                while let Some(Pending { encode, frame, sums, .. }) = queue.pop()? {
                    ledgers[encode].record(frame, sums, &extractors.built)?;
                }
                if queue.len() <= depth {
                    return Ok(());
                }
                device.advance(queue, depth);
            }
        })
    }

    /// Runs a step whose failure leaves scores missing, and so must end the scorer. By the time
    /// that a failure is returned no picture is being read, as a C caller then owns them again.
    fn guard(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.failure.is_none() {
            self.failure = contain(|| step(self)).inspect_err(|_| self.device.stop()).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// The frames that have gained their last score since the call before. It does not wait.
    pub fn completed(&mut self) -> Result<impl Iterator<Item = FrameScores<'_>>> {
        self.encode(0).completed()
    }

    /// The scores so far, without waiting for the frames in flight.
    pub fn peek(&self) -> &Scores {
        &self.ledgers[0].scores
    }

    /// The scores so far, after waiting for the frames in flight. Metrics that look ahead, and the
    /// models that read them, lack the last frame or two until [`flush`](Self::flush).
    pub fn scores(&mut self) -> Result<&Scores> {
        self.scores_through(u32::MAX)
    }

    /// As [`Self::scores`], but waits only for what the frames up to `frame` need.
    pub fn scores_through(&mut self, frame: u32) -> Result<&Scores> {
        self.encode(0).scores_through(frame)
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
        self.ledgers[0].predict(model, frames)
    }

    /// Ends every encode, and waits for all scores.
    pub fn flush(&mut self) -> Result<()> {
        self.drain(0)?;
        if self.ledgers.iter().all(|ledger| ledger.flushed) {
            return Err(Error::Flushed);
        }
        self.guard(|Self { ledgers, extractors, .. }| {
            ledgers.iter_mut().try_for_each(|ledger| ledger.flush(&extractors.built))
        })
    }

    /// Ends the video, if [`flush`](Self::flush) has not, and returns its scores.
    pub fn finish(self) -> Result<Scores> {
        Ok(self.finish_encodes()?.swap_remove(0))
    }

    /// As [`Self::finish`], with the scores of each encode.
    pub fn finish_encodes(mut self) -> Result<Vec<Scores>> {
        match self.flush() {
            Ok(()) | Err(Error::Flushed) => {
                Ok(self.ledgers.into_iter().map(|ledger| ledger.scores).collect())
            }
            Err(error) => Err(error),
        }
    }
}

/// What messages call each picture of a submission.
fn sides() -> impl Iterator<Item = &'static str> {
    std::iter::once("reference").chain(std::iter::repeat("distorted"))
}

impl fmt::Debug for Scorer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = f.debug_struct("Scorer");
        fields.field("format", &self.format).field("encodes", &self.ledgers.len());
        fields.finish_non_exhaustive()
    }
}
