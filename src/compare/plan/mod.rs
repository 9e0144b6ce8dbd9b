//! Decides how a pair of videos is brought to one format. Tags propose, and the pictures decide.

mod colour;
mod fields;
mod light;
mod matching;
mod shape;
mod target;

use std::fmt;

use serde::{Deserialize, Serialize};

use super::error::{ComparisonError, Result, refuse};
use super::feed::Feed;
use super::job::{Converting, Job};
use super::notes::Note;
use crate::input::Facts;
use crate::{Colour, Conversion, Converter, Format, Isa, Matrix};
use colour::Colours;
use light::Lighting;
pub(super) use light::{Rendering, Wish};
use matching::Matcher;
use shape::Framing;
pub use target::Scale;

/// What is done to the frames of a reference and of an encode before they are scored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    reference: Conversion,
    encode: Conversion,
    /// The options that tell a model's CAMBI of the encode as it is stored.
    pub(super) cambi: Vec<(String, u32)>,
    /// What is done for the metrics that read colour, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lighting: Option<Lighting>,
    pub(super) notes: Vec<Note>,
}

impl Plan {
    /// What is done to the reference. It may be the identity.
    pub fn reference(&self) -> Conversion {
        self.reference
    }

    /// What is done to the encode.
    pub fn encode(&self) -> Conversion {
        self.encode
    }

    /// The format in which the pair is scored.
    pub fn format(&self) -> Format {
        self.reference.to.without_colour()
    }

    /// Refuses a plan that was made for other videos, or for metrics that take other pictures.
    pub(super) fn checked(self, videos: [&Facts; 2], wish: Option<Wish>) -> Result<Self> {
        let kind = |lighting: &Lighting| lighting.is_alone;
        if self.lighting.as_ref().map(kind) != wish.map(|wish| wish.is_alone) {
            refuse!("the plan of {} was made for other metrics", videos[1].name);
        }
        for (facts, conversion) in videos.into_iter().zip([self.reference, self.encode]) {
            let is_lit = wish.is_some_and(|wish| wish.is_alone);
            let (name, format) =
                (&facts.name, if is_lit { facts.fullest_format() } else { facts.format });
            if format.without_colour() != conversion.from.without_colour() {
                refuse!("{name} is {format}, and its plan is for {}", conversion.from);
            }
            Converter::new(conversion, Isa::Scalar).map_err(ComparisonError::of("bad plan"))?;
        }
        Ok(self)
    }
}

/// A line for each thing that is done.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "scored at {}", self.format())?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}

/// What the comparison asks of its plans.
#[derive(Clone, Copy)]
pub(super) struct Planner {
    pub scale: Option<Scale>,
    /// Whether frames may be paired out of step.
    pub aligns: bool,
    /// Whether a model reads CAMBI, as those of VMAF v1 do.
    pub reads_cambi: bool,
    pub converting: Converting,
    pub wish: Option<Wish>,
    /// Under test conditions, which prescribe their own conversions: whether depths may differ.
    pub conditions: Option<bool>,
    pub isa: Isa,
}

impl Planner {
    /// The same, for what `job` asks of a plan.
    pub fn for_job(self, job: &Job) -> Self {
        Self { reads_cambi: job.models_read_cambi(), converting: job.converting(), ..self }
    }

    /// It may read the start of both feeds.
    pub fn plan(self, feeds: [&mut Feed; 2]) -> Result<Plan> {
        let facts = feeds.each_ref().map(|feed| feed.facts().clone());
        let (mut framing, mut notes) = (Framing::whole(&facts), Vec::new());
        notes.extend(facts.iter().filter_map(choice_of_track));
        let mut colours = [[Colour::default(); 2]; 2];
        if let Some(depths_may_differ) = self.conditions.filter(|_| facts[1].codec.is_none()) {
            require_one_format(&facts, depths_may_differ)?;
        } else {
            let mut question = Colours::new(&facts, self.converting)?;
            let mut matcher = Matcher::new(feeds, self.aligns, self.isa);
            framing = shape::find(&facts, &mut matcher, &mut notes)?;
            let mut is_woven = !fields::are_in_question(&facts);
            // Grey pictures say nothing of colour, nor still ones of fields.
            for attempt in 0.. {
                let asks_colour = question.is_open() && attempt < colour::ATTEMPTS;
                if !asks_colour && (is_woven || attempt >= fields::ATTEMPTS) {
                    break;
                }
                let Some(found) = matcher.next_match(framing)? else { break };
                question.weigh(&found, self.isa)?;
                is_woven = is_woven || fields::are_woven(&facts, &found, self.isa)?;
            }
            if let Some(blank) = matcher.blank_pair(framing).filter(|_| question.is_open()) {
                question.weigh(&blank, self.isa)?;
            }
            notes.extend((!is_woven).then(|| fields::doubt(&facts)));
            colours = question.answer(&facts, &mut notes)?;
        }
        self.conclude(&facts, framing, colours, notes)
    }

    /// For pictures that are known to show the same area. RGB becomes YUV by any given `matrix`.
    pub fn plan_by_tags(self, facts: &[Facts; 2], matrix: Option<Matrix>) -> Result<Plan> {
        let [theirs, ours] = facts.each_ref().map(|f| [f.format.width(), f.format.height()]);
        if theirs != ours && self.scale.is_none() && self.converting != Converting::All {
            let ([reference, encode], [width, height]) = (facts, theirs);
            refuse!(
                "{}: expected {width}x{height} as in {}, and found {}; to scale it, give --scale \
                 {width}x{height}",
                encode.name,
                reference.name,
                encode.format
            );
        }
        self.conditions.map_or(Ok(()), |depths| require_one_format(facts, depths))?;
        let mut notes = Vec::new();
        let mut colours = Colours::new(facts, self.converting)?.answer(facts, &mut notes)?;
        for [_, to] in colours.iter_mut().filter(|[from, _]| from.is_rgb()) {
            to.matrix = matrix.or(to.matrix);
        }
        self.conclude(facts, Framing::whole(facts), colours, notes)
    }
}

fn choice_of_track(facts: &Facts) -> Option<Note> {
    let [track, count] = facts.track;
    (count > 1).then(|| {
        let (name, flags) = (&facts.name, "--track_ref or --track_dist");
        Note::routine(format!("{name} has {count} video tracks: read track {track} ({flags})"))
    })
}

fn require_one_format([theirs, ours]: &[Facts; 2], depths_may_differ: bool) -> Result<()> {
    let key = |Facts { format, .. }: &Facts| {
        (
            format.width(),
            format.height(),
            format.layout(),
            format.depth() * u32::from(!depths_may_differ),
        )
    };
    if key(ours) != key(theirs) {
        refuse!(
            "{} is {}, and {} is {}; test conditions prescribe how to convert, so do that first, or \
             add --convert",
            ours.name,
            ours.format,
            theirs.name,
            theirs.format
        );
    }
    Ok(())
}
