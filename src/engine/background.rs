//! The threads that sync, flush, compact, split and clean up when nobody asks.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use parking_lot::Mutex;

use super::Engine;
use super::table::Table;
use crate::error::{Error, Result};
use crate::model::Tables;

/// Leaves a slow sync the rest of the second within which a write is promised to be durable.
const SYNC_INTERVAL: Duration = Duration::from_millis(250);
/// Work that failed is tried again after this long, and work that time alone makes due is noticed.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// A round of cleaning walks the whole archive, so it goes by the clock, however many commits there are.
const CLEAN_INTERVAL: Duration = Duration::from_secs(2);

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
    cleaner: Bell,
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
        let Workers { syncer, flusher, compactor, cleaner, threads } = &self.workers;
        let start = |name: &str, bell: &Bell, interval, work: fn(&Engine) -> Result<()>| {
            let (engine, bell) = (Arc::downgrade(self), bell.1.clone());
            let thread = thread::Builder::new()
                .name(name.to_owned())
                .spawn(move || run(&engine, &bell, interval, work));
            threads.lock().push(thread.expect("a thread can be started"));
        };
        start("sync", syncer, SYNC_INTERVAL, Engine::sync);
        start("flush", flusher, RETRY_INTERVAL, |engine| engine.flush_due().map(drop));
        start("compact", compactor, RETRY_INTERVAL, Engine::split_and_compact);
        start("clean", cleaner, CLEAN_INTERVAL, Engine::clean);
        compactor.ring();
    }

    pub(super) fn stop_workers(&self) {
        self.closing.store(true, Relaxed);
        let Workers { syncer, flusher, compactor, cleaner, threads } = &self.workers;
        [syncer, flusher, compactor, cleaner].into_iter().for_each(Bell::ring);
        // A worker's panic has been printed already.
        threads.lock().drain(..).for_each(|thread| _ = thread.join());
    }

    pub(super) fn split_and_compact(&self) -> Result<()> {
        if self.rests_after_repair()? {
            return Ok(());
        }
        self.in_each_table(|table| self.split_due(table).and(self.compact_due(table)))
    }

    /// Has its own thread, so that a long round of compactions frees room as it goes.
    pub(super) fn clean(&self) -> Result<()> {
        if self.rests_after_repair()? {
            return Ok(());
        }
        let parents: Result<()> = self.in_each_table(|table| self.remove_unneeded_parents(table));
        parents.and(self.clean_archive())
    }

    /// Each table has its turn, whatever fails. One that is dropped meanwhile counts for nothing.
    pub(super) fn in_each_table<T, S: FromIterator<T>>(
        &self,
        work: impl Fn(&Table) -> Result<T>,
    ) -> Result<S> {
        let turn = |table: Arc<Table>| Some(work(&table)).filter(|_| table.state().is_ok());
        self.open_tables().into_iter().filter_map(turn).collect::<Vec<_>>().into_iter().collect()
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
