//! Threads, and values that they have yet to deliver.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;

use crate::memory::lock;
use crate::{Error, Result};

type Task = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Backlog {
    tasks: VecDeque<Task>,
    closed: bool,
}

/// Pools and channels from libraries leave allocations on the thread that gives them work. That
/// thread is the host's, and its leak checker would report them.
#[derive(Default)]
struct Shared {
    backlog: Mutex<Backlog>,
    changed: Condvar,
}

impl Shared {
    fn push(&self, task: impl FnOnce() + Send + 'static) {
        lock(&self.backlog).tasks.push_back(Box::new(task));
        self.changed.notify_one();
    }

    /// Waits for a task. There is none once the backlog is closed and empty.
    fn pop(&self) -> Option<Task> {
        let is_idle = |backlog: &mut Backlog| backlog.tasks.is_empty() && !backlog.closed;
        let backlog = self.changed.wait_while(lock(&self.backlog), is_idle);
        backlog.unwrap_or_else(PoisonError::into_inner).tasks.pop_front()
    }
}

/// Threads that run tasks in the order given. Dropping them waits for the tasks and the threads,
/// so that the host can unload the library.
pub(super) struct Workers {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn new(count: usize, role: &str) -> Result<Self> {
        let mut workers = Self { shared: Arc::default(), threads: Vec::new() };
        for shared in std::iter::repeat_n(Arc::clone(&workers.shared), count) {
            let work = move || std::iter::from_fn(|| shared.pop()).for_each(|task| task());
            let thread = std::thread::Builder::new().name(format!("vmaf-{role}")).spawn(work);
            workers.threads.push(thread.map_err(|error| Error::system("start a thread", error))?);
        }
        Ok(workers)
    }

    /// `task` must not panic.
    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        self.shared.push(task);
    }

    /// Runs the next task on this thread. Returns whether there was one.
    pub fn lend_a_hand(&self) -> bool {
        let task = lock(&self.shared.backlog).tasks.pop_front();
        task.map(|task| task()).is_some()
    }

    /// Waking a thread takes long, so the caller wakes one, and that one wakes the others.
    pub fn spawn_all(&self, tasks: Vec<impl FnOnce() + Send + 'static>) {
        let shared = Arc::clone(&self.shared);
        self.spawn(move || tasks.into_iter().for_each(|task| shared.push(task)));
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        lock(&self.shared.backlog).closed = true;
        self.shared.changed.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

/// A value that another thread may still be making.
pub(super) struct Promise<T>(Arc<OnceLock<Result<T>>>);

impl<T> Promise<T> {
    pub fn ready(value: T) -> Self {
        Self(Arc::new(OnceLock::from(Ok(value))))
    }

    #[cfg(feature = "cuda")]
    pub fn spawn(workers: &Workers, make: impl FnOnce() -> Result<T> + Send + 'static) -> Self
    where
        T: Send + Sync + 'static,
    {
        let promise = Self(Arc::default());
        let slot = Arc::clone(&promise.0);
        workers.spawn(move || drop(slot.set(crate::error::contain(make))));
        promise
    }

    pub fn wait(&self) -> Result<&T> {
        self.0.wait().as_ref().map_err(Error::clone)
    }
}

impl<T> Clone for Promise<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
