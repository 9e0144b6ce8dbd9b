//! One scale's fixed-point plan, which every back end follows.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::border::crop;
use super::score::{Norms, norm};
use super::weights::Weights;
use crate::Format;

/// The most variants that one extractor serves.
pub(super) const MAX_VARIANTS: usize = 4;

/// What the masking of one scale depends on. Requests that agree in it share all their sums.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Variant {
    pub gain_limit: f64,
    pub weights: Weights,
    /// 2 to measure both the restored and the added detail, 1 for the first alone.
    pub signals: usize,
}

impl Variant {
    /// The gain limit, if integers can apply it.
    pub fn whole_gain(&self) -> Option<i32> {
        (self.gain_limit.fract() == 0.0).then_some(self.gain_limit as i32)
    }
}

/// Sums of cubes in the horizontal, vertical and diagonal band.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(in crate::feature) struct ScaleSums {
    pub reference: [u64; 3],
    /// For each variant, the restored and the added detail, each masked by the other.
    pub masked: [[[u64; 3]; 2]; MAX_VARIANTS],
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(ScaleSums, "adm_plan.cuh", "Sums": reference, masked);

pub(super) fn add(sums: &mut [u64], terms: &[u64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// Half of what a shift drops.
pub(super) fn half(shift: u32) -> u64 {
    (1 << shift) >> 1
}

/// How the cubes of a band are summed within 64 bits.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Cubes {
    pub square_bias: u32,
    pub square_shift: u32,
    pub cube_bias: u32,
    pub cube_shift: u32,
    pub row_shift: u32,
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(
    Cubes, "adm_plan.cuh", "Cubes": square_bias, square_shift, cube_bias, cube_shift, row_shift
);

impl Cubes {
    fn rounded(square_shift: u32, cube_shift: u32, row_shift: u32) -> Self {
        let [square_bias, cube_bias] = [square_shift, cube_shift].map(|shift| half(shift) as u32);
        Self { square_bias, square_shift, cube_bias, cube_shift, row_shift }
    }

    pub fn of(self, value: u32) -> u64 {
        let value = u64::from(value);
        let square = (value * value + u64::from(self.square_bias)) >> self.square_shift;
        (square * value + u64::from(self.cube_bias)) >> self.cube_shift
    }

    /// What a row with this sum of cubes adds to the band's.
    pub fn row(self, sum: u64) -> u64 {
        (sum + half(self.row_shift)) >> self.row_shift
    }

    /// What one unit of the sum stands for, if the values have `point` fractional bits.
    fn unit(self, point: u32) -> f64 {
        let dropped = self.square_shift + self.cube_shift + self.row_shift;
        2f64.powi(dropped as i32 - 3 * point as i32)
    }
}

/// The fractional bits of each scale's coefficients, where 1 is a step of an 8-bit sample.
pub(super) const POINTS: [u32; 4] = [6, 21, 19, 18];

#[derive(Clone, Debug)]
pub(super) struct Scale {
    pub index: usize,
    /// The width and height of what the wavelet transforms.
    pub input: [usize; 2],
    /// The width and height of a band.
    pub size: [usize; 2],
    /// The columns and rows that are scored.
    pub crop: [Range<usize>; 2],
    /// The bits that the vertical and the horizontal filter round away.
    pub shifts: [u32; 2],
    pub reference_cubes: Cubes,
    pub masked_cubes: [Cubes; 3],
    /// With none, the scale only feeds the next one.
    pub variants: Vec<Variant>,
}

fn ceil_log2(count: usize) -> u32 {
    count.next_power_of_two().ilog2()
}

impl Scale {
    pub fn new(index: usize, format: Format) -> Self {
        let input = [format.width(), format.height()].map(|len| len.div_ceil(1 << index));
        let size = input.map(|len| len.div_ceil(2));
        let crop = size.map(crop);
        Self {
            index,
            input,
            size,
            shifts: [[format.depth(), 16], [0, 15], [16, 16], [16, 15]][index],
            reference_cubes: reference_cubes(index, [crop[0].len(), crop[1].len()]),
            masked_cubes: masked_cubes(index, size),
            crop,
            variants: Vec::new(),
        }
    }

    /// The index of `variant`, which is added if it is new.
    pub fn serve(&mut self, variant: Variant) -> usize {
        self.variants.iter().position(|known| *known == variant).unwrap_or_else(|| {
            self.variants.push(variant);
            self.variants.len() - 1
        })
    }

    /// The real values of the reference's sums of cubes, once weighted.
    pub fn reference_sums(&self, sums: [u64; 3], variant: &Variant) -> [f32; 3] {
        [0, 1, 2].map(|band| {
            let sum = sums[band] as f64 * self.reference_cubes.unit(POINTS[self.index]);
            (sum * f64::from(variant.weights.real[band]).powi(3)) as f32
        })
    }

    /// The real values of a masked signal's sums of cubes.
    pub fn masked_sums(&self, sums: [u64; 3]) -> [f32; 3] {
        let point = POINTS[self.index];
        [0, 1, 2].map(|band| match (self.index, self.masked_cubes[band]) {
            (0, cubes) => (sums[band] as f64 * cubes.unit(point + [21, 21, 23][band])) as f32,
            (_, cubes) => sums[band] as f32 * cubes.unit(point + 4) as f32,
        })
    }

    /// The sum of cubes that each sub-band is credited with.
    pub fn noise(&self, weight: f64) -> f64 {
        (self.crop[0].len() * self.crop[1].len()) as f64 * weight
    }

    pub fn norms(&self, sums: &ScaleSums, variant: usize, noise_weight: f64) -> Norms {
        let reference = self.reference_sums(sums.reference, &self.variants[variant]);
        let [restored, added] = sums.masked[variant].map(|sums| self.masked_sums(sums));
        let noise = self.noise(noise_weight);
        Norms {
            reference: norm(reference, noise, 3.0),
            restored: norm(restored, noise, 3.0),
            added: norm(added, 0.0, 3.0),
        }
    }
}

fn reference_cubes(scale: usize, [width, height]: [usize; 2]) -> Cubes {
    if scale == 0 {
        return Cubes::rounded(0, 0, ceil_log2(width * height).saturating_sub(20));
    }
    let cubes = Cubes::rounded([31, 30, 31][scale - 1], ceil_log2(width), ceil_log2(height));
    // libvmaf adds a whole unit to these squares, where rounding would add half of one.
    Cubes { square_bias: 2 * cubes.square_bias, ..cubes }
}

fn masked_cubes(scale: usize, [width, height]: [usize; 2]) -> [Cubes; 3] {
    let shifts = if scale == 0 { [(29, 4), (29, 4), (30, 3)] } else { [(30, 0); 3] };
    shifts.map(|(square_shift, spare_bits)| {
        Cubes::rounded(square_shift, ceil_log2(width) - spare_bits, ceil_log2(height))
    })
}
