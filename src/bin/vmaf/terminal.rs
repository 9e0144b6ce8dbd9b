//! Messages and the progress bar, which share standard error.

use std::io::{self, Write};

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

    /// Says what was done to the input, or what is odd about it.
    pub fn warn(&self, message: &str) {
        self.say(style("warning").yellow(), message);
    }

    pub fn error(&self, message: &str) {
        self.end_progress();
        self.say(style("error").red(), message);
    }

    fn say(&self, kind: StyledObject<&str>, message: &str) {
        self.aside(&format!("{}: {}\n", kind.bold().for_stderr(), printable(message)));
    }

    /// Writes to standard error. If that fails, there is nowhere left to say so.
    pub fn aside(&self, text: &str) {
        let write = || drop(io::stderr().write_all(text.as_bytes()));
        if self.bar.position() == 0 { write() } else { self.bar.suspend(write) }
    }

    pub fn start_progress(&self, frames: Option<u64>) {
        let template = match frames {
            Some(_) => "{wide_bar:.cyan/blue} {pos}/{len} frames, {rate} a second, {eta} left",
            None => "{spinner} {pos} frames, {rate} a second, {elapsed} so far",
        };
        let rate = |state: &ProgressState, text: &mut dyn std::fmt::Write| {
            let _ = write!(text, "{:.0}", state.per_sec());
        };
        let look = ProgressStyle::with_template(template).expect("the templates are valid");
        self.bar.set_style(look.with_key("rate", rate));
        frames.inspect(|&frames| self.bar.set_length(frames));
        self.bar.reset_elapsed();
    }

    pub fn advance(&self) {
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

/// Spells out the characters that would steer a terminal, or that XML forbids.
pub fn printable(text: &str) -> String {
    let spell = |c: char| match c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    text.chars().map(spell).collect()
}
