//! Temporary files that need not survive a crash: sorted runs and spooled results.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Disk, ReadFile, WriteFile};
use crate::error::Result;

/// A directory for temporary files. Its owner empties it at start.
#[derive(Clone)]
pub struct Scratch {
    disk: Arc<dyn Disk>,
    dir: PathBuf,
}

impl Scratch {
    pub fn new(disk: Arc<dyn Disk>, dir: impl Into<PathBuf>) -> Self {
        Self { disk, dir: dir.into() }
    }

    pub fn create(&self) -> Result<ScratchFile> {
        let path = self.dir.join(format!("scratch-{:032x}", fastrand::u128(..)));
        Ok(ScratchFile { file: self.disk.create(&path)?, disk: self.disk.clone(), path })
    }
}

/// Removed when dropped.
pub struct ScratchFile {
    disk: Arc<dyn Disk>,
    path: PathBuf,
    file: Arc<dyn WriteFile>,
}

impl ScratchFile {
    pub fn append(&self, bytes: &[u8]) -> Result<()> {
        self.file.append(bytes)
    }

    /// Reads what has been appended so far. The reader must not outlive `self`.
    pub fn reader(&self) -> Result<Arc<dyn ReadFile>> {
        self.disk.open(&self.path)
    }
}

impl Drop for ScratchFile {
    fn drop(&mut self) {
        if let Err(error) = self.disk.remove(&self.path) {
            log::warn!("{error}");
        }
    }
}
