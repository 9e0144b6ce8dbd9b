use super::*;
use crate::extractor::testing::support::clip::{Clip, Content};
use crate::extractor::testing::{Check, match_scalar};
use crate::{Levels, Picture, Primaries, Scorer, Siting, Transfer};

fn check() -> Check<Ssimulacra2Extractor> {
    let wide_gamut = Ssimulacra2 {
        color_matrix: Some(Matrix::Bt2020),
        color_trc: Some(Transfer::Srgb),
        chroma_location: Some(Siting::Centre),
        ..Ssimulacra2::default()
    };
    // The last is tall enough for three bands, and for rows that no band's finest blur reads.
    Check::new(8, 8).or_options([wide_gamut]).and_sizes([(129, 391)])
}

match_scalar!(vector, cuda: check());

/// The way to linear RGB itself.
fn to_rgb(depth: u32, colour: Colour) -> Linearisation {
    let format = Format::new(8, 8, depth, Layout::Yuv444).unwrap().with_colour(colour);
    let identity = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    Linearisation::new(format, identity)
}

#[test]
fn each_transfer_is_followed_to_within_a_step_of_16_bits() {
    let srgb = |x: f64| if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) };
    let curves: [(Transfer, &dyn Fn(f64) -> f64); 5] = [
        (Transfer::Srgb, &srgb),
        (Transfer::Bt709, &|x| x.powf(2.4)),
        (Transfer::Gamma22, &|x| x.powf(2.2)),
        (Transfer::Gamma28, &|x| x.powf(2.8)),
        (Transfer::Linear, &|x| x),
    ];
    for (transfer, exact) in curves {
        let (matrix, transfer) = (Some(Matrix::Rgb), Some(transfer));
        let light = to_rgb(16, Colour { matrix, transfer, ..Colour::default() });
        for sample in 0..=u16::MAX {
            let [red, ..] = formulas::cones(&light, [0.0, 0.0, f32::from(sample)]);
            let error = f64::from(red) - exact(f64::from(sample) / 65535.0);
            assert!(error.abs() < 1.0 / 65535.0, "{transfer:?} at {sample}: {error}");
        }
    }
}

#[test]
fn pure_red_is_read_by_its_matrix_range_and_primaries() {
    let cases = [
        (Matrix::Bt709, Levels::Limited, Primaries::Bt709, [250.0, 409.0, 960.0], [1.0, 0.0, 0.0]),
        (Matrix::Bt601, Levels::Full, Primaries::Bt709, [306.0, 339.0, 1023.0], [1.0, 0.0, 0.0]),
        // The first column of BT.2407's matrix.
        (
            Matrix::Bt2020,
            Levels::Limited,
            Primaries::Bt2020,
            [294.0, 387.0, 960.0],
            [1.6605, -0.1246, -0.0182],
        ),
    ];
    for (matrix, levels, primaries, samples, expected) in cases {
        let (matrix, levels, primaries) = (Some(matrix), Some(levels), Some(primaries));
        let light = to_rgb(10, Colour { matrix, levels, primaries, ..Colour::default() });
        let found: [f32; 3] = formulas::cones(&light, samples);
        assert!((0..3).all(|i| (found[i] - expected[i]).abs() < 0.004), "{matrix:?}: {found:?}");
    }
}

#[test]
fn chroma_is_interpolated_from_where_it_is_sited() {
    for (siting, offsets) in
        [(Siting::Left, [0.0, 0.5]), (Siting::Centre, [0.5, 0.5]), (Siting::TopLeft, [0.0, 0.0])]
    {
        let colour = Colour { siting: Some(siting), ..Colour::default() };
        let format = Format::new(16, 16, 8, Layout::Yuv420).unwrap().with_colour(colour);
        let taps = Linearisation::new(format, formulas::OPSIN).chroma_taps;
        for (axis, position) in [(0, 6), (0, 7), (1, 6), (1, 7)] {
            // Each sample holds its own place among those of luma.
            let ramp = scalar::chroma_sources(position, 8).map(|i| 2.0 * i as f32 + offsets[axis]);
            assert_eq!(formulas::interpolate(taps[axis][position % 2], ramp), position as f32);
        }
    }
}

fn score(options: Ssimulacra2, colours: [Colour; 2]) -> Result<f64> {
    let clip = Clip::new(Content::Natural, 48, 40, 8, Layout::Yuv420);
    let [reference, distorted]: [Picture; 2] = [0, 1].map(|side| {
        Clip { format: clip.format.with_colour(colours[side]), ..clip }.frame(0)[side].clone()
    });
    let mut scorer = Scorer::builder().feature(options).build()?;
    scorer.push(reference, distorted)?;
    scorer.finish()?.metric("ssimulacra2")?.at(0)
}

#[test]
fn options_outrank_tags_and_tags_the_usual_practice() {
    let (auto, untagged) = (Ssimulacra2::default, Colour::default());
    let [bt601, bt709] =
        [Matrix::Bt601, Matrix::Bt709].map(|m| Colour { matrix: Some(m), ..untagged });
    let usual = score(auto(), [untagged; 2]).unwrap();
    assert_eq!(score(auto(), [bt601; 2]).unwrap(), usual);
    assert_ne!(score(auto(), [bt709; 2]).unwrap(), usual);
    assert_eq!(score(auto(), [untagged, bt709]).unwrap(), score(auto(), [bt709; 2]).unwrap());
    let stated = Ssimulacra2 { color_matrix: bt601.matrix, ..auto() };
    assert_eq!(score(stated, [bt709, bt601]).unwrap(), usual);

    let refusal = |colours| score(auto(), colours).unwrap_err().to_string();
    assert!(refusal([bt709, bt601]).contains("convert the one that is tagged BT.601 matrix"));
    assert!(
        refusal([Colour { transfer: Some(Transfer::Hlg), ..untagged }; 2]).contains("HDR (HLG)")
    );
    assert!(
        refusal([Colour { matrix: Some(Matrix::Rgb), ..untagged }; 2]).contains("RGB is 4:4:4")
    );
}
