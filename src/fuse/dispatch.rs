//! Which thread serves a request.
//!
//! Almost any request can turn out slow: a lookup may run a scan, and a write may wait for a flush. Handing each
//! to another thread would double the cost of the quick ones. So a request is served by the thread that read it,
//! unless that is the last one listening. That one passes its requests to a pool, and the mount stays responsive.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_channel::{Receiver, Sender};

use super::turns::Turns;
use crate::tree::Tree;

const MAX_POOL_THREADS: usize = 64;

type Job = Box<dyn FnOnce() + Send>;

pub(super) struct Dispatcher {
    tree: Arc<Tree>,
    turns: Arc<Turns>,
    /// How many more of the listening threads may serve a request themselves.
    spare_listeners: AtomicUsize,
    jobs: (Sender<Job>, Receiver<Job>),
    pool_threads: AtomicUsize,
    /// Queued or running. The kernel bounds this: each stands for a caller that waits.
    unfinished_jobs: Arc<AtomicUsize>,
}

impl Dispatcher {
    pub fn new(tree: Arc<Tree>, turns: Arc<Turns>, listeners: usize) -> Self {
        let (pool_threads, unfinished_jobs) = Default::default();
        let (spare_listeners, jobs) = ((listeners - 1).into(), crossbeam_channel::unbounded());
        Self { tree, turns, spare_listeners, jobs, pool_threads, unfinished_jobs }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// `bytes` lie in the listener's buffer, and are copied only if the request leaves its thread.
    pub fn serve(&self, bytes: &[u8], request: impl FnOnce(&Tree, &[u8]) + Send + 'static) {
        self.turns.take(|| {
            if self.spare_listeners.fetch_update(Relaxed, Relaxed, |spare| spare.checked_sub(1)).is_ok() {
                request(&self.tree, bytes);
                self.spare_listeners.fetch_add(1, Relaxed);
            } else {
                let (tree, bytes) = (self.tree.clone(), bytes.to_vec());
                self.enqueue(Box::new(move || request(&tree, &bytes)));
            }
        });
    }

    fn enqueue(&self, job: Job) {
        let wanted = (self.unfinished_jobs.fetch_add(1, Relaxed) + 1).min(MAX_POOL_THREADS);
        if self
            .pool_threads
            .fetch_update(Relaxed, Relaxed, |threads| (threads < wanted).then_some(threads + 1))
            .is_ok()
        {
            let (jobs, unfinished) = (self.jobs.1.clone(), self.unfinished_jobs.clone());
            std::thread::spawn(move || {
                for job in jobs {
                    job();
                    unfinished.fetch_sub(1, Relaxed);
                }
            });
        }
        self.jobs.0.send(job).expect("the dispatcher holds a receiver");
    }
}
