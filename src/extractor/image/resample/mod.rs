//! Bringing a plane to another size.
//!
//! Every method is a weighted sum over a square of the source, so one pair of tables serves the
//! definition, the vector kernel and the GPU.

mod axis;
mod rows;

use super::Image;
use crate::Result;
use crate::extractor::choice;
pub(crate) use axis::Axis;

choice! {
    /// How a picture is brought to another size. No method blurs it first when it shrinks.
    pub enum Resampling {
        /// Repeats or drops samples.
        Nearest = "nearest",
        /// Interpolates between 2x2 samples.
        Bilinear = "bilinear",
        /// A cubic over 4x4 samples.
        Bicubic = "bicubic",
        /// A sinc of four lobes on each side.
        Lanczos4 = "lanczos4",
    }
}

impl Resampling {
    /// The side of the square that makes one value.
    pub(crate) fn taps(self) -> usize {
        match self {
            Self::Nearest => 1,
            Self::Bilinear => 2,
            Self::Bicubic => 4,
            Self::Lanczos4 => 9,
        }
    }

    /// Whether a sum is divided by the sum of its weights.
    pub(crate) fn normalises(self) -> bool {
        self == Self::Lanczos4
    }
}

/// A factor on both sides of a picture.
#[derive(Clone, Copy)]
pub(crate) struct Prescale(pub f64);

impl Prescale {
    pub fn size(self, (width, height): (usize, usize)) -> (usize, usize) {
        (self.side(width), self.side(height))
    }

    fn side(self, side: usize) -> usize {
        (side as f64 * self.0 + 0.5) as usize
    }

    /// The shortest side that scales to at least `wanted`.
    pub fn shortest_side(self, wanted: usize) -> usize {
        (1..).take_while(|&side| self.side(side) < wanted).count() + 1
    }
}

/// The change from one size to another. Between equal sizes it copies.
pub(crate) struct Resampler {
    pub method: Resampling,
    from: (usize, usize),
    to: (usize, usize),
    /// The columns and the rows, unless the sizes are equal.
    pub axes: Option<[Axis; 2]>,
}

impl Resampler {
    pub fn new(method: Resampling, from: (usize, usize), to: (usize, usize)) -> Self {
        let axes = || [Axis::new(method, from.0, to.0), Axis::new(method, from.1, to.1)];
        Self { method, from, to, axes: (from != to).then(axes) }
    }

    /// The size of the result.
    pub fn size(&self) -> (usize, usize) {
        self.to
    }

    /// The definition. Its roundings, and their order, are libvmaf's.
    pub fn image(&self, source: Image) -> Result<Image> {
        let Some([columns, rows]) = &self.axes else { return Ok(source) };
        Image::from_fn(self.to.0, self.to.1, |x, y| {
            let (mut sum, mut weights) = (0.0, 0.0);
            for (row, down) in rows.terms(y) {
                for (column, across) in columns.terms(x) {
                    sum += source.at(column, row) * (across * down);
                    weights += across * down;
                }
            }
            if self.method.normalises() { sum / weights } else { sum }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortest_side_just_reaches_the_target() {
        let shortest = [1.0, 0.6, 0.5, 4.0].map(|factor| Prescale(factor).shortest_side(80));
        assert_eq!(shortest, [80, 133, 159, 20]);
    }

    #[test]
    fn halving_picks_or_averages() {
        let halved = |method| {
            let source = Image::from_fn(4, 2, |x, y| (x + 4 * y) as f32).unwrap();
            Resampler::new(method, (4, 2), (2, 1)).image(source).unwrap().row(0)[..2].to_vec()
        };
        assert_eq!(halved(Resampling::Nearest), [0.0, 2.0]);
        assert_eq!(halved(Resampling::Bilinear), [2.5, 4.5]);
    }
}
