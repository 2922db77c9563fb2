//! Making and removing names.

use super::inodes::Ino;
use super::node::{Attr, Node};
use super::pages::Page;
use super::resolve::{Child, Entry};
use super::{Caller, Tree};
use crate::error::{Result, fail};
use crate::model::text::Printable;
use crate::model::{Properties, TableName, TableSchema};

impl Tree {
    pub fn mkdir(&self, caller: Caller, parent: Ino, name: &[u8]) -> Result<Entry> {
        self.noting(caller, parent, name, || {
            self.check_writable()?;
            let epoch = self.leases.epoch();
            let node = match self.inodes.node(parent)? {
                Node::Data => {
                    self.db.create_namespace(text(name)?, Properties::new())?;
                    Node::Namespace(text(name)?.into())
                }
                Node::Namespace(namespace) => {
                    let table = TableName::new(&namespace, text(name)?)?;
                    self.db.create_table(&table, TableSchema::default(), &[])?;
                    Node::Table(table)
                }
                Node::Rows(table) => Node::Row(self.make_row(&table, name)?),
                Node::Snapshots => {
                    fail!(Refused, "take a snapshot by writing its name to a table's control/snapshot")
                }
                _ => {
                    fail!(Refused, "mkdir makes only namespaces in data/, tables in those, and rows in rows/")
                }
            };
            Ok(self.enter(epoch, parent, name, node, Attr::dir(self.started)))
        })
    }

    pub fn rmdir(&self, caller: Caller, parent: Ino, name: &[u8]) -> Result<()> {
        self.remove(caller, parent, name, |_, child| match child {
            Child::Node(Node::Namespace(namespace)) => self.db.remove_namespace(&namespace),
            Child::Node(Node::Table(ref table)) if let Some(name) = table.as_snapshot() => {
                self.db.delete_snapshot(name).map(|()| self.forget_table(table))
            }
            Child::Node(Node::Table(table)) => {
                self.drafts.await_closed(|cell| cell.row.table == table);
                self.db.remove_table(&table).map(|()| self.forget_table(&table))
            }
            Child::Node(Node::Row(row)) => self.remove_row(&row),
            _ => fail!(Refused, "rmdir removes only namespaces, tables, rows and snapshots"),
        })
    }

    pub fn unlink(&self, caller: Caller, parent: Ino, name: &[u8]) -> Result<()> {
        self.remove(caller, parent, name, |dir, child| match child {
            Child::Node(Node::Cell(cell, at)) => self.delete_cell(&cell, at),
            Child::Node(Node::Temp(_)) => {
                self.temp_files.remove(dir, name);
                Ok(())
            }
            Child::Node(Node::Part(part)) => {
                self.parts.remove(&part);
                Ok(())
            }
            Child::Page(Page::Failure(table, name)) => {
                self.failed_imports.clear(&table, &name);
                Ok(())
            }
            _ => fail!(Refused, "this file is part of the tree, and cannot be removed"),
        })
    }

    /// For links, devices and pipes.
    pub fn refuse_special_file(&self, caller: Caller, parent: Ino, name: &[u8]) -> Result<Entry> {
        self.noting(caller, parent, name, || {
            fail!(Refused, "the tree holds only directories and regular files")
        })
    }

    /// Drops what the tree keeps in memory for a table whose rows are gone.
    pub(super) fn forget_table(&self, table: &TableName) {
        self.empty_rows.clear(table);
        self.drafts.retarget(|cell, _| cell.row.table == *table, |_| None);
        self.temp_files.clear(table);
        self.moved_away.forget(|row| row.table == *table);
        self.failed_imports.clear_all(table);
        self.parts.clear(table);
        self.table_changed(table);
    }

    fn remove(
        &self,
        caller: Caller,
        parent: Ino,
        name: &[u8],
        remove: impl FnOnce(&Node, Child) -> Result<()>,
    ) -> Result<()> {
        self.noting(caller, parent, name, || {
            self.check_writable()?;
            let dir = self.inodes.node(parent)?;
            match self.child(&dir, name)? {
                Some(child) => remove(&dir, child)?,
                // A writer that tidies up after its failure must not bury the reason in `errors`.
                None if matches!(&dir, Node::Imports(table, _) if self.failed_imports.has(table, name)) => {}
                None => fail!(NotFound, "there is nothing of this name"),
            }
            self.inodes.detach(parent, name);
            self.pages.let_go(caller);
            Ok(())
        })
    }
}

fn text(name: &[u8]) -> Result<&str> {
    let Ok(text) = str::from_utf8(name) else { fail!(Invalid, "'{}' is not UTF-8", Printable(name)) };
    Ok(text)
}
