//! The scorers of a run. Encodes whose reference is converted alike share one.

use std::ops::RangeInclusive;

use super::error::{ComparisonError, Result};
use super::hardware::Setup;
use super::job::Job;
use super::plan::{Plan, Rendering};
use super::supply::Frame;
use crate::{Conversion, Converter, Input, Isa, Scorer, Scores};

/// An encode's place in a scorer.
#[derive(Clone, Copy)]
struct Seat {
    scorer: usize,
    index: usize,
    /// The frame from which that scorer has no use for it.
    until: u32,
}

/// What is known of one rendering of an encode. Most encodes have one.
struct Member<'a> {
    encode: usize,
    name: String,
    plan: &'a Plan,
    rendering: Rendering,
    /// Each takes over from the one before.
    seats: Vec<Seat>,
    /// The last frame that was submitted.
    latest: Option<u32>,
}

pub(super) struct Scorers<'a> {
    job: &'a Job,
    setup: Setup,
    isa: Isa,
    frames: RangeInclusive<u32>,
    members: Vec<Member<'a>>,
    scorers: Vec<Scorer>,
    converters: Vec<Converter>,
    /// The back ends that have been used.
    pub description: String,
}

impl<'a> Scorers<'a> {
    pub fn new(
        job: &'a Job,
        setup: Setup,
        isa: Isa,
        frames: RangeInclusive<u32>,
        encodes: impl Iterator<Item = (String, &'a Plan)>,
    ) -> Result<Self> {
        let members = encodes.enumerate().flat_map(|(encode, (name, plan))| {
            plan.renderings().into_iter().map(move |rendering| {
                let name = name.clone();
                Member { encode, name, plan, rendering, seats: Vec::new(), latest: None }
            })
        });
        let (members, description) = (members.collect(), setup.description.clone());
        let (scorers, converters) = Default::default();
        let mut all = Self { job, setup, isa, frames, members, scorers, converters, description };
        all.seat((0..all.members.len()).collect())?;
        Ok(all)
    }

    fn members_of(&self, encode: usize) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(move |&member| self.members[member].encode == encode)
    }

    /// Gives these members seats in new scorers, for the frames that their earlier seats leave.
    fn seat(&mut self, mut members: Vec<usize>) -> Result<()> {
        let reference = |member: usize| {
            let Rendering { conversions, backdrop, .. } = self.members[member].rendering;
            (conversions[0], backdrop)
        };
        let mut groups: Vec<Vec<usize>> = Vec::new();
        while let Some(first) = members.first().copied().map(reference) {
            groups.push(members.extract_if(.., |member| reference(*member) == first).collect());
        }
        for group in &groups {
            let mut builder = self.setup.share(groups.len());
            for (index, &member) in group.iter().enumerate() {
                let Member { plan, rendering, seats, latest, .. } = &mut self.members[member];
                let mut first = *self.frames.start();
                match (seats.last_mut(), *latest) {
                    (Some(seat), Some(latest)) => {
                        first = first.max(latest.saturating_add(1 + Scorer::LEAD_IN));
                        self.scorers[seat.scorer].encode(seat.index).end_range(first - 1);
                        seat.until = first.saturating_add(Scorer::LEAD_OUT);
                    }
                    _ => seats.clear(),
                }
                seats.push(Seat { scorer: self.scorers.len(), index, until: u32::MAX });
                builder =
                    builder.encode(self.job.encode(plan, rendering, first..=*self.frames.end()));
            }
            self.scorers
                .push(builder.build().map_err(ComparisonError::of("cannot start scoring"))?);
            let place = self.scorers.len() - 1;
            let prepared = self.scorers[place].prepare(self.members[group[0]].rendering.format());
            prepared.map_err(|cause| failure(&self.members, place, cause))?;
        }
        Ok(())
    }

    /// Lets another back end take over. No score changes by that.
    pub fn move_to(&mut self, setup: Setup) -> Result<()> {
        self.description += &format!(", then {}", setup.description);
        self.setup = setup;
        self.seat((0..self.members.len()).collect())
    }

    /// Forgets an encode's scores.
    pub fn restart(&mut self, encode: usize) -> Result<()> {
        let members: Vec<_> = self.members_of(encode).collect();
        members.iter().for_each(|&member| self.members[member].latest = None);
        self.seat(members)
    }

    /// Whether chroma may be read of an encode's own pictures, and of the reference's for it.
    pub fn reads_chroma(&self, encode: usize) -> bool {
        self.members_of(encode).any(|member| {
            let Member { rendering, seats, .. } = &self.members[member];
            let mixes_planes = |Conversion { from, to, .. }| from.colour() != to.colour();
            rendering.conversions.into_iter().any(mixes_planes)
                || seats.iter().any(|seat| self.scorers[seat.scorer].reads_chroma())
        })
    }

    /// Submits a reference picture with a frame of each of some encodes.
    pub fn push(&mut self, reference: &Frame, frames: &[(usize, u32, Frame)]) -> Result<()> {
        let members = frames.iter().flat_map(|(encode, frame, picture)| {
            self.members_of(*encode).map(move |member| (member, *frame, picture))
        });
        let members: Vec<_> = members.collect();
        for scorer in 0..self.scorers.len() {
            let (mut seated, mut shared) = (Vec::new(), None);
            for &(member, frame, picture) in &members {
                let Member { seats, rendering, .. } = &self.members[member];
                if let Some(seat) =
                    seats.iter().find(|seat| seat.scorer == scorer && frame < seat.until)
                {
                    shared = Some(*rendering);
                    seated.push((seat.index, frame, self.input(picture, *rendering, 1)?));
                }
            }
            if let Some(rendering) = shared {
                let reference = self.input(reference, rendering, 0)?;
                let pushed = self.scorers[scorer].push_encodes(reference, seated);
                pushed.map_err(|cause| failure(&self.members, scorer, cause))?;
            }
        }
        members.iter().for_each(|&(member, frame, _)| self.members[member].latest = Some(frame));
        Ok(())
    }

    /// `side` is 0 for a frame of the reference, and 1 for an encode's.
    fn input(
        &mut self,
        frame: &Frame,
        rendering: Rendering,
        side: usize,
    ) -> Result<Input<'static>> {
        let (picture, format) = match rendering.substitute(&frame.extras) {
            Some(full) => (full.clone().into(), full.format()),
            None => (frame.picture.clone(), frame.format),
        };
        let conversion = rendering.conversions[side].adapted_to(format);
        if conversion.is_identity() && rendering.backdrop.is_none() {
            let colour = conversion.from.colour().or(frame.format.colour());
            return Ok(picture.with_colour(colour));
        }
        let known = self.converters.iter().position(|known| known.conversion() == conversion);
        let place = match known {
            Some(place) => place,
            None => {
                // A stream may change its size any number of times.
                self.converters.truncate(4 * self.members.len());
                let converter = Converter::new(conversion, self.isa);
                self.converters
                    .insert(0, converter.map_err(ComparisonError::of("cannot convert"))?);
                0
            }
        };
        let input = rendering.input(picture, &frame.extras, &self.converters[place]);
        input.map_err(ComparisonError::of("cannot convert"))
    }

    /// An encode's scores in each of its seats, once the frames in flight are in.
    pub fn scores_so_far(&mut self, encode: usize) -> Result<Vec<&Scores>> {
        let Self { members, scorers, .. } = self;
        let seated = scorers.iter_mut().enumerate().filter_map(|(place, scorer)| {
            let ours = members.iter().filter(|member| member.encode == encode);
            let seat = ours.flat_map(|member| &member.seats).find(|seat| seat.scorer == place)?;
            let scores = scorer.encode(seat.index).scores_through(u32::MAX);
            Some(scores.map_err(|cause| failure(members, place, cause)))
        });
        seated.collect()
    }

    /// Each encode's scores.
    pub fn finish(self) -> Result<Vec<Scores>> {
        let mut finished = Vec::new();
        for (place, scorer) in self.scorers.into_iter().enumerate() {
            let scores =
                scorer.finish_encodes().map_err(|cause| failure(&self.members, place, cause))?;
            finished.push(scores.into_iter().map(Some).collect::<Vec<_>>());
        }
        let mut join = |member: &Member| {
            let mut parts =
                member.seats.iter().filter_map(|seat| finished[seat.scorer][seat.index].take());
            let mut whole = parts.next().expect("every member has a seat");
            parts.try_for_each(|part| whole.append(part)).map(|()| whole)
        };
        let encodes = self.members.chunk_by(|a, b| a.encode == b.encode).map(|members| {
            let whole = members.iter().map(&mut join).reduce(|a, b| a?.with_lowest(b?));
            let subject = format!("cannot score {}", members[0].name);
            whole.expect("every encode has a member").map_err(ComparisonError::of(subject))
        });
        encodes.collect()
    }
}

fn failure(members: &[Member], scorer: usize, cause: crate::Error) -> ComparisonError {
    let seated =
        members.iter().filter(|member| member.seats.iter().any(|seat| seat.scorer == scorer));
    let names: Vec<_> = seated.map(|member| member.name.as_str()).collect();
    ComparisonError::Engine { subject: format!("cannot score {}", names.join(", ")), cause }
}
