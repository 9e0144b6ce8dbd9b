//! The gain limit.

use super::decouple::towards_zero;
use super::lanes::{Coefficient, Lanes};
use crate::feature::adm::scale::Variant;
use crate::simd::*;

pub(super) trait Amplify: Coefficient {
    /// `values * factor` in doubles, rounded towards zero and saturated.
    fn amplify<S: Vector>(simd: S, values: Lanes<S, Self>, factor: f64) -> Lanes<S, Self>;
}

impl Amplify for i32 {
    #[inline(always)]
    fn amplify<S: Vector>(simd: S, values: S::i32s, factor: f64) -> S::i32s {
        let halves: [S::f64s; 2] = simd.to_f64s(values).into();
        let most = f64::from(i32::MAX);
        let [lower, upper] = each!(half in 0, 1 => (halves[half] * factor).min(most).max(-most));
        simd.truncate_f64s(lower, upper)
    }
}

impl Amplify for i16 {
    #[inline(always)]
    fn amplify<S: Vector>(simd: S, values: S::i16s, factor: f64) -> S::i16s {
        let (lower, upper) = values.widen();
        i32::amplify(simd, lower, factor).saturating_narrow(i32::amplify(simd, upper, factor))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Gain<C> {
    One,
    /// Beyond `±most` the product would overflow, and already exceeds every coefficient.
    Whole {
        factor: C,
        most: i32,
    },
    Fraction(f64),
}

impl<C: Amplify> Gain<C> {
    pub fn new(variant: &Variant) -> Self {
        match variant.whole_gain() {
            Some(1) => Self::One,
            Some(whole) => Self::Whole { factor: C::from_i32(whole), most: C::MAX / whole },
            None => Self::Fraction(variant.gain_limit),
        }
    }

    /// The restored and the added details, from a group that `decouple` wrote.
    #[inline(always)]
    pub fn split<S: Vector>(
        self,
        simd: S,
        [h, v, d, apart]: [Lanes<S, C>; 4],
        distorted: [Lanes<S, C>; 3],
    ) -> [[Lanes<S, C>; 3]; 2] {
        let plain = [h, v, d];
        let raised = match self {
            Self::One => plain,
            Self::Whole { factor, most } => each!(band in 0, 1, 2 => {
                plain[band].min(C::from_i32(most)).max(C::from_i32(-most)) * factor
            }),
            Self::Fraction(factor) => {
                each!(band in 0, 1, 2 => C::amplify(simd, plain[band], factor))
            }
        };
        let apart = apart.simd_lt(C::from_i32(0));
        let restored = each!(band in 0, 1, 2 => {
            apart.select(plain[band], towards_zero::<S, C>(raised[band], distorted[band]))
        });
        [restored, each!(band in 0, 1, 2 => distorted[band] - restored[band])]
    }
}
