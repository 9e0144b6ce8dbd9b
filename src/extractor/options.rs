//! Options: one declaration gives the typed struct, the parser, the metric suffix and the docs.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// The value of an option.
///
/// ```
/// assert_eq!(vmaf::feature::Value::Number(0.000_01).to_string(), "1e-05");
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `true` or `false`.
    Flag(bool),
    /// An integer or a real number.
    Number(f64),
    /// A path, or one of a few words.
    Text(String),
}

impl fmt::Display for Value {
    /// Numbers are written as C's `%g` writes them, because they become part of metric names.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let trimmed = |digits: &str| match digits.contains('.') {
            true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => digits.to_owned(),
        };
        match self {
            Self::Flag(flag) => flag.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => {
                let scientific = format!("{number:.5e}");
                let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
                match exponent.parse::<i32>().map_err(|_| fmt::Error)? {
                    exponent @ -4..6 => {
                        f.pad(&trimmed(&format!("{number:.*}", (5 - exponent) as usize)))
                    }
                    exponent => f.pad(&format!("{}e{exponent:+03}", trimmed(digits))),
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Flag,
    Integer,
    Real,
    Path,
    Choice(&'static [&'static str]),
}

/// How a value other than the default shows in the extractor's metrics.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    /// It changes scores, and adds this word to their names.
    Suffix(&'static str),
    /// It changes scores, and libvmaf leaves their names alone.
    Unmarked,
    /// It changes only which metrics or files are written.
    Output,
}

/// The description of an option.
///
/// ```
/// let psnr = vmaf::Feature::named("psnr")?.extractor();
/// assert_eq!(psnr.options()[0].name(), "enable_chroma");
/// assert_eq!(psnr.options()[0].accepts(), "true or false");
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Debug)]
pub struct OptionInfo {
    pub(crate) name: &'static str,
    pub(crate) help: &'static str,
    pub(crate) kind: Kind,
    pub(crate) range: RangeInclusive<f64>,
    pub(crate) default: fn() -> Value,
    pub(crate) effect: Effect,
    /// An option that takes this one's place, unless it has its default.
    pub(crate) overridden_by: Option<&'static str>,
}

impl OptionInfo {
    /// The option's key.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does.
    pub fn help(&self) -> &'static str {
        self.help.trim()
    }

    /// Its value where none is given.
    pub fn default(&self) -> Value {
        (self.default)()
    }

    /// The word that a value other than the default adds to metric names, if any.
    pub fn suffix(&self) -> Option<&'static str> {
        match self.effect {
            Effect::Suffix(word) => Some(word),
            Effect::Unmarked | Effect::Output => None,
        }
    }

    /// The values that it takes, in words.
    pub fn accepts(&self) -> String {
        let (low, high) = (Value::Number(*self.range.start()), *self.range.end());
        let range = match high {
            f64::MAX => format!("from {low} up"),
            _ => format!("from {low} to {}", Value::Number(high)),
        };
        match self.kind {
            Kind::Flag => "true or false".to_owned(),
            Kind::Integer => format!("an integer {range}"),
            Kind::Real => format!("a number {range}"),
            Kind::Path => "a path".to_owned(),
            Kind::Choice(words) => format!("one of {}", words.join(", ")),
        }
    }

    pub(crate) fn parse(&self, text: &str) -> Option<Value> {
        self.admit(match self.kind {
            Kind::Flag => Value::Flag(text.parse().ok()?),
            Kind::Integer | Kind::Real => Value::Number(text.trim().parse().ok()?),
            Kind::Path | Kind::Choice(_) => Value::Text(text.to_owned()),
        })
    }

    /// The value as it is used, if it is allowed.
    pub(crate) fn admit(&self, value: Value) -> Option<Value> {
        if value == self.default() {
            return Some(value);
        }
        let number = match (self.kind, &value) {
            // libvmaf keeps six digits of a `float`, so equal names mean equal scores.
            (Kind::Real, &Value::Number(number)) => {
                Value::Number(f64::from(number as f32)).to_string().parse().ok()?
            }
            (Kind::Integer, &Value::Number(number)) if number.fract() == 0.0 => number,
            (Kind::Choice(words), Value::Text(word)) if words.contains(&word.as_str()) => {
                return Some(value);
            }
            (Kind::Flag | Kind::Path, _) => return Some(value),
            _ => return None,
        };
        self.range.contains(&number).then_some(Value::Number(number))
    }
}

/// The type of a field in an options struct.
pub(crate) trait Field: Sized {
    const KIND: Kind;

    fn into_value(self) -> Value;
    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! field {
    ($type:ty, $kind:ident, $variant:ident, $into:expr, $from:expr) => {
        impl Field for $type {
            const KIND: Kind = Kind::$kind;

            fn into_value(self) -> Value {
                Value::$variant($into(self))
            }

            fn from_value(value: &Value) -> Option<Self> {
                if let Value::$variant(inner) = value { Some($from(inner)) } else { None }
            }
        }
    };
}

field!(bool, Flag, Flag, bool::from, bool::clone);
field!(f64, Real, Number, f64::from, f64::clone);
field!(u32, Integer, Number, f64::from, |number: &f64| *number as u32);
field!(
    Option<u32>,
    Integer,
    Number,
    |number: Self| number.map_or(-1.0, f64::from),
    |number: &f64| (*number >= 0.0).then_some(*number as u32)
);
field!(
    Option<PathBuf>,
    Path,
    Text,
    |path: Self| path.unwrap_or_default().to_string_lossy().into_owned(),
    |text: &String| (!text.is_empty()).then(|| text.into())
);

/// An extractor's options, as [`options!`] declares them.
pub(crate) trait Options: Clone + Default + fmt::Debug + Send + Sync + 'static {
    const EXTRACTOR: &'static str;
    const HELP: &'static [&'static str];
    const INFO: &'static [OptionInfo];

    /// `values` has one for each of [`Self::INFO`].
    fn from_values(values: &[Value]) -> Self;
    fn into_values(self) -> Vec<Value>;
}

/// Declares an extractor's options. The first line of the struct's docs sums up the extractor.
///
/// A field is `name: type = default, min..=max => Effect;`, and only numbers have a range.
macro_rules! options {
    (
        $(#[doc = $summary:literal])+
        pub struct $type:ident($extractor:literal) {
            $(
                $(#[doc = $help:literal])+
                $name:ident: $field:ty = $default:expr $(, $range:expr)?
                    => $effect:expr $(, overridden by $other:ident)?;
            )*
        }
    ) => {
        $(#[doc = $summary])+
        ///
        /// ```
        #[doc = concat!("let options = vmaf::feature::", stringify!($type), "::default();")]
        /// let scorer = vmaf::Scorer::builder().feature(options).build()?;
        /// # Ok::<(), vmaf::Error>(())
        /// ```
        #[derive(Clone, Debug, PartialEq)]
        pub struct $type {
            $(
                $(#[doc = $help])+
                ///
                #[doc = concat!("Default: `", stringify!($default), "`.")]
                $(#[doc = concat!("Range: `", stringify!($range), "`.")])?
                pub $name: $field,
            )*
        }

        #[allow(unused, clippy::derivable_impls, reason = "an extractor may have no options")]
        const _: () = {
            use $crate::extractor::{Effect::*, Field, OptionInfo, Options, Value};

            impl Default for $type {
                fn default() -> Self {
                    Self { $($name: $default),* }
                }
            }

            impl Options for $type {
                const EXTRACTOR: &'static str = $extractor;
                const HELP: &'static [&'static str] = &[$($summary),+];
                const INFO: &'static [OptionInfo] = &[$(OptionInfo {
                    name: stringify!($name),
                    help: concat!($($help),+),
                    kind: <$field>::KIND,
                    range: {
                        let range = 0.0..=0.0;
                        $(let range = *$range.start() as f64..=*$range.end() as f64;)?
                        range
                    },
                    default: || <$field>::into_value($default),
                    effect: $effect,
                    overridden_by: [$(Some(stringify!($other)),)? None][0],
                }),*];

                fn from_values(values: &[Value]) -> Self {
                    let mut values = values.iter();
                    Self { $($name: values.next().and_then(Field::from_value).unwrap_or($default)),* }
                }

                fn into_values(self) -> Vec<Value> {
                    vec![$(self.$name.into_value()),*]
                }
            }
        };
    };
}

/// Declares an enum for an option that takes one of a few words.
macro_rules! choice {
    (
        $(#[$meta:meta])+
        pub enum $type:ident { $($(#[$variant_meta:meta])+ $variant:ident = $word:literal,)+ }
    ) => {
        $(#[$meta])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $type { $($(#[$variant_meta])+ $variant,)+ }

        const _: () = {
            use $crate::extractor::{Field, Kind, Value};

            impl Field for $type {
                const KIND: Kind = Kind::Choice(&[$($word),+]);

                fn into_value(self) -> Value {
                    Value::Text(match self { $(Self::$variant => $word,)+ }.to_owned())
                }

                fn from_value(value: &Value) -> Option<Self> {
                    [$(Self::$variant),+].into_iter().find(|word| word.into_value() == *value)
                }
            }
        };
    };
}

pub(crate) use {choice, options};

#[cfg(test)]
mod tests {
    use super::Value;

    #[test]
    fn numbers_print_as_in_c() {
        let cases = [
            (0.0, "0"),
            (1.0, "1"),
            (1080.0, "1080"),
            (0.19, "0.19"),
            (1.234_567_89, "1.23457"),
            (0.0001, "0.0001"),
            (0.000_012_5, "1.25e-05"),
            (999_999.9, "1e+06"),
            (-2.5, "-2.5"),
        ];
        for (number, text) in cases {
            assert_eq!(Value::Number(number).to_string(), text);
        }
    }
}
