//! What a comparison has to tell its user.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::pairing::{Pairing, Surplus};

/// How many stretches of frames a note lists.
const LISTED: usize = 6;

/// One line on what was done to a pair of videos, or on what is odd about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    weight: Weight,
    text: String,
}

/// How much a [`Note`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Weight {
    /// To be expected, as the scaling of a smaller encode is.
    Routine,
    /// The encode lacks or adds frames.
    Notable,
    /// The score may not mean what the user thinks.
    Warning,
}

impl Note {
    pub(super) fn routine(text: String) -> Self {
        Self { weight: Weight::Routine, text }
    }

    pub(super) fn warning(text: String) -> Self {
        Self { weight: Weight::Warning, text }
    }

    /// How much it matters.
    pub fn weight(&self) -> Weight {
        self.weight
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub(super) fn frames(count: u64) -> String {
    if count == 1 { "1 frame".into() } else { format!("{count} frames") }
}

/// As in "3 frames (7, 20-21)".
pub(super) fn listed(ranges: &[Range<u64>]) -> String {
    let span = |range: &Range<u64>| match range.end.saturating_sub(1) {
        last if last <= range.start => last.to_string(),
        last => format!("{}-{last}", range.start),
    };
    let spans =
        ranges.iter().take(LISTED).map(span).chain((ranges.len() > LISTED).then(|| "...".into()));
    let count = ranges.iter().map(|range| range.end.saturating_sub(range.start));
    format!(
        "{} ({})",
        frames(count.fold(0, u64::saturating_add)),
        spans.collect::<Vec<_>>().join(", ")
    )
}

/// `first` is the first frame that was asked for.
pub(super) fn of_pairing(
    pairing: &Pairing,
    [reference, encode]: [&str; 2],
    first: u64,
) -> Vec<Note> {
    let (scored, mut notes) = (pairing.frames(), Vec::new());
    let Some(shown) =
        pairing.reference_of(scored.start).zip(pairing.reference_of(scored.end.max(1) - 1))
    else {
        return notes;
    };
    if !pairing.is_in_step() {
        let (start, last, (from, to)) = (scored.start, scored.end - 1, shown);
        let paired =
            format!("{encode}: frames {start}-{last} paired with {from}-{to} of {reference}");
        let faults = [
            (first < start).then(|| format!("{} before them not scored", frames(start - first))),
            Some(pairing.missing())
                .filter(|all| !all.is_empty())
                .map(|all| format!("lacks the reference's {}", listed(all))),
            Some(pairing.repeated())
                .filter(|all| !all.is_empty())
                .map(|all| format!("repeats or inserts {}", listed(all))),
        ];
        let weight =
            if faults.iter().any(Option::is_some) { Weight::Notable } else { Weight::Routine };
        let parts: Vec<_> = [paired].into_iter().chain(faults.into_iter().flatten()).collect();
        notes.push(Note { weight, text: parts.join("; ") });
    }
    if let Some(surplus) = pairing.surplus() {
        let (shorter, end, longer, next, count) = match surplus {
            Surplus::Reference(count) => (encode, scored.end, reference, shown.1 + 1, count),
            Surplus::Encode(count) => (reference, shown.1 + 1, encode, scored.end, count),
        };
        let count = count.map_or("more".into(), |count| count.to_string());
        notes.push(Note::warning(format!(
            "{shorter} has {} and {longer} has {count}; those from {next} on have no partner, and do \
             not count",
            frames(end)
        )));
    }
    if pairing.looks_unrelated() {
        notes.push(Note::warning(format!(
            "{encode} and {reference} look unrelated: most frames do not match, so the score says little"
        )));
    }
    notes
}
