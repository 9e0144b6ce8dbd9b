//! From the flags to the library's comparison.

use std::path::Path;

use crate::input::Fault;
use crate::{Align, Backend, Comparison, ComparisonError, Isa, Source};
use anyhow::{Context, Result, anyhow, bail};

use super::args::{Alignment, Args, RAW_FLAGS};

pub fn comparison(args: &Args) -> Result<Comparison> {
    let Args { input, metrics, frames, machine, .. } = args;
    let [reference] = &input.reference[..] else {
        bail!("there can be only one reference; give each pair a run of its own");
    };
    let raw = input.raw_format()?;
    let source = |path: &Path, track, filter: &Option<String>, skip: Option<u32>| {
        let source = Source::from(path).raw(raw).track(track).film_grain(!input.no_film_grain);
        source.filter(filter.clone().unwrap_or_default()).skip(skip.unwrap_or(0))
    };
    let reference = source(reference, input.track_ref, &input.filter_ref, frames.frame_skip_ref);
    let encodes = (input.distorted.iter())
        .map(|path| source(path, input.track_dist, &input.filter_dist, frames.frame_skip_dist));
    let is_by_hand = frames.frame_skip_ref.or(frames.frame_skip_dist).is_some();

    let mut comparison = encodes
        .fold(Comparison::new(reference), Comparison::encode)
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
            frames.frame_cnt.and_then(|n| u32::try_from(n).ok()).filter(|&n| n > 0 && n < u32::MAX),
        )
        .backend(if machine.gpumask == 0 { machine.backend } else { Backend::Cpu })
        .decoder(machine.decoder)
        .ranges(machine.ranges)
        .isa(Isa::from_cpumask(machine.cpumask));
    comparison =
        metrics.aom_ctc.into_iter().chain(metrics.nflx_ctc).fold(comparison, Comparison::preset);
    comparison = metrics.model.iter().cloned().fold(comparison, Comparison::model);
    for spec in &metrics.feature {
        comparison =
            comparison.feature(spec.feature().context("bad --feature (see --list_features)")?);
    }
    Ok(machine.threads.iter().fold(comparison, |comparison, &n| comparison.threads(n as usize)))
}

/// Adds the flags that would have helped.
pub fn advise(error: ComparisonError, args: &Args) -> anyhow::Error {
    let ComparisonError::Input(input) = &error else { return error.into() };
    match (&input.fault, args.input.raw_format()) {
        (Fault::FormatNeeded, _) => anyhow!("{error}; give {RAW_FLAGS}"),
        (Fault::Ffmpeg(_) | Fault::NoFfmpeg(_), Ok(None)) => {
            anyhow!("{error} (raw video needs {RAW_FLAGS})")
        }
        _ => anyhow!("{error}"),
    }
}
