//! Models and features as text, in the syntax of libvmaf's command.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::error::{ComparisonError, Result};
use crate::{Feature, Model};

/// A model for a [`Comparison`](crate::Comparison): a [`Model`], or text that names one.
///
/// The text is `version=NAME` or `path=FILE`, where the key may be left out, and then any of
/// `:name=LABEL`, `:enable_transform`, `:disable_clip` and `:FEATURE.OPTION=VALUE`.
///
/// ```
/// let phone: vmaf::ModelSpec = "vmaf_v0.6.1:name=phone:enable_transform".parse().unwrap();
/// assert!("vmaf_v0.6.1:colour=red".parse::<vmaf::ModelSpec>().is_err());
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelSpec {
    /// A built-in version, or a path.
    pub(super) source: PathBuf,
    origin: Origin,
    pub(super) name: Option<String>,
    disable_clip: bool,
    enable_transform: bool,
    /// An extractor, one of its options, and the value.
    overloads: Vec<[String; 3]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
enum Origin {
    #[default]
    Unstated,
    Version,
    Path,
    Loaded(Model),
}

const MODEL_FLAGS: [&str; 2] = ["disable_clip", "enable_transform"];

impl From<Model> for ModelSpec {
    fn from(model: Model) -> Self {
        let (source, name) = (model.name().into(), Some(model.name().to_owned()));
        Self { source, name, origin: Origin::Loaded(model), ..Self::default() }
    }
}

impl FromStr for ModelSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut spec = Self::default();
        for (position, field) in fields(text).iter().enumerate() {
            match key_of(field) {
                Some(key) => spec.set(key, &field[key.len() + 1..])?,
                None if MODEL_FLAGS.contains(&field.as_str()) => spec.set(field, "true")?,
                None if position == 0 => spec.source = field.into(),
                None => return Err(format!("{field:?} is not KEY=VALUE")),
            }
        }
        if spec.source.as_os_str().is_empty() {
            return Err("a model needs version=NAME or path=FILE".into());
        }
        Ok(spec)
    }
}

impl ModelSpec {
    /// Parses text in which the path need not be UTF-8.
    pub fn from_os_str(text: &OsStr) -> Result<Self, String> {
        let spec: Self = text.to_string_lossy().parse()?;
        #[cfg(unix)]
        if text.to_str().is_none() {
            use std::os::unix::ffi::OsStringExt;
            // The syntax is all ASCII, so it reads the same with a character for each byte.
            let bytewise: String =
                text.as_encoded_bytes().iter().copied().map(char::from).collect();
            let path = bytewise.parse::<Self>()?.source;
            let path = path.to_string_lossy().chars().map(|byte| byte as u8).collect();
            return Ok(Self { source: std::ffi::OsString::from_vec(path).into(), ..spec });
        }
        Ok(spec)
    }

    /// The file that it is read from, unless it is built in or loaded.
    pub fn path(&self) -> Option<&Path> {
        let source = &*self.source;
        let is_path = match self.origin {
            Origin::Unstated if Model::builtin_names().any(|name| source == name) => false,
            Origin::Unstated => {
                source.extension().is_some_and(|end| end == "json") || source.exists()
            }
            ref stated => *stated == Origin::Path,
        };
        is_path.then_some(source)
    }

    pub(super) fn load(&self) -> Result<Model> {
        let failure =
            || ComparisonError::of(format!("cannot use the model {}", self.source.display()));
        let loaded = match (&self.origin, self.path()) {
            (Origin::Loaded(model), _) => Ok(model.clone()),
            (_, Some(path)) => Model::from_path(path),
            (_, None) => Model::builtin(&self.source.to_string_lossy()),
        };
        let mut model = loaded.map_err(|error| ComparisonError::Refused(error.to_string()))?;
        if !matches!(self.origin, Origin::Loaded(_)) {
            model = model.with_clip(!self.disable_clip).with_transform(self.enable_transform);
        }
        for [extractor, key, value] in &self.overloads {
            model.overload(extractor, key, value).map_err(failure())?;
        }
        model.features().map_err(failure()).map(|_| model)
    }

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

/// An extractor with its options, as text: `NAME` or `NAME=OPTION=VALUE:OPTION=VALUE`.
///
/// ```
/// let spec: vmaf::FeatureSpec = "psnr=enable_mse=true".parse().unwrap();
/// assert_eq!(spec.feature()?.extractor().name(), "psnr");
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureSpec {
    name: String,
    options: Vec<(String, String)>,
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
    /// Checks the name and the options.
    pub fn feature(&self) -> crate::Result<Feature> {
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
                assert_eq!(text.parse::<ModelSpec>().unwrap().source, Path::new(path));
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

    #[cfg(unix)]
    #[test]
    fn a_path_need_not_be_text() {
        use std::os::unix::ffi::OsStrExt;
        let spec =
            ModelSpec::from_os_str(OsStr::from_bytes(b"path=caf\xe9.json:name=\xc3\xa9")).unwrap();
        assert_eq!(spec.source.as_os_str().as_bytes(), b"caf\xe9.json");
        assert_eq!(spec.name.unwrap(), "é");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn escaped_text_comes_back_unchanged(path in r"[a-z:=. é\\/]{0,12}x", name in "[a-z:=]{1,8}") {
            let [escaped_path, escaped_name] = [&path, &name].map(|text| text.replace(':', r"\:"));
            let spec: ModelSpec = format!("path={escaped_path}:name={escaped_name}").parse().unwrap();
            prop_assert_eq!((spec.source, spec.name), (path.into(), Some(name)));
        }

        #[test]
        fn any_text_gives_a_source_or_an_error(text in r"(path|version|name|[:=.\\é0x-]){0,12}") {
            prop_assert!(text.parse::<ModelSpec>().ok().is_none_or(|spec| spec.source != Path::new("")));
            prop_assert!(text.parse::<FeatureSpec>().ok().is_none_or(|f| text.starts_with(&f.name)));
        }
    }
}
