//! The wavelet's filters, in 16-bit dot products alone.
//!
//! Beyond the first scale a value has 32 bits. It is kept as two signed digits, `65536 * high +
//! low`, which are filtered apart: each digit's sum fits 32 bits, and only the low one is rounded.

use crate::Result;
use crate::memory::Buffer;
use crate::simd::*;

/// A row of values. Those of 16 bits have a high digit alone.
pub(super) struct Digits {
    pub high: Buffer<i16>,
    pub low: Buffer<i16>,
}

impl Digits {
    pub fn new(len: usize, wide: bool) -> Result<Self> {
        Ok(Self { high: Buffer::zeroed(len)?, low: Buffer::zeroed(if wide { len } else { 0 })? })
    }
}

/// Stores values whose lower and upper halves are given.
#[inline(always)]
pub(super) fn store_digits<S: Vector>(
    [lower, upper]: [S::i16s; 2],
    [high, low]: &mut [&mut [i16]; 2],
    at: usize,
) {
    store(upper - (lower >> 15), high, at);
    store(lower, low, at);
}

/// The four inputs of each output: the first two side by side in one vector, the rest in another.
pub(super) type Inputs<S> = [<S as Simd>::i16s; 2];

/// `start` plus the filtered inputs.
#[inline(always)]
pub(super) fn filter<S: Vector>(
    simd: S,
    start: S::i32s,
    taps: [i16; 4],
    inputs: Inputs<S>,
) -> S::i32s {
    let sum = simd.dot_add(start, inputs[0], pair(simd, taps[0], taps[1]));
    simd.dot_add(sum, inputs[1], pair(simd, taps[2], taps[3]))
}

/// The filtered inputs.
#[inline(always)]
pub(super) fn exact<S: Vector>(simd: S, taps: [i16; 4], inputs: Inputs<S>) -> S::i32s {
    filter(simd, S::i32s::splat(simd, 0), taps, inputs)
}

/// The filtered inputs, with `shift` bits rounded away.
#[inline(always)]
pub(super) fn rounded<S: Vector>(
    simd: S,
    taps: [i16; 4],
    inputs: Inputs<S>,
    shift: u32,
) -> S::i32s {
    filter(simd, S::i32s::splat(simd, 1 << (shift - 1)), taps, inputs) >> shift
}

/// The same for the high and the low digits of the inputs. `shift` is 15 or 16.
#[inline(always)]
pub(super) fn rounded_digits<S: Vector>(
    simd: S,
    taps: [i16; 4],
    [high, low]: [Inputs<S>; 2],
    shift: u32,
) -> S::i32s {
    match shift {
        16 => filter(simd, rounded(simd, taps, low, 16), taps, high),
        _ => (exact(simd, taps, high) << 1) + rounded(simd, taps, low, 15),
    }
}
