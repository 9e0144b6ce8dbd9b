//! Long work, during which Python's signals are still handled and its progress is shown.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use vmaf::{Cancellation, Progress};

/// How long Python goes without a turn.
pub const TURN: Duration = Duration::from_millis(50);

/// What the work shares with the thread that waits for it.
#[derive(Clone, Default)]
pub struct Watch {
    pub cancellation: Cancellation,
    latest: Arc<Mutex<Option<Progress>>>,
}

impl Watch {
    pub fn observer(&self) -> impl Fn(Progress) + Send + Sync + use<> {
        let latest = Arc::clone(&self.latest);
        move |progress| *latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress)
    }

    fn take_turn(&self, py: Python, progress: Option<&Py<PyAny>>) -> PyResult<()> {
        py.check_signals()?;
        let latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner).take();
        let counts = latest.map(|Progress { done, total, .. }| (done, total));
        progress.zip(counts).map_or(Ok(()), |(show, counts)| show.call1(py, counts).map(drop))
    }
}

/// Runs `work` on a thread of its own, since only this one may hear Ctrl-C. An exception of a
/// signal's handler or of `progress` cancels the work, and is raised once that has stopped.
pub fn wait_for<T: Send>(
    py: Python,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(&Watch) -> PyResult<T> + Send,
) -> PyResult<T> {
    let watch = &Watch::default();
    py.detach(|| {
        thread::scope(|scope| {
            let (working, ended) = mpsc::channel::<()>();
            let worker =
                thread::Builder::new().name("vmaf".into()).spawn_scoped(scope, move || {
                    let _working = working;
                    work(watch)
                })?;
            loop {
                let has_ended = ended.recv_timeout(TURN) != Err(RecvTimeoutError::Timeout);
                let turn = Python::attach(|py| watch.take_turn(py, progress));
                turn.inspect_err(|_| watch.cancellation.cancel())?;
                if has_ended {
                    return worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                }
            }
        })
    })
}
