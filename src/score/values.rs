//! One metric's scores by frame: eight bytes each, wherever the indices start.

use crate::Result;
use crate::memory::make_room;

const PAGE: u32 = u64::BITS;

/// The scores of [`PAGE`] consecutive frames.
#[derive(Clone, Debug)]
struct Page {
    number: u32,
    /// A bit for each of `scores` that has been set.
    present: u64,
    scores: Box<[f64]>,
}

impl Page {
    fn new(number: u32) -> Result<Self> {
        let mut scores = Vec::new();
        make_room(&mut scores, PAGE as usize)?;
        scores.resize(PAGE as usize, 0.0);
        Ok(Self { number, present: 0, scores: scores.into() })
    }

    fn get(&self, slot: u32) -> Option<f64> {
        (self.present >> slot & 1 == 1).then(|| self.scores[slot as usize])
    }
}

/// Pages in order. A map would do, but cannot report a lack of memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values(Vec<Page>);

impl Values {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The place of a frame's page, or the place that it would take.
    fn find(&self, frame: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&(frame / PAGE), |page| page.number)
    }

    pub fn get(&self, frame: u32) -> Option<f64> {
        self.0[self.find(frame).ok()?].get(frame % PAGE)
    }

    pub fn has(&self, frame: u32) -> bool {
        self.get(frame).is_some()
    }

    /// A frame's first score stands.
    pub fn put(&mut self, frame: u32, score: f64) -> Result<()> {
        let place = self.find(frame).or_else(|place| {
            make_room(&mut self.0, 1)?;
            self.0.insert(place, Page::new(frame / PAGE)?);
            Result::<_>::Ok(place)
        })?;
        let (page, slot) = (&mut self.0[place], frame % PAGE);
        page.scores[slot as usize] = page.get(slot).unwrap_or(score);
        page.present |= 1 << slot;
        Ok(())
    }

    /// The frames from `first` on that have a score, in order.
    pub fn since(&self, first: u32) -> impl Iterator<Item = (u32, f64)> {
        let (Ok(place) | Err(place)) = self.find(first);
        self.0[place..].iter().flat_map(move |page| {
            let start = page.number * PAGE;
            let slots = first.saturating_sub(start)..PAGE;
            slots.filter_map(move |slot| Some((start + slot, page.get(slot)?)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_come_back_in_order_across_pages() {
        let mut values = Values::default();
        for (frame, score) in [(u32::MAX, 4.0), (64, 3.0), (63, 2.0), (0, 1.0), (63, 9.0)] {
            values.put(frame, score).unwrap();
        }
        assert_eq!(values.since(1).collect::<Vec<_>>(), [(63, 2.0), (64, 3.0), (u32::MAX, 4.0)]);
        assert_eq!([0, 1, 128].map(|frame| values.get(frame)), [Some(1.0), None, None]);
    }
}
