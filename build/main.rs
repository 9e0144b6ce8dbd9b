//! Embeds the built-in models.

mod models;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use models::{Entry, Sources, parse_manifest};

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
        let (entries, sources) =
            (parse_manifest(include_str!("../models/manifest.tsv")), sources(&out));
        let watch = |path: &Path| println!("cargo::rerun-if-changed={}", path.display());
        for (Entry { name, .. }, file) in entries.iter().zip(sources.locate_all(&entries)?) {
            if let Some(file) = file {
                watch(&file);
                let _ = writeln!(table, "({name:?}, Some(include_bytes!({file:?}))),");
            } else {
                // The file may yet be added to one of these.
                let folders = sources.folder.iter().chain([&sources.bundled]);
                folders.filter(|folder| folder.exists()).for_each(|folder| watch(folder));
                let _ = writeln!(table, "({name:?}, None),");
            }
        }
    }
    fs::write(out.join("builtin_models.rs"), table + "]").map_err(|error| error.to_string())
}

fn sources(out: &Path) -> Sources {
    println!("cargo::rerun-if-env-changed=VMAF_MODEL_DIR");
    println!("cargo::rerun-if-env-changed=VMAF_MODEL_URL");
    let root = variable("CARGO_MANIFEST_DIR").expect("Cargo sets CARGO_MANIFEST_DIR");
    let mirror = env::var("VMAF_MODEL_URL").ok().filter(|url| !url.is_empty());
    Sources {
        folder: variable("VMAF_MODEL_DIR").map(|folder| root.join(folder)),
        bundled: root.join("models"),
        packaging: root.join("Cargo.toml.orig").exists()
            && root.parent().is_some_and(|folder| folder.ends_with("package")),
        mirror,
        downloads: out.join("models"),
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
