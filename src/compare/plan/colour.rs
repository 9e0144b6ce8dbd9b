//! Decides between the readings of colour that the tags suggest.

use super::matching::Match;
use crate::compare::error::{ComparisonError, Result, refuse};
use crate::compare::job::Converting;
use crate::compare::notes::Note;
use crate::input::Facts;
use crate::{
    Colour, Conversion, Converter, Format, Isa, Layout, Levels, Matrix, Picture, Transfer,
};

/// How many matches are looked at for one with enough colour.
pub const ATTEMPTS: usize = 6;

/// The size at which colours are compared, which averages most of the encoder's noise away.
const SMALL: (usize, usize) = (96, 54);
/// The share of a reading's error that another must get below to be clearly closer.
const CLEARLY: f64 = 0.7;
/// An error that means nothing, and one that only another transfer explains, in 8-bit levels.
const NEGLIGIBLE: f64 = 0.2;
const TONE_MAPPED: f64 = 10.0;

/// The colour that one video is taken to have, and the colour that it is brought to.
type Reading = [Colour; 2];

pub struct Colours {
    /// The video that is converted: the encode, unless only the reference is RGB.
    moved: usize,
    /// With the squared error of each over the matches so far. The first converts the least.
    readings: Vec<(Reading, f64)>,
    /// The place of the one that takes the tags at their word.
    tagged: usize,
    matches: usize,
    /// Whether one is tagged as HDR, and the other has no tag for its transfer.
    may_be_tone_mapped: bool,
}

impl Colours {
    pub fn new(facts: &[Facts; 2], converting: Converting) -> Result<Self> {
        let tags = facts.each_ref().map(|facts| facts.colour());
        let is_hdr = tags.map(|tags| tags.transfer.map(Transfer::is_hdr));
        let is_mixed = is_hdr.contains(&Some(true)) && is_hdr.contains(&Some(false));
        if is_mixed && converting != Converting::All {
            return hdr_against_sdr(facts, usize::from(tags[1].is_hdr()), "is");
        }
        let moved = usize::from(!tags[0].is_rgb() || tags[1].is_rgb());
        let has_colour = facts.iter().all(|facts| facts.format.planes() > 1);
        let (mut readings, mut tagged) = readings(tags[moved], tags[1 - moved], has_colour);
        if is_mixed || facts.iter().any(|facts| facts.given_colour != Colour::default()) {
            (readings, tagged) = (vec![readings[tagged]], 0);
        }
        Ok(Self {
            moved,
            readings: readings.into_iter().map(|reading| (reading, 0.0)).collect(),
            tagged,
            matches: 0,
            may_be_tone_mapped: is_hdr.contains(&Some(true)) && is_hdr.contains(&None),
        })
    }

    /// Whether another match could change the answer.
    pub fn is_open(&self) -> bool {
        let best = self.best();
        let is_rival = |place| place != best && !self.is_closer(best, place);
        (0..self.readings.len()).any(is_rival) || self.may_be_tone_mapped && self.matches == 0
    }

    pub fn weigh(&mut self, found: &Match, isa: Isa) -> Result<()> {
        if !self.is_open() {
            return Ok(());
        }
        self.add_errors(found, isa).map_err(ComparisonError::of("cannot compare colours"))
    }

    fn add_errors(&mut self, found: &Match, isa: Isa) -> crate::Result<()> {
        let small = Format::new(SMALL.0, SMALL.1, 16, Layout::Yuv444)?;
        let convert = |picture: &Picture, conversion: Conversion| {
            let mut converted = Picture::new(conversion.to)?;
            Converter::new(conversion, isa)?
                .convert(picture.view(), &mut converted)
                .map(|()| converted)
        };
        let shrink = |side: usize| {
            let (picture, view) = (&found.pictures[side], found.framing.0[side]);
            let [from, to] = [picture.format(), small].map(Format::without_colour);
            convert(picture, Conversion { from, area: view.area, turn: view.turn, to })
        };
        let (moved, anchor) = (shrink(self.moved)?, shrink(1 - self.moved)?);
        let planes =
            found.pictures.iter().map(|picture| picture.format().planes()).min().unwrap_or(1);
        for ([from, to], error) in &mut self.readings {
            let read =
                convert(&moved, Conversion::new(small.with_colour(*from), small.with_colour(*to)))?;
            let rows = (0..planes).flat_map(|plane| (0..SMALL.1).map(move |y| (plane, y)));
            let samples = rows.flat_map(|(plane, y)| {
                let [ours, theirs] =
                    [&read, &anchor].map(|side| side.view().plane::<u16>(plane).row(y));
                ours.iter().zip(theirs)
            });
            let squares = samples.map(|(&a, &b)| (f64::from(a.abs_diff(b)) / 256.0).powi(2));
            *error += squares.sum::<f64>() / (planes * SMALL.0 * SMALL.1) as f64;
        }
        self.matches += 1;
        Ok(())
    }

    fn is_closer(&self, place: usize, than: usize) -> bool {
        self.readings[place].1 + NEGLIGIBLE.powi(2) < CLEARLY * self.readings[than].1
    }

    fn best(&self) -> usize {
        let errors = |&a: &usize, &b: &usize| self.readings[a].1.total_cmp(&self.readings[b].1);
        (0..self.readings.len()).min_by(errors).unwrap_or(0)
    }

    /// For the reference and for the encode, the colour that it has and that it is brought to.
    pub fn answer(self, facts: &[Facts; 2], notes: &mut Vec<Note>) -> Result<[Reading; 2]> {
        // What the tags ask for has only to be closer. Anything else has to be clearly so.
        let (best, tagged) = (self.best(), self.tagged);
        let is_helpful = self.matches == 0 || self.readings[tagged].1 < self.readings[0].1;
        let usual = if is_helpful { tagged } else { 0 };
        let chosen = if self.is_closer(best, usual) { best } else { usual };
        let ([from, to], error) = self.readings[chosen];
        if self.may_be_tone_mapped && error > TONE_MAPPED.powi(2) * self.matches as f64 {
            let is_hdr = facts[1].colour().transfer.is_some();
            return hdr_against_sdr(facts, usize::from(is_hdr), "looks like");
        }
        if self.is_closer(chosen, tagged) {
            notes.push(wrong_tag(facts, chosen == 0 && !from.is_rgb()));
        }
        let mut readings = [[Colour::default(); 2]; 2];
        if from != to {
            readings[self.moved] = [from, to];
        }
        if facts.iter().all(|facts| facts.colour().is_rgb()) {
            let yuv = |colour| Colour {
                levels: Some(Levels::Limited),
                matrix: Some(Matrix::Bt601),
                ..colour
            };
            readings = [[to, yuv(to)], [from, yuv(to)]];
        }
        Ok(readings)
    }
}

/// The ways to bring a video tagged `own` to one tagged `other`, and the place of the tags' own.
fn readings(own: Colour, other: Colour, has_colour: bool) -> (Vec<Reading>, usize) {
    let range = |colour: Colour| Some(colour.levels.unwrap_or(Levels::Limited));
    let usual = [Matrix::Bt601, Matrix::Bt709].map(Some);
    let (mut levels, mut matrices) =
        (vec![[range(other); 2]], vec![[other.matrix.or(own.matrix); 2]]);
    let mut stated = 0;
    if own.is_rgb() && !other.is_rgb() {
        // The encoder chose these, and its tags may not say what it did.
        levels = vec![[own.levels, range(other)]];
        levels.extend((range(other) == own.levels).then_some([own.levels, Some(Levels::Limited)]));
        matrices =
            other.matrix.map(Some).into_iter().chain(usual).map(|to| [own.matrix, to]).collect();
        matrices.dedup();
        matrices.truncate(3);
        if matrices.last() == matrices.first() {
            matrices.pop();
        }
    } else {
        if range(own) != range(other) {
            levels.push([range(own), range(other)]);
        }
        let guesses = |known| usual.into_iter().filter(move |&guess| guess != known);
        match [own.matrix, other.matrix] {
            [from, to] if from == to || !has_colour => {}
            [None, to] => matrices.extend(guesses(to).map(|from| [from, to])),
            [from, None] => matrices.extend(guesses(from).map(|to| [from, to])),
            both => (matrices, stated) = (vec![matrices[0], both], 1),
        }
    }
    let mut lights = vec![[Colour::default(); 2]];
    let differ = |a: bool, b: bool, same: bool| a && b && !same;
    if differ(own.transfer.is_some(), other.transfer.is_some(), own.transfer == other.transfer)
        || differ(
            own.primaries.is_some(),
            other.primaries.is_some(),
            own.primaries == other.primaries,
        )
    {
        lights.push([own, other]);
    }

    let (mut readings, mut tagged) = (Vec::new(), 0);
    let asked_levels = if own.is_rgb() { 0 } else { levels.len() - 1 };
    for (l, levels) in levels.iter().enumerate() {
        for (m, matrices) in matrices.iter().enumerate() {
            for (t, light) in lights.iter().enumerate() {
                if [l, m, t] == [asked_levels, stated, lights.len() - 1] {
                    tagged = readings.len();
                }
                readings.push([0, 1].map(|end| Colour {
                    levels: levels[end],
                    matrix: matrices[end],
                    siting: None,
                    ..light[end]
                }));
            }
        }
    }
    (readings, tagged)
}

/// States all of each video's colour, as a model that converts needs. What one video leaves unstated
/// is taken from the other.
pub fn complete(
    facts: &[Facts; 2],
    readings: [Reading; 2],
    notes: &mut Vec<Note>,
) -> Result<[Reading; 2]> {
    let is_converted = readings.map(|[from, to]| from != to);
    let anchor = usize::from(is_converted == [true, false]);
    let implied = Colour {
        levels: facts[anchor].levels().or(facts[1 - anchor].levels()),
        ..Colour::default()
    };
    let tags = facts[anchor].colour().or(facts[1 - anchor].colour()).or(implied);
    let missing = tags.unstated();
    if !missing.is_empty() {
        let flags = missing.iter().map(|key| format!("--color_{key}_ref and --color_{key}_dist"));
        refuse!(
            "the model converts the videos, and neither {} nor {} states all of its colour; give {}",
            facts[0].name,
            facts[1].name,
            flags.collect::<Vec<_>>().join(", ")
        );
    }
    for (untagged, other) in [(&facts[0], &facts[1]), (&facts[1], &facts[0])] {
        notes.extend(untagged.colour().transfer.is_none().then(|| {
            Note::routine(format!(
                "{} states no transfer, so it is read as {} is",
                untagged.name, other.name
            ))
        }));
    }
    let common = readings[1 - anchor][1].or(tags);
    Ok(readings.map(|[from, to]| [from.or(common), to.or(common)]))
}

fn hdr_against_sdr<T>(facts: &[Facts; 2], hdr: usize, verb: &str) -> Result<T> {
    let transfer = facts[hdr].colour().transfer.map(|t| t.to_string()).unwrap_or_default();
    refuse!(
        "{} is HDR ({transfer}) and {} {verb} SDR; map one to the other's transfer with --filter_ref or \
         --filter_dist, or correct a wrong tag there with setparams",
        facts[hdr].name,
        facts[1 - hdr].name
    )
}

fn wrong_tag(facts: &[Facts; 2], is_as_stored: bool) -> Note {
    let [theirs, ours] = facts
        .each_ref()
        .map(|facts| format!("{} ({})", facts.name, Colour { siting: None, ..facts.colour() }));
    let remedy = if is_as_stored { "compared as stored" } else { "converted as the pictures show" };
    Note::warning(format!(
        "a colour tag of {ours} or of {theirs} looks wrong or lost, so they are {remedy}"
    ))
}
