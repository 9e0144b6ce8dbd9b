//! A weighted sum of rows, which is both the vertical filter and a colour matrix.

use crate::simd::*;

/// `narrow(offset + Σ weights[tap] * row(tap), BITS)`, for an even number of weights.
#[simd]
pub fn combine<'a, S: Vector, const BITS: u32>(
    simd: S,
    row: impl Fn(usize) -> &'a [i16],
    weights: &[i16],
    offset: i32,
    out: &mut [i16],
) {
    let sums = [S::i32s::splat(simd, offset); 2];
    match weights.len() {
        2 => in_registers::<S, BITS, 1>(simd, row, weights, sums, out),
        4 => in_registers::<S, BITS, 2>(simd, row, weights, sums, out),
        6 => in_registers::<S, BITS, 3>(simd, row, weights, sums, out),
        8 => in_registers::<S, BITS, 4>(simd, row, weights, sums, out),
        _ => in_strips::<S, BITS>(simd, row, weights, sums, out),
    }
}

#[inline(always)]
fn add_pair<S: Vector>(simd: S, sums: &mut [S::i32s; 2], rows: [S::i16s; 2], weights: S::i16s) {
    let [lower, upper] = simd.zip_pieces::<16>(rows[0], rows[1]);
    *sums = [simd.dot_add(sums[0], lower, weights), simd.dot_add(sums[1], upper, weights)];
}

/// Few taps: the weights and the rows' addresses stay in registers.
#[inline(always)]
fn in_registers<'a, S: Vector, const BITS: u32, const PAIRS: usize>(
    simd: S,
    row: impl Fn(usize) -> &'a [i16],
    weights: &[i16],
    start: [S::i32s; 2],
    out: &mut [i16],
) {
    let (lanes, len) = (S::i16s::LEN, out.len());
    let mut pairs = [([&[][..]; 2], S::i16s::splat(simd, 0)); PAIRS];
    for (tap, entry) in (0..).step_by(2).zip(&mut pairs) {
        let rows = [&row(tap)[..len], &row(tap + 1)[..len]];
        *entry = (rows, pair(simd, weights[tap], weights[tap + 1]));
    }
    let mut x = 0;
    while x + lanes <= len {
        let mut sums = start;
        for &([a, b], weights) in &pairs {
            add_pair(simd, &mut sums, [load(simd, a, x), load(simd, b, x)], weights);
        }
        store(simd.pack_pieces(sums[0] >> BITS, sums[1] >> BITS), out, x);
        x += lanes;
    }
}

/// Many taps: the sums of a strip of columns stay in cache while the rows pass.
#[inline(always)]
fn in_strips<'a, S: Vector, const BITS: u32>(
    simd: S,
    row: impl Fn(usize) -> &'a [i16],
    weights: &[i16],
    start: [S::i32s; 2],
    out: &mut [i16],
) {
    const VECTORS: usize = 32;
    let lanes = S::i16s::LEN;
    for (strip, out) in out.chunks_mut(VECTORS * lanes).enumerate() {
        let (left, mut sums) = (strip * VECTORS * lanes, [start; VECTORS]);
        for tap in (0..weights.len()).step_by(2) {
            let weights = pair(simd, weights[tap], weights[tap + 1]);
            let [a, b] = each!(k in 0, 1 => row(tap + k)[left..][..out.len()].chunks_exact(lanes));
            for ((sums, a), b) in sums.iter_mut().zip(a).zip(b) {
                add_pair(simd, sums, [load(simd, a, 0), load(simd, b, 0)], weights);
            }
        }
        for (sums, out) in sums.iter().zip(out.chunks_exact_mut(lanes)) {
            store(simd.pack_pieces(sums[0] >> BITS, sums[1] >> BITS), out, 0);
        }
    }
}
