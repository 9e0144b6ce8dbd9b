//! Pairings that advance at a steady pace.

use super::timeline::Timeline;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Line {
    /// One for one, with this many added to the encode's index.
    Counted(i64),
    /// By timestamps, with this many seconds added to the encode's.
    Timed(f64),
}

/// Both videos, as far as they are in sight.
pub struct Videos {
    pub reference: Timeline,
    pub encode: Timeline,
    /// Whether both state a frame rate.
    pub are_timed: bool,
}

impl Line {
    pub fn is_timed(self) -> bool {
        matches!(self, Self::Timed(_))
    }
}

impl Videos {
    /// The reference frame that `line` gives a frame of the encode.
    pub fn on(&self, line: Line, frame: i64) -> i64 {
        match line {
            Line::Counted(offset) => frame + offset,
            Line::Timed(offset) => self.reference.frame_at(self.encode.time(frame) + offset),
        }
    }

    /// The line that pairs `frame` with `shown`.
    pub fn through(&self, is_timed: bool, frame: i64, shown: i64) -> Line {
        match is_timed {
            true => Line::Timed(
                self.reference.time(shown) + self.margin(shown) - self.encode.time(frame),
            ),
            false => Line::Counted(shown - frame),
        }
    }

    /// How far inside a frame's time a line stays, to be safe from the rounding of timestamps.
    fn margin(&self, shown: i64) -> f64 {
        let duration = self.reference.time(shown + 1) - self.reference.time(shown);
        duration.min(self.reference.period).min(self.encode.period) / 4.0
    }

    /// Whether a conversion of rates may step from `before` to `shown` at `frame`, although `line`
    /// says one more or less. Converters differ in how they round, and so in where they drop and
    /// repeat.
    pub fn may_round(&self, line: Line, frame: i64, before: Option<i64>, shown: i64) -> bool {
        if !line.is_timed() || (shown - self.on(line, frame)).abs() != 1 || Some(shown) < before {
            return false;
        }
        let Some(before) = before else { return !self.has_whole_ratio() };
        let interval = self.interval(frame);
        let time = |frame| self.reference.time(frame);
        let overlap = (time(before + 1) + interval).min(time(shown + 1))
            - (time(before) + interval).max(time(shown));
        let ratio = self.ratio();
        overlap > (0.1 * interval.min(self.reference.period)).max(0.0025)
            || !self.has_whole_ratio() && ((shown - before) as f64 - ratio).abs() < 1.0
    }

    /// The nearest line to `line` that pairs `frame` with its neighbour `shown`.
    pub fn rounded(&self, line: Line, frame: i64, shown: i64) -> Line {
        let margin = self.margin(shown) / 8.0;
        let time = match shown > self.on(line, frame) {
            true => self.reference.time(shown) + margin,
            false => self.reference.time(shown + 1) - margin,
        };
        Line::Timed(time - self.encode.time(frame))
    }

    /// The reference's frames to one of the encode's, by their stated rates.
    fn ratio(&self) -> f64 {
        self.encode.period / self.reference.period
    }

    pub fn has_whole_ratio(&self) -> bool {
        (self.ratio() - self.ratio().round()).abs() < 1e-4
    }

    fn interval(&self, frame: i64) -> f64 {
        self.encode.time(frame) - self.encode.time(frame - 1)
    }

    /// The longest step from `before` that the encode's frame rate explains at `frame`. A long
    /// interval is a rate only if one beside it is as long. Alone, it is a gap.
    pub fn usual_step(&self, line: Line, frame: i64, before: i64) -> i64 {
        if !line.is_timed() {
            return 1;
        }
        let usual =
            self.interval(frame).min(self.interval(frame - 1).max(self.interval(frame + 1)));
        let latest = self.reference.time(before + 1) + usual - self.margin(before);
        let stated = if self.has_whole_ratio() { 1 } else { self.ratio().ceil() as i64 };
        (self.reference.frame_at(latest) - before).max(stated)
    }
}
