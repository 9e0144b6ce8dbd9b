//! What to compute: the models and features that the command line asks for.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use vmaf::feature::ExtractorInfo;
use vmaf::{Feature, Model, Scorer, ScorerBuilder, Scores};

use crate::args::Args;
use crate::part::Row;
use crate::spec::{FeatureSpec, ModelSpec, Origin};

pub const DEFAULT_MODEL: &str = "vmaf_v0.6.1";

pub struct Job {
    /// Each model, after its title in the summary.
    models: Vec<(String, Model)>,
    /// The features that are wanted for their own sake.
    features: Vec<Feature>,
    pub subsample: u32,
    /// Whether a feature writes files of its own, so that only one scorer may run it.
    pub writes_files: bool,
    /// All that decides the scores, in words. Parts that merge must agree in it.
    pub settings: Vec<String>,
}

impl Job {
    pub fn new(args: &Args) -> Result<Self> {
        let (model_specs, feature_specs) = specs(args);
        let mut models = load_models(&model_specs)?;
        let mut features = Vec::new();
        if args.metrics.no_prediction {
            for (_, model) in models.drain(..) {
                features.extend(model.features()?);
            }
        }
        for spec in &feature_specs {
            features.push(spec.feature().context("bad --feature (see --list_features)")?);
        }

        let overloaded = model_specs.iter().flat_map(|m| &m.overloads).map(|[_, key, _]| key);
        let set = feature_specs.iter().flat_map(|f| &f.options).map(|(key, _)| key);
        let writes_files = overloaded.chain(set).any(|key| key.ends_with("_path"));
        let several = args.input.distorted.len() > 1;
        ensure!(!(writes_files && several), "heat maps can be written for one encode at a time");

        let subsample = args.frames.subsample.unwrap_or(1).max(1);
        let skips =
            [args.frames.frame_skip_ref, args.frames.frame_skip_dist].map(|n| n.unwrap_or(0));
        let mut settings: Vec<_> = model_specs.iter().map(describe_model).collect();
        settings.extend(feature_specs.iter().map(describe_feature));
        settings.extend(args.metrics.no_prediction.then(|| "--no_prediction".into()));
        settings.push(format!("--subsample {subsample}"));
        settings.push(format!("--frame_skip_ref {} --frame_skip_dist {}", skips[0], skips[1]));
        Ok(Self { models, features, subsample, writes_files, settings })
    }

    pub fn builder(&self) -> ScorerBuilder {
        let builder = Scorer::builder().subsample(self.subsample);
        let builder = self.models.iter().fold(builder, |b, (_, model)| b.model(model.clone()));
        self.features.iter().cloned().fold(builder, ScorerBuilder::feature)
    }

    /// The extractors that it runs, each once.
    pub fn extractors(&self) -> impl Iterator<Item = &'static ExtractorInfo> {
        let read = self.models.iter().flat_map(|(_, model)| model.features().unwrap_or_default());
        let features: Vec<_> = read.chain(self.features.clone()).collect();
        let all = vmaf::feature::extractors().iter();
        all.filter(move |&extractor| features.iter().any(|f| f.extractor() == extractor))
    }

    /// The metrics that the user asked for, as against those that the models needed.
    pub fn rows(&self, scores: &Scores) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for (title, model) in &self.models {
            let name = scores.model(model)?.name();
            rows.push(Row { title: title.clone(), metric: name.into(), is_model: true });
            if model.is_collection() {
                let statistics = ["bagging", "stddev", "ci_p95_lo", "ci_p95_hi"];
                rows.extend(statistics.map(|statistic| Row::plain(&format!("{name}_{statistic}"))));
            }
        }
        let wanted = || self.features.iter().flat_map(|feature| feature.extractor().metrics());
        let labels = scores.metrics().map(|series| series.label());
        let labels = labels.filter(|label| wanted().any(|m| label.starts_with(m.label())));
        rows.extend(labels.map(Row::plain));
        Ok(rows)
    }
}

/// Those of the presets, and then those of `--model` and `--feature`.
fn specs(args: &Args) -> (Vec<ModelSpec>, Vec<FeatureSpec>) {
    let metrics = &args.metrics;
    let presets =
        [metrics.aom_ctc.map(|ctc| ctc.preset()), metrics.nflx_ctc.map(|ctc| ctc.preset())];
    let presets = || presets.iter().flatten();
    let models = presets().flat_map(|preset| preset.models).flat_map(str::parse);
    let mut models: Vec<_> = models.chain(metrics.model.clone()).collect();
    if models.is_empty() && !metrics.no_prediction {
        let source = DEFAULT_MODEL.into();
        models.push(ModelSpec { source, origin: Origin::Version, ..ModelSpec::default() });
    }
    let features = presets().flat_map(|preset| &preset.features).flat_map(|text| text.parse());
    (models, features.chain(metrics.feature.clone()).collect())
}

fn load_models(specs: &[ModelSpec]) -> Result<Vec<(String, Model)>> {
    let mut models: Vec<(String, Model)> = Vec::new();
    for spec in specs {
        let is_taken = |name: &str| models.iter().any(|(_, model)| model.name() == name);
        let is_claimed = |name: &str| specs.iter().any(|spec| spec.name.as_deref() == Some(name));
        let name = match &spec.name {
            Some(name) => name,
            None if is_taken("vmaf") || is_claimed("vmaf") => {
                file_name(spec).trim_end_matches(".json")
            }
            None => "vmaf",
        };
        if is_taken(name) {
            bail!("two models are called {name:?}; tell them apart with :name=LABEL");
        }
        let has_twin = specs.iter().filter(|other| other.source == spec.source).count() > 1;
        let title =
            if has_twin { format!("{} ({name})", spec.source) } else { spec.source.clone() };
        models.push((title, load_model(spec)?.with_name(name)));
    }
    Ok(models)
}

fn load_model(spec: &ModelSpec) -> Result<Model> {
    let source = &spec.source;
    let is_path = match spec.origin {
        Origin::Unstated if Model::builtin_names().any(|name| name == source) => false,
        Origin::Unstated => source.ends_with(".json") || Path::new(source).exists(),
        stated => stated == Origin::Path,
    };
    let model = if is_path { Model::from_path(source) } else { Model::builtin(source) }?;
    let mut model = model.with_clip(!spec.disable_clip).with_transform(spec.enable_transform);
    let context = || format!("cannot use the model {source}");
    for [extractor, key, value] in &spec.overloads {
        model.overload(extractor, key, value).with_context(context)?;
    }
    model.features().with_context(context)?;
    Ok(model)
}

/// A model's folder may differ from one machine to the next.
fn file_name(spec: &ModelSpec) -> &str {
    spec.source.rsplit(['/', '\\']).next().unwrap_or_default()
}

fn describe_model(spec: &ModelSpec) -> String {
    let mut fields = vec![format!("--model {}", file_name(spec))];
    fields.extend(spec.name.iter().map(|name| format!("name={name}")));
    fields.extend(spec.disable_clip.then(|| "disable_clip".into()));
    fields.extend(spec.enable_transform.then(|| "enable_transform".into()));
    fields.extend(spec.overloads.iter().map(|[name, key, value]| format!("{name}.{key}={value}")));
    fields.join(":")
}

fn describe_feature(spec: &FeatureSpec) -> String {
    let options = spec.options.iter().filter(|(key, _)| !key.ends_with("_path"));
    let options: String = options.map(|(key, value)| format!(" {key}={value}")).collect();
    format!("--feature {}{options}", spec.name)
}
