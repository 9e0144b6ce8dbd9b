//! What to compute: the models and features of a comparison.

use std::ops::RangeInclusive;

use super::error::{ComparisonError, Result, refuse};
use super::notes::Note;
use super::outcome::Row;
use super::plan::{Rendering, Wish};
use super::{FeatureSpec, ModelSpec, Plan, Preset};
use crate::feature::{Adm, Cambi, Eotf, ExtractorInfo, Vif};
use crate::input::Facts;
use crate::{ConversionTarget, Encode, Feature, Format, Model, Scores};

pub(super) const DEFAULT_MODEL: &str = "vmaf_v0.6.1";
pub(super) const DEFAULT_HDR_MODEL: &str = "hdr_vmaf_v1.1.8_3d0h";

/// How much of a job measures the pictures as a model's own conversion leaves them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Converting {
    None,
    Some,
    All,
}

/// What the user has asked for.
#[derive(Clone, Debug, Default)]
pub(super) struct Request {
    pub presets: Vec<Preset>,
    pub models: Vec<ModelSpec>,
    pub features: Vec<Feature>,
    pub features_only: bool,
    pub subsample: u32,
}

pub(super) struct Job {
    /// Each model, after its title in the summary.
    models: Vec<(String, Model)>,
    /// The features that are wanted for their own sake.
    features: Vec<Feature>,
    /// Whether nobody chose the model.
    has_default_model: bool,
    pub subsample: u32,
    pub notes: Vec<Note>,
}

impl Job {
    pub fn new(request: &Request) -> Result<Self> {
        let presets = request.presets.iter();
        let specs = presets.clone().flat_map(|preset| preset.models()).flat_map(str::parse);
        let mut specs: Vec<ModelSpec> = specs.chain(request.models.clone()).collect();
        let has_default_model = specs.is_empty() && !request.features_only;
        if has_default_model {
            specs.extend(format!("version={DEFAULT_MODEL}").parse());
        }
        let mut models = load_models(&specs)?;
        let warnings = models.iter().flat_map(|(title, model)| {
            model.warnings().iter().map(move |warning| Note::warning(format!("{title}: {warning}")))
        });
        let notes = warnings.collect();

        let mut features = Vec::new();
        if request.features_only {
            features.extend(models.drain(..).flat_map(|(_, model)| model.features()).flatten());
        }
        for spec in presets.flat_map(|preset| preset.features()).flat_map(str::parse::<FeatureSpec>)
        {
            features.push(spec.feature().map_err(ComparisonError::of("bad preset"))?);
        }
        features.extend(request.features.clone());
        let stated = features.iter().filter_map(Feature::stated_colour);
        let signals: Vec<_> = stated.map(|c| (c.levels, c.matrix, c.siting)).collect();
        if signals.windows(2).any(|pair| pair[0] != pair[1]) {
            refuse!("requests for ssimulacra2 in one run must agree on range, matrix and siting");
        }
        Ok(Self { models, features, has_default_model, subsample: request.subsample.max(1), notes })
    }

    /// Takes the default model for HDR if the videos are that, and else warns of models for SDR.
    pub fn adapt_to(&mut self, videos: &[&Facts]) -> Result<()> {
        let mut transfers = videos.iter().filter_map(|facts| facts.colour().transfer);
        let Some(transfer) = transfers.clone().find(|transfer| transfer.is_hdr()) else {
            return Ok(());
        };
        if self.has_default_model {
            // Otherwise the pair is refused, for mixing the two.
            if transfers.all(|transfer| transfer.is_hdr()) {
                self.models =
                    load_models(&Vec::from_iter(format!("version={DEFAULT_HDR_MODEL}").parse()))?;
                self.notes.push(Note::routine(format!(
                    "the video is HDR ({transfer}), so the default model is {DEFAULT_HDR_MODEL}"
                )));
            }
            return Ok(());
        }
        let for_sdr = self.models.iter().filter(|(_, model)| model.conversion_target().is_none());
        self.notes.extend(for_sdr.map(|(title, _)| {
            Note::warning(format!(
                "{title} is for SDR, and reads the {transfer} samples of this HDR video as if they \
                 were SDR, so its score is not what viewers would give; {DEFAULT_HDR_MODEL} is for HDR"
            ))
        }));
        Ok(())
    }

    fn targets(&self) -> impl Iterator<Item = Option<ConversionTarget>> {
        self.all_features().map(|feature| feature.conversion_target())
    }

    pub fn converting(&self) -> Converting {
        match self.targets().flatten().count() {
            0 => Converting::None,
            count if count < self.targets().count() => Converting::Some,
            _ => Converting::All,
        }
    }

    /// The pixels of a frame, for estimates of time. Converting one costs as much as measuring it.
    pub fn pixels(&self, plan: &Plan) -> usize {
        let area = |format: Format| format.width() * format.height();
        let converted = self.targets().flatten().flat_map(|target| target.format(plan.format()));
        converted.map(|format| 2 * area(format)).fold(area(plan.format()), usize::max)
    }

    fn model_features(&self) -> impl Iterator<Item = Feature> {
        self.models.iter().flat_map(|(_, model)| model.features()).flatten()
    }

    fn all_features(&self) -> impl Iterator<Item = Feature> {
        self.model_features().chain(self.features.clone())
    }

    /// The extractors that it runs, each once.
    pub fn extractors(&self) -> impl Iterator<Item = &'static ExtractorInfo> {
        let features: Vec<_> = self.all_features().collect();
        let all = crate::feature::extractors().iter();
        all.filter(move |&extractor| features.iter().any(|f| f.extractor() == extractor))
    }

    /// Whether a feature writes files of its own, so that only one scorer may run it.
    pub fn writes_files(&self) -> bool {
        self.all_features().any(|feature| feature.writes_files())
    }

    pub fn has_model(&self) -> bool {
        !self.models.is_empty()
    }

    /// Whether some score may have this name. Options and collections add suffixes.
    pub fn may_give(&self, name: &str) -> bool {
        let extends = |stem: &str| name.strip_prefix(stem).is_some_and(|end| end.starts_with('_'));
        let mut metrics = self.extractors().flat_map(|extractor| extractor.metrics());
        metrics.any(|m| [m.label(), m.name()].iter().any(|&stem| stem == name || extends(stem)))
            || self.models.iter().any(|(title, model)| {
                title == name
                    || model.name() == name
                    || model.is_collection() && extends(model.name())
            })
    }

    /// A model that converts is left out: it scores as in libvmaf, whatever the encode's size.
    pub fn models_read_cambi(&self) -> bool {
        let mut as_planned = self.model_features().filter(|f| f.conversion_target().is_none());
        as_planned.any(|feature| feature.extractor().name() == "cambi")
    }

    /// What it asks of its plans, if it reads colour.
    pub fn wish(&self) -> Option<Wish> {
        let stated = self.features.iter().find_map(Feature::stated_colour)?;
        Some(Wish { stated, is_alone: self.all_features().all(|f| f.stated_colour().is_some()) })
    }

    /// All of it that decides the scores, in words. Parts that merge must agree in it.
    pub fn settings(&self) -> Vec<String> {
        let models = self.models.iter().map(|(title, model)| {
            // A model's folder may differ from one machine to the next.
            let file = title.rsplit(['/', '\\']).next().unwrap_or_default();
            format!("--model {file}:name={} ({:x})", model.name(), model.fingerprint())
        });
        let features = (self.features.iter()).map(|feature| {
            format!("--feature {} ({:x})", feature.extractor().name(), feature.fingerprint())
        });
        models.chain(features).chain([format!("--subsample {}", self.subsample)]).collect()
    }

    /// The models, with what `plan` tells CAMBI and the user has not.
    fn models_for(&self, plan: &Plan) -> impl Iterator<Item = (&str, Model)> {
        self.models.iter().map(|(title, given)| {
            let (mut model, sets) = (given.clone(), |key: &str| given.sets_option("cambi", key));
            let sets_size = sets("enc_width") || sets("enc_height");
            for (key, value) in plan.cambi.iter().filter(|_| given.conversion_target().is_none()) {
                if !sets(key) && (key == "enc_bitdepth" || !sets_size) {
                    // The plan keeps within the options' limits.
                    let _ = model.overload("cambi", key, &value.to_string());
                }
            }
            (title.as_str(), model)
        })
    }

    /// The part of it that is scored on one of a plan's renderings.
    pub fn encode(&self, plan: &Plan, on: &Rendering, frames: RangeInclusive<u32>) -> Encode {
        let models = self.models_for(plan).map(|(_, model)| model).filter(|_| on.has_samples);
        let features = self.features.iter().filter_map(|feature| on.request(feature));
        features.fold(models.fold(Encode::new(), Encode::model), Encode::feature).frames(frames)
    }

    /// The first request for each extractor that has a map, and those that every still has.
    pub fn mapped_features(&self, plan: &Plan, is_pq: bool) -> Vec<Feature> {
        let banding =
            Cambi { cambi_eotf: if is_pq { Eotf::Pq } else { Eotf::Bt1886 }, ..Cambi::default() };
        let mut mapped: Vec<Feature> =
            vec![Vif::default().into(), Adm::default().into(), banding.into()];
        let of_models = self.models_for(plan).flat_map(|(_, model)| model.features()).flatten();
        let asked: Vec<_> = of_models.chain(self.features.clone()).collect();
        for feature in asked.into_iter().rev().filter(|feature| feature.extractor().has_map()) {
            match mapped.iter_mut().find(|known| known.extractor() == feature.extractor()) {
                Some(known) => *known = feature,
                None => mapped.push(feature),
            }
        }
        mapped
    }

    /// The metrics that the user asked for, as against those that the models needed.
    pub fn rows(&self, plan: &Plan, scores: &Scores) -> crate::Result<Vec<Row>> {
        let mut rows = Vec::new();
        for (title, model) in self.models_for(plan) {
            let name = scores.model(&model)?.name();
            rows.push(Row { title: title.into(), metric: name.into(), is_model: true });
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

    /// A line for each way in which the pictures are not those that a built-in model is made for.
    pub fn misfits(&self, format: Format, rate: Option<f64>) -> Vec<Note> {
        let (width, height) = (format.width(), format.height());
        let lines = width.min(height).max(width.max(height) * 9 / 16);
        let titles = self.models.iter().filter_map(|(title, _)| title.split(' ').next());
        let (mut notes, mut told) = (Vec::new(), Vec::new());
        for (title, model) in &self.models {
            if let Some(Ok(to)) = model.conversion_target().map(|target| target.format(format)) {
                notes.push(Note::routine(format!(
                    "{title} converts both videos to {to}, {}",
                    to.colour()
                )));
            }
        }
        for name in titles.filter(|&title| Model::builtin_names().any(|name| name == title)) {
            let display = if name.contains("_4k_") || name.contains("_2160") { 2160 } else { 1080 };
            let is_small = 5 * lines < 4 * display;
            let scales = name.starts_with("hdr_");
            if !scales && (is_small || 4 * lines > 5 * display) && !told.contains(&display) {
                told.push(display);
                let (view, remedy) = match is_small {
                    true => ("a small window", String::new()),
                    false => (
                        "a part of the picture at a time",
                        ", or --model with a 2160p model".into(),
                    ),
                };
                notes.push(Note::routine(format!(
                    "{name} is for a {display}p display, so at {width}x{height} its score stands for {view} \
                     on one; for the full screen use --scale {display}p{remedy}"
                )));
            }
            if let Some((family, rest)) = name.split_once("_v1.")
                && let Some((version, rest)) = rest.split_once('_')
                && let Some(rate) = rate.filter(|&rate| rate > 45.0 && !rest.starts_with("hfr"))
            {
                notes.push(Note::routine(format!(
                    "{name} is for up to about 30 frames a second, so at {rate:.0} its score stands for \
                     slowed motion; use --model {family}_v1.{version}_hfr_{rest}"
                )));
            }
        }
        notes
    }
}

fn load_models(specs: &[ModelSpec]) -> Result<Vec<(String, Model)>> {
    let mut models: Vec<(String, Model)> = Vec::new();
    for spec in specs {
        let is_taken = |name: &str| models.iter().any(|(_, model)| model.name() == name);
        let is_claimed = |name: &str| specs.iter().any(|spec| spec.name.as_deref() == Some(name));
        let source = spec.source.to_string_lossy();
        let name = match &spec.name {
            Some(name) => name,
            None if is_taken("vmaf") || is_claimed("vmaf") => {
                source.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".json")
            }
            None => "vmaf",
        };
        if is_taken(name) {
            refuse!("two models are called {name:?}; tell them apart with :name=LABEL");
        }
        let has_twin = specs.iter().filter(|other| other.source == spec.source).count() > 1;
        let title = if has_twin { format!("{source} ({name})") } else { source.to_string() };
        models.push((title, spec.load()?.with_name(name)));
    }
    Ok(models)
}
