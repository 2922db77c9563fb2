//! Builds a whole scan from a table's plain ones: stages that pick rows and leave rows out, one around another.

use super::filter::Filtered;
use super::guided::Guided;
use crate::error::Result;
use crate::model::{Batch, Cursor, FamilySchema, Key, KeyBuf, RowOrder, RowRange, Scan};

/// A table at one moment, as the stages need it.
pub trait PlainTable: Clone + Send + 'static {
    type Cursor: PlainCursor;

    fn families(&self) -> &[FamilySchema];

    fn row_order(&self) -> RowOrder;

    /// Goes forwards, and heeds only the scan's rows, columns, versions, times, `raw`, `keys_only` and limit.
    fn plain(&self, scan: Scan) -> Self::Cursor;

    /// Where the last part of `rows` starts that has about `bytes` in any one file or memstore.
    fn start_of_tail(&self, rows: &RowRange, bytes: u64) -> Result<Vec<u8>>;
}

/// A cursor that can be told what is not wanted.
pub trait Stage: Send {
    /// Adds cells until the batch is full, and returns true; or until there are no more. The cells that it added
    /// before an error are sound.
    fn extend(&mut self, batch: &mut Batch) -> Result<bool>;

    /// No cell before `wanted` is needed, though some may still come. In a reverse scan this holds only within the
    /// row of the last cell given.
    fn skip_to(&mut self, wanted: Key<'_>) -> Result<()>;
}

pub trait PlainCursor: Stage + 'static {
    /// Starts again, to give one row of the scan's range and no other.
    fn confine(&mut self, row: &[u8]) -> Result<()>;
}

pub fn open<T: PlainTable>(table: &T, scan: &Scan) -> Box<dyn Cursor> {
    let with_offset =
        Scan { limit: scan.limit.map(|limit| limit.saturating_add(scan.offset)), ..scan.clone() };
    let mut stage = match &scan.filter {
        Some(filter) => Box::new(Filtered::new(table, filter, with_offset)),
        None => unfiltered(table, with_offset),
    };
    if scan.offset > 0 {
        stage = Box::new(Offset { stage, rows_left: scan.offset, input: Batch::default(), is_open: false });
    }
    Box::new(Sealed { stage, more: Ok(true) })
}

/// Heeds all but the scan's filter and offset.
pub(super) fn unfiltered<T: PlainTable>(table: &T, scan: Scan) -> Box<dyn Stage> {
    if scan.reverse || !scan.conditions.is_empty() {
        Box::new(Guided::new(table, scan))
    } else {
        Box::new(table.plain(scan))
    }
}

/// The outermost stage.
struct Sealed {
    stage: Box<dyn Stage>,
    /// Whether there may be more. A failure is repeated for good, so that trying again cannot leave a gap.
    more: Result<bool>,
}

impl Cursor for Sealed {
    fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.clear();
        if matches!(self.more, Ok(true)) {
            self.more = self.stage.extend(batch);
        }
        // The cells before the damage go out first.
        if batch.is_empty() { self.more.clone().map(|_| false) } else { Ok(true) }
    }
}

/// Leaves out the first rows.
struct Offset {
    stage: Box<dyn Stage>,
    rows_left: u64,
    input: Batch,
    /// The first row to give has been reached.
    is_open: bool,
}

impl Stage for Offset {
    fn extend(&mut self, batch: &mut Batch) -> Result<bool> {
        while !self.is_open {
            self.input.clear();
            let (more, mut last) = (self.stage.extend(&mut self.input), None);
            for (cell, starts_row) in self.input.cells_by_row() {
                self.is_open |= starts_row && self.rows_left == 0;
                self.rows_left = self.rows_left.saturating_sub(starts_row.into());
                if self.is_open { batch.push(cell, starts_row) } else { last = Some(cell.key) }
            }
            if !more? {
                return Ok(false);
            }
            if let Some(last) = last.filter(|_| !self.is_open) {
                self.stage.skip_to(KeyBuf::last_on_row(last.row()).as_key())?;
            }
        }
        self.stage.extend(batch)
    }

    fn skip_to(&mut self, wanted: Key<'_>) -> Result<()> {
        self.stage.skip_to(wanted)
    }
}
