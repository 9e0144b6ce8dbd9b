//! From limited-range BT.709 Y'CbCr to CIELAB, through sRGB and XYZ with a D65 white.

use bytemuck::{Pod, Zeroable};

use super::definition::{LAB_SLOPE, LAB_TOE, SRGB_TOE, TO_RGB, TO_XYZ, WHITE};
use crate::math::{Real, cube_root, polynomial};

#[derive(Clone, Copy)]
pub struct Lab<R> {
    pub lightness: R,
    pub a: R,
    pub b: R,
}

/// The straight part of a curve, up to `end`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Toe {
    end: f32,
    slope: f32,
    intercept: f32,
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(Toe, "ciede.cuh", "Toe": end, slope, intercept);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Conversion {
    /// These five and `black` give the base of sRGB's power law: `(channel + 0.055) / 1.055`.
    luma: f32,
    cr_to_red: f32,
    cb_to_green: f32,
    cr_to_green: f32,
    cb_to_blue: f32,
    black: f32,
    srgb_toe: Toe,
    /// The minimax fit of `(1.5 + x)^2.4` from -½ to ½.
    gamma: [f32; 7],
    /// `2^(2.4 n)` for `n` from -4 to 3, in the order of [`Real::by_exponent`].
    gamma_octaves: [f32; 8],
    /// The shares of red and blue in X, Y and Z over their values for white. Green has the rest.
    shares: [[f32; 2]; 3],
    lab_toe: Toe,
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(
    Conversion, "ciede.cuh", "Conversion": luma, cr_to_red, cb_to_green, cr_to_green, cb_to_blue,
    black, srgb_toe, gamma, gamma_octaves, shares, lab_toe
);

const LUMA: f64 = 1.0 / 219.0 / 1.055;
const CHROMA: f64 = 1.0 / 224.0 / 1.055;

const fn shares(axis: usize) -> [f32; 2] {
    [(TO_XYZ[axis][0] / WHITE[axis]) as f32, (TO_XYZ[axis][2] / WHITE[axis]) as f32]
}

pub const CONVERSION: Conversion = Conversion {
    luma: LUMA as f32,
    cr_to_red: (TO_RGB[0][1] * CHROMA) as f32,
    cb_to_green: (TO_RGB[1][0] * CHROMA) as f32,
    cr_to_green: (TO_RGB[1][1] * CHROMA) as f32,
    cb_to_blue: (TO_RGB[2][0] * CHROMA) as f32,
    black: (0.055 / 1.055 - 16.0 * LUMA) as f32,
    srgb_toe: Toe {
        end: ((SRGB_TOE + 0.055) / 1.055) as f32,
        slope: (1.055 / 12.92_f64) as f32,
        intercept: (-0.055 / 12.92_f64) as f32,
    },
    gamma: [2.6461778, 4.233885, 1.9758111, 0.17561251, -0.017527813, 0.0038961624, -0.0012355848],
    gamma_octaves: [
        5.278032,
        27.857618,
        147.03339,
        0.001288582,
        0.0068011764,
        0.035896823,
        0.18946457,
        1.0,
    ],
    shares: [shares(0), shares(1), shares(2)],
    lab_toe: Toe { end: LAB_TOE as f32, slope: LAB_SLOPE as f32, intercept: 16.0 / 116.0 },
};

impl Toe {
    /// The toe at `x`, or `curve` beyond it.
    #[inline(always)]
    fn join<R: Real>(&self, x: R, curve: R) -> R {
        R::select(x.above(self.end), curve, x.mul_add(self.slope, self.intercept))
    }
}

impl Conversion {
    /// Takes samples on the scale of 8 bits, with chroma centred on zero.
    #[inline(always)]
    pub fn lab<R: Real>(&self, [y, cb, cr]: [R; 3]) -> Lab<R> {
        let grey = y.mul_add(self.luma, self.black);
        let red = self.linear(cr.mul_add(self.cr_to_red, grey));
        let green = self.linear(cr.mul_add(self.cr_to_green, cb.mul_add(self.cb_to_green, grey)));
        let blue = self.linear(cb.mul_add(self.cb_to_blue, grey));
        // Mixing the excesses over green leaves grey without any chroma. A trace of it would count
        // by its square root against a coloured pixel.
        let excesses = [red - green, blue - green];
        let x = self.compressed(green, excesses, self.shares[0]);
        let y = self.compressed(green, excesses, self.shares[1]);
        let z = self.compressed(green, excesses, self.shares[2]);
        Lab { lightness: y.mul_add(116.0, -16.0), a: (x - y) * 500.0, b: (y - z) * 200.0 }
    }

    #[inline(always)]
    fn linear<R: Real>(&self, base: R) -> R {
        let within_octave = polynomial(base.significand() - 1.5, &self.gamma);
        self.srgb_toe.join(base, within_octave * base.by_exponent(&self.gamma_octaves))
    }

    /// CIELAB's function of one of X, Y and Z.
    #[inline(always)]
    fn compressed<R: Real>(&self, green: R, [red, blue]: [R; 2], shares: [f32; 2]) -> R {
        let mix = red.mul_add(shares[0], blue.mul_add(shares[1], green));
        self.lab_toe.join(mix, cube_root(mix.max(self.lab_toe.end)))
    }
}

#[cfg(test)]
mod tests {
    use super::CONVERSION;
    use crate::math::worst_error;

    #[test]
    fn the_power_law_holds_for_every_base_that_samples_reach() {
        let linear = |base| CONVERSION.linear(base);
        assert!(worst_error(0.09..2.4, 101, linear, |base| base.powf(2.4)) < 2.5e-7);
    }

    #[test]
    fn grey_has_no_chroma() {
        for level in 0..=u16::MAX {
            let lab = CONVERSION.lab([f32::from(level) / 256.0, 0.0, 0.0]);
            assert_eq!((lab.a, lab.b), (0.0, 0.0));
        }
    }
}
