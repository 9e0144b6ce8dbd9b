//! Imports point one way, down the list in docs/architecture.md.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// The modules, from the top.
const LAYERS: [&str; 16] = [
    "cli",
    "capi",
    "batch",
    "report",
    "compare",
    "input",
    "engine",
    "score",
    "model",
    "feature",
    "extractor",
    "convert",
    "picture",
    "math",
    "simd",
    "cuda",
];
/// Any module may use these. Only the error type names the modules above it.
const COMMON: [&str; 3] = ["error", "fingerprint", "memory"];

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// A file without its comments, and without its unit tests, which may use the crate as users do.
fn code(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| !line.ends_with("mod tests {"));
    lines.map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join("\n")
}

fn first_name(text: &str) -> &str {
    text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

/// The first name of the path at the start of `text`, or of each path in its braces.
fn heads(text: &str) -> Vec<&str> {
    let (mut depth, mut names) = (0, vec![first_name(text)]);
    for (at, character) in text.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (depth, character) {
            (0, _) => break,
            (1, '{' | ',') => names.push(first_name(&text[at + 1..])),
            _ => {}
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// The module of each name that the crate's root exports.
fn exports(root: &str) -> HashMap<&str, &str> {
    let paths = root.split("use ").skip(1).filter_map(|path| path.split_once("::"));
    paths.flat_map(|(module, rest)| heads(rest).into_iter().map(move |n| (n, module))).collect()
}

/// The modules above `module` that `code` names, which reaches the root by `supers` steps.
fn upward<'a>(root: &'a str, module: &str, supers: usize, code: &'a str) -> Vec<&'a str> {
    let (exports, to_root) = (exports(root), "super::".repeat(supers));
    let rank =
        |module: &str| LAYERS.iter().position(|&layer| layer == module).unwrap_or(LAYERS.len());
    let paths = code.split("crate::").skip(1).chain(code.split(&to_root).skip(1));
    let used = paths.flat_map(heads).map(|name| exports.get(name).copied().unwrap_or(name));
    used.filter(|used| rank(used) < rank(module)).collect()
}

#[test]
fn no_module_imports_from_above_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (root, mut faults) = (code(&src.join("lib.rs")), Vec::new());
    for path in sources(src.clone()) {
        let place = path.strip_prefix(&src).unwrap().with_extension("");
        let names: Vec<_> = place.iter().map(|name| name.to_str().unwrap()).collect();
        let module = names[0];
        if ["lib", "bin", "error"].contains(&module) || names.contains(&"tests") {
            continue;
        }
        assert!(LAYERS.contains(&module) || COMMON.contains(&module), "{module} has no layer");
        let supers = names.iter().filter(|&&name| name != "mod").count();
        let code = code(&path);
        let above = upward(&root, module, supers, &code);
        faults.extend(above.iter().map(|used| format!("{} imports {used}", place.display())));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn imports_are_found_in_each_form() {
    let root = "pub use engine::{Input, Scorer}; pub use simd::Isa;";
    let code =
        "use crate::{Isa, model::{a, score}, Scorer}; super::super::report::f(crate::simd::X)";
    assert_eq!(upward(root, "picture", 2, code), ["model", "engine", "report"]);
}
