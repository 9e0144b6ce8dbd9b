//! The definition of a conversion.

use super::filter::Filter;
use super::fixed::{FILTER_BITS, MIX_BITS, SHORT_BITS, half, narrow, to_sample, to_working};
use super::light::{Curve, Gain, Light};
use super::plan::{Colouring, Grid, Pass, Resampling};
use crate::memory::Buffer;
use crate::{Picture, PictureRef, Result};

pub fn convert(pass: &Pass, grid: &Grid, source: PictureRef, target: &mut Picture) -> Result<()> {
    let mut planes: [Option<Buffer<i16>>; 3] = Default::default();
    for (plane, resampling) in grid.sources.iter().enumerate() {
        if let Some(resampling) = resampling {
            planes[plane] = Some(resample(source, plane, resampling, grid)?);
        }
    }
    let (depth, bytes) = (pass.to.depth(), pass.to.sample_bytes());
    for plane in grid.targets.clone() {
        for (y, row) in target.plane_mut::<u8>(plane).rows().enumerate() {
            for (x, sample) in row.chunks_exact_mut(bytes).enumerate() {
                let at =
                    |plane: &Option<Buffer<_>>| plane.as_ref().map_or(0, |p| p[y * grid.width + x]);
                let value = colour(&pass.colouring, planes.each_ref().map(at), plane);
                sample.copy_from_slice(&to_sample(value, depth).to_le_bytes()[..bytes]);
            }
        }
    }
    Ok(())
}

/// The working values of a source plane on a grid.
fn resample(
    picture: PictureRef,
    plane: usize,
    Resampling { window, across, down, is_short }: &Resampling,
    grid: &Grid,
) -> Result<Buffer<i16>> {
    let ([width, height], depth) = (window.size(), picture.format().depth());
    let load = |x: usize, y: usize| {
        let [x, y] = window.stored(x.min(width - 1), y);
        let sample = match depth {
            8 => picture.plane::<u8>(plane).at(x, y),
            _ => picture.plane::<u16>(plane).at(x, y),
        };
        to_working(sample, depth)
    };
    let across = across.as_ref().map(|across| &across.filter);
    let rows = tabulate(grid.width, height, |x, y| filter(across, false, x, |x| load(x, y)))?;
    tabulate(grid.width, grid.height, |x, y| {
        filter(down.as_ref(), *is_short, y, |y| rows[y.min(height - 1) * grid.width + x])
    })
}

fn tabulate(width: usize, height: usize, at: impl Fn(usize, usize) -> i16) -> Result<Buffer<i16>> {
    let mut values = Buffer::zeroed(width * height)?;
    for (y, row) in values.chunks_exact_mut(width).enumerate() {
        row.iter_mut().enumerate().for_each(|(x, value)| *value = at(x, y));
    }
    Ok(values)
}

fn filter(
    filter: Option<&Filter>,
    is_short: bool,
    target: usize,
    source: impl Fn(usize) -> i16,
) -> i16 {
    let Some(filter) = filter else { return source(target) };
    let round = |product: i32| (product + half(SHORT_BITS)) >> SHORT_BITS << SHORT_BITS;
    let products = products(filter.weights(target), (filter.starts[target]..).map(source));
    let sum: i32 = if is_short { products.map(round).sum() } else { products.sum() };
    narrow(sum + half(FILTER_BITS), FILTER_BITS)
}

fn products(weights: &[i16], values: impl IntoIterator<Item = i16>) -> impl Iterator<Item = i32> {
    weights.iter().zip(values).map(|(&weight, value)| i32::from(weight) * i32::from(value))
}

fn colour(colouring: &Colouring, values: [i16; 3], plane: usize) -> i16 {
    match colouring {
        Colouring::Keep => values[plane],
        Colouring::Mix(mixes) => narrow(
            products(&mixes[plane].weights, values).sum::<i32>() + mixes[plane].offset,
            MIX_BITS,
        ),
        Colouring::Light(light) => relight(light, values.map(f32::from))[plane].floor() as i16,
    }
}

fn relight(light: &Light, values: [f32; 3]) -> [f32; 3] {
    let rgb = light.to_rgb.map(|row| look_up(&light.to_linear, affine(row, values)));
    let rgb = amplify(light.to_display.as_ref(), rgb);
    // Light outside the target's gamut is clipped.
    let rgb = amplify(light.to_scene.as_ref(), light.gamut.map(|row| affine(row, rgb).max(0.0)));
    let rgb = rgb.map(|value| look_up(&light.to_signal, value));
    light.to_planes.map(|row| affine(row, rgb))
}

fn affine([a, b, c, offset]: [f32; 4], [x, y, z]: [f32; 3]) -> f32 {
    a * x + b * y + c * z + offset
}

fn amplify(gain: Option<&Gain>, rgb: [f32; 3]) -> [f32; 3] {
    let Some(Gain { luminance, curve }) = gain else { return rgb };
    let factor = look_up(curve, affine(*luminance, rgb));
    rgb.map(|value| value * factor)
}

fn look_up(Curve(points): &Curve, value: f32) -> f32 {
    let step = 1 << Curve::FRACTION_BITS;
    let place = value.clamp(Curve::LEAST, Curve::GREATEST).to_bits() - Curve::LEAST.to_bits();
    let (index, fraction) = ((place / step) as usize, (place % step) as f32 / step as f32);
    points[index] + (points[index + 1] - points[index]) * fraction
}
