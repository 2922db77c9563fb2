//! The threads of one query: as many as there are cores, while it has work queued.
//!
//! A thread for each job would leave a core idle whenever the scheduler put two on the other. A pool for all queries
//! would make one wait for another. None of these ever waits: a slow reader holds no thread.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::thread;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::interrupt;

pub static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(8));

/// Dropping it drops the jobs that have not begun.
#[derive(Default)]
pub struct Crew(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
}

pub struct Pending<T>(Receiver<T>);

impl Crew {
    /// A job that `is_urgent` goes before those that wait.
    pub fn run<T: Send + 'static>(
        &self,
        is_urgent: bool,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Pending<T>> {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let mut state = self.0.lock();
        let place = if is_urgent { 0 } else { state.jobs.len() };
        state.jobs.insert(place, Box::new(move || _ = sender.send(job())));
        if state.threads < *THREADS {
            let shared = self.0.clone();
            let work = move || std::iter::from_fn(|| shared.lock().next_job()).for_each(|job| job());
            let started = thread::Builder::new().name("query".into()).spawn(work);
            started.map_err(|cause| Error::io("start a thread for", Path::new("a query"), cause))?;
            state.threads += 1;
        }
        Ok(Pending(receiver))
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.0.lock().jobs.clear();
    }
}

impl State {
    /// `None` ends the thread that asks.
    fn next_job(&mut self) -> Option<Box<dyn FnOnce() + Send>> {
        self.threads -= usize::from(self.jobs.is_empty());
        self.jobs.pop_front()
    }
}

impl<T> Pending<T> {
    pub fn wait(self) -> Result<T> {
        interrupt::wait(|time| match self.0.recv_timeout(time) {
            Err(RecvTimeoutError::Timeout) => None,
            done => Some(done.expect("a query's thread has panicked")),
        })
    }
}
