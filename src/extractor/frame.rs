//! What an extractor reads.

use std::ops::{BitOr, Range};

use crate::picture::Channels;

/// How many earlier frames an extractor may read.
pub(crate) const HISTORY: usize = 2;

/// The pictures of one frame and of those before it, in any form `P`.
#[derive(Clone)]
pub(crate) struct Frame<P> {
    pub reference: P,
    pub distorted: P,
    /// The previous frame first. `None` before the first frame, and beyond what [`Needs`] asks for.
    pub earlier_reference: [Option<P>; HISTORY],
    pub earlier_distorted: [Option<P>; HISTORY],
}

impl<P> Frame<P> {
    pub fn try_map<'a, Q, E>(
        &'a self,
        mut f: impl FnMut(&'a P) -> Result<Q, E>,
    ) -> Result<Frame<Q>, E> {
        let (reference, distorted) = (f(&self.reference)?, f(&self.distorted)?);
        let mut earlier = |[first, second]: &'a [Option<P>; HISTORY]| {
            Ok([first.as_ref().map(&mut f).transpose()?, second.as_ref().map(&mut f).transpose()?])
        };
        Ok(Frame {
            reference,
            distorted,
            earlier_reference: earlier(&self.earlier_reference)?,
            earlier_distorted: earlier(&self.earlier_distorted)?,
        })
    }
}

/// What an extractor reads, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    pub reference: Channels,
    pub distorted: Channels,
    /// How many earlier references it reads, up to [`HISTORY`].
    pub earlier_reference: usize,
    pub earlier_distorted: usize,
    /// How many later frames must be in before all of a frame's scores are known.
    pub lookahead: usize,
    /// Whether it also scores the frames that subsampling skips.
    pub every_frame: bool,
}

impl Needs {
    /// The same planes of both pictures, and nothing of other frames.
    pub fn both(channels: Channels) -> Self {
        Self { reference: channels, distorted: channels, ..Self::default() }
    }

    /// The planes read of the reference, and of the distorted picture.
    pub fn channels(self) -> [Channels; 2] {
        [self.reference, self.distorted]
    }

    /// Those of `frames` that need measuring, and the place among them of each frame's sums.
    /// An extractor that reads references alone has the same sums wherever those are the same.
    pub fn distinct<'a, P>(
        self,
        frames: impl IntoIterator<Item = &'a Frame<P>>,
        is_same: impl Fn(&P, &P) -> bool,
    ) -> (Vec<&'a Frame<P>>, Vec<usize>) {
        let are_twins = |a: &Frame<P>, b: &Frame<P>| {
            let earlier = a.earlier_reference.iter().zip(&b.earlier_reference);
            self.distorted == Channels::NONE
                && is_same(&a.reference, &b.reference)
                && earlier.take(self.earlier_reference).all(|pair| match pair {
                    (Some(a), Some(b)) => is_same(a, b),
                    (a, b) => a.is_none() && b.is_none(),
                })
        };
        let (mut distinct, mut places) = (Vec::<&Frame<P>>::new(), Vec::new());
        for frame in frames {
            places.push(distinct.iter().position(|known| are_twins(known, frame)).unwrap_or_else(
                || {
                    distinct.push(frame);
                    distinct.len() - 1
                },
            ));
        }
        (distinct, places)
    }

    pub fn is_temporal(self) -> bool {
        self.earlier_reference + self.earlier_distorted + self.lookahead > 0
    }
}

impl BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            reference: self.reference | other.reference,
            distorted: self.distorted | other.distorted,
            earlier_reference: self.earlier_reference.max(other.earlier_reference),
            earlier_distorted: self.earlier_distorted.max(other.earlier_distorted),
            lookahead: self.lookahead.max(other.lookahead),
            every_frame: self.every_frame || other.every_frame,
        }
    }
}

/// What several extractors read between them.
impl FromIterator<Self> for Needs {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        all.into_iter().fold(Self::default(), BitOr::bitor)
    }
}

/// One of the equal parts in which threads share a frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Band {
    pub index: usize,
    pub count: usize,
}

impl Band {
    /// Bands much lower than this spend too much on the rows that they share with a neighbour.
    const ROWS: usize = 240;

    #[cfg(test)]
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn all(count: usize) -> impl Iterator<Item = Self> {
        (0..count).map(move |index| Self { index, count })
    }

    /// How many bands are worth making of `height` rows.
    pub fn count_for(height: usize) -> usize {
        (height / Self::ROWS).max(1)
    }

    /// This band's share of `rows` rows. It may be empty.
    pub fn of(self, rows: usize) -> Range<usize> {
        rows * self.index / self.count..rows * (self.index + 1) / self.count
    }
}
