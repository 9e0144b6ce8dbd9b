//! The definition, on whole planes.

use std::array;

use super::information::{Channel, products};
use super::{FloatVifExtractor, SCALES, Scale, ScaleSums};
use crate::extractor::image::Image;
use crate::{Plane, Result, Sample};

pub(super) fn sums<T: Sample>(
    extractor: &FloatVifExtractor,
    planes: [Plane<T>; 2],
) -> Result<[ScaleSums; SCALES]> {
    let scaled = |side: usize| extractor.resampler.image(extractor.levels.image(planes[side])?);
    let (mut reference, mut distorted) = (scaled(0)?, scaled(1)?);
    let mut sums = array::from_fn(|_| vec![Default::default(); extractor.channels.len()]);
    for (index, scale) in extractor.scales.iter().enumerate() {
        if index > 0 {
            reference = scale.window.decimate(&reference, 2, scale.size)?;
            distorted = scale.window.decimate(&distorted, 2, scale.size)?;
        }
        if scale.is_scored {
            let moments = moments(scale, &reference, &distorted)?;
            let rows = |&channel| row_sums(channel, &moments);
            sums[index] = extractor.channels.iter().map(rows).collect::<Result<_>>()?;
        }
    }
    Ok(sums)
}

fn moments(scale: &Scale, reference: &Image, distorted: &Image) -> Result<[Image; 5]> {
    let moment = |index: usize| {
        let product = |x, y| products(reference.at(x, y), distorted.at(x, y))[index];
        scale.window.convolve(&Image::from_fn(scale.size.0, scale.size.1, product)?)
    };
    Ok([moment(0)?, moment(1)?, moment(2)?, moment(3)?, moment(4)?])
}

fn row_sums(channel: Channel, moments: &[Image; 5]) -> Result<[Vec<f32>; 2]> {
    let part = |index: usize| {
        let value = |x, y| channel.information(moments.each_ref().map(|m| m.at(x, y)))[index];
        Image::from_fn(moments[0].width(), moments[0].height(), value)
    };
    Ok([part(0)?.row_sums(), part(1)?.row_sums()])
}
