//! From the flags to the library's comparison.

use std::path::{Path, PathBuf};

use crate::input::Fault;
use crate::{Align, Backend, Comparison, ComparisonError, Feature, Format, Isa, Source};
use crate::{Batch, Pair};
use anyhow::{Context, Result, anyhow, bail, ensure};

use super::args::{Alignment, Args, RAW_FLAGS};

/// The flags, once those that can be wrong have been checked.
pub struct Request<'a> {
    args: &'a Args,
    /// That of the reference, and that of the encodes.
    raw: [Option<Format>; 2],
    features: Vec<Feature>,
}

impl<'a> Request<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        let features = args.metrics.feature.iter().map(|spec| spec.feature());
        let features =
            features.collect::<Result<_, _>>().context("bad --feature (see --list_features)")?;
        let raw = match args.sides.sizes().map(|size| args.input.raw_format(size)) {
            [Err(error), Err(_)] => return Err(error),
            // The flags may describe one video alone.
            formats => formats.map(Result::unwrap_or_default),
        };
        Ok(Self { args, raw, features })
    }

    /// That of `--reference`, `--distorted` and `--ladder`.
    pub fn comparison(&self) -> Result<Comparison> {
        let input = &self.args.input;
        let [reference] = &input.reference[..] else {
            bail!("there can be only one reference; list several pairs in a file for --pairs");
        };
        let encode = |path| self.encode(Source::from(path));
        let mut comparison = Comparison::new(self.reference(reference.into()));
        comparison = input.distorted.iter().map(encode).fold(comparison, Comparison::encode);
        for (name, files) in input.ladders.iter().filter_map(|words| words.split_first()) {
            let is_file = name.extension().is_some() && name.is_file();
            ensure!(!is_file, "--ladder takes a name first, and {} is a file", name.display());
            comparison = comparison.ladder(name.to_string_lossy(), files.iter().map(encode));
        }
        Ok(self.settings(comparison))
    }

    /// That of `--pairs`.
    pub fn batch(&self, pairs: impl IntoIterator<Item = Pair>) -> Batch<'_> {
        Batch::new(pairs)
            .references(|source| self.reference(source))
            .encodes(|source| self.encode(source))
            .comparisons(|comparison| self.settings(comparison))
            .gates(self.args.output.gates())
    }

    pub fn videos(&self) -> impl Iterator<Item = PathBuf> {
        let input = &self.args.input;
        let rungs = input.ladders.iter().flat_map(|words| &words[1..]);
        input.reference.iter().chain(&input.distorted).chain(rungs).cloned()
    }

    pub fn model_files(&self) -> impl Iterator<Item = PathBuf> {
        self.args.metrics.model.iter().filter_map(|model| model.path().map(Path::to_owned))
    }

    pub fn reference(&self, source: Source) -> Source {
        let Args { input, frames, .. } = self.args;
        self.video(0, source, &input.filter_ref, frames.frame_skip_ref).track(input.track_ref)
    }

    pub fn encode(&self, source: Source) -> Source {
        let Args { input, frames, .. } = self.args;
        self.video(1, source, &input.filter_dist, frames.frame_skip_dist).track(input.track_dist)
    }

    fn video(
        &self,
        side: usize,
        source: Source,
        filter: &Option<String>,
        skip: Option<u32>,
    ) -> Source {
        let source = source.raw(self.raw[side]).colour(self.args.sides.colours()[side]);
        let source = source.film_grain(!self.args.input.no_film_grain);
        source.filter(filter.clone().unwrap_or_default()).skip(skip.unwrap_or(0))
    }

    pub fn settings(&self, comparison: Comparison) -> Comparison {
        let Args { input, metrics, frames, machine, .. } = self.args;
        let is_by_hand = frames.frame_skip_ref.or(frames.frame_skip_dist).is_some();
        let mut comparison = comparison
            .features_only(metrics.no_prediction)
            .convert_under_presets(input.convert)
            .align(if is_by_hand || frames.align == Alignment::None {
                Align::None
            } else {
                Align::Auto
            })
            .scale(input.scale)
            .subsample(frames.subsample.unwrap_or(1))
            .frames(frames.frame_range.clone().unwrap_or(0..u32::MAX))
            // To libvmaf, 0 and -1 are no limit.
            .limit(
                frames
                    .frame_cnt
                    .and_then(|n| u32::try_from(n).ok())
                    .filter(|&n| n > 0 && n < u32::MAX),
            )
            .backend(if machine.gpumask == 0 { machine.backend } else { Backend::Cpu })
            .decoder(machine.decoder)
            .ranges(machine.ranges)
            .isa(Isa::from_cpumask(machine.cpumask));
        comparison = metrics
            .aom_ctc
            .into_iter()
            .chain(metrics.nflx_ctc)
            .fold(comparison, Comparison::preset);
        comparison = metrics.model.iter().cloned().fold(comparison, Comparison::model);
        comparison = self.features.iter().cloned().fold(comparison, Comparison::feature);
        machine.threads.iter().fold(comparison, |comparison, &n| comparison.threads(n as usize))
    }
}

/// Adds the flags that would have helped.
pub fn advise(error: ComparisonError, args: &Args) -> anyhow::Error {
    let ComparisonError::Input(input) = &error else { return error.into() };
    match (&input.fault, args.input.raw_format([None; 2])) {
        (Fault::FormatNeeded, _) => anyhow!("{error}; give {RAW_FLAGS}"),
        (Fault::Ffmpeg(_) | Fault::NoFfmpeg(_), Ok(None)) => {
            anyhow!("{error} (raw video needs {RAW_FLAGS})")
        }
        _ => error.into(),
    }
}
