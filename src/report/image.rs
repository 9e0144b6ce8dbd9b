//! Stills and maps as images that any screen can show.

use std::io::{self, Write};

use crate::{
    Area, Colour, Conversion, Converter, Format, Isa, Layout, Levels, Map, Matrix, Picture,
    PictureRef, Primaries, Result, Transfer, Turn,
};

/// From no loss to a severe one. It brightens all the way, so it reads in grey too.
const RAMP: [[u8; 3]; 5] =
    [[40, 10, 110], [150, 30, 140], [235, 65, 70], [255, 160, 20], [255, 250, 190]];

/// Pixels of 8-bit red, green and blue, row after row.
pub(super) struct Image {
    pub size: [usize; 2],
    pub pixels: Vec<[u8; 3]>,
}

impl Image {
    /// An area of a picture at any size. HDR becomes HLG, which is made to pass on an SDR screen.
    pub fn of(picture: PictureRef, area: Area, size: [usize; 2]) -> Result<Self> {
        let colour = picture.format().colour();
        let is_hdr = colour.is_hdr();
        // Players guess in the same way.
        let (matrix, primaries) = match (is_hdr, picture.format().height()) {
            (true, _) => (Matrix::Bt2020, Some(Primaries::Bt2020)),
            (false, ..=576) => (Matrix::Bt601, None),
            (false, _) => (Matrix::Bt709, None),
        };
        let from = picture.format().with_colour(Colour {
            levels: colour.levels.or(Some(Levels::Limited)),
            matrix: colour.matrix.or(Some(matrix)),
            primaries: colour.primaries.or(primaries),
            ..colour
        });
        let to = Format::new(size[0], size[1], 8, Layout::Yuv444)?.with_colour(Colour {
            levels: Some(Levels::Full),
            matrix: Some(Matrix::Rgb),
            transfer: Some(if is_hdr { Transfer::Hlg } else { Transfer::Bt709 }),
            primaries: Some(Primaries::Bt709),
            siting: None,
        });
        let mut rgb = Picture::new(to)?;
        let conversion = Conversion { from, area, turn: Turn::None, to };
        Converter::new(conversion, Isa::best())?.convert(picture, &mut rgb)?;
        let planes = [2, 0, 1].map(|plane| rgb.view().plane::<u8>(plane));
        let row = |y| (0..size[0]).map(move |x| planes.map(|plane| plane.row(y)[x]));
        Ok(Self { size, pixels: (0..size[1]).flat_map(row).collect() })
    }

    /// A map over this image of the whole picture, in dim grey.
    pub fn under(&self, heat: Heat) -> Self {
        let pixel = |(&[red, green, blue], level): (&[u8; 3], f32)| {
            let grey = (f32::from(red) + 2.0 * f32::from(green) + f32::from(blue)) / 4.0 * 0.4;
            let [red, green, blue, alpha] = colour_of(level).map(f32::from);
            [red, green, blue].map(|own| (grey + (own - grey) * alpha / 255.0).round() as u8)
        };
        let levels = heat.levels(Area::of(heat.picture), self.size);
        Self { size: self.size, pixels: self.pixels.iter().zip(levels).map(pixel).collect() }
    }

    pub fn write_png(&self, description: &str, out: impl Write) -> io::Result<()> {
        let mut png = png::Encoder::new(out, self.size[0] as u32, self.size[1] as u32);
        png.set_color(png::ColorType::Rgb);
        png.set_compression(png::Compression::Fast);
        png.add_itxt_chunk("Description".into(), description.into())?;
        let mut writer = png.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }

    /// With chroma at full size. No side may exceed 65,535.
    pub fn jpeg(&self, quality: u8) -> io::Result<Vec<u8>> {
        let (mut bytes, [width, height]) = (Vec::new(), self.size.map(|side| side as u16));
        let mut jpeg = jpeg_encoder::Encoder::new(&mut bytes, quality);
        jpeg.set_sampling_factor(jpeg_encoder::SamplingFactor::R_4_4_4);
        jpeg.encode(self.pixels.as_flattened(), width, height, jpeg_encoder::ColorType::Rgb)
            .map_err(io::Error::other)?;
        Ok(bytes)
    }
}

/// The red, green, blue and opacity of a level of [`Heat`].
fn colour_of(level: f32) -> [u8; 4] {
    let place = level * (RAMP.len() - 1) as f32;
    let below = (place as usize).min(RAMP.len() - 2);
    let [red, green, blue] = [0, 1, 2].map(|channel| {
        let [from, to] = [below, below + 1].map(|stop| f32::from(RAMP[stop][channel]));
        (from + (to - from) * (place - below as f32)).round() as u8
    });
    [red, green, blue, ((2.5 * level).min(0.7 + 0.3 * level) * 255.0) as u8]
}

/// A map over a picture. A model may have measured that at another size.
#[derive(Clone, Copy)]
pub(super) struct Heat<'a> {
    pub map: &'a Map,
    pub picture: Format,
}

impl Heat<'_> {
    /// The mean loss in each cell of a grid of `size` over an area of the picture, from 0 for none
    /// to 1 for a severe one.
    pub fn levels(self, area: Area, size: [usize; 2]) -> Vec<f32> {
        let Self { map, picture } = self;
        let spans = |start: usize, len: usize, cells: usize, [ours, theirs]: [usize; 2]| {
            let edge = move |cell| {
                ((start * cells + cell * len) as u64 * ours as u64 / (cells * theirs) as u64)
                    as usize
            };
            (0..cells).map(move |cell| edge(cell)..edge(cell + 1).max(edge(cell) + 1))
        };
        let columns: Vec<_> =
            spans(area.x, area.width, size[0], [map.width(), picture.width()]).collect();
        let mut levels = Vec::new();
        for rows in spans(area.y, area.height, size[1], [map.height(), picture.height()]) {
            levels.extend(columns.iter().map(|columns| {
                let losses =
                    rows.clone().flat_map(|y| &map.losses()[y * map.width()..][columns.clone()]);
                let mean = losses.sum::<f32>() / (rows.len() * columns.len()) as f32;
                (mean / map.severe()).clamp(0.0, 1.0)
            }));
        }
        levels
    }

    /// Those levels as a PNG in 16 colours, which is clear where there is no loss.
    pub fn png(self, area: Area, size: [usize; 2]) -> io::Result<Vec<u8>> {
        let palette: [_; 16] = std::array::from_fn(|index| colour_of(index as f32 / 15.0));
        let index = |level: f32| (level * 15.0).round() as u8;
        let indices: Vec<_> = self.levels(area, size).into_iter().map(index).collect();
        let mut bytes = Vec::new();
        let mut png = png::Encoder::new(&mut bytes, size[0] as u32, size[1] as u32);
        png.set_color(png::ColorType::Indexed);
        png.set_palette(palette.map(|[red, green, blue, _]| [red, green, blue]).concat());
        png.set_trns(palette.map(|[.., alpha]| alpha).to_vec());
        png.set_filter(png::Filter::NoFilter);
        let mut writer = png.write_header()?;
        writer.write_image_data(&indices)?;
        writer.finish()?;
        Ok(bytes)
    }
}
