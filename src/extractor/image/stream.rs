//! Convolution a row at a time, with no intermediate plane.

use std::ops::Range;

use super::{Filter, Image, padded};
use crate::Result;
use crate::extractor::border::Border;
use crate::math::Floats;
use crate::memory::Buffer;
use crate::simd::*;

/// Vectors filtered side by side, to hide the latency of the additions.
type Block<S> = Floats<S, 4>;

/// The longest filter that streams.
const MAX_TAPS: usize = 127;
/// Room before a line for its border.
const MARGIN: usize = padded(MAX_TAPS / 2);

/// The latest few rows of a plane.
pub(crate) struct Ring {
    rows: Image,
    /// The row after the last that is held.
    end: usize,
}

impl Ring {
    pub fn new(width: usize, rows: usize) -> Result<Self> {
        Ok(Self { rows: Image::zeroed(width, rows)?, end: 0 })
    }

    /// Forgets the rows, before another plane or an earlier part of this one.
    pub fn restart(&mut self) {
        self.end = 0;
    }

    /// Makes the ring hold `rows`, calling `fill` with the index and padded row of each new one.
    #[inline(always)]
    pub fn advance(&mut self, rows: Range<usize>, mut fill: impl FnMut(usize, &mut [f32])) {
        for y in rows.start.max(self.end)..rows.end {
            fill(y, self.rows.row_mut(y % self.rows.height()));
        }
        self.end = self.end.max(rows.end);
    }

    /// Row `y` of the plane, with its padding.
    #[inline(always)]
    pub fn row(&self, y: usize) -> &[f32] {
        self.rows.row(y % self.rows.height())
    }
}

/// One row, with room for a border on each side.
pub(crate) struct Line(Buffer<f32>);

impl Line {
    /// For rows of up to `width` values, of which every `step`th is kept.
    pub fn new(width: usize, step: usize) -> Result<Self> {
        Buffer::zeroed(padded(width.div_ceil(step)) * step + 3 * MARGIN).map(Self)
    }

    /// A row of `width` values, with its padding.
    #[inline(always)]
    pub fn row_mut(&mut self, width: usize) -> &mut [f32] {
        &mut self.0[MARGIN..][..padded(width)]
    }

    /// The row, and whatever follows it.
    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        &self.0[MARGIN..]
    }

    /// Continues the row by `margin` values on each side, and returns it from the first of them on.
    #[inline(always)]
    pub fn extended(&mut self, border: Border, margin: usize, width: usize) -> &[f32] {
        border.fill_margins(&mut self.0, MARGIN, width, margin);
        &self.0[MARGIN - margin..]
    }

    /// The row with the border that `filter` reads.
    #[inline(always)]
    pub fn bordered(&mut self, filter: &Filter<impl AsRef<[f32]>>, width: usize) -> &[f32] {
        self.extended(filter.border, filter.radius(), width)
    }
}

impl<Taps: AsRef<[f32]>> Filter<Taps> {
    /// The rows among `height` that the filter reads when it is centred on row `y`.
    #[inline(always)]
    pub fn reach(&self, y: usize, height: usize) -> Range<usize> {
        y.saturating_sub(self.radius())..(y + self.radius() + 1).min(height)
    }

    /// Fills the padded row `out` from the padded row that `row` gives for each tap.
    #[simd]
    pub fn down<'a, S: Vector>(&self, simd: S, row: impl Fn(usize) -> &'a [f32], out: &mut [f32]) {
        align_spills();
        let mut rows = [&[][..]; MAX_TAPS];
        let rows = &mut rows[..self.len()];
        rows.iter_mut().zip(0..).for_each(|(to, tap)| *to = &row(tap)[..out.len()]);
        for x in (0..out.len()).step_by(Block::<S>::LEN) {
            self.apply(
                #[inline(always)]
                |tap| Block::load(simd, rows[tap], x),
            )
            .store(out, x);
        }
    }

    /// Fills the padded row `out` with every `step`th value, from what [`Line::bordered`] returns.
    #[simd]
    pub fn across<S: Vector>(&self, simd: S, line: &[f32], step: usize, out: &mut [f32]) {
        align_spills();
        for x in (0..out.len()).step_by(Block::<S>::LEN) {
            let line = &line[x * step..][..Block::<S>::LEN * step + self.len()];
            let sums = match step {
                1 => self.apply(
                    #[inline(always)]
                    |tap| Block::load(simd, line, tap),
                ),
                2 => self.apply(
                    #[inline(always)]
                    |tap| load_even(simd, line, tap),
                ),
                _ => self.apply(
                    #[inline(always)]
                    |tap| load_spaced(simd, &line[tap..], step),
                ),
            };
            sums.store(out, x);
        }
    }
}

/// A block of every second value from `at` on.
#[inline(always)]
fn load_even<S: Vector>(simd: S, values: &[f32], at: usize) -> Block<S> {
    let Floats([a, b, c, d, e, f, g, h]) = Floats::<S, 8>::load(simd, values, at);
    Floats([a.unzip_low(b), c.unzip_low(d), e.unzip_low(f), g.unzip_low(h)])
}

/// A block of every `step`th value.
#[inline(always)]
fn load_spaced<S: Vector>(simd: S, values: &[f32], step: usize) -> Block<S> {
    let mut index = S::u32s::from_fn(simd, |lane| (lane * step) as u32);
    let mut block = Block::splat(simd, 0.0);
    for vector in &mut block.0 {
        *vector = simd.gather(bytemuck::cast_slice(values), index).bitcast();
        index += (S::f32s::LEN * step) as u32;
    }
    block
}

/// The rows of [`Filter::decimate`], from the top down. Only what is kept is computed.
pub(crate) struct Convolution {
    filter: Filter,
    size: (usize, usize),
    step: usize,
    ring: Ring,
    line: Line,
}

impl Convolution {
    /// For a source of `size`. A `step` of 1 keeps every value.
    pub fn new(filter: Filter, size: (usize, usize), step: usize) -> Result<Self> {
        let (ring, line) = (Ring::new(size.0, filter.len())?, Line::new(size.0, step)?);
        Ok(Self { filter, size, step, ring, line })
    }

    /// Starts on a new plane or band.
    pub fn restart(&mut self) {
        self.ring.restart();
    }

    /// Fills the padded row `out` with row `y` of the result. `source` fills a padded row of the
    /// source, and is asked once for each row that counts.
    #[inline(always)]
    pub fn row<S: Vector>(
        &mut self,
        simd: S,
        y: usize,
        source: impl FnMut(usize, &mut [f32]),
        out: &mut [f32],
    ) {
        let Self { filter, size: (width, height), step, ring, line } = self;
        ring.advance(filter.reach(y * *step, *height), source);
        filter.down(
            simd,
            |tap| ring.row(filter.source(y * *step, tap, *height)),
            line.row_mut(*width),
        );
        filter.across(simd, line.bordered(filter, *width), *step, out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Isa;
    use crate::extractor::testing::support::clip::hash;

    struct Compare {
        filter: Filter,
        size: (usize, usize),
        step: usize,
    }

    impl VectorTask for Compare {
        type Output = ();

        fn run<S: Vector>(self, simd: S) {
            let Self { filter, size, step } = self;
            let noise = |x, y| (hash([x, y]) % 9999) as f32 / 7.0;
            let image = Image::from_fn(size.0, size.1, noise).unwrap();
            let (width, height) = (size.0.div_ceil(step), size.1.div_ceil(step));
            let expected = filter.decimate(&image, step, (width, height)).unwrap();
            let mut stream = Convolution::new(filter.clone(), size, step).unwrap();
            let mut out = vec![0.0; padded(width)];
            for first in [height / 2, 0] {
                stream.restart();
                for y in first..height {
                    stream.row(simd, y, |y, row| row.copy_from_slice(image.row(y)), &mut out);
                    assert_eq!(out[..width], expected.row(y)[..width], "{size:?} {filter:?}");
                }
            }
        }
    }

    #[test]
    fn streamed_rows_match_the_definition() {
        for (width, isa) in (1..300).flat_map(|w| Isa::available().map(move |isa| (w, isa))) {
            let pick = |what: usize, count: usize| hash([width, what]) as usize % count;
            let radius = [0, 1, 2, 4, 8, 34][pick(0, 6)];
            let tap = |k: usize| 1.0 / (3 + k.abs_diff(radius)) as f32;
            let filter = Filter {
                taps: (0..=2 * radius).map(tap).collect(),
                border: [Border::Mirror, Border::Symmetric][pick(2, 2)],
            };
            let (size, step) = ((width, 1 + pick(3, 40)), [1, 2, 16][pick(4, 3)]);
            isa.dispatch(Compare { filter, size, step });
        }
    }
}
