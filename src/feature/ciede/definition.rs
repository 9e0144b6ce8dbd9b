//! The colour difference as CIE 142-2001 gives it, in double precision.
//!
//! Two colours that nearly match differ by little more than the rounding of their coordinates, so
//! those are narrowed to `f32` where libvmaf narrows them.

use std::f64::consts::{PI, TAU};

/// What Cb and Cr add to luma in red, green and blue.
pub const TO_RGB: [[f64; 2]; 3] = [[0.0, 1.28033], [-0.21482, -0.38059], [2.12798, 0.0]];
/// Where sRGB's curve turns from a line into a power law.
pub const SRGB_TOE: f64 = 10.0 / 255.0;
pub const TO_XYZ: [[f64; 3]; 3] = [
    [0.4124564390896921, 0.357576077643909, 0.18043748326639894],
    [0.21267285140562248, 0.715152155287818, 0.07217499330655958],
    [0.019333895582329317, 0.119192025881303, 0.9503040785363677],
];
/// X, Y and Z of D65.
pub const WHITE: [f64; 3] = [0.95047, 1.0, 1.08883];
/// Where CIELAB's curve turns from a line into a cube root, and the line's slope.
pub const LAB_TOE: f64 = 216.0 / 24389.0;
pub const LAB_SLOPE: f64 = 24389.0 / 27.0 / 116.0;

/// k_L and k_H, by which differences of lightness and hue are divided. k_C is 1.
pub const K_LIGHTNESS: f64 = 0.65;
pub const K_HUE: f64 = 4.0;

fn narrowed(value: f64) -> f64 {
    f64::from(value as f32)
}

/// L, a and b of samples on the scale of 8 bits, with chroma centred on zero.
pub fn lab(pixel: [f32; 3]) -> [f64; 3] {
    let [y, cb, cr] = pixel.map(f64::from);
    let rgb = TO_RGB.map(|[of_cb, of_cr]| (y - 16.0) / 219.0 + (of_cb * cb + of_cr * cr) / 224.0);
    let rgb = rgb.map(|c| if c > SRGB_TOE { ((c + 0.055) / 1.055).powf(2.4) } else { c / 12.92 });
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let mix =
            rgb.iter().zip(TO_XYZ[axis]).map(|(c, share)| c * share).sum::<f64>() / WHITE[axis];
        narrowed(if mix > LAB_TOE { mix.cbrt() } else { LAB_SLOPE * mix + 16.0 / 116.0 })
    });
    [116.0 * y - 16.0, 500.0 * (x - y), 200.0 * (y - z)].map(narrowed)
}

fn saturation(chroma: f64) -> f64 {
    (1.0 + (25.0 / chroma).powi(7)).powf(-0.5)
}

/// The chroma and hue of both colours, with the a axis stretched near grey.
fn polar(colours: [[f64; 3]; 2]) -> [(f64, f64); 2] {
    let [first, second] = colours.map(|[_, a, b]| narrowed(a.hypot(b)));
    let stretch = 1.5 - saturation(narrowed(first + second) / 2.0) / 2.0;
    colours.map(|[_, a, b]| {
        let a = narrowed(a * stretch);
        (narrowed(a.hypot(b)), narrowed(narrowed(b.atan2(a)).rem_euclid(TAU)))
    })
}

/// ΔE₀₀.
pub fn difference(colours: [[f64; 3]; 2]) -> f64 {
    let ([[l1, ..], [l2, ..]], [(c1, h1), (c2, h2)]) = (colours, polar(colours));
    let turn = (narrowed(h2 - h1) + PI).rem_euclid(TAU) - PI;
    let (c, h) = ((c1 + c2) / 2.0, (h1 + turn / 2.0).rem_euclid(TAU).to_degrees());
    let cos = |degrees: f64| degrees.to_radians().cos();
    let t = 1.0 - 0.17 * cos(h - 30.0) + 0.24 * cos(2.0 * h) + 0.32 * cos(3.0 * h + 6.0)
        - 0.2 * cos(4.0 * h - 63.0);
    let square = ((l1 + l2) / 2.0 - 50.0).powi(2);

    let lightness = (l2 - l1) / (K_LIGHTNESS * (1.0 + 0.015 * square / (20.0 + square).sqrt()));
    let chroma = (c2 - c1) / (1.0 + 0.045 * c);
    let hue = 2.0 * (c1 * c2).sqrt() * (turn / 2.0).sin() / (K_HUE * (1.0 + 0.015 * c * t));
    let angle = 60.0 * (-((h - 275.0) / 25.0).powi(2)).exp();
    let rotation = -2.0 * saturation(c) * angle.to_radians().sin();
    (lightness.powi(2) + chroma.powi(2) + hue.powi(2) + rotation * chroma * hue).sqrt()
}
