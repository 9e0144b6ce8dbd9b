//! The definition of a conversion.

use super::filter::Filter;
use super::fixed::{
    FILTER_BITS, MIX_BITS, SHORT_BITS, half, narrow, products, to_sample, to_working,
};
use super::light::{Curve, Gain, Light};
use super::plan::{Colouring, Grid, Pass, Resampling, Step};
use crate::memory::Buffer;
use crate::{Picture, PictureRef, PlaneMut, Result};

pub fn convert(steps: &[Step], source: PictureRef, target: &mut Picture) -> Result<()> {
    let [(pass, grids), later @ ..] = steps else { return Ok(()) };
    if later.is_empty() {
        return grids.iter().try_for_each(|grid| fill(pass, grid, source, target));
    }
    let mut between = Picture::new(pass.to)?;
    convert(&steps[..1], source, &mut between)?;
    convert(later, between.view(), target)
}

fn fill(pass: &Pass, grid: &Grid, source: PictureRef, target: &mut Picture) -> Result<()> {
    let mut planes: [Option<Buffer<i16>>; 3] = Default::default();
    for (plane, resampling) in grid.sources.iter().enumerate() {
        if let Some(resampling) = resampling {
            planes[plane] = Some(resample(source, plane, resampling, grid)?);
        }
    }
    let (depth, bytes) = (pass.to.depth(), pass.to.sample_bytes());
    let mut rows = target.planes_mut().map(PlaneMut::padded_rows);
    for y in 0..grid.height {
        let rows = [0, 1, 2].map(|plane| rows[plane].next().unwrap_or_default());
        for x in 0..grid.width {
            let at =
                |plane: &Option<Buffer<_>>| plane.as_ref().map_or(0, |p| p[y * grid.width + x]);
            let values = colour(&pass.colouring, planes.each_ref().map(at));
            for plane in grid.targets.clone() {
                let sample = to_sample(values[plane], depth).to_le_bytes();
                rows[plane][x * bytes..][..bytes].copy_from_slice(&sample[..bytes]);
            }
        }
    }
    Ok(())
}

/// The working values of a source plane on a grid.
fn resample(
    picture: PictureRef,
    plane: usize,
    resampling @ Resampling { window, across, down, is_short, .. }: &Resampling,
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
    let rows =
        tabulate(grid.width, height, |x, y| filter(resampling, across, false, x, |x| load(x, y)))?;
    tabulate(grid.width, grid.height, |x, y| {
        filter(resampling, down.as_ref(), *is_short, y, |y| {
            rows[y.min(height - 1) * grid.width + x]
        })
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
    resampling: &Resampling,
    filter: Option<&Filter>,
    is_short: bool,
    target: usize,
    source: impl Fn(usize) -> i16,
) -> i16 {
    let Some(filter) = filter else { return source(target) };
    let round = |product: i32| (product + half(SHORT_BITS)) >> SHORT_BITS << SHORT_BITS;
    let products = products(filter.weights(target), (filter.starts[target]..).map(source));
    let sum: i32 = if is_short { products.map(round).sum() } else { products.sum() };
    narrow(sum + resampling.rounding(), FILTER_BITS) & resampling.kept_bits()
}

fn colour(colouring: &Colouring, values: [i16; 3]) -> [i16; 3] {
    match colouring {
        Colouring::Keep => values,
        Colouring::Mix(mixes) => mixes
            .map(|mix| narrow(products(&mix.weights, values).sum::<i32>() + mix.offset, MIX_BITS)),
        Colouring::Light(light) => {
            relight(light, values.map(f32::from)).map(|value| value.floor() as i16)
        }
        Colouring::Ictcp(matrices) => matrices.convert(values),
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
