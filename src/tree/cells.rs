//! Cell files: reading a value, and writing one.

use std::borrow::Cow;
use std::time::Instant;

use super::drafts::DraftId;
use super::files::{Access, HandleId};
use super::inodes::Ino;
use super::names;
use super::node::{Attr, CellId, Node};
use super::resolve::Child;
use super::writing::{Sink, splice};
use super::{Caller, Tree};
use crate::error::{Error, Result, fail};
use crate::model::{Column, Mutation, Reservation, Scan, TableName, Timestamp, Version, When, limits};

/// What a put needs in the log besides its row, qualifier and value: names, lengths and checksums.
const PUT_OVERHEAD_BYTES: usize = 4096;

impl Tree {
    /// The newest version, or the one at a timestamp.
    pub(super) fn stored(&self, cell: &CellId, at: Option<Timestamp>) -> Result<Option<Version>> {
        let view = self.db.view(&cell.row.table)?;
        let (since, until) = at.map_or((Timestamp::EARLIEST, Timestamp::LATEST), |at| (at, at));
        let (scan, mut found) =
            (Scan { since, until, ..Scan::cell(&cell.row.key, Column::clone(&cell.column)) }, None);
        view.visit(&scan, &mut |version| found = Some(version.into()))?;
        Ok(found)
    }

    /// As [`stored`](Self::stored), but a cell that has only just been created is there, and empty.
    pub(super) fn visible(&self, cell: &CellId, at: Option<Timestamp>) -> Result<Option<Version>> {
        self.drafts.await_closed(|of_draft| of_draft == cell);
        // Asked first: a draft stops being new only after it is stored.
        let created = self.drafts.select(|draft| {
            (draft.is_new && draft.cell == *cell && draft.at == at).then_some(draft.modified)
        });
        Ok(self
            .stored(cell, at)?
            .or(created.first().map(|&timestamp| Version { timestamp, value: Vec::new() })))
    }

    pub(super) fn cell_attr(
        &self,
        caller: Caller,
        cell: &CellId,
        at: Option<Timestamp>,
    ) -> Result<Option<Attr>> {
        let own = self.drafts.select(|draft| {
            let is_own = draft.pid == caller.pid && caller.pid != 0 && draft.closed_empty.is_none();
            let size = draft.unsaved_size.filter(|_| is_own && draft.cell == *cell && draft.at == at)?;
            Some(Attr::file(size, draft.modified, true))
        });
        match own.last() {
            Some(&attr) => Ok(Some(attr)),
            None => Ok(self.visible(cell, at)?.map(|version| self.attr_of(cell, &version))),
        }
    }

    pub(super) fn read_cell(
        &self,
        caller: Caller,
        ino: Ino,
        cell: &CellId,
        at: Option<Timestamp>,
    ) -> Result<Option<HandleId>> {
        let Some(version) = self.visible(cell, at)? else { return Ok(None) };
        let attr = self.attr_of(cell, &version);
        let handle = self.add_handle(ino, self.value_handle(version.value)?);
        self.fresh_reads.add(handle, ino, caller, attr);
        // The reader is about to ask for the size, and the kernel must not answer with another value's.
        if self.inodes.report(ino, attr) {
            self.forget_attributes([ino]);
        }
        Ok(Some(handle))
    }

    pub(super) fn open_cell(
        &self,
        caller: Caller,
        cell: &CellId,
        at: Option<Timestamp>,
        access: Access,
    ) -> Result<Option<Box<dyn Sink>>> {
        self.check_table_writable(&cell.row.table)?;
        let Some(current) = self.visible(cell, at)? else { return Ok(None) };
        self.begin_draft(caller, cell, at, access, Some(current)).map(Some)
    }

    pub(super) fn create_cell(
        &self,
        caller: Caller,
        dir: &Node,
        name: &[u8],
        access: Access,
    ) -> Result<(Node, Box<dyn Sink>)> {
        let (cell, at) = self.cell_to_write(dir, name)?;
        // Another path may have made it since the kernel last looked.
        let sink = self.begin_draft(caller, &cell, at, access, self.stored(&cell, at)?)?;
        Ok((Node::Cell(cell, at), sink))
    }

    /// The cell or version that a new name stands for, or why it can be none.
    pub(super) fn cell_to_write(&self, dir: &Node, name: &[u8]) -> Result<(CellId, Option<Timestamp>)> {
        let Some(Child::Node(Node::Cell(cell, at))) = self.child(dir, name)? else {
            if let Node::Versions(_) = dir {
                fail!(Invalid, "a version is named by its timestamp, in milliseconds");
            }
            Column::parse(&names::decode(name))?;
            fail!(
                Invalid,
                "a name that ends in @ or ~ is not a column: write %40 or %7E for the last character"
            );
        };
        self.check_table_writable(&cell.row.table)?;
        if !self.row_exists(&cell.row)? {
            fail!(NotFound, "the row is gone: mkdir it again");
        }
        Ok((cell, at))
    }

    pub(super) fn delete_cell(&self, cell: &CellId, at: Option<Timestamp>) -> Result<()> {
        self.check_table_writable(&cell.row.table)?;
        if self.visible(cell, at)?.is_none() {
            fail!(NotFound, "there is no such cell");
        }
        self.drafts
            .retarget(|of_draft, draft_at| of_draft == cell && (at.is_none() || draft_at == at), |_| None);
        self.moved_away.forget(|row| *row == cell.row);
        if self.stored(cell, at)?.is_some() {
            let delete = match at {
                Some(timestamp) => Mutation::DeleteVersion { cell: cell.address(), timestamp },
                None => Mutation::DeleteColumn { cell: cell.address(), until: None },
            };
            self.keeping_row(&cell.row, || self.db.mutate(&cell.row.table, &[delete]))?;
        }
        self.rows_changed(&cell.row.table, [&*cell.row.key]);
        Ok(())
    }

    /// Returns whether the table has no family yet, and so takes this one when it is first written.
    pub(super) fn admit_family(&self, table: &TableName, family: &[u8]) -> Result<bool> {
        let schema = self.db.schema(table)?;
        if schema.families.is_empty() { Ok(true) } else { schema.require(family).map(|_| false) }
    }

    /// Applies one write to a cell, after the history of a cell that an editor has just moved out of its way.
    pub(super) fn store_cell(
        &self,
        cell: &CellId,
        adopts_family: bool,
        write: Mutation<'_>,
    ) -> Result<Option<Timestamp>> {
        let table = &cell.row.table;
        if adopts_family {
            self.adopt_families(table, &[&cell.column.family])?;
        }
        let history = self.moved_away.inherit(cell);
        let restore = |version| {
            let Version { timestamp, value }: &Version = version;
            Mutation::Put { cell: cell.address(), when: When::At(*timestamp), value }
        };
        let stored = match write {
            Mutation::Put { when: When::Now, .. } if !history.is_empty() => {
                self.db.mutate(table, &history.iter().rev().map(restore).chain([write]).collect::<Vec<_>>())
            }
            _ => self.db.mutate(table, &[write]),
        }?;
        self.rows_written(table, [&*cell.row.key]);
        Ok(stored.last_put)
    }

    fn attr_of(&self, cell: &CellId, version: &Version) -> Attr {
        Attr::file(
            version.value.len() as u64,
            version.timestamp,
            self.check_table_writable(&cell.row.table).is_ok(),
        )
    }

    fn begin_draft(
        &self,
        caller: Caller,
        cell: &CellId,
        at: Option<Timestamp>,
        access: Access,
        current: Option<Version>,
    ) -> Result<Box<dyn Sink>> {
        let adopts_family = self.admit_family(&cell.row.table, &cell.column.family)?;
        let key_bytes = PUT_OVERHEAD_BYTES + cell.row.key.len() + cell.column.qualifier.len();
        let room = self.db.reserve(key_bytes + PUT_OVERHEAD_BYTES)?;
        let (is_new, opened_at) = (current.is_none(), current.as_ref().map(|current| current.timestamp));
        let value = current.filter(|_| !access.truncate).map(|current| current.value).unwrap_or_default();
        let state = if is_new || access.truncate { State::Emptied } else { State::Stored };
        let id =
            self.drafts.add(cell.clone(), at, caller.pid, (state == State::Emptied).then_some(0), is_new);

        Ok(Box::new(CellWriter {
            id,
            access,
            at,
            adopts_family,
            value,
            state,
            opened_at,
            stored_at: None,
            key_bytes,
            room,
        }))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Stored,
    /// Created or truncated, and no more: `echo a > cell` closes once before it writes.
    Emptied,
    /// Emptied, and then closed by a process that was killed.
    Abandoned,
    Written,
}

/// One open makes one version, however often it is closed or synced.
struct CellWriter {
    id: DraftId,
    access: Access,
    at: Option<Timestamp>,
    adopts_family: bool,
    value: Vec<u8>,
    state: State,
    /// The version that was there when it was opened, and the one that it has stored.
    opened_at: Option<Timestamp>,
    stored_at: Option<Timestamp>,
    key_bytes: usize,
    /// In the log, for the value as it is now.
    room: Reservation,
}

impl CellWriter {
    /// Each write is then HBase's Append, atomic among all appenders.
    fn appends_in_place(&self) -> bool {
        self.access.append && self.at.is_none()
    }

    fn cell(&self, tree: &Tree) -> Option<CellId> {
        tree.drafts.update(self.id, |draft| draft.cell.clone())
    }

    /// Stores the whole value, or adds `suffix` to whatever is stored.
    fn store(&mut self, tree: &Tree, suffix: Option<&[u8]>) -> Result<()> {
        self.state = State::Stored;
        let Some(target) = self.cell(tree) else { return Ok(()) };
        let (cell, when) = (
            target.address(),
            self.at.map(When::At).or(self.stored_at.map(When::Amend)).unwrap_or(When::Now),
        );
        let write = suffix.map_or(Mutation::Put { cell, when, value: &self.value }, |suffix| {
            Mutation::Append { cell, when, suffix }
        });
        self.stored_at = tree.store_cell(&target, std::mem::take(&mut self.adopts_family), write)?;
        tree.drafts.update(self.id, |draft| {
            (draft.is_new, draft.closed_empty) = (false, None);
            draft.unsaved_size = None;
        });
        // Room that has been used cannot serve a second commit.
        self.room = Reservation::default();
        Ok(())
    }

    /// Claims room for a value of `size`, so that storing it will not fail.
    fn resize(&mut self, tree: &Tree, size: u64) -> Result<()> {
        limits::check_value_size(size as usize)?;
        if self.room.bytes() < self.key_bytes + size as usize {
            self.room = Reservation::default();
            self.room = tree.db.reserve(self.key_bytes + size as usize)?;
        }
        self.value.resize(size as usize, 0);
        tree.drafts.update(self.id, |draft| (draft.unsaved_size, draft.closed_empty) = (Some(size), None));
        Ok(())
    }
}

impl Sink for CellWriter {
    fn write(&mut self, tree: &Tree, offset: u64, data: &[u8]) -> Result<()> {
        let replaces = self.state == State::Written || (self.state != State::Stored && self.access.truncate);
        if self.appends_in_place() && !replaces {
            return self.store(tree, Some(data));
        }
        // The kernel's idea of the end is a cached size.
        let offset = if self.access.append { self.value.len() as u64 } else { offset };
        self.resize(tree, (offset + data.len() as u64).max(self.value.len() as u64))?;
        splice(&mut self.value, offset as usize, data);
        self.state = State::Written;
        if self.appends_in_place() { self.store(tree, None) } else { Ok(()) }
    }

    fn commit(&mut self, tree: &Tree) -> Result<()> {
        if self.state == State::Written { self.store(tree, None) } else { Ok(()) }
    }

    fn checkpoint(&mut self, tree: &Tree) -> Result<()> {
        if self.state == State::Abandoned { Ok(()) } else { self.finish(tree) }
    }

    fn truncate(&mut self, tree: &Tree, size: u64) -> Result<()> {
        self.value = self.content(tree)?.into_owned();
        self.resize(tree, size)?;
        let untouched = size == 0 && self.state != State::Written && self.stored_at.is_none();
        (self.state, self.access.truncate) = (if untouched { State::Emptied } else { State::Written }, true);
        Ok(())
    }

    fn content(&mut self, tree: &Tree) -> Result<Cow<'_, [u8]>> {
        match self.cell(tree).filter(|_| self.appends_in_place() && self.state == State::Stored) {
            Some(cell) => Ok(tree.stored(&cell, None)?.map(|newest| newest.value).unwrap_or_default().into()),
            None => Ok(Cow::Borrowed(&self.value)),
        }
    }

    fn held_bytes(&self) -> usize {
        self.value.len()
    }

    fn is_pending(&self) -> bool {
        self.state != State::Stored || (self.appends_in_place() && self.stored_at.is_some())
    }

    fn closed_unwritten(&mut self, tree: &Tree, closer: Caller) {
        if self.state == State::Emptied {
            // One that is killed before its first write has not asked for an empty value.
            if closer.is_killed() {
                self.state = State::Abandoned;
            }
            tree.drafts.update(self.id, |draft| draft.closed_empty = Some(Instant::now()));
        }
    }

    fn finish(&mut self, tree: &Tree) -> Result<()> {
        if self.state == State::Abandoned {
            fail!(Cancelled, "the writer was killed before it wrote, so the cell was left as it was");
        }
        // The cell was emptied when it was opened, so whatever was written since then comes after that.
        if let Some(cell) = self.cell(tree).filter(|_| self.state == State::Emptied)
            && tree.stored(&cell, self.at)?.map(|stored| stored.timestamp) == self.opened_at
        {
            self.state = State::Written;
        }
        self.commit(tree)
    }

    fn end(&mut self, tree: &Tree, _failure: Option<&Error>) {
        tree.drafts.remove(self.id);
    }
}
