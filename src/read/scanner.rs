//! Gives the visible cells of one region's sources, in the columns that a scan selects.

use std::sync::Arc;

use super::judge::{Judge, Purpose};
use super::{Merge, Source};
use crate::error::Result;
use crate::model::{
    Batch, Cell, FamilySchema, Key, KeyBuf, Kind, RowOrder, RowRange, Scan, Selection, TableSchema, Timestamp,
};

/// Unwanted cells are stepped over, since they are mostly few. After this many in a run, a seek is cheaper.
const STEPS_BEFORE_SEEK: u32 = 8;

pub struct Scanner<S> {
    merge: Merge<S>,
    judge: Judge,
    rows: RowRange,
    columns: Selection,
    keys_only: bool,
    rows_left: u64,
    row_is_shown: bool,
    row_is_finished: bool,
    steps_over: u32,
}

/// Where the next cell that can matter is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Cell,
    Column,
    SelectedColumn,
    Row,
}

impl<S: Source> Scanner<S> {
    /// `has_markers` says whether any source may hold a delete marker.
    pub fn new(
        sources: Vec<S>,
        has_markers: bool,
        order: RowOrder,
        schema: Arc<TableSchema>,
        now: Timestamp,
        scan: Scan,
    ) -> Result<Self> {
        let start = first_key(&scan, order, &schema, has_markers);
        let Scan { rows, columns, keys_only, versions, since, until, raw, limit, .. } = scan;
        Ok(Self {
            merge: Merge::new(order, sources, start.as_key())?,
            judge: Judge::new(schema, now, Purpose::Read { versions, since, until, raw }),
            rows,
            columns,
            keys_only,
            rows_left: limit.unwrap_or(u64::MAX),
            row_is_shown: false,
            row_is_finished: false,
            steps_over: 0,
        })
    }

    /// What remains of the scan's limit.
    pub fn rows_left(&self) -> u64 {
        self.rows_left
    }

    /// Adds cells until the batch is full, and returns true; or until the scan is over.
    pub fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        let single = self.rows.as_single().is_some();
        while let Some(cell) = self.merge.current() {
            if batch.is_full() {
                return Ok(true);
            }
            if self.judge.enter(cell.key) {
                let outside =
                    !self.rows.contains(cell.key.row()) || (single && cell.key.row() != self.rows.start);
                if self.rows_left == 0 || (outside && (single || self.merge.order() == RowOrder::Plain)) {
                    (self.row_is_finished, self.steps_over) = (true, 0);
                    break;
                }
                (self.row_is_shown, self.row_is_finished, self.steps_over) = (false, outside, 0);
            }
            let (mut next, selected, is_last) = if self.row_is_finished {
                (Next::Row, false, false)
            } else {
                approach(cell.key, &self.columns)
            };
            if next == Next::Cell {
                if self.judge.keeps(cell) && selected && self.give(cell, batch)? {
                    self.row_is_finished = self.keys_only;
                    self.rows_left -= u64::from(!self.row_is_shown);
                    (self.row_is_shown, self.steps_over) = (true, 0);
                }
                if self.judge.column_is_finished() {
                    self.row_is_finished |= is_last;
                    // Family markers lie among the versions of the empty qualifier, so those are never skipped.
                    if !cell.key.qualifier().is_empty() {
                        next = Next::Column;
                    }
                }
            }
            if self.row_is_finished || next == Next::Row {
                self.row_is_finished = true;
                if single || self.rows_left == 0 {
                    break;
                }
                next = Next::Row;
            }
            self.go_to(next)?;
        }
        Ok(false)
    }

    /// Returns false if the cell is left out after all.
    #[inline(always)]
    fn give(&self, cell: Cell<'_>, batch: &mut Batch) -> Result<bool> {
        if !self.keys_only && cell.tags.refer_to_mob() {
            let value = self.merge.mob_value(cell)?;
            return Ok(value
                .inspect(|value| batch.push(Cell { value, ..cell }, !self.row_is_shown))
                .is_some());
        }
        let value = if self.keys_only { &[] } else { cell.value };
        batch.push(Cell { value, ..cell }, !self.row_is_shown);
        Ok(true)
    }

    /// From now on it gives this row's cells, and no others. Its sources must be those of a range that has the row.
    pub fn confine(&mut self, row: &[u8]) -> Result<()> {
        let (start, order) = (KeyBuf::first_on_row(row), self.merge.order());
        match self.rows.as_single() {
            Some(last) if order.rows(last, row).is_lt() => self.merge.skip_to(start.as_key())?,
            _ => self.merge.seek(start.as_key())?,
        }
        self.rows.set_single(row);
        self.judge.leave_row();
        Ok(())
    }

    /// Leaves out cells before `wanted`, as far as that passes no marker which bears on the rest.
    pub fn skip_to(&mut self, wanted: Key<'_>) -> Result<()> {
        let Some(Cell { key, .. }) = self.merge.current() else { return Ok(()) };
        let target = match (wanted.row(), wanted.column()) {
            (row, _) if row != key.row() => KeyBuf::first_on_row(row),
            (row, (family, _)) if family != key.family() || key.qualifier().is_empty() => {
                KeyBuf::first_on_column(row, family, b"")
            }
            (row, (family, qualifier)) => KeyBuf::first_on_column(row, family, qualifier),
        };
        self.merge.skip_to(target.as_key())
    }

    #[inline]
    fn go_to(&mut self, next: Next) -> Result<()> {
        if next == Next::Cell || self.steps_over < STEPS_BEFORE_SEEK {
            self.steps_over += u32::from(next != Next::Cell);
            return self.merge.advance();
        }
        self.steps_over = 0;
        let key = self.merge.current().expect("the cell being skipped").key;
        let (family, qualifier) = key.column();
        let target = match (next, self.columns.from(family, qualifier)) {
            (Next::Row, _) => KeyBuf::last_on_row(key.row()),
            (Next::SelectedColumn, [pick, ..]) => {
                // Another family is entered at its start, where its markers are.
                let qualifier = pick.qualifier.as_deref().filter(|_| pick.family == family);
                KeyBuf::first_on_column(key.row(), &pick.family, qualifier.unwrap_or_default())
            }
            _ => KeyBuf::first_on_column(key.row(), family, &[qualifier, b"\0"].concat()),
        };
        self.merge.skip_to(target.as_key())
    }
}

/// No cell before this key bears on the scan.
fn first_key(scan: &Scan, order: RowOrder, schema: &TableSchema, has_markers: bool) -> KeyBuf {
    match (scan.rows.as_single(), scan.columns.as_single()) {
        (Some(row), Some((family, qualifier))) if !has_markers => {
            // Newer versions matter only where they can push an older one out.
            let options = schema.position(family).map(|position| &schema.families[position]);
            let keeps_all = options.is_some_and(|options| {
                options.versions == FamilySchema::UNLIMITED && options.min_versions == 0
            });
            KeyBuf::new(
                row,
                family,
                qualifier,
                if keeps_all { scan.until } else { Timestamp::LATEST },
                Kind::Search,
            )
        }
        // A range is one of bytes, whose rows are scattered in meta's order.
        (None, _) if order == RowOrder::Meta => KeyBuf::first_on_row(b""),
        _ => KeyBuf::first_on_row(&scan.rows.start),
    }
}

/// Where to go from a cell, whether its column is selected, and whether that is the last one which is.
#[inline]
fn approach(key: Key<'_>, columns: &Selection) -> (Next, bool, bool) {
    if columns.is_all() {
        return (Next::Cell, true, false);
    }
    let (family, qualifier) = key.column();
    match columns.from(family, qualifier) {
        [] => (Next::Row, false, false),
        [pick, later @ ..] if pick.covers(family, qualifier) => {
            (Next::Cell, true, later.is_empty() && pick.qualifier.is_some())
        }
        [pick, ..] if qualifier.is_empty() && pick.family == family => (Next::Cell, false, false),
        _ => (Next::SelectedColumn, false, false),
    }
}
