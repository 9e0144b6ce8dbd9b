//! What a conversion is asked to do.

use serde::{Deserialize, Serialize};

use super::encoding::Encoding;
use super::recipe::Recipe;
use crate::{Error, Format, Result};

/// A rectangle of a picture, in luma samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Area {
    /// The first column.
    pub x: usize,
    /// The first row.
    pub y: usize,
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl Area {
    /// The whole of a picture.
    pub fn of(format: Format) -> Self {
        Self { x: 0, y: 0, width: format.width(), height: format.height() }
    }

    /// Refuses an area that is empty or reaches outside the picture.
    pub(super) fn check(self, format: Format) -> Result<()> {
        let Self { x, y, width, height } = self;
        let fits = |start: usize, len, side| len > 0 && start.saturating_add(len) <= side;
        if fits(x, width, format.width()) && fits(y, height, format.height()) {
            return Ok(());
        }
        Err(Error::InvalidArgument(format!("{width}x{height} at {x},{y} is no area of {format}")))
    }
}

/// A clockwise rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Turn {
    /// As stored.
    #[default]
    None,
    /// 90 degrees: the left edge becomes the top.
    Quarter,
    /// 180 degrees.
    Half,
    /// 270 degrees: the right edge becomes the top.
    ThreeQuarters,
}

impl Turn {
    /// The turn that undoes it.
    #[must_use]
    pub fn inverse(self) -> Self {
        match self {
            Self::Quarter => Self::ThreeQuarters,
            Self::ThreeQuarters => Self::Quarter,
            Self::None | Self::Half => self,
        }
    }

    /// Swaps what is said of the two axes, if the turn does.
    pub(crate) fn axes<T>(self, [across, down]: [T; 2]) -> [T; 2] {
        match self {
            Self::None | Self::Half => [across, down],
            Self::Quarter | Self::ThreeQuarters => [down, across],
        }
    }

    /// Whether the stored columns, and the stored rows, are read backwards.
    pub(super) fn reverses(self) -> [bool; 2] {
        match self {
            Self::None => [false, false],
            Self::Quarter => [false, true],
            Self::Half => [true, true],
            Self::ThreeQuarters => [true, false],
        }
    }
}

/// Crop `area` from a picture of the format `from`, turn it, and bring it to the format `to`.
///
/// A property of colour is converted only where both formats state it, and they differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Conversion {
    /// The stored picture.
    pub from: Format,
    /// The part of the stored picture that is kept.
    pub area: Area,
    /// Applied after the crop.
    pub turn: Turn,
    /// The result.
    pub to: Format,
}

impl Conversion {
    /// Converts the whole picture, as it is stored.
    pub fn new(from: Format, to: Format) -> Self {
        Self { from, area: Area::of(from), turn: Turn::None, to }
    }

    /// The same for a picture with the size, depth and layout of `format`, as when a stream changes
    /// its size. The same share of it is kept.
    #[must_use]
    pub fn adapted_to(self, format: Format) -> Self {
        let span = |start: usize, len: usize, old: usize, new: usize| {
            let place = |edge: usize| (edge.min(old) * new + old / 2) / old;
            let first = place(start).min(new - 1);
            (first, place(start.saturating_add(len)).max(first + 1) - first)
        };
        let (x, width) = span(self.area.x, self.area.width, self.from.width(), format.width());
        let (y, height) = span(self.area.y, self.area.height, self.from.height(), format.height());
        Self {
            from: format.with_colour(self.from.colour()),
            area: Area { x, y, width, height },
            ..self
        }
    }

    /// Whether the source can stand for the result.
    pub fn is_identity(&self) -> bool {
        self.is_identity_under(Recipe::Swscale)
    }

    pub(crate) fn is_identity_under(&self, recipe: Recipe) -> bool {
        let [from, to] = Encoding::resolve(self.from, self.to, recipe);
        let layout = self.from.layout();
        (self.area, self.turn) == (Area::of(self.from), Turn::None)
            && self.from.without_colour() == self.to.without_colour()
            && from.has_same_values(to)
            && from.chroma_offsets(layout) == to.chroma_offsets(layout)
    }
}
