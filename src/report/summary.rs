//! The pooled scores, for people.

use std::fmt;

use super::escape::printable;
use super::results::text::write_table;
use crate::{Note, Outcome, Results, Weight};

/// The outcomes of a comparison as text: two lines about the run, a row for each metric of each
/// encode, any BD-rates, the worst stretches, and what was done to the videos. Warnings are left to [`notes`](Self::notes).
///
/// ```no_run
/// let outcomes = vmaf::Comparison::new("master.mov").encode("encode.mp4").run()?;
/// print!("{}", vmaf::Summary(&outcomes));
/// # Ok::<(), vmaf::ComparisonError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Summary<'a>(pub &'a [Outcome]);

impl Summary<'_> {
    /// The notes of all the outcomes, each once.
    pub fn notes(self) -> Vec<Note> {
        let mut notes = Vec::new();
        for note in self.0.iter().flat_map(Outcome::notes) {
            notes.extend((!notes.contains(&note)).then_some(note));
        }
        notes
    }

    /// A line for each model, as libvmaf's command prints it. Several encodes are named first.
    pub fn means(self) -> String {
        Results::new(self.0).means()
    }

    fn introduction(self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(longest) =
            self.0.iter().rev().max_by_key(|outcome| outcome.scores().frame_count())
        else {
            return Ok(());
        };
        let subject = match self.0.len() {
            1 => longest.encode().to_owned(),
            count => format!("{count} encodes"),
        };
        writeln!(f, "{}", printable(&format!("{subject} against {}", longest.reference())))?;
        let (scores, extent) = (longest.scores(), longest.extent());
        let mut formats: Vec<_> = Vec::new();
        for format in self.0.iter().filter_map(|outcome| outcome.scores().format()) {
            formats.extend(Some(format.to_string()).filter(|text| !formats.contains(text)));
        }
        let frames = match (extent.start, scores.frame_count(), extent.is_last) {
            (0, 1, true) => "1 frame".into(),
            (0, count, true) => format!("{count} frames"),
            (start, ..) => format!("frames {start}:{}", extent.end),
        };
        let rate = scores.frame_count() as f64 / scores.elapsed().as_secs_f64().max(1e-9);
        let (formats, backend) = (formats.join(" and "), printable(longest.backend()));
        writeln!(f, "{formats}, {frames} at {rate:.1} a second, {backend}\n")
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.introduction(f)?;
        let results = Results::new(self.0);
        write_table(f, &results.columns())?;
        results.write_bd_rates(f)?;
        results.write_stretches(f)?;
        let done = self.notes().into_iter().filter(|note| note.weight() < Weight::Warning);
        done.enumerate().try_for_each(|(position, note)| {
            writeln!(f, "{}{}", if position == 0 { "\n" } else { "" }, printable(&note.to_string()))
        })
    }
}
