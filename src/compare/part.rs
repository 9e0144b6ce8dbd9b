//! Outcomes as files, and the merging of those that each cover a range of frames.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;

use super::error::{ComparisonError, Result, refuse};
use super::outcome::{Extent, Outcome, Version};
use super::pairing::Pairing;
use super::stint::{DIFFERENT_VIDEOS, Stint, missing};

impl Outcome {
    /// Writes it whole, as JSON, for [`Outcome::merge`].
    pub fn write_part(&self, file: impl Write) -> io::Result<()> {
        Ok(serde_json::to_writer(file, self)?)
    }

    /// Reads a part, in the format of this release or of any before it.
    pub fn read_part(path: impl AsRef<Path>) -> Result<Self, ComparisonError> {
        let path = path.as_ref();
        let refusal = |what: String| ComparisonError::Refused(format!("{} {what}", path.display()));
        let file = File::open(path).map_err(|error| refusal(format!("cannot be read: {error}")))?;
        let mut part: Self = serde_json::from_reader(BufReader::new(file))
            .map_err(|error| refusal(format!("is not a whole file from --part: {error}")))?;
        if part.version == Version::V1 {
            part.pairing = Pairing::in_step(part.extent.start.into()..part.extent.end.into());
        }
        Ok(part)
    }

    /// Joins parts, in any order, into what one run over all the frames gives. Each comes with the
    /// name by which errors call it.
    ///
    /// It refuses parts that leave a gap, overlap, lack scores, or differ in videos or settings.
    pub fn merge(parts: impl IntoIterator<Item = (String, Self)>) -> Result<Self, ComparisonError> {
        let mut parts: Vec<_> = parts.into_iter().collect();
        parts.sort_by_key(|(_, part)| part.extent.start);
        for (name, part) in &parts {
            if let Some(lack) = part.missing_score(&parts) {
                refuse!("{name} lacks {lack}");
            }
        }
        let mut parts = parts.into_iter();
        let Some((mut latest, mut whole)) = parts.next() else {
            refuse!("there are no parts to merge")
        };
        if whole.extent.start > 0 {
            refuse!("{} before {latest}", missing(0, whole.extent.start));
        }
        for (name, part) in parts {
            whole = match whole.joined(part) {
                Ok(joined) => joined,
                Err(why) => refuse!("cannot join {latest} and {name}: {why}"),
            };
            latest = name;
        }
        if !whole.extent.is_last {
            refuse!("the frames from {} on are missing after {latest}", whole.extent.end);
        }
        Ok(whole.settled())
    }

    /// The same for the parts of several encodes, whose outcomes come in the order of their
    /// comparison. A part joins the encode of its name, or else the one that had its place there.
    pub fn merge_all(
        parts: impl IntoIterator<Item = (String, Self)>,
    ) -> Result<Vec<Self>, ComparisonError> {
        let mut parts: Vec<_> = parts.into_iter().collect();
        parts.sort_by_key(|(_, part)| (part.extent.start, part.rung.place));
        let mut encodes: Vec<Vec<(String, Self)>> = Vec::new();
        for (name, part) in parts {
            let firsts = || encodes.iter().map(|parts| &parts[0].1);
            let is_namesake = |first: &Self| {
                (&first.encode, &first.reference, first.ladder())
                    == (&part.encode, &part.reference, part.ladder())
            };
            let by_place = || firsts().position(|first| first.rung == part.rung);
            let home = (firsts().position(|first| is_namesake(first) && first.rung == part.rung))
                .or_else(|| firsts().position(is_namesake).filter(|_| part.extent.start > 0))
                .or_else(|| by_place().filter(|_| part.extent.start > 0))
                // Paths and places may both differ between machines. Digests and seams decide.
                .or((encodes.len() == 1 && part.extent.start > 0).then_some(0));
            match home {
                Some(home) => encodes[home].push((name, part)),
                None => encodes.push(vec![(name, part)]),
            }
        }
        if encodes.is_empty() {
            refuse!("there are no parts to merge");
        }
        encodes.into_iter().map(Self::merge).collect()
    }

    /// The first score that it should have and has not, of any metric that `all` have.
    fn missing_score(&self, all: &[(String, Self)]) -> Option<String> {
        let (frames, step) = (self.pairing.frames(), self.scores.subsample.max(1));
        let Extent { start, end, .. } = self.extent;
        if !frames.is_empty() && (frames.end != u64::from(end) || frames.start < u64::from(start)) {
            return Some(format!("the pairs of its frames {start}:{end}"));
        }
        let peers = all.iter().map(|(_, part)| part).filter(|part| part.settings == self.settings);
        let stored = peers.flat_map(|part| part.scores.metrics().map(|series| series.name()));
        let mut names = stored.chain(self.rows.iter().map(|row| row.metric.as_str()));
        names.find_map(|name| {
            let series = self.scores.metric(name).ok();
            let mut due =
                (frames.start.next_multiple_of(step.into())..frames.end).step_by(step as usize);
            let frame =
                due.find(|&frame| series.is_none_or(|series| series.get(frame as u32).is_none()))?;
            Some(format!("the score of {name} at frame {frame}"))
        })
    }

    pub(super) fn joined(self, next: Self) -> Result<Self, String> {
        if self.version != next.version {
            return Err("they were written by different releases; score one of them again".into());
        }
        if self.settings != next.settings {
            let [ours, theirs] = [&self.settings, &next.settings].map(|all| all.join(" "));
            return Err(format!("one was scored with `{ours}` and the other with `{theirs}`"));
        }
        let conversions =
            |part: &Self| part.plan.as_ref().map(|plan| [plan.reference(), plan.encode()]);
        let digests = self.digests.iter().zip(&next.digests);
        if digests.filter_map(|(a, b)| a.as_ref().zip(b.as_ref())).any(|(a, b)| a.contradicts(b))
            || conversions(&self) != conversions(&next)
        {
            return Err(DIFFERENT_VIDEOS.into());
        }
        let Self { extent, pairing, scores, backend, clock, .. } = self;
        let mut whole = Stint { extent, pairing, scores, backend, clock, kept: Default::default() };
        let Self { extent, pairing, scores, backend, clock, .. } = next;
        whole.append(Stint {
            extent,
            pairing,
            scores,
            backend,
            clock,
            kept: Default::default(),
        })?;
        let Stint { extent, pairing, scores, backend, clock, .. } = whole;
        // A part that lies in a slate has no features to list.
        let rows = std::cmp::max_by_key(self.rows, next.rows, Vec::len);
        let coding = self.coding.joined(&next.coding);
        Ok(Self { extent, pairing, scores, backend, rows, coding, clock, ..self })
    }
}
