//! What a picture's samples mean: the colour description of ITU-T H.273.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Declares a property of colour. Each value is followed by its name for people, and then by the
/// names that libvmaf and FFmpeg have for it.
macro_rules! property {
    (
        $(#[$attribute:meta])*
        $name:ident { $($(#[$doc:meta])* $value:ident = $text:literal | $($key:literal)|+,)* }
    ) => {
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

        /// Reads the name that libvmaf or FFmpeg has for it.
        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text {
                    $($($key)|+ => Ok(Self::$value),)*
                    _ => Err(format!("{text:?} is not one of {}", [$($($key),+),*].join(", "))),
                }
            }
        }
    };
}

property! {
    /// The span of sample values between black and white.
    Levels {
        /// 16 to 235 at 8 bits, as in most video.
        Limited = "limited range" | "limited" | "tv",
        /// 0 to 255 at 8 bits, as in JPEG.
        Full = "full range" | "full" | "pc",
    }
}

property! {
    /// How the three planes are derived from red, green and blue.
    #[non_exhaustive]
    Matrix {
        /// The planes are green, blue and red, in that order, as in FFmpeg's `gbrp`.
        Rgb = "RGB" | "gbr",
        /// Standard definition, also called BT.470 BG and SMPTE 170M.
        Bt601 = "BT.601" | "bt470bg" | "smpte170m",
        /// High definition.
        Bt709 = "BT.709" | "bt709",
        /// Ultra-high definition, with non-constant luminance.
        Bt2020 = "BT.2020" | "bt2020nc",
        /// Early high definition.
        Smpte240 = "SMPTE 240M" | "smpte240m",
        /// The first NTSC.
        Fcc = "FCC" | "fcc",
        /// BT.2100's intensity and chroma, which derive from the cone responses L, M and S.
        Ictcp = "ICtCp" | "ictcp",
    }
}

property! {
    /// The curve between samples and light.
    #[non_exhaustive]
    Transfer {
        /// That of BT.601, BT.709 and BT.2020, displayed with a gamma of 2.4 (BT.1886).
        Bt709 = "BT.709" | "bt709" | "smpte170m" | "smpte240m" | "bt2020-10" | "bt2020-12",
        /// IEC 61966-2-1.
        Srgb = "sRGB" | "iec61966-2-1",
        /// BT.470 M.
        Gamma22 = "gamma 2.2" | "bt470m",
        /// BT.470 BG.
        Gamma28 = "gamma 2.8" | "bt470bg",
        /// Samples are proportional to light.
        Linear = "linear" | "linear",
        /// The perceptual quantiser of SMPTE ST 2084 and BT.2100.
        Pq = "PQ" | "pq" | "smpte2084",
        /// The hybrid log-gamma of ARIB STD-B67 and BT.2100.
        Hlg = "HLG" | "hlg" | "arib-std-b67",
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
        Bt709 = "BT.709" | "bt709",
        /// 625-line standard definition.
        Bt470bg = "BT.470 BG" | "bt470bg",
        /// 525-line standard definition, and SMPTE 240M.
        Smpte170m = "SMPTE 170M" | "smpte170m" | "smpte240m",
        /// Ultra-high definition and HDR.
        Bt2020 = "BT.2020" | "bt2020",
        /// P3 with the cinema's white.
        Smpte431 = "DCI-P3" | "smpte431",
        /// P3 with D65 white.
        Smpte432 = "Display P3" | "smpte432",
    }
}

property! {
    /// Where a subsampled chroma sample lies among the luma samples that it covers.
    #[non_exhaustive]
    Siting {
        /// On the left column and between the rows, as in MPEG-2, H.264 and HEVC.
        Left = "left" | "left",
        /// Between the columns and between the rows, as in JPEG.
        Centre = "centre" | "center",
        /// On the top left sample, as in BT.2100.
        TopLeft = "top left" | "topleft",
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

impl Colour {
    /// Limited-range BT.2020 Y'CbCr with the PQ transfer.
    pub const HDR10: Self = Self {
        levels: Some(Levels::Limited),
        matrix: Some(Matrix::Bt2020),
        transfer: Some(Transfer::Pq),
        primaries: Some(Primaries::Bt2020),
        siting: None,
    };
    /// The same with the HLG transfer.
    pub const HLG: Self = Self { transfer: Some(Transfer::Hlg), ..Self::HDR10 };

    /// Reads the code points of ITU-T H.273. One that is unspecified or unknown states nothing, and
    /// nor does the matrix 0, which decoders often leave in the frames of YUV.
    pub fn from_h273(primaries: u8, transfer: u8, matrix: u8) -> Self {
        Self {
            matrix: match matrix {
                1 => Some(Matrix::Bt709),
                4 => Some(Matrix::Fcc),
                5 | 6 => Some(Matrix::Bt601),
                7 => Some(Matrix::Smpte240),
                9 => Some(Matrix::Bt2020),
                14 => Some(Matrix::Ictcp),
                _ => None,
            },
            transfer: match transfer {
                1 | 6 | 7 | 14 | 15 => Some(Transfer::Bt709),
                4 => Some(Transfer::Gamma22),
                5 => Some(Transfer::Gamma28),
                8 => Some(Transfer::Linear),
                13 => Some(Transfer::Srgb),
                16 => Some(Transfer::Pq),
                18 => Some(Transfer::Hlg),
                _ => None,
            },
            primaries: match primaries {
                1 => Some(Primaries::Bt709),
                5 => Some(Primaries::Bt470bg),
                6 | 7 => Some(Primaries::Smpte170m),
                9 => Some(Primaries::Bt2020),
                11 => Some(Primaries::Smpte431),
                12 => Some(Primaries::Smpte432),
                _ => None,
            },
            ..Self::default()
        }
    }

    /// This colour, with what it leaves unstated taken from `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            levels: self.levels.or(other.levels),
            matrix: self.matrix.or(other.matrix),
            transfer: self.transfer.or(other.transfer),
            primaries: self.primaries.or(other.primaries),
            siting: self.siting.or(other.siting),
        }
    }

    /// Whether it states a transfer for high dynamic range.
    pub fn is_hdr(self) -> bool {
        self.transfer.is_some_and(Transfer::is_hdr)
    }

    /// Whether it states that the planes are green, blue and red.
    pub(crate) fn is_rgb(self) -> bool {
        self.matrix == Some(Matrix::Rgb)
    }

    /// libvmaf's names for the properties that the light of a sample depends on, and that it lacks.
    pub(crate) fn unstated(self) -> Vec<&'static str> {
        let lacks = [
            self.levels.is_none().then_some("range"),
            self.primaries.is_none().then_some("primaries"),
            self.transfer.is_none().then_some("trc"),
            self.matrix.is_none().then_some("matrix"),
        ];
        lacks.into_iter().flatten().collect()
    }
}

/// Reads `hdr10`, `hlg`, or `RANGE:PRIMARIES:TRC:MATRIX` such as `full:smpte432:pq:bt2020nc`.
impl FromStr for Colour {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split(':').collect::<Vec<_>>()[..] {
            ["hdr10"] => Ok(Self::HDR10),
            ["hlg"] => Ok(Self::HLG),
            [levels, primaries, transfer, matrix] => Ok(Self {
                levels: Some(levels.parse()?),
                matrix: Some(matrix.parse()?),
                transfer: Some(transfer.parse()?),
                primaries: Some(primaries.parse()?),
                siting: None,
            }),
            _ => Err(format!("{text:?} is not hdr10, hlg or RANGE:PRIMARIES:TRC:MATRIX")),
        }
    }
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
