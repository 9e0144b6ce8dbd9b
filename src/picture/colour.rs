//! What a picture's samples mean: the colour description of ITU-T H.273.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Declares a property of colour. Each value is followed by its name for people.
macro_rules! property {
    ($(#[$attribute:meta])* $name:ident { $($(#[$doc:meta])* $value:ident = $text:literal,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$doc])* $value,)*
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(match self {
                    $(Self::$value => $text,)*
                })
            }
        }
    };
}

property! {
    /// The span of sample values between black and white.
    Levels {
        /// 16 to 235 at 8 bits, as in most video.
        Limited = "limited range",
        /// 0 to 255 at 8 bits, as in JPEG.
        Full = "full range",
    }
}

property! {
    /// How the three planes are derived from red, green and blue.
    #[non_exhaustive]
    Matrix {
        /// The planes are green, blue and red, in that order, as in FFmpeg's `gbrp`.
        Rgb = "RGB",
        /// Standard definition, also called BT.470 BG and SMPTE 170M.
        Bt601 = "BT.601",
        /// High definition.
        Bt709 = "BT.709",
        /// Ultra-high definition, with non-constant luminance.
        Bt2020 = "BT.2020",
        /// Early high definition.
        Smpte240 = "SMPTE 240M",
        /// The first NTSC.
        Fcc = "FCC",
    }
}

property! {
    /// The curve between samples and light.
    #[non_exhaustive]
    Transfer {
        /// That of BT.601, BT.709 and BT.2020, displayed with a gamma of 2.4 (BT.1886).
        Bt709 = "BT.709",
        /// IEC 61966-2-1.
        Srgb = "sRGB",
        /// BT.470 M.
        Gamma22 = "gamma 2.2",
        /// BT.470 BG.
        Gamma28 = "gamma 2.8",
        /// Samples are proportional to light.
        Linear = "linear",
        /// The perceptual quantiser of SMPTE ST 2084 and BT.2100.
        Pq = "PQ",
        /// The hybrid log-gamma of ARIB STD-B67 and BT.2100.
        Hlg = "HLG",
    }
}

impl Transfer {
    /// Whether this is a curve for high dynamic range.
    pub fn is_hdr(self) -> bool {
        matches!(self, Self::Pq | Self::Hlg)
    }
}

property! {
    /// The chromaticities of red, green, blue and white.
    #[non_exhaustive]
    Primaries {
        /// High definition and sRGB.
        Bt709 = "BT.709",
        /// 625-line standard definition.
        Bt470bg = "BT.470 BG",
        /// 525-line standard definition, and SMPTE 240M.
        Smpte170m = "SMPTE 170M",
        /// Ultra-high definition and HDR.
        Bt2020 = "BT.2020",
        /// P3 with the cinema's white.
        Smpte431 = "DCI-P3",
        /// P3 with D65 white.
        Smpte432 = "Display P3",
    }
}

property! {
    /// Where a subsampled chroma sample lies among the luma samples that it covers.
    #[non_exhaustive]
    Siting {
        /// On the left column and between the rows, as in MPEG-2, H.264 and HEVC.
        Left = "left",
        /// Between the columns and between the rows, as in JPEG.
        Centre = "centre",
        /// On the top left sample, as in BT.2100.
        TopLeft = "top left",
    }
}

/// What is stated of a picture's colour. `None` is unstated.
///
/// ```
/// use vmaf::{Colour, Format, Layout, Levels, Matrix};
///
/// let colour =
///     Colour { levels: Some(Levels::Full), matrix: Some(Matrix::Bt709), ..Colour::default() };
/// let format = Format::new(1920, 1080, 8, Layout::Yuv420)?.with_colour(colour);
/// assert_eq!(format.colour().to_string(), "full range, BT.709 matrix");
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Colour {
    /// The span between black and white.
    pub levels: Option<Levels>,
    /// How the planes derive from red, green and blue.
    pub matrix: Option<Matrix>,
    /// The curve between samples and light.
    pub transfer: Option<Transfer>,
    /// The gamut.
    pub primaries: Option<Primaries>,
    /// Where chroma samples lie.
    pub siting: Option<Siting>,
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let stated = [
            self.levels.map(|levels| levels.to_string()),
            self.matrix.map(|matrix| format!("{matrix} matrix")),
            self.transfer.map(|transfer| format!("{transfer} transfer")),
            self.primaries.map(|primaries| format!("{primaries} primaries")),
            self.siting.map(|siting| format!("chroma sited {siting}")),
        ];
        let stated: Vec<_> = stated.into_iter().flatten().collect();
        if stated.is_empty() { f.pad("unstated colour") } else { f.pad(&stated.join(", ")) }
    }
}
