//! The store as a directory tree, in plain methods that need no mount.
//!
//! An inode stands for a `Node`, which is only a name: every call asks the store afresh whether the thing
//! exists. So the kernel may cache names freely, and only cached attributes need taking back (`leases`).
//!
//! `resolve`, `listing`, `entries` and `files` take the calls and pick the kind of node. The other files each
//! serve one kind. Every failure is noted in `errors`, since an errno cannot carry its reason.

mod caller;
mod cells;
mod checks;
mod control;
mod drafts;
mod entries;
mod errors;
mod files;
mod fresh_reads;
mod imports;
mod inodes;
mod leases;
mod lines;
mod listing;
mod matches;
mod moves;
pub(crate) mod names;
mod node;
mod operations;
mod pages;
mod parts;
mod put;
mod quotas;
mod regions;
mod replies;
mod resolve;
mod rows;
mod schema;
mod shell;
mod spool;
mod status;
mod stream;
mod temp;
#[cfg(test)]
mod tests;
mod writing;

use std::sync::atomic::{AtomicI64, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

pub use caller::Caller;
use dashmap::DashMap;
pub use errors::ErrorLog;
pub use files::{Access, Caching, HandleId, Opened};
pub use inodes::{Ino, ROOT};
pub use node::Attr;
use parking_lot::Mutex;
pub use resolve::Entry;

use crate::disk::{Disk, Scratch, Space};
use crate::error::{Result, fail};

use crate::model::{Database, TableName, Timestamp};
use crate::rescue::{Note, READ_ONLY_REASON};

pub struct Settings {
    /// What `status` calls the store.
    pub store_name: String,
    pub read_only: bool,
    /// Set for a root that HBase wrote, which is always read-only.
    pub rescue_notes: Option<Vec<Note>>,
    pub scratch: Scratch,
    /// What imports may sort in memory, together.
    pub import_bytes: usize,
    /// What inodes may take, before the kernel is asked to let some go.
    pub inode_bytes: usize,
    /// What the results under `scan/` may take on disk, together.
    pub spool_bytes: u64,
    /// How many results may be open at once. Each holds buffers, and a large one two descriptors.
    pub open_results: usize,
}

/// What the tree needs of the kernel's caches.
pub trait KernelCache: Send + Sync {
    /// Takes no lock that a request may hold, so it can be called before a reply.
    fn forget_attributes(&self, ino: Ino);
    /// Asks the kernel to forget these inodes, each given with its directory and name, unless they are in use.
    fn shed(&self, inodes: &[(Ino, Ino, Arc<[u8]>)]);
}

pub struct Tree {
    db: Arc<dyn Database>,
    /// For the files that are shown byte for byte.
    disk: Arc<dyn Disk>,
    settings: Settings,
    errors: Arc<ErrorLog>,
    kernel: OnceLock<Box<dyn KernelCache>>,
    started: Timestamp,
    /// The time of the last write to any `schema`.
    schema_written: AtomicI64,

    inodes: inodes::Inodes,
    leases: leases::Leases,
    handles: DashMap<HandleId, Arc<files::Handle>, foldhash::fast::RandomState>,
    next_handle: AtomicU64,

    aliases: names::Aliases,
    empty_rows: rows::EmptyRows,
    drafts: drafts::Drafts,
    fresh_reads: fresh_reads::FreshReads,
    temp_files: temp::TempFiles,
    moved_away: moves::MovedAway,
    pages: pages::Pages,
    spans: matches::Spans,
    failed_imports: imports::Failures,
    parts: parts::Parts,
    open_imports: Arc<AtomicUsize>,
    open_results: quotas::Quota,
    held_bytes: quotas::Quota,
    last_results: control::LastResults,
    shell_transcript: Mutex<Vec<u8>>,
}

impl Tree {
    pub fn new(
        db: Arc<dyn Database>,
        disk: Arc<dyn Disk>,
        errors: Arc<ErrorLog>,
        settings: Settings,
    ) -> Self {
        let started = Timestamp::now();
        Self {
            aliases: names::Aliases::new(settings.inode_bytes),
            db,
            disk,
            settings,
            errors,
            kernel: OnceLock::new(),
            started,
            schema_written: started.0.into(),
            inodes: Default::default(),
            leases: Default::default(),
            handles: Default::default(),
            next_handle: Default::default(),

            empty_rows: Default::default(),
            drafts: Default::default(),
            fresh_reads: Default::default(),
            temp_files: Default::default(),
            moved_away: Default::default(),
            pages: Default::default(),
            spans: Default::default(),
            failed_imports: Default::default(),
            parts: Default::default(),
            open_imports: Default::default(),
            open_results: Default::default(),
            held_bytes: Default::default(),
            last_results: Default::default(),
            shell_transcript: Default::default(),
        }
    }

    pub fn attach(&self, kernel: Box<dyn KernelCache>) {
        assert!(self.kernel.set(kernel).is_ok(), "a tree is mounted once");
    }

    pub fn space(&self) -> Result<Space> {
        self.disk.space()
    }

    /// Lets go of what has expired. To be called a few times a second, and never from a request.
    pub fn tidy(&self) {
        self.leases.expire();
        self.pages.expire();
        self.moved_away.expire();
        self.check_empty_rows();
        if let Some(kernel) = self.kernel.get() {
            kernel.shed(&self.inodes.surplus(self.settings.inode_bytes));
        }
    }

    fn check_writable(&self) -> Result<()> {
        if self.settings.rescue_notes.is_some() {
            fail!(ReadOnly, "{READ_ONLY_REASON}");
        }
        if self.settings.read_only {
            fail!(ReadOnly, "the store is mounted read-only");
        }
        Ok(())
    }

    /// A write must be refused when it is opened, since the error of `close` may reach nobody.
    fn check_table_writable(&self, table: &TableName) -> Result<()> {
        self.check_writable()?;
        table.check_is_users()?;
        self.db.schema(table)?.check_enabled(table)
    }

    /// As [`noting`](Self::noting), for a call that changes nothing, and so may be interrupted.
    fn looking<T>(
        &self,
        caller: Caller,
        ino: Ino,
        name: &[u8],
        call: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.noting(caller, ino, name, || caller.watch().over(call))
    }

    /// Notes a failure against an inode, or a name in it, on its way to the caller.
    fn noting<T>(
        &self,
        caller: Caller,
        ino: Ino,
        name: &[u8],
        call: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        call().inspect_err(|error| self.errors.note(caller.pid, &self.inodes.path(ino, name), error))
    }
}
