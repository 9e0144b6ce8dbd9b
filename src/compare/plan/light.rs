//! The pictures for a metric that reads colour, as SSIMULACRA2 does.
//!
//! The other metrics take YUV with the coarser of the two layouts. That would hide what an encode
//! has lost of its reference's colour, and add the rounding of a trip through YUV.

use serde::{Deserialize, Serialize};

use super::Plan;
use crate::compare::error::{ComparisonError, Result, refuse};
use crate::feature::Ssimulacra2;
use crate::input::{Extras, Facts};
use crate::{
    Colour, Conversion, Converter, Feature, Format, Input, Layout, Levels, Matrix, Picture,
    Transfer,
};

/// What a job asks of its plans, if it reads colour.
#[derive(Clone, Copy)]
pub(in crate::compare) struct Wish {
    /// What its options say in place of the tags.
    pub stated: Colour,
    /// Whether it reads nothing else.
    pub is_alone: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Lighting {
    /// That of the reference, and that of the encode.
    pub conversions: [Conversion; 2],
    /// What both then have.
    pub colour: Colour,
    /// The greys on which transparent pictures are laid. The lowest score counts.
    backdrops: Vec<f32>,
    /// Whether no other metric is scored, so that the plan's own conversions are these.
    pub is_alone: bool,
}

/// A pair of pictures that is scored, and the features that are given it.
#[derive(Clone, Copy, Debug)]
pub(in crate::compare) struct Rendering {
    pub conversions: [Conversion; 2],
    pub backdrop: Option<f32>,
    /// Whether it is for the models, and the features that take samples as they are.
    pub has_samples: bool,
    /// Its colour, if it is for the features that read that.
    colour: Option<Colour>,
}

impl Rendering {
    pub fn format(&self) -> Format {
        self.conversions[0].to.without_colour()
    }

    /// The picture that it takes in place of a frame's own.
    pub fn substitute<'a>(&self, extras: &'a Extras) -> Option<&'a Picture> {
        extras.full.as_ref().filter(|_| self.colour.is_some())
    }

    /// `picture` with its conversion, and laid on the backdrop if it is transparent.
    pub fn input(
        &self,
        picture: Input<'static>,
        extras: &Extras,
        converter: &Converter,
    ) -> crate::Result<Input<'static>> {
        match (picture, &extras.alpha, self.backdrop) {
            (Input::Owned(picture), Some(alpha), Some(grey)) => {
                converter.convert_onto(grey, picture.view(), alpha.view()).map(Input::Owned)
            }
            (picture, ..) => Ok(Input::converted(picture, converter)),
        }
    }

    /// `feature` as it is scored on these pictures, if it is.
    pub fn request(&self, feature: &Feature) -> Option<Feature> {
        match feature.stated_colour() {
            Some(_) => self.colour.map(|colour| feature.in_colour(colour)),
            None => self.has_samples.then(|| feature.clone()),
        }
    }
}

/// A video's tags, with what goes without saying for its kind.
fn tags(facts: &Facts) -> Colour {
    let (tags, is_image) = (facts.colour(), facts.is_still());
    tags.or(Colour {
        levels: (is_image && facts.format.planes() == 1).then_some(Levels::Full),
        transfer: (is_image || tags.is_rgb()).then_some(Transfer::Srgb),
        ..Colour::default()
    })
}

/// The colour of each video. What `plain` found by comparing their pictures outranks the tags, and
/// what it does not convert is the same in both.
fn colours(facts: &[Facts; 2], plain: [Conversion; 2], stated: Colour) -> [Colour; 2] {
    let tags = facts.each_ref().map(tags);
    let found = [0, 1].map(|side| {
        let (own, other) = (plain[side].from.colour(), plain[1 - side].to.colour());
        let is_grey_image = facts[side].is_still() && facts[side].format.planes() == 1;
        let levels = tags[side].levels.filter(|_| is_grey_image);
        let found = Colour { levels, ..Colour::default() }.or(own).or(other);
        let found = Colour { siting: tags[side].siting, ..found };
        let stated = Colour { transfer: None, primaries: None, ..stated };
        if found.is_rgb() { found } else { stated.or(found) }
    });
    let reference = facts[0].format.with_colour(found[0].or(tags[0]).or(tags[1]));
    let reference = Ssimulacra2::default().colour(reference);
    [reference, found[1].or(reference)]
}

impl Lighting {
    /// `plain` has the conversions for the other metrics, whose areas and size hold here too.
    pub fn new(facts: &[Facts; 2], plain: [Conversion; 2], wish: Wish) -> Result<Self> {
        let Wish { stated, is_alone } = wish;
        let (colours, stored) =
            (colours(facts, plain, stated), facts.each_ref().map(Facts::fullest_format));
        for (facts, colour) in facts.iter().zip(colours) {
            if colour.is_rgb() && facts.format.layout().chroma_shift() != (0, 0) {
                refuse!("{} is {}, and so cannot be RGB", facts.name, facts.format);
            }
        }
        let backdrops = match facts.each_ref().map(|facts| facts.has_alpha) {
            [true, _] => vec![0.1, 0.9],
            [false, true] => vec![0.5],
            [false, false] => Vec::new(),
        };
        let size = [plain[0].to.width(), plain[0].to.height()];
        let format = |depth, layout| {
            Format::new(size[0], size[1], depth, layout).map_err(ComparisonError::of("bad plan"))
        };
        let has_one_depth = stored[0].depth() == stored[1].depth();
        let is_video = [0, 1].map(|side| !facts[side].is_still() && !colours[side].is_rgb());
        // A change of depth is a shift, which in full range would move white.
        let is_limited = colours.iter().all(|colour| colour.levels == Some(Levels::Limited));
        let stays_yuv = is_video == [true; 2] && stored[0].layout() == stored[1].layout();
        if backdrops.is_empty() && stays_yuv && (has_one_depth || is_limited) {
            let to = format(stored[0].depth().max(stored[1].depth()), stored[0].layout())?;
            let conversions =
                plain.map(|plain| Conversion { to: to.with_colour(plain.to.colour()), ..plain });
            return Ok(Self { conversions, colour: colours[0], backdrops, is_alone });
        }

        let keeps_size = |c: &Conversion| c.turn.axes([c.area.width, c.area.height]) == size;
        let is_plain = backdrops.is_empty() && has_one_depth && plain.iter().all(keeps_size);
        let (depth, levels) = match is_plain && is_video == [false; 2] {
            // What a decoder of images gives.
            true => (stored[0].depth(), Levels::Full),
            // Limited range has the same white whatever the depth that it is made from.
            false => (16, Levels::Limited),
        };
        let colour = Colour { levels: Some(levels), matrix: Some(Matrix::Rgb), ..colours[0] };
        let to = format(depth, Layout::Yuv444)?.with_colour(colour);
        let conversions = [0, 1].map(|side| Conversion {
            from: stored[side].with_colour(colours[side]),
            to,
            ..plain[side]
        });
        Ok(Self { conversions, colour, backdrops, is_alone })
    }
}

impl Plan {
    /// The pairs of pictures that are scored, of which there is one unless a metric reads colour.
    pub(in crate::compare) fn renderings(&self) -> Vec<Rendering> {
        let conversions = [self.reference, self.encode];
        let plain = Rendering { conversions, backdrop: None, has_samples: true, colour: None };
        let Some(lighting) = &self.lighting else { return vec![plain] };
        let lit =
            Rendering { conversions: lighting.conversions, colour: Some(lighting.colour), ..plain };
        let backdrops = match &lighting.backdrops[..] {
            [] if lit.conversions == conversions && !lighting.colour.is_rgb() => return vec![lit],
            [] => vec![None],
            greys => greys.iter().copied().map(Some).collect(),
        };
        let lit =
            backdrops.into_iter().map(|backdrop| Rendering { backdrop, has_samples: false, ..lit });
        (!lighting.is_alone).then_some(plain).into_iter().chain(lit).collect()
    }
}
