//! Gives the visible cells of one region's sources, in the columns that a scan selects.

use std::sync::Arc;

use super::judge::{Judge, Purpose};
use super::merge::{Run, Step};
use super::{Merge, Source};
use crate::error::Result;
use crate::model::{
    Batch, Cell, FamilySchema, Key, KeyBuf, Kind, RowOrder, RowRange, Scan, Selection, TableSchema, Timestamp,
};

/// Unwanted cells are stepped over, since they are mostly few. After this many in a run, a seek is cheaper.
const STEPS_BEFORE_SEEK: u32 = 8;

pub struct Scanner<S> {
    merge: Merge<S>,
    picker: Picker,
    is_over: bool,
}

/// All of a scanner but its sources, which a run borrows.
struct Picker {
    judge: Judge,
    rows: RowRange,
    is_single: bool,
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
    Nowhere,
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
        let picker = Picker {
            judge: Judge::new(schema, now, Purpose::Read { versions, since, until, raw }),
            is_single: rows.as_single().is_some(),
            rows,
            columns,
            keys_only,
            rows_left: limit.unwrap_or(u64::MAX),
            row_is_shown: false,
            row_is_finished: false,
            steps_over: 0,
        };
        Ok(Self { merge: Merge::new(order, sources, start.as_key())?, picker, is_over: false })
    }

    /// What remains of the scan's limit.
    pub fn rows_left(&self) -> u64 {
        self.picker.rows_left
    }

    /// Adds cells until the batch is full, and returns true; or until the scan is over.
    pub fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        while let Some(run) = self.merge.run().filter(|_| !self.is_over) {
            if batch.is_full() {
                return Ok(true);
            }
            match self.picker.pick(run, &self.merge, batch)? {
                (_, Next::Nowhere) => self.is_over = true,
                (taken, next) => self.merge.pass(taken).and_then(|()| self.go_to(next))?,
            }
        }
        Ok(false)
    }

    /// From now on it gives this row's cells, and no others. Its sources must be those of a range that has the row.
    pub fn confine(&mut self, row: &[u8]) -> Result<()> {
        let (start, order) = (KeyBuf::first_on_row(row), self.merge.order());
        match self.picker.rows.as_single() {
            Some(last) if order.rows(last, row).is_lt() => self.merge.skip_to(start.as_key())?,
            _ => self.merge.seek(start.as_key())?,
        }
        self.picker.rows.set_single(row);
        (self.picker.is_single, self.is_over) = (true, false);
        self.merge.leave_row();
        Ok(())
    }

    /// Leaves out cells before `wanted`, as far as that passes no marker which bears on the rest.
    pub fn skip_to(&mut self, wanted: Key<'_>) -> Result<()> {
        let Some(Cell { key, .. }) = self.merge.current().filter(|_| !self.is_over) else { return Ok(()) };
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
        if next == Next::Cell {
            return Ok(());
        }
        let key = self.merge.last_key();
        let (family, qualifier) = key.column();
        let target = match (next, self.picker.columns.from(family, qualifier).1) {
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

impl Picker {
    /// Takes cells until the run ends, the batch is full or a seek is due. Returns how many, and where to go then.
    fn pick<S: Source>(
        &mut self,
        mut run: Run<'_>,
        merge: &Merge<S>,
        batch: &mut Batch,
    ) -> Result<(usize, Next)> {
        let is_plain = merge.order() == RowOrder::Plain;
        while !batch.is_full() {
            let bytes = run.bytes_ahead();
            let Some((cell, step)) = run.next() else { break };
            if step == Step::Row {
                let row = cell.key.row();
                let outside = !if is_plain { self.rows.stops_after(row) } else { self.rows.contains(row) };
                if self.rows_left == 0 || (outside && (self.is_single || is_plain)) {
                    return Ok((run.taken, Next::Nowhere));
                }
                (self.row_is_shown, self.row_is_finished, self.steps_over) = (false, outside, 0);
            }
            let (mut next, selected, is_last) = match self.row_is_finished {
                true => (Next::Row, false, false),
                false => {
                    self.judge.enter(cell.key, step);
                    approach(cell.key, &self.columns)
                }
            };
            if next == Next::Cell {
                if self.judge.keeps(cell) && selected && self.give(cell, bytes, merge, batch)? {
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
                if self.is_single || self.rows_left == 0 {
                    return Ok((run.taken, Next::Nowhere));
                }
                (self.row_is_finished, next) = (true, Next::Row);
            }
            self.steps_over += u32::from(next != Next::Cell);
            if self.steps_over > STEPS_BEFORE_SEEK {
                self.steps_over = 0;
                return Ok((run.taken, next));
            }
        }
        Ok((run.taken, Next::Cell))
    }

    /// `bytes` start with the cell's. Returns false if it is left out after all.
    #[inline(always)]
    fn give<S: Source>(
        &self,
        cell: Cell<'_>,
        bytes: &[u8],
        merge: &Merge<S>,
        batch: &mut Batch,
    ) -> Result<bool> {
        if !self.keys_only && cell.tags.refer_to_mob() {
            let value = merge.mob_value(cell)?;
            return Ok(value
                .inspect(|value| batch.push(Cell { value, ..cell }, !self.row_is_shown))
                .is_some());
        }
        let value = if self.keys_only { &[] } else { cell.value };
        batch.push_from(bytes, Cell { value, ..cell }, !self.row_is_shown);
        Ok(true)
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
#[inline(always)]
fn approach(key: Key<'_>, columns: &Selection) -> (Next, bool, bool) {
    if columns.is_all() {
        return (Next::Cell, true, false);
    }
    let (family, qualifier) = key.column();
    match columns.from(family, qualifier) {
        (_, []) => (Next::Row, false, false),
        (true, [pick, later @ ..]) => (Next::Cell, true, later.is_empty() && pick.qualifier.is_some()),
        (_, [pick, ..]) if qualifier.is_empty() && pick.family == family => (Next::Cell, false, false),
        _ => (Next::SelectedColumn, false, false),
    }
}
