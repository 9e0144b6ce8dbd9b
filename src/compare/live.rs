//! A comparison of pictures that the caller already has in memory.

use std::fmt;

use super::error::{ComparisonError, Result, refuse};
use super::hardware::{Hardware, Setup};
use super::job::Job;
use super::outcome::{Extent, Outcome, Version};
use super::pairing::Pairing;
use super::plan::{Plan, Planner, Rendering};
use crate::input::Facts;
use crate::{ArrayPicture, Colour, Converter, Format, FrameScores, Input, Matrix, Scorer};

/// A [`Comparison`](crate::Comparison) whose frames come from the caller, already in pairs.
///
/// The first pair decides the plan, by its formats and their colour tags alone.
///
/// ```
/// use vmaf::{ArrayPicture, ArrayPlane, Comparison, Element, Format, Layout};
///
/// let grey = vec![128u8; 64 * 48];
/// let luma = ArrayPlane { address: grey.as_ptr() as u64, step: 1, stride: 64 };
/// let format = Format::new(64, 48, 8, Layout::Yuv400)?;
/// // SAFETY: `grey` holds the plane, and outlives the picture.
/// let picture = unsafe { ArrayPicture::on_host(format, Element::U8, &[luma]) }?;
///
/// let mut live = Comparison::new("the source").encode("the model's output").live()?;
/// live.push(&[[picture, picture]; 2])?;
/// assert!(live.finish()?.mean() > 90.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Live {
    pub(super) names: [String; 2],
    /// What each source states in place of its frames' tags.
    pub(super) colours: [Colour; 2],
    pub(super) job: Job,
    pub(super) planner: Planner,
    pub(super) hardware: Hardware,
    pub(super) settings: Vec<String>,
    pub(super) expectation: Expectation,
    pub(super) running: Option<Running>,
}

/// What the caller has said of the frames to come.
#[derive(Default)]
pub(super) struct Expectation {
    frames: Option<u64>,
    matrix: Option<Matrix>,
    #[cfg(feature = "cuda")]
    stream: Option<crate::ArrayStream>,
}

pub(super) struct Running {
    /// One for each of the plan's renderings. The first collects the scores of the others.
    stations: Vec<Station>,
    plan: Plan,
    /// Those of the first pair.
    formats: [Format; 2],
    backend: String,
    frames: u32,
}

struct Station {
    scorer: Scorer,
    converters: [Converter; 2],
}

fn failure(cause: crate::Error) -> ComparisonError {
    ComparisonError::of("cannot score the frames")(cause)
}

impl Live {
    /// Says how many frames will come, so that the default back end can take a GPU for many. Without
    /// this, frames in host memory are scored on the CPU.
    pub fn expect_frames(&mut self, count: u64) {
        self.expectation.frames = Some(count);
    }

    /// The matrix by which RGB becomes YUV. Unstated, it is the one that files get.
    pub fn expect_matrix(&mut self, matrix: Matrix) {
        self.expectation.matrix = Some(matrix);
    }

    /// Says that the frames are in the memory of `gpu`, and gives the stream that reads them.
    #[cfg(feature = "cuda")]
    pub fn stream_on(&mut self, gpu: &crate::Gpu) -> Result<&crate::ArrayStream, ComparisonError> {
        match &self.expectation.stream {
            Some(stream) if stream.gpu().context() != gpu.context() => {
                refuse!("all frames must be on one GPU, and these are on another")
            }
            Some(_) => {}
            None if self.hardware.backend == crate::Backend::Cpu => {
                refuse!("the frames are on a GPU, and the CPU back end needs them in host memory")
            }
            None if self.running.is_some() => refuse!("{MIXED_DEVICES}"),
            None => self.expectation.stream = Some(crate::ArrayStream::new(gpu).map_err(failure)?),
        }
        Ok(self.expectation.stream.as_ref().expect("it has been made"))
    }

    /// Submits the next pairs, each with its reference first. When it returns, their memory is the
    /// caller's again. On a GPU, a call with about eight pairs is the fastest.
    pub fn push(&mut self, pairs: &[[ArrayPicture; 2]]) -> Result<(), ComparisonError> {
        let Some(first) = pairs.first() else { return Ok(()) };
        if pairs.as_flattened().iter().any(|picture| picture.is_on_device() != self.is_on_device())
        {
            refuse!("{MIXED_DEVICES}");
        }
        if self.running.is_none() {
            self.running = Some(self.start(first.map(|picture| picture.format()))?);
        }
        let running = self.running.as_mut().expect("it has started");
        pairs.iter().try_for_each(|pair| running.check(pair, &self.names))?;
        #[cfg(feature = "cuda")]
        if let Some(stream) = &mut self.expectation.stream {
            return running.push_from_device(pairs, stream).map_err(failure);
        }
        pairs.iter().try_for_each(|pair| running.push(pair.map(Input::from))).map_err(failure)
    }

    fn is_on_device(&self) -> bool {
        #[cfg(feature = "cuda")]
        return self.expectation.stream.is_some();
        #[cfg(not(feature = "cuda"))]
        false
    }

    fn start(&mut self, formats: [Format; 2]) -> Result<Running> {
        let facts = [0, 1].map(|side| Facts {
            given_colour: self.colours[side],
            ..Facts::new(&self.names[side], formats[side])
        });
        self.job.adapt_to(&facts.each_ref())?;
        let plan = self.planner.for_job(&self.job).plan_by_tags(&facts, self.expectation.matrix)?;
        let setup = self.setup(&plan)?;
        let renderings = plan.renderings();
        let station = |rendering: &Rendering| {
            let encode = self.job.encode(&plan, rendering, 0..=u32::MAX);
            let mut scorer = setup.share(renderings.len()).encode(encode).build()?;
            scorer.prepare(rendering.format())?;
            let [theirs, ours] =
                rendering.conversions.map(|c| Converter::new(c, self.hardware.isa));
            Ok(Station { scorer, converters: [theirs?, ours?] })
        };
        let stations = renderings.iter().map(station).collect::<crate::Result<_>>();
        let (stations, backend) = (stations.map_err(failure)?, setup.description);
        Ok(Running { stations, plan, formats, backend, frames: 0 })
    }

    fn setup(&self, plan: &Plan) -> Result<Setup> {
        let Self { job, hardware, expectation, .. } = self;
        #[cfg(feature = "cuda")]
        if let Some(stream) = &expectation.stream {
            return hardware.cpu(job).on(stream.gpu().clone()).map_err(failure);
        }
        let pixels = job.pixels(plan);
        let gpu = match hardware.frames_before_gpu(job, pixels, 0.0, expectation.frames) {
            Some(0) => hardware.working_gpu(job, std::slice::from_ref(plan))?,
            _ => None,
        };
        Ok(gpu.unwrap_or_else(|| hardware.cpu(job)))
    }

    /// The frames that have gained their last score since the call before. With `waits`, that is
    /// all that can have: a metric that looks ahead keeps the last frame or two back.
    pub fn completed(&mut self, waits: bool) -> Result<Vec<FrameScores<'_>>, ComparisonError> {
        let Some(running) = &mut self.running else { return Ok(Vec::new()) };
        let scorer = running.collector().map_err(failure)?;
        if waits {
            scorer.scores().map_err(failure)?;
        }
        scorer.completed().map(Iterator::collect).map_err(failure)
    }

    /// Ends the video, and gives its outcome. [`completed`](Self::completed) then has the rest.
    pub fn finish(&mut self) -> Result<Outcome, ComparisonError> {
        let Some(running) = &mut self.running else { refuse!("there are no frames to score") };
        let scorer = running.collector().map_err(failure)?;
        match scorer.flush() {
            Ok(()) | Err(crate::Error::Flushed) => {}
            Err(cause) => return Err(failure(cause)),
        }
        let (job, scores) = (&self.job, scorer.peek().clone());
        let Running { plan, backend, frames, .. } = running;
        let [reference, encode] = self.names.clone();
        let (seams, joints) = Default::default();
        Ok(Outcome {
            version: Version::V2,
            reference,
            encode,
            settings: [job.settings(), self.settings.clone()].concat(),
            extent: Extent { start: 0, end: *frames, is_last: true, seams, joints },
            backend: backend.clone(),
            rows: job.rows(plan, &scores).map_err(failure)?,
            scores,
            plan: Some(plan.clone()),
            pairing: Pairing::in_step(0..u64::from(*frames)),
            drift: 0.0,
            digests: [None, None],
            rung: Default::default(),
            coding: Default::default(),
            clock: Default::default(),
            footage: None,
            notes: [&job.notes[..], &plan.notes, &job.misfits(plan.format(), None)].concat(),
        })
    }
}

const MIXED_DEVICES: &str = "the frames must be all in host memory or all on one GPU";

impl Running {
    fn check(&self, pair: &[ArrayPicture; 2], names: &[String; 2]) -> Result<()> {
        let kind = |format: Format| (format.without_colour(), format.colour().is_rgb());
        let words = |format: Format| {
            format!("{format} {}", if format.colour().is_rgb() { "RGB" } else { "YUV" })
        };
        for ((picture, expected), name) in pair.iter().zip(self.formats).zip(names) {
            if kind(picture.format()) != kind(expected) {
                let [found, expected] = [picture.format(), expected].map(words);
                refuse!("{name}: expected {expected} as in the first frame, and found {found}");
            }
        }
        Ok(())
    }

    /// The first scorer, with all scores of the others.
    fn collector(&mut self) -> crate::Result<&mut Scorer> {
        let (first, others) = self.stations.split_first_mut().expect("a plan has a rendering");
        for Station { scorer, .. } in others {
            scorer.scores()?;
            for frame in scorer.completed()? {
                frame
                    .iter()
                    .try_for_each(|(name, x)| first.scorer.import(name, frame.index(), x))?;
            }
        }
        Ok(&mut first.scorer)
    }

    fn push(&mut self, pair: [Input; 2]) -> crate::Result<()> {
        for Station { scorer, converters } in &mut self.stations {
            let converted = |side: usize| Input::converted(pair[side].clone(), &converters[side]);
            scorer.push(converted(0), converted(1))?;
        }
        self.frames += 1;
        Ok(())
    }

    #[cfg(feature = "cuda")]
    fn push_from_device(
        &mut self,
        pairs: &[[ArrayPicture; 2]],
        stream: &mut crate::ArrayStream,
    ) -> crate::Result<()> {
        let copies = (pairs.as_flattened().iter()).map(|&array| {
            Ok((array, self.stations[0].scorer.device_picture(array.format().without_colour())?))
        });
        let mut copies = copies.collect::<crate::Result<Vec<_>>>()?;
        stream.copy(&mut copies)?;
        let (copies, _) = copies.as_chunks::<2>();
        copies.iter().try_for_each(|pair| self.push(pair.clone().map(|(_, copy)| copy.into())))
    }
}

impl fmt::Debug for Live {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Live").field("names", &self.names).finish_non_exhaustive()
    }
}
