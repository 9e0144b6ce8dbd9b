//! The definition of VIF's sums.

use super::log::log2;
use super::{EPSILON, NOISE, SCALES, ScaleSums, VifExtractor, WINDOWS};
use crate::extractor::border::mirror;
use crate::memory::Buffer;
use crate::{Plane, Result, Sample};

/// A reference sample and a distorted one, each of 16 bits.
type Pair = [u16; 2];

/// One scale of both pictures.
pub(super) struct Level {
    width: usize,
    height: usize,
    pairs: Buffer<Pair>,
}

impl Level {
    fn new(width: usize, height: usize, row: impl Fn(usize) -> Vec<Pair>) -> Result<Self> {
        let mut pairs = Buffer::zeroed(width * height)?;
        pairs.chunks_mut(width).enumerate().for_each(|(y, pairs)| pairs.copy_from_slice(&row(y)));
        Ok(Self { width, height, pairs })
    }

    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    fn row(&self, y: isize) -> &[Pair] {
        &self.pairs[mirror(y, self.height) * self.width..][..self.width]
    }

    /// The even rows and columns, blurred.
    fn halved(&self, window: &[u16]) -> Result<Self> {
        Self::new(self.width / 2, self.height / 2, |y| {
            let columns = down(window, 2 * y, |y| self.row(y), |pair| pair.map(u32::from));
            let blurred = |x| across(window, 2 * x, |x| columns[mirror(x, self.width)]);
            (0..self.width / 2).map(|x| blurred(x).map(|sum| round(sum, 16) as u16)).collect()
        })
    }
}

fn round(sum: u64, bits: u32) -> u32 {
    ((sum + (1 << (bits - 1))) >> bits) as u32
}

/// The weights of `window`, each with its place when the window is at `centre`.
fn taps(window: &[u16], centre: usize) -> impl Iterator<Item = (u64, isize)> {
    window.iter().map(|&weight| weight.into()).zip(centre as isize - window.len() as isize / 2..)
}

/// The rounded means of `terms` down each column, about row `y`.
fn down<'a, const N: usize>(
    window: &[u16],
    y: usize,
    row: impl Fn(isize) -> &'a [Pair],
    terms: impl Fn(Pair) -> [u32; N],
) -> Vec<[u32; N]> {
    let mut columns = vec![[0; N]; row(0).len()];
    for (weight, y) in taps(window, y) {
        columns.iter_mut().zip(row(y)).for_each(|(sums, &pair)| add(sums, weight, terms(pair)));
    }
    columns.into_iter().map(|sums| sums.map(|sum| round(sum, 16))).collect()
}

/// The weighted sums along a row, about column `x`.
fn across<const N: usize>(window: &[u16], x: usize, at: impl Fn(isize) -> [u32; N]) -> [u64; N] {
    let mut sums = [0; N];
    taps(window, x).for_each(|(weight, x)| add(&mut sums, weight, at(x)));
    sums
}

#[inline]
fn add<const N: usize>(sums: &mut [u64; N], weight: u64, terms: [u32; N]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * u64::from(term));
}

#[inline]
fn moments(pair: Pair) -> [u32; 5] {
    let [x, y] = pair.map(u32::from);
    [x, y, x * x, y * y, x * y]
}

/// Takes the distorted picture as the reference times a gain, plus a residual, and returns the
/// variance of each part.
///
/// A variance is at most 2³⁰, and rounding moves it by little more than half of [`NOISE`]. So by
/// Cauchy and Schwarz the signal stays below 1.7e9, and fits even with the noise added.
pub(super) fn split(place: [i32; 3], limit: f64) -> (i32, i32) {
    let [reference, distorted, covariance] = place.map(f64::from);
    let gain = covariance / (reference + EPSILON);
    let signal = gain.min(limit) * gain.min(limit) * reference;
    (signal as i32, (distorted - gain * covariance) as i32)
}

/// Adds one place, given its weighted [`moments`].
pub(super) fn add_place(sums: &mut ScaleSums, [x, y, xx, yy, xy]: [u64; 5], limits: &[f64]) {
    let central = |product, means| round(product, 16).wrapping_sub(round(means, 32)) as i32;
    let (reference, distorted) = (central(xx, x * x), central(yy, y * y).max(0));
    let covariance = central(xy, x * y);
    if reference < NOISE {
        sums.flat += 1;
        sums.flat_variance += distorted as u64;
        return;
    }
    // What a channel with this much noise carries of a signal.
    let information = |signal: i32, noise: i32| log2((signal + noise) as u32) - log2(noise as u32);
    sums.reference += u64::from(information(reference, NOISE));
    if covariance > 0 && distorted > 0 {
        for (kept, &limit) in sums.kept.iter_mut().zip(limits) {
            let (signal, residual) = split([reference, distorted, covariance], limit);
            *kept += u64::from(information(signal, residual.max(0) + NOISE));
        }
    }
}

/// Gives `place` the column, the row and the weighted [`moments`] of each place of the last level.
///
/// In a picture below 16x16, the last scale is one sample wide or high, and has nothing to mirror.
/// libvmaf's window then covers what the scale above left behind: its second row, and the last
/// moments of its second column. We take the same values.
pub(super) fn visit_last(levels: &[Level], mut place: impl FnMut(usize, usize, [u64; 5])) {
    let scale = levels.len() - 1;
    let (level, above, window) = (&levels[scale], &levels[scale.saturating_sub(1)], WINDOWS[scale]);
    let row = |y| match level.height == 1 && y != 0 {
        true => &above.row(1)[..level.width],
        false => level.row(y),
    };
    let beside = (level.width == 1)
        .then(|| down(WINDOWS[scale - 1], above.height - 1, |y| above.row(y), moments)[1]);
    for y in 0..level.height {
        let columns = down(window, y, row, moments);
        let column = |x| beside.filter(|_| x != 0).unwrap_or(columns[mirror(x, level.width)]);
        (0..level.width).for_each(|x| place(x, y, across(window, x, column)));
    }
}

pub(super) fn levels<T: Sample>(
    extractor: &VifExtractor,
    planes: [Plane<T>; 2],
) -> Result<Vec<Level>> {
    let (width, height, shift) = (planes[0].width, planes[0].height, 16 - extractor.format.depth());
    let row = |y| (0..width).map(|x| planes.map(|plane| plane.at(x, y) << shift)).collect();
    let mut levels = vec![Level::new(width, height, row)?];
    for scale in 1..SCALES {
        levels.push(levels[scale - 1].halved(WINDOWS[scale])?);
    }
    Ok(levels)
}

pub(super) fn measure<T: Sample>(
    extractor: &VifExtractor,
    planes: [Plane<T>; 2],
) -> Result<[ScaleSums; SCALES]> {
    let (levels, mut sums) = (levels(extractor, planes)?, [ScaleSums::default(); SCALES]);
    for (scale, sums) in sums.iter_mut().enumerate().skip(extractor.first_scale) {
        visit_last(&levels[..=scale], |_, _, moments| add_place(sums, moments, &extractor.limits));
    }
    Ok(sums)
}
