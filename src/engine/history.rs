//! The earlier pictures that metrics between frames read.

use crate::extractor::{Frame, HISTORY, Needs};

pub(super) struct History<P> {
    pub reference: [Option<P>; HISTORY],
    pub distorted: [Option<P>; HISTORY],
}

impl<P> Default for History<P> {
    fn default() -> Self {
        Self { reference: Default::default(), distorted: Default::default() }
    }
}

impl<P: Clone> History<P> {
    /// The new frame with its past. Only as many pictures stay behind as `needs` asks for.
    pub fn advance(&mut self, reference: P, distorted: P, needs: Needs) -> Frame<P> {
        Frame {
            earlier_reference: shift(&mut self.reference, &reference, needs.earlier_reference),
            earlier_distorted: shift(&mut self.distorted, &distorted, needs.earlier_distorted),
            reference,
            distorted,
        }
    }
}

/// Puts `newest` at the front of `earlier`, keeps `depth` pictures, and returns what was there.
pub(super) fn shift<P: Clone>(
    earlier: &mut [Option<P>; HISTORY],
    newest: &P,
    depth: usize,
) -> [Option<P>; HISTORY] {
    let mut later = [Some(newest.clone()), earlier[0].clone()];
    later[depth..].fill(None);
    std::mem::replace(earlier, later)
}
