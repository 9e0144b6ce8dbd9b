//! The definition of CAMBI.

use std::ops::Range;

use super::heat_map::HeatMaps;
use super::pyramid::{MASK_SIDE, Pyramid};
use super::visibility::Step;
use super::{CambiExtractor, SCALES, TopSums, units};
use crate::memory::Buffer;
use crate::{Plane, Result, Sample};

/// Room for the brightest level and the largest step above it.
const LEVELS: usize = 1024 + Step::MOST + 1;

struct Grid {
    values: Buffer<u16>,
    width: usize,
    height: usize,
}

impl Grid {
    fn new(width: usize, height: usize, value: impl Fn(usize, usize) -> u16) -> Result<Self> {
        let mut values = Buffer::zeroed(width * height)?;
        for (y, row) in values.chunks_mut(width).enumerate() {
            row.iter_mut().enumerate().for_each(|(x, slot)| *slot = value(x, y));
        }
        Ok(Self { values, width, height })
    }

    fn map(&self, value: impl Fn(usize, usize) -> u16) -> Result<Self> {
        Self::new(self.width, self.height, value)
    }

    /// The last column and the last row repeat.
    #[inline]
    fn at(&self, x: usize, y: usize) -> u16 {
        self.values[y.min(self.height - 1) * self.width + x.min(self.width - 1)]
    }

    fn halved(&self) -> Result<Self> {
        Self::new(self.width.div_ceil(2), self.height.div_ceil(2), |x, y| self.at(2 * x, 2 * y))
    }
}

/// The indices below `len` within `radius` of `centre`.
fn around(centre: usize, radius: usize, len: usize) -> Range<usize> {
    centre.saturating_sub(radius)..len.min(centre + radius + 1)
}

fn smoothed(image: &Grid) -> Result<Grid> {
    let pair = |x, y| image.at(x, y) + image.at(x + 1, y);
    image.map(|x, y| (pair(x, y) + pair(x, y + 1)) / 4)
}

/// 1 where more than `flatness` of the pixels nearby equal their right and lower neighbours.
fn mask(image: &Grid, flatness: usize) -> Result<Grid> {
    let is_flat =
        |x, y| image.at(x, y) == image.at(x + 1, y) && image.at(x, y) == image.at(x, y + 1);
    let flat = image.map(|x, y| is_flat(x, y).into())?;
    let nearby = |centre, len| around(centre, MASK_SIDE / 2, len);
    let down = flat.map(|x, y| nearby(y, flat.height).map(|y| flat.at(x, y)).sum())?;
    let count = |x, y| nearby(x, flat.width).map(|x| usize::from(down.at(x, y))).sum::<usize>();
    flat.map(|x, y| (count(x, y) > flatness).into())
}

/// The commonest of three, or else the least.
fn mode([a, b, c]: [u16; 3]) -> u16 {
    match () {
        () if a == b || a == c => a,
        () if b == c => b,
        () => a.min(b).min(c),
    }
}

/// The mode across and then down. The first and the last row stay as they are.
fn mode_filtered(image: &Grid) -> Result<Grid> {
    let across = image.map(|x, y| mode([x.saturating_sub(1), x, x + 1].map(|x| image.at(x, y))))?;
    image.map(|x, y| match y == 0 || y == image.height - 1 {
        true => image.at(x, y),
        false => mode([y - 1, y, y + 1].map(|y| across.at(x, y))),
    })
}

/// The banding of a pixel, from the number of masked pixels of each level in its window.
fn banding(extractor: &CambiExtractor, level: u16, counts: &[usize; LEVELS]) -> f32 {
    let steps = (1..).zip(&extractor.visibility.steps).filter(|(_, s)| s.levels().contains(&level));
    let level = usize::from(level);
    let values = steps.map(|(size, step)| {
        let darker = level.checked_sub(size).map_or(0, |darker| counts[darker]);
        let (own, other) = (counts[level], counts[level + size].max(darker));
        step.weight * own as f32 * other as f32 * extractor.reciprocals[own + other]
    });
    values.fold(0.0, f32::max)
}

fn banding_map(
    extractor: &CambiExtractor,
    image: &Grid,
    mask: &Grid,
    radius: usize,
) -> Result<Buffer<f32>> {
    let mut map = Buffer::zeroed(image.values.len())?;
    for (y, row) in map.chunks_mut(image.width).enumerate() {
        let masked_levels = |x| {
            let rows = around(y, radius, image.height).filter(move |&y| mask.at(x, y) == 1);
            rows.map(move |y| usize::from(image.at(x, y)))
        };
        let (mut counts, mut counted) = ([0; LEVELS], 0..0);
        for x in (0..image.width).filter(|&x| mask.at(x, y) == 1) {
            let window = around(x, radius, image.width);
            let left = counted.start..counted.end.min(window.start);
            let entered = counted.end.max(window.start)..window.end;
            left.flat_map(masked_levels).for_each(|level| counts[level] -= 1);
            entered.flat_map(masked_levels).for_each(|level| counts[level] += 1);
            (row[x], counted) = (banding(extractor, image.at(x, y), &counts), window);
        }
    }
    Ok(map)
}

/// The `count` largest of `values`, with the least of them last.
pub(super) fn largest(values: &mut [f32], count: usize) -> &[f32] {
    values.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a));
    &values[..count]
}

/// Gives `visit` the index of each scale, and the banding of its pixels.
pub(super) fn visit_scales<T: Sample>(
    extractor: &CambiExtractor,
    pyramid: &Pyramid,
    luma: Plane<T>,
    mut visit: impl FnMut(usize, &mut [f32]),
) -> Result<()> {
    let mut image = Grid::new(pyramid.width, pyramid.height, |x, y| pyramid.level(&luma, x, y))?;
    if pyramid.smoothed {
        image = smoothed(&image)?;
    }
    let mut mask = mask(&image, pyramid.flatness)?;
    for index in 0..SCALES {
        if index > 0 || pyramid.halved {
            (image, mask) = (image.halved()?, mask.halved()?);
        }
        image = mode_filtered(&image)?;
        visit(index, &mut banding_map(extractor, &image, &mask, pyramid.radius())?);
    }
    Ok(())
}

pub(super) fn top_sums<T: Sample>(
    extractor: &CambiExtractor,
    pyramid: &Pyramid,
    luma: Plane<T>,
    mut heat_maps: Option<&mut HeatMaps>,
) -> Result<TopSums> {
    let mut sums = TopSums::default();
    visit_scales(extractor, pyramid, luma, |index, banding| {
        if let Some(heat_maps) = &mut heat_maps {
            heat_maps.extend(banding);
        }
        sums[index] = largest(banding, pyramid.scales[index].top).iter().copied().map(units).sum();
    })?;
    Ok(sums)
}
