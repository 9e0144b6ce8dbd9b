//! Threads, and values that they have yet to deliver.

use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use crossbeam_channel::Sender;

use crate::{Error, Result};

type Task = Box<dyn FnOnce() + Send>;

/// Threads that run tasks in the order given. Dropping them waits for the tasks and the threads,
/// so that nothing is left behind in the host, and it can unload the library.
pub(super) struct Workers {
    /// Dropped first, which ends the threads once the tasks are done.
    tasks: Sender<Task>,
    threads: Vec<Joined>,
}

struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        let _ = self.0.take().map(JoinHandle::join);
    }
}

impl Workers {
    pub fn new(count: usize, role: &str) -> Result<Self> {
        let (tasks, queue) = crossbeam_channel::unbounded::<Task>();
        let mut workers = Self { tasks, threads: Vec::new() };
        for queue in std::iter::repeat_n(queue, count) {
            let builder = std::thread::Builder::new().name(format!("vmaf-{role}"));
            let thread = builder.spawn(|| queue.into_iter().for_each(|task| task()));
            let thread = thread.map_err(|error| Error::system("start a thread", error))?;
            workers.threads.push(Joined(Some(thread)));
        }
        Ok(workers)
    }

    /// `task` must not panic.
    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        send(&self.tasks, task);
    }

    /// Waking a thread takes long, so the caller wakes one, and that one wakes the others.
    pub fn spawn_all(&self, tasks: Vec<impl FnOnce() + Send + 'static>) {
        let queue = self.tasks.clone();
        self.spawn(move || tasks.into_iter().for_each(|task| send(&queue, task)));
    }
}

fn send(queue: &Sender<Task>, task: impl FnOnce() + Send + 'static) {
    queue.send(Box::new(task)).expect("the threads outlive every sender");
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
