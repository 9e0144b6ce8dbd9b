//! The way from samples to linear light in floating point, for metrics that work there.
//!
//! These are the constants alone. A metric applies them inside its own kernels, so that the light
//! is neither rounded to samples nor written to memory.

use std::array::from_fn;
use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::affine::Affine;
use super::encoding::Encoding;
use super::filter::Kernel;
use super::fixed::CENTRE;
use super::light::{gamma, gamut};
use super::recipe::Recipe;
use crate::{Format, Matrix, Primaries, Transfer};

/// The steps from a picture's samples to three mixtures of linear red, green and blue, in order.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Linearisation {
    /// Catmull-Rom's weights for halved chroma: across and down, at even and at odd positions.
    /// Position `p` reads the four samples from `(p + 1) / 2 - 2` on, and edges repeat.
    pub chroma_taps: [[[f32; 4]; 2]; 2],
    /// From the three samples to the base of the power law for red, green and blue. Each row has
    /// three factors and an offset. A grey picture's second and third samples count as zero.
    pub to_base: [[f32; 4]; 3],
    /// Larger bases count as this. RGB ends at white, and YUV keeps what overshoots it.
    pub greatest: f32,
    /// Up to this base the curve is a line, which stops at black.
    pub toe_end: f32,
    pub toe_slope: f32,
    pub toe_intercept: f32,
    /// The power of a significand, as a polynomial with the constant coefficient first.
    pub power: [f32; 5],
    /// The powers of 2⁻⁷ to 2⁰.
    pub octaves: [f32; 8],
    pub mix: [[f32; 4]; 3],
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(
    Linearisation, "linear.cuh", "Linearisation": chroma_taps, to_base, greatest, toe_end,
    toe_slope, toe_intercept, power, octaves, mix
);

impl Linearisation {
    /// For an SDR picture. `mix` takes linear RGB with BT.709's primaries, in which colours beyond
    /// that gamut are negative.
    pub fn new(format: Format, mix: [[f64; 4]; 3]) -> Self {
        let [encoding, _] = Encoding::resolve(format, format, Recipe::Swscale);
        let step = f64::from(1u32 << (16 - format.depth()));
        let lowest = -f64::from(CENTRE);
        let to_working = match format.planes() {
            1 => Affine::diagonal([step, 0.0, 0.0], [lowest, 0.0, 0.0]),
            _ => Affine::diagonal([step; 3], [lowest; 3]),
        };
        let exponent = gamma(encoding.transfer);
        // The base is `(signal + lift) / (1 + lift)`. A pure power law gets a toe too, where its
        // light is below 3e-5, so that eight octaves cover the rest.
        let (lift, end, slope) = match encoding.transfer {
            Transfer::Srgb => (0.055, 0.04045, 1.0 / 12.92),
            _ => (0.0, 1.0 / 128.0, 128f64.powf(1.0 - exponent)),
        };
        let lifted = Affine::diagonal([1.0 / (1.0 + lift); 3], [lift / (1.0 + lift); 3]);
        let single = |map: Affine| map.0.map(|row| row.map(|value| value as f32));
        let taps = |offset: f64| [2.0 - offset / 2.0, 1.5 - offset / 2.0].map(catmull_rom);
        Self {
            chroma_taps: encoding.chroma_offsets(format.layout()).map(taps),
            to_base: single(to_working.then(encoding.encode().inverse()).then(lifted)),
            greatest: if encoding.matrix == Matrix::Rgb { 1.0 } else { 2f32.next_down() },
            toe_end: ((end + lift) / (1.0 + lift)) as f32,
            toe_slope: (slope * (1.0 + lift)) as f32,
            toe_intercept: (-slope * lift) as f32,
            power: interpolant(|significand| significand.powf(exponent)),
            octaves: from_fn(|octave| ((octave as f64 - 7.0) * exponent).exp2() as f32),
            mix: single(gamut(encoding.primaries, Primaries::Bt709).then(Affine(mix))),
        }
    }
}

/// The weights of samples 0 to 3 at a position from 1 to 2.
fn catmull_rom(position: f64) -> [f32; 4] {
    from_fn(|sample| Kernel::CatmullRom.weight(sample as f64 - position) as f32)
}

/// Lagrange's polynomial through Chebyshev's points from 1 to 2. Both ends are among them, so that
/// one octave joins the next.
fn interpolant<const N: usize>(function: impl Fn(f64) -> f64) -> [f32; N] {
    let nodes: [f64; N] = from_fn(|i| 1.5 + 0.5 * (PI * i as f64 / (N - 1) as f64).cos());
    let terms = nodes.map(|node| {
        let constant: [f64; N] = from_fn(|power| if power == 0 { function(node) } else { 0.0 });
        nodes.iter().filter(|&&other| other != node).fold(constant, |term, other| {
            let raised = |power: usize| if power == 0 { 0.0 } else { term[power - 1] };
            from_fn(|power| (raised(power) - other * term[power]) / (node - other))
        })
    });
    from_fn(|power| terms.iter().map(|term| term[power]).sum::<f64>() as f32)
}
