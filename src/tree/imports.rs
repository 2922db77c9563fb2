//! `import/`: a file written there is loaded when its writer closes it, unless it is one of the `parts`.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Tree;
use super::files::{Access, read_window};
use super::node::Node;
use super::pages::Page;
use super::parts::is_part;
use super::resolve::Child;
use super::writing::Sink;
use crate::disk::ReadFile;
use crate::error::{Error, Result, fail};
use crate::import::{Import, Options, check_name};
use crate::model::{Reservation, TableName};
use crate::sort::Allowance;

const FAILED_SUFFIX: &[u8] = b".failed";
const MAX_FAILURES: usize = 1000;
const PIECE_BYTES: usize = 1 << 20;

/// The text of each `NAME.failed`, by table and whole name.
#[derive(Default)]
pub(super) struct Failures(Mutex<BTreeMap<(TableName, Vec<u8>), String>>);

impl Failures {
    pub fn names(&self, table: &TableName) -> Vec<Vec<u8>> {
        self.0.lock().keys().filter(|(of, _)| of == table).map(|(_, name)| name.clone()).collect()
    }

    pub fn text(&self, table: &TableName, name: &[u8]) -> Result<String> {
        let text = self.0.lock().get(&(table.clone(), name.to_vec())).cloned();
        text.ok_or_else(|| Error::NotFound("no import of this name has failed".to_owned()))
    }

    /// `name` is that of the file that failed.
    pub fn has(&self, table: &TableName, name: &[u8]) -> bool {
        self.text(table, &failure_name(name)).is_ok()
    }

    pub fn clear(&self, table: &TableName, name: &[u8]) {
        self.0.lock().remove(&(table.clone(), name.to_vec()));
    }

    pub fn clear_all(&self, table: &TableName) {
        self.0.lock().retain(|(of, _), _| of != table);
    }

    /// `name` is that of the file that failed.
    pub fn note(&self, table: &TableName, name: &[u8], error: &Error) {
        let mut failures = self.0.lock();
        if failures.len() == MAX_FAILURES {
            failures.pop_first();
        }
        failures.insert((table.clone(), failure_name(name)), format!("{error}\n"));
    }
}

fn failure_name(name: &[u8]) -> Vec<u8> {
    [name, FAILED_SUFFIX].concat()
}

/// The name of a new file is looked up too, and may be such as `day=31.csv`.
fn is_meant_as_option(name: &[u8]) -> bool {
    name.contains(&b'=')
        && !name.starts_with(b".")
        && !is_part(name, Access::default())
        && check_name(name).is_err()
}

impl Tree {
    /// A file that has been loaded leaves no name behind, so `cp -n` and `cp -u` load it again as asked.
    pub(super) fn child_of_imports(
        &self,
        table: &TableName,
        options: &Options,
        name: &[u8],
    ) -> Result<Option<Child>> {
        if let Some(part) = self.parts.find(table, name) {
            return Ok(Some(Child::Node(Node::Part(part))));
        }
        if name.ends_with(FAILED_SUFFIX) {
            return Ok(Some(Child::Page(Page::Failure(table.clone(), name.to_vec()))));
        }
        match options.narrow(name)? {
            Some(narrowed) => Ok(Some(Child::Node(Node::Imports(table.clone(), Arc::new(narrowed))))),
            None if is_meant_as_option(name) => {
                fail!(NotFound, "this is no option of an import: the README beside it names them")
            }
            None => Ok(None),
        }
    }

    pub(super) fn names_in_imports(&self, table: &TableName) -> impl Iterator<Item = Vec<u8>> {
        self.parts.names(table).into_iter().chain(self.failed_imports.names(table))
    }

    pub(super) fn create_import(
        &self,
        table: &TableName,
        options: &Arc<Options>,
        name: &[u8],
        access: Access,
    ) -> Result<(Node, Box<dyn Sink>)> {
        if is_part(name, access) {
            return self.create_part(table, name, access);
        }
        Ok((Node::Upload(table.clone(), options.clone()), self.upload(table, options, name, access)?))
    }

    pub(super) fn upload(
        &self,
        table: &TableName,
        options: &Options,
        name: &[u8],
        access: Access,
    ) -> Result<Box<dyn Sink>> {
        let upload = Upload::begin(self, table, options, name);
        let upload = upload.inspect_err(|failure| self.failed_imports.note(table, name, failure))?;
        Ok(Box::new(Upload { appends: access.append, ..upload }))
    }

    /// Loads a file that is all there, as if it had been copied in under this name.
    pub(super) fn import_file(
        &self,
        table: &TableName,
        options: &Options,
        name: &[u8],
        file: &dyn ReadFile,
    ) -> Result<()> {
        let mut upload = Upload::begin(self, table, options, name)?;
        for offset in (0..file.size()).step_by(PIECE_BYTES) {
            upload.import.write(&read_window(file, offset, PIECE_BYTES)?)?;
        }
        upload.load(self)
    }
}

struct Upload {
    import: Import,
    table: TableName,
    name: Vec<u8>,
    appends: bool,
    is_pending: bool,
    _counted: Reservation,
}

impl Upload {
    fn begin(tree: &Tree, table: &TableName, options: &Options, name: &[u8]) -> Result<Self> {
        tree.check_table_writable(table)?;
        tree.db.reserve(0)?;
        let memory = Allowance::shared(tree.settings.import_bytes, tree.open_imports.clone());
        let scratch = tree.settings.scratch.clone();
        Ok(Self {
            import: Import::begin(tree.db.clone(), scratch, table.clone(), name, options, &memory)?,
            table: table.clone(),
            name: name.to_vec(),
            appends: false,
            is_pending: false,
            _counted: Reservation::new(&tree.open_imports, 1),
        })
    }

    fn load(&mut self, tree: &Tree) -> Result<()> {
        tree.drafts.await_closed(|cell| cell.row.table == self.table);
        self.import.commit()?;
        self.is_pending = false;
        tree.failed_imports.clear(&self.table, &failure_name(&self.name));
        tree.table_changed(&self.table);
        Ok(())
    }
}

impl Sink for Upload {
    fn write(&mut self, _tree: &Tree, offset: u64, data: &[u8]) -> Result<()> {
        self.is_pending = true;
        if self.appends { self.import.write(data) } else { self.import.write_at(offset, data) }
    }

    fn commit(&mut self, tree: &Tree) -> Result<()> {
        if self.is_pending { self.load(tree) } else { Ok(()) }
    }

    fn truncate(&mut self, _tree: &Tree, size: u64) -> Result<()> {
        if size < self.import.size() {
            fail!(Invalid, "what has been written to import/ cannot be taken back");
        }
        Ok(())
    }

    /// DuckDB checks it before it closes the file.
    fn size(&self) -> Option<u64> {
        Some(self.import.size())
    }

    fn is_pending(&self) -> bool {
        self.is_pending
    }

    fn end(&mut self, tree: &Tree, failure: Option<&Error>) {
        if let Some(failure) = failure {
            tree.failed_imports.note(&self.table, &self.name, failure);
        }
    }
}
