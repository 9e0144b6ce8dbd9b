//! The earlier pictures that metrics between frames read.

use std::collections::HashMap;

use super::order::Order;
use crate::ConversionTarget;
use crate::extractor::{Frame, HISTORY};

/// The previous frame first.
type Earlier<P> = [Option<P>; HISTORY];

/// The earlier references and distorted pictures of each encode, in each rendition.
pub(super) struct History<P>(HashMap<(usize, Option<ConversionTarget>), [Earlier<P>; 2]>);

impl<P> Default for History<P> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<P: Clone> History<P> {
    /// The frame of each pair, from the order's `pictures`. `recall` gives an earlier one their form.
    pub fn frames<'a, Q: Clone>(
        &'a self,
        order: &Order,
        pictures: &[Q],
        recall: impl Fn(&'a P) -> Option<Q>,
    ) -> Vec<Frame<Q>> {
        let frames = order.pairs.iter().zip(&pictures[1..]).map(|(pair, distorted)| {
            let known = self.0.get(&(pair.encode, order.target));
            let earlier =
                |side: usize| std::array::from_fn(|age| recall(known?[side][age].as_ref()?));
            Frame {
                reference: pictures[0].clone(),
                distorted: distorted.clone(),
                earlier_reference: earlier(0),
                earlier_distorted: earlier(1),
            }
        });
        frames.collect()
    }

    /// Keeps as many pictures as later frames read. `picture` gives the order's by their place.
    pub fn remember(&mut self, order: &Order, picture: impl Fn(usize) -> Option<P>) {
        for (pair, place) in order.pairs.iter().zip(1..) {
            let known = self.0.entry((pair.encode, order.target)).or_default();
            let needs = order.needs(pair);
            let sides = [(0, needs.earlier_reference), (place, needs.earlier_distorted)];
            for (earlier, (place, depth)) in known.iter_mut().zip(sides) {
                earlier.rotate_right(1);
                earlier[0] = picture(place);
                earlier[depth..].fill(None);
            }
        }
    }

    /// [`Self::frames`] and then [`Self::remember`], for pictures that can be kept.
    pub fn advance(&mut self, order: &Order, pictures: &[P]) -> Vec<Frame<P>> {
        let frames = self.frames(order, pictures, |picture| Some(picture.clone()));
        self.remember(order, |place| Some(pictures[place].clone()));
        frames
    }
}
