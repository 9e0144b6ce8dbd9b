//! The small languages inside the arguments: models, features, ranges and numbers.

use std::str::FromStr;

use vmaf::Feature;

/// The argument of `--model`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelSpec {
    /// A built-in version, or a path.
    pub source: String,
    pub origin: Origin,
    pub name: Option<String>,
    pub disable_clip: bool,
    pub enable_transform: bool,
    /// An extractor, one of its options, and the value.
    pub overloads: Vec<[String; 3]>,
}

/// Which of the two a model's source is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    Unstated,
    Version,
    Path,
}

const MODEL_FLAGS: [&str; 2] = ["disable_clip", "enable_transform"];

impl FromStr for ModelSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut spec = Self::default();
        for (position, field) in fields(text).iter().enumerate() {
            match key_of(field) {
                Some(key) => spec.set(key, &field[key.len() + 1..])?,
                None if MODEL_FLAGS.contains(&field.as_str()) => spec.set(field, "true")?,
                None if position == 0 => spec.source = field.clone(),
                None => return Err(format!("{field:?} is not KEY=VALUE")),
            }
        }
        if spec.source.is_empty() {
            return Err("a model needs version=NAME or path=FILE".into());
        }
        Ok(spec)
    }
}

impl ModelSpec {
    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let flag = || value.parse().map_err(|_| format!("{key} is true or false, not {value:?}"));
        match (key, key.split_once('.')) {
            ("version", _) => (self.origin, self.source) = (Origin::Version, value.into()),
            // As in libvmaf, a version wins over a path.
            ("path", _) if self.origin == Origin::Version => {}
            ("path", _) => (self.origin, self.source) = (Origin::Path, value.into()),
            ("name", _) if value.is_empty() => return Err("the name is empty".into()),
            ("name", _) => self.name = Some(value.into()),
            ("disable_clip", _) => self.disable_clip = flag()?,
            ("enable_transform", _) => self.enable_transform = flag()?,
            (_, Some((extractor, option))) => {
                self.overloads.push([extractor, option, value].map(String::from));
            }
            _ => {
                return Err(format!(
                    "{key:?} is not one of version, path, name, disable_clip, enable_transform \
                     and FEATURE.OPTION"
                ));
            }
        }
        Ok(())
    }
}

/// The argument of `--feature`.
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureSpec {
    pub name: String,
    pub options: Vec<(String, String)>,
}

impl FromStr for FeatureSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, options) = text.split_once('=').unwrap_or((text, ""));
        let option = |field: String| match field.split_once('=') {
            Some((key, value)) => Ok((key.to_owned(), value.to_owned())),
            None => Err(format!("{field:?} is not OPTION=VALUE")),
        };
        let options = fields(options).into_iter().map(option).collect::<Result<_, _>>()?;
        Ok(Self { name: name.to_owned(), options })
    }
}

impl FeatureSpec {
    pub fn feature(&self) -> vmaf::Result<Feature> {
        let named = Feature::named(&self.name)?;
        self.options.iter().try_fold(named, |feature, (key, value)| feature.with(key, value))
    }
}

/// Splits at colons. In a path, a colon that no key follows is part of the path, as a drive
/// letter's is. Anywhere, `\:` is a colon.
fn fields(text: &str) -> Vec<String> {
    let mut fields: Vec<String> = Vec::new();
    for piece in text.split(':') {
        let starts_field = key_of(piece).is_some() || MODEL_FLAGS.contains(&piece);
        match fields.last_mut() {
            Some(field) if field.ends_with('\\') => {
                field.pop();
                field.extend([":", piece]);
            }
            Some(field) if !starts_field && !piece.is_empty() && is_path(field) => {
                field.extend([":", piece]);
            }
            _ if piece.is_empty() => {}
            _ => fields.push(piece.to_owned()),
        }
    }
    fields
}

fn is_path(field: &str) -> bool {
    key_of(field).map_or(!MODEL_FLAGS.contains(&field), |key| key.ends_with("path"))
}

fn key_of(field: &str) -> Option<&str> {
    let is_key = |key: &&str| key.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    field.split_once('=').map(|(key, _)| key).filter(is_key)
}

/// The argument of `--frame_range`. Its end is not included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameRange {
    pub start: u32,
    pub end: u32,
}

impl FrameRange {
    pub const ALL: Self = Self { start: 0, end: u32::MAX };
}

impl FromStr for FrameRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (start, end) = text.split_once(':').ok_or("expected START:END, START: or :END")?;
        let bound = |text: &str, open| match text {
            "" => Ok(open),
            _ => text.parse().map_err(|_| format!("{text:?} is not a frame's index")),
        };
        let (start, end) = (bound(start, Self::ALL.start)?, bound(end, Self::ALL.end)?);
        if start < end { Ok(Self { start, end }) } else { Err("END must be above START".into()) }
    }
}

/// A whole number as C writes it, which is how libvmaf's command reads one: 48, 0x30 or 060.
pub fn count(text: &str) -> Result<u32, String> {
    let (digits, radix) = match text.trim().as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text.trim()[2..], 16),
        [b'0', ..] => (text.trim(), 8),
        _ => (text.trim(), 10),
    };
    u32::from_str_radix(digits, radix)
        .map_err(|_| format!("expected a whole number from 0 to {}", u32::MAX))
}

/// As [`count`], and negative numbers wrap around, so that -1 has every bit set.
pub fn mask(text: &str) -> Result<u32, String> {
    text.strip_prefix('-').map_or_else(|| count(text), |size| count(size).map(u32::wrapping_neg))
}

pub fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_model_takes_every_key() {
        let text = "version=v:name=a\\:b:disable_clip:enable_transform=true:vif.gain=1.5";
        let expected = ModelSpec {
            source: "v".into(),
            origin: Origin::Version,
            name: Some("a:b".into()),
            disable_clip: true,
            enable_transform: true,
            overloads: vec![["vif", "gain", "1.5"].map(String::from)],
        };
        assert_eq!(text.parse(), Ok(expected));
    }

    #[test]
    fn paths_keep_their_colons_and_equals_signs() {
        for path in [r"C:\my models\é=1.json", "D:/q=2/m.json", "/runs/12:30/m.json"] {
            for text in [format!("path={path}:name=x"), format!("{path}:disable_clip")] {
                assert_eq!(text.parse::<ModelSpec>().unwrap().source, path);
            }
            let feature: FeatureSpec =
                format!("cambi=heatmaps_path={path}:topk=1").parse().unwrap();
            assert_eq!((feature.options[0].1.as_str(), feature.options.len()), (path, 2));
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [
            ("version=v:colour=red", "\"colour\""),
            ("version=v:clip", "\"clip\""),
            ("version=v:disable_clip=yes", "\"yes\""),
            ("name=x", "version=NAME"),
        ] {
            assert!(text.parse::<ModelSpec>().unwrap_err().contains(cause), "{text}");
        }
        assert!("psnr=enable_mse".parse::<FeatureSpec>().unwrap_err().contains("enable_mse"));
    }

    #[test]
    fn numbers_and_ranges() {
        assert_eq!(["48", "0x30", "060", "0", "-1"].map(mask), [48, 48, 48, 0, !0].map(Ok));
        assert!(["-1", "4294967296", "", "1e3"].map(count).iter().all(Result::is_err));
        assert_eq!("0100:".parse(), Ok(FrameRange { start: 100, end: u32::MAX }));
        assert!(["5", "5:5", "a:b"].map(FrameRange::from_str).iter().all(Result::is_err));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn escaped_text_comes_back_unchanged(path in r"[a-z:=. é\\/]{0,12}x", name in "[a-z:=]{1,8}") {
            let [escaped_path, escaped_name] = [&path, &name].map(|text| text.replace(':', r"\:"));
            let spec: ModelSpec = format!("path={escaped_path}:name={escaped_name}").parse().unwrap();
            prop_assert_eq!((spec.source, spec.name), (path, Some(name)));
        }

        #[test]
        fn any_text_gives_a_source_or_an_error(text in r"(path|version|name|[:=.\\é0x-]){0,12}") {
            prop_assert!(text.parse::<ModelSpec>().ok().is_none_or(|spec| !spec.source.is_empty()));
            prop_assert!(text.parse::<FrameRange>().ok().is_none_or(|r| r.start < r.end));
            prop_assert!(text.parse::<FeatureSpec>().ok().is_none_or(|f| text.starts_with(&f.name)));
        }
    }
}
