//! The store: tables of regions, each a memstore and some HFiles for every family.
//!
//! [`Engine`] implements the model's traits, a file for each concern. A table's regions, memstores and files
//! are one immutable `TableState`. A reader holds one; every change of shape is a `Change`, which commits on
//! disk and then publishes a replacement.
//!
//! Locks are taken in this order: `mending`, `choosing_flushes`, `ddl`, a table's `shape`, a region's `compacting`, the
//! table's `gate`, its `flushing`, `archiving`, `committing`, `syncing`, `writer`.

mod admin;
mod alter;
mod archive;
mod background;
mod catalog;
mod change;
mod compaction;
mod cursor;
mod edit;
mod files;
mod flush;
mod hold;
mod inspect;
mod load;
mod memstore;
mod mob;
mod open;
mod region;
mod relay;
mod replace;
mod replay;
mod reshape;
mod salvage;
mod selection;
mod snapshots;
mod split;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod view;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};

use crate::disk::{Disk, Scratch};
use crate::error::{Error, Result, fail};
use crate::layout::paths;
use crate::model::{TableName, Timestamp};

pub struct Options {
    pub memstore_bytes: usize,
    pub block_cache_bytes: u64,
    /// The log is kept near this size by flushing the regions that pin its oldest part.
    pub wal_bytes: u64,
    /// The most store files with an open descriptor.
    pub open_files: usize,
    /// Not one byte of the store is changed, and the log is replayed in memory only.
    pub read_only: bool,
    /// What a refused write says.
    pub read_only_reason: &'static str,
    /// Without background threads, nothing is synced, flushed or compacted until a caller asks or must wait.
    pub background: bool,
    pub clock: Box<dyn Fn() -> Timestamp + Send + Sync>,
    /// Hears of failures that have no caller: in background work, and damage found at start.
    pub report: Box<dyn Fn(&Error) + Send + Sync>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            memstore_bytes: 384 << 20,
            block_cache_bytes: 256 << 20,
            wal_bytes: 256 << 20,
            open_files: 128,
            read_only: false,
            read_only_reason: "the store is open read-only",
            background: true,
            clock: Box::new(Timestamp::now),
            report: Box::new(|error| log::error!("{error}")),
        }
    }
}

/// An open store. Dropping it without [`close`](Self::close) is as safe as a crash.
pub struct Engine {
    disk: Arc<dyn Disk>,
    options: Options,
    files: Arc<files::Files>,
    /// A table that could not be opened keeps its name, and gives its error to every caller.
    tables: RwLock<BTreeMap<TableName, Result<Arc<table::Table>>>>,
    namespaces: RwLock<BTreeSet<String>>,
    /// As with tables, one that could not be read keeps its name.
    snapshots: RwLock<BTreeMap<String, Result<Arc<snapshots::Snapshot>>>>,
    /// Held to clean the archive, and to change which of its files snapshots and links need.
    archiving: Mutex<()>,
    /// Set when a file in the archive may have lost its last use.
    archive_is_stale: AtomicBool,
    /// The checks under way, for which the archive keeps everything.
    checks: Arc<AtomicUsize>,
    /// Held by a repair. A table that it brings back has no lock of its own yet, so changes wait here first.
    mending: RwLock<()>,
    last_repair: Mutex<Option<Timestamp>>,
    /// Held while a namespace or a table is made or removed.
    ddl: Mutex<()>,
    last_region_id: Mutex<u64>,
    /// Held while flushes that are due are chosen and run, so that waiting writers share them.
    choosing_flushes: Mutex<()>,
    /// Held to commit, and to publish any table's state.
    committing: Mutex<()>,
    syncing: Mutex<()>,
    writer: Mutex<write::Writer>,
    /// Every write up to this id is whole in the memstores, and may be read.
    read_point: AtomicU64,
    memstore_bytes: Arc<AtomicUsize>,
    wal_bytes: AtomicU64,
    counters: inspect::Counters,
    workers: background::Workers,
    /// The failure that stopped all writes.
    failure: OnceLock<Error>,
    closing: AtomicBool,
    _store_lock: Box<dyn Send + Sync>,
}

impl Engine {
    /// Temporary files on the store's own disk. A read-only store has no place for them.
    pub fn scratch(&self) -> Scratch {
        Scratch::new(self.disk.clone(), paths::TMP)
    }

    fn now(&self) -> Timestamp {
        (self.options.clock)()
    }

    fn table(&self, name: &TableName) -> Result<Arc<table::Table>> {
        self.tables.read().get(name).cloned().unwrap_or_else(|| Err(table::missing(name)))
    }

    /// The tables that could be opened.
    fn open_tables(&self) -> Vec<Arc<table::Table>> {
        self.tables.read().values().flatten().cloned().collect()
    }

    /// A table whose rows and schema users may change.
    fn user_table(&self, name: &TableName) -> Result<Arc<table::Table>> {
        drop(self.mending.read());
        self.check_writable()?;
        name.check_is_users()?;
        self.table(name)
    }

    fn check_writable(&self) -> Result<()> {
        if self.options.read_only {
            fail!(ReadOnly, "{}", self.options.read_only_reason);
        }
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Passes a result on, and stops all writes if it is a fatal error. A retried sync can succeed with the
    /// data already gone, so there is no way back but recovery.
    fn heed<T>(&self, result: Result<T>) -> Result<T> {
        if let Err(error @ Error::Stopped(_)) = &result {
            self.failure.get_or_init(|| error.clone());
        }
        result
    }
}
