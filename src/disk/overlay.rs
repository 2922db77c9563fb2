//! A disk that can be changed, over one that never is.
//!
//! Names that were added or removed are kept in memory. The bytes of all new files share one temporary file
//! that has no name, so they take one descriptor, and a process that is killed leaves nothing behind.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::RwLock;

use super::{DirEntry, Disk, ReadFile, Space, WriteFile};
use crate::error::{Error, Result};

pub struct Overlay {
    below: Arc<dyn Disk>,
    names: RwLock<Names>,
    heap: Arc<Heap>,
}

#[derive(Default)]
struct Names {
    /// Paths below that do not show, nor does anything beneath them.
    whiteouts: HashSet<PathBuf>,
    /// What has been added to each directory. Every ancestor of an addition is here too.
    added: BTreeMap<PathBuf, BTreeMap<String, Node>>,
}

#[derive(Clone)]
enum Node {
    Dir,
    /// A file below, under another name.
    Alias {
        path: PathBuf,
        size: u64,
    },
    New(Arc<NewFile>),
}

impl Names {
    fn node(&self, path: &Path) -> Option<&Node> {
        self.added.get(path.parent()?)?.get(path.file_name()?.to_str()?)
    }

    fn shows_below(&self, path: &Path) -> bool {
        !path.ancestors().any(|ancestor| self.whiteouts.contains(ancestor))
    }

    fn add(&mut self, path: &Path, node: Node) {
        if let Some((dir, name)) = path.parent().zip(path.file_name()) {
            if !self.added.contains_key(dir) {
                self.add(dir, Node::Dir);
            }
            self.added.entry(dir.to_owned()).or_default().insert(name.to_string_lossy().into_owned(), node);
        }
    }

    fn remove(&mut self, path: &Path) {
        self.whiteouts.insert(path.to_owned());
        if let Some((siblings, name)) =
            path.parent().and_then(|dir| self.added.get_mut(dir)).zip(path.file_name())
        {
            siblings.remove(&*name.to_string_lossy());
        }
        let beneath =
            self.added.range(path.to_owned()..).map(|(dir, _)| dir).take_while(|dir| dir.starts_with(path));
        for dir in beneath.cloned().collect::<Vec<_>>() {
            self.added.remove(&dir);
        }
    }
}

impl Overlay {
    pub fn new(below: Arc<dyn Disk>) -> Result<Self> {
        let dir = std::env::temp_dir();
        let file = tempfile::tempfile_in(&dir)
            .map_err(|cause| Error::io("make a temporary file in", &dir, cause))?;
        Ok(Self {
            below,
            names: RwLock::default(),
            heap: Arc::new(Heap { file, dir, size: AtomicU64::new(0) }),
        })
    }

    /// Shows a file of the disk below at `to`, whether or not it shows at its own path.
    pub fn alias(&self, below: &Path, to: &Path) -> Result<()> {
        let size = self.below.open(below)?.size();
        self.names.write().add(to, Node::Alias { path: below.to_owned(), size });
        Ok(())
    }

    fn move_entry(&self, from: &Path, entry: &DirEntry, to: &Path) -> Result<()> {
        let added = self.names.read().node(from).cloned();
        let below =
            || if entry.is_dir { Node::Dir } else { Node::Alias { path: from.to_owned(), size: entry.size } };
        self.names.write().add(to, added.unwrap_or_else(below));
        let children = if entry.is_dir { self.list(from)? } else { Vec::new() };
        children
            .iter()
            .try_for_each(|child| self.move_entry(&from.join(&child.name), child, &to.join(&child.name)))
    }
}

impl Disk for Overlay {
    fn create(&self, path: &Path) -> Result<Arc<dyn WriteFile>> {
        if self.exists(path)? {
            return Err(Error::io("create", path, ErrorKind::AlreadyExists));
        }
        let file = Arc::new(NewFile { heap: self.heap.clone(), extents: RwLock::default() });
        self.names.write().add(path, Node::New(file.clone()));
        Ok(file)
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        let names = self.names.read();
        match names.node(path) {
            Some(Node::New(file)) => {
                Ok(Arc::new(OpenFile { path: path.to_owned(), size: file.size(), file: file.clone() }))
            }
            Some(Node::Alias { path, .. }) => self.below.open(path),
            Some(Node::Dir) => Err(Error::io("open", path, ErrorKind::IsADirectory)),
            None if names.shows_below(path) => self.below.open(path),
            None => Err(Error::io("open", path, ErrorKind::NotFound)),
        }
    }

    fn list(&self, dir: &Path) -> Result<Vec<DirEntry>> {
        let names = self.names.read();
        let mut entries = if names.shows_below(dir) { self.below.list(dir)? } else { Vec::new() };
        let added = names.added.get(dir);
        entries.retain(|entry| {
            !names.whiteouts.contains(&dir.join(&entry.name))
                && added.is_none_or(|added| !added.contains_key(&entry.name))
        });
        entries.extend(added.into_iter().flatten().map(|(name, node)| {
            let size = match node {
                Node::Dir => 0,
                Node::Alias { size, .. } => *size,
                Node::New(file) => file.size(),
            };
            DirEntry { name: name.clone(), is_dir: matches!(node, Node::Dir), size }
        }));
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn exists(&self, path: &Path) -> Result<bool> {
        let names = self.names.read();
        Ok(names.node(path).is_some() || (names.shows_below(path) && self.below.exists(path)?))
    }

    fn create_dir(&self, dir: &Path) -> Result<()> {
        self.names.write().add(dir, Node::Dir);
        Ok(())
    }

    /// Copies no bytes. A reader on another thread may see a directory half moved.
    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        let siblings = self.list(from.parent().unwrap_or(from))?;
        let Some(entry) = siblings.iter().find(|entry| from.ends_with(&entry.name)) else {
            return Err(Error::io("rename", from, ErrorKind::NotFound));
        };
        self.move_entry(from, entry, to)?;
        self.remove(from)
    }

    fn remove(&self, path: &Path) -> Result<()> {
        self.names.write().remove(path);
        Ok(())
    }

    fn sync_dir(&self, _: &Path) -> Result<()> {
        Ok(())
    }

    fn sync_file(&self, _: &Path) -> Result<()> {
        Ok(())
    }

    fn space(&self) -> Result<Space> {
        self.below.space()
    }

    /// No other process can reach the overlay, and the disk below is not ours to lock.
    fn lock(&self) -> Result<Box<dyn Send + Sync>> {
        Ok(Box::new(()))
    }
}

/// Only ever grows.
struct Heap {
    file: File,
    /// For messages.
    dir: PathBuf,
    size: AtomicU64,
}

struct NewFile {
    heap: Arc<Heap>,
    extents: RwLock<Vec<Extent>>,
}

/// The bytes of a file from `start` to `end`, which lie together in the heap.
struct Extent {
    start: u64,
    end: u64,
    in_heap: u64,
}

impl NewFile {
    fn size(&self) -> u64 {
        self.extents.read().last().map_or(0, |last| last.end)
    }
}

impl WriteFile for NewFile {
    fn append(&self, bytes: &[u8]) -> Result<()> {
        let (Heap { file, dir, size }, length, start) = (&*self.heap, bytes.len() as u64, self.size());
        let in_heap = size.fetch_add(length, Relaxed);
        file.write_all_at(bytes, in_heap)
            .map_err(|cause| Error::io("write a temporary file in", dir, cause))?;
        let mut extents = self.extents.write();
        match extents.last_mut() {
            Some(last) if last.in_heap + (last.end - last.start) == in_heap => last.end += length,
            _ => extents.push(Extent { start, end: start + length, in_heap }),
        }
        Ok(())
    }

    fn reserve(&self, _: u64) -> Result<()> {
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        Ok(())
    }
}

struct OpenFile {
    file: Arc<NewFile>,
    path: PathBuf,
    size: u64,
}

impl ReadFile for OpenFile {
    fn path(&self) -> &Path {
        &self.path
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> Result<()> {
        let extents = self.file.extents.read();
        while !buffer.is_empty() {
            let Some(extent) = extents.get(extents.partition_point(|extent| extent.end <= offset)) else {
                return Err(Error::corrupt(&self.path, offset, "the file ends too soon"));
            };
            let piece;
            (piece, buffer) = buffer.split_at_mut(buffer.len().min((extent.end - offset) as usize));
            let read = self.file.heap.file.read_exact_at(piece, extent.in_heap + offset - extent.start);
            read.map_err(|cause| Error::io("read", &self.path, cause))?;
            offset += piece.len() as u64;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::disk::LocalDisk;

    #[test]
    fn changes_show_above_and_never_below() {
        let (dir, path) = (tempfile::tempdir().unwrap(), Path::new);
        let below = Arc::new(LocalDisk::new(dir.path()));
        below.create_dirs(path("a/b")).unwrap();
        below.write(path("a/b/old"), b"old").unwrap();
        let overlay = Overlay::new(below.clone()).unwrap();
        let [one, two] = ["a/b/one", "a/two"].map(|name| overlay.create(path(name)).unwrap());
        [&one, &two, &one, &one].iter().zip(b"1234").for_each(|(file, &byte)| file.append(&[byte]).unwrap());

        overlay.rename(path("a/b"), path("c")).unwrap();
        overlay.create_dir(path("a/b")).unwrap();
        assert_eq!(overlay.list(path("a/b")).unwrap(), []);
        assert!(overlay.read(path("a/b/old")).unwrap_err().is_missing_file());
        assert_eq!(
            ["c/old", "c/one", "a/two"].map(|name| overlay.read(path(name)).unwrap()),
            [&b"old"[..], b"134", b"2"]
        );
        assert_eq!([path(""), path("a"), path("a/b")].map(|dir| below.list(dir).unwrap().len()), [1, 1, 1]);
    }
}
