//! A picture's colour with nothing left unstated.

use super::affine::Affine;
use super::fixed::CENTRE;
use super::recipe::Recipe;
use crate::{Format, Layout, Levels, Matrix, Primaries, Siting, Transfer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    pub levels: Levels,
    pub matrix: Matrix,
    pub transfer: Transfer,
    pub primaries: Primaries,
    pub siting: Siting,
    /// The depth whose peak is white in full range.
    depth: u32,
}

/// Each side's own value, else the other's, else `default`.
fn agree<T: Copy>([a, b]: [Option<T>; 2], default: T) -> [T; 2] {
    [a.or(b), b.or(a)].map(|value| value.unwrap_or(default))
}

impl Encoding {
    /// Completes both sides so that they differ only where both are stated, or where one is RGB
    /// and the other cannot be.
    pub fn resolve(from: Format, to: Format, recipe: Recipe) -> [Self; 2] {
        let formats = [from, to];
        let stated = formats.map(Format::colour);
        let has_ictcp = stated.iter().any(|colour| colour.matrix == Some(Matrix::Ictcp));
        let usual_transfer = if has_ictcp { Transfer::Pq } else { Transfer::Bt709 };
        let transfers = agree(stated.map(|colour| colour.transfer), usual_transfer);
        let (usual_matrix, usual_primaries) = match transfers[0].is_hdr() {
            true => (Matrix::Bt2020, Primaries::Bt2020),
            false => (Matrix::Bt709, Primaries::Bt709),
        };
        let primaries = agree(stated.map(|colour| colour.primaries), usual_primaries);
        let sitings = match recipe {
            Recipe::Swscale => agree(stated.map(|colour| colour.siting), Siting::Centre),
            // The models were trained so, whatever the files said.
            Recipe::Zimg(_) => [Siting::Left; 2],
        };

        let possible = |format: Format, matrix: Option<Matrix>| {
            matrix.filter(|&matrix| matrix != Matrix::Rgb || format.layout() == Layout::Yuv444)
        };
        let mut matrices = formats.map(|format| possible(format, format.colour().matrix));
        if from.planes() == 1 {
            // Grey is the same under every matrix.
            matrices[0] = None;
        }
        let matrices = agree(matrices, usual_matrix);
        // BT.601 is what FFmpeg gives an untagged encode of an RGB source.
        let matrices = [0, 1]
            .map(|side| possible(formats[side], Some(matrices[side])).unwrap_or(Matrix::Bt601));

        let is_rgb = matrices.map(|matrix| matrix == Matrix::Rgb);
        let levels = [0, 1].map(|side| {
            let other = stated[1 - side].levels.filter(|_| is_rgb[0] == is_rgb[1]);
            let usual = if is_rgb[side] { Levels::Full } else { Levels::Limited };
            stated[side].levels.or(other).unwrap_or(usual)
        });
        // Within one range a change of depth is a shift, except that zimg keeps white at the peak.
        let shifts = levels[0] == levels[1] && !(recipe.is_zimg() && levels[0] == Levels::Full);
        [0, 1].map(|side| Self {
            levels: levels[side],
            matrix: matrices[side],
            transfer: transfers[side],
            primaries: primaries[side],
            siting: sitings[side],
            depth: if shifts { from.depth() } else { formats[side].depth() },
        })
    }

    /// Whether equal R'G'B' values are the same light.
    pub fn has_same_light(self, other: Self) -> bool {
        let light = |side: Self| (side.transfer, side.primaries, side.matrix == Matrix::Ictcp);
        light(self) == light(other)
    }

    /// Whether equal working values are the same light.
    pub fn has_same_values(self, other: Self) -> bool {
        Self { siting: other.siting, ..self } == other
    }

    /// How far the first chroma sample lies right of and below the first luma sample.
    pub fn chroma_offsets(self, layout: Layout) -> [f64; 2] {
        let offsets = match self.siting {
            Siting::Left => [0.0, 0.5],
            Siting::Centre => [0.5, 0.5],
            Siting::TopLeft => [0.0, 0.0],
        };
        let (across, down) = layout.chroma_shift();
        [offsets[0] * f64::from(across), offsets[1] * f64::from(down)]
    }

    /// From R'G'B' between 0 and 1, or L'M'S' for ICtCp, to the planes' working values.
    pub fn encode(self) -> Affine {
        let full = f64::from(0x1_0000 - (0x1_0000 >> self.depth));
        let (black, luma_span, chroma_span) = match self.levels {
            Levels::Limited => (16.0 * 256.0, 219.0 * 256.0, 224.0 * 256.0),
            Levels::Full => (0.0, full, full),
        };
        let black = black - f64::from(CENTRE);
        let (red, blue) = match self.matrix {
            Matrix::Rgb => {
                return Affine::linear([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]])
                    .then(Affine::diagonal([luma_span; 3], [black; 3]));
            }
            Matrix::Ictcp => {
                let [ct, cp] = match self.transfer {
                    Transfer::Hlg => [[3625.0, -7465.0, 3840.0], [9500.0, -9212.0, -288.0]],
                    _ => [[6610.0, -13613.0, 7003.0], [17933.0, -17390.0, -543.0]],
                };
                let spans = [luma_span, chroma_span, chroma_span].map(|span| span / 4096.0);
                return Affine::linear([[2048.0, 2048.0, 0.0], ct, cp])
                    .then(Affine::diagonal(spans, [black, 0.0, 0.0]));
            }
            Matrix::Bt601 => (0.299, 0.114),
            Matrix::Bt709 => (0.2126, 0.0722),
            Matrix::Bt2020 => (0.2627, 0.0593),
            Matrix::Smpte240 => (0.212, 0.087),
            Matrix::Fcc => (0.30, 0.11),
        };
        let green = 1.0 - red - blue;
        // Y', B' - Y' and R' - Y'.
        let rows = [[red, green, blue], [-red, -green, 1.0 - blue], [1.0 - red, -green, -blue]];
        let [cb, cr] = [blue, red].map(|share| chroma_span / (2.0 - 2.0 * share));
        Affine::linear(rows).then(Affine::diagonal([luma_span, cb, cr], [black, 0.0, 0.0]))
    }
}
