//! The engine's one view of where the work is done.

use std::any::Any;

use super::Input;
use super::order::Order;
use super::queue::Queue;
use crate::extractor::Built;
use crate::{Format, PicturePool, Result};

/// Measures frames: the CPU's threads, or a GPU with those beside it.
pub(super) trait Device: Any + Send {
    /// Makes ready to run `extractors` for a number of encodes, on pictures no larger than
    /// `format`. Nothing is in flight.
    fn prepare(&mut self, extractors: &[Built], format: Format, encodes: usize) -> Result<()>;

    /// Refuses a picture that it cannot reach.
    fn admit(&self, input: &Input) -> Result<()>;

    /// Starts `order`, and has `queue` expect its sums. `inputs` are as [`Order::readings`].
    fn start(&mut self, order: &Order, inputs: Vec<Input>, queue: &mut Queue) -> Result<()>;

    /// How many pairs in flight keep it busy, if each order has `pairs` of them.
    fn depth(&self, pairs: usize) -> usize;

    /// Returns once some work has advanced, on the way to having `depth` pairs in flight.
    fn advance(&mut self, queue: &Queue, depth: usize);

    /// Waits for the work in flight, and lets go of every picture. No order follows.
    fn stop(&mut self);

    /// A pool of the pictures that it reads fastest.
    fn picture_pool(&self, format: Format) -> PicturePool;
}
