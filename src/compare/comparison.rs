//! The settings of a comparison, and the opening of its videos.

use std::fmt;
use std::mem::take;
use std::ops::Range;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use super::context::Context;
use super::error::{ComparisonError, Result, refuse};
use super::feed::Feed;
use super::hardware::{Backend, Decoder, Hardware};
use super::job::{Job, Request};
use super::plan::{Plan, Planner, Scale};
use super::planned::Planned;
use super::supply::Supply;
use super::watch::{Cancellation, Progress, Watch};
use super::{Gate, Live, ModelSpec, Outcome, Pick, Preset, Split};
use crate::input::{Clip, Index, InputError, Reader, Source};
use crate::{Colour, Error, Feature, Isa};

/// How frames are paired.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Align {
    /// Each frame of the encode with the reference frame that it shows.
    #[default]
    Auto,
    /// The first with the first, the second with the second, and so on.
    None,
}

/// Scores one or more encodes against their reference, from files or streams.
///
/// It pairs the frames, finds the area that both videos show, and brings them to one format. A
/// pair that is in step and of one format is scored as it is stored.
///
/// ```no_run
/// let outcomes = vmaf::Comparison::new("master.mov").encode("1080p.mp4").encode("720p.mp4").run()?;
/// for outcome in &outcomes {
///     println!("{}: {:.2}", outcome.encode(), outcome.mean());
///     outcome.notes().iter().for_each(|note| println!("  {note}"));
/// }
/// # Ok::<(), vmaf::ComparisonError>(())
/// ```
#[must_use]
pub struct Comparison {
    /// The reference first.
    pub(super) sources: Vec<Source>,
    /// Those that the caller gave, for each encode.
    plans: Vec<Option<Plan>>,
    /// The name of each encode's ladder.
    ladders: Vec<Option<String>>,
    /// Those that a split has, for each video.
    indices: Vec<Option<Arc<Index>>>,
    request: Request,
    picks: Vec<Pick>,
    align: Align,
    scale: Option<Scale>,
    converts_under_presets: bool,
    frames: Range<u32>,
    limit: Option<u32>,
    pub(super) hardware: Hardware,
    watch: Watch,
}

impl Comparison {
    /// The model that is used if none is given.
    pub const DEFAULT_MODEL: &str = super::job::DEFAULT_MODEL;
    /// The same where the videos are PQ or HLG.
    pub const DEFAULT_HDR_MODEL: &str = super::job::DEFAULT_HDR_MODEL;
    /// The most encodes in one comparison.
    pub const MAX_ENCODES: usize = 64;

    /// A comparison with the default model, on all cores or on a GPU, and with no encode yet.
    pub fn new(reference: impl Into<Source>) -> Self {
        Self {
            sources: vec![reference.into()],
            plans: Vec::new(),
            ladders: Vec::new(),
            indices: Vec::new(),
            request: Request::default(),
            picks: Vec::new(),
            align: Align::Auto,
            scale: None,
            converts_under_presets: false,
            frames: 0..u32::MAX,
            limit: None,
            hardware: Hardware::default(),
            watch: Watch::default(),
        }
    }

    /// Adds an encode. Each scores as it would alone.
    pub fn encode(self, encode: impl Into<Source>) -> Self {
        self.with(encode.into(), None, None)
    }

    /// Adds encodes to the ladder of this name. [`Results`](crate::Results) finds each ladder's
    /// convex hull, and its BD-rate against the first.
    pub fn ladder(
        self,
        name: impl Into<String>,
        encodes: impl IntoIterator<Item = impl Into<Source>>,
    ) -> Self {
        let name = Some(name.into());
        encodes.into_iter().fold(self, |all, encode| all.with(encode.into(), None, name.clone()))
    }

    /// Adds an encode with the plan that an earlier comparison of the same videos made for it.
    pub fn planned_encode(self, encode: impl Into<Source>, plan: Plan) -> Self {
        self.with(encode.into(), Some(plan), None)
    }

    fn with(mut self, encode: Source, plan: Option<Plan>, ladder: Option<String>) -> Self {
        self.sources.push(encode);
        self.plans.push(plan);
        self.ladders.push(ladder);
        self
    }

    /// Puts the [variants](Source::variants) of each master playlist in its place, as
    /// [`plan`](Self::plan) does. Unless it is in a ladder, they form one under its name.
    pub fn with_variants(mut self) -> Result<Self, ComparisonError> {
        let encodes = self.sources.split_off(1).into_iter().zip(take(&mut self.plans));
        for ((encode, plan), ladder) in encodes.zip(take(&mut self.ladders)) {
            let variants = if plan.is_none() { encode.variants()? } else { Vec::new() };
            self = match variants.is_empty() {
                true => self.with(encode, plan, ladder),
                false => self.ladder(ladder.unwrap_or_else(|| encode.name().into()), variants),
            };
        }
        Ok(self)
    }

    /// The encodes so far, in the order of their outcomes.
    pub fn encodes(&self) -> &[Source] {
        &self.sources[1..]
    }

    /// Adds a model, in place of the default.
    pub fn model(mut self, model: impl Into<ModelSpec>) -> Self {
        self.request.models.push(model.into());
        self
    }

    /// Adds an extractor's metrics.
    pub fn feature(mut self, feature: impl Into<Feature>) -> Self {
        self.request.features.push(feature.into());
        self
    }

    /// Adds the models and features of test conditions. Frames are then paired in their order, and
    /// a y4m or raw encode in another format than the reference's is refused.
    pub fn preset(mut self, preset: Preset) -> Self {
        self.request.presets.push(preset);
        self
    }

    /// Whether such an encode is converted under a preset too.
    pub fn convert_under_presets(self, converts: bool) -> Self {
        Self { converts_under_presets: converts, ..self }
    }

    /// Whether to compute the models' features alone, and no model's score.
    pub fn features_only(mut self, features_only: bool) -> Self {
        self.request.features_only = features_only;
        self
    }

    /// Scores only the frames whose index is a multiple of `step`.
    pub fn subsample(mut self, step: u32) -> Self {
        self.request.subsample = step;
        self
    }

    /// How frames are paired. With a preset or with [`Source::skip`], it is [`Align::None`].
    pub fn align(self, align: Align) -> Self {
        Self { align, ..self }
    }

    /// Scores at a display's size, in place of the reference's.
    pub fn scale(self, scale: impl Into<Option<Scale>>) -> Self {
        Self { scale: scale.into(), ..self }
    }

    /// Scores only these frames of each encode, exactly as a whole run does.
    pub fn frames(self, frames: Range<u32>) -> Self {
        Self { frames, ..self }
    }

    /// Scores one part, counted from 0, of a split that was made of the same comparison.
    pub fn part(mut self, split: &Split, part: usize) -> Result<Self, ComparisonError> {
        self = self.with_variants()?;
        let fits = split.plans.len() == self.plans.len()
            && [0, self.sources.len()].contains(&split.indices.len());
        let Some(frames) = split.ranges.get(part).filter(|_| fits).cloned() else {
            refuse!("the split has no part {part} of this comparison")
        };
        let plans = split.plans.iter().cloned().map(Some).collect();
        let indices = split.indices.iter().map(|index| index.clone().map(Arc::new)).collect();
        Ok(Self { plans, indices, frames, ..self })
    }

    /// Treats every video as ending after this many frames.
    pub fn limit(self, frames: impl Into<Option<u32>>) -> Self {
        Self { limit: frames.into(), ..self }
    }

    /// Keeps these frames of a pipe in memory, for maps and reports. Files are read again instead.
    pub fn keep(mut self, pick: Pick) -> Self {
        self.picks.push(pick);
        self
    }

    /// Where to compute.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.hardware.backend = backend;
        self
    }

    /// What decodes encoded files when a GPU scores. It changes no score.
    pub fn decoder(mut self, decoder: Decoder) -> Self {
        self.hardware.decoder = decoder;
        self
    }

    /// How many ranges of the videos to score at once, where they can be entered anywhere. By
    /// default that follows from their length and the hardware. It changes no score.
    pub fn ranges(mut self, count: impl Into<Option<usize>>) -> Self {
        self.hardware.ranges = count.into();
        self
    }

    /// The number of scoring threads, in place of one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.hardware.threads = threads;
        self
    }

    /// The instruction set, in place of the fastest.
    pub fn isa(mut self, isa: Isa) -> Self {
        self.hardware.isa = isa;
        self
    }

    /// Calls `observer` as frames are scored, from any thread. It should return at once.
    pub fn on_progress(mut self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.watch.observer = Some(Box::new(observer));
        self
    }

    /// Lets `cancellation` stop it.
    pub fn cancellation(mut self, cancellation: &Cancellation) -> Self {
        self.watch.cancellation = cancellation.clone();
        self
    }

    /// Refuses gates that would find nothing to judge, before any time is spent on scoring.
    pub fn check_gates(&self, gates: &[Gate]) -> Result<(), ComparisonError> {
        if gates.is_empty() {
            return Ok(());
        }
        let job = Job::new(&self.request)?;
        gates.iter().try_for_each(|gate| gate.check(&job))
    }

    /// Scores the encodes, and gives an outcome for each.
    pub fn run(self) -> Result<Vec<Outcome>, ComparisonError> {
        self.plan()?.run()
    }

    /// Opens the videos and decides how to convert them, but scores nothing yet.
    pub fn plan(mut self) -> Result<Planned, ComparisonError> {
        self = self.with_variants()?;
        let mut job = self.job()?;
        let head_start = self.hardware.head_start(&job);
        let planner = self.planner(&job);
        let Planner { aligns, isa, .. } = planner;
        let settings: Vec<_> =
            self.sources[1..].iter().map(|encode| self.settings(encode, aligns)).collect();

        let (watch, limit) = (Arc::new(self.watch), self.limit.map_or(u64::MAX, u64::from));
        self.sources.iter_mut().for_each(|source| source.reads_colour = planner.wish.is_some());
        let opened = open(self.sources, self.limit.is_none(), &watch)?.into_iter();
        let mut feeds: Vec<_> = opened
            .map(|(clip, reader)| Feed::new(Supply::new(clip, limit, isa, &watch), reader))
            .collect();
        job.adapt_to(&feeds.iter().map(Feed::facts).collect::<Vec<_>>())?;
        let planner = planner.for_job(&job);
        let settings = settings.into_iter().map(|rest| [job.settings(), rest].concat()).collect();
        let (reference, encodes) = feeds.split_first_mut().expect("it has a reference");
        let plans = encodes.iter_mut().zip(self.plans).map(|(encode, given)| match given {
            Some(plan) => plan.checked([reference.facts(), encode.facts()], planner.wish),
            None => planner.plan([reference, encode]),
        });
        let context = Context {
            plans: plans.collect::<Result<_>>()?,
            indices: self.indices,
            job,
            hardware: self.hardware,
            aligns,
            picks: self.picks,
            watch,
            expected_pairs: None,
            frames_before_gpu: None,
            share: None,
        };
        Ok(Planned {
            context,
            feeds,
            frames: self.frames.start.into()..self.frames.end.into(),
            settings,
            ladders: self.ladders,
            head_start,
        })
    }

    /// Scores nothing, but lets outcomes that were read from parts show their pictures. It must have
    /// their videos, in their order, and their settings.
    pub fn revisit(mut self, outcomes: &mut [Outcome]) -> Result<(), ComparisonError> {
        self = self.with_variants()?.backend(Backend::Cpu);
        if self.plans.len() != outcomes.len() {
            refuse!("the parts are of {} encodes, not of {}", outcomes.len(), self.plans.len());
        }
        self.plans = outcomes.iter().map(|outcome| outcome.plan.clone()).collect();
        if self.plans.contains(&None) {
            refuse!("parts in format v1 do not say how their pictures were converted");
        }
        self.plan()?.lend_footage(outcomes)
    }

    /// Takes the frames from the caller. The reference and its one encode lend their names and colours.
    pub fn live(self) -> Result<Live, ComparisonError> {
        let job = self.job()?;
        let [reference, encode] = &self.sources[..] else {
            refuse!("frames in memory are scored one encode at a time")
        };
        Ok(Live {
            names: [reference, encode].map(|source| source.name().to_owned()),
            colours: [reference, encode].map(|source| source.colour),
            planner: self.planner(&job),
            hardware: self.hardware,
            settings: self.settings(encode, false),
            job,
            expectation: Default::default(),
            running: None,
        })
    }

    fn planner(&self, job: &Job) -> Planner {
        let presets = &self.request.presets;
        let is_by_hand = !presets.is_empty() || self.sources.iter().any(|source| source.skip > 0);
        let aligns = self.align == Align::Auto && !is_by_hand;
        let conditions = (!presets.is_empty() && !self.converts_under_presets)
            .then(|| presets.iter().any(|preset| preset.allows_mixed_depths()));
        let (scale, isa) = (self.scale, self.hardware.isa);
        let (reads_cambi, converting) = (job.models_read_cambi(), job.converting());
        Planner { scale, aligns, reads_cambi, converting, wish: job.wish(), conditions, isa }
    }

    /// What is to be computed, if the settings are sound.
    pub(super) fn job(&self) -> Result<Job> {
        let job = Job::new(&self.request)?;
        self.hardware.check()?;
        match self.plans.len() {
            0 => refuse!("there is no encode to score"),
            count if count > Self::MAX_ENCODES => {
                refuse!("the limit is {} encodes in one run", Self::MAX_ENCODES)
            }
            2.. if job.writes_files() => {
                refuse!("heat maps can be written for one encode at a time")
            }
            _ if self.frames.is_empty() => refuse!("the range of frames is empty"),
            _ if self.sources.iter().filter(|source| source.is_standard_input()).count() > 1 => {
                refuse!("only one video can come from standard input")
            }
            _ => Ok(job),
        }
    }

    /// All that decides its first outcome, in words, but for the videos.
    pub(crate) fn settings_in_full(&self) -> Result<String> {
        let Self { request, converts_under_presets, frames, limit, .. } = self;
        let job = self.job()?;
        let settings =
            [job.settings(), self.settings(&self.sources[1], self.planner(&job).aligns)].concat();
        Ok(format!("{:?}", (settings, &request.presets, converts_under_presets, frames, limit)))
    }

    /// What decides an encode's scores beside the job, in words.
    fn settings(&self, encode: &Source, aligns: bool) -> Vec<String> {
        let mut settings = Vec::from_iter((!aligns).then(|| "--align none".into()));
        settings.extend(self.scale.map(|scale| format!("--scale {scale}")));
        for (side, source) in [("ref", &self.sources[0]), ("dist", encode)] {
            settings
                .extend((source.skip > 0).then(|| format!("--frame_skip_{side} {}", source.skip)));
            settings.extend(source.filter.iter().map(|filter| format!("--filter_{side} {filter}")));
            let is_given = source.colour != Colour::default();
            settings.extend(is_given.then(|| format!("--color_*_{side} {}", source.colour)));
            settings.extend((!source.film_grain).then(|| "--no_film_grain".into()));
        }
        settings
    }
}

/// Opens them side by side: one program may be writing several of the pipes, in any order.
fn open(sources: Vec<Source>, checks_size: bool, watch: &Watch) -> Result<Vec<(Clip, Reader)>> {
    let ((sender, opened), count) = (mpsc::channel(), sources.len());
    for (place, source) in sources.into_iter().enumerate() {
        let open = move || -> Result<_, InputError> {
            let (clip, mut reader) = Clip::open(source)?;
            if checks_size {
                reader.check_size().map_err(|fault| fault.of(&clip.facts.name))?;
            }
            Ok((place, (clip, reader)))
        };
        let sender = sender.clone();
        let started = thread::Builder::new().spawn(move || drop(sender.send(open())));
        started.map_err(|cause| {
            ComparisonError::of("cannot open the videos")(Error::system("start a thread", cause))
        })?;
    }
    drop(sender);
    let mut videos = Vec::new();
    while videos.len() < count {
        watch.check()?;
        match opened.recv_timeout(Duration::from_millis(20)) {
            Ok(video) => videos.push(video?),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(_) => {
                return Err(ComparisonError::of("cannot open the videos")(Error::Internal(
                    "a panic".into(),
                )));
            }
        }
    }
    videos.sort_by_key(|&(place, _)| place);
    Ok(videos.into_iter().map(|(_, video)| video).collect())
}

impl fmt::Debug for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Comparison").field("sources", &self.sources).finish_non_exhaustive()
    }
}
