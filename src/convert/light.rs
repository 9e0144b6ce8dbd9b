//! Changes of transfer and primaries, which go through linear light.
//!
//! Curves are tables, so a back end needs only sums and products, in the order of `scalar.rs`.

use super::affine::Affine;
use super::encoding::Encoding;
use crate::{Matrix, Primaries, Transfer};

/// A function of a positive `f32`, interpolated between points that its leading bits number.
#[derive(Debug)]
pub struct Curve(pub Vec<f32>);

impl Curve {
    /// Smaller arguments count as this, 2^-48, which is black under every transfer.
    pub const LEAST: f32 = 1.0 / (1u64 << 48) as f32;
    /// Larger arguments count as this.
    pub const GREATEST: f32 = 4.0;
    /// The bits of an argument that lie between two points, which leaves 256 points an octave.
    pub const FRACTION_BITS: u32 = 15;

    fn new(function: impl Fn(f64) -> f64) -> Self {
        let step = 1 << Self::FRACTION_BITS;
        let points = (Self::LEAST.to_bits()..=Self::GREATEST.to_bits() + step).step_by(step as _);
        Self(points.map(|bits| function(f32::from_bits(bits).into()) as f32).collect())
    }
}

/// Multiplies red, green and blue by a function of their luminance: HLG's OOTF, or its inverse.
#[derive(Debug)]
pub struct Gain {
    /// Three factors and an offset of zero.
    pub luminance: [f32; 4],
    pub curve: Curve,
}

/// The steps from the source's working values to the target's, in order.
#[derive(Debug)]
pub struct Light {
    pub to_rgb: [[f32; 4]; 3],
    pub to_linear: Curve,
    pub to_display: Option<Gain>,
    pub gamut: [[f32; 4]; 3],
    pub to_scene: Option<Gain>,
    pub to_signal: Curve,
    /// Adds the half that makes rounding down give the nearest working value.
    pub to_planes: [[f32; 4]; 3],
}

/// BT.2100's system gamma for a display of 1,000 cd/m², which is 1 in HDR's linear light here.
const HLG_GAMMA: f64 = 1.2;
/// The white of SDR, 100 cd/m², where it meets HDR.
const SDR_WHITE: f64 = 0.1;
const HLG: [f64; 3] = [0.17883277, 0.28466892, 0.55991073];
const PQ_PEAK: f64 = 10.0;
const PQ_M: [f64; 2] = [2610.0 / 16384.0, 2523.0 / 32.0];
const PQ_C: [f64; 3] = [107.0 / 128.0, 2413.0 / 128.0, 2392.0 / 128.0];

impl Light {
    pub fn new(from: Encoding, to: Encoding) -> Self {
        let single = |map: Affine| map.0.map(|row| row.map(|value| value as f32));
        let gain = |side: Encoding, exponent: f64| {
            (side.transfer == Transfer::Hlg).then(|| Gain {
                luminance: single(to_rgb(side).then(to_xyz(side.primaries)))[1],
                curve: Curve::new(|luminance| luminance.powf(exponent)),
            })
        };
        // Light beyond the peak of HLG's display is clipped.
        let brightest = match (from.transfer, to.transfer) {
            (Transfer::Pq, Transfer::Hlg) => 1.0,
            _ => f64::INFINITY,
        };
        // PQ's light reaches 10, and curves end at 4.
        let headroom = if to.transfer == Transfer::Pq { PQ_PEAK } else { 1.0 };
        let unit = |side: Encoding| if side.transfer.is_hdr() { 1.0 } else { SDR_WHITE };
        let dim = Affine::diagonal([unit(from) / unit(to) / headroom; 3], [0.0; 3]);
        Self {
            to_rgb: single(from.encode().inverse()),
            to_linear: Curve::new(|signal| to_linear(from.transfer, signal).min(brightest)),
            to_display: gain(from, HLG_GAMMA - 1.0),
            gamut: single(mixing(from, to).then(dim)),
            to_scene: gain(to, 1.0 / HLG_GAMMA - 1.0),
            to_signal: Curve::new(|light| to_signal(to.transfer, light * headroom)),
            to_planes: single(to.encode().then(Affine::diagonal([1.0; 3], [0.5; 3]))),
        }
    }
}

pub fn gamma(transfer: Transfer) -> f64 {
    match transfer {
        Transfer::Gamma22 => 2.2,
        Transfer::Gamma28 => 2.8,
        Transfer::Linear => 1.0,
        _ => 2.4,
    }
}

/// The display's light, or the scene's for HLG.
fn to_linear(transfer: Transfer, signal: f64) -> f64 {
    match transfer {
        Transfer::Srgb if signal <= 0.04045 => signal / 12.92,
        Transfer::Srgb => ((signal + 0.055) / 1.055).powf(gamma(transfer)),
        Transfer::Pq => {
            let root = signal.min(1.0).powf(1.0 / PQ_M[1]);
            PQ_PEAK * ((root - PQ_C[0]).max(0.0) / (PQ_C[1] - PQ_C[2] * root)).powf(1.0 / PQ_M[0])
        }
        Transfer::Hlg if signal <= 0.5 => signal * signal / 3.0,
        Transfer::Hlg => (((signal - HLG[2]) / HLG[0]).exp() + HLG[1]) / 12.0,
        _ => signal.powf(gamma(transfer)),
    }
}

fn to_signal(transfer: Transfer, light: f64) -> f64 {
    match transfer {
        Transfer::Srgb if light <= 0.0031308 => light * 12.92,
        Transfer::Srgb => 1.055 * light.powf(1.0 / gamma(transfer)) - 0.055,
        Transfer::Pq => {
            let power = (light / PQ_PEAK).powf(PQ_M[0]);
            ((PQ_C[0] + PQ_C[1] * power) / (1.0 + PQ_C[2] * power)).powf(PQ_M[1])
        }
        Transfer::Hlg if light <= 1.0 / 12.0 => (3.0 * light).sqrt(),
        Transfer::Hlg => HLG[0] * (12.0 * light - HLG[1]).ln() + HLG[2],
        _ => light.powf(1.0 / gamma(transfer)),
    }
}

/// From linear RGB to CIE XYZ, where white has a luminance of 1.
fn to_xyz(primaries: Primaries) -> Affine {
    const D65: (f64, f64) = (0.3127, 0.3290);
    const P3: [(f64, f64); 3] = [(0.680, 0.320), (0.265, 0.690), (0.150, 0.060)];
    let (corners, (x, y)) = match primaries {
        Primaries::Bt709 => ([(0.640, 0.330), (0.300, 0.600), (0.150, 0.060)], D65),
        Primaries::Bt470bg => ([(0.640, 0.330), (0.290, 0.600), (0.150, 0.060)], D65),
        Primaries::Smpte170m => ([(0.630, 0.340), (0.310, 0.595), (0.155, 0.070)], D65),
        Primaries::Bt2020 => ([(0.708, 0.292), (0.170, 0.797), (0.131, 0.046)], D65),
        Primaries::Smpte431 => (P3, (0.314, 0.351)),
        Primaries::Smpte432 => (P3, D65),
    };
    let rows = [corners.map(|c| c.0), corners.map(|c| c.1), corners.map(|(x, y)| 1.0 - x - y)];
    let strengths = Affine::linear(rows).inverse().apply([x / y, 1.0, (1.0 - x - y) / y]);
    Affine::diagonal(strengths, [0.0; 3]).then(Affine::linear(rows))
}

/// From the linear light that an encoding's transfer applies to, which is LMS for ICtCp, to RGB.
fn to_rgb(side: Encoding) -> Affine {
    let to_lms = [[1688.0, 2146.0, 262.0], [683.0, 2951.0, 462.0], [99.0, 309.0, 3688.0]];
    match side.matrix {
        Matrix::Ictcp => Affine::linear(to_lms.map(|row| row.map(|n| n / 4096.0))).inverse(),
        _ => Affine::IDENTITY,
    }
}

/// From the linear light of one encoding to that of another. Each row adds up to one.
pub fn mixing(from: Encoding, to: Encoding) -> Affine {
    to_rgb(from).then(gamut(from.primaries, to.primaries)).then(to_rgb(to).inverse())
}

/// Between linear RGBs. White stays white, by Bradford's adaptation.
pub fn gamut(from: Primaries, to: Primaries) -> Affine {
    // Rounding errors in the identity would lift black, where the curves are steepest.
    if from == to {
        return Affine::IDENTITY;
    }
    let bradford =
        [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]];
    let [from, to] = [from, to].map(|primaries| {
        let cones = to_xyz(primaries).then(Affine::linear(bradford));
        cones.then(Affine::diagonal(cones.apply([1.0; 3]).map(f64::recip), [0.0; 3]))
    });
    from.then(to.inverse())
}
