//! The launches of `kernels/vif.cu`, one for each scale.

#![allow(unsafe_code)]

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::{EPSILON, MAX_LIMITS, NOISE, SCALES, ScaleSums, VifExtractor, WINDOWS, log};
use crate::Result;
use crate::cuda::{DeviceBuffer, Gpu, Kernel, Planes, Slots};
use crate::extractor::{Batch, CudaExtractor};

const PTX: &str = include_str!("../../../kernels/vif.ptx");
/// The same kernels, a fifth faster where they can run.
const PTX_SM80: &str = include_str!("../../../kernels/vif_sm80.ptx");
const WARPS: usize = 4;
/// The rows and columns of a warp's step.
const SIDE: usize = 16;
/// How far the input of a step starts before its output.
const REACH: usize = 8;
/// The most columns that a warp walks. It spends one more step on getting started.
const STRIPE_WIDTH: usize = 384;

/// The mantissa about which [`POLYNOMIAL`] is taken.
const CENTRE: f32 = 1.333_334_3;
/// The polynomial's constant term. It is whole, so that the last step can also round.
const CENTRE_LOG: f32 = 850.0;
/// The other terms, the lowest first. By Horner's rule, fused and in single precision, they round
/// to [`log::log2`] of each mantissa. Unlike the vector code's, they need no table, which the
/// threads of a warp would read in turns.
const POLYNOMIAL: [f32; 8] = [
    2_215.978_8,
    -830.996_46,
    415.425_45,
    -233.464_74,
    141.195_6,
    -91.618_03,
    55.353_737,
    -19.172_834,
];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Limit {
    square: f64,
    whole: u32,
    largest: u32,
    is_whole: u32,
    unused: u32,
}
crate::cuda::mirror!(
    Limit, "vif_information.cuh", "Limit": square, whole, largest, is_whole, unused
);

impl Limit {
    fn new(limit: f64) -> Self {
        let (square, whole) = (limit * limit, (limit * limit) as u32);
        let is_whole = (square.fract() == 0.0).into();
        Self { square, whole, largest: u32::MAX / whole, is_whole, unused: 0 }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Constants {
    epsilon: f64,
    limits: [Limit; MAX_LIMITS],
    limit_count: u32,
    noise: i32,
    centre: f32,
    centre_log: f32,
    polynomial: [f32; 8],
    log_one: u32,
    unused: u32,
}
crate::cuda::mirror!(
    Constants, "vif_information.cuh", "Constants": epsilon, limits, limit_count, noise, centre,
    centre_log, polynomial, log_one, unused
);

impl Constants {
    fn new(limits: &[f64]) -> Self {
        Self {
            epsilon: EPSILON,
            limits: from_fn(|index| Limit::new(limits[index % limits.len()])),
            limit_count: limits.len() as u32,
            noise: NOISE,
            centre: CENTRE,
            centre_log: CENTRE_LOG,
            polynomial: POLYNOMIAL,
            log_one: log::ONE,
            unused: 0,
        }
    }
}

/// A lane's share of the band matrix of `window`, whose `8 * N` outputs lie `2 / N` inputs apart.
/// `kernels/vif_filter.cuh` describes the layout.
fn matrix<const N: usize>(window: &[u16], lane: usize) -> [[[u8; 8]; N]; 2] {
    let weight = |block: usize, index: usize| {
        let (output, input) = (8 * block + lane / 4, index / 4 * 16 + lane % 4 * 4 + index % 4);
        let tap = (input + window.len() / 2).checked_sub(REACH + output * 2 / N);
        tap.and_then(|tap| window.get(tap)).map_or([0; 2], |weight| weight.to_le_bytes())
    };
    from_fn(|byte| from_fn(|block| from_fn(|index| weight(block, index)[byte])))
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Matrices {
    window: [[[u8; 8]; 2]; 2],
    halving: [[[u8; 8]; 1]; 2],
}
crate::cuda::mirror!(Matrices, "vif.cu", "Matrices": window, halving);

fn matrices(scale: usize) -> [Matrices; 32] {
    let next = WINDOWS.get(scale + 1).copied().unwrap_or_default();
    from_fn(|lane| Matrices { window: matrix(WINDOWS[scale], lane), halving: matrix(next, lane) })
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Arguments {
    pictures: [Planes; 2],
    halved: [Planes; 2],
    sums: Slots,
    matrices: u64,
    constants: Constants,
    shift: u32,
    stripe_width: u32,
    is_scored: u32,
    unused: u32,
}
crate::cuda::mirror!(
    Arguments, "vif.cu", "Arguments": pictures, halved, sums, matrices, constants, shift,
    stripe_width, is_scored, unused
);

pub(in crate::feature) struct Workspace {
    finest: Kernel<Arguments>,
    coarser: Kernel<Arguments>,
    matrices: DeviceBuffer,
    /// Both pictures at each scale but the first.
    halved: Vec<DeviceBuffer>,
}

impl VifExtractor {
    /// The width, height and pitch of a coarser scale.
    fn shape(&self, scale: usize) -> [usize; 3] {
        let (width, height) = (self.format.width() >> scale, self.format.height() >> scale);
        [width, height, (2 * width).next_multiple_of(256)]
    }

    /// Both pictures at a coarser scale. Past the last they are empty.
    fn planes(&self, workspace: &Workspace, scale: usize) -> [Planes; 2] {
        let Some(buffer) = workspace.halved.get(scale - 1) else { return Zeroable::zeroed() };
        let [width, height, pitch] = self.shape(scale);
        from_fn(|picture| {
            let slots = buffer.slots().offset(picture * height * pitch);
            let addresses = from_fn(|frame| slots.base + frame as u64 * slots.stride);
            let [width, height, pitch] = [width, height, pitch].map(|n| n as u32);
            Planes { addresses, pitch, width, height, peak: u16::MAX.into() }
        })
    }
}

impl CudaExtractor for VifExtractor {
    type Workspace = Workspace;

    fn runs_on_gpu(&self) -> bool {
        !self.is_tiny()
    }

    fn workspace(&self, gpu: &Gpu, capacity: usize) -> Result<Workspace> {
        let finest = match self.format.depth() {
            8 => "vif_8",
            9..=12 => "vif_12",
            _ => "vif_16",
        };
        let halved = |scale| {
            let [_, height, pitch] = self.shape(scale);
            DeviceBuffer::for_batch(gpu, capacity, 2 * height * pitch)
        };
        let ptx = if gpu.capability()? >= (8, 0) { PTX_SM80 } else { PTX };
        Ok(Workspace {
            finest: Kernel::load(gpu, ptx, finest)?,
            coarser: Kernel::load(gpu, ptx, "vif_16")?,
            matrices: DeviceBuffer::with_contents(gpu, &from_fn::<_, SCALES, _>(matrices))?,
            halved: (1..SCALES).map(halved).collect::<Result<_>>()?,
        })
    }

    fn result_bytes(&self) -> usize {
        size_of::<Self::Sums>()
    }

    fn launch(&self, workspace: &Workspace, batch: &Batch) -> Result<()> {
        let mut pictures = [batch.reference(0), batch.distorted(0)];
        for scale in 0..SCALES {
            let (width, height) = (pictures[0].width as usize, pictures[0].height as usize);
            // Shorter stripes keep the warps of a small scale many.
            let stripes = width.div_ceil(STRIPE_WIDTH >> scale.min(2));
            let stripe_width = width.div_ceil(stripes).next_multiple_of(SIDE);
            let arguments = Arguments {
                pictures,
                halved: self.planes(workspace, scale + 1),
                sums: batch.results.offset(scale * size_of::<ScaleSums>()),
                matrices: workspace.matrices.address()
                    + (scale * size_of::<[Matrices; 32]>()) as u64,
                constants: Constants::new(&self.limits),
                shift: (pictures[0].peak as u16).leading_zeros(),
                stripe_width: stripe_width as u32,
                is_scored: (scale >= self.first_scale).into(),
                unused: 0,
            };
            let kernel = if scale == 0 { &workspace.finest } else { &workspace.coarser };
            let grid = [width.div_ceil(stripe_width), height.div_ceil(WARPS * SIDE)];
            // SAFETY: the kernel reads within `pictures` and the matrices, and writes within the pitch
            // of `halved` and to one scale's sums.
            unsafe { batch.launch(kernel, grid, [32, WARPS], &arguments)? };
            pictures = arguments.halved;
        }
        Ok(())
    }

    fn read(&self, result: &[u8]) -> Result<Self::Sums> {
        Ok(*bytemuck::from_bytes(result))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{NOISE, log, scalar, tests::check};
    use super::{Arguments, CENTRE, CENTRE_LOG, Kernel, POLYNOMIAL, PTX};
    use crate::extractor::testing::support::{clip::hash, gpu::gpu_or_skip};
    use crate::math::polynomial;

    #[test]
    fn cuda_for_the_oldest_gpus_matches_scalar() {
        // Unlike the one that tests share, this has no kernels yet.
        let Some(gpu) = gpu_or_skip().map(|_| crate::Gpu::open(0).unwrap()) else { return };
        for name in ["vif_8", "vif_12", "vif_16"] {
            Kernel::<Arguments>::load(&gpu, PTX, name).unwrap();
        }
        check().cuda_on(&gpu);
    }

    #[test]
    fn the_polynomial_gives_every_logarithm() {
        const WHOLE: f32 = (1 << 23) as f32;
        for value in 1 << 15..1 << 16 {
            let offset = value as f32 / 32768.0 - CENTRE;
            let found = polynomial(offset, &POLYNOMIAL).mul_add(offset, WHOLE + CENTRE_LOG) - WHOLE;
            assert_eq!(found as u32, log::log2(value) - 15 * log::ONE, "{value}");
        }
    }

    /// The rule of `split_in_integers`, on remainders at and about the range that it declines.
    #[test]
    fn remainders_tell_how_the_doubles_truncate() {
        let mut borderline = 0;
        for case in 0..3_000_000 {
            let random = |what| i64::from(hash([case, what]) >> 2 >> (hash([case, what, 0]) % 13));
            let (x, y) = (i64::from(NOISE) + random(0), 1 + random(1));
            // For a small `b`, the square of `a x + b` leaves the remainder `b b`.
            let xy = (x * (random(2) % 8) + random(3) % (2 << (case % 20)) - 1).clamp(1, 1 << 30);
            let q = (xy * xy + x / 2) / x;
            let (r, doubt) = (xy * xy - q * x, (q + x) >> 16);
            if q > 1_700_000_000 || (1..=doubt).contains(&r) {
                continue;
            }
            borderline += usize::from(r.abs() <= 2 * doubt);
            let signal = (q - i64::from(r <= 0)) as i32;
            let (found, residual) = scalar::split([x, y, xy].map(|v| v as i32), f64::INFINITY);
            let expected = (signal, (y as i32 - signal - 1).max(0));
            assert_eq!((found, residual.max(0)), expected, "{x} {y} {xy}");
        }
        assert!(borderline > 10_000);
    }
}
