//! ICtCp against the formulas of BT.2100 in double precision.

use super::*;

const M: [f64; 2] = [0.1593017578125, 78.84375];
const C: [f64; 3] = [0.8359375, 18.8515625, 18.6875];

fn dot(factors: [f64; 3], values: [f64; 3]) -> f64 {
    factors.iter().zip(values).map(|(factor, value)| factor * value).sum()
}

/// From 10-bit HDR10 to 16-bit I, Ct and Cp.
fn exact([y, cb, cr]: [f64; 3]) -> [f64; 3] {
    let (y, cb, cr) = ((y - 64.0) / 876.0, (cb - 512.0) / 896.0, (cr - 512.0) / 896.0);
    let (r, b) = (y + 1.4746 * cr, y + 1.8814 * cb);
    let rgb = [r, (y - 0.2627 * r - 0.0593 * b) / 0.678, b].map(|signal| {
        let root = signal.max(0.0).powf(1.0 / M[1]);
        ((root - C[0]).max(0.0) / (C[1] - C[2] * root)).powf(1.0 / M[0])
    });
    let lms = [[1688.0, 2146.0, 262.0], [683.0, 2951.0, 462.0], [99.0, 309.0, 3688.0]].map(|row| {
        let power = (dot(row, rgb) / 4096.0).powf(M[0]);
        ((C[0] + C[1] * power) / (1.0 + C[2] * power)).powf(M[1])
    });
    let [ct, cp] = [[6610.0, -13613.0, 7003.0], [17933.0, -17390.0, -543.0]]
        .map(|row| 32768.0 + 57344.0 * dot(row, lms) / 4096.0);
    [4096.0 + 56064.0 * (lms[0] + lms[1]) / 2.0, ct, cp]
}

#[test]
fn hdr10_becomes_ictcp_within_a_16_bit_step_or_two() {
    let format = |depth| Format::new(700, 25, depth, Layout::Yuv444).unwrap();
    let conversion =
        Conversion::new(format(10).with_colour(Colour::HDR10), format(16).with_colour(ICTCP));
    let sample = |plane: usize, x: usize, y: usize| {
        [160 + x, 472 + y % 5 * 20, 472 + y / 5 * 20][plane] as u16
    };
    let found = planes(&convert(conversion, Isa::best(), &paint(conversion.from, sample)));
    for (x, y) in (0..700).flat_map(|x| (0..25).map(move |y| (x, y))) {
        let expected = exact([0, 1, 2].map(|plane| sample(plane, x, y).into()));
        // Ct and Cp magnify the differences between L', M' and S'.
        for (plane, tolerance) in [1.2, 3.5, 3.5].into_iter().enumerate() {
            let error = f64::from(found[plane][y][x]) - expected[plane];
            assert!(error.abs() < tolerance, "{error} in plane {plane} at {x},{y}");
        }
    }
}

#[test]
fn black_stays_black_and_ictcp_comes_back() {
    let format = Format::new(3, 1, 16, Layout::Yuv444).unwrap();
    let pixels = [[4096, 32768, 32768], [30000, 32768, 32768], [30000, 29000, 35000]];
    let there = Conversion::new(format.with_colour(Colour::HDR10), format.with_colour(ICTCP));
    let ictcp = convert(there, Isa::best(), &paint(there.from, |plane, x, _| pixels[x][plane]));
    assert_eq!(planes(&ictcp).map(|plane| plane[0][0]), pixels[0]);
    let back = planes(&convert(Conversion::new(there.to, there.from), Isa::best(), &ictcp));
    for (x, plane) in (0..3).flat_map(|x| (0..3).map(move |plane| (x, plane))) {
        assert!(back[plane][0][x].abs_diff(pixels[x][plane]) <= 2, "{back:?}");
    }
}
