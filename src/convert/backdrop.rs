//! Lays a transparent picture on a grey.

use crate::{Conversion, Converter, Format, Layout, Picture, PictureRef, Result};

/// Black and the span to white, at 16 bits in limited range.
const LEVELS: [f32; 2] = [16.0 * 256.0, 219.0 * 256.0];

impl Converter {
    /// Converts `source` to RGB, which must be the target, at 16 bits in limited range. Then blends
    /// it with `grey`, from 0 to 1, by the grey picture `alpha`. As in browsers, the blend is of
    /// the signal and not of light.
    pub(crate) fn convert_onto(
        &self,
        grey: f32,
        source: PictureRef,
        alpha: PictureRef,
    ) -> Result<Picture> {
        let Conversion { area, turn, to, .. } = self.conversion();
        let mut picture = Picture::new(to)?;
        self.convert(source, &mut picture)?;

        let from = alpha.format().without_colour();
        let to = Format::new(to.width(), to.height(), 16, Layout::Yuv400)?;
        let mut cover = Picture::new(to)?;
        Self::new(Conversion { from, area, turn, to }, self.0.isa)?.convert(alpha, &mut cover)?;
        let opaque = f32::from(from.peak() << (16 - from.depth()));

        let (cover, grey) = (cover.view().plane::<u16>(0), LEVELS[0] + grey * LEVELS[1]);
        for plane in 0..3 {
            for (y, row) in picture.plane_mut::<u16>(plane).rows().enumerate() {
                for (sample, &cover) in row.iter_mut().zip(cover.row(y)) {
                    let share = (f32::from(cover) / opaque).min(1.0);
                    *sample = (grey + share * (f32::from(*sample) - grey) + 0.5) as u16;
                }
            }
        }
        Ok(picture)
    }
}
