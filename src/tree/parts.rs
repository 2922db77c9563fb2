//! Files that wait in `import/` until a rename loads them: `NAME.part`, and the temporary files of copiers.
//!
//! They lie in scratch space, so they last no longer than the mount. A table's parts show in all of its option
//! directories, since those are not listed and a part could otherwise be lost in one.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Tree;
use super::files::Access;
use super::node::{Attr, Node};
use super::writing::Sink;
use crate::disk::ReadFile;
use crate::error::{Error, Result, fail};
use crate::import::{self, EarlyWrites, Options, Spooled};
use crate::model::{TableName, Timestamp};

const MAX_PARTS: usize = 200;

/// A name that picks a format must load at its close, however it was created, or data could wait unnoticed.
pub(super) fn is_part(name: &[u8], access: Access) -> bool {
    name.trim_ascii().to_ascii_lowercase().ends_with(b".part")
        || (access.temporary && import::check_name(name).is_err())
}

pub(super) struct Part(Mutex<State>);

struct State {
    /// `None` once it has been loaded or removed.
    file: Option<Spooled>,
    /// Why it may lack something: a write failed, or a writer was killed.
    failure: Option<Error>,
    modified: Timestamp,
}

impl State {
    fn file(&mut self) -> Result<&mut Spooled> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.file.as_mut().ok_or_else(|| Error::Refused("the file has been loaded or removed".to_owned()))
    }
}

impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Part")
    }
}

impl Part {
    /// `None` if it is gone, as for the next two.
    pub fn attr(&self) -> Option<Attr> {
        let state = self.0.lock();
        Some(Attr::file(state.file.as_ref()?.size(), state.modified, true))
    }

    pub fn content(&self) -> Result<Option<Arc<dyn ReadFile>>> {
        self.0.lock().file.as_ref().map(Spooled::content).transpose()
    }

    pub fn open(self: &Arc<Self>, tree: &Tree, access: Access) -> Result<Option<Box<dyn Sink>>> {
        if self.attr().is_none() {
            return Ok(None);
        }
        let mut writer = PartWriter::new(tree, self.clone(), access);
        if access.truncate {
            writer.truncate(tree, 0)?;
        }
        Ok(Some(Box::new(writer)))
    }

    /// Frees its room at once. The kernel may keep its inode for long.
    fn discard(&self) {
        self.0.lock().file = None;
    }
}

struct PartWriter {
    part: Arc<Part>,
    appends: bool,
    early: EarlyWrites,
}

impl PartWriter {
    fn new(tree: &Tree, part: Arc<Part>, access: Access) -> Self {
        Self { part, appends: access.append, early: EarlyWrites::new(tree.settings.scratch.clone()) }
    }
}

impl Sink for PartWriter {
    fn write(&mut self, _tree: &Tree, offset: u64, data: &[u8]) -> Result<()> {
        let mut state = self.part.0.lock();
        state.modified = Timestamp::now();
        let file = state.file()?;
        let offset = if self.appends { file.size() } else { offset };
        self.early.write(file.size(), offset, data, |offset, data| file.write_at(offset, data))
    }

    fn commit(&mut self, _tree: &Tree) -> Result<()> {
        self.early.check_no_gap()
    }

    fn truncate(&mut self, tree: &Tree, size: u64) -> Result<()> {
        let mut state = self.part.0.lock();
        if size == 0 && state.file.is_some() {
            (state.file, state.failure) = (Some(Spooled::new(&tree.settings.scratch)?), None);
        } else if size < state.file()?.size() {
            fail!(Invalid, "a file in import/ can be emptied, but not cut short");
        }
        Ok(())
    }

    fn is_pending(&self) -> bool {
        true
    }

    fn end(&mut self, _tree: &Tree, failure: Option<&Error>) {
        if let Some(cause) = failure {
            let reason = format!("the file may be incomplete, so write it again from its start: {cause}");
            self.part.0.lock().failure.get_or_insert(Error::Refused(reason));
        }
    }
}

type PartName = (TableName, Vec<u8>);

#[derive(Default)]
pub(super) struct Parts(Mutex<BTreeMap<PartName, Arc<Part>>>);

impl Parts {
    pub fn find(&self, table: &TableName, name: &[u8]) -> Option<Arc<Part>> {
        self.0.lock().get(&(table.clone(), name.to_vec())).cloned()
    }

    pub fn names(&self, table: &TableName) -> Vec<Vec<u8>> {
        self.0.lock().keys().filter(|(of, _)| of == table).map(|(_, name)| name.clone()).collect()
    }

    pub fn remove(&self, part: &Part) {
        self.0.lock().retain(|_, known| **known != *part);
        part.discard();
    }

    pub fn clear(&self, table: &TableName) {
        let removed: Vec<_> = self.0.lock().extract_if(.., |(of, _), _| of == table).collect();
        removed.iter().for_each(|(_, part)| part.discard());
    }

    /// Makes this the part's only name.
    fn name(&self, part: &Arc<Part>, table: &TableName, name: &[u8]) -> Result<()> {
        let mut parts = self.0.lock();
        parts.retain(|_, known| known != part);
        if parts.len() >= MAX_PARTS {
            fail!(TooLarge, "{MAX_PARTS} files are waiting in import/ directories: rename or remove some");
        }
        let replaced = parts.insert((table.clone(), name.to_vec()), part.clone());
        drop(parts);
        replaced.inspect(|replaced| replaced.discard());
        Ok(())
    }
}

impl Tree {
    pub(super) fn create_part(
        &self,
        table: &TableName,
        name: &[u8],
        access: Access,
    ) -> Result<(Node, Box<dyn Sink>)> {
        self.check_table_writable(table)?;
        self.db.reserve(0)?;
        let file = Some(Spooled::new(&self.settings.scratch)?);
        let part = Arc::new(Part(Mutex::new(State { file, failure: None, modified: Timestamp::now() })));
        self.parts.name(&part, table, name)?;
        Ok((Node::Part(part.clone()), Box::new(PartWriter::new(self, part, access))))
    }

    /// Loads it, unless the new name is a part's too. Returns the node that it becomes.
    pub(super) fn rename_part(
        &self,
        part: Arc<Part>,
        table: &TableName,
        [from, to]: [&Arc<Options>; 2],
        name: &[u8],
    ) -> Result<Node> {
        if is_part(name, Access::default()) {
            return self.parts.name(&part, table, name).map(|()| Node::Part(part));
        }
        // Options that the user took the trouble to give are not dropped by a move up to import/ itself.
        let options = if **to == Options::default() { from } else { to };
        // The lock keeps out writes that would miss the load.
        let mut state = part.0.lock();
        let loaded = state.file().and_then(|file| self.import_file(table, options, name, &*file.content()?));
        loaded.inspect_err(|failure| self.failed_imports.note(table, name, failure))?;
        state.file = None;
        drop(state);
        self.parts.remove(&part);
        Ok(Node::Upload(table.clone(), to.clone()))
    }
}
