//! ADM's map: each coefficient's share of 1 - adm2.
//!
//! A sub-band loses `a - b`, the norm of the reference's detail less that of the restored detail.
//! Both are cube roots of sums, and `a - b = (a³ - b³) / (a² + ab + b²)`. So the loss splits
//! exactly among the coefficients, each by the difference of its own two cubes.

use std::array::from_fn;

use super::scalar::{self, Details, Grid};
use super::scale::{Scale, Variant};
use super::{AdmExtractor, luma};
use crate::extractor::{Frame, Legend, Map, Mapped};
use crate::{PictureRef, Result, Sample};

impl Mapped for AdmExtractor {
    const LEGEND: Legend =
        Legend { title: "ADM", meaning: "detail lost", score: |loss| 1.0 - loss, severe: 2.0 };

    fn map<T: Sample>(&self, frame: &Frame<PictureRef>, map: &mut Map) -> Result<()> {
        let noise_weight = self.requests[0].options.adm_noise_weight;
        let (mut layers, mut total) = (Vec::new(), 0.0);
        scalar::visit_scales(&self.scales, luma::<T>(frame), |scale, details| {
            if let Some(variant) = scale.variants.first() {
                let (losses, norm) = losses(scale, variant, details)?;
                total += norm + 3.0 * scale.noise(noise_weight).cbrt();
                layers.push(losses);
            }
            Ok(())
        })?;
        for losses in layers.iter().filter(|_| total > 0.0) {
            map.add(losses.size, |x, y| losses.at(x, y) / total);
        }
        Ok(())
    }
}

/// What each place takes from the norms of the reference's sub-bands, and the sum of those norms.
fn losses(
    scale: &Scale,
    variant: &Variant,
    details: [&Grid<Details>; 2],
) -> Result<(Grid<f64>, f64)> {
    let signals = scalar::signals(scale, variant, details)?;
    let restored = scalar::excesses(scale, variant, &signals, 0)?;
    let reference = |x, y| details[0].at(x, y).map(i32::unsigned_abs);
    let cubes = |x, y| [reference(x, y), restored(x, y)].map(|m| m.map(|m| f64::from(m).powi(3)));
    let mut exact = [[0.0; 3]; 2];
    for (x, y) in scale.crop[1].clone().flat_map(|y| scale.crop[0].clone().map(move |x| (x, y))) {
        let sums = exact.as_flattened_mut().iter_mut();
        sums.zip(cubes(x, y).as_flattened()).for_each(|(sum, cube)| *sum += cube);
    }

    // The score's sums are rounded, so each cube counts as its share of one of those.
    let sums = [
        scale.reference_sums(
            scalar::sum_cubes(scale, [scale.reference_cubes; 3], reference),
            variant,
        ),
        scale.masked_sums(scalar::sum_cubes(scale, scale.masked_cubes, &restored)),
    ];
    let norms = sums.map(|sums| sums.map(|sum| f64::from(sum).cbrt()));
    let worth = |side: usize, band: usize| match [norms[0][band], norms[1][band], exact[side][band]]
    {
        [0.0, 0.0, _] | [_, _, 0.0] => 0.0,
        [a, b, exact] => f64::from(sums[side][band]) / exact / (a * a + a * b + b * b),
    };
    let worths: [[f64; 3]; 2] = from_fn(|side| from_fn(|band| worth(side, band)));
    let loss = |x, y| {
        if !(scale.crop[0].contains(&x) && scale.crop[1].contains(&y)) {
            return 0.0;
        }
        let [theirs, ours] = cubes(x, y);
        (0..3).map(|band| theirs[band] * worths[0][band] - ours[band] * worths[1][band]).sum()
    };
    Ok((Grid::new(scale.size, loss)?, norms[0].iter().sum()))
}
