//! Whose arithmetic a conversion follows.

use super::Conversion;
use super::filter::{Edge, Kernel};

/// Scores depend on the filters and on where samples are rounded, so each recipe keeps those of
/// the program whose scores it must give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recipe {
    /// FFmpeg's `scale`, with which users bring an encode to its reference's format.
    Swscale,
    /// zimg as libvmaf sets it up for a model, with this kernel for luma.
    Zimg(Kernel),
}

impl Recipe {
    /// libvmaf's choice for the pictures of a model.
    pub fn for_model(Conversion { area, to, .. }: Conversion) -> Self {
        match area.width * area.height > to.width() * to.height() {
            true => Self::Zimg(Kernel::Lanczos3),
            false => Self::Zimg(Kernel::CatmullRom),
        }
    }

    pub(super) fn is_zimg(self) -> bool {
        self != Self::Swscale
    }

    pub(super) fn filter(self, is_chroma: bool) -> (Kernel, Edge) {
        match self {
            Self::Swscale => (Kernel::Bicubic, Edge::Repeat),
            Self::Zimg(luma) => (if is_chroma { Kernel::Bilinear } else { luma }, Edge::Mirror),
        }
    }

    /// The distance between target samples. swscale keeps 16 fractional bits, which moves the far
    /// edge of 1080p by a hundredth of a sample, and a score by up to 0.05.
    pub(super) fn step(self, exact: f64) -> f64 {
        match self {
            Self::Swscale => (exact * 65536.0).round() / 65536.0,
            Self::Zimg(_) => exact,
        }
    }

    /// The low bits of a working value that each filter rounds off. zimg resizes a plane of more
    /// than 8 bits at its own depth unless it grows, which moves a score by up to 0.03.
    pub(super) fn dropped_bits(self, source_depth: u32, grows: bool) -> u32 {
        if self.is_zimg() && source_depth > 8 && !grows { 16 - source_depth } else { 0 }
    }
}
