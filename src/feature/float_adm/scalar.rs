//! The definition, on whole planes.

use std::array::from_fn;

use super::formulas::{Details, Parts, View, across, split, strength};
use super::sum::drifting;
use super::{Powers, Request, Sums};
use crate::Result;
use crate::extractor::image::Image;
use crate::feature::adm::border::{crop, reflect};

pub fn sums(requests: &[Request], mut pictures: [Image; 2]) -> Result<Sums> {
    let mut sums = vec![<[Vec<Powers>; 4]>::default(); requests.len()];
    for scale in 0..super::SCALES {
        let (reference, distorted) = (wavelet(&pictures[0])?, wavelet(&pictures[1])?);
        for (request, sums) in requests.iter().zip(&mut sums) {
            if let Some(view) = &request.views[scale] {
                sums[scale] = rows(view, &reference.details, &distorted.details)?;
            }
        }
        pictures = [reference.approximation, distorted.approximation];
    }
    Ok(sums)
}

struct SubBands {
    approximation: Image,
    details: Details<Image>,
}

fn wavelet(image: &Image) -> Result<SubBands> {
    let (width, height) = (image.width().div_ceil(2), image.height().div_ceil(2));
    let band = || Image::zeroed(width, height);
    let mut bands = SubBands { approximation: band()?, details: [band()?, band()?, band()?] };
    let taps = |at: usize, len| from_fn(|tap| reflect((2 * at + tap) as isize - 1, len));
    for y in 0..height {
        let column = |x| split(taps(y, image.height()).map(|y| image.at(x, y)));
        for x in 0..width {
            let (approximation, details) = across(taps(x, image.width()).map(column));
            bands.approximation.row_mut(y)[x] = approximation;
            bands.details.iter_mut().zip(details).for_each(|(to, value)| to.row_mut(y)[x] = value);
        }
    }
    Ok(bands)
}

fn rows(
    view: &View,
    reference: &Details<Image>,
    distorted: &Details<Image>,
) -> Result<Vec<Powers>> {
    let (width, height) = (reference[0].width(), reference[0].height());
    let parts = |x, y| {
        view.decouple(
            from_fn(|band| reference[band].at(x, y)),
            from_fn(|band| distorted[band].at(x, y)),
        )
    };
    let restored = Image::from_fn(width, height, |x, y| strength(parts(x, y).restored))?;
    let added = Image::from_fn(width, height, |x, y| strength(parts(x, y).added))?;
    let row = |y| {
        let terms = |x| {
            let Parts { reference, restored: kept, added: new } = parts(x, y);
            let [by_added, by_restored] =
                [&added, &restored].map(|other| threshold(view, other, x, y));
            [(reference, 0.0), (kept, by_added), (new, by_restored)]
                .map(|(part, threshold)| part.map(|magnitude| view.term(magnitude, threshold)))
        };
        let terms: Vec<Powers> = (0..width).map(terms).collect();
        from_fn(|part| from_fn(|band| drifting(crop(width), |x| terms[x][part][band])))
    };
    Ok(crop(height).map(row).collect())
}

fn threshold(view: &View, strengths: &Image, x: usize, y: usize) -> f32 {
    let around = |at: usize, len| [-1, 0, 1].map(|step| reflect(at as isize + step, len));
    let column = |x| around(y, strengths.height()).map(|y| strengths.at(x, y)).iter().sum();
    view.threshold(around(x, strengths.width()).map(column), strengths.at(x, y))
}
