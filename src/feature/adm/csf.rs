//! Contrast sensitivity: how visible each band of the wavelet is.
//!
//! The mix of `f32` and `f64` is part of the definition, as the weights become integers.

use std::f64::consts::PI;

/// The weight of the horizontal and vertical bands, then that of the diagonal band.
pub(in crate::feature) type Sensitivity = [f32; 2];

/// How the video is watched.
#[derive(Clone, Copy, Debug)]
pub(in crate::feature) struct Viewing {
    /// In heights of the display.
    pub distance: f64,
    /// The display's height in pixels.
    pub height: u32,
}

impl Viewing {
    pub fn distance_in_pixels(self) -> f64 {
        self.distance * f64::from(self.height)
    }

    fn pixels_per_degree(self) -> f32 {
        (self.distance_in_pixels() * PI / 180.0) as f32
    }

    /// Watson and others, "Visibility of Wavelet Quantization Noise" (1997), for luma.
    pub fn watson(self, scale: usize) -> Sensitivity {
        const THRESHOLD: f32 = 0.495;
        const WIDTH: f32 = 0.466;
        const FREQUENCY: f32 = 0.401;
        const ORIENTATION: [f32; 2] = [1.0, 0.534];
        const AMPLITUDE: [[f32; 2]; 4] =
            [[0.67234, 0.72709], [0.41317, 0.49428], [0.22727, 0.28688], [0.11792, 0.15214]];

        [0, 1].map(|band| {
            let peak = f64::from(2 << scale) * f64::from(FREQUENCY) * f64::from(ORIENTATION[band]);
            let decades = (peak / f64::from(self.pixels_per_degree())).log10() as f32;
            let visible = 2.0 * f64::from(THRESHOLD) * pow(10.0, WIDTH * decades * decades);
            1.0 / (visible / f64::from(AMPLITUDE[scale][band])) as f32
        })
    }

    /// Barten's function as HDR-VDP-2 fits it, at 100 cd/m², times `factors`.
    pub fn barten(self, scale: usize, factors: [f64; 2]) -> Sensitivity {
        let frequency = self.pixels_per_degree() / (2 << scale) as f32;
        let sensitivity = neural(frequency) * optical(frequency) * receptors();
        factors.map(|factor| (f64::from(sensitivity) * factor) as f32)
    }

    /// Li and others, "Image Quality Assessment by Separately Evaluating Detail Losses and Additive
    /// Impairments" (2011).
    pub fn li(self, scale: usize) -> Sensitivity {
        const OBLIQUE_EFFECT: f64 = 0.7;

        let straight = f64::from(self.pixels_per_degree()) / f64::from(2 << scale);
        [straight, straight / OBLIQUE_EFFECT]
            .map(|frequency| ((0.31 + 0.69 * frequency) * (-0.29 * frequency).exp()) as f32)
    }

    /// A blend of Barten's and Watson's functions, which exists for the [`Blend::SETUPS`] alone.
    pub fn blend(self, scale: usize, blend: &Blend) -> Option<Sensitivity> {
        let setup = match (self.height, self.distance) {
            (1080, 3.0) | (2160, 1.5) => 0,
            (1080, 5.0) => 1,
            (2160, 3.0) => 2,
            (2160, 5.0) => 3,
            (720, 5.0) => 4,
            _ => return None,
        };
        Some(blend.0[setup].map(|scales| scales[scale]))
    }
}

fn pow(base: impl Into<f64>, exponent: f32) -> f64 {
    base.into().powf(exponent.into())
}

/// In cd/m².
const LUMINANCE: f32 = 100.0;

/// The response of the visual cortex at `frequency` cycles a degree.
fn neural(frequency: f32) -> f32 {
    const AT_20: [f32; 4] = [0.334278, 3.79542, 1.07327, 6.4635];
    const AT_150: [f32; 4] = [0.394533, 2.7755, 1.16577, 7.45665];

    let [dim, bright, ours] = [20.0, 150.0, LUMINANCE].map(|level| f64::from(level).log10() as f32);
    let [scaling, fall, rise, gain] =
        [0, 1, 2, 3].map(|i| AT_20[i] + (AT_150[i] - AT_20[i]) / (bright - dim) * (ours - dim));
    let high = (1.0 + pow(scaling * frequency, fall)) as f32;
    let low = (1.0 / pow(1.0 - (-pow(frequency / 7.0, 2.0)).exp(), rise)) as f32;
    (f64::from(gain) / f64::from(high * low).sqrt()) as f32
}

/// What the eye's optics pass at `frequency` cycles a degree.
fn optical(frequency: f32) -> f32 {
    const TERMS: [(f32, f32); 4] = [
        (0.424_838_6, 0.028),
        (0.572_435_1, 0.37),
        (0.000_167_576_23, 37.0),
        (0.002_558_723_6, 360.0),
    ];

    TERMS.iter().fold(0.0, |sum, &(weight, decay)| {
        (f64::from(sum) + f64::from(weight) * f64::from(-decay * frequency).exp()) as f32
    })
}

/// The joint sensitivity of rods and cones.
fn receptors() -> f32 {
    (f64::from(30.162_f32) * pow(pow(4.0627 / LUMINANCE, 1.6596) + 1.0, -0.2712)) as f32
}

/// Fitted weights by setup, orientation and scale.
pub(in crate::feature) struct Blend([[[f32; 4]; 2]; 5]);

impl Blend {
    pub const SETUPS: &str = "a display height of 720 at a distance of 5, 1080 at 3 or 5, \
                              or 2160 at 1.5, 3 or 5";

    /// The fit of the v1.0.16 models.
    pub const FIRST: Self = Self([
        [[0.01183, 0.025026, 0.04295, 0.058621], [0.004302, 0.011778, 0.023918, 0.035901]],
        [[0.004212, 0.014809, 0.029642, 0.047464], [0.000984, 0.005852, 0.0146, 0.027574]],
        [[0.00226, 0.01183, 0.025026, 0.04295], [0.000479, 0.004302, 0.011778, 0.023918]],
        [[0.000092, 0.004212, 0.014809, 0.029642], [0.00005, 0.000984, 0.005852, 0.0146]],
        [[0.010144, 0.022561, 0.040309, 0.05672], [0.003463, 0.010282, 0.021839, 0.034641]],
    ]);

    /// The fit with the least absolute error.
    pub const ABSOLUTE: Self = Self([
        [[0.011249, 0.022606, 0.03593, 0.045673], [0.004097, 0.010921, 0.02143, 0.031313]],
        [[0.004052, 0.013939, 0.026298, 0.038833], [0.000927, 0.005544, 0.013415, 0.024515]],
        [[0.002166, 0.011249, 0.022606, 0.03593], [0.000447, 0.004097, 0.010921, 0.02143]],
        [[0.000077, 0.004052, 0.013939, 0.026298], [0.000045, 0.000927, 0.005544, 0.013415]],
        [[0.009689, 0.020577, 0.034162, 0.044523], [0.003302, 0.009579, 0.019661, 0.030318]],
    ]);
}
