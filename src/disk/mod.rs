//! The one trait that all storage I/O crosses.
//!
//! [`LocalDisk`] is a directory of this machine. [`SimDisk`] lives in memory, and can fail any call or
//! lose power. Paths are relative to the store's root. The trait asks no more than HDFS can give: files
//! are written once, front to back, and read by position.

mod local;
mod overlay;
mod scratch;
mod sim;

use std::path::Path;
use std::sync::Arc;

pub use local::LocalDisk;
pub use overlay::Overlay;
pub use scratch::{Scratch, ScratchFile};
pub use sim::SimDisk;

use crate::error::Result;

/// A new, renamed or removed name survives power loss only after [`sync_dir`](Disk::sync_dir).
pub trait Disk: Send + Sync {
    /// Fails if the file exists.
    fn create(&self, path: &Path) -> Result<Arc<dyn WriteFile>>;
    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>>;
    /// In order of name. A missing directory is empty.
    fn list(&self, dir: &Path) -> Result<Vec<DirEntry>>;
    fn exists(&self, path: &Path) -> Result<bool>;
    /// The parent must exist.
    fn create_dir(&self, dir: &Path) -> Result<()>;
    /// Atomic; replaces a file at `to`.
    fn rename(&self, from: &Path, to: &Path) -> Result<()>;
    /// Removes a file, or a directory with all in it. A missing one is no error.
    fn remove(&self, path: &Path) -> Result<()>;
    fn sync_dir(&self, dir: &Path) -> Result<()>;
    /// Makes what an earlier process wrote to the file survive power loss.
    fn sync_file(&self, path: &Path) -> Result<()>;
    fn space(&self) -> Result<Space>;
    /// Excludes every other process from the store until the guard is dropped.
    fn lock(&self) -> Result<Box<dyn Send + Sync>>;

    /// As [`lock`](Self::lock), but may let in others who only read.
    fn lock_shared(&self) -> Result<Box<dyn Send + Sync>> {
        self.lock()
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let file = self.open(path)?;
        let mut bytes = vec![0; file.size() as usize];
        file.read_at(0, &mut bytes)?;
        Ok(bytes)
    }

    /// Creates a file and syncs its content.
    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let file = self.create(path)?;
        file.append(bytes)?;
        file.sync()
    }

    /// Creates whatever is missing of `dir`, durably.
    fn create_dirs(&self, dir: &Path) -> Result<()> {
        match dir.parent() {
            Some(parent) if !self.exists(dir)? => {
                self.create_dirs(parent)?;
                self.create_dir(dir)?;
                self.sync_dir(parent)
            }
            _ => Ok(()),
        }
    }
}

/// One thread appends, while another may sync.
pub trait WriteFile: Send + Sync {
    /// On `Ok`, the bytes survive the death of this process.
    fn append(&self, bytes: &[u8]) -> Result<()>;
    /// On `Ok`, the file can grow to `size` without running out of room.
    fn reserve(&self, size: u64) -> Result<()>;
    /// Says that a sync is to come, which will wait less if the disk starts on what it has now.
    fn expect_sync(&self) {}
    /// On `Ok`, every earlier append survives power loss.
    fn sync(&self) -> Result<()>;
}

pub trait ReadFile: Send + Sync {
    /// For messages.
    fn path(&self) -> &Path;
    /// As it was when the file was opened.
    fn size(&self) -> u64;
    /// Fills the whole buffer, or fails.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirEntry {
    pub name: String,
    pub is_dir: bool,
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Space {
    pub total_bytes: u64,
    pub free_bytes: u64,
    /// Less than the free bytes where some are kept for root.
    pub available_bytes: u64,
}
