//! One pair of pictures as it was scored, and the choice of such pairs.

use std::cmp::min_by;
use std::str::FromStr;

use super::Outcome;
use super::plan::Rendering;
use crate::engine::Renditions;
use crate::{Colour, Error, Feature, Input, Isa, Map, Picture, PictureRef, Result};

/// Which frames of each encode to show.
///
/// ```
/// use vmaf::Pick;
///
/// assert_eq!("worst:5".parse(), Ok(Pick::Worst(5)));
/// assert_eq!("7,20-22".parse(), Ok(Pick::Frames(vec![7, 20, 21, 22])));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pick {
    /// The worst frame of each of up to this many [stretches](Outcome::worst_stretches).
    Worst(usize),
    /// These frames of the encode.
    Frames(Vec<u32>),
}

impl Pick {
    /// How many stretches are shown by default, and at most by a summary or a report.
    pub(crate) const STRETCHES: usize = 3;
    /// The most frames that text may name.
    const MOST: usize = 1000;

    /// The frames that it picks of an outcome.
    pub fn frames(&self, outcome: &Outcome) -> Vec<u32> {
        match self {
            Self::Worst(count) => {
                outcome.worst_stretches(*count).iter().map(|s| s.worst_frame).collect()
            }
            Self::Frames(frames) => frames.clone(),
        }
    }
}

/// The frames that a report shows.
impl Default for Pick {
    fn default() -> Self {
        Self::Worst(Self::STRETCHES)
    }
}

impl FromStr for Pick {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let span = |span: &str| {
            let (first, last) = span.split_once('-').unwrap_or((span, span));
            Some(first.trim().parse::<u32>().ok()?..=last.trim().parse().ok()?)
                .filter(|span| !span.is_empty())
        };
        let listed = || {
            let spans = text.split(',').map(span).collect::<Option<Vec<_>>>()?;
            let mut frames: Vec<_> = spans.into_iter().flatten().take(Self::MOST + 1).collect();
            let is_few = frames.len() <= Self::MOST;
            frames.sort_unstable();
            frames.dedup();
            is_few.then_some(Self::Frames(frames))
        };
        let pick = match text.strip_prefix("worst:") {
            _ if text == "worst" => Some(Self::default()),
            Some(count) => {
                count.parse().ok().filter(|n| (1..=Self::MOST).contains(n)).map(Self::Worst)
            }
            None => listed(),
        };
        pick.ok_or_else(|| {
            format!("expected worst:N or frames such as 7,20-22, up to {}", Self::MOST)
        })
    }
}

/// A frame of an encode and its reference frame, paired, cropped and converted as they were scored.
/// Their formats state what is known of their colour.
///
/// ```no_run
/// let outcome = vmaf::Comparison::new("master.mov").encode("encode.mp4").run()?.remove(0);
/// let still = outcome.still(outcome.worst_stretches(1)[0].worst_frame)?;
/// for map in still.maps()? {
///     println!("{}: {} at the centre", map.title(), map.at(map.width() / 2, map.height() / 2));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Still {
    pub(super) frame: u32,
    /// In each form in which they were scored. The first is shown.
    pub(super) pairs: Vec<Pair>,
    pub(super) features: Vec<Feature>,
}

impl Still {
    /// The index of the encode's frame.
    pub fn frame(&self) -> u32 {
        self.frame
    }

    /// The reference's picture.
    pub fn reference(&self) -> PictureRef<'_> {
        self.pairs[0].pictures[0].view()
    }

    /// The encode's picture.
    pub fn encode(&self) -> PictureRef<'_> {
        self.pairs[0].pictures[1].view()
    }

    /// The maps of VIF, ADM and CAMBI, and of any other metric of the comparison that has one.
    ///
    /// Each has the options with which it was scored, or else its defaults. One that was not
    /// scored is left out if the pictures are too small for it, or are RGB. Under a model with a
    /// [`ConversionTarget`](crate::ConversionTarget), a map is of that conversion, and has its size.
    pub fn maps(&self) -> Result<Vec<Map>> {
        let lowest = |feature: &Feature| {
            let maps = self.pairs.iter().filter_map(|pair| pair.map(feature));
            maps.reduce(|a, b| Ok(min_by(a?, b?, |a, b| a.score().total_cmp(&b.score()))))
        };
        let maps = self.features.iter().filter_map(lowest);
        maps.filter(|map| !matches!(map, Err(Error::TooSmall { .. }))).collect()
    }
}

/// The reference's picture and the encode's, in one rendering.
#[derive(Clone, Debug)]
pub(super) struct Pair {
    rendering: Rendering,
    /// The stored pictures with their planned conversions, and what those make of them.
    inputs: [Input<'static>; 2],
    pictures: [Picture; 2],
}

impl Pair {
    /// `tags` fill in what the rendering does not state of each side's colour.
    pub fn new(
        rendering: Rendering,
        inputs: [Input<'static>; 2],
        tags: [Colour; 2],
    ) -> Result<Self> {
        let [reference, encode] = [0, 1].map(|side| {
            let colour = rendering.conversions[side].to.colour().or(tags[side]);
            converted(&inputs[side]).map(|picture| picture.with_colour(colour))
        });
        Ok(Self { rendering, inputs, pictures: [reference?, encode?] })
    }

    /// `None` if the feature is not scored on this rendering.
    fn map(&self, feature: &Feature) -> Option<Result<Map>> {
        let feature = self.rendering.request(feature)?;
        let pictures = self.measured_by(&feature);
        Some(pictures.and_then(|[reference, encode]| feature.map(reference.view(), encode.view())))
    }

    fn measured_by(&self, feature: &Feature) -> Result<[Picture; 2]> {
        let Some(target) = feature.conversion_target() else { return Ok(self.pictures.clone()) };
        let (mut renditions, given) = (Renditions::new(Isa::best()), self.pictures[0].format());
        let mut render = |input, side| {
            let picture = converted(&renditions.of(input, side, target, given)?);
            picture.map(|picture| picture.with_colour(target.colour))
        };
        Ok([render(&self.inputs[0], "reference")?, render(&self.inputs[1], "distorted")?])
    }
}

/// A stored picture, after any conversion that goes with it.
fn converted(input: &Input) -> Result<Picture> {
    match input {
        Input::Owned(picture) => Ok(picture.clone()),
        Input::Converted { source, converter } => {
            let mut picture = Picture::new(converter.conversion().to)?;
            converter.convert(converted(source)?.view(), &mut picture).map(|()| picture)
        }
        _ => unreachable!("stills are read on the host"),
    }
}
