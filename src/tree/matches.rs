//! A query's `rows/`: the rows that it matches, as a read-only directory. Like any other, it is read afresh by each call.

use std::sync::Arc;

use quick_cache::sync::Cache;

use super::listing::Scanned;
use super::node::{CellId, Node, RowId};
use super::pages::Page;
use super::resolve::Child;
use super::{Caller, Ino, Tree};
use crate::error::{Result, fail};
use crate::model::{Batch, Cursor, RowRange, Scan, Selection, TableName, TableView, Timestamp, Version};
use crate::query::{Format, Plan, Query};

/// The first and last row of queries that count rows. Without them, each look at one row would count again. Each is
/// noted under the number of writes so far and the second, so a write or an expiry leaves it behind.
pub(super) struct Spans(Cache<(TableName, Arc<Query>, u64, i64), Option<RowRange>>);

impl Default for Spans {
    fn default() -> Self {
        Self(Cache::new(64))
    }
}

impl Tree {
    /// What a query is to read, and how. What it must pass over is noted under the path of the inode `at`.
    pub(super) fn prepare_query(
        &self,
        caller: Caller,
        at: Ino,
        table: &TableName,
        query: &Query,
        format: &Format,
    ) -> Result<(Arc<dyn TableView>, Arc<Plan>)> {
        let mut view = self.settled_view(table)?;
        let mut plan = Plan::new(view.schema(), query, format)?;
        for loss in plan.salvage(&mut view)? {
            self.errors.note(caller.pid, &self.inodes.path(at, b""), loss);
        }
        Ok((view, Arc::new(plan)))
    }

    pub(super) fn directory_plan(&self, table: &TableName, query: &Query) -> Result<Plan> {
        Plan::new(&*self.db.schema(table)?, query, &Format::Directory)
    }

    pub(super) fn child_of_matches(
        &self,
        table: &TableName,
        query: &Arc<Query>,
        name: &[u8],
    ) -> Result<Option<Node>> {
        let plan = self.directory_plan(table, query)?;
        let key = self.row_named(table, name)?.and_then(|shown| plan.key(&shown.key).ok());
        Ok(key.map(|key| Node::MatchedRow(RowId { table: table.clone(), key: key.into() }, query.clone())))
    }

    pub(super) fn child_of_matched_row(
        &self,
        row: &RowId,
        query: &Arc<Query>,
        name: &[u8],
    ) -> Result<Option<Child>> {
        let Some(Node::Cell(cell, _)) = self.child_of_row(row, name)? else { return Ok(None) };
        Ok(Some(Child::Page(Page::MatchedCell(cell, query.clone()))))
    }

    pub(super) fn row_matches(&self, row: &RowId, query: &Arc<Query>) -> Result<bool> {
        self.scan_matched_row(row, query, |scan| scan.keys_only = true)?.fill(&mut Batch::default())
    }

    pub(super) fn matched_cell(&self, cell: &CellId, query: &Arc<Query>) -> Result<Version> {
        let (family, qualifier) = (&*cell.column.family, &*cell.column.qualifier);
        let narrow = |scan: &mut Scan| {
            // A filter may need the row's other cells to decide.
            if scan.columns.covers(family, qualifier) && scan.filter.is_none() {
                scan.columns = Selection::one((*cell.column).clone());
            }
        };
        let (mut cursor, mut batch) = (self.scan_matched_row(&cell.row, query, narrow)?, Batch::default());
        while cursor.fill(&mut batch)? {
            if let Some(found) = batch.cells().find(|found| found.key.column() == (family, qualifier)) {
                return Ok(found.into());
            }
        }
        fail!(NotFound, "the query gives no such cell")
    }

    pub(super) fn list_matches(
        &self,
        caller: Caller,
        dir: Ino,
        table: &TableName,
        query: &Query,
    ) -> Result<Scanned> {
        let (view, plan) = self.prepare_query(caller, dir, table, query, &Format::Directory)?;
        plan.cursor(&*view, &Scan { keys_only: true, ..plan.scan.clone() }).map(Scanned::rows)
    }

    pub(super) fn list_matched_cells(&self, row: &RowId, query: &Arc<Query>) -> Result<Scanned> {
        self.scan_matched_row(row, query, |_| ()).map(Scanned::cells)
    }

    fn scan_matched_row(
        &self,
        row: &RowId,
        query: &Arc<Query>,
        narrow: impl Fn(&mut Scan),
    ) -> Result<Box<dyn Cursor>> {
        let moment = (row.table.clone(), query.clone(), self.leases.epoch(), Timestamp::now().0 / 1000);
        let (mut view, mut plan) = (self.settled_view(&row.table)?, self.directory_plan(&row.table, query)?);
        if query.salvages() && plan.scan.is_divisible() {
            plan.scan = plan.scan.within(&RowRange::single(&row.key));
        }
        // The listing has named the losses.
        plan.salvage(&mut view)?;
        let is_counted = plan.scan.is_divisible()
            || self
                .spans
                .0
                .get_or_insert_with(&moment, || span(&*view, &plan.scan))?
                .is_some_and(|span| span.contains(&row.key));
        let mut scan = Scan {
            offset: 0,
            limit: Some(is_counted.into()),
            ..plan.scan.within(&RowRange::single(&row.key))
        };
        narrow(&mut scan);
        plan.cursor(&*view, &scan)
    }
}

fn span(view: &dyn TableView, scan: &Scan) -> Result<Option<RowRange>> {
    let mut span: Option<RowRange> = None;
    view.visit(&Scan { keys_only: true, ..scan.clone() }, &mut |cell| {
        let RowRange { start, stop } = RowRange::single(cell.key.row());
        span = Some(match span.take() {
            Some(span) => RowRange { start: span.start.min(start), stop: span.stop.max(stop) },
            None => RowRange { start, stop },
        });
    })?;
    Ok(span)
}
