//! The `vmaf` command. It parses its flags, calls the library, and prints.

mod args;
mod batch;
mod command;
mod destination;
mod listing;
mod outputs;
mod request;
mod sides;
mod terminal;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;

use crate::{Comparison, Outcome, Results, Source, Summary, Weight};
use anyhow::{Result, ensure};

use args::Args;
pub use command::{Command, Findings, Session};
use outputs::Outputs;
use request::Request;
use terminal::Terminal;

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;
/// The exit status for an encode that fails a gate. Clap gives 2 for a bad command line.
const BELOW_THRESHOLD: u8 = 3;

/// Runs the command line `words`, whose first is the program's name, and gives the exit status.
///
/// It is a whole program: it prints, and `--help` or a bad flag ends the process.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let args = Args::from_words(words).unwrap_or_else(|error| error.exit());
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
    if let Some(list) = &args.input.pairs {
        return batch::run(list, args, terminal);
    }
    let (mut outputs, outcomes) =
        if args.frames.merge.is_empty() { score(args, terminal)? } else { merge(args)? };
    terminal.end_progress();

    let stdout_is_taken = outputs.use_stdout();
    // Neither a gate that finds nothing to judge nor a full disk should cost the user the scores.
    let judged = Results::judged(&outcomes, &args.output.gates());
    let results = judged.as_ref().map_or_else(|_| Results::new(&outcomes), Results::clone);
    let written = outputs.write(&outcomes, &results);
    let summary = Summary(&outcomes);
    let text = args.output.quiet_text(&results).unwrap_or_else(|| summary.to_string());
    terminal.tell(&text, stdout_is_taken)?;
    let least_for_warning = if args.output.quiet { Weight::Notable } else { Weight::Warning };
    let warnings = summary.notes().into_iter().filter(|note| note.weight() >= least_for_warning);
    warnings.for_each(|note| terminal.warn(&note.to_string()));
    let gates = if judged.is_ok() { args.output.gates() } else { Vec::new() };
    written.and(outputs.write_pictures(&outcomes, &gates, |why| terminal.warn(&why)))?;
    Ok(judge(&judged?, terminal))
}

/// Names each gate that was failed, and gives the exit status.
fn judge(results: &Results, terminal: &Terminal) -> u8 {
    let shortfalls = results.shortfalls().inspect(|shortfall| terminal.error(shortfall));
    if shortfalls.count() == 0 { SUCCESS } else { BELOW_THRESHOLD }
}

fn score(args: &Args, terminal: &Terminal) -> Result<(Outputs, Vec<Outcome>)> {
    let ((outputs, comparison), terminal) = (prepare(args)?, terminal.clone());
    let outcomes = comparison.on_progress(move |progress| terminal.show(progress)).run();
    Ok((outputs, outcomes.map_err(|error| request::advise(error, args))?))
}

/// Makes the comparison, and checks all that can be before any video is read.
fn prepare(args: &Args) -> Result<(Outputs, Comparison)> {
    let request = Request::new(args)?;
    let comparison = request.comparison()?.with_variants()?;
    comparison.check_gates(&args.output.gates())?;
    let outputs =
        Outputs::check(&args.output, comparison.encodes(), &inputs(&request, &comparison))?;
    Ok((outputs, args.output.picks().fold(comparison, Comparison::keep)))
}

/// The files that a comparison reads.
fn inputs(request: &Request, comparison: &Comparison) -> Vec<PathBuf> {
    let variants = comparison.encodes().iter().filter_map(|encode| Some(encode.path()?.into()));
    request.videos().chain(variants).chain(request.model_files()).collect()
}

fn merge(args: &Args) -> Result<(Outputs, Vec<Outcome>)> {
    let paths = &args.frames.merge;
    let parts =
        paths.iter().map(|path| Ok((path.display().to_string(), Outcome::read_part(path)?)));
    let mut outcomes = Outcome::merge_all(parts.collect::<Result<Vec<_>>>()?)?;
    let mut sources = paths.clone();
    if args.input.reference.is_empty() {
        ensure!(
            args.output.maps.is_none(),
            "--maps needs the videos of the parts, as --reference and --distorted"
        );
    } else {
        let request = Request::new(args)?;
        let comparison = request.comparison()?.with_variants()?;
        sources.extend(inputs(&request, &comparison));
        comparison.revisit(&mut outcomes).map_err(|error| request::advise(error, args))?;
    }
    let encodes: Vec<_> = outcomes.iter().map(|outcome| Source::from(outcome.encode())).collect();
    Ok((Outputs::check(&args.output, &encodes, &sources)?, outcomes))
}
