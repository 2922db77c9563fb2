//! Where a command works: the tree of a live mount, or that of a store which it opens itself.
//!
//! A command sees only the tree's files, so it behaves alike in both, and each error carries the tree's reason.

mod bare;
mod live;

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::store;
use crate::fuse::mounts;
use crate::layout::paths;
use crate::model::TableName;
use crate::model::text::Printable;

/// How much a command reads or writes at a time.
pub const CHUNK_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Shares a bare store with other readers, and changes no byte of it.
    Read,
    /// Has a bare store to itself, and makes it if there is none.
    Write,
}

/// How a file is opened. One that is written is created if it is absent, and never truncated.
#[derive(Clone, Copy)]
pub struct Mode {
    pub read: bool,
    pub write: bool,
}

impl Mode {
    pub const READ: Self = Self { read: true, write: false };
    pub const WRITE: Self = Self { read: false, write: true };
    pub const BOTH: Self = Self { read: true, write: true };
}

/// To be used from the main thread, whose id a mount's `errors` gives as the pid.
pub trait Place {
    fn open(&self, path: &TreePath, mode: Mode) -> Result<Box<dyn TreeFile + '_>>;
    fn exists(&self, path: &TreePath) -> Result<bool>;
    /// Returns false if it was there already.
    fn mkdir(&self, path: &TreePath) -> Result<bool>;
    fn rmdir(&self, path: &TreePath) -> Result<()>;
    /// Without `.` and `..`.
    fn list(&self, path: &TreePath) -> Result<Vec<String>>;
    fn close(self: Box<Self>) -> Result<()>;
}

/// Dropping an import that is not committed loads nothing of it.
pub trait TreeFile {
    /// Returns 0 only at the end.
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize>;
    fn write(&mut self, data: &[u8]) -> Result<()>;
    /// Closes the file. On `Ok`, what was written to it is stored and synced.
    fn commit(self: Box<Self>) -> Result<()>;
}

/// Runs a command's work at `path`, which is a mount point or a store. A mounted store is reached by its mount.
pub fn with<T>(path: &Path, purpose: Purpose, work: impl FnOnce(&dyn Place) -> Result<T>) -> Result<T> {
    let path = store::resolve(path)?;
    let place = match mounted(&path)? {
        Some(mount) => mount,
        None => Box::new(bare::Bare::new(&path, purpose)?),
    };
    let (done, closed) = (work(&*place), place.close());
    done.and_then(|done| {
        closed.map(|()| done).context("the work is done and stored, but the store could not be closed")
    })
}

/// The live mount that `path` is the mount point or the store of.
pub fn mounted(path: &Path) -> Result<Option<Box<dyn Place>>> {
    for mounted in mounts::list()?.iter().rev() {
        let (store, point) = (mounted.store.display(), mounted.point.display());
        if (mounted.point == path || mounted.store == path) && !mounted.is_dead() {
            return Ok(Some(Box::new(live::Live::new(&mounted.point)?)));
        }
        if mounted.point == path {
            bail!("the daemon of {point} has ended: mount it again, or name its store, {store}");
        }
        ensure!(
            !path.starts_with(&mounted.point),
            "{} lies inside a mount: name that, {point}",
            path.display()
        );
    }
    Ok(None)
}

/// Names from the tree's root. None holds a `/`.
#[derive(Clone, Default)]
pub struct TreePath(Vec<Vec<u8>>);

impl TreePath {
    pub fn data() -> Self {
        Self::default().join(paths::DATA)
    }

    pub fn table(table: &TableName) -> Self {
        Self::data().join(table.namespace()).join(table.table())
    }

    pub fn join(&self, name: impl AsRef<[u8]>) -> Self {
        self.join_all([name])
    }

    pub fn join_all(&self, names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self(self.0.iter().cloned().chain(names.into_iter().map(|name| name.as_ref().to_vec())).collect())
    }

    /// The directories, and the last name.
    fn split(&self) -> (&[Vec<u8>], &[u8]) {
        let (name, dirs) = self.0.split_last().expect("no command names the root");
        (dirs, name)
    }
}

/// As in `errors`.
impl fmt::Display for TreePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(&self.0.join(&b'/')).fmt(f)
    }
}
