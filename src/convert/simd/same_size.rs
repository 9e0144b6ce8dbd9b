//! From 4:2:0 PQ to 4:2:0 ICtCp of the same size, with the bits of the two passes that define it.
//!
//! The bilinear filters of left-sited chroma are then constant: up, 1 and (1 1) / 2 across and
//! (3 1) / 4 down; back, (1 2 1) / 4 across and (1 3 3 1) / 8 down. A 32-bit lane stands for a chroma
//! column, and even and odd luma columns have a vector each, so nothing is shuffled.

use bytemuck::cast_slice_mut;

use super::ictcp::{STRIP, to_cones, to_samples};
use super::padded;
use crate::convert::Area;
use crate::convert::ictcp::Ictcp;
use crate::math::{Floats, Real};
use crate::memory::Buffer;
use crate::simd::*;
use crate::{Picture, PictureRef, PlaneMut, Result};

/// Up to this depth, a working value has the three spare bits that make the filters up exact.
const GREATEST_DEPTH: u32 = 13;
const WHITE: i32 = u16::MAX as i32;

pub struct SameSize<'a> {
    matrices: &'a Ictcp,
    source: PictureRef<'a>,
    area: Area,
    target: &'a mut Picture,
}

impl<'a> SameSize<'a> {
    /// `None` for a source that the general kernel must take.
    pub fn new(
        matrices: &'a Ictcp,
        source: PictureRef<'a>,
        area: Area,
        target: &'a mut Picture,
    ) -> Option<Self> {
        (9..=GREATEST_DEPTH).contains(&source.format().depth()).then_some(Self {
            matrices,
            source,
            area,
            target,
        })
    }
}

/// Cb and then Cr of one row, each at the even and then the odd luma columns.
type Chroma<T> = [[Buffer<T>; 2]; 2];

fn chroma<T: bytemuck::Pod>(len: usize) -> Result<Chroma<T>> {
    Ok([[Buffer::zeroed(len)?, Buffer::zeroed(len)?], [Buffer::zeroed(len)?, Buffer::zeroed(len)?]])
}

impl VectorTask for SameSize<'_> {
    type Output = Result<()>;

    fn run<S: Vector>(self, simd: S) -> Result<()> {
        let Self { matrices, source, area, target } = self;
        let (depth, rows, len) = (source.format().depth(), area.height / 2, padded(area.width) / 2);
        let source_row = |plane: usize, y: usize| {
            let [x, top, width] = [area.x, area.y, area.width].map(|n| n >> plane.min(1));
            &source.plane::<u16>(plane).row(top + y)[x..][..width]
        };
        let (mut above, mut below, mut made) = (chroma(len)?, chroma(len)?, chroma(len + 1)?);
        // For Cb and Cr, the sums of the chroma row that is ending and of the one that is starting.
        let mut sums = chroma::<i32>(len)?;
        let [mut luma, mut cb, mut cr] = target.planes_mut().map(PlaneMut::padded_rows);

        // Each step takes the two luma rows between chroma rows `y - 1` and `y`. The edges mirror.
        for y in 0..=rows {
            std::mem::swap(&mut above, &mut below);
            for (plane, row) in (1..).zip(&mut below) {
                widen(simd, source_row(plane, y.min(rows - 1)), depth, row);
            }
            let mut convert = |luma_y: usize, chroma, made: &mut Chroma<i32>| {
                let out = cast_slice_mut(luma.next().unwrap_or_default());
                let next_luma = source_row(0, (luma_y + 1).min(area.height - 1));
                let next_chroma = source_row(1 + luma_y % 2, (y + 1).min(rows - 1));
                let row =
                    Row { luma: source_row(0, luma_y), chroma, depth, next_luma, next_chroma };
                convert_row(simd, matrices, row, out, made);
            };
            if y > 0 {
                convert(2 * y - 1, [&above, &below], &mut made);
            } else {
                convert(0, [&below, &below], &mut made);
            }
            made.iter_mut().zip(&mut sums).for_each(|(made, sums)| add_upper(simd, made, sums));
            if y > 0 && y < rows {
                convert(2 * y, [&below, &above], &mut made);
            }
            for ((made, sums), rows) in made.iter_mut().zip(&mut sums).zip([&mut cb, &mut cr]) {
                let out = if y > 0 { rows.next().map(cast_slice_mut) } else { None };
                add_lower(simd, made, sums, out.unwrap_or_default());
            }
        }
        Ok(())
    }
}

/// Twice the centred samples of a chroma row, at the even and the odd luma columns.
#[simd]
fn widen<S: Vector>(_simd: S, row: &[u16], depth: u32, [even, odd]: &mut [Buffer<f32>; 2]) {
    let centred =
        |&sample: &u16| f32::from(sample.min((1 << depth) - 1) as i16 - (1 << (depth - 1)));
    for ((even, odd), (here, next)) in
        even.iter_mut().zip(odd.iter_mut()).zip(row.iter().zip(&row[1..]))
    {
        (*even, *odd) = (2.0 * centred(here), centred(here) + centred(next));
    }
    let last = row.len() - 1;
    (even[last], odd[last]) = (2.0 * centred(&row[last]), 2.0 * centred(&row[last]));
}

struct Row<'a> {
    luma: &'a [u16],
    /// The luma lies a quarter of the way from the first of these to the second.
    chroma: [&'a Chroma<f32>; 2],
    depth: u32,
    /// Rows that are read soon. They are fetched while the curves are computed.
    next_luma: &'a [u16],
    next_chroma: &'a [u16],
}

/// The odd columns of chroma go to `made` one place to the right, where each is the left neighbour
/// of an even one.
#[simd]
fn convert_row<S: Vector>(
    simd: S,
    matrices: &Ictcp,
    Row { luma, chroma: [near, far], depth, next_luma, next_chroma }: Row,
    out: &mut [u16],
    made: &mut Chroma<i32>,
) {
    let (lanes, columns) = (S::i32s::LEN, luma.len() / 2);
    let units = [1.0 / (1 << depth) as f32, (1 << (GREATEST_DEPTH - depth)) as f32];
    let [near, far] =
        [near, far].map(|row| row.each_ref().map(|plane| plane.each_ref().map(|half| &half[..])));
    let mut made = made.each_mut().map(|plane| plane.each_mut().map(|half| &mut half[..]));
    let mut strip = [[Floats::splat(simd, 0.0); 3]; STRIP];
    for left in (0..columns).step_by(STRIP * lanes) {
        let strip = &mut strip[..STRIP.min((columns - left).div_ceil(lanes))];
        for (pixels, x) in strip.iter_mut().zip((left..).step_by(lanes)) {
            let samples: S::u16s = match luma.get(2 * x..2 * (x + lanes)) {
                Some(whole) => load(simd, whole, 0),
                None => S::u16s::from_fn(simd, |lane| *luma.get(2 * x + lane).unwrap_or(&0)),
            };
            let pairs: S::i32s = (samples.min((1 << depth) - 1) - (1 << (depth - 1))).bitcast();
            let y = Floats::<S, 2>([(pairs << 16).to_float(), (pairs & -0x1_0000).to_float()]);
            let [cb, cr] = each!(plane in 0, 1 => {
                let [near, far] = each!(row in 0, 1 => {
                    Floats::<S, 2>(each!(half in 0, 1 => load(simd, [near, far][row][plane][half], x)))
                });
                near.mul_add(3.0, far)
            });
            *pixels = matrices.rgb([y, cb, cr], units);
        }
        to_cones(
            matrices,
            strip,
            #[inline(always)]
            |place| {
                let x = left + place * lanes;
                prefetch(next_luma.as_ptr().wrapping_add(2 * x));
                prefetch(next_chroma.as_ptr().wrapping_add(x));
                prefetch(out.as_ptr().wrapping_add(2 * x));
            },
        );
        for (pixels, x) in strip.iter().zip((left..).step_by(lanes)) {
            let [intensity, ct, cp] = to_samples(matrices, *pixels);
            let [a, b]: [S::u32s; 2] = each!(half in 0, 1 => intensity[half].min(WHITE).bitcast());
            store((a | b << 16).bitcast::<S::u16s>(), out, 2 * x);
            for (made, [even, odd]) in made.iter_mut().zip([ct, cp]) {
                store(even.max(0).min(WHITE), made[0], x);
                store(odd.max(0).min(WHITE), made[1], x + 1);
            }
        }
    }
    made.iter_mut().for_each(|[even, odd]| odd[0] = even[0]);
}

#[inline(always)]
fn filtered_across([even, odd]: &[Buffer<i32>; 2]) -> impl Iterator<Item = i32> {
    let columns = even.iter().zip(odd.iter().zip(&odd[1..]));
    columns.map(|(here, (left, right))| (left + 2 * here + right + 2) >> 2)
}

/// Takes in the first luma row of a step.
#[simd]
fn add_upper<S: Vector>(
    _simd: S,
    made: &[Buffer<i32>; 2],
    [ending, starting]: &mut [Buffer<i32>; 2],
) {
    for (value, (ending, starting)) in
        filtered_across(made).zip(ending.iter_mut().zip(starting.iter_mut()))
    {
        (*ending, *starting) = (*starting + 3 * value, value);
    }
}

/// Takes in the second, and writes the chroma row that it ends.
#[simd]
fn add_lower<S: Vector>(
    _simd: S,
    made: &[Buffer<i32>; 2],
    [ending, starting]: &mut [Buffer<i32>; 2],
    out: &mut [u16],
) {
    for (value, (ending, starting)) in
        filtered_across(made).zip(ending.iter_mut().zip(starting.iter_mut()))
    {
        (*ending, *starting) = ((*ending + value + 4) >> 3, *starting + 3 * value);
    }
    out.iter_mut().zip(ending.iter()).for_each(|(sample, &value)| *sample = value as u16);
}
