//! Upkeep gives way to other work, and does not repeat what is in vain.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::Fixture;
use crate::engine::selection::CROWDED_FILES;
use crate::model::options::Options;
use crate::model::{Admin, Inspect, Scope, TableName};

impl Fixture {
    fn add_files(&self, count: usize) {
        for _ in 0..count {
            self.put("r", "f:q", "v");
            self.engine.flush(&Scope::table(&self.table)).unwrap();
        }
    }

    fn add_table(&self, name: &str) -> TableName {
        let (name, schema) = (TableName::parse(name).unwrap(), self.engine.schema(&self.table).unwrap());
        self.engine.create_table(&name, (*schema).clone(), &[]).unwrap();
        name
    }

    pub(super) fn disk_calls_of(&self, work: impl FnOnce()) -> u64 {
        let before = self.disk.calls();
        work();
        self.disk.calls() - before
    }

    fn region_count(&self) -> usize {
        self.engine.regions(&Scope::table(&self.table)).unwrap().len()
    }

    /// A table whose one region is over its limit of size, and whose blocks are never cached.
    fn oversized() -> Self {
        let store = Self::new("f BLOCKCACHE=false COMPRESSION=NONE");
        store.engine.alter(&store.table, &|schema| schema.set("MAX_FILESIZE", "2M")).unwrap();
        store.upkeep().unwrap();
        (0..3).for_each(|column| store.put("a", &format!("f:{column}"), &" ".repeat(1 << 20)));
        store.compact_all();
        store
    }
}

/// Fails, and does not hang, if `work` waits for the lock.
fn assert_ends_despite<Guard>(lock: Guard, work: impl FnOnce() + Send) {
    let (done, wait) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            work();
            done.send(()).unwrap();
        });
        let ended = wait.recv_timeout(Duration::from_secs(30));
        drop(lock);
        assert_eq!(ended, Ok(()));
    });
}

#[test]
fn a_table_that_is_changing_shape_holds_up_no_other_tables_upkeep() {
    let store = Fixture::new("f");
    let busy = store.engine.table(&store.add_table("busy")).unwrap();
    store.add_files(3);
    assert_ends_despite(busy.shape.write(), || store.upkeep().unwrap());
    assert_eq!(store.file_names().len(), 1);
}

#[test]
fn a_long_compaction_of_a_crowded_store_does_not_stop_its_flushes() {
    let store = Fixture::new("f");
    store.add_files(CROWDED_FILES);
    let region = store.engine.table(&store.table).unwrap().state().unwrap().regions[0].identity();
    assert_ends_despite(region.compacting.lock(), || {
        // Each is larger than the log's cap, so a later one must flush the first.
        (0..3).for_each(|_| store.put("r", "f:q", &" ".repeat(64 << 10)));
    });
    assert!(store.file_names().len() > CROWDED_FILES);
}

#[test]
fn a_region_of_one_row_is_searched_for_a_midpoint_once() {
    let store = Fixture::oversized();
    store.tend_at(20);
    assert_eq!(store.disk_calls_of(|| store.tend_at(20)), 0);
    store.put("b", "f:q", &" ".repeat(1 << 19));
    store.compact_all();
    store.tend_at(20);
    assert_eq!(store.region_count(), 2);
}

#[test]
fn a_split_that_fails_does_not_keep_its_region_from_compaction() {
    let store = Fixture::oversized();
    store.add_files(3);
    store.disk.fail_calls(store.disk.calls()..store.disk.calls() + 1);
    assert!(store.upkeep().is_err());
    assert_eq!((store.region_count(), store.file_names().len()), (1, 2));
}

#[test]
fn a_flush_gives_the_cleaner_nothing_to_do() {
    let store = Fixture::new("f");
    store.engine.clean().unwrap();
    store.add_files(1);
    assert_eq!(store.disk_calls_of(|| store.engine.clean().unwrap()), 0);
}

#[test]
fn a_flush_of_the_whole_store_outlasts_the_drop_of_a_table() {
    let store = Fixture::new("f");
    let (slow, dropped) = (store.engine.table(&store.add_table("u")).unwrap(), store.add_table("v"));
    store.put("r", "f:q", "v");
    thread::scope(|scope| {
        let flushing = slow.flushing.lock();
        let flush = scope.spawn(|| store.engine.flush(&Scope::default()));
        while store.engine.counters.flushes.load(Relaxed) == 0 && !flush.is_finished() {
            thread::yield_now();
        }
        store.engine.drop_table(&dropped).unwrap();
        drop(flushing);
        assert_eq!(flush.join().unwrap().unwrap(), 1);
    });
}
