//! The logs, parts and plot that a run writes.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{LogFormat, LogOptions, Outcome};
use anyhow::{Result, bail, ensure};

use super::args::OutputArgs;
use super::destination::{Destination, Identity};

pub struct Outputs {
    /// None, or one for each encode.
    logs: Vec<Destination>,
    parts: Vec<Destination>,
    plot: Option<Destination>,
    options: LogOptions,
}

impl Outputs {
    /// Checks that every file can be written, and that none would replace one of `sources`.
    pub fn check(args: &OutputArgs, encodes: &[PathBuf], sources: &[PathBuf]) -> Result<Self> {
        let format = match args {
            OutputArgs { json: true, .. } => LogFormat::Json,
            OutputArgs { csv: true, .. } => LogFormat::Csv,
            OutputArgs { sub: true, .. } => LogFormat::Subtitle,
            _ => LogFormat::Xml,
        };
        let outputs = Self {
            logs: one_for_each("--output", &args.output, encodes)?,
            parts: one_for_each("--part", &args.part, encodes)?,
            plot: args.plot.as_deref().map(Destination::check).transpose()?,
            options: LogOptions { precision: args.precision.unwrap_or_default(), ..format.into() },
        };
        let to_stdout = outputs.all().filter(|destination| destination.is_stdout()).count();
        ensure!(to_stdout <= 1, "only one output can go to standard output");
        let sources: Vec<_> = sources.iter().filter_map(|path| Identity::of_input(path)).collect();
        let mut files = Vec::new();
        for (path, file) in outputs.all().filter_map(|to| Some((to.path.display(), to.identity()?)))
        {
            ensure!(!sources.contains(&file), "will not write {path}: it is one of the inputs");
            ensure!(!files.contains(&file), "will not write {path} twice");
            files.push(file);
        }
        Ok(outputs)
    }

    fn all(&self) -> impl Iterator<Item = &Destination> {
        self.logs.iter().chain(&self.parts).chain(&self.plot)
    }

    pub fn use_stdout(&self) -> bool {
        self.all().any(Destination::is_stdout)
    }

    /// One that fails does not stop the others.
    pub fn write(self, results: &[Outcome]) -> Result<()> {
        let logs = (self.logs.into_iter().zip(results))
            .map(|(to, part)| to.write(|file| part.scores().write_log(file, self.options)));
        let parts =
            self.parts.into_iter().zip(results).map(|(to, part)| to.write(|f| part.write_part(f)));
        let plot =
            self.plot.into_iter().map(|to| to.write(|file| crate::write_plot(results, file)));
        logs.chain(parts).chain(plot).collect::<Vec<_>>().into_iter().collect()
    }
}

fn one_for_each(flag: &str, paths: &[PathBuf], encodes: &[PathBuf]) -> Result<Vec<Destination>> {
    let paths = match (paths, encodes) {
        // As in libvmaf, the last one counts.
        ([.., last], [_]) => vec![last.clone()],
        ([path], _) => {
            let is_file = Destination::check(path)?.identity().is_some();
            ensure!(is_file, "{} cannot take a {flag} for each encode", path.display());
            tags(encodes).iter().map(|tag| tagged(path, tag)).collect()
        }
        _ if paths.is_empty() || paths.len() == encodes.len() => paths.to_vec(),
        _ => bail!("give {flag} once, or once for each of the {} encodes", encodes.len()),
    };
    paths.iter().map(|path| Destination::check(path)).collect()
}

/// The encodes' file stems. If any two are alike, all are numbered.
fn tags(encodes: &[PathBuf]) -> Vec<OsString> {
    let stems = || encodes.iter().map(|path| path.file_stem().unwrap_or_default());
    // Some file systems ignore case.
    let distinct: HashSet<_> = stems().map(|stem| stem.to_ascii_lowercase()).collect();
    let tag = |(stem, number): (_, u32)| match distinct.len() == encodes.len() {
        true => OsString::from(stem),
        false => [format!("{number}.").as_ref(), stem].into_iter().collect(),
    };
    stems().zip(1..).map(tag).collect()
}

/// `log.json` becomes `log.TAG.json`.
fn tagged(path: &Path, tag: &OsString) -> PathBuf {
    let pieces = [path.file_stem(), Some(tag.as_os_str()), path.extension()];
    path.with_file_name(pieces.into_iter().flatten().collect::<Vec<_>>().join(".".as_ref()))
}
