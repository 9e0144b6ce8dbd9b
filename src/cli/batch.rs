//! `--pairs`.

use std::path::{Path, PathBuf};

use crate::{Batch, EncodeResult, Finished, OutputFile, Pair, Source};
use anyhow::Result;

use super::args::Args;
use super::outputs::Outputs;
use super::request::Request;
use super::terminal::Terminal;
use super::{FAILURE, judge};

pub fn run(list: &Path, args: &Args, terminal: &Terminal) -> Result<u8> {
    let request = Request::new(args)?;
    let (mut batch, mut outputs, summary) =
        prepare(args, &request, Pair::read_list(list)?, Some(list))?;
    let (stdout_is_taken, journal) =
        (outputs.use_stdout(), journal(summary.as_deref().unwrap_or(list)));
    if let Some(journal) = &journal {
        batch = batch.journal(journal, outputs.for_each_encode());
    }

    let (count, mut resumed) = (batch.pairs().len(), 0);
    terminal.start_pairs(count);
    let results = batch.run_with(|Finished { place, pair, entry, outcome }| {
        terminal.count_pair();
        match (outcome, &entry.error) {
            (Some(outcome), _) => return outputs.write_encode(place, outcome),
            (None, Some(error)) => {
                let line = pair.line.unwrap_or_default();
                terminal.complain(&format!("{}, line {line}: {error}", list.display()));
            }
            (None, None) => resumed += 1,
        }
        Ok(())
    })?;
    terminal.end_progress();

    let written = outputs.write_summaries(&results);
    let failed = results.encodes.iter().filter(|entry| entry.error.is_some()).count();
    let mut text = args.output.quiet_text(&results).unwrap_or_else(|| results.to_string());
    if resumed > 0 && !args.output.quiet {
        text += &format!("\n{resumed} of the {count} pairs were scored by an earlier run\n");
    }
    terminal.tell(if failed < count { &text } else { "" }, stdout_is_taken)?;
    results.encodes.iter().for_each(|entry| warn(entry, terminal));
    written?;
    let status = judge(&results, terminal);
    if failed == 0 {
        return Ok(status);
    }
    let kept = journal.filter(|path| path.exists()).map(|path| {
        format!("; {} keeps the others, so the same command tries only those", path.display())
    });
    terminal.error(&format!("{failed} of the {count} pairs failed{}", kept.unwrap_or_default()));
    Ok(FAILURE)
}

/// Makes the batch, which writes the summary files itself, and checks the outputs. It also gives the
/// first of those files.
pub fn prepare<'a>(
    args: &Args,
    request: &'a Request,
    pairs: Vec<Pair>,
    list: Option<&Path>,
) -> Result<(Batch<'a>, Outputs, Option<PathBuf>)> {
    let batch = request.batch(pairs).with_variants();
    let encode = |pair: &Pair| Source::from(&pair.encode).track(pair.track);
    let encodes: Vec<_> = batch.pairs().iter().map(encode).collect();
    let videos = batch.pairs().iter().flat_map(Pair::paths);
    let sources: Vec<_> = videos.chain(request.model_files()).chain(list.map(Into::into)).collect();
    let mut outputs = Outputs::check(&args.output, &encodes, &sources)?;
    let summaries = outputs.take_summary_files();
    let first = summaries.first().cloned();
    Ok((summaries.into_iter().fold(batch, Batch::summary), outputs, first))
}

/// Its place beside a file, if it can be written there.
pub fn journal(beside: &Path) -> Option<PathBuf> {
    let is_file = beside != Path::new("-") && !beside.starts_with("/dev");
    let path = beside.with_added_extension("vmaf-resume");
    (is_file && OutputFile::open(&path).is_ok()).then_some(path)
}

/// The table of a batch leaves out what was done to each pair, so faults of timing are warnings.
fn warn(entry: &EncodeResult, terminal: &Terminal) {
    entry.warnings.iter().for_each(|warning| terminal.warn(warning));
    let EncodeResult { file, frames_missing: missing, frames_repeated: repeated, .. } = entry;
    if missing + repeated > 0 {
        terminal.warn(&format!("{file}: frames missing: {missing}, repeated: {repeated}"));
    }
}
