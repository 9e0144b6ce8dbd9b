//! A model file's `conversion_target`. A key that is not known here could change the pictures, so
//! it is an error.

use serde::Deserialize;

use crate::{Colour, ConversionTarget, Format, Layout};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    colorspace: Colorspace,
    pixel_format: Option<String>,
    bit_depth: Option<u32>,
    resolution: Option<Resolution>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Colorspace {
    range: String,
    primaries: String,
    trc: String,
    matrix: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Resolution {
    display: usize,
}

impl Target {
    pub fn checked(&self) -> Result<ConversionTarget, String> {
        let Colorspace { range, primaries, trc, matrix } = &self.colorspace;
        let colour: Colour = format!("{range}:{primaries}:{trc}:{matrix}").parse()?;
        let layout = match self.pixel_format.as_deref() {
            None => None,
            Some("400") => Some(Layout::Yuv400),
            Some("420") => Some(Layout::Yuv420),
            Some("422") => Some(Layout::Yuv422),
            Some("444") => Some(Layout::Yuv444),
            Some(other) => return Err(format!("{other:?} is not one of 400, 420, 422, 444")),
        };
        if colour.matrix == Some(crate::Matrix::Rgb) {
            return Err("no extractor measures RGB".into());
        }
        let (depth, display) = (self.bit_depth, self.resolution.as_ref().map(|r| r.display));
        let side = display.unwrap_or(1);
        Format::new(side, side, depth.unwrap_or(8), Layout::Yuv400).map_err(|e| e.to_string())?;
        Ok(ConversionTarget { colour, layout, depth, display })
    }
}
