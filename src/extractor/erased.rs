//! Extractors with their types erased, as the engine runs them.

use std::any::Any;
use std::sync::Arc;

#[cfg(feature = "cuda")]
use super::{AnyCudaExtractor, CudaExtractor};
use super::{Band, Extractor, Frame, Needs, Options, Sink, Value};
use crate::memory::Pool;
use crate::simd::{Dots, Plain, Vector, VectorTask};
use crate::{Colour, Format, Isa, PictureRef, Result};

/// An extractor's `Sums`, `Tally` or `Workspace`.
pub(crate) type Erased = Box<dyn Any + Send>;

pub(super) fn restore<T: 'static>(erased: Erased) -> T {
    *erased.downcast().expect("an extractor receives only what it made")
}

fn borrow<T: 'static>(erased: &mut Erased) -> &mut T {
    erased.downcast_mut().expect("an extractor receives only what it made")
}

/// An [`Extractor`] with its types erased.
pub(crate) trait AnyExtractor: Send + Sync {
    fn admit(&self, tags: Colour) -> Result<()>;
    fn needs(&self) -> Needs;
    fn bands(&self, isa: Isa) -> usize;
    /// The sums of each of `frames`, which have one reference picture.
    fn measure(&self, isa: Isa, frames: &[Frame<PictureRef>], band: Band) -> Result<Vec<Erased>>;
    /// The tally of an encode that has had no frame.
    fn tally(&self) -> Erased;
    /// `bands` holds the sums of each band, from the top.
    fn score(
        &self,
        frame: u32,
        bands: Vec<Erased>,
        tally: &mut Erased,
        sink: &mut dyn Sink,
    ) -> Result<()>;
    fn finish(&self, tally: &mut Erased, sink: &mut dyn Sink) -> Result<()>;
}

pub(super) struct Typed<E: Extractor> {
    pub extractor: E,
    scratch: Pool<E::Scratch>,
}

impl<E: Extractor> Typed<E> {
    pub fn new(requests: Vec<E::Options>, format: Format) -> Result<Self> {
        let extractor = E::new(requests, format)?;
        Ok(Self { extractor, scratch: Pool::default() })
    }
}

/// An extractor that is ready for pictures.
pub(crate) struct Built {
    /// The indices of the requests that it serves.
    pub requests: Vec<usize>,
    /// How many encodes share it.
    pub encodes: usize,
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
        encodes: 1,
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
        Built { requests, encodes: 1, cpu: typed, cuda }
    })
}

/// The most encodes that a kernel takes at once. Each adds rows that must stay in the cache.
const MOST_SHARING: usize = 6;

struct Measure<'a, E: Extractor> {
    typed: &'a Typed<E>,
    frames: &'a [Frame<PictureRef<'a>>],
    band: Band,
}

impl<E: Extractor> VectorTask for Measure<'_, E> {
    type Output = Result<Vec<E::Sums>>;

    fn run<S: Vector>(self, simd: S) -> Self::Output {
        self.run_with(simd, Plain)
    }

    fn run_with<S: Vector>(self, simd: S, dots: impl Dots<S>) -> Self::Output {
        let Self { typed: Typed { extractor, scratch, .. }, frames, band } = self;
        let mut scratch = scratch.lease(|| extractor.scratch())?;
        let mut sums = Vec::new();
        for frames in frames.chunks(frames.len().div_ceil(frames.len().div_ceil(MOST_SHARING))) {
            sums.extend(match frames[0].reference.format().sample_bytes() {
                1 => extractor.vector_shared::<S, u8>(simd, dots, frames, band, &mut scratch)?,
                _ => extractor.vector_shared::<S, u16>(simd, dots, frames, band, &mut scratch)?,
            });
        }
        Ok(sums)
    }
}

pub(super) fn merged<E: Extractor>(bands: Vec<Erased>) -> E::Sums {
    let mut bands = bands.into_iter().map(restore::<E::Sums>);
    let mut sums = bands.next().expect("a frame has at least one band");
    bands.for_each(|band| E::merge(&mut sums, band));
    sums
}

impl<E: Extractor> AnyExtractor for Typed<E> {
    fn admit(&self, tags: Colour) -> Result<()> {
        self.extractor.admit(tags)
    }

    fn needs(&self) -> Needs {
        self.extractor.needs()
    }

    fn bands(&self, isa: Isa) -> usize {
        if isa == Isa::Scalar { 1 } else { self.extractor.bands() }
    }

    fn measure(&self, isa: Isa, frames: &[Frame<PictureRef>], band: Band) -> Result<Vec<Erased>> {
        let (distinct, places) = self.needs().distinct(frames, PictureRef::is);
        let distinct: Vec<_> = distinct.into_iter().cloned().collect();
        let scalar = |frame: &Frame<PictureRef>| match frame.reference.format().sample_bytes() {
            1 => self.extractor.scalar::<u8>(frame),
            _ => self.extractor.scalar::<u16>(frame),
        };
        let sums = isa.dispatch(Measure { typed: self, frames: &distinct, band });
        let sums = sums.unwrap_or_else(|| distinct.iter().map(scalar).collect())?;
        Ok(match sums.len() == frames.len() {
            true => sums.into_iter().map(|sums| Box::new(sums) as _).collect(),
            false => places.into_iter().map(|place| Box::new(sums[place].clone()) as _).collect(),
        })
    }

    fn tally(&self) -> Erased {
        Box::new(E::Tally::default())
    }

    fn score(
        &self,
        frame: u32,
        bands: Vec<Erased>,
        tally: &mut Erased,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        self.extractor.score(frame, merged::<E>(bands), borrow(tally), sink)
    }

    fn finish(&self, tally: &mut Erased, sink: &mut dyn Sink) -> Result<()> {
        self.extractor.finish(borrow(tally), sink)
    }
}
