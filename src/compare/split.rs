//! One comparison, cut into parts for several machines.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::coding::Tally;
use super::error::{ComparisonError, Result, refuse};
use super::outcome::{Extent, Outcome};
use super::plan::Plan;
use super::planned::Planned;
use super::route::Survey;
use crate::input::{Index, Packets};

/// How many times longer a part is for a GPU, which takes seconds to start and then is fast.
const GPU_LENGTH: u64 = 8;

/// The machines, or shares of machines, among which a comparison is split.
#[derive(Clone, Copy, Debug, Default)]
pub struct Crew {
    /// How many parts can be scored at once on processors.
    pub cpus: usize,
    /// How many can be on GPUs.
    pub gpus: usize,
    /// How many parts to make, in place of a number that follows from the videos' length.
    pub parts: Option<usize>,
}

/// All that is decided once for a comparison whose parts are scored apart. Send it with serde.
///
/// ```no_run
/// use vmaf::{Comparison, Crew};
///
/// let job = || Comparison::new("master.mov").encode("encode.mp4");
/// let split = job().plan()?.split(Crew { cpus: 4, ..Crew::default() })?;
/// let parts = (0..split.parts()).map(|part| job().part(&split, part)?.run());
/// let outcomes = split.merge(parts.collect::<Result<Vec<_>, _>>()?)?;
/// # Ok::<(), vmaf::ComparisonError>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Split {
    pub(super) plans: Vec<Plan>,
    pub(super) ranges: Vec<Range<u32>>,
    /// For each video, so that no part reads a whole file to list its packets.
    pub(super) indices: Vec<Option<Index>>,
    /// For each encode, for the same reason.
    packets: Vec<Option<Packets>>,
    suits_gpus: bool,
    pairs: Option<u64>,
}

impl Planned {
    /// Cuts it at key frames. Videos that are short, or cannot be entered anywhere, stay whole.
    pub fn split(mut self, crew: Crew) -> Result<Split, ComparisonError> {
        let (videos, longest) = self.estimate(1);
        self.context.hardware.ranges = crew.parts;
        let Self { context, frames, .. } = &self;
        let suits_gpus = crew.gpus > 0 && context.frames_before_gpu == Some(0);
        let (workers, length) = if suits_gpus { (crew.gpus, GPU_LENGTH) } else { (crew.cpus, 1) };
        let tallies: Vec<_> = videos[1..].iter().map(|v| Tally::start(v, frames.end)).collect();
        let survey = Survey::new(context, &videos, frames.clone(), longest, true);
        let ranges = match crew.parts {
            Some(..=1) => vec![frames.clone()],
            parts => survey.cut(parts.unwrap_or(workers).max(1), length),
        };
        let (start, end) = (frames.start as u32, frames.end as u32);
        let (is_last, (seams, joints)) = (frames.end >= videos[0].limit, Default::default());
        let whole = Extent { start, end, is_last, seams, joints };
        // A comparison of one part does its own listing, beside its scoring.
        let is_cut = ranges.len() > 1;
        let indices = survey.indices.into_iter().map(|index| index.map(Arc::unwrap_or_clone));
        let packets = tallies.into_iter().filter(|_| is_cut).map(|tally| tally.finish(whole));
        Ok(Split {
            plans: context.plans.clone(),
            ranges: ranges.into_iter().map(|range| range.start as u32..range.end as u32).collect(),
            indices: indices.filter(|_| is_cut).collect(),
            packets: packets.collect::<Result<_>>()?,
            suits_gpus,
            pairs: context.expected_pairs,
        })
    }
}

impl Split {
    /// How many parts it has.
    pub fn parts(&self) -> usize {
        self.ranges.len()
    }

    /// Whether the parts are meant for the crew's GPUs. They are if that repays starting them.
    pub fn suits_gpus(&self) -> bool {
        self.suits_gpus
    }

    /// About how many pairs of frames there are in all, if the videos say.
    pub fn pairs(&self) -> Option<u64> {
        self.pairs
    }

    /// Joins the outcomes of the parts, in their order, into those of one run.
    ///
    /// Where it fails, or a part is refused, the videos are not as their indices claim, and the
    /// comparison is to be run whole.
    pub fn merge(&self, parts: Vec<Vec<Outcome>>) -> Result<Vec<Outcome>, ComparisonError> {
        if parts.len() != self.parts() || parts.iter().any(|part| part.len() != self.plans.len()) {
            refuse!("expected {} parts of {} encodes", self.parts(), self.plans.len());
        }
        let mut parts = parts.into_iter();
        let mut wholes = parts.next().unwrap_or_default();
        for part in parts {
            let joined = wholes.into_iter().zip(part).map(|(whole, next)| whole.joined(next));
            wholes = match joined.collect() {
                Ok(joined) => joined,
                Err(why) => refuse!("cannot join the parts: {why}"),
            };
        }
        for (whole, &packets) in wholes.iter_mut().zip(&self.packets) {
            whole.coding.packets = packets;
        }
        Ok(wholes.into_iter().map(Outcome::settled).collect())
    }
}
