//! The tree with no mount, driven by paths as the kernel would drive it.

mod listings;
mod random;

use std::collections::HashMap;
use std::sync::Arc;

use super::{Access, Caller, ErrorLog, Ino, Opened, ROOT, Settings, Tree};
use crate::disk::SimDisk;
use crate::engine::{Engine, Options};
use crate::error::{Error, Result};
use crate::model::Timestamp;

const CALLER: Caller = Caller { pid: 0, uid: 0, owner: Some(1) };
const NOW: i64 = 100;
const TABLE: &str = "data/default/t";

/// Keeps every name that it may for ever, so a stale inode has every chance to show.
struct Kernel {
    tree: Tree,
    names: HashMap<(Ino, String), Ino>,
}

fn absent() -> Error {
    Error::NotFound("ENOENT".to_owned())
}

impl Kernel {
    fn mount(disk: &SimDisk) -> Self {
        let disk = Arc::new(disk.clone());
        let options = Options { background: false, clock: Box::new(|| Timestamp(NOW)), ..Options::default() };
        let engine = Engine::open(disk.clone(), options).unwrap();
        let settings = Settings {
            rescue_notes: None,
            store_name: "test".to_owned(),
            read_only: false,
            scratch: engine.scratch(),
            import_bytes: 16 << 20,
            inode_bytes: 1 << 20,
            spool_bytes: 1 << 30,
            open_results: 16,
        };
        Self { tree: Tree::new(engine, disk, Arc::new(ErrorLog::default()), settings), names: HashMap::new() }
    }

    fn with_table(disk: &SimDisk) -> Self {
        let mut kernel = Self::mount(disk);
        kernel.mkdir(TABLE).unwrap();
        kernel.write(&format!("{TABLE}/schema"), "f VERSIONS=3\n", false).unwrap();
        kernel
    }

    fn lookup(&mut self, dir: Ino, name: &str) -> Result<Ino> {
        self.names.remove(&(dir, name.to_owned()));
        let entry = self.tree.lookup(CALLER, dir, name.as_bytes())?.ok_or_else(absent)?;
        if !entry.name_ttl.is_zero() {
            self.names.insert((dir, name.to_owned()), entry.ino);
        }
        Ok(entry.ino)
    }

    fn walk(&mut self, path: &str) -> Result<Ino> {
        path.split('/').try_fold(ROOT, |dir, name| {
            self.names.get(&(dir, name.to_owned())).copied().map_or_else(|| self.lookup(dir, name), Ok)
        })
    }

    fn parent<'a>(&mut self, path: &'a str) -> Result<(Ino, &'a str)> {
        let (dir, name) = path.rsplit_once('/').unwrap();
        Ok((self.walk(dir)?, name))
    }

    /// Creates the file if it is to be written.
    fn open(&mut self, path: &str, access: Access) -> Result<(Ino, Opened)> {
        let (dir, name) = self.parent(path)?;
        for found in [self.walk(path), Err(absent())] {
            if let Ok(ino) = found.or_else(|_| self.lookup(dir, name))
                && let Some(opened) = self.tree.open(CALLER, ino, access)?
            {
                return Ok((ino, opened));
            }
        }
        if !access.write {
            return Err(absent());
        }
        let (entry, opened) = self.tree.create(CALLER, dir, name.as_bytes(), access)?;
        self.names.insert((dir, name.to_owned()), entry.ino);
        Ok((entry.ino, opened))
    }

    fn write(&mut self, path: &str, text: &str, append: bool) -> Result<()> {
        let (ino, Opened { handle, .. }) = self
            .open(path, Access { read: false, write: true, append, truncate: !append, temporary: false })?;
        let write = || {
            self.tree.flush(CALLER, ino, handle)?;
            for (number, piece) in text.as_bytes().chunks(7).enumerate() {
                self.tree.write(CALLER, ino, handle, number as u64 * 7, piece)?;
            }
            self.tree.flush(CALLER, ino, handle)
        };
        let written = write();
        self.tree.release(CALLER, ino, handle);
        written
    }

    fn read(&mut self, path: &str) -> Result<String> {
        let (ino, Opened { handle, .. }) = self.open(path, Access::default())?;
        let mut bytes = Vec::new();
        self.tree.read(CALLER, ino, handle, 0, 1 << 20, &mut |read| bytes.extend_from_slice(read))?;
        self.tree.release(CALLER, ino, handle);
        Ok(String::from_utf8(bytes).unwrap())
    }

    /// Sorted, and without the dots.
    fn list(&mut self, path: &str) -> Result<Vec<String>> {
        let ino = self.walk(path)?;
        let handle = self.tree.opendir(CALLER, ino)?.ok_or_else(absent)?;
        let mut names = Vec::new();
        self.tree.readdir(CALLER, ino, handle, 2, &mut |name, _, _| {
            names.push(String::from_utf8(name.to_vec()).unwrap());
            true
        })?;
        self.tree.release(CALLER, ino, handle);
        names.sort();
        Ok(names)
    }

    fn mkdir(&mut self, path: &str) -> Result<()> {
        let (dir, name) = self.parent(path)?;
        self.names.insert((dir, name.to_owned()), self.tree.mkdir(CALLER, dir, name.as_bytes())?.ino);
        Ok(())
    }

    fn remove(&mut self, path: &str, is_dir: bool) -> Result<()> {
        let (dir, name) = self.parent(path)?;
        self.lookup(dir, name)?;
        (if is_dir { Tree::rmdir } else { Tree::unlink })(&self.tree, CALLER, dir, name.as_bytes())?;
        self.names.remove(&(dir, name.to_owned()));
        Ok(())
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let (ino, from, to) = (self.walk(from)?, self.parent(from)?, self.parent(to)?);
        self.tree.rename(CALLER, (from.0, from.1.as_bytes()), (to.0, to.1.as_bytes()))?;
        self.names.remove(&(from.0, from.1.to_owned()));
        self.names.insert((to.0, to.1.to_owned()), ino);
        Ok(())
    }
}
