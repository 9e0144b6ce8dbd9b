//! What a batch has found so far, and the files that keep it.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::journal::{Journal, Stamp};
use crate::{ComparisonError, EncodeResult, Error, Results};

/// Writing the summaries again takes at most one part in this many of the time.
const REST: u32 = 20;

pub(super) struct Books {
    /// One for each pair.
    pub entries: Vec<Option<EncodeResult>>,
    stamps: Vec<Option<Stamp>>,
    journal: Option<Journal>,
    summaries: Vec<PathBuf>,
    /// Whether the summaries lack an entry, and when they may next be written.
    is_stale: bool,
    next_save: Instant,
}

fn failure(cause: Error) -> ComparisonError {
    ComparisonError::Engine { subject: "cannot keep the finished pairs".into(), cause }
}

impl Books {
    /// They start with the entries that the journal has under these stamps.
    pub fn open(
        stamps: Vec<Option<Stamp>>,
        journal: Option<&Path>,
        summaries: Vec<PathBuf>,
    ) -> Result<Self, ComparisonError> {
        let open = |path: &Path| {
            Journal::open(path)
                .map_err(|cause| Error::system(format!("write {}", path.display()), cause))
        };
        let journal = journal.map(open).transpose().map_err(failure)?;
        let entries = stamps.iter().map(|&stamp| journal.as_ref()?.get(stamp?).cloned()).collect();
        Ok(Self { entries, stamps, journal, summaries, is_stale: false, next_save: Instant::now() })
    }

    pub fn enter(&mut self, place: usize, entry: EncodeResult) -> Result<(), ComparisonError> {
        let stamp = self.stamps[place].filter(|_| entry.error.is_none());
        if let Some((journal, stamp)) = self.journal.as_mut().zip(stamp) {
            journal.add(stamp, &entry).map_err(|cause| failure(Error::system("write", cause)))?;
        }
        // Failures alone are no reason to replace an earlier summary just yet.
        self.is_stale |= entry.error.is_none();
        self.entries[place] = Some(entry);
        Ok(())
    }

    /// Brings the summaries up to date, if that is due or if it is the `last_chance`.
    pub fn save(&mut self, last_chance: bool) -> Result<(), ComparisonError> {
        let started = Instant::now();
        if self.is_stale && !self.summaries.is_empty() && (last_chance || started >= self.next_save)
        {
            self.write(&self.results())?;
            (self.is_stale, self.next_save) = (false, started + REST * started.elapsed());
        }
        Ok(())
    }

    /// Ends a batch in which every pair has had its turn.
    pub fn close(self) -> Result<Results, ComparisonError> {
        let results = self.results();
        self.write(&results)?;
        let has_failures = results.encodes.iter().any(|entry| entry.error.is_some());
        self.journal.into_iter().for_each(|journal| journal.close(has_failures));
        Ok(results)
    }

    fn results(&self) -> Results {
        let results: Results = self.entries.iter().flatten().cloned().collect();
        Results { complete: results.encodes.len() == self.entries.len(), ..results }
    }

    fn write(&self, results: &Results) -> Result<(), ComparisonError> {
        self.summaries.iter().try_for_each(|path| results.save(path)).map_err(failure)
    }
}
