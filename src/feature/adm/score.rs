//! From the norms of the bands to ADM's scores.

use crate::Format;

/// The norm of order `p` of each band, from its sum of powers, added up. Each band also gets the
/// norm of `noise`, which keeps the ratio steady on flat pictures.
pub(in crate::feature) fn norm(sums: [f32; 3], noise: f64, p: f32) -> f32 {
    let [h, v, d] = sums.map(|sum| sum.powf(1.0 / p) + (noise as f32).powf(1.0 / p));
    h + v + d
}

/// What one scale measures.
#[derive(Clone, Copy, Debug)]
pub(in crate::feature) struct Norms {
    /// The detail in the reference.
    pub reference: f32,
    /// How much of it stays visible in the distorted picture.
    pub restored: f32,
    /// The visible detail that the distortion added.
    pub added: f32,
}

impl Norms {
    pub const SKIPPED: Self = Self { reference: 1e-10, restored: 0.0, added: 0.0 };

    pub fn ratio(&self) -> f64 {
        f64::from(self.restored) / f64::from(self.reference)
    }
}

/// What the scales measure together.
pub(in crate::feature) struct Totals {
    pub reference: f64,
    pub restored: f64,
    /// The share of the detail that is kept.
    pub adm2: f64,
    /// The added detail, relative to the reference's.
    pub aim: f64,
}

impl Totals {
    pub fn new(scales: &[Norms], format: Format) -> Self {
        let least = 1e-10 * (format.width() * format.height()) as f64 / (1920.0 * 1080.0);
        let total = |norm: fn(&Norms) -> f32| scales.iter().map(norm).map(f64::from).sum::<f64>();
        let [reference, restored] = [total(|scale| scale.reference), total(|scale| scale.restored)]
            .map(|total| if total < least { 0.0 } else { total });
        let (adm2, aim) = match reference {
            0.0 => (1.0, 0.0),
            _ => (restored / reference, total(|scale| scale.added) / reference),
        };
        Self { reference, restored, adm2, aim }
    }

    /// The values of an extractor's metrics, in their order.
    pub fn metrics(&self, adm3: f64, scales: &[Norms], debug: bool) -> Vec<f64> {
        let mut values = vec![self.adm2, self.aim, adm3];
        values.extend(scales.iter().map(Norms::ratio));
        if debug {
            values.extend([self.adm2, self.restored, self.reference]);
            values.extend(scales.iter().flat_map(|n| [n.restored, n.reference]).map(f64::from));
        }
        values
    }

    /// The mean of `adm2` and `1 - aim`, with `weight` on the first.
    pub fn adm3(&self, weight: f64) -> f64 {
        self.adm2 * weight + (1.0 - self.aim) * (1.0 - weight)
    }
}
