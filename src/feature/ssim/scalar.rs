//! The definition of the losses at each scale.

use super::pyramid::{ANCHOR, Pyramid, low_pass, under_low_pass};
use super::sum::Sum;
use super::window::{self, Losses, SIDE, UNIT};
use crate::extractor::image::Image;
use crate::{Plane, Result, Sample};

pub(super) fn losses<T: Sample>(pyramid: &Pyramid, planes: [Plane<T>; 2]) -> Result<Vec<Losses>> {
    let (mut reference, mut distorted) = (shrink(pyramid, planes[0])?, shrink(pyramid, planes[1])?);
    let halve = if pyramid.exact { halve::<true> } else { halve::<false> };
    let mut scales = Vec::new();
    for (scale, size) in pyramid.sizes().enumerate() {
        if scale > 0 {
            (reference, distorted) = (halve(&reference, size)?, halve(&distorted, size)?);
        }
        let measure =
            if pyramid.has_exact_windows(scale) { measure::<true> } else { measure::<false> };
        scales.push(measure(&reference, &distorted)?);
    }
    Ok(scales)
}

fn shrink<T: Sample>(pyramid: &Pyramid, plane: Plane<T>) -> Result<Image> {
    let (image, (width, height)) = (pyramid.levels().image(plane)?, pyramid.base());
    Image::from_fn(width, height, |x, y| {
        let (mut high, mut low) = (0.0, 0.0);
        for column in pyramid.box_span(x, plane.width) {
            let values = pyramid.box_span(y, plane.height).map(|row| image.at(column, row));
            let add = |sum: Sum<f32, true>, value| sum.plus(value, pyramid.box_weight());
            let parts = values.fold(Sum::new(ANCHOR), add).parts();
            (high, low) = (high + parts[0], low + parts[1]);
        }
        high + low
    })
}

fn halve<const EXACT: bool>(image: &Image, (width, height): (usize, usize)) -> Result<Image> {
    Image::from_fn(width, height, |x, y| {
        low_pass::<_, EXACT>(|i, j| {
            image.at(under_low_pass(x, i, image.width()), under_low_pass(y, j, image.height()))
        })
    })
}

fn measure<const EXACT: bool>(reference: &Image, distorted: &Image) -> Result<Losses> {
    let (columns, rows) = (reference.width() + 1 - SIDE, reference.height() + 1 - SIDE);
    let across = |moment: usize| {
        let value = |x, y| window::moments(reference.at(x, y), distorted.at(x, y))[moment];
        let filtered = |x, y| window::filter::<_, EXACT>(|k| value(x + k, y));
        Image::from_fn(columns, reference.height(), filtered)
    };
    let moments = [across(0)?, across(1)?, across(2)?, across(3)?, across(4)?];
    let mut sums = Losses::default();
    for (x, y) in (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y))) {
        let mean = |moment: &Image| window::filter::<_, EXACT>(|k| moment.at(x, y + k));
        let losses = window::losses(moments.each_ref().map(mean));
        for (sum, loss) in sums[..window::summed(EXACT)].iter_mut().zip(losses) {
            *sum += (loss * UNIT).round_ties_even() as i64;
        }
    }
    Ok(sums)
}
