//! Threads, and values that they have yet to deliver.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;

use crate::error::contain;
use crate::memory::{check_headroom, lock};
use crate::{Error, Result};

pub(super) type Task = Box<dyn FnOnce() + Send>;

/// The size of a thread's stack, unless the environment sets another.
const STACK: usize = 2 << 20;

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
    fn push(&self, task: Task) {
        lock(&self.backlog).tasks.push_back(task);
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
        for number in 1..=count {
            // A new thread allocates before it runs any of our code.
            check_headroom(STACK)?;
            let shared = Arc::clone(&workers.shared);
            let work = move || std::iter::from_fn(|| shared.pop()).for_each(|task| task());
            let thread = std::thread::Builder::new().name(format!("vmaf-{role}")).spawn(work);
            let refused = |cause| Error::NoThread { number, wanted: count, cause: Arc::new(cause) };
            workers.threads.push(thread.map_err(refused)?);
        }
        Ok(workers)
    }

    /// `task` must not panic.
    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        self.shared.push(Box::new(task));
    }

    /// Runs the next task on this thread. Returns whether there was one.
    pub fn lend_a_hand(&self) -> bool {
        let task = lock(&self.shared.backlog).tasks.pop_front();
        task.map(|task| task()).is_some()
    }

    /// Runs the tasks `first`, and once they are all done those of `then`. Waking a thread takes
    /// long, so the caller wakes one, and that one wakes the others.
    pub fn spawn_all(&self, first: Vec<Task>, then: Vec<Task>) {
        let held = Arc::new(Held { shared: Arc::clone(&self.shared), tasks: Mutex::new(then) });
        self.spawn(move || {
            for task in first {
                let hold = Arc::clone(&held);
                held.shared.push(Box::new(move || {
                    task();
                    drop(hold);
                }));
            }
        });
    }
}

/// Tasks that join the backlog when this is dropped.
struct Held {
    shared: Arc<Shared>,
    tasks: Mutex<Vec<Task>>,
}

impl Drop for Held {
    fn drop(&mut self) {
        lock(&self.tasks).drain(..).for_each(|task| self.shared.push(task));
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        lock(&self.shared.backlog).closed = true;
        self.shared.changed.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

type Recipe<T> = Mutex<Option<Box<dyn FnOnce() -> Result<T> + Send>>>;

/// A value that is made by the first thread to need it. So nothing ever waits for a task that has
/// not begun, whatever the order of the backlog.
pub(super) struct Promise<T>(Arc<(OnceLock<Result<T>>, Recipe<T>)>);

impl<T> Promise<T> {
    pub fn ready(value: T) -> Self {
        Self(Arc::new((OnceLock::from(Ok(value)), Mutex::default())))
    }

    pub fn lazy(make: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self(Arc::new((OnceLock::new(), Mutex::new(Some(Box::new(make))))))
    }

    pub fn is_made(&self) -> bool {
        self.0.0.get().is_some()
    }

    pub fn wait(&self) -> Result<&T> {
        let (value, recipe) = &*self.0;
        let make = || contain(lock(recipe).take().expect("it is made only once"));
        value.get_or_init(make).as_ref().map_err(Error::clone)
    }
}

impl<T> Clone for Promise<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
