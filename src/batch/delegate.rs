//! Has a batch's groups scored somewhere else, such as on a cluster.

use super::{Batch, Pair, Scored};
use crate::{ComparisonError, Outcome};

/// A group's ticket, with an outcome for each of its pairs or the reason why it has none.
pub type Returned = (usize, Result<Vec<Outcome>, String>);

/// Scores groups of pairs that share a reference, for [`Batch::run_on`]. An error of either method
/// stops the batch.
pub trait Delegate {
    /// Takes a group, to be scored as [`Batch::comparison`] would. It should return at once.
    fn submit(&mut self, ticket: usize, pairs: &[Pair]) -> Result<(), String>;

    /// Gives a group that has ended, after waiting for no more than a moment. By the next call, its
    /// entries are in the journal.
    fn poll(&mut self) -> Result<Option<Returned>, String>;
}

impl Batch<'_> {
    /// As [`Self::score`]. If a group fails, each of its pairs is tried alone.
    pub(super) fn hand_over<E: From<ComparisonError>>(
        &self,
        delegate: &mut dyn Delegate,
        mut groups: Vec<Vec<usize>>,
        mut take: impl FnMut(Option<Scored>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut submitted, mut returned) = (0, 0);
        while returned < groups.len() {
            for (ticket, group) in groups.iter().enumerate().skip(submitted) {
                delegate.submit(ticket, &self.pairs_at(group)).map_err(ComparisonError::Refused)?;
            }
            submitted = groups.len();
            if self.cancellation.is_cancelled() {
                return Err(ComparisonError::Cancelled.into());
            }
            let Some((ticket, outcomes)) = delegate.poll().map_err(ComparisonError::Refused)?
            else {
                take(None)?;
                continue;
            };
            returned += 1;
            match (outcomes, &std::mem::take(&mut groups[ticket])[..]) {
                (Ok(outcomes), group) => {
                    let mut scored = group.iter().copied().zip(outcomes.into_iter().map(Ok));
                    scored.try_for_each(|scored| take(Some(scored)))?;
                }
                (Err(why), &[place]) => take(Some((place, Err(why))))?,
                (Err(_), group) => groups.extend(group.iter().map(|&place| vec![place])),
            }
        }
        Ok(())
    }
}
