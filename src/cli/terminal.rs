//! Messages and the progress bar, which share standard error.

use std::io::{self, Write};
use std::time::Duration;

use crate::{Progress, printable};
use anyhow::{Context, Result};
use console::{StyledObject, style};
use indicatif::{ProgressBar, ProgressState, ProgressStyle};

#[derive(Clone)]
pub struct Terminal {
    /// It draws nothing unless standard error is a terminal.
    bar: ProgressBar,
}

impl Terminal {
    pub fn new(quiet: bool) -> Self {
        Self { bar: if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() } }
    }

    pub fn warn(&self, message: &str) {
        self.say(style("warning").yellow(), message);
    }

    pub fn error(&self, message: &str) {
        self.end_progress();
        self.complain(message);
    }

    /// An error after which the work goes on.
    pub fn complain(&self, message: &str) {
        self.say(style("error").red(), message);
    }

    /// Prints results: on standard output, unless that `is_taken`.
    pub fn tell(&self, text: &str, is_taken: bool) -> Result<()> {
        if !is_taken {
            return print(text);
        }
        self.aside(text);
        Ok(())
    }

    fn say(&self, kind: StyledObject<&str>, message: &str) {
        self.aside(&format!("{}: {}\n", kind.bold().for_stderr(), printable(message)));
    }

    /// Writes to standard error. If that fails, there is nowhere left to say so.
    fn aside(&self, text: &str) {
        let write = || drop(io::stderr().write_all(text.as_bytes()));
        if self.bar.position() == 0 { write() } else { self.bar.suspend(write) }
    }

    pub fn show(&self, Progress { done, total, .. }: Progress) {
        if done == 0 {
            self.start_progress(total.is_some());
        }
        total.inspect(|&total| self.bar.set_length(total));
        self.bar.set_position(done);
    }

    fn start_progress(&self, has_length: bool) {
        let template = match has_length {
            true => "{wide_bar:.cyan/blue} {pos}/{len} frames, {rate} a second, {eta} left",
            false => "{spinner} {pos} frames, {rate} a second, {elapsed} so far",
        };
        let rate = |state: &ProgressState, text: &mut dyn std::fmt::Write| {
            let _ = write!(text, "{:.0}", state.per_sec());
        };
        let look = ProgressStyle::with_template(template).expect("the templates are valid");
        self.bar.set_style(look.with_key("rate", rate));
        self.bar.reset_elapsed();
    }

    pub fn start_pairs(&self, count: usize) {
        let template = "{wide_bar:.cyan/blue} {pos}/{len} pairs, {elapsed} so far, {eta} left";
        self.bar.set_style(ProgressStyle::with_template(template).expect("it is valid"));
        self.bar.set_length(count as u64);
        self.bar.enable_steady_tick(Duration::from_millis(500));
    }

    pub fn count_pair(&self) {
        self.bar.inc(1);
    }

    pub fn end_progress(&self) {
        self.bar.finish_and_clear();
    }
}

/// Writes to standard output. A reader that has had enough, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}
