//! The vector kernel. Rows stream through the mask, the mode filter and the window, so only the
//! next scale and the pixels that show banding are stored.

mod banding;
mod mask;
mod mode;
mod pool;
mod window;

use super::heat_map::HeatMaps;
use super::pyramid::{Pyramid, Scale};
use super::{CambiExtractor, TopSums};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Plane, Result, Sample};
use banding::Findings;
use mask::Mask;
use mode::ModeFilter;
use window::Window;

/// A pixel is its level, with this bit if the mask leaves it out.
const UNMASKED: u16 = 0x8000;
/// The most 16-bit lanes in a vector.
const MAX_LANES: usize = 32;

/// The length of a row in which whole vectors of any kind can be read and written.
fn padded(width: usize) -> usize {
    width.next_multiple_of(2 * MAX_LANES) + 2 * MAX_LANES
}

/// The stages that each scale goes through.
struct Stages {
    mode: ModeFilter,
    window: Window,
    findings: Findings,
    /// The pixels of a scale after the first. The next scale replaces them as they are read.
    smaller: Buffer<u16>,
}

pub(in crate::feature) struct Scratch {
    mask: Mask,
    stages: Stages,
}

/// Fills a row of the first scale, given its index.
type FirstScale<'a> = &'a mut dyn FnMut(usize, &mut [u16]);

impl Scratch {
    pub(super) fn new(extractor: &CambiExtractor) -> Result<Self> {
        let most = |size: fn(&Pyramid) -> usize| extractor.pyramids().map(size).max().unwrap_or(0);
        let width = most(|pyramid| pyramid.scales[0].width);
        let stages = Stages {
            mode: ModeFilter::new(width)?,
            window: Window::new(width, most(|pyramid| pyramid.window), &extractor.visibility)?,
            findings: Findings::new(width, most(|p| p.scales[0].width * p.scales[0].height))?,
            smaller: Buffer::zeroed(most(|p| padded(p.scales[1].width) * p.scales[1].height))?,
        };
        Ok(Self { mask: Mask::new(most(|pyramid| pyramid.width))?, stages })
    }

    pub(super) fn top_sums<S: Vector, T: Sample>(
        &mut self,
        simd: S,
        extractor: &CambiExtractor,
        pyramid: &Pyramid,
        luma: Plane<T>,
        mut heat_maps: Option<&mut HeatMaps>,
    ) -> TopSums {
        let Self { mask, stages } = self;
        mask.restart();
        let mut first = |y, row: &mut [u16]| mask.row(simd, pyramid, &luma, y, row);
        std::array::from_fn(|index| {
            let first = (index == 0).then_some(&mut first as FirstScale);
            let scale = pyramid.scales[index];
            stages.scan(simd, extractor, pyramid, scale, first, heat_maps.as_deref_mut());
            pool::sum_of_largest(simd, stages.findings.take(), scale.top)
        })
    }
}

impl Stages {
    /// Finds the banding of one scale, and makes the next.
    fn scan<S: Vector>(
        &mut self,
        simd: S,
        extractor: &CambiExtractor,
        pyramid: &Pyramid,
        Scale { width, height, .. }: Scale,
        mut first: Option<FirstScale>,
        mut heat_maps: Option<&mut HeatMaps>,
    ) {
        let stride = padded(pyramid.scales[1].width);
        self.window.start(width, pyramid.window);
        for y in 0..=height + pyramid.window {
            if y < height {
                let row = self.mode.next_row();
                match &mut first {
                    Some(fill) => fill(y, row),
                    None => row[..width].copy_from_slice(&self.smaller[y * stride..][..width]),
                }
            }
            let filtered = self.mode.advance(simd, width, y, height);
            if let Some(row) = filtered.filter(|_| y % 2 == 1) {
                halve(simd, row, width, &mut self.smaller[y / 2 * stride..]);
            }
            let centre_is_inside = (1..=height).contains(&y.saturating_sub(pyramid.radius()));
            let heat_maps = heat_maps.as_deref_mut().filter(|_| centre_is_inside);
            self.findings.advance(simd, extractor, &mut self.window, filtered, heat_maps);
        }
    }
}

/// Keeps the even pixels.
#[simd]
fn halve<S: Vector>(simd: S, row: &[u16], width: usize, out: &mut [u16]) {
    let lanes = S::u16s::LEN;
    let pairs = row[..width.next_multiple_of(2 * lanes)].chunks_exact(2 * lanes);
    for (pair, out) in pairs.zip(out.chunks_exact_mut(lanes)) {
        let [low, high]: [S::u32s; 2] =
            [0, lanes].map(|at| load::<S, S::u16s>(simd, pair, at).bitcast());
        (low & 0xffff).relaxed_narrow(high & 0xffff).store_slice(out);
    }
}
