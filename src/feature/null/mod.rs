//! An extractor that measures nothing.

use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink, options};
use crate::simd::Vector;
use crate::{Format, PictureRef, Result, Sample};

options! {
    /// Measures nothing, so that a run shows the cost of reading alone.
    pub struct Null("null") {}
}

pub(super) struct NullExtractor;

impl Extractor for NullExtractor {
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

    fn score(&self, _: u32, (): (), (): &mut (), _: &mut dyn Sink) -> Result<()> {
        Ok(())
    }
}
