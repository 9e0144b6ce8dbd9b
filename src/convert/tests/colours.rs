//! Colours whose values the standards give.

use super::*;

/// One pixel of 16-bit full-range R'G'B', from and to these transfers and primaries.
fn relit(sides: [(Transfer, Primaries); 2], [r, g, b]: [f64; 3]) -> [f64; 3] {
    let [from, to] = sides.map(|(transfer, primaries)| {
        let (transfer, primaries) = (Some(transfer), Some(primaries));
        let colour = Colour { matrix: Some(Matrix::Rgb), transfer, primaries, ..Colour::default() };
        Format::new(1, 1, 16, Layout::Yuv444).unwrap().with_colour(colour)
    });
    let source = paint(from, |plane, _, _| ([g, b, r][plane] * 65535.0).round() as u16);
    let target = planes(&convert(Conversion::new(from, to), Isa::best(), &source));
    [2, 0, 1].map(|plane| f64::from(target[plane][0][0]) / 65535.0)
}

#[track_caller]
fn assert_near(found: [f64; 3], expected: [f64; 3], tolerance: f64) {
    let is_near = (0..3).all(|i| (found[i] - expected[i]).abs() <= tolerance);
    assert!(is_near, "{found:?}, not {expected:?}");
}

#[test]
fn colour_bars_have_their_usual_codes() {
    let colour = |matrix| Colour { matrix: Some(matrix), ..Colour::default() };
    let from = Format::new(2, 2, 8, Layout::Yuv444).unwrap().with_colour(colour(Matrix::Rgb));
    let red = paint(from, |plane, _, _| [0, 0, 255][plane]);
    for (depth, colour, codes) in [
        (8, colour(Matrix::Bt601), [81, 90, 240]),
        (8, Colour::default(), [81, 90, 240]),
        (10, colour(Matrix::Bt709), [250, 409, 960]),
        (10, colour(Matrix::Bt2020), [294, 387, 960]),
    ] {
        let to = Format::new(2, 2, depth, Layout::Yuv420).unwrap().with_colour(colour);
        let target = convert(Conversion::new(from, to), Isa::best(), &red);
        assert_eq!(planes(&target).map(|rows| rows[0][0]), codes);
    }
}

#[test]
fn primaries_convert_in_linear_light() {
    use Primaries::*;
    let linear = |from, to, rgb| relit([(Transfer::Linear, from), (Transfer::Linear, to)], rgb);
    assert_near(linear(Bt709, Bt2020, [1.0, 0.0, 0.0]), [0.6274, 0.0691, 0.0164], 1e-4);
    assert_near(linear(Bt709, Bt2020, [0.0, 1.0, 0.0]), [0.3293, 0.9195, 0.0880], 1e-4);
    assert_near(linear(Bt709, Smpte432, [1.0, 0.0, 0.0]), [0.8225, 0.0332, 0.0171], 1e-4);
    assert_near(linear(Smpte170m, Bt709, [0.0, 1.0, 0.0]), [0.0502, 0.9658, 0.0], 1e-4);
    assert_near(linear(Bt709, Bt470bg, [0.0, 1.0, 0.0]), [0.0422, 1.0, 0.0], 1e-4);
    assert_near(linear(Smpte431, Bt709, [0.5; 3]), [0.5; 3], 1e-4);
}

#[test]
fn sdr_curves_follow_their_formulas() {
    let srgb = |v: f64| if v <= 0.04045 { v / 12.92 } else { ((v + 0.055) / 1.055).powf(2.4) };
    let curves: [(Transfer, &dyn Fn(f64) -> f64); 3] = [
        (Transfer::Srgb, &srgb),
        (Transfer::Gamma22, &|v| v.powf(2.2)),
        (Transfer::Gamma28, &|v| v.powf(2.8)),
    ];
    for (transfer, to_light) in curves {
        let sides = [(transfer, Primaries::Bt709), (Transfer::Bt709, Primaries::Bt709)];
        for rgb in [[0.0, 0.02, 0.1], [0.3, 0.7, 1.0]] {
            let converted = relit(sides, rgb);
            assert_near(converted, rgb.map(|v| to_light(v).powf(1.0 / 2.4)), 1e-4);
            assert_near(relit([sides[1], sides[0]], converted), rgb, 1e-4);
        }
    }
}

#[test]
fn pq_and_hlg_meet_at_a_thousand_nits() {
    let [pq, hlg] = [Transfer::Pq, Transfer::Hlg].map(|transfer| (transfer, Primaries::Bt2020));
    // Reference white, at 203 cd/m², and the peak.
    for (hlg_signal, pq_signal) in [(0.0, 0.0), (0.75, 0.5807), (1.0, 0.7518)] {
        assert_near(relit([hlg, pq], [hlg_signal; 3]), [pq_signal; 3], 2e-4);
        assert_near(relit([pq, hlg], [pq_signal; 3]), [hlg_signal; 3], 2e-4);
    }
    assert_near(relit([pq, hlg], [1.0; 3]), [1.0; 3], 1e-4);
    // The OOTF works on luminance: red's is 0.2627, so it shows at 765.4 cd/m².
    let red = relit([hlg, pq], [1.0, 0.0, 0.0]);
    assert_near(red, [0.7227, 0.0, 0.0], 2e-4);
    assert_near(relit([pq, hlg], red), [1.0, 0.0, 0.0], 2e-4);
}
