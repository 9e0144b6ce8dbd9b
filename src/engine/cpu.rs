//! Runs extractors on the caller's thread, or on workers that share frames by bands of rows.

use std::sync::Arc;
use std::thread::available_parallelism;

use super::Input;
use super::device::Device;
use super::history::History;
use super::order::{Order, Reading};
use super::queue::{Queue, Sums, Ticket};
use super::recent::Recent;
use super::workers::{Promise, Task, Workers};
use crate::extractor::{AnyExtractor, Band, Built, Frame};
use crate::{Converter, Error, Format, Isa, Picture, PicturePool, PictureRef, Result};

pub(super) struct Cpu {
    isa: Isa,
    threads: usize,
    workers: Option<Workers>,
    /// Whether the caller's thread stands in for a worker while it waits.
    caller_helps: bool,
    /// How many orders in flight keep the workers busy.
    depth: usize,
    /// Whether a picture has come with a converter.
    converts: bool,
    history: History<Promise<Picture>>,
    /// For converted pictures, and the copies of borrowed ones.
    pools: Recent<Format, PicturePool>,
}

fn view(picture: &Promise<Picture>) -> Result<PictureRef<'_>> {
    picture.wait().map(Picture::view)
}

fn check_peak(picture: PictureRef, reading: Reading) -> Result<()> {
    match picture.exceeds_peak(reading.channels) {
        true => Err(reading.above_peak(picture.format())),
        false => Ok(()),
    }
}

fn convert(
    source: PictureRef,
    converter: &Converter,
    pool: &PicturePool,
    reading: Reading,
) -> Result<Picture> {
    let mut target = pool.get()?;
    converter.convert_channels(source, &mut target, reading.channels).map(|()| target)
}

/// One band of one extractor, for all the pairs of an order that it measures.
struct Measurement {
    extractor: Arc<dyn AnyExtractor>,
    isa: Isa,
    band: Band,
    /// Each pair's place in the order, and the ticket for its sums.
    pairs: Vec<(usize, Ticket)>,
}

impl Measurement {
    fn run<'a>(&self, frame: impl Fn(usize) -> Result<Frame<PictureRef<'a>>>) -> Result<Sums> {
        let frames = self.pairs.iter().map(|&(place, _)| frame(place));
        let frames = frames.collect::<Result<Vec<_>>>()?;
        let sums = self.extractor.measure(self.isa, &frames, self.band)?;
        Ok(self.pairs.iter().map(|&(_, ticket)| ticket).zip(sums).collect())
    }
}

impl Cpu {
    pub fn new(isa: Isa, threads: usize) -> Self {
        // A worker on every core would keep taking turns with the caller, who feeds them all.
        let caller_helps =
            threads > 1 && available_parallelism().is_ok_and(|cores| threads >= cores.get());
        let (history, pools) = Default::default();
        Self {
            isa,
            threads,
            workers: None,
            caller_helps,
            depth: 0,
            converts: false,
            history,
            pools,
        }
    }

    /// One with the same settings, and no work yet.
    #[cfg(feature = "cuda")]
    pub fn twin(&self) -> Self {
        Self::new(self.isa, self.threads)
    }

    /// Starts the threads for `extractors`: as many as were asked for, and at least `fewest`.
    pub fn hire<'a>(
        &mut self,
        extractors: impl IntoIterator<Item = &'a Built>,
        fewest: usize,
    ) -> Result<()> {
        let threads = self.threads.max(fewest);
        let fewest_bands = extractors.into_iter().map(|extractor| self.bands(extractor)).min();
        let Some(fewest_bands) = fewest_bands.filter(|_| threads > 0) else { return Ok(()) };
        // Two more cover the frame that is nearly done and the one that is next. A few more keep
        // the workers fed while the caller does a task of its own.
        let at_once = threads.div_ceil(fewest_bands);
        self.depth = at_once + 2 + if self.caller_helps { at_once.min(3) } else { 0 };
        if self.workers.is_none() {
            self.workers = Some(Workers::new(threads - usize::from(self.caller_helps), "cpu")?);
        }
        Ok(())
    }

    fn bands(&self, extractor: &Built) -> usize {
        extractor.cpu.bands(self.isa).min(self.threads).max(1)
    }

    fn measurements(&self, order: &Order, queue: &mut Queue) -> Vec<Measurement> {
        let mut measurements = Vec::new();
        for (index, places) in order.by_extractor() {
            let extractor = &order.extractors[index];
            for band in Band::all(self.bands(extractor)) {
                let ticket =
                    |&place: &usize| (place, queue.expect(order.pairs[place].sequence, index));
                let (extractor, pairs) = (Arc::clone(&extractor.cpu), places.iter().map(ticket));
                measurements.push(Measurement {
                    extractor,
                    isa: self.isa,
                    band,
                    pairs: pairs.collect(),
                });
            }
        }
        measurements
    }

    fn pool(&mut self, format: Format) -> Result<PicturePool> {
        self.pools.get(format, || Ok(PicturePool::new(format))).cloned()
    }

    /// A picture that outlives the call that brought it. Its conversion is left to a worker.
    fn keep(&mut self, input: Input, reading: Reading) -> Result<Promise<Picture>> {
        let format = input.format();
        let Input::Converted { source, converter } = input else {
            return input.into_owned(reading.channels, |f| self.pool(f)).map(Promise::ready);
        };
        self.converts = true;
        let (source, pool) = (self.keep(*source, reading.before(&converter))?, self.pool(format)?);
        Ok(Promise::lazy(move || {
            check_peak(view(&source)?, reading.before(&converter))?;
            convert(view(&source)?, &converter, &pool, reading)
        }))
    }

    /// Checks and converts a picture now, and leaves it in a form that has a view.
    fn ready<'a>(&mut self, input: Input<'a>, reading: Reading) -> Result<Input<'a>> {
        if let Some(view) = input.view() {
            return check_peak(view, reading).map(|()| input);
        }
        let pool = self.pool(input.format())?;
        Ok(Input::Owned(match input {
            Input::Converted { source, converter } => {
                let source = self.ready(*source, reading.before(&converter))?;
                convert(source.view().expect("it is ready"), &converter, &pool, reading)?
            }
            other => other.into_owned(reading.channels, |_| Ok(pool))?,
        }))
    }

    /// Starts `order` on pictures that can be kept. One that is still to be made checks itself.
    pub fn start_kept(
        &mut self,
        order: &Order,
        pictures: Vec<Promise<Picture>>,
        queue: &mut Queue,
    ) {
        let (mut making, mut tasks) = (Vec::<Task>::new(), Vec::new());
        for (picture, reading) in pictures.iter().cloned().zip(order.readings()) {
            let has_headroom =
                |p: &Picture| !p.format().planes_with_headroom(reading.channels).is_empty();
            if !picture.is_made() {
                making.push(Box::new(move || drop(picture.wait())));
            } else if picture.wait().is_ok_and(has_headroom) {
                let passed = queue.expect_check(reading.sequence);
                tasks.push(
                    queue.task(move || check_peak(view(&picture)?, reading).map(|()| passed)),
                );
            }
        }
        let frames = Arc::new(self.history.advance(order, &pictures));
        for measurement in self.measurements(order, queue) {
            let frames = Arc::clone(&frames);
            tasks.push(queue.task(move || measurement.run(|place| frames[place].try_map(view))));
        }
        // The last worker to finish then frees the pictures, and not the caller.
        drop((frames, pictures));
        match &self.workers {
            Some(workers) => workers.spawn_all(making, tasks),
            None => tasks.into_iter().for_each(|task| task()),
        }
    }

    /// Does `order` now, and copies only what a later frame reads.
    fn run(&mut self, order: &Order, inputs: Vec<Input>, queue: &mut Queue) -> Result<()> {
        let readings = order.readings();
        let inputs = inputs.into_iter().zip(&readings).map(|(input, &r)| self.ready(input, r));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let views: Vec<_> = inputs.iter().map(|input| input.view().expect("it is ready")).collect();
        let frames = self.history.frames(order, &views, |picture| view(picture).ok());
        for measurement in self.measurements(order, queue) {
            queue.inbox.report(|| measurement.run(|place| Ok(frames[place].clone())));
        }
        let keep = |(input, reading): (Input, Reading)| {
            reading.is_read_later.then(|| self.keep(input, reading)).transpose()
        };
        let kept = inputs.into_iter().zip(readings).map(keep).collect::<Result<Vec<_>>>()?;
        self.history.remember(order, |place| kept[place].clone());
        Ok(())
    }
}

impl Device for Cpu {
    fn prepare(&mut self, extractors: &[Built], _: Format, _: usize) -> Result<()> {
        self.hire(extractors, 0)
    }

    fn admit(&self, input: &Input) -> Result<()> {
        match input.is_on_device() {
            true => Err(Error::InvalidPicture("it is not in this scorer's CUDA context".into())),
            false => Ok(()),
        }
    }

    fn start(&mut self, order: &Order, inputs: Vec<Input>, queue: &mut Queue) -> Result<()> {
        if self.workers.is_none() {
            return self.run(order, inputs, queue);
        }
        let kept = inputs.into_iter().zip(order.readings());
        let kept = kept.map(|(input, reading)| self.keep(input, reading)).collect::<Result<_>>()?;
        self.start_kept(order, kept, queue);
        Ok(())
    }

    fn depth(&self, pairs: usize) -> usize {
        // One worker converts a picture, so a frame takes longer from start to end.
        (self.depth + if self.converts { self.threads.div_ceil(4) } else { 0 }) * pairs
    }

    fn advance(&mut self, queue: &Queue, _: usize) {
        if !(self.caller_helps && self.workers.as_ref().is_some_and(Workers::lend_a_hand)) {
            queue.wait();
        }
    }

    fn stop(&mut self) {
        (self.workers, self.history) = Default::default();
    }

    fn picture_pool(&self, format: Format) -> PicturePool {
        PicturePool::new(format)
    }
}
