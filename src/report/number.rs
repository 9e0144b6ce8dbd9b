//! Scores as text.

use std::fmt::{self, Display};

/// How many digits a score has in a log.
///
/// ```
/// assert_eq!(vmaf::Precision::Decimals(2).display(93.456).to_string(), "93.46");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// Six decimals, or sixteen for a fraction below a millionth.
    #[default]
    Libvmaf,
    /// This many decimals.
    Decimals(u8),
    /// The fewest digits that read back as the same `f64`.
    Full,
}

impl Precision {
    /// A score as logs show it. One that is not finite is `inf`, `-inf` or `nan`.
    pub fn display(self, score: f64) -> impl Display {
        fmt::from_fn(move |f| match self {
            _ if score.is_nan() => f.write_str("nan"),
            Self::Libvmaf if has_tiny_fraction(score) => write!(f, "{score:.16}"),
            Self::Libvmaf => write!(f, "{score:.6}"),
            Self::Decimals(count) => write!(f, "{score:.*}", usize::from(count)),
            Self::Full => write!(f, "{score:?}"),
        })
    }
}

/// The fraction is scaled a digit at a time, because that rounding decides the borderline cases.
fn has_tiny_fraction(score: f64) -> bool {
    let scaled = (0..6).fold(score.abs().fract(), |fraction, _| fraction * 10.0);
    scaled > 0.0 && scaled < 1.0
}
