//! The scorers of a run. Encodes whose reference is converted alike share one.

use std::ops::RangeInclusive;

use super::error::{ComparisonError, Result};
use super::hardware::Setup;
use super::job::Job;
use super::plan::Plan;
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

/// What is known of one encode.
struct Member<'a> {
    name: String,
    plan: &'a Plan,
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
        let members =
            encodes.map(|(name, plan)| Member { name, plan, seats: Vec::new(), latest: None });
        let (members, description) = (members.collect(), setup.description.clone());
        let (scorers, converters) = Default::default();
        let mut all = Self { job, setup, isa, frames, members, scorers, converters, description };
        all.seat((0..all.members.len()).collect())?;
        Ok(all)
    }

    /// Gives these encodes seats in new scorers, for the frames that their earlier seats leave.
    fn seat(&mut self, mut encodes: Vec<usize>) -> Result<()> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        while let Some(reference) =
            encodes.first().map(|&first| self.members[first].plan.reference())
        {
            let shares = |encode: &mut usize| self.members[*encode].plan.reference() == reference;
            groups.push(encodes.extract_if(.., shares).collect());
        }
        for group in &groups {
            let mut builder = self.setup.share(groups.len());
            for (index, &encode) in group.iter().enumerate() {
                let Member { plan, seats, latest, .. } = &mut self.members[encode];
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
                builder = builder.encode(self.job.encode(plan, first..=*self.frames.end()));
            }
            self.scorers
                .push(builder.build().map_err(ComparisonError::of("cannot start scoring"))?);
            let place = self.scorers.len() - 1;
            let prepared = self.scorers[place].prepare(self.members[group[0]].plan.format());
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
        self.members[encode].latest = None;
        self.seat(vec![encode])
    }

    /// Whether chroma may be read of an encode's own pictures, and of the reference's for it.
    pub fn reads_chroma(&self, encode: usize) -> bool {
        let Member { plan, seats, .. } = &self.members[encode];
        let mixes_planes = |Conversion { from, to, .. }| from.colour() != to.colour();
        mixes_planes(plan.reference())
            || mixes_planes(plan.encode())
            || seats.iter().any(|seat| self.scorers[seat.scorer].reads_chroma())
    }

    /// Submits a reference picture with a frame of each of some encodes.
    pub fn push(&mut self, reference: &Frame, frames: &[(usize, u32, Frame)]) -> Result<()> {
        for scorer in 0..self.scorers.len() {
            let (mut seated, mut encodes) = (Vec::new(), Vec::new());
            for (encode, frame, picture) in frames {
                let Member { seats, plan, .. } = &self.members[*encode];
                if let Some(seat) =
                    seats.iter().find(|seat| seat.scorer == scorer && *frame < seat.until)
                {
                    encodes.push(*encode);
                    seated.push((seat.index, *frame, self.input(picture, plan.encode())?));
                }
            }
            if let Some(&first) = encodes.first() {
                let reference = self.input(reference, self.members[first].plan.reference())?;
                let pushed = self.scorers[scorer].push_encodes(reference, seated);
                pushed.map_err(|cause| failure(&self.members, scorer, cause))?;
            }
        }
        frames.iter().for_each(|&(encode, frame, _)| self.members[encode].latest = Some(frame));
        Ok(())
    }

    fn input(&mut self, frame: &Frame, conversion: Conversion) -> Result<Input<'static>> {
        let conversion = conversion.adapted_to(frame.format);
        if conversion.is_identity() {
            return Ok(frame
                .picture
                .clone()
                .with_colour(conversion.from.colour().or(frame.format.colour())));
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
        Ok(Input::converted(frame.picture.clone(), &self.converters[place]))
    }

    /// An encode's scores in each of its seats, once the frames in flight are in.
    pub fn scores_so_far(&mut self, encode: usize) -> Result<Vec<&Scores>> {
        let Self { members, scorers, .. } = self;
        let seated = scorers.iter_mut().enumerate().filter_map(|(place, scorer)| {
            let seat = members[encode].seats.iter().find(|seat| seat.scorer == place)?;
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
        let join = |member: &Member| {
            let mut parts =
                member.seats.iter().filter_map(|seat| finished[seat.scorer][seat.index].take());
            let mut whole = parts.next().expect("every encode has a seat");
            let joined = parts.try_for_each(|part| whole.append(part));
            joined
                .map(|()| whole)
                .map_err(ComparisonError::of(format!("cannot score {}", member.name)))
        };
        self.members.iter().map(join).collect()
    }
}

fn failure(members: &[Member], scorer: usize, cause: crate::Error) -> ComparisonError {
    let seated =
        members.iter().filter(|member| member.seats.iter().any(|seat| seat.scorer == scorer));
    let names: Vec<_> = seated.map(|member| member.name.as_str()).collect();
    ComparisonError::Engine { subject: format!("cannot score {}", names.join(", ")), cause }
}
