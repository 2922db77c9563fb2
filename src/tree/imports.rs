//! `import/`: a file written there is loaded when its writer closes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Tree;
use super::files::Access;
use super::node::Node;
use super::pages::Page;
use super::resolve::Child;
use super::writing::Sink;
use crate::error::{Error, Result, fail};
use crate::import::{Import, Options};
use crate::model::{Reservation, TableName};
use crate::sort::Allowance;

const FAILED_SUFFIX: &[u8] = b".failed";
const MAX_FAILURES: usize = 1000;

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

    pub fn clear(&self, table: &TableName, name: &[u8]) {
        self.0.lock().remove(&(table.clone(), name.to_vec()));
    }

    pub fn clear_all(&self, table: &TableName) {
        self.0.lock().retain(|(of, _), _| of != table);
    }

    fn note(&self, table: &TableName, name: &[u8], error: &Error) {
        let mut failures = self.0.lock();
        if failures.len() == MAX_FAILURES {
            failures.pop_first();
        }
        failures.insert((table.clone(), name.to_vec()), format!("{error}\n"));
    }
}

impl Tree {
    /// A file that has been loaded leaves no name behind, so `cp -n` and `cp -u` load it again as asked.
    pub(super) fn child_of_imports(
        &self,
        table: &TableName,
        options: &Options,
        name: &[u8],
    ) -> Result<Option<Child>> {
        if name.ends_with(FAILED_SUFFIX) {
            return Ok(Some(Child::Page(Page::Failure(table.clone(), name.to_vec()))));
        }
        Ok(options
            .narrow(name)?
            .map(|narrowed| Child::Node(Node::Imports(table.clone(), Arc::new(narrowed)))))
    }

    pub(super) fn upload(
        &self,
        table: &TableName,
        options: &Options,
        name: &[u8],
        access: Access,
    ) -> Result<Box<dyn Sink>> {
        self.check_table_writable(table)?;
        self.db.reserve(0)?;
        let memory = Allowance::shared(self.settings.import_bytes, self.open_imports.clone());
        let import = Import::begin(
            self.db.clone(),
            self.settings.scratch.clone(),
            table.clone(),
            name,
            options,
            &memory,
        )?;
        let failure_name = [name, FAILED_SUFFIX].concat();
        Ok(Box::new(Upload {
            import,
            table: table.clone(),
            failure_name,
            appends: access.append,
            size: 0,
            loaded: 0,
            _counted: Reservation::new(&self.open_imports, 1),
        }))
    }
}

struct Upload {
    import: Import,
    table: TableName,
    failure_name: Vec<u8>,
    appends: bool,
    size: u64,
    loaded: u64,
    _counted: Reservation,
}

impl Sink for Upload {
    fn write(&mut self, _tree: &Tree, offset: u64, data: &[u8]) -> Result<()> {
        if offset != self.size && !self.appends {
            fail!(
                Invalid,
                "a file must be written to import/ from start to end: write it elsewhere and copy it in"
            );
        }
        self.size += data.len() as u64;
        self.import.write(data)
    }

    fn commit(&mut self, tree: &Tree) -> Result<()> {
        if self.is_pending() {
            tree.drafts.await_closed(|cell| cell.row.table == self.table);
            self.import.commit()?;
            self.loaded = self.size;
            tree.failed_imports.clear(&self.table, &self.failure_name);
            tree.table_changed(&self.table);
        }
        Ok(())
    }

    fn truncate(&mut self, _tree: &Tree, size: u64) -> Result<()> {
        if size < self.size {
            fail!(Invalid, "what has been written to import/ cannot be taken back");
        }
        Ok(())
    }

    fn is_pending(&self) -> bool {
        self.size > self.loaded
    }

    fn end(&mut self, tree: &Tree, failure: Option<&Error>) {
        if let Some(failure) = failure {
            tree.failed_imports.note(&self.table, &self.failure_name, failure);
        }
    }
}
