//! From PQ Y'CbCr to PQ ICtCp, which is what the HDR models do to nearly every HDR video.
//!
//! The six curves of a pixel are most of a score's time, so they are rational functions and not
//! the tables of `light.rs`. All polynomials are monic, which turns a product into a sum; the
//! scales that this leaves are made up for in the matrices. The coefficients are minimax fits, with
//! errors weighed by what they do to the PQ signal. That errs by at most half a 16-bit step above
//! 0.06 cd/m²; three times as much would show in CAMBI, which counts 10-bit steps.

use bytemuck::{Pod, Zeroable};

use super::encoding::Encoding;
use super::fixed::CENTRE;
use super::light::mixing;
use crate::{Matrix, Transfer};

/// PQ and its inverse. A ratio is `constant + numerator(x) / denominator(x)`. Coefficients start with the constant one, and leave
/// out the leading 1.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Curves {
    /// The signal is held between 0 and this, as in zimg.
    pub greatest_signal: f32,
    /// Light is `(signal * ratio(signal))²`, and 10,000 cd/m² is 7.6846.
    pub eotf_constant: f32,
    pub eotf_numerator: [f32; 4],
    pub eotf_denominator: [f32; 5],
    /// Added to all light, so that it has a logarithm: 2^-44 of the peak, which rounds to black.
    pub least_light: f32,
    /// An affine function of the logarithm of light is `log_slope * bits + polynomial(significand)`.
    pub log_slope: f32,
    pub log_polynomial: [f32; 5],
    /// The signal is `SIGNAL_SCALE * ratio(logarithm)⁴`.
    pub inverse_constant: f32,
    pub inverse_numerator: [f32; 2],
    pub inverse_denominator: [f32; 3],
}

pub const CURVES: Curves = Curves {
    greatest_signal: 1.5,
    eotf_constant: 0.30203846,
    eotf_numerator: [0.002473256, 1.2007412, -3.4033926, -1.8917687],
    eotf_denominator: [-0.022035757, -6.2396584, 4.021292, 4.3990602, -4.41042],
    least_light: 4.3682e-13,
    log_slope: 2.656514e-6,
    log_polynomial: [-2668.393, 91.182655, -79.12877, 36.34996, -9.283072],
    inverse_constant: -0.005746868,
    inverse_numerator: [1.4926672e6, -2845.432],
    inverse_denominator: [6.126371e8, 832714.3, 2118.2705],
};
const SIGNAL_SCALE: f64 = 1_667_894_413.1;

/// Each cone takes at least this of each primary, so that no rounding makes its light negative.
const LEAST_SHARE: f64 = 1e-3;

/// The three matrices, without their zeros. Those that keep grey grey act on differences.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Ictcp {
    /// The factor and the offset from the working value of luma to Y'.
    pub luma: [f32; 2],
    /// What the working values of chroma add to Y': Cr for R', Cb and Cr for G', and Cb for B'.
    pub chroma: [f32; 4],
    /// What R - G and B - G add to G, for each of L, M and S.
    pub cones: [[f32; 2]; 3],
    /// The factor from L' + M' to a 16-bit I, and the offset with the half that rounds.
    pub intensity: [f32; 2],
    /// The factors from L' - M' and S' - M' to each of Ct and Cp, and the offset likewise.
    pub opponents: [[f32; 3]; 2],
}

impl Ictcp {
    /// `None` between any other encodings.
    pub fn new(from: Encoding, to: Encoding) -> Option<Self> {
        if [from.transfer, to.transfer] != [Transfer::Pq; 2]
            || matches!(from.matrix, Matrix::Rgb | Matrix::Ictcp)
            || to.matrix != Matrix::Ictcp
            || mixing(from, to)
                .0
                .iter()
                .any(|row| row[..3].iter().any(|&share| share < LEAST_SHARE))
        {
            return None;
        }
        let [red, green, blue] = from.encode().inverse().0.map(|row| row.map(|value| value as f32));
        let [i, ct, cp] = to.encode().0.map(|[l, _, s, offset]| {
            let offset = offset + f64::from(CENTRE) + 0.5;
            [l * SIGNAL_SCALE, s * SIGNAL_SCALE, offset].map(|value| value as f32)
        });
        Some(Self {
            luma: [green[0], green[3]],
            chroma: [red[2], green[1], green[2], blue[1]],
            cones: mixing(from, to).0.map(|[r, _, b, _]| [r as f32, b as f32]),
            intensity: [i[0], i[2]],
            opponents: [ct, cp],
        })
    }

    /// The definition, from working values to working values.
    pub fn convert(&self, values: [i16; 3]) -> [i16; 3] {
        let ([y, cb, cr], [r_cr, g_cb, g_cr, b_cb]) = (values.map(f32::from), self.chroma);
        let y = y.mul_add(self.luma[0], self.luma[1]);
        let signals =
            [cr.mul_add(r_cr, y), cb.mul_add(g_cb, cr.mul_add(g_cr, y)), cb.mul_add(b_cb, y)];
        let [r, g, b] = signals.map(to_light);
        let cones = self.cones.map(|[red, blue]| (r - g).mul_add(red, (b - g).mul_add(blue, g)));
        let [l, m, s] = cones.map(to_signal);
        let i = (l + m).mul_add(self.intensity[0], self.intensity[1]);
        let [ct, cp] = self.opponents.map(|[a, b, c]| (l - m).mul_add(a, (s - m).mul_add(b, c)));
        [i, ct, cp].map(|sample| (sample as u16 ^ CENTRE) as i16)
    }
}

fn monic(x: f32, coefficients: &[f32]) -> f32 {
    coefficients.iter().rev().fold(1.0, |sum: f32, &coefficient| sum.mul_add(x, coefficient))
}

fn to_light(signal: f32) -> f32 {
    let x = signal.clamp(0.0, CURVES.greatest_signal);
    let ratio = monic(x, &CURVES.eotf_numerator) / monic(x, &CURVES.eotf_denominator);
    let root = x * (ratio + CURVES.eotf_constant);
    root.mul_add(root, CURVES.least_light)
}

/// The bits of an `f32` that hold its fraction.
pub const FRACTION: u32 = 0x007f_ffff;

fn to_signal(light: f32) -> f32 {
    let bits = light.to_bits();
    let significand = f32::from_bits(bits & FRACTION | 1f32.to_bits());
    let x = (bits as f32).mul_add(CURVES.log_slope, monic(significand, &CURVES.log_polynomial));
    let ratio = monic(x, &CURVES.inverse_numerator) / monic(x, &CURVES.inverse_denominator);
    let root = ratio + CURVES.inverse_constant;
    (root * root) * (root * root)
}
