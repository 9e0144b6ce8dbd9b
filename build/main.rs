//! Embeds the built-in models.

mod models;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use models::{Manifest, Sources};

fn main() -> ExitCode {
    match write_model_table() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

/// Writes the list of names and file contents that `src/model/builtin.rs` includes.
fn write_model_table() -> Result<(), String> {
    let out = variable("OUT_DIR").expect("Cargo sets OUT_DIR");
    let mut table = String::from("[\n");
    println!("cargo::rerun-if-changed=models/manifest.tsv");
    if cfg!(feature = "builtin-models") {
        let manifest = Manifest::parse(include_str!("../models/manifest.tsv"));
        let sources = sources(&manifest, &out);
        for entry in &manifest.entries {
            let (name, file) = (entry.name, sources.locate(entry)?);
            println!("cargo::rerun-if-changed={}", file.display());
            let _ = writeln!(table, "({name:?}, include_bytes!({file:?})),");
        }
    }
    fs::write(out.join("builtin_models.rs"), table + "]").map_err(|error| error.to_string())
}

fn sources(manifest: &Manifest, out: &Path) -> Sources {
    println!("cargo::rerun-if-env-changed=VMAF_MODEL_DIR");
    println!("cargo::rerun-if-env-changed=VMAF_MODEL_URL");
    let root = variable("CARGO_MANIFEST_DIR").expect("Cargo sets CARGO_MANIFEST_DIR");
    let mirror = env::var("VMAF_MODEL_URL").ok().filter(|url| !url.is_empty());
    Sources {
        folder: variable("VMAF_MODEL_DIR").map(|folder| root.join(folder)),
        bundled: root.join("models"),
        packaging: root.join("Cargo.toml.orig").exists()
            && root.parent().is_some_and(|folder| folder.ends_with("package")),
        url: mirror.unwrap_or_else(|| manifest.source.to_owned()),
        downloads: out.join("models"),
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
