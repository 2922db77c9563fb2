//! A store in a directory of this machine.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{Dir, FallocateFlags};

use super::{DirEntry, Disk, ReadFile, Space, WriteFile};
use crate::error::{Error, Result, fail};

pub struct LocalDisk {
    root: PathBuf,
    file_mode: u32,
}

impl LocalDisk {
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), file_mode: 0o666 }
    }

    /// The system's directory for temporary files, where ours are for their owner alone.
    pub fn temporary() -> Self {
        Self { root: std::env::temp_dir(), file_mode: 0o600 }
    }

    /// Locks the directory itself, so that there is no lock file to go stale or to be deleted.
    fn lock_by(&self, try_lock: fn(&File) -> Result<(), TryLockError>) -> Result<Box<dyn Send + Sync>> {
        let root = self.at("open", Path::new(""), |root| File::open(root))?;
        match try_lock(&root) {
            Ok(()) => Ok(Box::new(root)),
            Err(TryLockError::WouldBlock) => {
                fail!(
                    Busy,
                    "{} is in use by another cellfs process: let that end, or share one mount",
                    self.root.display()
                )
            }
            Err(TryLockError::Error(cause)) => Err(Error::io("lock", &self.root, cause)),
        }
    }

    /// Runs `call` on the full path, and names action and path in its error.
    fn at<T>(
        &self,
        action: &'static str,
        path: &Path,
        call: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Result<T> {
        call(&self.root.join(path)).map_err(|cause| Error::io(action, &self.root.join(path), cause))
    }
}

impl Disk for LocalDisk {
    fn create(&self, path: &Path) -> Result<Arc<dyn WriteFile>> {
        let file = self.at("create", path, |path| {
            File::options().write(true).create_new(true).mode(self.file_mode).open(path)
        })?;
        Ok(Arc::new(LocalFile { file, path: self.root.join(path), size: 0 }))
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        self.at("open", path, |path| {
            let file = open_unnoticed(path)?;
            let size = file.metadata()?.len();
            Ok(Arc::new(LocalFile { file, path: path.to_owned(), size }) as _)
        })
    }

    fn list(&self, dir: &Path) -> Result<Vec<DirEntry>> {
        self.at("list", dir, |dir| {
            let mut entries = Vec::new();
            let Some(opened) = unless_missing(open_unnoticed(dir))? else { return Ok(entries) };
            for entry in Dir::new(opened)? {
                let entry = entry?;
                let name = OsStr::from_bytes(entry.file_name().to_bytes());
                if name != "."
                    && name != ".."
                    && let Some(metadata) = unless_missing(fs::metadata(dir.join(name)))?
                {
                    let name = name.to_string_lossy().into_owned();
                    entries.push(DirEntry { name, is_dir: metadata.is_dir(), size: metadata.len() });
                }
            }
            entries.sort_by(|a, b| a.name.cmp(&b.name));
            Ok(entries)
        })
    }

    fn exists(&self, path: &Path) -> Result<bool> {
        self.at("look for", path, |path| path.try_exists())
    }

    fn create_dir(&self, dir: &Path) -> Result<()> {
        self.at("create", dir, |dir| fs::create_dir(dir))
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        self.at("rename", from, |from| fs::rename(from, self.root.join(to)))
    }

    fn remove(&self, path: &Path) -> Result<()> {
        self.at("remove", path, |path| {
            unless_missing(if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) })
                .map(drop)
        })
    }

    fn sync_dir(&self, dir: &Path) -> Result<()> {
        self.sync_file(dir)
    }

    fn sync_file(&self, path: &Path) -> Result<()> {
        self.at("sync", path, |path| File::open(path)?.sync_all())
    }

    fn space(&self) -> Result<Space> {
        let stats = self.at("measure", Path::new(""), |root| Ok(rustix::fs::statvfs(root)?))?;
        Ok(Space {
            total_bytes: stats.f_blocks * stats.f_frsize,
            free_bytes: stats.f_bfree * stats.f_frsize,
            available_bytes: stats.f_bavail * stats.f_frsize,
        })
    }

    fn lock(&self) -> Result<Box<dyn Send + Sync>> {
        self.lock_by(File::try_lock)
    }

    fn lock_shared(&self) -> Result<Box<dyn Send + Sync>> {
        self.lock_by(File::try_lock_shared)
    }
}

/// For reading. It leaves the time of last access alone, if the file is ours.
fn open_unnoticed(path: &Path) -> io::Result<File> {
    match File::options().read(true).custom_flags(libc::O_NOATIME).open(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => File::open(path),
        opened => opened,
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

struct LocalFile {
    file: File,
    path: PathBuf,
    size: u64,
}

impl WriteFile for LocalFile {
    fn append(&self, bytes: &[u8]) -> Result<()> {
        (&self.file).write_all(bytes).map_err(|cause| Error::io("write", &self.path, cause))
    }

    fn reserve(&self, size: u64) -> Result<()> {
        match rustix::fs::fallocate(&self.file, FallocateFlags::KEEP_SIZE, 0, size) {
            // Where a file system cannot promise room, a full disk shows in `append`.
            Ok(()) | Err(rustix::io::Errno::OPNOTSUPP) => Ok(()),
            Err(cause) => Err(Error::io("make room in", &self.path, cause)),
        }
    }

    #[expect(unsafe_code, reason = "no crate that we use wraps this call")]
    fn expect_sync(&self) {
        // SAFETY: it takes no pointer, and the descriptor is open. It waits for nothing, so any error is left for `sync`.
        unsafe { libc::sync_file_range(self.file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
    }

    fn sync(&self) -> Result<()> {
        self.file.sync_data().map_err(|cause| Error::io("sync", &self.path, cause))
    }
}

impl ReadFile for LocalFile {
    fn path(&self) -> &Path {
        &self.path
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.file.read_exact_at(buffer, offset).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => Error::corrupt(&self.path, offset, "the file ends too soon"),
            _ => Error::io("read", &self.path, cause),
        })
    }
}
