//! Where an extractor writes its scores.

use super::{Aggregate, Metric};

/// Takes one extractor's scores. `request` counts among the options given to `Extractor::new`.
pub(crate) trait Sink {
    /// Logs list a request's metrics in the order in which they are first put.
    fn put(&mut self, request: usize, frame: u32, metric: Metric, value: f64);

    /// Records a score of the whole video.
    fn aggregate(&mut self, request: usize, aggregate: Aggregate);

    /// Tells the user of something once, however many frames it holds for.
    fn warn(&mut self, message: &str);
}
