//! The size, depth, chroma layout and colour of a picture.

use std::fmt;
use std::ops::{BitOr, Range};

use super::Colour;
use crate::{Error, Result};

/// How chroma is sampled.
///
/// ```
/// assert_eq!(vmaf::Layout::Yuv422.to_string(), "4:2:2");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Layout {
    /// Luma alone.
    Yuv400,
    /// Chroma at half the width and half the height.
    Yuv420,
    /// Chroma at half the width.
    Yuv422,
    /// Chroma at full size.
    Yuv444,
}

impl Layout {
    /// How many times chroma is halved across, and down.
    pub fn chroma_shift(self) -> (u32, u32) {
        match self {
            Self::Yuv420 => (1, 1),
            Self::Yuv422 => (1, 0),
            Self::Yuv400 | Self::Yuv444 => (0, 0),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Yuv400 => "4:0:0",
            Self::Yuv420 => "4:2:0",
            Self::Yuv422 => "4:2:2",
            Self::Yuv444 => "4:4:4",
        })
    }
}

/// The size, depth, layout and colour of a picture, within the crate's limits.
///
/// ```
/// use vmaf::{Format, Layout};
///
/// let format = Format::new(1919, 1080, 10, Layout::Yuv420)?;
/// assert_eq!(format.plane_size(1), (959, 540));
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Format {
    width: usize,
    height: usize,
    depth: u32,
    layout: Layout,
    colour: Colour,
}

/// A format as it is read, before its limits are checked.
#[derive(serde::Deserialize)]
#[serde(rename = "Format")]
struct Unchecked {
    width: usize,
    height: usize,
    depth: u32,
    layout: Layout,
    #[serde(default)]
    colour: Colour,
}

impl TryFrom<Unchecked> for Format {
    type Error = Error;

    fn try_from(Unchecked { width, height, depth, layout, colour }: Unchecked) -> Result<Self> {
        Ok(Self::new(width, height, depth, layout)?.with_colour(colour))
    }
}

impl Format {
    /// The greatest width or height.
    pub const MAX_SIDE: usize = 1 << 15;
    /// The greatest width times height: 16384x16384.
    pub const MAX_AREA: usize = 1 << 28;

    /// Checks a format. `depth` is in bits, from 8 to 16. The colour is unstated.
    pub fn new(width: usize, height: usize, depth: u32, layout: Layout) -> Result<Self> {
        let sides = 1..=Self::MAX_SIDE;
        if !sides.contains(&width) || !sides.contains(&height) || width * height > Self::MAX_AREA {
            return Err(Error::InvalidPicture(format!(
                "{width}x{height} is outside the limits of 1 to {} a side and {} pixels",
                Self::MAX_SIDE,
                Self::MAX_AREA
            )));
        }
        if !(8..=16).contains(&depth) {
            return Err(Error::InvalidPicture(format!("a depth of {depth} is not 8 to 16 bits")));
        }
        Ok(Self { width, height, depth, layout, colour: Colour::default() })
    }

    /// The same samples, with `colour` as their meaning.
    #[must_use]
    pub fn with_colour(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    /// The size, depth and layout alone, which are all that storage and most metrics depend on.
    #[must_use]
    pub fn without_colour(self) -> Self {
        self.with_colour(Colour::default())
    }

    /// The same at another size.
    pub fn resized(self, width: usize, height: usize) -> Result<Self> {
        Ok(Self::new(width, height, self.depth, self.layout)?.with_colour(self.colour))
    }

    /// The width of luma.
    pub fn width(self) -> usize {
        self.width
    }

    /// The height of luma.
    pub fn height(self) -> usize {
        self.height
    }

    /// Bits in a sample.
    pub fn depth(self) -> u32 {
        self.depth
    }

    /// How chroma is sampled.
    pub fn layout(self) -> Layout {
        self.layout
    }

    /// What is stated of the colour.
    pub fn colour(self) -> Colour {
        self.colour
    }

    /// The largest sample. A few larger ones are scored as this value, and more are refused.
    pub fn peak(self) -> u16 {
        u16::MAX >> (16 - self.depth)
    }

    /// Bytes in a sample: 1 at 8 bits, otherwise 2.
    pub fn sample_bytes(self) -> usize {
        self.depth.div_ceil(8) as usize
    }

    /// 1 for 4:0:0, otherwise 3.
    pub fn planes(self) -> usize {
        if self.layout == Layout::Yuv400 { 1 } else { 3 }
    }

    /// The width and height of a plane, or zeros if there is no such plane. Chroma is rounded
    /// down, as in libvmaf.
    pub fn plane_size(self, plane: usize) -> (usize, usize) {
        let (across, down) = self.layout.chroma_shift();
        match plane {
            0 => (self.width, self.height),
            _ if plane < self.planes() => (self.width >> across, self.height >> down),
            _ => (0, 0),
        }
    }

    /// Places the planes one after another, with the stride that `stride_for` gives a row's bytes.
    pub(crate) fn arrange(self, stride_for: fn(usize) -> usize) -> [PlaneLayout; 3] {
        let mut offset = 0;
        [0, 1, 2].map(|plane| {
            let (width, rows) = self.plane_size(plane);
            let row_bytes = width * self.sample_bytes();
            let layout = PlaneLayout { offset, stride: stride_for(row_bytes), row_bytes, rows };
            offset = layout.bytes().end;
            layout
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{} {}-bit {}", self.width, self.height, self.depth, self.layout)
    }
}

/// Where a plane lies in a picture's allocation, in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlaneLayout {
    pub offset: usize,
    pub stride: usize,
    pub row_bytes: usize,
    pub rows: usize,
}

impl PlaneLayout {
    pub fn bytes(self) -> Range<usize> {
        self.offset..self.offset + self.stride * self.rows
    }
}

/// The planes of a picture that a job reads. Only these are copied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Channels {
    pub luma: bool,
    pub chroma: bool,
}

impl Channels {
    pub const NONE: Self = Self { luma: false, chroma: false };
    pub const LUMA: Self = Self { luma: true, chroma: false };
    pub const CHROMA: Self = Self { luma: false, chroma: true };
    pub const ALL: Self = Self { luma: true, chroma: true };

    /// The indices of those planes that `format` has.
    pub fn planes(self, format: Format) -> Range<usize> {
        usize::from(!self.luma)..if self.chroma { format.planes() } else { 1 }
    }
}

impl BitOr for Channels {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { luma: self.luma || other.luma, chroma: self.chroma || other.chroma }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Levels, Picture, Scorer, feature::Psnr};

    fn tagged(levels: Levels) -> Format {
        let colour = Colour { levels: Some(levels), ..Colour::default() };
        Format::new(8, 6, 10, Layout::Yuv420).unwrap().with_colour(colour)
    }

    #[test]
    fn reading_checks_the_limits() {
        let json = serde_json::to_string(&tagged(Levels::Full)).unwrap();
        assert_eq!(serde_json::from_str::<Format>(&json).unwrap(), tagged(Levels::Full));
        let error = serde_json::from_str::<Format>(&json.replace("10", "17")).unwrap_err();
        assert!(error.to_string().contains("a depth of 17"));
    }

    #[test]
    fn a_scorer_ignores_colour() {
        let [full, limited] =
            [Levels::Full, Levels::Limited].map(|levels| Picture::new(tagged(levels)).unwrap());
        let mut scorer = Scorer::builder().feature(Psnr::default()).build().unwrap();
        scorer.push(&full, &limited).unwrap();
        scorer.push(limited, full).unwrap();
        assert_eq!(scorer.finish().unwrap().format(), Some(tagged(Levels::Full).without_colour()));
    }
}
