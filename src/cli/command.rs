//! The command for a host program, such as the Python package: the same flags and the same work,
//! with values in place of printing and exiting.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::CommandFactory;

use super::args::Args;
use super::outputs::Outputs;
use super::request::{self, Request};
use super::{batch, inputs, merge, prepare};
use crate::{Cancellation, Comparison, ComparisonError, Delegate, Finished, Outcome, Pair};
use crate::{Gate, Progress, Results, Summary};

/// A command line that has been parsed.
///
/// ```no_run
/// use vmaf::cli::{Command, Session};
///
/// let command = Command::parse(["-r", "master.mov", "-d", "encode.mp4", "--scale=1080p"])?;
/// print!("{}", command.run(Session::default())?.text);
/// # Ok::<(), anyhow::Error>(())
/// ```
pub struct Command(Args);

/// What a host adds to the flags.
pub struct Session<'a> {
    /// The pairs, in place of those in the list that `--pairs` names.
    pub pairs: Option<Vec<Pair>>,
    /// Whether a batch keeps each pair's outcome. It then has no journal, as that holds none.
    pub keeps_outcomes: bool,
    /// The file beside which the journal is kept, in place of the summary or the list.
    pub journal: Option<PathBuf>,
    /// Does the scoring. A comparison that is no batch comes to it as a group of no pairs.
    pub delegate: Option<&'a mut dyn Delegate>,
    /// Stops the run.
    pub cancellation: Cancellation,
    /// Hears of frames as they are scored, or in a batch, of pairs.
    pub observer: Box<dyn Fn(Progress) + Send + Sync>,
}

impl Default for Session<'_> {
    fn default() -> Self {
        let (pairs, journal, delegate, cancellation) = Default::default();
        let observer = Box::new(|_| ());
        Self { pairs, keeps_outcomes: true, journal, delegate, cancellation, observer }
    }
}

/// What a [`Command`] has found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Findings {
    /// The summary.
    pub results: Results,
    /// The same as the command prints it.
    pub text: String,
    /// One for each encode, unless it has failed or was not kept.
    pub outcomes: Vec<Option<Outcome>>,
    /// Those that concern no one encode.
    pub warnings: Vec<String>,
}

impl Command {
    /// `words` lack the program's name.
    pub fn parse(words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self> {
        let words = ["vmaf".into()].into_iter().chain(words.into_iter().map(Into::into));
        Args::from_words(words).map(Self).map_err(|error| {
            // The paragraphs after the first are the usage, and a pointer to `--help`.
            let text = error.to_string();
            anyhow!("{}", text.trim_start_matches("error: ").split("\n\n").next().unwrap_or(&text))
        })
    }

    /// The long names of all the flags.
    pub fn flags() -> Vec<String> {
        Args::command().get_arguments().filter_map(|flag| Some(flag.get_long()?.into())).collect()
    }

    /// The comparison of pairs that share a reference or, with none, that of the flags' videos.
    pub fn comparison(&self, pairs: &[Pair]) -> Result<Comparison> {
        let request = Request::new(&self.0)?;
        match pairs {
            [] => Ok(request.comparison()?.with_variants()?),
            _ => Ok(request.batch([]).comparison(pairs)),
        }
    }

    /// The videos and the models that it reads.
    pub fn files(&self, pairs: &[Pair]) -> Result<Vec<PathBuf>> {
        let read = inputs(&Request::new(&self.0)?, &self.comparison(pairs)?);
        Ok(pairs.iter().flat_map(Pair::paths).chain(read).collect())
    }

    /// Those of `--fail_under` and `--fail_over`.
    pub fn gates(&self) -> Vec<Gate> {
        self.0.output.gates()
    }

    /// Adds the flags that would have helped.
    pub fn advise(&self, error: ComparisonError) -> anyhow::Error {
        request::advise(error, &self.0)
    }

    /// Does the work, and writes the files that the flags ask for.
    pub fn run(&self, session: Session) -> Result<Findings> {
        let args = &self.0;
        if args.input.pairs.is_some() {
            return self.run_batch(session);
        }
        if !args.frames.merge.is_empty() {
            let (outputs, outcomes) = merge(args)?;
            return self.deliver(Some(outputs), outcomes);
        }
        let (outputs, comparison) = prepare(args)?;
        let Session { delegate, cancellation, observer, .. } = session;
        let comparison = comparison.cancellation(&cancellation);
        let Some(delegate) = delegate else {
            let outcomes = comparison.on_progress(observer).run();
            return self.deliver(Some(outputs), outcomes.map_err(|error| self.advise(error))?);
        };
        delegate.submit(0, &[]).map_err(anyhow::Error::msg)?;
        while !cancellation.is_cancelled() {
            if let Some((_, outcomes)) = delegate.poll().map_err(anyhow::Error::msg)? {
                let mut outcomes = outcomes.map_err(anyhow::Error::msg)?;
                // This machine may lack FFmpeg. A report then says that it has no pictures.
                drop(comparison.revisit(&mut outcomes));
                return self.deliver(Some(outputs), outcomes);
            }
            observer(Progress { done: 0, total: None });
        }
        Err(ComparisonError::Cancelled.into())
    }

    /// Judges the outcome of a [`Live`](crate::Live) comparison by the flags' gates.
    pub fn conclude(&self, outcome: Outcome) -> Result<Findings> {
        self.deliver(None, vec![outcome])
    }

    fn deliver(&self, outputs: Option<Outputs>, outcomes: Vec<Outcome>) -> Result<Findings> {
        let (gates, mut warnings) = (self.gates(), Vec::new());
        let results = Results::judged(&outcomes, &gates)?;
        if let Some(mut outputs) = outputs {
            outputs.write(&outcomes, &results)?;
            outputs.write_pictures(&outcomes, &gates, |warning| warnings.push(warning))?;
        }
        let text = Summary(&outcomes).to_string();
        Ok(Findings { results, text, outcomes: outcomes.into_iter().map(Some).collect(), warnings })
    }

    fn run_batch(&self, session: Session) -> Result<Findings> {
        let Session { pairs, keeps_outcomes, journal, delegate, cancellation, observer } = session;
        let list = self.0.input.pairs.as_deref().filter(|_| pairs.is_none());
        let pairs = list.map_or(Ok(pairs.unwrap_or_default()), Pair::read_list)?;
        let request = Request::new(&self.0)?;
        let (mut batch, mut outputs, summary) = batch::prepare(&self.0, &request, pairs, list)?;
        let beside = journal.as_deref().or(summary.as_deref()).or(list);
        if let Some(journal) = beside.filter(|_| !keeps_outcomes).and_then(batch::journal) {
            batch = batch.journal(journal, outputs.for_each_encode());
        }

        let mut outcomes = vec![None; batch.pairs().len()];
        let mut progress = Progress { done: 0, total: Some(outcomes.len() as u64) };
        observer(progress);
        let take = |Finished { place, outcome, .. }: Finished| {
            progress.done += 1;
            observer(progress);
            outcomes[place] = outcome.filter(|_| keeps_outcomes).cloned();
            outcome.map_or(Ok(()), |outcome| outputs.write_encode(place, outcome))
        };
        let results = batch.cancellation(&cancellation).run_on(delegate, take)?;
        outputs.write_summaries(&results)?;
        Ok(Findings { text: results.to_string(), results, outcomes, warnings: Vec::new() })
    }
}
