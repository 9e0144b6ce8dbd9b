//! Short names for videos, on pages and in the names of files.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use super::printable;

/// The file stems of `paths`. If any two are alike, all are numbered.
pub(crate) fn tags(paths: &[&Path]) -> Vec<OsString> {
    let stems = || paths.iter().map(|path| path.file_stem().unwrap_or_default());
    // Some file systems ignore case.
    let distinct: HashSet<_> = stems().map(|stem| stem.to_ascii_lowercase()).collect();
    let tag = |(stem, number): (_, u32)| match distinct.len() == paths.len() {
        true => OsString::from(stem),
        false => [format!("{number}.").as_ref(), stem].into_iter().collect(),
    };
    stems().zip(1..).map(tag).collect()
}

/// `names` without the folders that all of them are in.
pub(super) fn short_names(names: &[&str]) -> Vec<String> {
    let first = names.first().copied().unwrap_or_default();
    let mut folders = first.rmatch_indices(std::path::is_separator).map(|(at, _)| &first[..=at]);
    let shared = folders.find(|folder| names.iter().all(|name| name.starts_with(folder)));
    names.iter().map(|name| printable(&name[shared.map_or(0, str::len)..])).collect()
}
