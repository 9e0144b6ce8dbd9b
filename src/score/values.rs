//! One metric's scores by frame: eight bytes each, wherever the indices start.

use std::collections::BTreeMap;

const PAGE: u32 = u64::BITS;

#[derive(Clone, Debug)]
struct Page {
    /// A bit for each of `scores` that has been set.
    present: u64,
    scores: Box<[f64; PAGE as usize]>,
}

impl Page {
    fn get(&self, slot: u32) -> Option<f64> {
        (self.present >> slot & 1 == 1).then(|| self.scores[slot as usize])
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Values(BTreeMap<u32, Page>);

impl Values {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, frame: u32) -> Option<f64> {
        self.0.get(&(frame / PAGE))?.get(frame % PAGE)
    }

    pub fn has(&self, frame: u32) -> bool {
        self.get(frame).is_some()
    }

    /// A frame's first score stands.
    pub fn put(&mut self, frame: u32, score: f64) {
        let empty = || Page { present: 0, scores: Box::new([0.0; _]) };
        let (page, slot) = (self.0.entry(frame / PAGE).or_insert_with(empty), frame % PAGE);
        page.scores[slot as usize] = page.get(slot).unwrap_or(score);
        page.present |= 1 << slot;
    }

    /// The frames from `first` on that have a score, in order.
    pub fn since(&self, first: u32) -> impl Iterator<Item = (u32, f64)> {
        self.0.range(first / PAGE..).flat_map(move |(&number, page)| {
            let start = number * PAGE;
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
            values.put(frame, score);
        }
        assert_eq!(values.since(1).collect::<Vec<_>>(), [(63, 2.0), (64, 3.0), (u32::MAX, 4.0)]);
        assert_eq!([0, 1, 128].map(|frame| values.get(frame)), [Some(1.0), None, None]);
    }
}
