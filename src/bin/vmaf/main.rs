//! The `vmaf` command.

mod args;
mod destination;
mod hardware;
mod inputs;
mod job;
mod listing;
mod outputs;
mod part;
mod plot;
mod presets;
mod reader;
mod scoring;
mod spec;
mod summary;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use args::Args;
use hardware::Hardware;
use inputs::{Inputs, Span};
use job::Job;
use outputs::Outputs;
use part::Part;
use terminal::Terminal;

/// The exit status for a score below `--fail_under`. Clap gives 2 for a bad command line.
const BELOW_THRESHOLD: u8 = 3;

fn main() -> ExitCode {
    let args = Args::parse();
    let terminal = Terminal::new(args.output.quiet);
    run(&args, &terminal).unwrap_or_else(|error| {
        terminal.error(&format!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    if let Some(text) = listing::requested(args) {
        return terminal::print(&text).map(|()| ExitCode::SUCCESS);
    }
    let (outputs, results) =
        if args.frames.merge.is_empty() { score(args, terminal)? } else { merge(args)? };
    terminal.end_progress();

    let stdout_is_taken = outputs.use_stdout();
    // A full disk should not cost the user the scores as well.
    let written = outputs.write(&results);
    let summary = match args.output.quiet {
        true if args.output.output.is_empty() => summary::means(&results),
        true => String::new(),
        false => summary::table(&results),
    };
    if stdout_is_taken {
        terminal.aside(&summary)
    } else {
        terminal::print(&summary)?
    }
    written?;

    let Some(threshold) = args.output.fail_under else { return Ok(ExitCode::SUCCESS) };
    let shortfalls = summary::shortfalls(&results, threshold)?;
    shortfalls.iter().for_each(|shortfall| terminal.error(shortfall));
    Ok(if shortfalls.is_empty() { ExitCode::SUCCESS } else { BELOW_THRESHOLD.into() })
}

fn score(args: &Args, terminal: &Terminal) -> Result<(Outputs, Vec<Part>)> {
    let job = Job::new(args)?;
    let hardware = Hardware::new(&args.machine)?;
    let models = args.metrics.model.iter().map(|model| PathBuf::from(&model.source));
    let videos = args.input.reference.iter().chain(&args.input.distorted).cloned();
    let sources: Vec<_> = videos.chain(models).collect();
    let outputs = Outputs::check(&args.output, &args.input.distorted, &sources)?;
    let span = Span::new(&args.frames);
    let inputs = Inputs::open(args, span, terminal)?;
    Ok((outputs, scoring::score(&job, &hardware, inputs, span, terminal)?))
}

fn merge(args: &Args) -> Result<(Outputs, Vec<Part>)> {
    let parts = &args.frames.merge;
    Ok((Outputs::check(&args.output, &parts[..1], parts)?, vec![part::merge(parts)?]))
}
