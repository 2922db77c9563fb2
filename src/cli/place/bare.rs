//! A store with no mount: this process opens it, and calls its tree as the kernel would.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{Mode, Place, Purpose, TreeFile, TreePath};
use crate::cli::options::Options;
use crate::cli::store;
use crate::engine::Engine;
use crate::tree::{Access, Caller, Entry, HandleId, Ino, ROOT, Tree};

pub struct Bare {
    engine: Arc<Engine>,
    tree: Tree,
    caller: Caller,
}

impl Bare {
    pub fn new(path: &Path, purpose: Purpose) -> Result<Self> {
        if purpose == Purpose::Write {
            // It may be a mount point whose store should have been mounted.
            if path.is_dir() && !store::has_entries(path) {
                eprintln!("cellfs: nothing is mounted on {}, so it becomes a new store", path.display());
            }
            store::create_dir(path)?;
        }
        let (engine, tree) = store::open(path, &Options::for_command(purpose == Purpose::Read))?;
        let caller =
            Caller { pid: std::process::id(), uid: rustix::process::geteuid().as_raw(), owner: None };
        Ok(Self { engine, tree, caller })
    }

    /// `None` if one of the names is absent.
    fn try_walk(&self, names: &[Vec<u8>]) -> Result<Option<Walk<'_>>> {
        self.tree.tidy();
        let mut walk = Walk { place: self, entries: Vec::new() };
        for name in names {
            if !walk.enter(name)? {
                return Ok(None);
            }
        }
        Ok(Some(walk))
    }

    fn walk_to_parent<'p>(&self, path: &'p TreePath) -> Result<(Walk<'_>, &'p [u8])> {
        let (dirs, name) = path.split();
        Ok((self.try_walk(dirs)?.with_context(|| absent(path))?, name))
    }
}

fn absent(path: &TreePath) -> String {
    format!("there is no {path}")
}

impl Place for Bare {
    fn open(&self, path: &TreePath, mode: Mode) -> Result<Box<dyn TreeFile + '_>> {
        let access = Access { read: mode.read, write: mode.write, ..Access::default() };
        let (mut walk, name) = self.walk_to_parent(path)?;
        let opened = if walk.enter(name)? {
            ensure!(walk.entries.last().is_some_and(|entry| !entry.attr.is_dir), "{path} is a directory");
            self.tree.open(self.caller, walk.ino(), access)?.with_context(|| absent(path))?
        } else {
            ensure!(mode.write, absent(path));
            let (entry, opened) = self.tree.create(self.caller, walk.ino(), name, access)?;
            walk.entries.push(entry);
            opened
        };
        Ok(Box::new(BareFile { walk, handle: opened.handle, offset: 0, is_pending: false }))
    }

    fn exists(&self, path: &TreePath) -> Result<bool> {
        Ok(self.try_walk(&path.0)?.is_some())
    }

    fn mkdir(&self, path: &TreePath) -> Result<bool> {
        let (mut walk, name) = self.walk_to_parent(path)?;
        let is_new = !walk.enter(name)?;
        if is_new {
            walk.entries.push(self.tree.mkdir(self.caller, walk.ino(), name)?);
        }
        Ok(is_new)
    }

    fn rmdir(&self, path: &TreePath) -> Result<()> {
        let (walk, name) = self.walk_to_parent(path)?;
        Ok(self.tree.rmdir(self.caller, walk.ino(), name)?)
    }

    fn list(&self, path: &TreePath) -> Result<Vec<String>> {
        let walk = self.try_walk(&path.0)?.with_context(|| absent(path))?;
        let handle = self.tree.opendir(self.caller, walk.ino())?.with_context(|| absent(path))?;
        let dir = BareFile { walk, handle, offset: 0, is_pending: false };
        let (mut names, mut listed) = (Vec::new(), None);
        // An error comes only from a call that has no name to give.
        while listed.replace(names.len()) != Some(names.len()) {
            self.tree.readdir(
                self.caller,
                dir.walk.ino(),
                handle,
                names.len() as u64,
                &mut |name, _, _| {
                    names.push(String::from_utf8_lossy(name).into_owned());
                    true
                },
            )?;
        }
        names.retain(|name| name != "." && name != "..");
        Ok(names)
    }

    fn close(self: Box<Self>) -> Result<()> {
        Ok(self.engine.close()?)
    }
}

/// The inodes along a path, which are held until this is dropped.
struct Walk<'a> {
    place: &'a Bare,
    entries: Vec<Entry>,
}

impl Walk<'_> {
    fn ino(&self) -> Ino {
        self.entries.last().map_or(ROOT, |entry| entry.ino)
    }

    /// Returns false if there is no such name.
    fn enter(&mut self, name: &[u8]) -> Result<bool> {
        let entry = self.place.tree.lookup(self.place.caller, self.ino(), name)?;
        self.entries.extend(entry);
        Ok(entry.is_some())
    }
}

impl Drop for Walk<'_> {
    fn drop(&mut self) {
        self.entries.iter().rev().for_each(|entry| self.place.tree.forget(entry.ino, 1));
    }
}

struct BareFile<'a> {
    walk: Walk<'a>,
    handle: HandleId,
    offset: u64,
    is_pending: bool,
}

impl TreeFile for BareFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let (Bare { tree, caller, .. }, mut length) = (self.walk.place, 0);
        tree.read(*caller, self.walk.ino(), self.handle, self.offset, buffer.len(), &mut |bytes| {
            length = bytes.len();
            buffer[..length].copy_from_slice(bytes);
        })?;
        self.offset += length as u64;
        Ok(length)
    }

    fn write(&mut self, data: &[u8]) -> Result<()> {
        let Bare { tree, caller, .. } = self.walk.place;
        self.is_pending = true;
        tree.write(*caller, self.walk.ino(), self.handle, self.offset, data)?;
        self.offset += data.len() as u64;
        Ok(())
    }

    fn commit(mut self: Box<Self>) -> Result<()> {
        let Bare { tree, caller, .. } = self.walk.place;
        self.is_pending = false;
        tree.flush(*caller, self.walk.ino(), self.handle)?;
        Ok(tree.fsync(*caller, self.walk.ino(), Some(self.handle))?)
    }
}

impl Drop for BareFile<'_> {
    fn drop(&mut self) {
        let Bare { tree, caller, .. } = self.walk.place;
        // As through a mount: this fails an import, whose release then loads nothing.
        if self.is_pending {
            _ = tree.setattr(*caller, self.walk.ino(), Some(self.handle), Some(0));
        }
        tree.release(*caller, self.walk.ino(), self.handle);
    }
}
