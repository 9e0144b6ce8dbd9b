//! The definition of fixed-point ADM.
//!
//! At each of four scales, a wavelet gives three bands of detail. The distorted detail is split
//! into what it restores of the reference and what it adds. Both are weighted by their visibility,
//! each masks the other, and the cubes of what remains are summed.

use std::array::from_fn;

use super::border::reflect;
use super::scale::{Cubes, Scale, ScaleSums, Variant, half};
use super::{HIGH, LOW, SCALES, SHARES};
use crate::memory::Buffer;
use crate::{Plane, Result, Sample};

/// The horizontal, vertical and diagonal coefficient at one place.
pub(super) type Details = [i32; 3];

pub(super) struct Grid<T> {
    values: Buffer<T>,
    pub size: [usize; 2],
}

impl<T: bytemuck::Pod> Grid<T> {
    pub fn new(size: [usize; 2], value: impl Fn(usize, usize) -> T) -> Result<Self> {
        let mut values = Buffer::zeroed(size[0] * size[1])?;
        for (y, row) in values.chunks_mut(size[0]).enumerate() {
            row.iter_mut().enumerate().for_each(|(x, place)| *place = value(x, y));
        }
        Ok(Self { values, size })
    }

    pub fn at(&self, x: usize, y: usize) -> T {
        self.values[y * self.size[0] + x]
    }
}

fn round(value: i64, shift: u32) -> i64 {
    (value + half(shift) as i64) >> shift
}

/// Output `index` of a filter that halves `len` values.
fn filter(taps: [i16; 4], index: usize, len: usize, value: impl Fn(usize) -> i32) -> i64 {
    let terms = taps.into_iter().zip(2 * index as isize - 1..);
    terms.map(|(tap, i)| i64::from(tap) * i64::from(value(reflect(i, len)))).sum()
}

/// The approximation, which the next scale transforms, and the details.
fn wavelet(
    scale: &Scale,
    input: impl Fn(usize, usize) -> i32,
) -> Result<(Grid<i32>, Grid<Details>)> {
    let ([width, height], [down_shift, across_shift]) = (scale.input, scale.shifts);
    let down = |taps| {
        let value = |x, y| round(filter(taps, y, height, |y| input(x, y)), down_shift) as i32;
        Grid::new([width, scale.size[1]], value)
    };
    let across = |rows: &Grid<i32>, taps, x, y| {
        round(filter(taps, x, width, |x| rows.at(x, y)), across_shift) as i32
    };
    let (low, high) = (&down(LOW)?, &down(HIGH)?);
    let details =
        |x, y| [across(high, LOW, x, y), across(low, HIGH, x, y), across(high, HIGH, x, y)];
    Ok((Grid::new(scale.size, |x, y| across(low, LOW, x, y))?, Grid::new(scale.size, details)?))
}

/// `reference` times the ratio `distorted / reference`, which is held within 0 to 1. The ratio has
/// 15 fractional bits, and its divisor is rounded to 15 bits.
pub(super) fn restore(reference: i32, distorted: i32) -> i32 {
    if reference == 0 {
        return 0;
    }
    let shift = reference.abs().ilog2().saturating_sub(14);
    let inverse = (1 << 30) / round(reference.abs().into(), shift) * i64::from(reference.signum());
    let ratio = round(inverse * i64::from(distorted), 15 + shift).clamp(0, 1 << 15);
    round(ratio * i64::from(reference), 15) as i32
}

/// The square of the cosine of one degree.
pub(super) const COS_SQUARED: f32 = 0.999_695_4;

/// Whether both details point the same way, within a degree. Then only their contrast differs.
pub(super) fn aligned(reference: Details, distorted: Details) -> bool {
    let dot = |a: Details, b: Details| {
        f64::from((i64::from(a[0]) * i64::from(b[0]) + i64::from(a[1]) * i64::from(b[1])) as f32)
    };
    let both = dot(reference, distorted);
    let least = f64::from(COS_SQUARED) * dot(reference, reference) * dot(distorted, distorted);
    both >= 0.0 && both * both >= least
}

/// Counts raised contrast as restored detail, up to `gain_limit` times the reference's.
fn enhance(restored: i32, distorted: i32, gain_limit: f64) -> i32 {
    ((f64::from(restored) * gain_limit) as i32).clamp(distorted.min(0), distorted.max(0))
}

/// The restored and the added details.
fn decouple(reference: Details, distorted: Details, gain_limit: f64) -> [Details; 2] {
    let mut restored = from_fn(|band| restore(reference[band], distorted[band]));
    if aligned(reference, distorted) {
        restored = from_fn(|band| enhance(restored[band], distorted[band], gain_limit));
    }
    [restored, from_fn(|band| distorted[band] - restored[band])]
}

/// The first scale has 16-bit coefficients and the others 32-bit ones, so they round differently.
#[derive(Clone, Copy)]
struct Masking {
    first_scale: bool,
    weights: [u32; 3],
}

impl Masking {
    fn weighted(self, details: Details, band: usize) -> i64 {
        let product = i64::from(details[band]) * i64::from(self.weights[band]);
        match (self.first_scale, band) {
            (true, 2) => (product + 65535) >> 17,
            (true, _) => round(product, 15),
            (false, _) => round(product, 28),
        }
        .abs()
    }

    /// What details add to the threshold of their neighbours (a 30th) and to their own (a 15th).
    fn shares(self, details: Details) -> [i64; 2] {
        let weighted = [0, 1, 2].map(|band| self.weighted(details, band));
        let sum = |share: &dyn Fn(i64) -> i64| weighted.into_iter().map(share).sum();
        match self.first_scale {
            true => SHARES[0].map(i64::from).map(|factor| sum(&|value| round(factor * value, 12))),
            // libvmaf's rounding term has the wrong sign here.
            false => SHARES[1]
                .map(i64::from)
                .map(|factor| sum(&|value| (factor * value - (1 << 31)) >> 32)),
        }
    }

    /// How far a weighted coefficient stands above the threshold.
    fn excess(self, details: Details, band: usize, threshold: i64) -> u32 {
        let unrounded = i64::from(details[band].abs()) * i64::from(self.weights[band]);
        let excess = match self.first_scale {
            true => unrounded - (threshold << [10, 10, 12][band]),
            false => self.weighted(details, band) - threshold,
        };
        excess.max(0) as u32
    }
}

fn threshold(shares: &Grid<[i64; 2]>, x: usize, y: usize) -> i64 {
    let around = |centre: usize, len| [-1, 0, 1].map(|step| reflect(centre as isize + step, len));
    let (columns, rows) = (around(x, shares.size[0]), around(y, shares.size[1]));
    let block: i64 = rows.iter().flat_map(|&y| columns.map(|x| shares.at(x, y)[0])).sum();
    let [as_neighbour, as_centre] = shares.at(x, y);
    block - as_neighbour + as_centre
}

pub(super) fn sum_cubes(
    scale: &Scale,
    cubes: [Cubes; 3],
    values: impl Fn(usize, usize) -> [u32; 3],
) -> [u64; 3] {
    let mut sums = [0; 3];
    for y in scale.crop[1].clone() {
        let mut row = [0; 3];
        for values in scale.crop[0].clone().map(|x| values(x, y)) {
            row = from_fn(|band| row[band] + cubes[band].of(values[band]));
        }
        sums = from_fn(|band| sums[band] + cubes[band].row(row[band]));
    }
    sums
}

/// The restored and the added details at each place.
pub(super) fn signals(
    scale: &Scale,
    variant: &Variant,
    [reference, distorted]: [&Grid<Details>; 2],
) -> Result<Grid<[Details; 2]>> {
    let split = |x, y| decouple(reference.at(x, y), distorted.at(x, y), variant.gain_limit);
    Grid::new(scale.size, split)
}

/// What stays visible of one of the `signals` at a place, under the other's masking.
pub(super) fn excesses(
    scale: &Scale,
    variant: &Variant,
    signals: &Grid<[Details; 2]>,
    signal: usize,
) -> Result<impl Fn(usize, usize) -> [u32; 3]> {
    let masking = Masking { first_scale: scale.index == 0, weights: variant.weights.fixed };
    let shares = Grid::new(scale.size, |x, y| masking.shares(signals.at(x, y)[1 - signal]))?;
    Ok(move |x, y| {
        let (details, threshold) = (signals.at(x, y)[signal], threshold(&shares, x, y));
        from_fn(|band| masking.excess(details, band, threshold))
    })
}

fn scale_sums(scale: &Scale, details: [&Grid<Details>; 2]) -> Result<ScaleSums> {
    let mut sums = ScaleSums::default();
    if !scale.variants.is_empty() {
        let magnitudes = |x, y| details[0].at(x, y).map(i32::unsigned_abs);
        sums.reference = sum_cubes(scale, [scale.reference_cubes; 3], magnitudes);
    }
    for (variant, masked) in scale.variants.iter().zip(&mut sums.masked) {
        let signals = signals(scale, variant, details)?;
        for (signal, sums) in masked.iter_mut().enumerate().take(variant.signals) {
            let excesses = excesses(scale, variant, &signals, signal)?;
            *sums = sum_cubes(scale, scale.masked_cubes, excesses);
        }
    }
    Ok(sums)
}

/// Gives `visit` each scale with the details of the reference and of the distorted picture.
pub(super) fn visit_scales<T: Sample>(
    scales: &[Scale; SCALES],
    planes: [Plane<T>; 2],
    mut visit: impl FnMut(&Scale, [&Grid<Details>; 2]) -> Result<()>,
) -> Result<()> {
    let mut approximations: Option<[Grid<i32>; 2]> = None;
    for scale in scales {
        let transform = |side: usize| match (&approximations, planes[side]) {
            (Some(earlier), _) => wavelet(scale, |x, y| earlier[side].at(x, y)),
            (None, plane) => {
                wavelet(scale, |x, y| i32::from(plane.at(x, y)) - i32::from(plane.peak / 2 + 1))
            }
        };
        let (reference, distorted) = (transform(0)?, transform(1)?);
        visit(scale, [&reference.1, &distorted.1])?;
        approximations = Some([reference.0, distorted.0]);
    }
    Ok(())
}

pub(super) fn sums<T: Sample>(
    scales: &[Scale; SCALES],
    planes: [Plane<T>; 2],
) -> Result<[ScaleSums; SCALES]> {
    let mut sums = [ScaleSums::default(); SCALES];
    visit_scales(scales, planes, |scale, details| {
        scale_sums(scale, details).map(|found| sums[scale.index] = found)
    })?;
    Ok(sums)
}
