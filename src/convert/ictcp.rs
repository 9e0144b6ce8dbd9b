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
use crate::math::Real;
use crate::simd::each;
use crate::{Matrix, Transfer};

/// PQ and its inverse. A ratio is `constant + numerator(x) / denominator(x)`. Coefficients start
/// with the constant one, and leave out the leading 1.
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
        let light = self.rgb(values.map(f32::from), [1.0; 2]).map(to_light);
        let cones = self.cones(light).map(logarithm).map(to_signal);
        self.samples(cones).map(|sample| (sample as u16 ^ CENTRE) as i16)
    }

    /// R'G'B'. `units` are the working values that a 1 stands for, in luma and in chroma. As powers
    /// of two, they change no rounding.
    #[inline(always)]
    pub fn rgb<R: Real>(&self, [y, cb, cr]: [R; 3], units: [f32; 2]) -> [R; 3] {
        let [r_cr, g_cb, g_cr, b_cb] = each!(i in 0, 1, 2, 3 => self.chroma[i] * units[1]);
        let y = y.mul_add(self.luma[0] * units[0], self.luma[1]);
        [cr.mul_add(r_cr, y), cb.mul_add(g_cb, cr.mul_add(g_cr, y)), cb.mul_add(b_cb, y)]
    }

    /// From the light of the primaries to that of L, M and S.
    #[inline(always)]
    pub fn cones<R: Real>(&self, [r, g, b]: [R; 3]) -> [R; 3] {
        each!(i in 0, 1, 2 => (r - g).mul_add(self.cones[i][0], (b - g).mul_add(self.cones[i][1], g)))
    }

    /// From L'M'S' to 16-bit samples that have yet to be truncated and clamped.
    #[inline(always)]
    pub fn samples<R: Real>(&self, [l, m, s]: [R; 3]) -> [R; 3] {
        let [ct, cp] = each!(plane in 0, 1 => {
            let [a, b, offset] = self.opponents[plane];
            (l - m).mul_add(a, (s - m).mul_add(b, offset))
        });
        [(l + m).mul_add(self.intensity[0], self.intensity[1]), ct, cp]
    }
}

#[inline(always)]
fn monic<R: Real, const N: usize>(x: R, coefficients: [f32; N]) -> R {
    let mut sum = x + coefficients[N - 1];
    for step in 2..=N {
        sum = sum.mul_add(x, coefficients[N - step]);
    }
    sum
}

#[inline(always)]
pub fn to_light<R: Real>(signal: R) -> R {
    let x = signal.max(0.0).min(CURVES.greatest_signal);
    let ratio = monic(x, CURVES.eotf_numerator) / monic(x, CURVES.eotf_denominator);
    let root = x * (ratio + CURVES.eotf_constant);
    root.mul_add(root, CURVES.least_light)
}

#[inline(always)]
pub fn logarithm<R: Real>(light: R) -> R {
    let rest = monic(light.significand(), CURVES.log_polynomial);
    light.bits_as_number().mul_add(CURVES.log_slope, rest)
}

#[inline(always)]
pub fn to_signal<R: Real>(logarithm: R) -> R {
    let numerator = monic(logarithm, CURVES.inverse_numerator);
    let root = numerator / monic(logarithm, CURVES.inverse_denominator) + CURVES.inverse_constant;
    (root * root) * (root * root)
}
