//! The seam between front ends and whatever holds the data.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::text::Printable;
use super::{
    Address, Applied, Batch, Cell, Column, Mutation, RowOrder, RowRange, Scan, TableName, TableSchema, Tags,
    Timestamp,
};
use crate::error::Result;

/// Reads and writes of rows.
pub trait Tables: Send + Sync {
    /// The table as it is now. Later writes do not show through the view.
    fn view(&self, table: &TableName) -> Result<Arc<dyn TableView>>;

    /// Applies the mutations in order, all or none, with no other write between them.
    /// On `Ok` they survive the death of this process, unless a check among them was [unmet](Applied::unmet).
    fn mutate(&self, table: &TableName, mutations: &[Mutation<'_>]) -> Result<Applied>;

    /// Sets room aside for a write of this size, or fails now if that would fail later: for want of room, or
    /// because writes have stopped. For callers whose later errors reach nobody.
    fn reserve(&self, bytes: usize) -> Result<Reservation>;

    /// On `Ok`, every earlier write survives power loss.
    fn sync(&self) -> Result<()>;

    /// Runs the parts, each on its own thread, and loads what they put as one durable write, all or
    /// none. No row may occur in two parts. Any of `new_families` that the table lacks are added with it.
    fn load(&self, table: &TableName, new_families: &[String], parts: Vec<LoadPart<'_>>) -> Result<()>;
}

/// Room that is set aside until this is dropped.
#[derive(Debug, Default)]
pub struct Reservation {
    total: Arc<AtomicUsize>,
    bytes: usize,
}

impl Reservation {
    pub fn new(total: &Arc<AtomicUsize>, bytes: usize) -> Self {
        total.fetch_add(bytes, Relaxed);
        Self { total: total.clone(), bytes }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

/// Feeds one range of rows to a bulk load.
pub type LoadPart<'a> = Box<dyn FnOnce(&mut dyn CellSink) -> Result<()> + Send + 'a>;

pub trait CellSink {
    /// Cells come in key order with no repeats, and within the [limits](super::limits).
    /// One with no timestamp becomes the newest version, and is the only one given for its column.
    #[inline(always)]
    fn put(&mut self, cell: Address<'_>, timestamp: Option<Timestamp>, value: &[u8]) -> Result<()> {
        self.put_tagged(cell, timestamp, value, None)
    }

    /// Either all the cells of a part come with `Some` tags, however empty, or none does.
    fn put_tagged(
        &mut self,
        cell: Address<'_>,
        timestamp: Option<Timestamp>,
        value: &[u8],
        tags: Option<Tags<'_>>,
    ) -> Result<()>;
}

/// One table at one moment.
pub trait TableView: Send + Sync {
    fn schema(&self) -> &TableSchema;

    fn row_order(&self) -> RowOrder;

    fn scan(&self, scan: &Scan) -> Result<Box<dyn Cursor>>;

    /// What is known of the table's columns without reading its rows, if anything.
    fn recorded_columns(&self) -> Option<RecordedColumns>;

    /// Cuts `rows` into adjacent ranges of roughly `bytes` of stored data, to be scanned in parallel.
    fn partition(&self, rows: &RowRange, bytes: u64) -> Result<Vec<RowRange>>;

    /// A view in which `scan` passes over whatever cannot be read, and the rows that this concerns, in order.
    fn salvage(&self, scan: &Scan) -> Result<(Arc<dyn TableView>, Vec<Loss>)>;

    /// Calls `visit` with each cell that `scan` selects.
    fn visit(&self, scan: &Scan, visit: &mut dyn FnMut(Cell<'_>)) -> Result<()> {
        let (mut cursor, mut batch) = (self.scan(scan)?, Batch::default());
        while cursor.fill(&mut batch)? {
            batch.cells().for_each(&mut *visit);
        }
        Ok(())
    }

    /// The newest version of a cell.
    fn get(&self, cell: Address<'_>) -> Result<Option<Version>> {
        let mut newest = None;
        self.visit(&Scan::cell(cell.row, cell.column()), &mut |cell| newest = Some(cell.into()))?;
        Ok(newest)
    }

    fn has_rows(&self, rows: RowRange) -> Result<bool> {
        self.scan(&Scan { limit: Some(1), ..Scan::keys(rows) })?.fill(&mut Batch::default())
    }
}

/// A scan in progress. It keeps its view alive.
pub trait Cursor: Send {
    /// Replaces the batch's cells with the next ones. Returns false, with the batch empty, at the end.
    fn fill(&mut self, batch: &mut Batch) -> Result<bool>;
}

/// Rows that may lack cells, delete markers among them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    pub rows: RowRange,
    pub cause: String,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = |row: &[u8], open: &str| {
            if row.is_empty() { open.to_owned() } else { format!("'{}'", Printable(row)) }
        };
        let (start, stop) = (bound(&self.rows.start, "the start"), bound(&self.rows.stop, "the end"));
        write!(
            f,
            "rows from {start} up to {stop} may lack cells, and deleted or older cells may show there: {}",
            self.cause
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedColumns {
    /// In order. No visible cell has any other column.
    pub columns: Vec<Column>,
    /// Each of them has a visible cell somewhere in the table.
    pub exact: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub timestamp: Timestamp,
    pub value: Vec<u8>,
}

impl From<Cell<'_>> for Version {
    fn from(cell: Cell<'_>) -> Self {
        Self { timestamp: cell.key.timestamp(), value: cell.value.to_vec() }
    }
}
