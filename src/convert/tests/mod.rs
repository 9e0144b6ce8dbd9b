//! Random conversions, on every back end and against a model in double precision.

mod colours;
#[cfg(feature = "cuda")]
mod cuda;
mod exact;
mod ictcp;
mod model;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::Recipe;
use super::filter::Kernel;
use crate::picture::Channels;
use crate::{Area, Conversion, Converter, Turn};
use crate::{Colour, Levels, Matrix, Primaries, Siting, Transfer};
use crate::{Format, Isa, Layout, Picture};

const LAYOUTS: [Layout; 4] = [Layout::Yuv400, Layout::Yuv420, Layout::Yuv422, Layout::Yuv444];
const TURNS: [Turn; 4] = [Turn::None, Turn::Quarter, Turn::Half, Turn::ThreeQuarters];

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), ..Default::default() }
}

/// A picture whose samples are `sample(plane, x, y)`.
fn paint(format: Format, sample: impl Fn(usize, usize, usize) -> u16) -> Picture {
    let (mut picture, bytes) = (Picture::new(format).unwrap(), format.sample_bytes());
    for plane in 0..format.planes() {
        for (y, row) in picture.plane_mut::<u8>(plane).rows().enumerate() {
            for (x, stored) in row.chunks_exact_mut(bytes).enumerate() {
                stored.copy_from_slice(&sample(plane, x, y).to_le_bytes()[..bytes]);
            }
        }
    }
    picture
}

fn hash(seed: u64, plane: usize, x: usize, y: usize) -> u16 {
    let mixed = (seed ^ ((plane << 30 | x << 15 | y) as u64)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 48) as u16
}

/// Noise with many extremes, which saturate the filters, and some samples above the peak.
pub(super) fn noise(format: Format, seed: u64) -> Picture {
    paint(format, |plane, x, y| match hash(!seed, plane, x, y) % 8 {
        0 | 1 => 0,
        2 => format.peak(),
        3 => u16::MAX,
        _ => hash(seed, plane, x, y) & format.peak(),
    })
}

/// A plane's rows, as they are stored.
fn samples(picture: &Picture, plane: usize) -> Vec<Vec<u16>> {
    let (view, format) = (picture.view(), picture.format());
    let row = |y| match format.depth() {
        8 => view.plane::<u8>(plane).row(y).iter().map(|&sample| sample.into()).collect(),
        _ => view.plane::<u16>(plane).row(y).to_vec(),
    };
    let (width, height) = format.plane_size(plane);
    (0..if width == 0 { 0 } else { height }).map(row).collect()
}

fn planes(picture: &Picture) -> [Vec<Vec<u16>>; 3] {
    [0, 1, 2].map(|plane| samples(picture, plane))
}

fn convert(conversion: Conversion, isa: Isa, source: &Picture) -> Picture {
    convert_by(Recipe::Swscale, conversion, isa, source)
}

fn convert_by(recipe: Recipe, conversion: Conversion, isa: Isa, source: &Picture) -> Picture {
    let mut target = Picture::new(conversion.to).unwrap();
    Converter::following(recipe, conversion, isa)
        .unwrap()
        .convert(source.view(), &mut target)
        .unwrap();
    target
}

fn stated<T: Clone + std::fmt::Debug>(values: &'static [T]) -> impl Strategy<Value = Option<T>> {
    proptest::option::of(select(values))
}

/// Any colour that leaves transfer and primaries unstated.
fn any_colour() -> impl Strategy<Value = Colour> {
    use Matrix::*;
    let levels = stated(&[Levels::Limited, Levels::Full]);
    let matrix = stated(&[Rgb, Rgb, Bt601, Bt709, Bt2020, Smpte240, Fcc]);
    let siting = stated(&[Siting::Left, Siting::Centre, Siting::TopLeft]);
    (levels, matrix, siting).prop_map(|(levels, matrix, siting)| Colour {
        levels,
        matrix,
        siting,
        ..Colour::default()
    })
}

fn any_format() -> impl Strategy<Value = Format> {
    let width = prop_oneof![1..8usize, 8..80usize, 80..700usize];
    let height = prop_oneof![1..8usize, 8..70usize];
    let depth = prop_oneof![Just(8), 9..=16u32];
    (width, height, depth, select(&LAYOUTS[..]), any_colour()).prop_map(
        |(width, height, depth, layout, colour)| {
            Format::new(width, height, depth, layout).unwrap().with_colour(colour)
        },
    )
}

fn resized(format: Format, [width, height]: [usize; 2]) -> Format {
    let resized = Format::new(width, height, format.depth(), format.layout()).unwrap();
    resized.with_colour(format.colour())
}

prop_compose! {
    /// Any conversion that stays clear of linear light. Each axis often keeps its size.
    fn linear_conversion()(
        shown in any_format(),
        [x, y, right, below] in proptest::array::uniform4(prop_oneof![Just(0), 0..7usize]),
        turn in prop_oneof![Just(Turn::None), select(&TURNS[..])],
        to in any_format(),
        keeps in any::<[bool; 2]>(),
    ) -> Conversion {
        let area = Area { x, y, ..Area::of(shown) };
        let from = resized(shown, [x + area.width + right, y + area.height + below]);
        let (kept, other) = (turn.axes([area.width, area.height]), [to.width(), to.height()]);
        let size = [0, 1].map(|axis| if keeps[axis] { kept[axis] } else { other[axis] });
        Conversion { from, area, turn, to: resized(to, size) }
    }
}

fn any_conversion() -> impl Strategy<Value = Conversion> {
    use {Primaries as P, Transfer::*};
    let two = |transfers: &'static [Transfer]| [select(transfers), select(transfers)];
    let transfers = prop_oneof![two(&[Bt709, Srgb, Gamma22, Gamma28, Linear]), two(&[Pq, Hlg])];
    let primaries =
        || stated(&[P::Bt709, P::Bt470bg, P::Smpte170m, P::Bt2020, P::Smpte431, P::Smpte432]);
    let lit = (linear_conversion(), transfers, [primaries(), primaries()]).prop_map(
        |(conversion, transfers, primaries)| {
            let [from, to] = [0, 1].map(|side| {
                let format = [conversion.from, conversion.to][side];
                let (transfer, primaries) = (Some(transfers[side]), primaries[side]);
                format.with_colour(Colour { transfer, primaries, ..format.colour() })
            });
            Conversion { from, to, ..conversion }
        },
    );
    prop_oneof![4 => linear_conversion(), 1 => lit]
}

const ICTCP: Colour = Colour { matrix: Some(Matrix::Ictcp), ..Colour::HDR10 };

prop_compose! {
    /// A conversion like that of an HDR model. It often keeps or halves the size of 4:2:0.
    fn model_conversion()(
        any in linear_conversion(),
        colour in select(&["hdr10", "hdr10", "hlg", "full:smpte432:pq:bt709", "tv:bt709:bt709:bt709", "tv:bt2020:pq:ictcp", "pc:bt2020:pq:ictcp"][..]),
        shrinking in proptest::option::weighted(0.6, 1..=2usize),
    ) -> Conversion {
        let [x, y, width, height] = [any.area.x, any.area.y, any.area.width, any.area.height].map(|n| n.next_multiple_of(2));
        let Conversion { from, to, .. } = any;
        let format = |width, height, depth| Format::new(width, height, depth, Layout::Yuv420).unwrap();
        let Conversion { from, area, turn, to } = shrinking.map_or(
            Conversion { to: format(to.width(), to.height(), 16), ..any },
            |by| Conversion {
                area: Area { x, y, width, height },
                ..Conversion::new(format(x + width, y + height, from.depth()), format(width / by, height / by, 16))
            },
        );
        Conversion { from: from.with_colour(colour.parse().unwrap()), area, turn, to: to.with_colour(ICTCP) }
    }
}

fn any_job() -> impl Strategy<Value = (Recipe, Conversion)> {
    let kernel = select(&[Kernel::Bilinear, Kernel::CatmullRom, Kernel::Lanczos3][..]);
    prop_oneof![
        4 => (Just(Recipe::Swscale), any_conversion()),
        1 => (kernel.prop_map(Recipe::Zimg), any_conversion()),
        2 => model_conversion().prop_map(|conversion| (Recipe::for_model(conversion), conversion)),
    ]
}

fn any_channels() -> impl Strategy<Value = Channels> {
    select(&[Channels::LUMA, Channels::CHROMA, Channels::ALL][..])
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn vector_kernels_give_the_scalar_bits((recipe, conversion) in any_job(), seed: u64) {
        let source = noise(conversion.from, seed);
        let expected = planes(&convert_by(recipe, conversion, Isa::Scalar, &source));
        for isa in Isa::available().filter(|&isa| isa != Isa::Scalar) {
            prop_assert!(planes(&convert_by(recipe, conversion, isa, &source)) == expected, "on {isa}");
        }
    }

    #[test]
    fn channels_depend_only_on_what_they_are_said_to_read(
        (recipe, conversion) in any_job(),
        channels in any_channels(),
    ) {
        let Conversion { from, to, .. } = conversion;
        let converter = Converter::following(recipe, conversion, Isa::best()).unwrap();
        let (source, read) = (noise(from, 1), converter.reads(channels).planes(from));
        let whole = planes(&source);
        let partial = paint(from, |plane, x, y| if read.contains(&plane) { whole[plane][y][x] } else { 77 });

        let mut target = noise(to, 2);
        let mut expected = planes(&target);
        let converted = convert_by(recipe, conversion, Isa::best(), &source);
        channels.planes(to).for_each(|plane| expected[plane] = samples(&converted, plane));
        converter.convert_channels(partial.view(), &mut target, channels).unwrap();
        prop_assert!(planes(&target) == expected);
    }
}
