//! Row directories, and the names in them.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::Tree;
use super::listing::{Name, Scanned};
use super::names::{self, Aliases};
use super::node::{CellId, Node, RowId};
use crate::error::{Result, fail};
use crate::model::{Address, Batch, Cell, Column, Cursor, RowRange, Scan, TableName, TableView, limits};

const MAX_EMPTY_ROWS: usize = 1 << 20;

/// A store has no empty rows, but `mkdir` comes before the first write and `rmdir` after the last `rm`.
#[derive(Default)]
pub(super) struct EmptyRows {
    rows: Mutex<HashMap<TableName, BTreeSet<Arc<[u8]>>>>,
    /// Those that may have cells after all.
    unchecked: Mutex<HashSet<RowId>>,
}

impl EmptyRows {
    /// False if the table has too many.
    pub fn insert(&self, row: &RowId) -> bool {
        let mut tables = self.rows.lock();
        let rows = tables.entry(row.table.clone()).or_default();
        let has_room = rows.len() < MAX_EMPTY_ROWS;
        rows.extend(has_room.then(|| row.key.clone()));
        has_room
    }

    pub fn remove<'a>(&self, table: &TableName, keys: impl IntoIterator<Item = &'a [u8]>) {
        if let Some(rows) = self.rows.lock().get_mut(table).filter(|rows| !rows.is_empty()) {
            keys.into_iter().for_each(|key| _ = rows.remove(key));
        }
    }

    pub fn clear(&self, table: &TableName) {
        self.rows.lock().remove(table);
    }

    fn contains(&self, row: &RowId) -> bool {
        self.rows.lock().get(&row.table).is_some_and(|rows| rows.contains(&row.key))
    }

    fn keys(&self, table: &TableName) -> Vec<Arc<[u8]>> {
        self.rows.lock().get(table).into_iter().flatten().cloned().collect()
    }
}

impl Tree {
    /// A view with the empty value of a `: > cell` that has just been closed.
    pub(super) fn settled_view(&self, table: &TableName) -> Result<Arc<dyn TableView>> {
        self.drafts.await_closed(|cell| cell.row.table == *table);
        self.db.view(table)
    }

    pub(super) fn row_exists(&self, row: &RowId) -> Result<bool> {
        // A row is noted as empty before its last cell goes and forgotten after its first has come, so it is
        // asked for on both sides of the read.
        Ok(self.empty_rows.contains(row) || self.has_cells(row)? || self.empty_rows.contains(row))
    }

    pub(super) fn has_cells(&self, row: &RowId) -> Result<bool> {
        self.db.view(&row.table)?.has_rows(RowRange::single(&row.key))
    }

    pub(super) fn row_named(&self, table: &TableName, name: &[u8]) -> Result<Option<RowId>> {
        let key = self.key_named(
            table,
            name,
            |prefix| Scan::keys(RowRange::prefix(prefix)),
            |cell| cell.key.row().to_vec(),
        )?;
        let key = key.or_else(|| {
            self.empty_rows.keys(table).into_iter().find(|key| self.aliases.listed_name(key) == name)
        });
        Ok(key.map(|key| RowId { table: table.clone(), key }))
    }

    pub(super) fn child_of_row(&self, row: &RowId, name: &[u8]) -> Result<Option<Node>> {
        if name.ends_with(b"~") || name.starts_with(b".") {
            return Ok(None);
        }
        let (name, versions) = name.strip_suffix(b"@").map_or((name, false), |name| (name, true));
        let key = self.key_named(&row.table, name, |_| Scan::new(RowRange::single(&row.key)), column_name)?;
        let cell = key
            .and_then(|key| Column::parse(&key).ok())
            .map(|column| CellId { row: row.clone(), column: column.into() });
        Ok(cell.map(|cell| if versions { Node::Versions(cell) } else { Node::Cell(cell, None) }))
    }

    /// Also for a cell that is absent, so that its first version can be written at a timestamp.
    pub(super) fn can_have_versions(&self, cell: &CellId) -> Result<bool> {
        Ok(self.admit_family(&cell.row.table, &cell.column.family).map(|_| true)?
            && self.row_exists(&cell.row)?)
    }

    pub(super) fn make_row(&self, table: &TableName, name: &[u8]) -> Result<RowId> {
        self.check_table_writable(table)?;
        let row = self.new_row(table, name)?;
        if self.row_exists(&row)? {
            fail!(Exists, "the row exists");
        }
        if !self.empty_rows.insert(&row) {
            fail!(TooLarge, "the table has {MAX_EMPTY_ROWS} empty rows: write cells to some, or remove them");
        }
        Ok(row)
    }

    pub(super) fn new_row(&self, table: &TableName, name: &[u8]) -> Result<RowId> {
        let Some(row) = self.row_named(table, name)? else {
            fail!(
                Invalid,
                "this name is the short form of a long key, which this table lacks: use put or import/"
            );
        };
        limits::check_row(&row.key).map(|()| row)
    }

    pub(super) fn remove_row(&self, row: &RowId) -> Result<()> {
        self.check_table_writable(&row.table)?;
        self.check_row_is_empty(row)?;
        self.moved_away.forget(|moved_in| moved_in == row);
        self.empty_rows.remove(&row.table, [&*row.key]);
        self.rows_changed(&row.table, [&*row.key]);
        Ok(())
    }

    pub(super) fn check_row_is_empty(&self, row: &RowId) -> Result<()> {
        self.drafts.await_closed(|cell| cell.row == *row);
        let has_drafts =
            !self.drafts.select(|draft| (draft.is_new && draft.cell.row == *row).then_some(())).is_empty();
        if has_drafts
            || !self.temp_files.names_in(&Node::Row(row.clone())).is_empty()
            || self.has_cells(row)?
        {
            fail!(NotEmpty, "the row has cells: rm -r deletes them too");
        }
        Ok(())
    }

    /// Runs a change that may leave the row with no cell, and keeps its directory as any file system would. Whether
    /// it is empty is found out later, since asking after each `rm` would step over all the markers so far.
    pub(super) fn keeping_row<T>(&self, row: &RowId, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.empty_rows.insert(row);
        let result = change();
        self.empty_rows.unchecked.lock().insert(row.clone());
        self.empty_rows.insert(row);
        result
    }

    pub(super) fn check_empty_rows(&self) {
        let unchecked = std::mem::take(&mut *self.empty_rows.unchecked.lock());
        for row in unchecked.into_iter().filter(|row| self.has_cells(row).unwrap_or(false)) {
            let again = self.empty_rows.unchecked.lock();
            if !again.contains(&row) {
                self.empty_rows.remove(&row.table, [&*row.key]);
            }
        }
    }

    /// Empty rows come first, then the stored ones in order.
    pub(super) fn list_rows(&self, table: &TableName, names: &mut Vec<Name>) -> Result<Scanned> {
        let (empty, view) = (self.empty_rows.keys(table), self.db.view(table)?);
        for key in empty {
            match view.has_rows(RowRange::single(&key))? {
                true => _ = self.empty_rows.unchecked.lock().insert(RowId { table: table.clone(), key }),
                false => names.push(Name::dir(self.aliases.listed_name(&key))),
            }
        }
        let cursor = view.scan(&Scan::keys(RowRange::default()))?;
        Ok(Scanned::rows(cursor))
    }

    pub(super) fn list_cells(&self, row: &RowId, names: &mut Vec<Name>) -> Result<Scanned> {
        self.drafts.await_closed(|cell| cell.row == *row);
        let new = self.drafts.select(|draft| {
            (draft.is_new && draft.at.is_none() && draft.cell.row == *row).then(|| draft.cell.column.clone())
        });
        let view = self.db.view(&row.table)?;
        for column in new.into_iter().collect::<BTreeSet<_>>() {
            if view.get(Address::new(&row.key, &column))?.is_none() {
                names.push(Name::file(self.aliases.listed_name(&column.name())));
            }
        }
        let cursor = view.scan(&Scan::new(RowRange::single(&row.key)))?;
        Ok(Scanned::cells(cursor))
    }

    pub(super) fn list_versions(&self, cell: &CellId) -> Result<Scanned> {
        self.drafts.await_closed(|of_draft| of_draft == cell);
        let scan = Scan::cell(&cell.row.key, Column::clone(&cell.column)).all_versions();
        let cursor = self.db.view(&cell.row.table)?.scan(&scan)?;
        Ok(Scanned {
            cursor,
            write_name: |_, version, out| out.extend(version.key.timestamp().to_string().bytes()),
            are_dirs: false,
        })
    }

    /// The key that a name spells. For an alias, that takes a search among the keys that `scan` finds.
    fn key_named(
        &self,
        table: &TableName,
        name: &[u8],
        scan: impl Fn(&[u8]) -> Scan,
        key_of: fn(Cell<'_>) -> Vec<u8>,
    ) -> Result<Option<Arc<[u8]>>> {
        let Some(prefix) = Aliases::key_prefix(name) else { return Ok(Some(names::decode(name).into())) };
        if let Some(key) = self.aliases.remembered(name) {
            return Ok(Some(key));
        }
        let (mut cursor, mut batch) = (self.db.view(table)?.scan(&scan(&prefix))?, Batch::default());
        while cursor.fill(&mut batch)? {
            let mut keys = batch.cells().map(key_of);
            if let Some(key) =
                keys.find(|key| key.starts_with(&prefix) && self.aliases.listed_name(key) == name)
            {
                return Ok(Some(key.into()));
            }
        }
        Ok(None)
    }
}

impl Scanned {
    pub fn rows(cursor: Box<dyn Cursor>) -> Self {
        Self {
            cursor,
            write_name: |tree, cell, out| tree.aliases.write_listed_name(out, cell.key.row()),
            are_dirs: true,
        }
    }

    pub fn cells(cursor: Box<dyn Cursor>) -> Self {
        Self {
            cursor,
            write_name: |tree, cell, out| tree.aliases.write_listed_name(out, &column_name(cell)),
            are_dirs: false,
        }
    }
}

fn column_name(cell: Cell<'_>) -> Vec<u8> {
    [cell.key.family(), b":", cell.key.qualifier()].concat()
}
