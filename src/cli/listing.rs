//! What the command says of itself: its version, models, features, completions and man page.

use std::fmt::Write;

use crate::{Comparison, Model};
use clap::CommandFactory;
use clap_complete::Shell;

use super::args::Args;

pub fn requested(args: &Args) -> Option<String> {
    match args {
        Args { version: true, .. } => {
            Some(format!("{}\n", crate::LIBVMAF_VERSION.to_string_lossy()))
        }
        Args { list_models: true, .. } => Some(models()),
        Args { list_features: true, .. } => Some(features()),
        Args { completions: Some(shell), .. } => Some(completions(*shell)),
        Args { manual: true, .. } => Some(manual()),
        _ => None,
    }
}

fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "vmaf", &mut script);
    String::from_utf8_lossy(&script).into()
}

fn manual() -> String {
    let (command, mut page) = (Args::command(), Vec::new());
    let man = clap_mangen::Man::new(command.clone().after_help(None));
    man.render(&mut page).expect("a vector takes any write");
    // The examples keep their lines, which troff would run together.
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let examples =
        examples.trim_start_matches("Examples:\n").replace('\\', r"\e").replace('-', r"\-");
    format!("{}.SH EXAMPLES\n.nf\n{examples}\n.fi\n", String::from_utf8_lossy(&page))
}

fn models() -> String {
    let mut text = String::new();
    for name in Model::builtin_names() {
        let _ = writeln!(text, "{name:<27} {}", describe(name));
    }
    text
}

/// Netflix's names are made of words that each state one trait.
fn describe(name: &str) -> String {
    let traits = [
        ("hdr_", "HDR"),
        ("_v0.", "VMAF v0"),
        ("_v1.", "VMAF v1"),
        ("_4k_", "2160p at 1.5 picture heights"),
        ("_2160", "2160p"),
        ("_1d5h", "at 1.5 picture heights"),
        ("_3d0h", "at 3 picture heights"),
        ("_5d0h", "at 5 picture heights, as on a phone"),
        ("_hfr_", "high frame rate"),
        ("neg", "no credit for sharpening"),
        ("_b_", "with a confidence interval"),
        ("_float_", "from floating-point features"),
    ];
    let found = traits.iter().filter(|(word, _)| name.contains(word)).map(|(_, text)| *text);
    let default = (name == Comparison::DEFAULT_MODEL).then_some("the default");
    let for_hdr = (name == Comparison::DEFAULT_HDR_MODEL).then_some("the default for PQ and HLG");
    found.chain(default).chain(for_hdr).collect::<Vec<_>>().join(", ")
}

fn features() -> String {
    let mut text = String::new();
    for extractor in crate::feature::extractors() {
        let name = console::style(extractor.name()).bold();
        let _ = writeln!(text, "{name}: {}", extractor.summary());
        for option in extractor.options() {
            let (name, default, values) = (option.name(), option.default(), option.accepts());
            let _ = writeln!(text, "  {name}={default} ({values})\n      {}", option.help());
        }
        text.push('\n');
    }
    text
}
