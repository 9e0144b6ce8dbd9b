//! The definition of a signal's detail. All that follows it is shared with the vector kernel.

use super::{DECIMATION, Detail, Reduction, Signal};
use crate::extractor::image::Image;
use crate::{Plane, Result, Sample};

pub(super) fn detail<T: Sample>(reduction: &Reduction, signal: Signal<Plane<T>>) -> Result<Detail> {
    let mut image = reduction.levels.image(signal.picture)?;
    if let Some(minus) = signal.minus {
        let minus = reduction.levels.image(minus)?;
        let difference = |x, y| image.at(x, y) - minus.at(x, y);
        image = Image::from_fn(image.width(), image.height(), difference)?;
    }
    let image = reduction.resampler.image(image)?;
    let scaled = Image::from_fn(reduction.scaled.0, reduction.scaled.1, |x, y| image.at(x, y))?;
    let coarse = reduction.antialias.decimate(&scaled, DECIMATION, reduction.coarse)?;
    let mean = reduction.local_mean.convolve(&coarse)?;
    let mut detail = Detail::new(reduction)?;
    (0..detail.height).for_each(|y| detail.set_row(y, coarse.row(y), mean.row(y)));
    Ok(detail)
}
