//! A weighted sum of rows, which is both the vertical filter and a colour matrix.

use super::samples::store_row;
use crate::convert::fixed::{CENTRE, SHORT_BITS};
use crate::simd::*;

/// `narrow(offset + Σ weights[tap] * rows[tap], bits)`, for an even number of weights.
pub struct Terms<'a> {
    pub rows: &'a [&'a [i16]],
    pub weights: &'a [i16],
    pub offset: i32,
    pub bits: u32,
    /// Whether the products are rounded to [`SHORT_BITS`].
    pub is_short: bool,
}

/// Where the sums go.
pub enum Sink<'a> {
    Values(&'a mut [i16]),
    /// A picture's row with its padding, and the depth. One shift does both roundings.
    Samples(&'a mut [u8], u32),
}

impl Sink<'_> {
    /// Takes a row of working values as it is.
    pub fn fill<S: Vector>(self, simd: S, row: &[i16]) {
        match self {
            Self::Values(values) => values.copy_from_slice(row),
            Self::Samples(bytes, depth) => store_row(simd, row, depth, bytes),
        }
    }
}

/// The sums of one vector of working values.
type Sums<S> = [<S as Simd>::i32s; 2];

#[simd]
pub fn combine<S: Vector>(simd: S, terms: &Terms, sink: Sink) {
    let lanes = S::i16s::LEN;
    let (bytes, depth, bias) = match sink {
        Sink::Values(values) => (bytemuck::cast_slice_mut(values), 16, 0),
        Sink::Samples(bytes, depth) => (bytes, depth, (CENTRE >> (16 - depth)) as i16),
    };
    let start = terms.offset + (i32::from(CENTRE) >> depth << terms.bits);
    let shift = terms.bits + 16 - depth;
    if depth == 8 {
        let vectors = (bytes.len() / (2 * lanes)).min(terms.rows[0].len() / (2 * lanes));
        sweep(
            simd,
            terms,
            (start, shift),
            vectors,
            #[inline(always)]
            |at, [a, b]| {
                let samples: S::u8s = a.saturating_narrow(b).bitcast();
                store(samples ^ bias as u8, bytes, 2 * lanes * at);
            },
        );
    } else {
        let (out, greatest) = (bytemuck::cast_slice_mut::<_, i16>(bytes), i16::MAX >> (16 - depth));
        let vectors = (out.len() / lanes).min(terms.rows[0].len() / lanes);
        sweep(
            simd,
            terms,
            (start, shift),
            vectors,
            #[inline(always)]
            |at, [a]| {
                store(a.min(greatest).max(!greatest) + bias, out, lanes * at);
            },
        );
    }
}

/// Passes `put` each of `count` groups of `N` vectors, and its number.
#[inline(always)]
fn sweep<S: Vector, const N: usize>(
    simd: S,
    terms: &Terms,
    (start, shift): (i32, u32),
    count: usize,
    put: impl FnMut(usize, [S::i16s; N]),
) {
    let sums = S::i32s::splat(simd, start);
    match (terms.is_short, terms.weights.len()) {
        (true, 4) => short::<S, N, 4>(simd, terms, start, shift, count, put),
        (true, 6) => short::<S, N, 6>(simd, terms, start, shift, count, put),
        (true, _) => short::<S, N, 8>(simd, terms, start, shift, count, put),
        (_, 2) => in_registers::<S, N, 1>(simd, terms, sums, shift, count, put),
        (_, 4) => in_registers::<S, N, 2>(simd, terms, sums, shift, count, put),
        (_, 8) => in_registers::<S, N, 4>(simd, terms, sums, shift, count, put),
        (_, 12) => in_registers::<S, N, 6>(simd, terms, sums, shift, count, put),
        _ => in_strips(simd, terms, sums, shift, count, put),
    }
}

/// A short filter, whose products and sums stay in their lanes.
#[inline(always)]
fn short<S: Vector, const N: usize, const TAPS: usize>(
    simd: S,
    Terms { rows, weights, .. }: &Terms,
    start: i32,
    shift: u32,
    count: usize,
    mut put: impl FnMut(usize, [S::i16s; N]),
) {
    let (lanes, start) = (S::i16s::LEN, S::i16s::splat(simd, (start >> SHORT_BITS) as i16));
    let mut taps = [(&[][..], start); TAPS];
    for (tap, entry) in taps.iter_mut().enumerate() {
        *entry = (&rows[tap][..count * N * lanes], S::i16s::splat(simd, weights[tap]));
    }
    for at in 0..count {
        let mut sums = [start; N];
        for &(row, weight) in &taps {
            let row = &row[at * N * lanes..(at + 1) * N * lanes];
            for (vector, sum) in sums.iter_mut().enumerate() {
                *sum += simd.mul_rounded_q15(load(simd, row, vector * lanes), weight);
            }
        }
        for sum in &mut sums {
            *sum >>= shift - SHORT_BITS;
        }
        put(at, sums);
    }
}

/// Adds two rows' terms to the sums of `N` vectors.
#[inline(always)]
fn add_pair<S: Vector, const N: usize>(
    simd: S,
    sums: &mut [Sums<S>; N],
    [a, b]: [&[i16]; 2],
    x: usize,
    weights: S::i16s,
) {
    let (a, b) = (&a[x..x + N * S::i16s::LEN], &b[x..x + N * S::i16s::LEN]);
    for (vector, sums) in sums.iter_mut().enumerate() {
        let x = vector * S::i16s::LEN;
        let [lower, upper] = simd.zip_pieces::<16>(load(simd, a, x), load(simd, b, x));
        *sums = [simd.dot_add(sums[0], lower, weights), simd.dot_add(sums[1], upper, weights)];
    }
}

#[inline(always)]
fn narrow<S: Vector, const N: usize>(simd: S, sums: [Sums<S>; N], shift: u32) -> [S::i16s; N] {
    let mut values = [S::i16s::splat(simd, 0); N];
    for (value, [lower, upper]) in values.iter_mut().zip(sums) {
        *value = simd.pack_pieces(lower >> shift, upper >> shift);
    }
    values
}

/// Few taps: the weights and the rows' addresses stay in registers.
#[inline(always)]
fn in_registers<S: Vector, const N: usize, const PAIRS: usize>(
    simd: S,
    Terms { rows, weights, .. }: &Terms,
    start: S::i32s,
    shift: u32,
    count: usize,
    mut put: impl FnMut(usize, [S::i16s; N]),
) {
    let step = N * S::i16s::LEN;
    let mut pairs = [([&[][..]; 2], S::i16s::splat(simd, 0)); PAIRS];
    for (tap, entry) in (0..).step_by(2).zip(&mut pairs) {
        let rows = each!(k in 0, 1 => &rows[tap + k][..count * step]);
        *entry = (rows, pair(simd, weights[tap], weights[tap + 1]));
    }
    for at in 0..count {
        let mut sums = [[start; 2]; N];
        for &(rows, weights) in &pairs {
            add_pair(simd, &mut sums, rows, at * step, weights);
        }
        put(at, narrow(simd, sums, shift));
    }
}

/// Many taps: the sums of a strip of columns stay in cache while the rows pass.
#[inline(always)]
fn in_strips<S: Vector, const N: usize>(
    simd: S,
    Terms { rows, weights, .. }: &Terms,
    start: S::i32s,
    shift: u32,
    count: usize,
    mut put: impl FnMut(usize, [S::i16s; N]),
) {
    const STRIP: usize = 16;
    for first in (0..count).step_by(STRIP) {
        let mut sums = [[[start; 2]; N]; STRIP];
        for (&rows, &[a, b]) in rows.as_chunks().0.iter().zip(weights.as_chunks().0) {
            for (at, sums) in (first..count).zip(&mut sums) {
                add_pair(simd, sums, rows, at * N * S::i16s::LEN, pair(simd, a, b));
            }
        }
        for (at, sums) in (first..count).zip(sums) {
            put(at, narrow(simd, sums, shift));
        }
    }
}
