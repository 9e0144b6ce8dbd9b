//! The way back from an outcome to its pictures: files are read again, and pipes were kept.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use super::context::Context;
use super::error::{ComparisonError, Result, refuse};
use super::plan::Rendering;
use super::route::FAR;
use super::seam::Digest;
use super::still::Pair;
use super::supply::Supply;
use super::{Cancellation, Outcome, Plan, Planned, Still};
use crate::error::contain;
use crate::input::{Clip, Extras, Facts, Fault, Reader, Reading};
use crate::memory::lock;
use crate::{Colour, Converter, Feature, Input, Isa, Picture, Transfer};

/// The most stills in work at once. At 2160p, each takes about half a gigabyte.
const MAX_WORKERS: usize = 8;

/// A frame as it is stored.
pub(super) type Stored = (Picture, Extras);

/// Pairs of pictures, by the encode's frame.
pub(super) type Kept = BTreeMap<u32, [Stored; 2]>;

pub(super) struct Footage {
    /// The reference and the encode.
    videos: [Arc<Clip>; 2],
    kept: Kept,
    plan: Plan,
    colours: [Colour; 2],
    /// Those to map.
    features: Vec<Feature>,
    isa: Isa,
    threads: usize,
    cancellation: Cancellation,
}

impl Footage {
    pub fn new(context: &Context, videos: [&Supply; 2], plan: &Plan, kept: Kept) -> Arc<Self> {
        let colours = colours(plan, videos.map(|video| &video.clip.facts));
        Arc::new(Self {
            videos: videos.map(|video| Arc::clone(&video.clip)),
            colours,
            kept,
            plan: plan.clone(),
            features: context.job.mapped_features(plan, colours[1].transfer == Some(Transfer::Pq)),
            isa: context.hardware.isa,
            threads: context.hardware.threads,
            cancellation: context.watch.cancellation.clone(),
        })
    }

    fn pipe(&self) -> Option<&Clip> {
        self.videos.iter().map(Arc::as_ref).find(|video| !video.can_reopen())
    }

    fn still(&self, frame: u32, stored: [Stored; 2]) -> crate::Result<Still> {
        let input = |side: usize, rendering: &Rendering| -> crate::Result<Input<'static>> {
            let ((picture, extras), conversion) = (&stored[side], rendering.conversions[side]);
            let picture = rendering.substitute(extras).unwrap_or(picture);
            let converter = Converter::new(conversion.adapted_to(picture.format()), self.isa)?;
            rendering.input(picture.clone().into(), extras, &converter)
        };
        let pairs = self.plan.renderings().into_iter().map(|rendering| {
            let inputs = [input(0, &rendering)?, input(1, &rendering)?];
            Pair::new(rendering, inputs, self.colours)
        });
        let pairs = pairs.collect::<crate::Result<_>>()?;
        Ok(Still { frame, pairs, features: self.features.clone() })
    }
}

/// Those of the scored pictures. A plan states only what it changes, and the tags say the rest.
fn colours(plan: &Plan, videos: [&Facts; 2]) -> [Colour; 2] {
    let planned = [plan.reference(), plan.encode()].map(|conversion| conversion.to.colour());
    let common = planned[0].or(planned[1]).or(videos[0].colour()).or(videos[1].colour());
    planned.map(|own| own.or(common))
}

impl Planned {
    /// Gives each outcome the videos of the encode in its place.
    pub(super) fn lend_footage(self, outcomes: &mut [Outcome]) -> Result<()> {
        for (place, outcome) in outcomes.iter_mut().enumerate() {
            let videos = [0, 1 + place].map(|video| &*self.feeds[video].supply);
            let footage =
                Footage::new(&self.context, videos, &self.context.plans[place], Kept::new());
            if let Some(pipe) = footage.pipe() {
                refuse!("{} is a pipe; the pictures of parts need files", pipe.facts.name);
            }
            // Subsampling changes no picture.
            let flags = |all: &[String]| {
                all.iter()
                    .filter(|flag| !flag.starts_with("--subsample"))
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            let (then, now) = (flags(&outcome.settings), flags(&self.settings[place]));
            if then != now {
                refuse!(
                    "{} was scored with `{then}`, not with `{now}`; repeat its flags",
                    outcome.encode
                );
            }
            outcome.recognise(&footage.videos)?;
            outcome.footage = Some(footage);
        }
        Ok(())
    }
}

impl fmt::Debug for Footage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Footage").field("kept", &self.kept.keys()).finish_non_exhaustive()
    }
}

impl Outcome {
    /// The pictures of one of the encode's frames. Files are read again for it.
    ///
    /// Of a pipe there are only the frames of [`Comparison::keep`](crate::Comparison::keep), and a
    /// part from a file needs [`Comparison::revisit`](crate::Comparison::revisit) first.
    pub fn still(&self, frame: u32) -> Result<Still, ComparisonError> {
        with_stills(&[(self, frame)], |_, still| Ok(still)).remove(0)
    }

    pub(super) fn has_kept(&self, frame: u32) -> bool {
        self.footage.as_ref().is_some_and(|footage| footage.kept.contains_key(&frame))
    }

    /// Refuses videos that are not those that it was scored from.
    fn recognise(&self, videos: &[Arc<Clip>; 2]) -> Result<()> {
        for (video, known) in videos.iter().zip(&self.digests) {
            if Digest::of(video)
                .zip(known.as_ref())
                .is_some_and(|(now, then)| now.contradicts(then))
            {
                refuse!("{} is not the video that was scored", video.facts.name);
            }
        }
        Ok(())
    }

    /// Its footage, and the reference frame of `frame`.
    fn locate(&self, frame: u32) -> Result<(&Footage, u64)> {
        let Some(footage) = &self.footage else {
            refuse!("neither parts nor frames in memory keep their pictures")
        };
        let Some(shown) = self.pairing.reference_of(frame.into()) else {
            let (name, frames) = (&self.encode, self.pairing.frames());
            refuse!(
                "frame {frame} of {name} is outside the frames {}:{} that were scored",
                frames.start,
                frames.end
            )
        };
        match footage.pipe() {
            Some(pipe) if !footage.kept.contains_key(&frame) => {
                refuse!("{} is a pipe, and frame {frame} was not kept", pipe.facts.name)
            }
            Some(_) => Ok((footage, shown)),
            None => self.recognise(&footage.videos).map(|()| (&**footage, shown)),
        }
    }
}

/// Gives `work` the still of each of the `wanted` frames with its place among them, on several
/// threads. Each video is read forwards once, also where several outcomes share it.
pub(crate) fn with_stills<T: Send>(
    wanted: &[(&Outcome, u32)],
    work: impl Fn(usize, Still) -> crate::Result<T> + Sync,
) -> Vec<Result<T>> {
    let (mut tasks, mut done, mut cursors) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (place, &(outcome, frame)) in wanted.iter().enumerate() {
        match outcome.locate(frame) {
            Ok((footage, shown)) => tasks.push(Task { place, footage, frame, shown }),
            Err(error) => done.push((place, Err(error))),
        }
    }
    for video in tasks.iter().flat_map(|task| &task.footage.videos) {
        let cursor =
            cursors.entry(identity(video)).or_insert_with(|| Mutex::new(Cursor::new(video)));
        lock(cursor).uses += 1;
    }
    tasks.sort_by_key(|task| (identity(&task.footage.videos[0]), task.shown, task.frame));
    let threads = tasks.iter().map(|task| task.footage.threads).max().unwrap_or(1);
    let workers = threads.min(tasks.len()).min(MAX_WORKERS);

    let (queue, done) = (Mutex::new(tasks.into_iter()), Mutex::new(done));
    let serve = || {
        loop {
            let mut queue = lock(&queue);
            let Some(task) = queue.next() else { return };
            // Taken before the queue is let go, so that each video's frames are read in order.
            let held = task.footage.videos.each_ref().map(|video| lock(&cursors[&identity(video)]));
            drop(queue);
            let result = task.read(held).and_then(|pictures| {
                let subject =
                    format!("cannot show frame {} of {}", task.frame, wanted[task.place].0.encode);
                contain(|| work(task.place, task.footage.still(task.frame, pictures)?))
                    .map_err(ComparisonError::of(subject))
            });
            lock(&done).push((task.place, result));
        }
    };
    thread::scope(|scope| {
        // A thread that does not start leaves its share to the others.
        (1..workers).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, serve)));
        serve();
    });
    let mut done = std::mem::take(&mut *lock(&done));
    done.sort_by_key(|&(place, _)| place);
    done.into_iter().map(|(_, result)| result).collect()
}

fn identity(video: &Arc<Clip>) -> usize {
    Arc::as_ptr(video).addr()
}

struct Task<'a> {
    place: usize,
    footage: &'a Footage,
    frame: u32,
    /// The reference's frame.
    shown: u64,
}

impl Task<'_> {
    fn read(&self, [mut reference, mut encode]: [MutexGuard<Cursor>; 2]) -> Result<[Stored; 2]> {
        if self.footage.cancellation.is_cancelled() {
            return Err(ComparisonError::Cancelled);
        }
        if let Some(kept) = self.footage.kept.get(&self.frame) {
            return Ok(kept.clone());
        }
        let shown = reference.picture(self.shown);
        drop(reference);
        Ok([shown?, encode.picture(self.frame.into())?])
    }
}

/// Reads single frames of a file.
struct Cursor<'a> {
    clip: &'a Clip,
    /// `None` until a frame is far enough to be worth the search for an index.
    reading: Option<Reading>,
    /// With the picture that it gave last.
    reader: Option<(Reader, Stored)>,
    /// How many frames are still to be read. The last ends the decoder.
    uses: usize,
}

impl<'a> Cursor<'a> {
    fn new(clip: &'a Clip) -> Self {
        Self { clip, reading: None, reader: None, uses: 0 }
    }

    fn picture(&mut self, frame: u64) -> Result<Stored> {
        let (frame, name) = (self.clip.skip + frame, &self.clip.facts.name);
        let mut read = self.read(frame);
        // An index is only the container's claim.
        if read.is_err() && self.reading.as_mut().and_then(|reading| reading.index.take()).is_some()
        {
            read = self.read(frame);
        }
        self.uses -= 1;
        self.reader.take_if(|_| self.uses == 0);
        let Some(picture) = read.map_err(|fault| fault.of(name))? else {
            refuse!("{name} has lost frames since it was scored")
        };
        Ok(picture)
    }

    fn read(&mut self, frame: u64) -> Result<Option<Stored>, Fault> {
        if let Some((_, latest)) = self.reader.as_ref().filter(|(r, _)| r.position() == frame + 1) {
            return Ok(Some(latest.clone()));
        }
        let before = self.reader.take().map(|(reader, _)| reader).filter(|r| r.position() <= frame);
        let is_far = frame - before.as_ref().map_or(0, Reader::position) > FAR;
        if is_far && self.reading.is_none() {
            self.reading =
                Some(Reading { index: self.clip.index().map(Arc::new), ..Reading::default() });
        }
        let reading = self.reading.clone().unwrap_or_default();
        let mut reader = match before.filter(|_| !is_far || reading.index.is_none()) {
            Some(mut reader) => reader.skip(frame - reader.position()).map(|()| reader)?,
            None => self.clip.reader(&reading, frame, true)?,
        };
        let Some(header) = reader.peek()?.filter(|_| reader.position() == frame) else {
            return Ok(None);
        };
        let (mut picture, extras) = (Picture::new(header.format)?, reader.extras()?);
        reader.read(&mut picture, 3)?;
        let stored = (picture, extras);
        self.reader = Some((reader, stored.clone()));
        Ok(Some(stored))
    }
}
