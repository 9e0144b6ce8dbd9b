//! The worst stretches of an encode.
//!
//! A stretch grows from the worst half second that no other has taken. It reaches as far as the
//! scores stay nearer to that half second's than to the median.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Pick;
use super::clock::Timecode;
use super::outcome::{Outcome, Row, quality_sign};

/// In seconds.
const WINDOW: f64 = 0.5;
/// The frame rate that sizes the window of a video that states none.
const USUAL_RATE: f64 = 24.0;
/// A first frame has no motion, which costs it up to about this much of a model's score.
const STILLNESS: f64 = 30.0;

/// Consecutive frames of an encode that score badly, from [`Outcome::worst_stretches`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stretch {
    /// The metric's name in logs.
    pub metric: String,
    /// The encode's frames.
    pub frames: Range<u32>,
    /// When the first of them is shown and when the last ends, if the encode has a frame rate.
    pub times: Option<Range<Timecode>>,
    /// Their mean score.
    pub mean: f64,
    /// The worst of them. Of a pipe whose frames were kept, it is the worst of those.
    pub worst_frame: u32,
    /// Its score.
    pub worst_score: f64,
}

impl Stretch {
    /// Its timecodes, or else its frames.
    pub(crate) fn place(&self) -> String {
        match &self.times {
            Some(times) => format!("{} to {}", times.start, times.end),
            None => format!("frames {}", self.frame_span()),
        }
    }

    /// Its first and its last frame.
    pub(crate) fn frame_span(&self) -> String {
        format!("{}-{}", self.frames.start, self.frames.end.saturating_sub(1))
    }
}

/// How many stretches of each encode a summary or a report shows.
pub(crate) fn stretches_each(encodes: usize) -> usize {
    (12 / encodes.max(1)).clamp(1, Pick::STRETCHES)
}

impl Outcome {
    /// Up to `count` stretches that score worse than usual, by the first of the
    /// [`metrics`](Self::metrics) that measures quality. They lie apart, and the one with the worst
    /// half second is first.
    pub fn worst_stretches(&self, count: usize) -> Vec<Stretch> {
        let search = Search::of_first(&self.rows, self.clock.rate, self.scores.subsample);
        let found =
            search.and_then(|(row, search)| Some((self.scores.metric(&row.metric).ok()?, search)));
        let Some((series, search)) = found else { return Vec::new() };
        let scores: Vec<_> = series.iter().filter(|(_, score)| score.is_finite()).collect();
        let stretch = |Dip { places, worst }| {
            let (worst, scores) = (scores[worst], &scores[places]);
            let kept = scores.iter().copied().filter(|&(frame, _)| self.has_kept(frame));
            let worst_kept =
                kept.min_by(|a, b| (search.sign * a.1).total_cmp(&(search.sign * b.1)));
            let (worst_frame, worst_score) =
                worst_kept.filter(|_| !self.has_kept(worst.0)).unwrap_or(worst);
            let frames = scores[0].0..scores[scores.len() - 1].0.saturating_add(1);
            let times = self.time_of(frames.start).zip(self.time_of(frames.end));
            let mean = scores.iter().map(|(_, score)| score).sum::<f64>() / scores.len() as f64;
            let (metric, times) = (series.label().to_owned(), times.map(|(start, end)| start..end));
            Stretch { metric, frames, times, mean, worst_frame, worst_score }
        };
        search.dips(&scores, count).into_iter().map(stretch).collect()
    }

    /// When a player shows a frame of the encode, unless that has no frame rate.
    pub fn time_of(&self, frame: u32) -> Option<Timecode> {
        self.clock.time(frame)
    }
}

/// A stretch, as places among the scores.
#[derive(Debug, PartialEq)]
pub(super) struct Dip {
    places: Range<usize>,
    pub worst: usize,
}

/// How one metric's scores are searched.
#[derive(Clone, Copy)]
pub(super) struct Search {
    /// How many scores half a second has.
    pub window: usize,
    /// 1 where more is better, and -1 where less is.
    sign: f64,
    is_model: bool,
}

impl Search {
    /// The first of `rows` that measures quality, and its search.
    pub fn of_first(rows: &[Row], rate: Option<f64>, subsample: u32) -> Option<(&Row, Self)> {
        let window = WINDOW * rate.unwrap_or(USUAL_RATE) / f64::from(subsample.max(1));
        let window = (window.round() as usize).clamp(1, 120);
        rows.iter().find_map(|row @ Row { metric, is_model, .. }| {
            Some((
                row,
                Self { window, sign: quality_sign(metric, *is_model)?, is_model: *is_model },
            ))
        })
    }

    pub fn dips(self, scores: &[(u32, f64)], count: usize) -> Vec<Dip> {
        if scores.is_empty() {
            return Vec::new();
        }
        let (losses, window) = (self.losses(scores), self.window.min(scores.len().div_ceil(4)));
        let mut depths: Vec<f64> = losses.windows(window).map(|part| part.iter().sum()).collect();
        let mut dips: Vec<Dip> = Vec::new();
        while dips.len() < count {
            let seed = highest(&depths, 0..depths.len());
            if depths[seed] <= 0.0 && !dips.is_empty() {
                break;
            }
            let taken = || dips.iter().map(|dip| &dip.places);
            let start = taken().map(|other| other.end).filter(|&end| end <= seed).max();
            let end = taken().map(|other| other.start).filter(|&start| start > seed).min();
            let centre = highest(&losses, seed..seed + window);
            let edge = depths[seed].max(0.0) / window as f64 / 2.0;
            let before = reach(losses[start.unwrap_or(0)..centre].iter().rev(), edge, window);
            let after = reach(losses[centre + 1..end.unwrap_or(losses.len())].iter(), edge, window);
            let places = centre - before..centre + 1 + after;

            // No later seed may lie in it, or within a window of it.
            let near = places.start.saturating_sub(2 * window - 1)..places.end + window;
            depths.iter_mut().take(near.end).skip(near.start).for_each(|depth| *depth = 0.0);
            dips.push(Dip { worst: highest(&losses, places.clone()), places });
        }
        dips
    }

    /// By how much each score is worse than the median.
    fn losses(self, scores: &[(u32, f64)]) -> Vec<f64> {
        let mut losses: Vec<_> = scores.iter().map(|(_, score)| -self.sign * score).collect();
        if let ([first, second, ..], true) = (&mut losses[..], self.is_model) {
            *first = second.clamp(*first - STILLNESS, *first);
        }
        let median = *losses.clone().select_nth_unstable_by(scores.len() / 2, f64::total_cmp).1;
        losses.into_iter().map(|loss| loss - median).collect()
    }
}

/// The last of the `places` with the highest value.
fn highest(values: &[f64], places: Range<usize>) -> usize {
    places.max_by(|&a, &b| values[a].total_cmp(&values[b])).expect("there is a score")
}

/// How many of `losses` together exceed `edge` the most. A gap of `patience` scores ends the search.
fn reach<'a>(losses: impl Iterator<Item = &'a f64>, edge: f64, patience: usize) -> usize {
    let (mut excess, mut gap, mut best) = (0.0, 0, (0.0, 0));
    for (count, &loss) in (1..).zip(losses) {
        (excess, gap) = (excess + loss - edge, if loss < edge { gap + 1 } else { 0 });
        if gap >= patience {
            break;
        }
        if excess >= best.0 {
            best = (excess, count);
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODEL: Search = Search { window: 12, sign: 1.0, is_model: true };

    /// The dips of 1,000 scores that ripple about 90, less each of `faults` in its frames.
    fn dips(search: Search, faults: &[(Range<u32>, f64)], count: usize) -> Vec<Range<usize>> {
        let score = |frame: u32| {
            let faults = faults.iter().filter(|(frames, _)| frames.contains(&frame));
            90.0 + f64::from(frame * 7 % 5) / 4.0 - faults.map(|(_, loss)| loss).sum::<f64>()
        };
        let scores: Vec<_> = (0..1000).map(|frame| (frame, score(frame))).collect();
        search.dips(&scores, count).into_iter().map(|dip| dip.places).collect()
    }

    #[test]
    fn stretches_have_the_edges_of_their_faults_and_the_worst_is_first() {
        let faults = [(100..300, 10.0), (500..505, 40.0), (970..1000, 30.0), (320..350, 8.0)];
        assert_eq!(dips(MODEL, &faults, 4), [970..1000, 500..505, 100..300, 320..350]);
    }

    #[test]
    fn a_stretch_spans_a_good_frame_but_not_a_good_second() {
        let faults = [(100..150, 30.0), (151..200, 28.0), (224..300, 25.0)];
        assert_eq!(dips(MODEL, &faults, 2), [100..200, 224..300]);
    }

    #[test]
    fn the_first_frame_is_forgiven_its_lack_of_motion_but_not_its_ruin() {
        let first = |loss| dips(MODEL, &[(0..1, loss), (600..606, 3.0)], 1).remove(0);
        assert_eq!([20.0, 80.0].map(first), [600..606, 0..1]);
    }

    #[test]
    fn a_rise_is_the_fault_where_lower_is_better() {
        let banding = Search { sign: -1.0, is_model: false, ..MODEL };
        assert_eq!(dips(banding, &[(40..70, -5.0), (600..640, 20.0)], 1).remove(0), 40..70);
    }

    #[test]
    fn even_scores_are_one_stretch_at_any_length() {
        for length in [1, 2, 3, 50] {
            let scores: Vec<_> = (0..length).map(|frame| (frame as u32, 97.3)).collect();
            assert_eq!(MODEL.dips(&scores, 3), [Dip { places: 0..length, worst: length - 1 }]);
        }
    }
}
