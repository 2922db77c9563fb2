//! A mount, reached by ordinary file calls. The reason behind an errno is fetched from its `errors`.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow};
use jiff::Timestamp;
use rustix::fs::{AtFlags, Dir, OFlags, mkdirat, openat, statat, unlinkat};

use super::{Mode, Place, TreeFile, TreePath};

const DIRECTORY: OFlags = OFlags::PATH.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);
/// The tree takes no notice of them.
const PERMISSIONS: rustix::fs::Mode = rustix::fs::Mode::from_raw_mode(0o644);

pub struct Live {
    point: PathBuf,
    root: OwnedFd,
}

impl Live {
    pub fn new(point: &Path) -> Result<Self> {
        let root = File::open(point).with_context(|| format!("cannot use the mount {}", point.display()))?;
        Ok(Self { point: point.to_owned(), root: root.into() })
    }

    /// Calls `call` with the path's directory and last name. Going name by name, a path may be of any length.
    fn at<T>(&self, path: &TreePath, call: impl FnOnce(&OwnedFd, &[u8]) -> io::Result<T>) -> io::Result<T> {
        let (dirs, name) = path.split();
        let enter = |dir, name: &Vec<u8>| openat(dir, &name[..], DIRECTORY, rustix::fs::Mode::empty());
        call(&dirs.iter().try_fold(self.root.try_clone()?, enter)?, name)
    }

    fn explaining<T>(&self, path: &TreePath, call: impl FnOnce() -> io::Result<T>) -> Result<T> {
        let started = Timestamp::now();
        call().map_err(|error| self.explain(path, started, &error))
    }

    fn explain(&self, path: &TreePath, since: Timestamp, error: &io::Error) -> Error {
        let point = self.point.display();
        match (self.reason(&path.to_string(), since), error.kind()) {
            (Some(reason), _) => anyhow!(reason),
            (None, ErrorKind::NotConnected | ErrorKind::ConnectionAborted) => {
                anyhow!("the daemon of {point} has ended: mount it again")
            }
            (None, ErrorKind::InvalidFilename) => {
                anyhow!(
                    "a segment is longer than the kernel passes to a mount: shorten it, or unmount the store"
                )
            }
            (None, _) => anyhow!("{point}/{path}: {error}"),
        }
    }

    /// The daemon knows a process in another pid namespace by another number, so failing that, the path decides.
    fn reason(&self, path: &str, since: Timestamp) -> Option<String> {
        let (errors, own_pid) =
            (fs::read_to_string(self.point.join("errors")).ok()?, std::process::id().to_string());
        let is_recent = |time: &str| {
            time.parse().is_ok_and(|time: Timestamp| time.as_millisecond() >= since.as_millisecond())
        };
        let lines = errors
            .lines()
            .filter_map(|line| <[&str; 4]>::try_from(Vec::from_iter(line.splitn(4, '\t'))).ok());
        let ours = lines.filter(|[time, pid, at, _]| is_recent(time) && (*pid == own_pid || *at == path));
        ours.max_by_key(|[_, pid, ..]| *pid == own_pid).map(|[.., cause]| cause.to_owned())
    }
}

impl Place for Live {
    fn open(&self, path: &TreePath, mode: Mode) -> Result<Box<dyn TreeFile + '_>> {
        let flags = match mode {
            Mode { write: false, .. } => OFlags::RDONLY,
            Mode { read: false, .. } => OFlags::WRONLY | OFlags::CREATE,
            _ => OFlags::RDWR | OFlags::CREATE,
        };
        let opened = Timestamp::now();
        let open = |dir: &OwnedFd, name: &[u8]| Ok(openat(dir, name, flags | OFlags::CLOEXEC, PERMISSIONS)?);
        let file = self.explaining(path, || self.at(path, open))?.into();
        Ok(Box::new(LiveFile { place: self, path: path.clone(), file, opened, is_pending: false }))
    }

    fn exists(&self, path: &TreePath) -> Result<bool> {
        let stat = || self.at(path, |dir, name| Ok(statat(dir, name, AtFlags::empty())?));
        self.explaining(path, || unless(ErrorKind::NotFound, stat()))
    }

    fn mkdir(&self, path: &TreePath) -> Result<bool> {
        let mkdir = || self.at(path, |dir, name| Ok(mkdirat(dir, name, PERMISSIONS)?));
        self.explaining(path, || unless(ErrorKind::AlreadyExists, mkdir()))
    }

    fn rmdir(&self, path: &TreePath) -> Result<()> {
        self.explaining(path, || self.at(path, |dir, name| Ok(unlinkat(dir, name, AtFlags::REMOVEDIR)?)))
    }

    fn list(&self, path: &TreePath) -> Result<Vec<String>> {
        let list = |dir: &OwnedFd, name: &[u8]| {
            let listed = openat(dir, name, DIRECTORY - OFlags::PATH, rustix::fs::Mode::empty())?;
            Dir::new(listed)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
        };
        let mut names: Vec<String> = self.explaining(path, || self.at(path, list))?;
        names.retain(|name| name != "." && name != "..");
        Ok(names)
    }

    fn close(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

/// Whether a call succeeded, where one kind of error only means no.
fn unless<T>(kind: ErrorKind, result: io::Result<T>) -> io::Result<bool> {
    result.map(|_| true).or_else(|error| if error.kind() == kind { Ok(false) } else { Err(error) })
}

struct LiveFile<'a> {
    place: &'a Live,
    path: TreePath,
    file: File,
    /// A handle's failure is noted once, which may be before the call that repeats it.
    opened: Timestamp,
    is_pending: bool,
}

impl LiveFile<'_> {
    fn explained<T>(&self, result: io::Result<T>) -> Result<T> {
        result.map_err(|error| self.place.explain(&self.path, self.opened, &error))
    }
}

impl TreeFile for LiveFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        self.explained((&self.file).read(buffer))
    }

    fn write(&mut self, data: &[u8]) -> Result<()> {
        self.is_pending = true;
        self.explained((&self.file).write_all(data))
    }

    /// Closing any copy of the descriptor commits. Rust discards the error of `close`, but `fsync` repeats it.
    fn commit(mut self: Box<Self>) -> Result<()> {
        drop(self.explained(self.file.try_clone())?);
        self.is_pending = false;
        self.explained(self.file.sync_all())
    }
}

impl Drop for LiveFile<'_> {
    fn drop(&mut self) {
        // An import cannot be truncated, and after that failure its close loads nothing.
        if self.is_pending {
            _ = self.file.set_len(0);
        }
    }
}
