//! The format that a model wants its pictures in.

use std::fmt;

use crate::{Colour, Error, Format, Layout, Result};

/// A picture's long side is at most this many times its short side.
const MOST_ELONGATED: usize = 4;
/// Two videos of one shape may scale to long sides this far apart, as 854x480 and 1280x720 do.
const SIZE_TOLERANCE: usize = 2;

/// A model's `conversion_target`: what its pictures are converted to before they are measured.
///
/// A scorer does that by itself, given pictures whose [`Colour`] is stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ConversionTarget {
    /// Its range, primaries, transfer and matrix are all stated.
    pub colour: Colour,
    /// `None` keeps the reference's.
    pub layout: Option<Layout>,
    /// `None` keeps the reference's.
    pub depth: Option<u32>,
    /// The short side of the display, to which that of a picture is scaled. `None` keeps its size.
    pub display: Option<usize>,
}

impl ConversionTarget {
    /// The format in which a reference and its encodes are measured.
    pub fn format(self, reference: Format) -> Result<Format> {
        let [width, height] = self.size(reference)?;
        let depth = self.depth.unwrap_or(reference.depth());
        let layout = self.layout.unwrap_or(reference.layout());
        Ok(Format::new(width, height, depth, layout)?.with_colour(self.colour))
    }

    /// Whether `picture` has the shape of `reference`, so that it can be brought to its format.
    pub(crate) fn fits(self, picture: Format, reference: Format) -> Result<bool> {
        let (ours, theirs) = (self.size(picture)?, self.size(reference)?);
        let tolerance = self.display.map_or(0, |_| SIZE_TOLERANCE);
        let [a, b] = [picture, reference].map(|format| format.width().cmp(&format.height()));
        let is_turned = a.is_ne() && a == b.reverse();
        Ok(!is_turned && (0..2).all(|axis| ours[axis].abs_diff(theirs[axis]) <= tolerance))
    }

    fn size(self, format: Format) -> Result<[usize; 2]> {
        let (width, height) = (format.width(), format.height());
        let (short, long) = (width.min(height), width.max(height));
        let Some(display) = self.display.filter(|&display| display != short) else {
            return Ok([width, height]);
        };
        let nearest_even = (long * display + short) / (2 * short) * 2;
        if nearest_even > MOST_ELONGATED * display {
            return Err(Error::InvalidPicture(format!(
                "{width}x{height} is longer than {MOST_ELONGATED}:1, so the model cannot scale it \
                 to its display"
            )));
        }
        Ok(if height > width { [display, nearest_even] } else { [nearest_even, display] })
    }
}

/// A word for each thing that it states, fit for a metric's name: `ictcp_pq_1080`, for one.
impl fmt::Display for ConversionTarget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fn word<T: fmt::Display + PartialEq>(value: Option<T>, usual: Option<T>) -> Option<String> {
            let text = value.filter(|value| usual.as_ref() != Some(value))?.to_string();
            Some(text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""))
        }
        let Self { colour, layout, depth, display } = *self;
        let words = [
            word(colour.matrix, None),
            word(colour.transfer, None),
            word(colour.primaries, Colour::HDR10.primaries),
            word(colour.levels, Colour::HDR10.levels),
            layout.map_or(Some("anylayout".into()), |layout| {
                word(Some(layout), Some(Layout::Yuv420))
            }),
            depth.map_or(Some("anydepth".into()), |depth| word(Some(depth), Some(16))),
            word(display, None),
        ];
        f.pad(&words.into_iter().flatten().collect::<Vec<_>>().join("_"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_side_fills_the_display() {
        let target = ConversionTarget {
            colour: Colour::HDR10,
            layout: None,
            depth: None,
            display: Some(1080),
        };
        let format =
            |[width, height]: [usize; 2]| Format::new(width, height, 10, Layout::Yuv420).unwrap();
        let sizes = [[3840, 2160], [720, 1280], [854, 480], [1921, 1080], [400, 100], [401, 100]];
        let scaled = [[1920, 1080], [1080, 1920], [1922, 1080], [1921, 1080], [4320, 1080]];
        let found = sizes.map(|size| target.size(format(size)).ok());
        assert_eq!((&found[..5], found[5]), (&scaled.map(Some)[..], None));

        let fits = |a, b| target.fits(format(a), format(b)).unwrap();
        assert!(fits([854, 480], [1280, 720]) && fits([1080, 1081], [540, 540]));
        assert!(!fits([856, 480], [1280, 720]) && !fits([1080, 1081], [1081, 1080]));
    }
}
