//! What every run of a comparison goes by, and the attempts that it makes.

use std::ops::Range;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use super::Pick;
use super::error::{ComparisonError, Result};
use super::feed::Feed;
use super::hardware::{Backend, Hardware, Setup};
use super::job::Job;
use super::lanes;
use super::machine::Share;
use super::plan::Plan;
use super::route::{Route, Survey};
use super::stint::Stint;
use super::supply::Supply;
use super::watch::Watch;
use crate::Error;
use crate::input::Index;

pub(super) struct Context {
    pub job: Job,
    pub hardware: Hardware,
    pub plans: Vec<Plan>,
    /// Those of the videos that have been listed elsewhere.
    pub indices: Vec<Option<Arc<Index>>>,
    pub aligns: bool,
    /// The stills to keep of a pipe.
    pub picks: Vec<Pick>,
    pub watch: Arc<Watch>,
    pub expected_pairs: Option<u64>,
    pub frames_before_gpu: Option<u64>,
    /// In a batch.
    pub share: Option<Share>,
}

impl Context {
    pub fn gpu(&self) -> Result<Option<Setup>> {
        match &self.share {
            Some(share) => Ok(share.gpu(self)),
            None => self.hardware.working_gpu(&self.job, &self.plans),
        }
    }

    /// Takes the quickest route. If that fails, the plainest has the last word: it needs no index
    /// to be true and no ranges to agree, and it finds any damage again.
    pub fn score(
        &self,
        feeds: Vec<Feed>,
        frames: Range<u64>,
        expected: Option<u64>,
    ) -> Result<Vec<Stint>> {
        let videos: Vec<_> = feeds.iter().map(|feed| Arc::clone(&feed.supply)).collect();
        let wants_gpu = self.frames_before_gpu == Some(0);
        let (survey, gpu) = thread::scope(|scope| {
            let opening =
                wants_gpu.then(|| thread::Builder::new().spawn_scoped(scope, || self.gpu()));
            let survey = Survey::new(self, &videos, frames, expected, false);
            let opened = opening.map(|thread| thread.ok()?.join().ok());
            (survey, opened.map_or(Ok(None), |gpu| gpu.unwrap_or_else(|| self.gpu())))
        });
        let cpu = self.hardware.cpu(&self.job);
        let setup = gpu?.unwrap_or(cpu.clone());
        let route = survey.route(&setup);
        let kept =
            feeds.into_iter().zip(&route.readings).map(|(feed, new)| new.is_none().then_some(feed));
        let error = match self.attempt(&setup, &route, &videos, kept.collect()) {
            Err(error) if videos.iter().all(|video| video.clip.can_reopen()) => error,
            outcome => return outcome,
        };
        let is_gpu_fault = setup.has_gpu()
            && matches!(
                error,
                ComparisonError::Engine {
                    cause: Error::Cuda { .. } | Error::OutOfMemory { .. },
                    ..
                }
            );
        let setup = match is_gpu_fault && self.hardware.backend == Backend::Auto {
            true => cpu,
            false if route.takes_shortcuts() => setup,
            false => return Err(error),
        };
        self.watch.start_over()?;
        self.attempt(&setup, &survey.plain_route(), &videos, videos.iter().map(|_| None).collect())
    }

    fn attempt(
        &self,
        setup: &Setup,
        route: &Route,
        videos: &[Arc<Supply>],
        feeds: Vec<Option<Feed>>,
    ) -> Result<Vec<Stint>> {
        self.watch.advance(0, self.expected_pairs);
        let started = Instant::now();
        let mut stints = lanes::score(self, setup, route, videos, feeds)?;
        for Stint { scores, backend, .. } in &mut stints {
            scores.elapsed = started.elapsed();
            backend.extend(self.watch.has_used_nvdec().then_some(" with NVDEC"));
            backend.extend(
                (route.ranges.len() > 1).then(|| format!(", in {} ranges", route.ranges.len())),
            );
        }
        Ok(stints)
    }
}
