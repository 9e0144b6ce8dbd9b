//! The structs that `kernels/cambi*` take and return.

use bytemuck::{Pod, Zeroable};

use super::super::visibility::Step;
use super::super::{SCALES, units};
use crate::cuda::{Planes, Slots};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pixels {
    pub memory: Slots,
    pub width: u32,
    pub height: u32,
}
crate::cuda::mirror!(Pixels, "cambi.cuh", "Pixels": memory, width, height);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pool {
    high: u64,
    low: u64,
    threshold: f32,
    ties: u32,
    listed: u32,
    blocks_done: u32,
}
crate::cuda::mirror!(Pool, "cambi.cuh", "Pool": high, low, threshold, ties, listed, blocks_done);

impl Pool {
    pub fn top_sum(self) -> u128 {
        let above = (u128::from(self.high) << 32) + u128::from(self.low);
        above + u128::from(self.ties) * units(self.threshold)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct MaskArguments {
    pub luma: Planes,
    pub marked: Pixels,
    pub picks: [u64; 2],
    pub size: [u32; 2],
    pub shifts: [u32; 2],
    pub smoothed: u32,
    pub halved: u32,
    pub flatness: u32,
    pub strip: [u32; 2],
    pub padding: u32,
}
crate::cuda::mirror!(
    MaskArguments, "cambi_mask.cu", "Arguments": luma, marked, columns = picks[0], rows = picks[1],
    width = size[0], height = size[1], up = shifts[0], down = shifts[1], smoothed, halved, flatness,
    strip_width = strip[0], strip_height = strip[1], padding
);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ModeArguments {
    pub input: Pixels,
    pub output: Pixels,
    pub step: u32,
    pub padding: u32,
}
crate::cuda::mirror!(ModeArguments, "cambi_mode.cu", "Arguments": input, output, step, padding);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TiledScale {
    pub pixels: Pixels,
    pub list: Slots,
    pub first_tile: u32,
    pub tiles_across: u32,
}
crate::cuda::mirror!(
    TiledScale, "cambi_banding.cu", "Scale": pixels, list, first_tile, tiles_across
);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BandingArguments {
    pub scales: [TiledScale; SCALES],
    pub pools: Slots,
    pub reciprocals: u64,
    pub steps: [Step; Step::MOST],
    pub largest: Step,
    pub step_count: u32,
    pub radius: u32,
    pub tile_height: u32,
    pub padding: u32,
}
crate::cuda::mirror!(
    BandingArguments, "cambi_banding.cu", "Arguments": scales, pools, reciprocals, steps, largest,
    step_count, radius, tile_height, padding
);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PoolArguments {
    pub lists: [Slots; SCALES],
    pub pools: Slots,
    pub histograms: Slots,
    pub tops: [u32; SCALES],
    pub shift: u32,
    pub is_first: u32,
    pub units_in_one: f32,
}
crate::cuda::mirror!(
    PoolArguments, "cambi_pool.cu", "Arguments": lists, pools, histograms, tops, shift, is_first,
    units_in_one
);
