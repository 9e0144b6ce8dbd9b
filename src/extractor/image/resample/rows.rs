//! Resampling a row at a time, from only the rows of the source that count.

use super::{Axis, Resampler, Resampling};
use crate::Result;
use crate::extractor::image::Ring;
use crate::simd::*;

impl Resampler {
    /// Room for the source's rows under one row of the result.
    pub fn ring(&self) -> Result<Ring> {
        Ring::new(if self.axes.is_some() { self.from.0 } else { 0 }, self.method.taps() + 1)
    }

    /// Fills the padded row `out` with row `y` of [`Self::image`]. `source` fills a padded row of
    /// the source. `y` may step back only after [`Ring::restart`].
    #[inline(always)]
    pub fn row<S: Vector>(
        &self,
        simd: S,
        y: usize,
        ring: &mut Ring,
        mut source: impl FnMut(usize, &mut [f32]),
        out: &mut [f32],
    ) {
        let Some(axes) = &self.axes else { return source(y, out) };
        ring.advance(axes[1].reach[y].clone(), source);
        let normalise = self.method.normalises();
        match self.method {
            Resampling::Nearest => combine::<S, 1>(simd, axes, y, ring, normalise, out),
            Resampling::Bilinear => combine::<S, 2>(simd, axes, y, ring, normalise, out),
            Resampling::Bicubic => combine::<S, 4>(simd, axes, y, ring, normalise, out),
            Resampling::Lanczos4 => combine::<S, 9>(simd, axes, y, ring, normalise, out),
        }
    }
}

#[simd]
fn combine<S: Vector, const TAPS: usize>(
    simd: S,
    [columns, rows]: &[Axis; 2],
    y: usize,
    ring: &Ring,
    normalise: bool,
    out: &mut [f32],
) {
    let (lanes, stride) = (S::f32s::LEN, columns.stride());
    let mut sources = [(&[][..], 0.0); TAPS];
    for (source, (row, down)) in sources.iter_mut().zip(rows.terms(y)) {
        *source = (ring.row(row), down);
    }
    for (x, out) in (0..stride).step_by(lanes).zip(out.chunks_exact_mut(lanes)) {
        let (start, end) = (columns.reach[x].start, columns.reach[x + lanes - 1].end);
        let (mut sum, mut weights) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 0.0));
        for &(row, down) in &sources {
            // Down to half size, two vectors hold all that one reads, and a shuffle beats a gather.
            let window = row.get(start..start + 2 * lanes).filter(|_| end - start <= 2 * lanes);
            for tap in 0..TAPS {
                let index: S::u32s = load(simd, &columns.indices, tap * stride + x);
                let values = match window {
                    Some(window) => {
                        let (lower, upper) = (load(simd, window, 0), load(simd, window, lanes));
                        simd.pick_of_two(lower, upper, index - start as u32)
                    }
                    None => simd.gather(bytemuck::cast_slice(row), index).bitcast(),
                };
                let weight = load::<S, S::f32s>(simd, &columns.weights, tap * stride + x) * down;
                (sum, weights) = (sum + values * weight, weights + weight);
            }
        }
        if normalise { sum / weights } else { sum }.store_slice(out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Isa;
    use crate::extractor::image::{Image, padded};
    use crate::extractor::testing::support::clip::hash;

    struct Compare(Resampler);

    impl VectorTask for Compare {
        type Output = ();

        fn run<S: Vector>(self, simd: S) {
            let Self(resampler @ Resampler { method, from, to, .. }) = self;
            let noise = || Image::from_fn(from.0, from.1, |x, y| (hash([x, y]) % 999) as f32);
            let (source, expected) = (noise().unwrap(), resampler.image(noise().unwrap()).unwrap());
            let (mut ring, mut out) = (resampler.ring().unwrap(), vec![0.0; padded(to.0)]);
            for first in (0..to.1).rev().take(4).chain([0]) {
                ring.restart();
                for y in first..to.1 {
                    let fill = |y, row: &mut [f32]| row.copy_from_slice(source.row(y));
                    resampler.row(simd, y, &mut ring, fill, &mut out);
                    assert_eq!(out[..to.0], expected.row(y)[..to.0], "{method:?} {from:?} {to:?}");
                }
            }
        }
    }

    #[test]
    fn rows_match_the_definition() {
        use Resampling::*;
        for (case, isa) in (0..400).flat_map(|case| Isa::available().map(move |isa| (case, isa))) {
            let side = |what: usize, most: usize| 1 + hash([case, what]) as usize % most;
            let (from, to) = ((side(0, 200), side(1, 16)), (side(2, 150), side(3, 16)));
            let method = [Nearest, Bilinear, Bicubic, Lanczos4][case % 4];
            isa.dispatch(Compare(Resampler::new(method, from, to)));
        }
    }
}
