//! The integer DCT of the Daala codec, which is built from lifting steps.
//!
//! It is orthonormal but for its rounding. For samples of up to 12 bits every step fits 16.

use super::block::{Block, Word};

/// Adds `source * factor / 2^15` to `target`. The product is rounded before it gets its sign.
#[inline(always)]
fn lift<W: Word>(target: W, source: W, factor: i16) -> W {
    let step = source.scaled(factor.abs());
    if factor < 0 { target - step } else { target + step }
}

/// A rotation, as three shears.
#[inline(always)]
fn rotate<W: Word>(a: W, b: W, factors: [i16; 3]) -> (W, W) {
    let a = lift(a, b, factors[0]);
    let b = lift(b, a, factors[1]);
    (lift(a, b, factors[2]), b)
}

/// Frequencies 0, 2, 4 and 6, from the sums of samples that mirror each other.
#[inline(always)]
fn even<W: Word>(x: [W; 8]) -> [W; 4] {
    let (mean07, mean25) = (x[0] - (x[0] - x[7]).halved(), x[2] - (x[2] - x[5]).halved());
    let (sum16, sum34) = (x[1] + x[6], x[3] + x[4]);
    let (ends, between) = (mean07 + sum34.halved(), sum16.halved() - mean25);
    let (f0, f4) = rotate(ends, between - sum16, [-13573, 23170, -13573]);
    let (f6, f2) = rotate(ends - sum34, between, [-21895, 30274, -21895]);
    [f0, f2, f4, f6]
}

/// Frequencies 1, 3, 5 and 7, from their differences.
#[inline(always)]
fn odd<W: Word>(x: [W; 8]) -> [W; 4] {
    let (half61, half34) = (x[6] - (x[1] + x[6]).halved(), (x[3] + x[4]).halved() - x[4]);
    let (first, second) = rotate(x[2] - x[5], half61, [19195, 23170, -29956]);
    let outer = x[0] - x[7];
    let (with_outer, with_inner) = (outer.halved() - first, second.halved() - half34);
    let (f7, f1) = rotate(with_inner, outer - with_outer, [3227, -6393, 3227]);
    let (f5, f3) = rotate(second - with_inner, with_outer, [9940, -18205, 9940]);
    [f1, f3, f5, f7]
}

#[inline(always)]
fn dct<W: Word>(x: [W; 8]) -> [W; 8] {
    let ([f0, f2, f4, f6], [f1, f3, f5, f7]) = (even(x), odd(x));
    [f0, f1, f2, f3, f4, f5, f6, f7]
}

/// Transforms the columns, then the rows.
#[inline(always)]
pub fn transform<W: Word>(block: &mut Block<W>) {
    for x in 0..8 {
        let [r0, r1, r2, r3, r4, r5, r6, r7] = &*block;
        let column = dct([r0[x], r1[x], r2[x], r3[x], r4[x], r5[x], r6[x], r7[x]]);
        for (row, coefficient) in block.iter_mut().zip(&column) {
            row[x] = *coefficient;
        }
    }
    for row in block {
        *row = dct(*row);
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;
    use std::f64::consts::PI;

    use super::transform;
    use crate::extractor::testing::support::clip::hash;

    fn basis(frequency: usize, at: usize) -> f64 {
        let norm = if frequency == 0 { 0.125f64.sqrt() } else { 0.5 };
        norm * (PI / 16.0 * (frequency * (2 * at + 1)) as f64).cos()
    }

    /// Each step is largest where all columns follow one pattern of the lowest and the highest
    /// sample, or its inverse. Noise in the last bit varies the rounding.
    #[test]
    fn extreme_blocks_of_12_bits_do_not_overflow() {
        for case in 0..1 << 17 {
            let (down, across) = if case < 1 << 16 { (case >> 8, case) } else { (0, 0) };
            let sample = |y: usize, x: usize| {
                let noise = i16::from(hash([case, x, y]) % 64 < hash([case]) % 8);
                if ((down >> y) ^ (across >> x)) & 1 == 0 { 4095 - noise } else { noise }
            };
            let samples = from_fn(|y| from_fn(|x| sample(y, x)));
            let mut block = samples;
            transform(&mut block);
            let (v, u) = (hash([case, 0]) as usize % 8, hash([case, 1]) as usize % 8);
            let (down, across): ([f64; 8], [f64; 8]) =
                (from_fn(|y| basis(v, y)), from_fn(|x| basis(u, x)));
            let terms =
                (0..64).map(|i| f64::from(samples[i / 8][i % 8]) * down[i / 8] * across[i % 8]);
            assert!((f64::from(block[v][u]) - terms.sum::<f64>()).abs() < 6.0, "{samples:?}");
        }
    }
}
