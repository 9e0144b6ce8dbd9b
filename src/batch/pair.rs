//! One entry of a batch.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::{EncodeResult, Source};

/// A reference and an encode, for a [`Batch`](crate::Batch).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pair {
    /// The reference's path, which is also its name.
    pub reference: PathBuf,
    /// The encode's.
    pub encode: PathBuf,
    /// Where relative paths start.
    pub folder: PathBuf,
    /// The encode's video track, for one of the variants of a DASH manifest.
    pub track: Option<usize>,
    /// The name of a ladder, among those of the same reference.
    pub ladder: Option<String>,
    /// Any text to carry into the results.
    pub tags: IndexMap<String, String>,
    /// Its line in a list, counted from 1.
    pub line: Option<usize>,
    /// Why that line names no pair.
    pub flaw: Option<String>,
}

impl Pair {
    /// With no ladder and no tags.
    pub fn new(reference: impl Into<PathBuf>, encode: impl Into<PathBuf>) -> Self {
        Self { reference: reference.into(), encode: encode.into(), ..Self::default() }
    }

    /// The paths of the reference and of the encode, from the working folder.
    pub fn paths(&self) -> [PathBuf; 2] {
        // Standard input cannot serve a batch, so `-` is a file.
        let named = |path: PathBuf| if path == Path::new("-") { "./-".into() } else { path };
        [&self.reference, &self.encode].map(|path| named(self.folder.join(path)))
    }

    pub(super) fn sources(&self) -> [Source; 2] {
        let [reference, encode] = self.paths().map(Source::from);
        [reference, encode.variant(self.track)]
    }

    /// The pairs that it stands for, given the variants of its encode.
    pub(super) fn spread(self, variants: &[Source]) -> Vec<Self> {
        let ladder = self.ladder.clone().or_else(|| Some(self.encode.display().to_string()));
        let pair = |variant: &Source| {
            let path = variant.path()?;
            let encode = path.strip_prefix(&self.folder).unwrap_or(path).into();
            Some(Self {
                encode,
                track: variant.chosen_track(),
                ladder: ladder.clone(),
                ..self.clone()
            })
        };
        if variants.is_empty() { vec![self] } else { variants.iter().filter_map(pair).collect() }
    }

    /// Gives an entry the words of the list.
    pub(super) fn label(&self, entry: EncodeResult) -> EncodeResult {
        EncodeResult {
            file: Source::from(&self.encode).variant(self.track).name().into(),
            reference: self.reference.display().to_string(),
            ladder: self.ladder.clone(),
            tags: self.tags.clone(),
            ..entry
        }
    }
}
