//! SSIMULACRA2's map: each norm's part of the loss, shared among the pixels as they add to its sum.

use super::{Ssimulacra2Extractor, formulas, layers, scalar};
use crate::extractor::{Frame, Legend, Map, Mapped};
use crate::{PictureRef, Result, Sample};

impl Mapped for Ssimulacra2Extractor {
    const LEGEND: Legend = Legend {
        title: "SSIMULACRA2",
        meaning: "changed structure, added edges and blur",
        score: layers::score,
        severe: 40.0,
    };

    fn map<T: Sample>(&self, frame: &Frame<PictureRef>, map: &mut Map) -> Result<()> {
        let visited = scalar::visit_layers::<T, ()>(self, frame, |layer, errors| {
            let totals = scalar::totals(errors);
            let mut worths = layer.losses(&totals);
            for (worth, total) in worths.iter_mut().zip(totals) {
                *worth /= total.value().max(f64::MIN_POSITIVE);
            }
            map.add([layer.width, layer.height], |x, y| {
                let mut terms = [0.0; 6];
                formulas::accumulate(&mut terms, scalar::pixel(errors, x, y));
                terms.into_iter().zip(worths).map(|(term, worth)| f64::from(term) * worth).sum()
            });
        });
        visited.map(drop)
    }
}
