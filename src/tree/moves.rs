//! `rename`: of rows, of cells, of the files that editors save through, and of those that wait in `import/`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::files::Access;
use super::inodes::Ino;
use super::node::{CellId, Node, RowId};
use super::resolve::Child;
use super::temp::{TempFile, is_temporary};
use super::{Caller, Tree};
use crate::error::{Error, Result, fail};
use crate::model::{Column, Mutation, Scan, Timestamp, Version, When};

/// How soon after a rename a write to the old name counts as an editor's save.
const SAVE_WINDOW: Duration = Duration::from_secs(2);
const MAX_REMEMBERED_BYTES: usize = 256 << 20;

/// Cells that have just been renamed within their row. `sed -i.bak` moves a cell aside and then writes a new one,
/// which should go on with the old one's history.
#[derive(Default)]
pub(super) struct MovedAway(Mutex<HashMap<RowId, HashMap<Arc<Column>, Moved>>>);

struct Moved {
    when: Instant,
    newest: Timestamp,
    /// Empty once a new cell has taken them over.
    versions: Vec<Version>,
}

impl MovedAway {
    /// The history for a new cell of this name.
    pub fn inherit(&self, cell: &CellId) -> Vec<Version> {
        self.recent(cell, |moved| std::mem::take(&mut moved.versions)).unwrap_or_default()
    }

    pub fn forget(&self, rows: impl Fn(&RowId) -> bool) {
        self.0.lock().retain(|row, _| !rows(row));
    }

    pub fn expire(&self) {
        self.0.lock().retain(|_, cells| {
            cells.retain(|_, moved| moved.when.elapsed() < SAVE_WINDOW);
            !cells.is_empty()
        });
    }

    /// The newest of the versions that the cell has just inherited.
    fn inherited_until(&self, cell: &CellId) -> Option<Timestamp> {
        self.recent(cell, |moved| moved.versions.is_empty().then_some(moved.newest)).flatten()
    }

    fn note(&self, cell: &CellId, versions: Vec<Version>) {
        let mut rows = self.0.lock();
        match versions.first().map(|version| version.timestamp) {
            Some(newest) => {
                _ = rows
                    .entry(cell.row.clone())
                    .or_default()
                    .insert(cell.column.clone(), Moved { when: Instant::now(), newest, versions })
            }
            None => _ = rows.get_mut(&cell.row).map(|cells| cells.remove(&cell.column)),
        }
    }

    fn recent<T>(&self, cell: &CellId, read: impl FnOnce(&mut Moved) -> T) -> Option<T> {
        self.0
            .lock()
            .get_mut(&cell.row)?
            .get_mut(&cell.column)
            .filter(|moved| moved.when.elapsed() < SAVE_WINDOW)
            .map(read)
    }
}

impl Tree {
    pub fn rename(&self, caller: Caller, from: (Ino, &[u8]), to: (Ino, &[u8])) -> Result<()> {
        let rename = || {
            self.check_writable()?;
            let (from_dir, to_dir, to_name) = (self.inodes.node(from.0)?, self.inodes.node(to.0)?, to.1);
            let Some(Child::Node(source)) = self.child(&from_dir, from.1)? else { return Err(immovable()) };
            let stays_temporary = || {
                is_temporary(to_name, Access::default()) || self.temp_files.find(&to_dir, to_name).is_some()
            };
            let moved = match (source, &to_dir) {
                (Node::Row(row), Node::Rows(table)) if row.table == *table => {
                    Some(Node::Row(self.move_row(&row, to_name)?))
                }
                (Node::Cell(cell, None), Node::Row(_)) if stays_temporary() => {
                    Some(self.copy_aside(&cell, &to_dir, to_name)?)
                }
                (Node::Cell(cell, None), Node::Row(row)) if row.table == cell.row.table => {
                    let (target, _) = self.cell_to_write(&to_dir, to_name)?;
                    self.move_cell(&cell, &target)?;
                    Some(Node::Cell(target, None))
                }
                (Node::Part(part), Node::Imports(table, options))
                    if let Node::Imports(of, old_options) = &from_dir
                        && of == table =>
                {
                    Some(self.rename_part(part, table, [old_options, options], to_name)?)
                }
                (Node::Temp(file), Node::Row(_) | Node::Table(_)) => {
                    let saved = if stays_temporary() {
                        self.temp_files
                            .insert(&to_dir, to_name, file.clone())
                            .map(|()| Some(Node::Temp(file)))
                    } else {
                        self.save(&file, &to_dir, to_name)
                    }?;
                    self.temp_files.remove(&from_dir, from.1);
                    saved
                }
                _ => return Err(immovable()),
            };
            self.forget_attributes(self.inodes.rename(from, to, moved));
            self.pages.let_go(caller);
            Ok(())
        };
        // mv explains EINVAL as a move of a directory into itself.
        let plain = |error| if let Error::Invalid(reason) = error { Error::Refused(reason) } else { error };
        self.noting(caller, from.0, from.1, || rename().map_err(plain))
    }

    fn move_row(&self, from: &RowId, name: &[u8]) -> Result<RowId> {
        self.check_table_writable(&from.table)?;
        let to = self.new_row(&from.table, name)?;
        if !self.row_exists(from)? {
            fail!(NotFound, "the row is gone");
        }
        if to == *from {
            return Ok(to);
        }
        self.drafts.await_closed(|cell| cell.row == *from);
        self.check_row_is_empty(&to)?;
        self.db.mutate(&from.table, &[Mutation::MoveRow { from: &from.key, to: &to.key }])?;
        if !self.has_cells(&to)? {
            self.empty_rows.insert(&to);
        }
        self.moved_away.forget(|row| row == from || *row == to);
        self.empty_rows.remove(&from.table, [&*from.key]);
        self.drafts
            .retarget(|cell, _| cell.row == *from, |cell| Some(CellId { row: to.clone(), ..cell.clone() }));
        self.temp_files.move_all(&Node::Row(from.clone()), &Node::Row(to.clone()));
        self.rows_changed(&from.table, [&*from.key, &*to.key]);
        Ok(to)
    }

    fn move_cell(&self, from: &CellId, to: &CellId) -> Result<()> {
        let table = &from.row.table;
        self.admit_family(table, &to.column.family)?;
        self.drafts.await_closed(|cell| cell == to);
        if self.visible(from, None)?.is_none() {
            fail!(NotFound, "the cell is gone");
        }
        if from == to {
            return Ok(());
        }
        let (mut history, mut bytes) = (Vec::new(), 0);
        self.db.view(table)?.visit(
            &Scan::cell(&from.row.key, Column::clone(&from.column)).all_versions(),
            &mut |version| {
                bytes += version.value.len() + size_of::<Version>();
                history.extend((bytes <= MAX_REMEMBERED_BYTES).then(|| Version::from(version)));
            },
        )?;
        // A name that is written and renamed again and again is a staging post, and no editor's file. Each target
        // gets what was written for it alone.
        let is_backup = from.row == to.row && to.column.name().starts_with(&from.column.name());
        let inherited = self
            .moved_away
            .inherited_until(from)
            .filter(|&until| !is_backup && history.iter().any(|own| own.timestamp > until));
        history.retain(|version| Some(version.timestamp) > inherited);
        // A cell that is only a draft so far has nothing stored to move.
        if !history.is_empty() {
            let disown =
                inherited.map(|until| Mutation::DeleteColumn { cell: from.address(), until: Some(until) });
            let mutations: Vec<_> = disown
                .into_iter()
                .chain([Mutation::MoveCell { from: from.address(), to: to.address() }])
                .collect();
            self.keeping_row(&from.row, || self.db.mutate(table, &mutations))?;
            self.rows_written(table, [&*to.row.key]);
        }
        self.moved_away.note(to, Vec::new());
        self.moved_away.note(from, if from.row == to.row { history } else { Vec::new() });
        self.drafts.retarget(|cell, _| cell == to, |_| None);
        self.drafts.retarget(|cell, _| cell == from, |_| Some(to.clone()));
        self.rows_changed(table, [&*from.row.key]);
        Ok(())
    }

    /// An editor's backup. The cell itself stays, since a temporary file would not survive a crash.
    fn copy_aside(&self, cell: &CellId, dir: &Node, name: &[u8]) -> Result<Node> {
        self.check_table_writable(&cell.row.table)?;
        let Some(newest) = self.visible(cell, None)? else { fail!(NotFound, "the cell is gone") };
        let file = self.temp_files.new_file();
        file.write(None, &newest.value)?;
        self.temp_files.insert(dir, name, file.clone())?;
        Ok(Node::Temp(file))
    }

    /// Returns the node that the temporary file becomes, if any.
    fn save(&self, file: &TempFile, dir: &Node, name: &[u8]) -> Result<Option<Node>> {
        let content = file.whole_content()?;
        if let Node::Table(table) = dir {
            if name != b"schema" {
                return Err(immovable());
            }
            return self.write_schema(table, &content, 1).map(|()| None);
        }
        let (cell, _) = self.cell_to_write(dir, name)?;
        let adopts_family = self.admit_family(&cell.row.table, &cell.column.family)?;
        self.drafts.await_closed(|of_draft| *of_draft == cell);
        self.store_cell(
            &cell,
            adopts_family,
            Mutation::Put { cell: cell.address(), when: When::Now, value: &content },
        )?;
        self.drafts.retarget(|of_draft, _| *of_draft == cell, |_| None);
        file.seal();
        Ok(Some(Node::Cell(cell, None)))
    }
}

fn immovable() -> Error {
    Error::Refused(
        "only rows, cells and import/NAME.part can be moved, and only within their table: use cp".to_owned(),
    )
}
