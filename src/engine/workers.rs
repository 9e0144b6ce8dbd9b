//! Threads, and values that they have yet to deliver.

use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use crate::{Error, Result};

/// A pool that runs tasks in the order given. Dropping it waits for them and for its threads, so
/// that the host can unload the library.
pub(super) struct Workers {
    pool: Option<rayon_core::ThreadPool>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn new(count: usize, role: &str) -> Result<Self> {
        let mut threads = Vec::new();
        let pool = rayon_core::ThreadPoolBuilder::new()
            .num_threads(count)
            .spawn_handler(|worker| {
                let builder = std::thread::Builder::new().name(format!("vmaf-{role}"));
                threads.push(builder.spawn(|| worker.run())?);
                Ok(())
            })
            .build()
            .map_err(|error| Error::system("start a thread", std::io::Error::other(error)))?;
        Ok(Self { pool: Some(pool), threads })
    }

    /// `task` must not panic.
    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        self.pool.as_ref().expect("held until the drop").spawn_fifo(task);
    }

    /// Waking a thread takes long, so the caller wakes one, and that one wakes the others.
    pub fn spawn_all(&self, tasks: Vec<impl FnOnce() + Send + 'static>) {
        self.spawn(|| tasks.into_iter().for_each(rayon_core::spawn_fifo));
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.pool = None;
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
