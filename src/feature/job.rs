//! Extractors with their types erased, as the engine runs them.

use std::any::Any;
use std::sync::{Arc, Mutex};

use super::Feature;
#[cfg(feature = "cuda")]
use super::extractor::CudaExtractor;
use super::extractor::Extractor;
use super::frame::{Band, Frame, Needs};
use super::options::Options;
use super::sink::Sink;
#[cfg(feature = "cuda")]
use crate::cuda::{Batch, Gpu};
use crate::memory::{Pool, lock};
use crate::simd::{Dots, Plain, Vector, VectorTask};
use crate::{Format, Isa, PictureRef, Result};

/// An extractor's `Sums` or `Lane`.
pub(crate) type Erased = Box<dyn Any + Send>;

pub(super) fn restore<T: 'static>(erased: Erased) -> T {
    *erased.downcast().expect("a job receives only what it made")
}

/// See [`Extractor`].
pub(crate) trait Job: Send + Sync {
    fn needs(&self) -> Needs;
    fn bands(&self, isa: Isa) -> usize;
    fn measure(&self, isa: Isa, frame: &Frame<PictureRef>, band: Band) -> Result<Erased>;
    /// `bands` holds the sums of each band, from the top.
    fn score(&self, frame: u32, bands: Vec<Erased>, sink: &mut Sink) -> Result<()>;
    fn finish(&self, sink: &mut Sink) -> Result<()>;
}

/// See [`CudaExtractor`].
#[cfg(feature = "cuda")]
pub(crate) trait CudaJob: Send + Sync {
    fn lane(&self, gpu: &Gpu, capacity: usize) -> Result<Erased>;
    fn result_bytes(&self) -> usize;
    fn launch(&self, lane: &Erased, batch: &Batch) -> Result<()>;
    fn read(&self, result: &[u8]) -> Result<Erased>;
}

/// One pass over the pictures.
pub(crate) struct Pass {
    /// The indices, among the planned features, of those that it serves.
    pub requests: Vec<usize>,
    pub job: Arc<dyn Job>,
    #[cfg(feature = "cuda")]
    pub cuda: Option<Arc<dyn CudaJob>>,
}

pub(super) struct Typed<E: Extractor> {
    pub extractor: E,
    scratch: Pool<E::Scratch>,
    tally: Mutex<E::Tally>,
}

impl<E: Extractor> Typed<E> {
    pub fn new(requests: Vec<E::Options>, format: Format) -> Result<Self> {
        let extractor = E::new(requests, format)?;
        Ok(Self { extractor, scratch: Pool::default(), tally: Mutex::default() })
    }
}

/// Groups the features, all of `E`, into as few passes as it can serve them with.
fn group<E: Extractor>(
    features: &[&Feature],
    format: Format,
    pass: impl Fn(Vec<usize>, Arc<Typed<E>>) -> Pass,
) -> Result<Vec<Pass>> {
    let mut groups: Vec<(Vec<usize>, Vec<E::Options>)> = Vec::new();
    for (index, feature) in features.iter().enumerate() {
        let options = E::Options::from_values(feature.values());
        match groups.iter_mut().find(|(_, group)| E::can_share(group, &options)) {
            Some((indices, group)) => {
                indices.push(index);
                group.push(options);
            }
            None => groups.push((vec![index], vec![options])),
        }
    }
    let build = |(indices, group)| Ok(pass(indices, Arc::new(Typed::new(group, format)?)));
    groups.into_iter().map(build).collect()
}

pub(super) fn plan<E: Extractor>(features: &[&Feature], format: Format) -> Result<Vec<Pass>> {
    group::<E>(features, format, |requests, job| Pass {
        requests,
        job,
        #[cfg(feature = "cuda")]
        cuda: None,
    })
}

#[cfg(feature = "cuda")]
pub(super) fn plan_with_cuda<E: CudaExtractor>(
    features: &[&Feature],
    format: Format,
) -> Result<Vec<Pass>> {
    group::<E>(features, format, |requests, job| {
        let cuda = job.extractor.runs_on_gpu().then(|| Arc::clone(&job) as Arc<dyn CudaJob>);
        Pass { requests, job, cuda }
    })
}

struct Measure<'a, E: Extractor> {
    job: &'a Typed<E>,
    frame: &'a Frame<PictureRef<'a>>,
    band: Band,
}

impl<E: Extractor> VectorTask for Measure<'_, E> {
    type Output = Result<E::Sums>;

    fn run<S: Vector>(self, simd: S) -> Self::Output {
        self.run_with(simd, Plain)
    }

    fn run_with<S: Vector>(self, simd: S, dots: impl Dots<S>) -> Self::Output {
        let Self { job: Typed { extractor, scratch, .. }, frame, band } = self;
        let mut scratch = scratch.lease(|| extractor.scratch())?;
        match frame.reference.format().sample_bytes() {
            1 => extractor.vector_with::<S, u8>(simd, dots, frame, band, &mut scratch),
            _ => extractor.vector_with::<S, u16>(simd, dots, frame, band, &mut scratch),
        }
    }
}

pub(super) fn merged<E: Extractor>(bands: Vec<Erased>) -> E::Sums {
    let mut bands = bands.into_iter().map(restore::<E::Sums>);
    let mut sums = bands.next().expect("a frame has at least one band");
    bands.for_each(|band| E::merge(&mut sums, band));
    sums
}

impl<E: Extractor> Job for Typed<E> {
    fn needs(&self) -> Needs {
        self.extractor.needs()
    }

    fn bands(&self, isa: Isa) -> usize {
        if isa == Isa::Scalar { 1 } else { self.extractor.bands() }
    }

    fn measure(&self, isa: Isa, frame: &Frame<PictureRef>, band: Band) -> Result<Erased> {
        let scalar = || match frame.reference.format().sample_bytes() {
            1 => self.extractor.scalar::<u8>(frame),
            _ => self.extractor.scalar::<u16>(frame),
        };
        Ok(Box::new(isa.dispatch(Measure { job: self, frame, band }).unwrap_or_else(scalar)?))
    }

    fn score(&self, frame: u32, bands: Vec<Erased>, sink: &mut Sink) -> Result<()> {
        self.extractor.score(frame, merged::<E>(bands), &mut lock(&self.tally), sink)
    }

    fn finish(&self, sink: &mut Sink) -> Result<()> {
        self.extractor.finish(&mut lock(&self.tally), sink)
    }
}

#[cfg(feature = "cuda")]
impl<E: CudaExtractor> CudaJob for Typed<E> {
    fn lane(&self, gpu: &Gpu, capacity: usize) -> Result<Erased> {
        Ok(Box::new(self.extractor.lane(gpu, capacity)?))
    }

    fn result_bytes(&self) -> usize {
        self.extractor.result_bytes()
    }

    fn launch(&self, lane: &Erased, batch: &Batch) -> Result<()> {
        self.extractor.launch(lane.downcast_ref().expect("a job receives its own lane"), batch)
    }

    fn read(&self, result: &[u8]) -> Result<Erased> {
        Ok(Box::new(self.extractor.read(result)?))
    }
}
