//! A picture's luma as a small grid of area averages, by which frames are recognised.

#[cfg(feature = "cuda")]
mod cuda;

#[cfg(feature = "cuda")]
pub(crate) use cuda::Thumbnailer;

use super::{Area, Turn};
use crate::simd::{Vector, VectorTask, simd};
use crate::{Format, Isa, Layout, Matrix, PictureRef, Plane, Sample};

/// The part of a stored picture that is looked at, and the turn that sets it upright.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct View {
    pub area: Area,
    pub turn: Turn,
}

impl View {
    /// The columns and rows of cells, as the picture is stored.
    fn grid(self) -> [usize; 2] {
        self.turn.axes([Thumbnail::WIDTH, Thumbnail::HEIGHT])
    }
}

/// The mean luma of equal cells, whose edges may fall within a sample. So pictures of one scene
/// have the same thumbnail at any size. White is about 4,080, at any depth.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Thumbnail(pub [[u16; Self::WIDTH]; Self::HEIGHT]);

/// Deeper samples are cut to this, so that 16 bits hold the sum of [`ROWS_A_SUM`].
const DEPTH: u32 = 10;
const ROWS_A_SUM: usize = 64;

/// The weighted samples of each cell, in stored order.
type Sums = [u64; Thumbnail::WIDTH * Thumbnail::HEIGHT];

/// Each plane's share of luma, in eighths. Those of green, blue and red suit every matrix.
fn plane_weights(format: Format) -> &'static [u64] {
    match (format.colour().matrix, format.layout()) {
        (Some(Matrix::Rgb), Layout::Yuv444) => &[5, 1, 2],
        _ => &[8],
    }
}

impl Thumbnail {
    pub const WIDTH: usize = 64;
    pub const HEIGHT: usize = 32;

    /// `view` must lie within the picture.
    pub fn of(picture: PictureRef, view: View, isa: Isa) -> Self {
        let format = picture.format();
        let (grid, weights) = (view.grid(), plane_weights(format));
        let mut sums = [0; Self::WIDTH * Self::HEIGHT];
        for (plane, &weight) in weights.iter().enumerate() {
            let mut task =
                AddCells { picture, plane, area: view.area, grid, weight, sums: &mut sums };
            isa.dispatch(&mut task).unwrap_or_else(|| task.add());
        }
        Self::from_sums(&sums, format, view)
    }

    fn from_sums(sums: &Sums, format: Format, view: View) -> Self {
        let unit = (8 * view.area.width * view.area.height) as u64;
        let scale = f64::from(4096 >> format.depth().min(DEPTH)) / unit as f64;
        let mean = |sum: u64| (sum.cast_signed() as f64 * scale + 0.5) as u16;
        let (grid, reverses) = (view.grid(), view.turn.reverses());
        Self(std::array::from_fn(|y| {
            std::array::from_fn(|x| {
                let stored = view.turn.axes([x, y]);
                let [column, row] = [0, 1].map(|axis| match reverses[axis] {
                    true => grid[axis] - 1 - stored[axis],
                    false => stored[axis],
                });
                mean(sums[row * grid[0] + column])
            })
        }))
    }
}

/// Adds each cell's samples to its sum. A whole sample counts once for each cell of the grid.
struct AddCells<'a> {
    picture: PictureRef<'a>,
    plane: usize,
    area: Area,
    /// Columns and rows, both powers of two.
    grid: [usize; 2],
    weight: u64,
    sums: &'a mut [u64],
}

impl VectorTask for &mut AddCells<'_> {
    type Output = ();

    fn run<S: Vector>(self, simd: S) {
        #[simd]
        fn vectorised<S: Vector>(simd: S, task: &mut AddCells) {
            task.add();
        }
        vectorised(simd, self);
    }
}

impl AddCells<'_> {
    #[inline(always)]
    fn add(&mut self) {
        match self.picture.format().sample_bytes() {
            1 => self.add_plane(self.picture.plane::<u8>(self.plane)),
            _ => self.add_plane(self.picture.plane::<u16>(self.plane)),
        }
    }

    #[inline(always)]
    fn add_plane<T: Sample>(&mut self, plane: Plane<T>) {
        let (area, [columns, rows]) = (self.area, self.grid);
        let shift = self.picture.format().depth().saturating_sub(DEPTH);
        let level = |sample: T| match size_of::<T>() {
            1 => sample.into(),
            _ => sample.into().min(plane.peak) >> shift,
        };
        let row = |y: usize| &plane.row(area.y + y.min(area.height - 1))[area.x..][..area.width];
        let (mut partial, mut band) = (vec![0u16; area.width], vec![0u32; area.width + 1]);
        for (index, sums) in self.sums.chunks_exact_mut(columns).enumerate() {
            // The band has rows `top..bottom`, less a part of the first and plus a part of the next.
            let [(top, above), (bottom, below)] = [index, index + 1].map(|edge| {
                let place = edge * area.height;
                (place / rows, (place % rows) as i16)
            });
            for ((sum, &first), &next) in band.iter_mut().zip(row(top)).zip(row(bottom)) {
                let parts = i32::from(below) * i32::from(level(next))
                    - i32::from(above) * i32::from(level(first));
                *sum = parts.cast_unsigned();
            }
            for start in (top..bottom).step_by(ROWS_A_SUM) {
                partial.fill(0);
                let (mut y, end) = (start, bottom.min(start + ROWS_A_SUM));
                while y + 4 <= end {
                    let upper = row(y).iter().zip(row(y + 1));
                    let lower = row(y + 2).iter().zip(row(y + 3));
                    for ((sum, (&a, &b)), (&c, &d)) in partial.iter_mut().zip(upper).zip(lower) {
                        let four = level(a).wrapping_add(level(b)).wrapping_add(level(c));
                        *sum = sum.wrapping_add(four).wrapping_add(level(d));
                    }
                    y += 4;
                }
                for y in y..end {
                    for (sum, &sample) in partial.iter_mut().zip(row(y)) {
                        *sum = sum.wrapping_add(level(sample));
                    }
                }
                for (sum, &part) in band.iter_mut().zip(&partial) {
                    *sum = sum.wrapping_add(u32::from(part) << rows.ilog2());
                }
            }
            add_columns(&band, self.weight, sums);
        }
    }
}

/// `band` has a zero after its last column.
#[inline(always)]
fn add_columns(band: &[u32], weight: u64, sums: &mut [u64]) {
    let (width, shift) = (band.len() - 1, sums.len().ilog2());
    let (mut left, mut before) = (0, 0);
    for (index, sum) in sums.iter_mut().enumerate() {
        let place = (index + 1) * width;
        let right = place >> shift;
        let whole = band[left..right].iter().fold(0u64, |sum, &n| sum.wrapping_add(n.into()));
        let after = (place - (right << shift)) as u64 * u64::from(band[right]);
        *sum += weight * ((whole << shift) + after - before);
        (left, before) = (right, after);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Conversion, Converter, Picture};

    fn speckled(width: usize, height: usize, depth: u32) -> (Format, Vec<u16>) {
        let sample = |at: usize| ((at * at % 65521 * 40503) as u16) >> (16 - depth);
        let format = Format::new(width, height, depth, Layout::Yuv400).unwrap();
        (format, (0..width * height).map(sample).collect())
    }

    #[test]
    fn cells_are_the_means_of_their_areas() {
        for (width, height) in [(5, 3), (64, 32), (201, 77), (70, 2300)] {
            let (format, samples) = speckled(width + 3, height + 1, 10);
            let picture = PictureRef::packed(format, &samples).unwrap();
            let view = View { area: Area { x: 2, y: 1, width, height }, turn: Turn::None };
            let thumbnail = Thumbnail::of(picture, view, Isa::Scalar);
            Isa::available()
                .for_each(|isa| assert_eq!(Thumbnail::of(picture, view, isa), thumbnail));
            for (x, y) in [(0, 0), (17, 9), (63, 31)] {
                let columns = (x * width..(x + 1) * width).map(|at| 2 + at / Thumbnail::WIDTH);
                let rows = (y * height..(y + 1) * height).map(|at| 1 + at / Thumbnail::HEIGHT);
                let all = rows.flat_map(|y| columns.clone().map(move |x| y * (width + 3) + x));
                let mean =
                    all.map(|at| f64::from(samples[at])).sum::<f64>() / (width * height) as f64;
                assert!((f64::from(thumbnail.0[y][x]) - 4.0 * mean).abs() <= 0.5, "{width} {x}");
            }
        }
    }

    #[test]
    fn a_turned_view_is_that_of_the_turned_picture() {
        let (from, samples) = speckled(90, 50, 12);
        let source = PictureRef::packed(from, &samples).unwrap();
        for turn in [Turn::Quarter, Turn::Half, Turn::ThreeQuarters] {
            let [width, height] = turn.axes([90, 50]);
            let to = Format::new(width, height, 12, Layout::Yuv400).unwrap();
            let mut turned = Picture::new(to).unwrap();
            let conversion = Conversion { turn, ..Conversion::new(from, to) };
            Converter::new(conversion, Isa::best()).unwrap().convert(source, &mut turned).unwrap();
            let upright = View { area: Area::of(to), turn: Turn::None };
            assert_eq!(
                Thumbnail::of(source, View { area: Area::of(from), turn }, Isa::best()),
                Thumbnail::of(turned.view(), upright, Isa::best())
            );
        }
    }
}
