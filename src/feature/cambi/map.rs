//! CAMBI's map: the banding of each scale's worst pixels, with the weight that the index gives it.

use super::{CambiExtractor, SCALE_WEIGHTS, scalar};
use crate::extractor::{Frame, Legend, Map, Mapped};
use crate::{PictureRef, Result, Sample};

impl Mapped for CambiExtractor {
    const LEGEND: Legend =
        Legend { title: "CAMBI", meaning: "banding", score: |banding| banding, severe: 50.0 };

    fn map<T: Sample>(&self, frame: &Frame<PictureRef>, map: &mut Map) -> Result<()> {
        let pyramid = &self.distorted;
        scalar::visit_scales::<T>(self, pyramid, frame.distorted.plane(0), |index, banding| {
            let scale = pyramid.scales[index];
            let least = scalar::largest(&mut banding.to_vec(), scale.top)[scale.top - 1];
            // Pixels that tie for the last places among the worst share those places.
            let above = banding.iter().filter(|&&value| value > least).count();
            let ties = banding.iter().filter(|&&value| value == least).count();
            let tie = f64::from(least) * (scale.top - above) as f64 / ties as f64;
            let weight = SCALE_WEIGHTS[index] / (scale.top * pyramid.window.pow(2)) as f64;
            map.add([scale.width, scale.height], |x, y| match banding[y * scale.width + x] {
                value if value > least => f64::from(value) * weight,
                value if value == least => tie * weight,
                _ => 0.0,
            });
        })
    }
}
