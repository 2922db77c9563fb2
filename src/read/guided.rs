//! Scans that go backwards, or that take only the rows which meet conditions.
//!
//! A guide finds the keys, reading no more of a row than its conditions need. Each row is then read by a seek. So
//! a row of any width takes bounded memory, and the rules for versions and deletes only ever run forwards.

use std::sync::Arc;

use super::stages::{PlainCursor, PlainTable, Stage};
use crate::error::Result;
use crate::model::{Batch, Condition, Key, RowRange, Scan, Selection, Timestamp};

/// The guide reads ahead by this much at first, and then by more and more, so that a short scan stays cheap.
const FIRST_STRIDE_BYTES: usize = 2 << 10;
const MAX_STRIDE_BYTES: usize = 256 << 10;

pub(super) struct Guided<T: PlainTable> {
    guide: Guide<T>,
    reader: T::Cursor,
    /// Whether the reader is in a row, and whether it has given any of it.
    in_row: bool,
    row_is_shown: bool,
    rows_left: u64,
}

impl<T: PlainTable> Guided<T> {
    pub fn new(table: &T, scan: Scan) -> Self {
        let (guide, rows_left) = (Guide::new(table, &scan), scan.limit.unwrap_or(u64::MAX));
        Self {
            guide,
            reader: table.plain(Scan { limit: None, ..scan }),
            in_row: false,
            row_is_shown: false,
            rows_left,
        }
    }
}

impl<T: PlainTable> Stage for Guided<T> {
    fn extend(&mut self, batch: &mut Batch) -> Result<bool> {
        while !batch.is_full() {
            if !self.in_row {
                let Some(row) = (if self.rows_left > 0 { self.guide.next_row()? } else { None }) else {
                    return Ok(false);
                };
                self.reader.confine(row)?;
                self.row_is_shown = false;
            }
            let before = batch.len();
            self.in_row = self.reader.extend(batch)?;
            if batch.len() > before && !std::mem::replace(&mut self.row_is_shown, true) {
                self.rows_left -= 1;
            }
        }
        Ok(true)
    }

    fn skip_to(&mut self, wanted: Key<'_>) -> Result<()> {
        if self.in_row && wanted.row() == self.guide.last_row() {
            self.reader.skip_to(wanted)
        } else {
            Ok(())
        }
    }
}

struct Guide<T: PlainTable> {
    table: T,
    /// In reverse, its rows are those that are yet to be read.
    scan: Scan,
    conditions: Arc<[Condition]>,
    cursor: Option<T::Cursor>,
    input: Batch,
    stride_bytes: usize,
    /// How many conditions the row of the last cell has met.
    met: usize,
    /// Keys that were found, one after another, with where each lies. They are taken from the end.
    keys: Vec<u8>,
    found: Vec<std::ops::Range<usize>>,
    taken: std::ops::Range<usize>,
    more: Result<bool>,
}

impl<T: PlainTable> Guide<T> {
    fn new(table: &T, scan: &Scan) -> Self {
        let tested = Selection::new(
            scan.conditions.iter().filter_map(|condition| Some(condition.column.clone()?.into())),
        );
        let own = match tested.is_all() {
            true => Scan { keys_only: true, ..scan.clone() },
            false => Scan {
                columns: tested,
                keys_only: false,
                raw: false,
                since: Timestamp::EARLIEST,
                ..scan.clone()
            },
        };
        let (input, keys, found, taken) = Default::default();
        Self {
            table: table.clone(),
            scan: Scan { versions: 1, limit: None, ..own },
            conditions: scan.conditions.clone(),
            cursor: None,
            input,
            stride_bytes: FIRST_STRIDE_BYTES,
            met: 0,
            keys,
            found,
            taken,
            more: Ok(true),
        }
    }

    fn next_row(&mut self) -> Result<Option<&[u8]>> {
        while self.found.is_empty() {
            if !self.more.clone()? {
                return Ok(None);
            }
            self.keys.clear();
            self.more = if self.scan.reverse { self.stride_back() } else { self.stride_on() };
            self.stride_bytes = (self.stride_bytes * 2).min(MAX_STRIDE_BYTES);
        }
        self.taken = self.found.pop().expect("some were found");
        Ok(Some(self.last_row()))
    }

    fn last_row(&self) -> &[u8] {
        &self.keys[self.taken.clone()]
    }

    fn stride_on(&mut self) -> Result<bool> {
        let mut cursor = self.cursor.take().unwrap_or_else(|| self.table.plain(self.scan.clone()));
        self.input.target_bytes = self.stride_bytes.min(Batch::TARGET_BYTES);
        let more = self.find_keys(&mut cursor);
        self.cursor = Some(cursor);
        self.found.reverse();
        more
    }

    fn stride_back(&mut self) -> Result<bool> {
        if self.scan.rows.is_empty() {
            return Ok(false);
        }
        let start = self.table.start_of_tail(&self.scan.rows, self.stride_bytes as u64)?;
        let stop = std::mem::replace(&mut self.scan.rows.stop, start.clone());
        let more = start > self.scan.rows.start;
        let mut cursor = self.table.plain(Scan { rows: RowRange { start, stop }, ..self.scan.clone() });
        // The rows before damage come after it in this direction, and must not be given.
        while self.find_keys(&mut cursor).inspect_err(|_| self.found.clear())? {}
        Ok(more)
    }

    /// Reads one batch, and returns whether there are more.
    fn find_keys(&mut self, cursor: &mut T::Cursor) -> Result<bool> {
        self.input.clear();
        let more = cursor.extend(&mut self.input);
        for (cell, starts_row) in self.input.cells_by_row() {
            let passes = |condition: &&Condition| match &condition.column {
                None => starts_row && condition.test.passes(cell.key.row()),
                Some(column) => cell.key.is_in(column) && condition.test.passes(cell.value),
            };
            let before = if starts_row { 0 } else { self.met };
            self.met = before + self.conditions.iter().filter(passes).count();
            if self.met == self.conditions.len() && (starts_row || before < self.met) {
                self.found.push(self.keys.len()..self.keys.len() + cell.key.row().len());
                self.keys.extend_from_slice(cell.key.row());
            }
        }
        more
    }
}
