//! The threads that sync, flush, compact, split and clean up when nobody asks.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use parking_lot::Mutex;

use super::Engine;

use crate::error::{Error, Result};
use crate::model::Tables;

/// Leaves a slow sync the rest of the second within which a write is promised to be durable.
const SYNC_INTERVAL: Duration = Duration::from_millis(250);
/// Work that failed is tried again after this long, and work that time alone makes due is noticed.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// Wakes one thread. Calls that come while it works make one more round.
struct Bell(Sender<()>, Receiver<()>);

impl Default for Bell {
    fn default() -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        Self(sender, receiver)
    }
}

impl Bell {
    fn ring(&self) {
        _ = self.0.try_send(());
    }
}

#[derive(Default)]
pub(super) struct Workers {
    syncer: Bell,
    flusher: Bell,
    compactor: Bell,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Workers {
    pub fn wake_flusher(&self) {
        self.flusher.ring();
    }

    pub fn wake_compactor(&self) {
        self.compactor.ring();
    }
}

impl Engine {
    pub(super) fn start_workers(self: &Arc<Self>) {
        let Workers { syncer, flusher, compactor, threads } = &self.workers;
        let start = |name: &str, bell: &Bell, interval, work: fn(&Engine) -> Result<()>| {
            let (engine, bell) = (Arc::downgrade(self), bell.1.clone());
            let thread = thread::Builder::new()
                .name(name.to_owned())
                .spawn(move || run(&engine, &bell, interval, work));
            threads.lock().push(thread.expect("a thread can be started"));
        };
        start("sync", syncer, SYNC_INTERVAL, Engine::sync);
        start("flush", flusher, RETRY_INTERVAL, |engine| engine.flush_due().map(drop));
        start("compact", compactor, RETRY_INTERVAL, Engine::upkeep);
        compactor.ring();
    }

    pub(super) fn stop_workers(&self) {
        self.closing.store(true, Relaxed);
        let Workers { syncer, flusher, compactor, threads } = &self.workers;
        [syncer, flusher, compactor].into_iter().for_each(Bell::ring);
        // A worker's panic has been printed already.
        threads.lock().drain(..).for_each(|thread| _ = thread.join());
    }

    /// One round of the work that keeps the store in shape. Each table has its turn, whatever fails.
    pub(super) fn upkeep(&self) -> Result<()> {
        let mut results = Vec::new();
        for table in self.open_tables() {
            let steps =
                [self.split_due(&table), self.compact_due(&table), self.remove_unneeded_parents(&table)];
            // The table may have been dropped meanwhile.
            results.extend(steps.into_iter().filter(|_| table.state().is_ok()));
        }
        results.into_iter().chain([self.clean_archive()]).collect()
    }
}

/// Holds the engine only while it works, so that dropping the engine ends the thread.
fn run(engine: &Weak<Engine>, bell: &Receiver<()>, interval: Duration, work: fn(&Engine) -> Result<()>) {
    let mut last_failure = String::new();
    while bell.recv_timeout(interval) != Err(RecvTimeoutError::Disconnected) {
        let Some(engine) = engine.upgrade().filter(|engine| !engine.closing.load(Relaxed)) else { return };
        match work(&engine) {
            Ok(()) => last_failure.clear(),
            Err(Error::Cancelled(_)) => {}
            Err(error) if error.to_string() == last_failure => {}
            Err(error) => {
                last_failure = error.to_string();
                (engine.options.report)(&error);
            }
        }
    }
}
