//! The banding of each pixel of a row, from the counts in its window.

use super::super::CambiExtractor;
use super::super::heat_map::HeatMaps;
use super::super::visibility::Step;
use super::padded;
use super::window::{Counts, Window};
use crate::Result;
use crate::memory::Buffer;
use crate::simd::*;

const GROUP: usize = Step::GROUP;

/// The banding of the pixels of a scale that show any.
pub(super) struct Findings {
    values: Buffer<f32>,
    len: usize,
    /// That of every window of the latest row, for heat maps.
    row: Buffer<f32>,
}

impl Findings {
    pub fn new(width: usize, pixels: usize) -> Result<Self> {
        let row = Buffer::zeroed(padded(width + usize::from(u8::MAX)))?;
        Ok(Self { values: Buffer::zeroed(padded(pixels))?, len: 0, row })
    }

    /// Hands over the values, with zeros to fill any vector, and starts anew.
    pub fn take(&mut self) -> &mut [f32] {
        let len = std::mem::take(&mut self.len);
        let values = &mut self.values[..len.next_multiple_of(super::MAX_LANES)];
        values[len..].fill(0.0);
        values
    }

    /// Moves the window down to take in `entering`, and adds the row at its centre.
    #[simd]
    pub fn advance<S: Vector>(
        &mut self,
        simd: S,
        extractor: &CambiExtractor,
        window: &mut Window,
        entering: Option<&[u16]>,
        heat_maps: Option<&mut HeatMaps>,
    ) {
        let (values, mut len, largest) =
            (&mut self.values[..], self.len, extractor.visibility.largest);
        let mut row = heat_maps.is_some().then(|| &mut self.row[..]);
        row.iter_mut().for_each(|row| row.fill(0.0));
        window.advance(
            simd,
            entering,
            #[inline(always)]
            |x, centres, counts| {
                let visible = shows::<S>(&largest, load(simd, centres, 0));
                if !visible.any_true() {
                    return;
                }
                let Some(halves) = banding(simd, extractor, centres, visible.to_bitmask(), counts)
                else {
                    return;
                };
                for half in &halves {
                    let found = Selection::of(simd, half.simd_gt(0.0));
                    store(found.to_front(half.bitcast()).bitcast::<S::f32s>(), values, len);
                    len += found.count;
                }
                if let Some(row) = &mut row {
                    store(halves[0], row, x);
                    store(halves[1], row, x + S::f32s::LEN);
                }
            },
        );
        self.len = len;
        if let Some(heat_maps) = heat_maps {
            heat_maps.extend(&self.row[window.radius()..][..window.width()]);
        }
    }
}

#[inline(always)]
fn shows<S: Vector>(step: &Step, levels: S::u16s) -> S::mask16s {
    levels.max(step.darkest).simd_eq(levels.min(step.brightest))
}

/// That of the `visible` pixels, unless none has any.
#[inline(always)]
fn banding<S: Vector>(
    simd: S,
    extractor: &CambiExtractor,
    centres: &[u16],
    visible: u64,
    counts: Counts,
) -> Option<[S::f32s; 2]> {
    let (levels, zero) = (load(simd, centres, 0), S::u16s::splat(simd, 0));
    let (mut worst, mut found) = ([S::f32s::splat(simd, 0.0); 2], false);
    for (group, steps) in extractor.visibility.steps.as_chunks::<GROUP>().0.iter().enumerate() {
        let (own, others) = look_up(simd, centres, visible, counts, (group + 1) * GROUP);
        // A step is not a pixel's worst if a heavier one has as many pixels. Each of the first
        // group is heavier than the one before.
        let mut to_beat = zero;
        for index in (0..GROUP).rev() {
            let other = shows::<S>(&steps[index], levels).select(others[index], zero);
            let most = other.max(to_beat);
            if most.simd_eq(to_beat).any_false() {
                let [low, high] =
                    weigh(simd, &extractor.reciprocals, steps[index].weight, own, other);
                (worst, found) = ([worst[0].max(low), worst[1].max(high)], true);
                to_beat = if group == 0 { most } else { zero };
            }
        }
    }
    found.then_some(worst)
}

/// For each `pending` pixel, the count of its own level, and for each step in the group that ends
/// at `reach`, that of the commoner of the two levels so far from it. Neighbours share few levels,
/// so this takes one level at a time.
#[inline(always)]
fn look_up<S: Vector>(
    simd: S,
    centres: &[u16],
    mut pending: u64,
    counts: Counts,
    reach: usize,
) -> (S::u16s, [S::u16s; GROUP]) {
    let (levels, zero): (S::u16s, _) = (load(simd, centres, 0), S::u16s::splat(simd, 0));
    let (mut own, mut others, lanes) = (zero, [zero; GROUP], S::u16s::LEN);
    while pending != 0 {
        let level = centres[pending.trailing_zeros() as usize];
        let alike = levels.simd_eq(level);
        pending &= !alike.to_bitmask();
        let counts = counts.around::<S>(level, reach);
        let (darker, brighter) =
            (&counts[..GROUP * lanes], &counts[counts.len() - GROUP * lanes..]);
        own = alike.select(load(simd, counts, reach * lanes), own);
        for (step, other) in others.iter_mut().enumerate() {
            let darker: S::u16s = load(simd, darker, (GROUP - 1 - step) * lanes);
            *other =
                alike.select(darker.max(load::<S, S::u16s>(simd, brighter, step * lanes)), *other);
        }
    }
    (own, others)
}

#[inline(always)]
fn weigh<S: Vector>(
    simd: S,
    reciprocals: &[f32],
    weight: f32,
    own: S::u16s,
    other: S::u16s,
) -> [S::f32s; 2] {
    let (own, other) = (own.widen(), other.widen());
    let mut halves = [S::f32s::splat(simd, 0.0); 2];
    for (half, (own, other)) in halves.iter_mut().zip([(own.0, other.0), (own.1, other.1)]) {
        let reciprocal: S::f32s =
            simd.gather(bytemuck::cast_slice(reciprocals), own + other).bitcast();
        let [own, other]: [S::f32s; 2] =
            [own.cast_signed().to_float(), other.cast_signed().to_float()];
        *half = own * weight * other * reciprocal;
    }
    halves
}
