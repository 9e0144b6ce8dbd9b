//! One pair of pictures as it was scored, and the choice of such pairs.

use std::str::FromStr;

use super::Outcome;
use crate::{Colour, Error, Feature, Map, Picture, PictureRef};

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
    pub(super) pictures: [Picture; 2],
    pub(super) colour: Colour,
    pub(super) features: Vec<Feature>,
}

impl Still {
    /// The index of the encode's frame.
    pub fn frame(&self) -> u32 {
        self.frame
    }

    /// The reference's picture.
    pub fn reference(&self) -> PictureRef<'_> {
        self.pictures[0].view()
    }

    /// The encode's picture.
    pub fn encode(&self) -> PictureRef<'_> {
        self.pictures[1].view()
    }

    /// What is known of the colour of both.
    pub fn colour(&self) -> Colour {
        self.colour
    }

    /// The maps of VIF, ADM and CAMBI, and of any other metric of the comparison that has one.
    ///
    /// Each has the options with which it was scored, or else its defaults. One that was not
    /// scored is left out if the pictures are too small for it.
    pub fn maps(&self) -> crate::Result<Vec<Map>> {
        let maps = self.features.iter().map(|feature| feature.map(self.reference(), self.encode()));
        maps.filter(|map| !matches!(map, Err(Error::TooSmall { .. }))).collect()
    }
}
