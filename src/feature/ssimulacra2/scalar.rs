//! The definition, on whole planes.

use std::array::from_fn;

use super::Ssimulacra2Extractor;
use super::formulas::{self, MOMENTS, REACH};
use super::layers::Layer;
use super::sums::{CELL_PAIRS, CELL_ROWS, Totals};
use crate::convert::Linearisation;
use crate::extractor::Frame;
use crate::extractor::image::Image;
use crate::{PictureRef, Result, Sample};

/// The `N` planes of `pixel(x, y)`.
fn planes<const N: usize>(
    [width, height]: [usize; 2],
    pixel: impl Fn(usize, usize) -> [f32; N],
) -> Result<Vec<Image>> {
    let mut planes = (0..N).map(|_| Image::zeroed(width, height)).collect::<Result<Vec<_>>>()?;
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        planes.iter_mut().zip(pixel(x, y)).for_each(|(plane, value)| plane.row_mut(y)[x] = value);
    }
    Ok(planes)
}

pub fn pixel<const N: usize>(planes: &[Image], x: usize, y: usize) -> [f32; N] {
    from_fn(|plane| planes[plane].at(x, y))
}

/// The four chroma samples, of `len`, that a luma position lies among.
pub fn chroma_sources(position: usize, len: usize) -> [usize; 4] {
    from_fn(|tap| (position.div_ceil(2) + tap).saturating_sub(2).min(len - 1))
}

fn cones<T: Sample>(light: &Linearisation, picture: PictureRef) -> Result<Vec<Image>> {
    let format = picture.format();
    let (across, down) = format.layout().chroma_shift();
    let planes_of_samples = [0, 1, 2].map(|index| picture.plane::<T>(index));
    let along = |axis: usize, shift, at: usize, len, sample: &dyn Fn(usize) -> f32| match shift {
        0 => sample(at),
        _ => formulas::interpolate(
            light.chroma_taps[axis][at % 2],
            chroma_sources(at, len).map(sample),
        ),
    };
    planes([format.width(), format.height()], |x, y| {
        let samples = from_fn(|index| match planes_of_samples[index] {
            luma if index == 0 => luma.at(x, y).into(),
            _ if format.planes() == 1 => 0.0,
            chroma => along(0, across, x, chroma.width, &|x| {
                along(1, down, y, chroma.height, &|y| chroma.at(x, y).into())
            }),
        });
        formulas::cones(light, samples)
    })
}

/// The next scale. The last of an odd number of rows or columns counts twice.
fn halved(cones: &[Image]) -> Result<Vec<Image>> {
    let (width, height) = (cones[0].width(), cones[0].height());
    planes::<3>([width.div_ceil(2), height.div_ceil(2)], |x, y| {
        from_fn(|cone| {
            let pair = |y| cones[cone].at(2 * x, y) + cones[cone].at((2 * x + 1).min(width - 1), y);
            formulas::average(pair(2 * y), pair((2 * y + 1).min(height - 1)))
        })
    })
}

/// The blur at a position along one axis, with zeros beyond its ends.
fn blur(at: usize, len: usize, values: impl Fn(usize) -> [f32; MOMENTS]) -> [f32; MOMENTS] {
    let window: [_; 2 * REACH + 1] = from_fn(|tap| {
        (at + tap).checked_sub(REACH).filter(|&at| at < len).map_or([0.0; MOMENTS], &values)
    });
    from_fn(|moment| formulas::blur(&window.map(|values| values[moment])))
}

/// The planes of a layer's three errors, given the reference's cones and the distorted picture's.
fn errors(layer: &Layer, cones: &[Vec<Image>; 2]) -> Result<Vec<Image>> {
    let size @ [width, height] = [layer.width, layer.height];
    let values = planes(size, |x, y| {
        let opponents = |cones| formulas::opponents(pixel(cones, x, y).map(formulas::response));
        [opponents(&cones[0])[layer.channel], opponents(&cones[1])[layer.channel]]
    })?;
    let moments = |x, y| formulas::moments(values[0].at(x, y), values[1].at(x, y));
    let blurred_down = planes(size, |x, y| blur(y, height, |y| moments(x, y)))?;
    planes(size, |x, y| {
        let blurred = blur(x, width, |x| pixel(&blurred_down, x, y));
        formulas::errors(values[0].at(x, y), values[1].at(x, y), blurred)
    })
}

pub fn totals(errors: &[Image]) -> Totals {
    let (width, height, mut totals) = (errors[0].width(), errors[0].height(), Totals::default());
    for top in (0..height).step_by(CELL_ROWS) {
        for left in (0..width).step_by(2 * CELL_PAIRS) {
            let mut pairs = [[0.0; 6]; CELL_PAIRS];
            for y in (top..height).take(CELL_ROWS) {
                for x in (left..width).take(2 * CELL_PAIRS) {
                    formulas::accumulate(&mut pairs[(x - left) / 2], pixel(errors, x, y));
                }
            }
            for (index, total) in totals.iter_mut().enumerate() {
                total.add_cell(pairs.map(|sums| sums[index]));
            }
        }
    }
    totals
}

/// What `visit` makes of each layer and the planes of its errors.
pub fn visit_layers<T: Sample, U>(
    Ssimulacra2Extractor { light, layers, .. }: &Ssimulacra2Extractor,
    frame: &Frame<PictureRef>,
    mut visit: impl FnMut(&Layer, &[Image]) -> U,
) -> Result<Vec<U>> {
    let mut pictures = [cones::<T>(light, frame.reference)?, cones::<T>(light, frame.distorted)?];
    let (mut scale, mut found) = (0, Vec::new());
    for layer in layers {
        while scale < layer.scale {
            (pictures, scale) = ([halved(&pictures[0])?, halved(&pictures[1])?], scale + 1);
        }
        found.push(visit(layer, &errors(layer, &pictures)?));
    }
    Ok(found)
}
