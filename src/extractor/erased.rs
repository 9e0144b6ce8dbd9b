//! Extractors with their types erased, as the engine runs them.

use std::any::Any;
use std::sync::{Arc, Mutex};

#[cfg(feature = "cuda")]
use super::{AnyCudaExtractor, CudaExtractor};
use super::{Band, Extractor, Frame, Needs, Options, Sink, Value};
use crate::memory::{Pool, lock};
use crate::simd::{Dots, Plain, Vector, VectorTask};
use crate::{Format, Isa, PictureRef, Result};

/// An extractor's `Sums` or `Workspace`.
pub(crate) type Erased = Box<dyn Any + Send>;

pub(super) fn restore<T: 'static>(erased: Erased) -> T {
    *erased.downcast().expect("an extractor receives only what it made")
}

/// An [`Extractor`] with its types erased.
pub(crate) trait AnyExtractor: Send + Sync {
    fn needs(&self) -> Needs;
    fn bands(&self, isa: Isa) -> usize;
    fn measure(&self, isa: Isa, frame: &Frame<PictureRef>, band: Band) -> Result<Erased>;
    /// `bands` holds the sums of each band, from the top.
    fn score(&self, frame: u32, bands: Vec<Erased>, sink: &mut dyn Sink) -> Result<()>;
    fn finish(&self, sink: &mut dyn Sink) -> Result<()>;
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

/// An extractor that is ready for pictures.
pub(crate) struct Built {
    /// The indices of the requests that it serves.
    pub requests: Vec<usize>,
    pub cpu: Arc<dyn AnyExtractor>,
    #[cfg(feature = "cuda")]
    pub cuda: Option<Arc<dyn AnyCudaExtractor>>,
}

/// As few `E` as can serve the requests, each of which is the values of its options.
fn group<E: Extractor>(
    requests: &[&[Value]],
    format: Format,
    erase: impl Fn(Vec<usize>, Arc<Typed<E>>) -> Built,
) -> Result<Vec<Built>> {
    let mut groups: Vec<(Vec<usize>, Vec<E::Options>)> = Vec::new();
    for (index, values) in requests.iter().enumerate() {
        let options = E::Options::from_values(values);
        match groups.iter_mut().find(|(_, group)| E::can_share(group, &options)) {
            Some((indices, group)) => {
                indices.push(index);
                group.push(options);
            }
            None => groups.push((vec![index], vec![options])),
        }
    }
    let build = |(indices, group)| Ok(erase(indices, Arc::new(Typed::new(group, format)?)));
    groups.into_iter().map(build).collect()
}

pub(super) fn build<E: Extractor>(requests: &[&[Value]], format: Format) -> Result<Vec<Built>> {
    group::<E>(requests, format, |requests, cpu| Built {
        requests,
        cpu,
        #[cfg(feature = "cuda")]
        cuda: None,
    })
}

#[cfg(feature = "cuda")]
pub(super) fn build_with_cuda<E: CudaExtractor>(
    requests: &[&[Value]],
    format: Format,
) -> Result<Vec<Built>> {
    group::<E>(requests, format, |requests, typed| {
        let cuda = typed.extractor.runs_on_gpu().then(|| Arc::clone(&typed) as _);
        Built { requests, cpu: typed, cuda }
    })
}

struct Measure<'a, E: Extractor> {
    typed: &'a Typed<E>,
    frame: &'a Frame<PictureRef<'a>>,
    band: Band,
}

impl<E: Extractor> VectorTask for Measure<'_, E> {
    type Output = Result<E::Sums>;

    fn run<S: Vector>(self, simd: S) -> Self::Output {
        self.run_with(simd, Plain)
    }

    fn run_with<S: Vector>(self, simd: S, dots: impl Dots<S>) -> Self::Output {
        let Self { typed: Typed { extractor, scratch, .. }, frame, band } = self;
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

impl<E: Extractor> AnyExtractor for Typed<E> {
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
        Ok(Box::new(isa.dispatch(Measure { typed: self, frame, band }).unwrap_or_else(scalar)?))
    }

    fn score(&self, frame: u32, bands: Vec<Erased>, sink: &mut dyn Sink) -> Result<()> {
        self.extractor.score(frame, merged::<E>(bands), &mut lock(&self.tally), sink)
    }

    fn finish(&self, sink: &mut dyn Sink) -> Result<()> {
        self.extractor.finish(&mut lock(&self.tally), sink)
    }
}
