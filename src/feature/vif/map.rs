//! VIF's map: the information that each place loses, as a share of its scale's, over the scales.

use super::{SCALES, ScaleSums, VifExtractor, lumas, scalar, score};
use crate::extractor::{Frame, Legend, Map, Mapped};
use crate::memory::Buffer;
use crate::{PictureRef, Result, Sample};

impl Mapped for VifExtractor {
    const LEGEND: Legend =
        Legend { title: "VIF", meaning: "information lost", score: |loss| 1.0 - loss, severe: 1.5 };

    fn map<T: Sample>(&self, frame: &Frame<PictureRef>, map: &mut Map) -> Result<()> {
        let levels = scalar::levels::<T>(self, lumas(frame))?;
        for scale in self.first_scale..SCALES {
            let [width, height] = levels[scale].size();
            let (mut lost, mut total) = (Buffer::<f32>::zeroed(width * height)?, 0.0);
            scalar::visit_last(&levels[..=scale], |x, y, moments| {
                let mut place = ScaleSums::default();
                scalar::add_place(&mut place, moments, &self.limits);
                let [kept, all] = score::fraction(&place, 0);
                lost[y * width + x] = all - kept;
                total += f64::from(all);
            });
            let unit = 1.0 / total / (SCALES - self.first_scale) as f64;
            map.add([width, height], |x, y| f64::from(lost[y * width + x]) * unit);
        }
        Ok(())
    }
}
