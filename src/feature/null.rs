//! An extractor that measures nothing.

use super::Metric;
use super::extractor::Extractor;
use super::frame::{Band, Frame, Needs};
use super::options::options;
use super::sink::Sink;
use crate::simd::Vector;
use crate::{Format, PictureRef, Result, Sample};

options! {
    /// Measures nothing, so that a run shows the cost of reading alone.
    pub struct Null("null") {}
}

pub(super) struct NullPass;

impl Extractor for NullPass {
    type Options = Null;
    type Sums = ();
    type Scratch = ();
    type Tally = ();

    const METRICS: &'static [Metric] = &[];
    const MINIMUM: &'static str = "1x1";

    fn new(_: Vec<Null>, _: Format) -> Result<Self> {
        Ok(Self)
    }

    fn needs(&self) -> Needs {
        Needs::default()
    }

    fn scalar<T: Sample>(&self, _: &Frame<PictureRef>) -> Result<()> {
        Ok(())
    }

    fn scratch(&self) -> Result<()> {
        Ok(())
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        _: S,
        _: &Frame<PictureRef>,
        _: Band,
        (): &mut (),
    ) -> Result<()> {
        Ok(())
    }

    fn score(&self, _: u32, (): (), (): &mut (), _: &mut Sink) -> Result<()> {
        Ok(())
    }
}
