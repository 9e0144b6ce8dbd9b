//! Sums of [`log::log2`], by arithmetic. That is quicker than a gather from its 64 KiB table.
//!
//! The three bits after a value's leading one pick a factor, close to a power of ⁸√2, that brings
//! its mantissa close to 1. A short polynomial does the rest. The constants are fitted so that,
//! fused and in single precision, they round to the table's entry for each of the 32768 mantissas.

use crate::feature::vif::log;
use crate::simd::*;

const FACTORS: [f32; 8] = [
    0.466_485_08,
    0.427_768_7,
    0.392_265_6,
    0.359_709_17,
    0.329_854_8,
    0.302_478_16,
    0.277_373_7,
    0.254_352_8,
];
/// The lowest term first. There is no constant one.
const POLYNOMIAL: [f32; 4] = [2_954.636_7, -1_477.373_2, 987.258_06, -722.854_55];
/// Floats near this are whole, so each term that is added to it is rounded.
const WHOLE: f32 = (3 << 22) as f32;

/// `N` sums in each lane, of at most 10,000 logarithms. Each is too large by the same amount, so
/// only differences between sums of as many count.
#[derive(Clone, Copy)]
pub(super) struct Logs<S: Vector, const N: usize> {
    eighths: [S::u32s; N],
    rests: [S::f32s; N],
    /// It takes the place of the polynomial where no instruction fuses.
    table: Option<log::Table>,
}

impl<S: Vector, const N: usize> Logs<S, N> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (eighths, rests) = ([S::u32s::splat(simd, 0); N], [S::f32s::splat(simd, WHOLE); N]);
        Self { eighths, rests, table: if S::FUSES { None } else { Some(log::Table::get()) } }
    }

    /// Adds a term to each sum. They advance side by side, to hide the polynomial's latency.
    #[inline(always)]
    pub fn add(&mut self, simd: S, values: [S::i32s; N]) {
        if !S::FUSES
            && let Some(table) = self.table
        {
            return self.look_up(simd, table, values);
        }
        let [lower @ .., highest] = POLYNOMIAL;
        let mut slopes = [S::f32s::splat(simd, highest); N];
        let mut offsets = slopes;
        for (sum, value) in values.into_iter().enumerate() {
            let bits = simd.to_leading_bits(value).to_bits();
            // The leading 16 bits, from 2 up to 4: the exponent of any value from 2 on has 2's bit.
            let (eighths, mantissa) = (bits >> 20, bits & (2f32.to_bits() | 0x007f_ff00));
            let factor = simd.pick_of_eight(&FACTORS, eighths);
            offsets[sum] = S::f32s::from_bits(mantissa).mul_add_precise(factor, -1.0);
            self.eighths[sum] += eighths;
        }
        for &coefficient in lower.iter().rev() {
            for (slope, offset) in slopes.iter_mut().zip(offsets) {
                *slope = simd.pin(slope.mul_add_precise(offset, coefficient).bitcast()).bitcast();
            }
        }
        for sum in 0..N {
            self.rests[sum] = slopes[sum].mul_add_precise(offsets[sum], self.rests[sum]);
        }
    }

    /// A rest's low bits are an integer, so the entries are added to those.
    #[inline(always)]
    fn look_up(&mut self, simd: S, table: log::Table, values: [S::i32s; N]) {
        for (sum, value) in values.into_iter().enumerate() {
            let bits = simd.to_leading_bits(value).to_bits();
            let mantissas: S::u16s = (bits >> 8).bitcast();
            let mut logs = S::u16s::splat(simd, 0);
            for lane in (0..S::u16s::LEN).step_by(2) {
                logs[lane] = table.at(mantissas[lane]);
            }
            self.eighths[sum] += bits >> 23 << 3;
            self.rests[sum] = (self.rests[sum].to_bits() + logs.bitcast::<S::u32s>()).bitcast();
        }
    }

    /// One sum over all lanes, wrapping.
    #[inline(always)]
    pub fn total(&self, sum: usize) -> u32 {
        let rest = self.rests[sum].to_bits() - WHOLE.to_bits();
        (self.eighths[sum] * (log::ONE / 8) + rest).reduce_sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Isa;

    struct EveryEntry;

    impl VectorTask for EveryEntry {
        type Output = ();

        fn run<S: Vector>(self, simd: S) {
            // The sum so far can be odd or even, and must not change how a term rounds.
            let error = |value: i32, so_far: f32| {
                let mut logs = Logs::new(simd);
                logs.rests[0] += so_far;
                logs.add(simd, [S::i32s::splat(simd, value)]);
                logs.total(0) / S::i32s::LEN as u32 - so_far as u32 - log::log2(value as u32)
            };
            let common = error(1 << 17, 0.0);
            for leading in 1 << 15..1 << 16 {
                let dropped = 2 + leading % 14;
                assert_eq!(error(leading << dropped, 0.0), common, "{leading}");
                assert_eq!(error(leading << dropped | ((1 << dropped) - 1), 1.0), common);
            }
        }
    }

    #[test]
    fn every_entry_of_the_table_is_met() {
        Isa::available().for_each(|isa| _ = isa.dispatch(EveryEntry));
    }
}
