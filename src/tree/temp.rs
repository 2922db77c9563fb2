//! Editors' temporary files. They live in memory, and reach the store only by being renamed onto a cell.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::Tree;
use super::files::Access;
use super::names;
use super::node::{Attr, Node};
use super::writing::{Sink, splice};
use crate::error::{Error, Result, fail};
use crate::model::{Column, TableName, Timestamp, limits};

const MAX_FILES: usize = 1000;
const MAX_TOTAL_BYTES: usize = 128 << 20;
/// vim's swap file is somewhat larger than the file that it edits.
const MAX_FILE_BYTES: usize = 2 * limits::MAX_VALUE_BYTES;

/// Any other name that is no column is refused, so that a mistyped column cannot swallow data.
pub(super) fn is_temporary(name: &[u8], access: Access) -> bool {
    name.ends_with(b"~") || (access.temporary && Column::parse(&names::decode(name)).is_err())
}

#[derive(Debug)]
pub(super) struct TempFile {
    bytes: Mutex<Vec<u8>>,
    /// Why it takes no more writes: a writer failed or was killed, or it has been saved.
    failure: Mutex<Option<Error>>,
    created: Timestamp,
    total_bytes: Arc<AtomicUsize>,
}

impl PartialEq for TempFile {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        self.total_bytes.fetch_sub(self.bytes.get_mut().len(), Relaxed);
    }
}

impl TempFile {
    pub fn attr(&self) -> Attr {
        Attr::file(self.bytes.lock().len() as u64, self.created, true)
    }

    pub fn content(&self) -> Vec<u8> {
        self.bytes.lock().clone()
    }

    /// The content, unless it was left half written.
    pub fn whole_content(&self) -> Result<Vec<u8>> {
        self.failure.lock().clone().map_or_else(|| Ok(self.content()), Err)
    }

    /// Makes later writes fail, which would otherwise go nowhere.
    pub fn seal(&self) {
        let saved = "the file was stored when it was renamed: open the cell again to write more";
        *self.failure.lock() = Some(Error::Refused(saved.to_owned()));
    }

    pub fn open(self: &Arc<Self>, access: Access) -> Result<Box<dyn Sink>> {
        if access.truncate {
            self.resize(&mut self.bytes.lock(), 0)?;
            *self.failure.lock() = None;
        }
        Ok(Box::new(TempWriter { file: self.clone(), append: access.append }))
    }

    pub fn write(&self, offset: Option<u64>, data: &[u8]) -> Result<()> {
        self.failure.lock().clone().map_or(Ok(()), Err)?;
        let bytes = &mut *self.bytes.lock();
        let offset = offset.map_or(bytes.len(), |offset| offset as usize);
        self.resize(bytes, bytes.len().max(offset + data.len()))?;
        splice(bytes, offset, data);
        Ok(())
    }

    fn resize(&self, bytes: &mut Vec<u8>, size: usize) -> Result<()> {
        limits::check_size("temporary file", size, MAX_FILE_BYTES)?;
        limits::check_size(
            "sum of temporary files",
            self.total_bytes.load(Relaxed) - bytes.len() + size,
            MAX_TOTAL_BYTES,
        )?;
        self.total_bytes.fetch_add(size, Relaxed);
        self.total_bytes.fetch_sub(bytes.len(), Relaxed);
        bytes.resize(size, 0);
        Ok(())
    }
}

struct TempWriter {
    file: Arc<TempFile>,
    append: bool,
}

impl Sink for TempWriter {
    fn write(&mut self, _tree: &Tree, offset: u64, data: &[u8]) -> Result<()> {
        self.file.write(Some(offset).filter(|_| !self.append), data)
    }

    fn commit(&mut self, _tree: &Tree) -> Result<()> {
        Ok(())
    }

    fn truncate(&mut self, _tree: &Tree, size: u64) -> Result<()> {
        self.file.resize(&mut self.file.bytes.lock(), size as usize)
    }

    fn content(&mut self, _tree: &Tree) -> Result<Cow<'_, [u8]>> {
        Ok(self.file.content().into())
    }

    fn is_pending(&self) -> bool {
        true
    }

    fn end(&mut self, _tree: &Tree, failure: Option<&Error>) {
        if let Some(failure) = failure {
            *self.file.failure.lock() = Some(failure.clone());
        }
    }
}

struct Named {
    dir: Node,
    name: Vec<u8>,
    file: Arc<TempFile>,
}

#[derive(Default)]
pub(super) struct TempFiles {
    files: Mutex<Vec<Named>>,
    total_bytes: Arc<AtomicUsize>,
}

impl TempFiles {
    pub fn new_file(&self) -> Arc<TempFile> {
        let (bytes, failure) = Default::default();
        Arc::new(TempFile {
            bytes,
            failure,
            created: Timestamp::now(),
            total_bytes: self.total_bytes.clone(),
        })
    }

    pub fn insert(&self, dir: &Node, name: &[u8], file: Arc<TempFile>) -> Result<()> {
        self.remove(dir, name);
        let mut files = self.files.lock();
        if files.len() >= MAX_FILES {
            fail!(TooLarge, "the mount holds {MAX_FILES} temporary files of editors: remove some");
        }
        files.push(Named { dir: dir.clone(), name: name.to_vec(), file });
        Ok(())
    }

    pub fn find(&self, dir: &Node, name: &[u8]) -> Option<Arc<TempFile>> {
        self.files
            .lock()
            .iter()
            .find(|named| named.name == name && named.dir == *dir)
            .map(|named| named.file.clone())
    }

    pub fn names_in(&self, dir: &Node) -> Vec<Vec<u8>> {
        self.files.lock().iter().filter(|named| named.dir == *dir).map(|named| named.name.clone()).collect()
    }

    pub fn remove(&self, dir: &Node, name: &[u8]) {
        self.files.lock().retain(|named| named.name != name || named.dir != *dir);
    }

    pub fn move_all(&self, from: &Node, to: &Node) {
        self.files
            .lock()
            .iter_mut()
            .filter(|named| named.dir == *from)
            .for_each(|named| named.dir = to.clone());
    }

    pub fn clear(&self, table: &TableName) {
        self.files.lock().retain(|named| named.dir.table() != Some(table));
    }
}

impl Tree {
    pub(super) fn create_temp(&self, dir: &Node, name: &[u8]) -> Result<(Node, Box<dyn Sink>)> {
        dir.table().map_or(Ok(()), |table| self.check_table_writable(table))?;
        let file = self.temp_files.new_file();
        self.temp_files.insert(dir, name, file.clone())?;
        Ok((Node::Temp(file.clone()), file.open(Access::default())?))
    }
}
