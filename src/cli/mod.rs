//! The `vmaf` command. It parses its flags, calls the library, and prints.

mod args;
mod destination;
mod listing;
mod outputs;
mod request;
mod terminal;
mod values;

use std::ffi::OsString;
use std::path::Path;

use crate::{Outcome, Summary, Weight};
use anyhow::{Result, ensure};

use args::Args;
use outputs::Outputs;
use terminal::Terminal;

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;
/// The exit status for an encode that fails `--fail_under`. Clap gives 2 for a bad command line.
const BELOW_THRESHOLD: u8 = 3;

/// Runs the command line `words`, whose first is the program's name, and gives the exit status.
///
/// It is a whole program: it prints, and `--help` or a bad flag ends the process.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let args = Args::from_words(words);
    let terminal = Terminal::new(args.output.quiet);
    run(&args, &terminal).unwrap_or_else(|error| {
        terminal.error(&format!("{error:#}"));
        FAILURE
    })
}

fn run(args: &Args, terminal: &Terminal) -> Result<u8> {
    if let Some(text) = listing::requested(args) {
        return terminal::print(&text).map(|()| SUCCESS);
    }
    let (outputs, outcomes) =
        if args.frames.merge.is_empty() { score(args, terminal)? } else { merge(args)? };
    terminal.end_progress();

    let stdout_is_taken = outputs.use_stdout();
    // A full disk should not cost the user the scores as well.
    let written = outputs.write(&outcomes);
    let summary = Summary(&outcomes);
    let (text, least_for_warning) = match args.output.quiet {
        true if args.output.output.is_empty() => (summary.means(), Weight::Notable),
        true => (String::new(), Weight::Notable),
        false => (summary.to_string(), Weight::Warning),
    };
    if stdout_is_taken {
        terminal.aside(&text)
    } else {
        terminal::print(&text)?
    }
    let warnings = summary.notes().into_iter().filter(|note| note.weight() >= least_for_warning);
    warnings.for_each(|note| terminal.warn(&note.to_string()));
    written?;

    let Some(threshold) = args.output.fail_under else { return Ok(SUCCESS) };
    let has_model = outcomes.iter().flat_map(Outcome::metrics).any(|metric| metric.is_model);
    ensure!(has_model, "--fail_under has no model's score to judge");
    let shortfalls: Vec<_> =
        outcomes.iter().flat_map(|outcome| outcome.shortfalls(threshold)).collect();
    shortfalls.iter().for_each(|shortfall| terminal.error(shortfall));
    Ok(if shortfalls.is_empty() { SUCCESS } else { BELOW_THRESHOLD })
}

fn score(args: &Args, terminal: &Terminal) -> Result<(Outputs, Vec<Outcome>)> {
    let comparison = request::comparison(args)?;
    let models = args.metrics.model.iter().filter_map(|model| model.path().map(Path::to_owned));
    let videos = args.input.reference.iter().chain(&args.input.distorted).cloned();
    let sources: Vec<_> = videos.chain(models).collect();
    let outputs = Outputs::check(&args.output, &args.input.distorted, &sources)?;
    let terminal = terminal.clone();
    let outcomes = comparison.on_progress(move |progress| terminal.show(progress)).run();
    Ok((outputs, outcomes.map_err(|error| request::advise(error, args))?))
}

fn merge(args: &Args) -> Result<(Outputs, Vec<Outcome>)> {
    let paths = &args.frames.merge;
    let outputs = Outputs::check(&args.output, &paths[..1], paths)?;
    let parts =
        paths.iter().map(|path| Ok((path.display().to_string(), Outcome::read_part(path)?)));
    Ok((outputs, vec![Outcome::merge(parts.collect::<Result<Vec<_>>>()?)?]))
}
