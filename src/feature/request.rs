//! A request for an extractor with certain options.

use super::{ExtractorInfo, OptionInfo, Value, extractors};
use crate::error::contain;
use crate::extractor::{Effect, Kind};
use crate::fingerprint::Fingerprint;
use crate::{ConversionTarget, Error, Map, PictureRef, Result};

/// An extractor with its options.
///
/// ```
/// use vmaf::Feature;
///
/// let motion = Feature::named("motion")?.with("motion_max_val", "18")?;
/// assert!(motion.with("motion_max_val", "-1").is_err());
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    extractor: &'static ExtractorInfo,
    /// One for each of the extractor's options.
    values: Vec<Value>,
    /// What it measures in place of the pictures as they are given.
    target: Option<ConversionTarget>,
}

impl Feature {
    /// The extractor of this name, with its default options.
    pub fn named(name: &str) -> Result<Self> {
        let found = extractors().iter().find(|e| e.name() == name || e.alias() == Some(name));
        found.map(Self::with_defaults).ok_or_else(|| Error::UnknownExtractor(name.to_owned()))
    }

    pub(crate) fn with_defaults(extractor: &'static ExtractorInfo) -> Self {
        let values = extractor.options().iter().map(OptionInfo::default).collect();
        Self { extractor, values, target: None }
    }

    /// From a typed struct. [`Self::checked`] has yet to see the values.
    pub(super) fn from_values(name: &str, values: Vec<Value>) -> Self {
        Self { values, ..Self::named(name).expect("each options struct is in the list") }
    }

    /// Sets an option from its text.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let options = self.extractor.options();
        let index = options.iter().position(|option| option.name == key).ok_or_else(|| {
            Error::UnknownOption { extractor: self.extractor.name(), option: key.to_owned() }
        })?;
        let option = &options[index];
        // The option that overrides this one may come later, so `checked` has the last word.
        let unjudged = || option.overridden_by.map(|_| Value::Text(value.to_owned()));
        let parsed = option.parse(value).or_else(unjudged);
        self.values[index] = parsed.ok_or_else(|| self.invalid(option, value))?;
        Ok(())
    }

    /// As [`Self::set`], for chaining.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self> {
        self.set(key, value).map(|()| self)
    }

    /// The extractor's description.
    pub fn extractor(&self) -> &'static ExtractorInfo {
        self.extractor
    }

    /// Where it finds loss in one pair of pictures, if it [has a map](ExtractorInfo::has_map).
    ///
    /// This runs the metric's scalar definition on the calling thread, so it suits chosen frames.
    /// The pictures must already be in the format of any [conversion target](Self::conversion_target).
    pub fn map(&self, reference: PictureRef, distorted: PictureRef) -> Result<Map> {
        let name = self.extractor.name();
        let draw = self.extractor.draw;
        let draw = draw.ok_or_else(|| Error::InvalidArgument(format!("{name} has no map")))?;
        if let Some(target) = self.target {
            let (expected, found) = (target.format(reference.format())?, reference.format());
            if found != expected {
                return Err(Error::InvalidArgument(format!(
                    "this {name} measures {expected}, {}",
                    expected.colour()
                )));
            }
        }
        contain(|| draw(self.checked()?.values(), [reference, distorted]))
    }

    /// Measures the pictures as a model's conversion leaves them, or with `None` as they are given.
    #[must_use]
    pub fn with_conversion_target(self, target: Option<ConversionTarget>) -> Self {
        Self { target, ..self }
    }

    /// What the pictures are converted to before it measures them.
    pub fn conversion_target(&self) -> Option<ConversionTarget> {
        self.target
    }

    /// The request without ADM's second viewing distance, and a request for that distance if any.
    pub(crate) fn by_distance(mut self) -> Result<(Self, Option<Self>)> {
        const EXTRA: &str = "adm_norm_view_dist_extra";
        let given = self.changed_options().into_iter().find(|(option, _)| option.name == EXTRA);
        let Some((_, &Value::Number(distance))) = given else { return Ok((self, None)) };
        self.set(EXTRA, "0")?;
        let second = self.clone().with("debug", "false")?;
        Ok((self, Some(second.with("adm_norm_view_dist", &distance.to_string())?)))
    }

    /// Whether scoring with it writes files, such as heat maps.
    pub fn writes_files(&self) -> bool {
        self.changed_options().iter().any(|(option, _)| matches!(option.kind, Kind::Path))
    }

    /// A hash of the extractor and of its options but for paths. It is the same on every machine
    /// and in every build.
    pub fn fingerprint(&self) -> u64 {
        let feature = self.checked().unwrap_or_else(|_| self.clone());
        let add = |hash: Fingerprint, (option, value): (&OptionInfo, &Value)| match option.kind {
            Kind::Path => hash,
            _ => hash.text(option.name).text(&value.to_string()),
        };
        let named = Fingerprint::EMPTY.text(self.extractor.name());
        let named = self.target.iter().fold(named, |hash, target| hash.text(&target.to_string()));
        feature.changed_options().into_iter().fold(named, add).0
    }

    /// Those that differ from their defaults, by name.
    fn changed_options(&self) -> Vec<(&'static OptionInfo, &Value)> {
        let mut changed: Vec<_> = self.options().filter(|(o, v)| **v != o.default()).collect();
        changed.sort_by_key(|(option, _)| option.name);
        changed
    }

    pub(crate) fn values(&self) -> &[Value] {
        &self.values
    }

    fn options(&self) -> impl Iterator<Item = (&'static OptionInfo, &Value)> {
        self.extractor.options().iter().zip(&self.values)
    }

    fn invalid(&self, option: &OptionInfo, found: impl ToString) -> Error {
        Error::InvalidOption {
            extractor: self.extractor.name(),
            option: option.name,
            expected: option.accepts(),
            found: found.to_string(),
        }
    }

    fn overrides(&self, option: &OptionInfo) -> bool {
        let mut changed = self.options().filter(|(other, value)| **value != other.default());
        changed.any(|(other, _)| option.overridden_by == Some(other.name))
    }

    /// The request with its values checked and rounded. As in libvmaf, one that is overridden may
    /// be anything, and still shows in the metrics' names.
    pub(crate) fn checked(&self) -> Result<Self> {
        let values = self.options().map(|(option, value)| {
            let unused = || self.overrides(option).then(|| value.clone());
            option.admit(value.clone()).or_else(unused).ok_or_else(|| self.invalid(option, value))
        });
        Ok(Self { values: values.collect::<Result<_>>()?, ..*self })
    }

    /// What libvmaf adds to the name of each metric.
    pub(crate) fn suffix(&self) -> String {
        let part = |(option, value): (&OptionInfo, &Value)| match value {
            Value::Flag(_) => option.suffix().map(|word| format!("_{word}")),
            _ => option.suffix().map(|word| format!("_{word}_{value}")),
        };
        self.changed_options().into_iter().filter_map(part).collect()
    }

    /// The suffix of a request that follows `earlier` ones. Where libvmaf would give one name to
    /// different scores, the later request spells out the options and the pictures in which it differs.
    pub(crate) fn suffix_after(&self, earlier: &[Self]) -> String {
        let mut suffix = self.suffix();
        let rival = earlier.iter().find(|f| f.extractor == self.extractor && f.suffix() == suffix);
        for ((option, ours), theirs) in self.options().zip(rival.map_or(&[][..], Self::values)) {
            if option.effect == Effect::Unmarked && ours != theirs {
                suffix += &format!("_{}_{ours}", option.name);
            }
        }
        if rival.is_some_and(|rival| rival.target != self.target) {
            suffix += &self.target.map_or("_unconverted".into(), |target| format!("_{target}"));
        }
        suffix
    }
}
