//! The logs, parts, summaries, plot, report and maps that a run writes.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::report::{by_extension, make_folder, tags};
use crate::{Gate, LogFormat, LogOptions, Outcome, Pick, Report, Results, Source, SummaryFormat};
use anyhow::{Result, bail, ensure};

use super::args::OutputArgs;
use super::destination::{Destination, Identity};

pub struct Outputs {
    /// None, or one for each encode. Each is taken when it is written.
    logs: Vec<Option<(Destination, LogOptions)>>,
    parts: Vec<Option<Destination>>,
    summaries: Vec<(Destination, SummaryFormat)>,
    plot: Option<Destination>,
    report: Option<Destination>,
    maps: Option<(PathBuf, Pick)>,
}

impl Outputs {
    /// Checks that every file can be written, under a name that suits what it will hold, and that
    /// none would replace one of `sources`.
    pub fn check(args: &OutputArgs, encodes: &[Source], sources: &[PathBuf]) -> Result<Self> {
        let log = |path: &PathBuf| {
            let format = args.log_format().map_or_else(|| LogFormat::of_path(path), Ok)?;
            let options =
                LogOptions { precision: args.precision.unwrap_or_default(), ..format.into() };
            Ok(Some((Destination::check(path)?, options)))
        };
        let summary =
            |path: &PathBuf| Ok((Destination::check(path)?, SummaryFormat::of_path(path)?));
        let only = |path: &Path, extensions: &[&str]| {
            by_extension(path, &extensions.iter().map(|&known| (known, ())).collect::<Vec<_>>())?;
            Destination::check(path)
        };
        let part = |path: &PathBuf| only(path, &["part", "json"]).map(Some);
        // First, as other outputs may lie in it.
        args.maps.as_deref().map_or(Ok(()), make_folder)?;
        let outputs = Self {
            logs: one_for_each("--output", &args.output, encodes)?
                .iter()
                .map(log)
                .collect::<Result<_>>()?,
            parts: one_for_each("--part", &args.part, encodes)?
                .iter()
                .map(part)
                .collect::<Result<_>>()?,
            summaries: args.summary.iter().map(summary).collect::<Result<_>>()?,
            plot: args.plot.as_deref().map(|path| only(path, &["svg"])).transpose()?,
            report: args
                .report
                .as_deref()
                .map(|path| only(path, &Report::EXTENSIONS))
                .transpose()?,
            maps: args
                .maps
                .clone()
                .map(|folder| (folder, args.map_frames.clone().unwrap_or_default())),
        };
        let to_stdout = outputs.all().filter(|destination| destination.is_stdout()).count();
        ensure!(to_stdout <= 1, "only one output can go to standard output");
        let sources: HashSet<_> =
            sources.iter().filter_map(|path| Identity::of_input(path)).collect();
        let mut files = HashSet::new();
        for (path, file) in outputs.all().filter_map(|to| Some((to.path.display(), to.identity()?)))
        {
            ensure!(!sources.contains(&file), "will not write {path}: it is one of the inputs");
            ensure!(files.insert(file), "will not write {path} twice");
        }
        Ok(outputs)
    }

    fn all(&self) -> impl Iterator<Item = &Destination> {
        let logs = self.logs.iter().flatten().map(|(to, _)| to);
        let summaries = self.summaries.iter().map(|(to, _)| to);
        logs.chain(self.parts.iter().flatten())
            .chain(summaries)
            .chain(&self.plot)
            .chain(&self.report)
    }

    pub fn use_stdout(&self) -> bool {
        self.all().any(Destination::is_stdout)
    }

    /// The logs and parts, in words.
    pub fn for_each_encode(&self) -> String {
        let logs = self.logs.iter().flatten().map(|(to, options)| (to, Some(options)));
        let all = logs.chain(self.parts.iter().flatten().map(|to| (to, None)));
        all.map(|(to, options)| format!("{:?} {options:?}", to.path)).collect()
    }

    /// Leaves it to the caller to write the summaries that are files, which can be written again.
    pub fn take_summary_files(&mut self) -> Vec<PathBuf> {
        let files = self.summaries.extract_if(.., |(to, _)| to.identity().is_some());
        files.map(|(to, _)| to.path).collect()
    }

    /// One that fails does not stop the others.
    pub fn write(&mut self, outcomes: &[Outcome], results: &Results) -> Result<()> {
        let mut written: Vec<_> =
            outcomes.iter().enumerate().map(|(place, one)| self.write_encode(place, one)).collect();
        written.push(self.write_summaries(results));
        written
            .extend(self.plot.take().map(|to| to.write(|file| crate::write_plot(outcomes, file))));
        written.into_iter().collect()
    }

    /// These come last, as they read the videos again.
    pub fn write_pictures(
        self,
        outcomes: &[Outcome],
        gates: &[Gate],
        warn: impl FnMut(String),
    ) -> Result<()> {
        let report = self.report.map(|to| {
            let report = Report::judged(outcomes, gates)?;
            let omissions = report.omissions().iter();
            omissions.map(|why| format!("no pictures in the report: {why}")).for_each(warn);
            to.write(|file| report.write(file))
        });
        let maps = self.maps.map(|(folder, pick)| crate::save_maps(outcomes, &pick, folder));
        report.transpose()?;
        Ok(maps.transpose().map(drop)?)
    }

    pub fn write_encode(&mut self, place: usize, outcome: &Outcome) -> Result<()> {
        let log = self.logs.get_mut(place).and_then(Option::take);
        let log =
            log.map(|(to, options)| to.write(|file| outcome.scores().write_log(file, options)));
        let part = self.parts.get_mut(place).and_then(Option::take);
        log.into_iter().chain(part.map(|to| to.write(|file| outcome.write_part(file)))).collect()
    }

    pub fn write_summaries(&mut self, results: &Results) -> Result<()> {
        let write = |(to, format): (Destination, _)| to.write(|file| results.write(file, format));
        self.summaries.drain(..).map(write).collect::<Vec<_>>().into_iter().collect()
    }
}

fn one_for_each(flag: &str, paths: &[PathBuf], encodes: &[Source]) -> Result<Vec<PathBuf>> {
    Ok(match (paths, encodes) {
        // As in libvmaf, the last one counts.
        ([.., last], [_]) => vec![last.clone()],
        ([path], _) => {
            let is_file = Destination::check(path)?.identity().is_some();
            ensure!(is_file, "{} cannot take a {flag} for each encode", path.display());
            let names = encodes.iter().map(|encode| encode.path().unwrap_or(Path::new("-")));
            tags(&names.collect::<Vec<_>>()).iter().map(|tag| tagged(path, tag)).collect()
        }
        _ if paths.is_empty() || paths.len() == encodes.len() => paths.to_vec(),
        _ => bail!("give {flag} once, or once for each of the {} encodes", encodes.len()),
    })
}

/// `log.json` becomes `log.TAG.json`.
fn tagged(path: &Path, tag: &OsString) -> PathBuf {
    let pieces = [path.file_stem(), Some(tag.as_os_str()), path.extension()];
    path.with_file_name(pieces.into_iter().flatten().collect::<Vec<_>>().join(".".as_ref()))
}
