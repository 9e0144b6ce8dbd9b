//! The definition of the signal and the noise.

use super::{Blur, DISTORTED_BLUR, REFERENCE_BLUR, powers};
use crate::Result;
use crate::extractor::image::Image;

fn blurred<const N: usize>(blur: &Blur<N>, image: &Image) -> Result<Image> {
    let (width, height, filter) = (image.width(), image.height(), blur.0[0]);
    Image::from_fn(width, height, |x, y| {
        blur.apply(|i, j| image.at(filter.source(x, i, width), filter.source(y, j, height)))
    })
}

pub(super) fn row_powers(reference: &Image, distorted: &Image) -> Result<[Vec<f32>; 2]> {
    let reference = blurred(&REFERENCE_BLUR, reference)?;
    let distorted = blurred(&DISTORTED_BLUR, distorted)?;
    let rows = |which: usize| {
        let power = |x, y| powers(reference.at(x, y), distorted.at(x, y))[which];
        Image::from_fn(reference.width(), reference.height(), power).map(|image| image.row_sums())
    };
    Ok([rows(0)?, rows(1)?])
}
