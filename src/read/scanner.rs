//! Answers a scan from one region's sources.

use std::sync::Arc;

use super::judge::{Judge, Purpose};
use super::{Merge, Source};
use crate::error::Result;
use crate::model::{
    Batch, Cell, Column, FamilySchema, Key, KeyBuf, Kind, RowOrder, RowRange, Scan, Selector, TableSchema,
    Timestamp,
};

/// Unwanted cells are stepped over, since they are mostly few. After this many in a run, a seek is cheaper.
const STEPS_BEFORE_SEEK: u32 = 8;

pub struct Scanner<S> {
    merge: Merge<S>,
    judge: Judge,
    rows: RowRange,
    columns: Selector,
    rows_left: u64,
    row_is_shown: bool,
    row_is_finished: bool,
    steps_over: u32,
}

/// Where the next cell that can matter is.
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
        Ok(Self {
            merge: Merge::new(order, sources, start.as_key())?,
            judge: Judge::new(
                schema,
                now,
                Purpose::Read { versions: scan.versions, since: scan.since, until: scan.until },
            ),
            rows: scan.rows,
            columns: scan.columns,
            rows_left: scan.limit.unwrap_or(u64::MAX),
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
                    break;
                }
                (self.row_is_shown, self.row_is_finished, self.steps_over) = (false, outside, 0);
            }

            let mut next = match &self.columns {
                _ if self.row_is_finished => Next::Row,
                Selector::One(column) => approach(cell.key, column),
                _ => Next::Cell,
            };
            if let Next::Cell = next {
                let selected = match &self.columns {
                    Selector::One(column) => cell.key.qualifier() == column.qualifier,
                    _ => true,
                };
                if self.judge.keeps(cell) && selected {
                    self.row_is_finished = matches!(self.columns, Selector::FirstKey);
                    let value = if self.row_is_finished { &[] } else { cell.value };
                    batch.push(Cell { value, ..cell }, !self.row_is_shown);
                    self.rows_left -= u64::from(!self.row_is_shown);
                    (self.row_is_shown, self.steps_over) = (true, 0);
                }
                if self.judge.column_is_finished() {
                    self.row_is_finished |= selected && matches!(self.columns, Selector::One(_));
                    // Family markers lie among the versions of the empty qualifier, so those are never skipped.
                    if !cell.key.qualifier().is_empty() {
                        next = Next::Column;
                    }
                }
            }
            if self.row_is_finished || matches!(next, Next::Row) {
                if single || self.rows_left == 0 {
                    break;
                }
                next = Next::Row;
            }
            self.go_to(next)?;
        }
        Ok(false)
    }

    #[inline]
    fn go_to(&mut self, next: Next) -> Result<()> {
        if matches!(next, Next::Cell) || self.steps_over < STEPS_BEFORE_SEEK {
            self.steps_over += u32::from(!matches!(next, Next::Cell));
            return self.merge.advance();
        }
        self.steps_over = 0;
        let key = self.merge.current().expect("the cell being skipped").key;
        let target = match (next, &self.columns) {
            (Next::Row, _) => KeyBuf::last_on_row(key.row()),
            (Next::SelectedColumn, Selector::One(column)) => {
                KeyBuf::first_on_column(key.row(), &column.family, &column.qualifier)
            }
            _ => KeyBuf::first_on_column(key.row(), key.family(), &[key.qualifier(), b"\0"].concat()),
        };
        self.merge.skip_to(target.as_key())
    }
}

/// No cell before this key bears on the scan.
fn first_key(scan: &Scan, order: RowOrder, schema: &TableSchema, has_markers: bool) -> KeyBuf {
    match (scan.rows.as_single(), &scan.columns) {
        (Some(row), Selector::One(Column { family, qualifier })) if !has_markers => {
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

/// The sources of a scan of one column hold only its family.
fn approach(key: Key<'_>, column: &Column) -> Next {
    match key.qualifier().cmp(&column.qualifier) {
        std::cmp::Ordering::Less if !key.qualifier().is_empty() => Next::SelectedColumn,
        std::cmp::Ordering::Greater => Next::Row,
        _ => Next::Cell,
    }
}
