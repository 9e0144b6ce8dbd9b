//! Weighted sums, with libvmaf's bits or in a fifth of the operations.

use crate::math::Real;

/// A sum of products.
///
/// libvmaf rounds each product to `f32`, adds them in `f64` and rounds the total. The `EXACT` sum
/// gets that result without `f64`, which most GPUs run slowly. It adds to an anchor, a power of two
/// that outweighs the terms, and so can tell exactly what each addition dropped. Only terms below
/// a millionth of the anchor lose bits, and those are too dark to move a score.
///
/// The other sum adds the values that share a tap, and fuses their product into the total.
#[derive(Clone, Copy)]
pub(super) struct Sum<R, const EXACT: bool> {
    anchor: R,
    high: R,
    low: R,
}

impl<R: Real, const EXACT: bool> Sum<R, EXACT> {
    #[inline(always)]
    pub fn new(anchor: R) -> Self {
        // Unlike zero, its negative changes no sum, so the compiler drops that addition.
        let zero = anchor.constant(-0.0);
        Self { anchor, high: if EXACT { anchor } else { zero }, low: zero }
    }

    #[inline(always)]
    pub fn plus(self, value: R, tap: f32) -> Self {
        let high = value.mul_add(tap, self.high);
        let low = if EXACT { self.low + (value * tap - (high - self.high)) } else { self.low };
        Self { high, low, ..self }
    }

    /// Adds what `under` gives for each tap of a symmetric filter. `taps` run from the outside in,
    /// and so does the sum, which puts the small terms first.
    #[inline(always)]
    pub fn plus_symmetric<const N: usize>(
        mut self,
        taps: &[f32; N],
        under: impl Fn(usize) -> R,
    ) -> Self {
        // The compiler declines to unroll a loop of this size.
        macro_rules! pairs {
            ($($k:literal),+) => {
                const { assert!(N <= [$($k),+].len() + 1) };
                $(if $k < N - 1 {
                    self = self.plus_pair([under($k), under(2 * (N - 1) - $k)], taps[$k]);
                })+
            };
        }
        pairs!(0, 1, 2, 3, 4);
        self.plus(under(N - 1), taps[N - 1])
    }

    #[inline(always)]
    fn plus_pair(self, [near, far]: [R; 2], tap: f32) -> Self {
        if EXACT { self.plus(near, tap).plus(far, tap) } else { self.plus(near + far, tap) }
    }

    /// Two values that add up to the exact sum. Those of several sums add without rounding.
    #[inline(always)]
    pub fn parts(self) -> [R; 2] {
        [self.high - self.anchor, self.low]
    }

    #[inline(always)]
    pub fn total(self) -> R {
        let [high, low] = self.parts();
        if EXACT { high + low } else { self.high }
    }
}

#[cfg(test)]
mod tests {
    use crate::extractor::testing::support::clip::hash;
    use crate::feature::ssim::{pyramid, window};

    fn in_doubles(products: impl Iterator<Item = f32>) -> f32 {
        products.map(f64::from).sum::<f64>() as f32
    }

    #[test]
    fn exact_sums_are_those_of_doubles() {
        let folded = |k: usize, len: usize| k.min(len - 1 - k);
        for case in 0..20_000 {
            let value = |k: usize| 32.0 + (hash([case, k]) % 223_000) as f32 / 997.0;
            let square = |k| value(k) * value(k);
            let products = (0..11).map(|k| square(k) * window::TAPS[folded(k, 11)]);
            assert_eq!(window::filter::<_, true>(square), in_doubles(products));

            let tap = |k: usize| pyramid::LOW_PASS[folded(k / 9, 9)][folded(k % 9, 9)];
            let low_passed = pyramid::low_pass::<_, true>(|x, y| value(9 * y + x));
            assert_eq!(low_passed, in_doubles((0..81).map(|k| value(k) * tap(k))));
        }
    }
}
