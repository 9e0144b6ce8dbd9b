//! Reads and validates libvmaf's JSON model format.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use super::ModelInput;
use super::regression::{ChromaCorrection, Preparation, Regression, RegressionBuilder, Scale};
use super::svm::Svm;
use super::target::Target;
use super::transform::{Mapping, Transform};

const MAX_INPUTS: usize = 64;
/// Members are numbered with four digits.
const MAX_MEMBERS: usize = 10_000;

/// What a model file holds.
pub struct Contents {
    pub inputs: Vec<ModelInput>,
    pub regression: Regression,
    /// The keys of `model_dict` that mean nothing here.
    pub unknown_keys: BTreeSet<String>,
}

/// Reads a plain model, or a collection: an object with a model under each of "0", "1" and on.
pub fn parse(json: &[u8]) -> Result<Contents, String> {
    let root = parse_text(json)?;
    let is_plain = root.get("model_dict").is_some();
    let members = if is_plain { vec![&root] } else { collection_members(&root)? };
    let mut builder = RegressionBuilder::default();
    let (mut shared_inputs, mut unknown_keys) = (None, BTreeSet::new());
    for (number, member) in members.into_iter().enumerate() {
        let inputs = add_member(&mut builder, member)
            .map_err(|cause| if is_plain { cause } else { format!("member {number}: {cause}") })?;
        if *shared_inputs.get_or_insert_with(|| inputs.clone()) != inputs {
            return Err(format!("member {number} reads other features than member 0"));
        }
        let keys = member["model_dict"].as_object().into_iter().flat_map(|dict| dict.keys());
        unknown_keys.extend(keys.filter(|key| !KEYS.contains(&key.as_str())).cloned());
    }
    let inputs = shared_inputs.ok_or("it has no \"model_dict\"")?;
    Ok(Contents { inputs, regression: builder.build(), unknown_keys })
}

/// `serde_json` refuses nesting deeper than 128 levels.
fn parse_text(json: &[u8]) -> Result<Value, String> {
    let text = str::from_utf8(json).map_err(|error| format!("it is not UTF-8 text ({error})"))?;
    match text.trim_start_matches('\u{feff}') {
        "" => Err("it is empty".into()),
        text => serde_json::from_str(text).map_err(|error| format!("bad JSON: {error}")),
    }
}

fn collection_members(root: &Value) -> Result<Vec<&Value>, String> {
    let members: Vec<_> = (0..).map_while(|number: usize| root.get(number.to_string())).collect();
    let keys = root.as_object().into_iter().flat_map(|object| object.keys());
    if keys.filter(|key| key.parse::<usize>().is_ok()).count() > members.len() {
        return Err(format!("member {} of the collection is missing", members.len()));
    }
    if members.len() > MAX_MEMBERS {
        return Err(format!("it has {} members, and the limit is {MAX_MEMBERS}", members.len()));
    }
    Ok(members)
}

fn add_member(builder: &mut RegressionBuilder, member: &Value) -> Result<Vec<ModelInput>, String> {
    let ModelFile { model_dict: dict } =
        serde_path_to_error::deserialize(member).map_err(|error| error.to_string())?;
    let inputs = dict.inputs()?;
    let mut scales = dict.scales()?;
    let score_scale = scales.remove(0);
    let preparation = Preparation { scales, correction: dict.chroma_correction()? };
    let svm = Svm::parse(&dict.model, inputs.len())
        .map_err(|cause| format!("model_dict.model: {cause}"))?;
    let mapping = Mapping::new(dict.score_transform, dict.score_clip)?;
    builder.push(preparation, svm, score_scale, mapping);
    Ok(inputs)
}

#[derive(Deserialize)]
struct ModelFile {
    model_dict: ModelDict,
}

/// The fields of [`ModelDict`], and then `feature_dict`, which only Netflix's training tools read.
/// `#[serde(flatten)]` could gather the other keys, but errors would lose their paths.
const KEYS: [&str; 12] = [
    "conversion_target",
    "model_type",
    "feature_names",
    "feature_opts_dicts",
    "norm_type",
    "slopes",
    "intercepts",
    "chroma_correction_parameter",
    "model",
    "score_transform",
    "score_clip",
    "feature_dict",
];

#[derive(Deserialize)]
struct ModelDict {
    conversion_target: Option<Target>,
    /// Only checked: all three types predict alike.
    #[serde(rename = "model_type")]
    _model_type: Option<ModelType>,
    feature_names: Vec<String>,
    #[serde(default)]
    feature_opts_dicts: Vec<BTreeMap<String, Value>>,
    norm_type: NormType,
    #[serde(default)]
    slopes: Vec<f64>,
    #[serde(default)]
    intercepts: Vec<f64>,
    chroma_correction_parameter: Option<f64>,
    model: String,
    score_transform: Option<Transform>,
    score_clip: Option<[f64; 2]>,
}

#[derive(Deserialize)]
enum ModelType {
    #[serde(rename = "LIBSVMNUSVR")]
    Plain,
    #[serde(rename = "BOOTSTRAP_LIBSVMNUSVR")]
    Bootstrap,
    #[serde(rename = "RESIDUEBOOTSTRAP_LIBSVMNUSVR")]
    ResidueBootstrap,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum NormType {
    None,
    LinearRescale,
}

impl ModelDict {
    fn inputs(&self) -> Result<Vec<ModelInput>, String> {
        let count = self.feature_names.len();
        if !(1..=MAX_INPUTS).contains(&count) {
            return Err(format!("it names {count} features, and may have 1 to {MAX_INPUTS}"));
        }
        if self.feature_opts_dicts.len() > count {
            return Err("feature_opts_dicts is longer than feature_names".into());
        }
        let target = self.conversion_target.as_ref().map(Target::checked).transpose();
        let target = target.map_err(|cause| format!("model_dict.conversion_target: {cause}"))?;
        let input = |(position, metric): (usize, &String)| {
            let options = (self.feature_opts_dicts.get(position).into_iter().flatten())
                .map(|(key, value)| Ok((key.clone(), option_text(key, value)?)))
                .collect::<Result<_, String>>()?;
            Ok(ModelInput { metric: metric.clone(), options, target })
        };
        self.feature_names.iter().enumerate().map(input).collect()
    }

    /// The score's scale, and then each input's.
    fn scales(&self) -> Result<Vec<Scale>, String> {
        let count = self.feature_names.len() + 1;
        if self.norm_type == NormType::None {
            return Ok(vec![Scale::IDENTITY; count]);
        }
        if self.slopes.len() != count || self.intercepts.len() != count {
            return Err(format!(
                "slopes and intercepts need {count} values: the score's, then each feature's"
            ));
        }
        if self.slopes[0] == 0.0 {
            return Err("the score's slope is 0".into());
        }
        let pairs = self.slopes.iter().zip(&self.intercepts);
        Ok(pairs.map(|(&slope, &intercept)| Scale { slope, intercept }).collect())
    }

    fn chroma_correction(&self) -> Result<Option<ChromaCorrection>, String> {
        let Some(strength) = self.chroma_correction_parameter else { return Ok(None) };
        let position = |part: &str| {
            let mut matching = (0..).zip(&self.feature_names).filter(|(_, n)| n.contains(part));
            match (matching.next(), matching.next()) {
                (Some((position, _)), None) => Ok(position),
                _ => Err(format!("chroma correction needs exactly one {part} feature")),
            }
        };
        let (luma, chroma) = (position("adm3")?, position("speed_chroma")?);
        Ok(Some(ChromaCorrection { strength, luma, chroma }))
    }
}

fn option_text(key: &str, value: &Value) -> Result<String, String> {
    if let Some(number) = value.as_f64() {
        // libvmaf keeps six digits of the nearest `f32`, and scores with what is left.
        let rounded = format!("{:.5e}", number as f32);
        return Ok(rounded.parse().unwrap_or(number).to_string());
    }
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Bool(flag) => Ok(flag.to_string()),
        _ => Err(format!("the option {key:?} is not a number, a string or a boolean")),
    }
}
