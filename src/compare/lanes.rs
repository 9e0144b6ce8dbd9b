//! Scores ranges side by side, and joins them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use super::context::Context;
use super::error::{ComparisonError, Result, refuse};
use super::feed::Feed;
use super::hardware::Setup;
use super::route::Route;
use super::run::Run;
use super::stint::Stint;
use super::supply::Supply;
use crate::Error;
use crate::memory::lock;

/// `feeds` has those that the route keeps, the reference first.
pub(super) fn score(
    context: &Context,
    setup: &Setup,
    route: &Route,
    videos: &[Arc<Supply>],
    feeds: Vec<Option<Feed>>,
) -> Result<Vec<Stint>> {
    let supply = |(video, reading): (&Arc<Supply>, &Option<_>)| match reading {
        Some(reading) => Arc::new(video.with_reading(reading, route.lanes)),
        None => Arc::clone(video),
    };
    let supplies: Vec<_> = videos.iter().zip(&route.readings).map(supply).collect();
    let new_feeds = || supplies.iter().map(|supply| Feed::of(Arc::clone(supply)));
    let setup = setup.divided(route.lanes);
    if let [range] = &route.ranges[..] {
        let feeds = feeds.into_iter().zip(new_feeds()).map(|(kept, new)| kept.unwrap_or(new));
        return Run::score(context, &setup, feeds.collect(), range.clone(), false);
    }

    let (next, done) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        loop {
            let place = next.fetch_add(1, Ordering::Relaxed);
            let Some(range) = route.ranges.get(place) else { return };
            let stints =
                Run::score(context, &setup, new_feeds().collect(), range.clone(), place > 0);
            let has_failed = stints.is_err();
            lock(&done).push((place, stints));
            if has_failed {
                return context.watch.abandon();
            }
        }
    };
    let panics = thread::scope(|scope| {
        let spawn =
            |_| thread::Builder::new().name("vmaf-range".into()).spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..route.lanes).filter_map(spawn).collect();
        work();
        others.into_iter().filter_map(|lane| lane.join().err()).count()
    });
    if panics > 0 {
        return Err(ComparisonError::of("cannot score")(Error::Internal("a panic".into())));
    }

    // The first error is the cause of any others.
    let done = std::mem::take(&mut *lock(&done)).into_iter();
    let mut done = done.map(|(place, stints)| Ok((place, stints?))).collect::<Result<Vec<_>>>()?;
    done.sort_by_key(|&(place, _)| place);
    let mut ranges = done.into_iter().map(|(_, stints)| stints);
    let mut whole = ranges.next().unwrap_or_default();
    for stints in ranges {
        for (whole, next) in whole.iter_mut().zip(stints) {
            if let Err(why) = whole.append(next) {
                refuse!("cannot join two ranges: {why}");
            }
        }
    }
    Ok(whole)
}
