//! How the samples are read as colours.

#[cfg(feature = "compare")]
use crate::extractor::Options;
use crate::extractor::{Field, Kind, Value, options};
use crate::{Colour, Format, Levels, Matrix, Primaries, Siting, Transfer};

options! {
    /// SSIMULACRA 2.1: 100 for identical frames, 90 for visually lossless, 50 for medium quality.
    ///
    /// It compares colours in linear light. Each option takes the place of a colour tag, and `auto`
    /// follows the tag or, without one, the usual practice. HDR is refused.
    pub struct Ssimulacra2("ssimulacra2") {
        /// The range of the samples. Untagged YUV is limited, and RGB full.
        color_range: Option<Levels> = None => Unmarked;
        /// The matrix. Untagged pictures have BT.709's above 650 rows, and else BT.601's.
        color_matrix: Option<Matrix> = None => Unmarked;
        /// The transfer function. Untagged YUV has BT.709's, a gamma of 2.4, and RGB has sRGB's.
        color_trc: Option<Transfer> = None => Unmarked;
        /// The primaries. Untagged pictures have BT.709's, or BT.2020's with that matrix.
        color_primaries: Option<Primaries> = None => Unmarked;
        /// Where chroma samples lie. In untagged pictures they are on the left.
        chroma_location: Option<Siting> = None => Unmarked;
    }
}

/// Lets an option hold a property of colour, under FFmpeg's names for its values.
macro_rules! properties {
    ($($type:ident { $($value:ident = $word:literal),+ })+) => {$(
        impl Field for Option<$type> {
            const KIND: Kind = Kind::Choice(&["auto", $($word),+]);

            fn into_value(self) -> Value {
                let word = [$(($type::$value, $word)),+].into_iter().find(|w| Some(w.0) == self);
                // A value with no word gets its name, and so is refused by that.
                let unlisted = || self.map_or("auto".to_owned(), |value| value.to_string());
                Value::Text(word.map_or_else(unlisted, |(_, word)| word.to_owned()))
            }

            fn from_value(value: &Value) -> Option<Self> {
                [None, $(Some($type::$value)),+].into_iter().find(|it| it.into_value() == *value)
            }
        }
    )+};
}

properties! {
    Levels { Limited = "limited", Full = "full" }
    Matrix {
        Rgb = "gbr", Bt601 = "bt470bg", Bt709 = "bt709", Bt2020 = "bt2020nc", Smpte240 = "smpte240m",
        Fcc = "fcc", Ictcp = "ictcp"
    }
    Transfer {
        Bt709 = "bt709", Srgb = "iec61966-2-1", Gamma22 = "bt470m", Gamma28 = "bt470bg",
        Linear = "linear", Pq = "pq", Hlg = "hlg"
    }
    Primaries {
        Bt709 = "bt709", Bt470bg = "bt470bg", Smpte170m = "smpte170m", Bt2020 = "bt2020",
        Smpte431 = "smpte431", Smpte432 = "smpte432"
    }
    Siting { Left = "left", Centre = "center", TopLeft = "topleft" }
}

/// Vship and vszip take untagged video with more rows than this for high definition.
const STANDARD_ROWS: usize = 650;

impl Ssimulacra2 {
    /// The colour that the options state.
    pub(super) fn stated(&self) -> Colour {
        Colour {
            levels: self.color_range,
            matrix: self.color_matrix,
            transfer: self.color_trc,
            primaries: self.color_primaries,
            siting: self.chroma_location,
        }
    }

    /// The colour that pictures of this format are taken to have, with nothing unstated.
    pub(crate) fn colour(&self, format: Format) -> Colour {
        let known = self.stated().or(format.colour());
        let usual = if format.height() > STANDARD_ROWS { Matrix::Bt709 } else { Matrix::Bt601 };
        let matrix = known.matrix.unwrap_or(usual);
        let (levels, transfer, primaries) = match matrix {
            Matrix::Rgb => (Levels::Full, Transfer::Srgb, Primaries::Bt709),
            Matrix::Ictcp => (Levels::Limited, Transfer::Pq, Primaries::Bt2020),
            Matrix::Bt2020 => (Levels::Limited, Transfer::Bt709, Primaries::Bt2020),
            _ => (Levels::Limited, Transfer::Bt709, Primaries::Bt709),
        };
        known.or(Colour {
            levels: Some(levels),
            matrix: Some(matrix),
            transfer: Some(transfer),
            primaries: Some(primaries),
            siting: Some(Siting::Left),
        })
    }
}

#[cfg(feature = "compare")]
impl crate::Feature {
    /// The colour that its options state, if it is a metric that reads colour.
    pub(crate) fn stated_colour(&self) -> Option<Colour> {
        let is_ours = self.extractor().name() == Ssimulacra2::EXTRACTOR;
        is_ours.then(|| Ssimulacra2::from_values(self.values()).stated())
    }

    /// Such a metric, for pictures that have been brought to `colour`. Its own word on their light
    /// stands, since that is not converted.
    pub(crate) fn in_colour(&self, colour: Colour) -> Self {
        let own = Ssimulacra2::from_values(self.values());
        Self::from(Ssimulacra2 {
            color_range: colour.levels,
            color_matrix: colour.matrix,
            color_trc: own.color_trc.or(colour.transfer),
            color_primaries: own.color_primaries.or(colour.primaries),
            chroma_location: colour.siting,
        })
    }
}
