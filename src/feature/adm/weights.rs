//! Contrast sensitivities in fixed point.

use super::csf::{Blend, Sensitivity, Viewing};
use super::{Adm, SCALES};

/// Three heights from a 1080p display. Any nearer, and the first scale's weights outgrow 16 bits.
const NEAREST: f64 = 3.0 * 1080.0;

/// The first scale's weights for Watson's function at that distance, which libvmaf fixes.
const STANDARD: [u32; 2] = [36453, 49417];

/// No picture has a larger detail coefficient at each scale.
pub(super) const PEAKS: [u32; SCALES] = [22930, 1_450_000_000, 752_000_000, 743_000_000];

/// The weights of the horizontal, vertical and diagonal band.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Weights {
    pub real: [f32; 3],
    pub fixed: [u32; 3],
}

impl Weights {
    /// The error says why the options cannot be served.
    pub fn new(options: &Adm, scale: usize) -> Result<Self, String> {
        let viewing = Viewing {
            distance: options.adm_norm_view_dist,
            height: options.adm_ref_display_height,
        };
        if viewing.distance_in_pixels() < NEAREST {
            return Err(format!(
                "adm_norm_view_dist times adm_ref_display_height must be at least {NEAREST}"
            ));
        }
        let real = sensitivity(options, viewing, scale)?;
        let standard = options.adm_csf_mode == 0 && viewing.distance_in_pixels() < NEAREST + 1e-8;
        let fixed = match scale {
            0 if standard => STANDARD,
            0 => [to_fixed(real[0], 21), to_fixed(real[1], 23)],
            _ => real.map(|weight| to_fixed(weight, 32)),
        };
        if !fit(fixed, scale) {
            return Err(format!(
                "the weights of scale {scale} overflow: lower adm_csf_scale and \
                 adm_csf_diag_scale (0.005 serves at any distance), or use float_adm"
            ));
        }
        Ok(Self { real: [real[0], real[0], real[1]], fixed: [fixed[0], fixed[0], fixed[1]] })
    }
}

fn sensitivity(options: &Adm, viewing: Viewing, scale: usize) -> Result<Sensitivity, String> {
    let mode = options.adm_csf_mode;
    let found = match mode {
        0 => Some(viewing.watson(scale)),
        1 => Some(viewing.barten(scale, [options.adm_csf_scale, options.adm_csf_diag_scale])),
        2 => viewing.blend(scale, &Blend::FIRST),
        _ => viewing.blend(scale, &Blend::ABSOLUTE),
    };
    found.ok_or_else(|| format!("adm_csf_mode={mode} needs {}", Blend::SETUPS))
}

fn to_fixed(weight: f32, point: i32) -> u32 {
    (f64::from(weight) * 2f64.powi(point)) as u32
}

/// Whether no picture can overflow the masking. At the first scale, the three weighted magnitudes
/// must add up within 16 bits. Later, each must fit 31 bits, with room for a negative threshold.
fn fit([straight, diagonal]: [u32; 2], scale: usize) -> bool {
    let weighted = |weight: u32, shift: u32| (u64::from(PEAKS[scale]) * u64::from(weight)) >> shift;
    match scale {
        0 => diagonal < 65535 && 2 * weighted(straight, 15) + weighted(diagonal, 17) < 65500,
        _ => weighted(straight.max(diagonal), 28) < (1 << 31) - 100,
    }
}
