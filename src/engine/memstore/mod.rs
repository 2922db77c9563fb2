//! A store's unflushed cells, sorted in memory.

mod cells;
mod cursor;
mod tree;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use parking_lot::RwLock;

pub(super) use self::cells::MAX_BYTES;
use self::cells::{Cells, Prefix, start_of};
pub(super) use self::cursor::MemCursor;
use crate::model::{Cell, Key, KeyBuf, Kind, SeqId, Timestamp};

/// Past this many, qualifiers are data rather than names of columns, and are no longer recorded.
const MAX_RECORDED_QUALIFIERS: usize = 1000;

/// Rows are in plain order: `hbase:meta` is only ever written as whole files.
pub(super) struct MemStore {
    inner: RwLock<Inner>,
    bytes: AtomicUsize,
    /// Of all memstores that await their flush.
    total_bytes: Arc<AtomicUsize>,
}

struct Inner {
    cells: Cells,
    summary: Summary,
    /// Each qualifier that was put, with the id of its first put.
    qualifiers: Option<HashMap<Vec<u8>, SeqId>>,
}

/// Bounds, which a write that was rolled back may have left wider than the cells.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub first_seq: SeqId,
    pub last_seq: SeqId,
    pub max_timestamp: Timestamp,
    pub has_markers: bool,
}

impl MemStore {
    pub fn new(total_bytes: &Arc<AtomicUsize>) -> Arc<Self> {
        let summary = Summary {
            first_seq: SeqId::MAX,
            last_seq: SeqId(0),
            max_timestamp: Timestamp::EARLIEST,
            has_markers: false,
        };
        let inner = Inner { cells: Cells::new(), summary, qualifiers: Some(HashMap::default()) };
        Arc::new(Self {
            inner: RwLock::new(inner),
            bytes: AtomicUsize::new(0),
            total_bytes: total_bytes.clone(),
        })
    }

    /// The memory that it holds. Zero only if it has never had a cell.
    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    pub fn summary(&self) -> Summary {
        self.inner.read().summary
    }

    pub fn insert(&self, cell: Cell<'_>) {
        let inner = &mut *self.inner.write();
        inner.cells.insert(cell);
        inner.record(cell);
        // A new root is smaller than the old, and the count never falls.
        let grown = inner.cells.memory_bytes().saturating_sub(self.bytes());
        self.bytes.fetch_add(grown, Relaxed);
        self.total_bytes.fetch_add(grown, Relaxed);
    }

    /// Takes back a cell that no reader has been allowed to see.
    pub fn remove(&self, cell: Cell<'_>) {
        let inner = &mut *self.inner.write();
        inner.cells.remove(cell);
        // As after a delete, a recorded qualifier may now have no cell.
        inner.summary.has_markers = true;
    }

    /// Stops counting against the budget, though a reader may keep it a while longer.
    pub fn release(&self) {
        self.total_bytes.fetch_sub(self.bytes(), Relaxed);
    }

    /// Those of the puts up to `read_point`, unless there are too many.
    pub fn qualifiers(&self, read_point: SeqId) -> Option<Vec<Vec<u8>>> {
        let inner = self.inner.read();
        let visible = inner.qualifiers.as_ref()?.iter().filter(|(_, first)| **first <= read_point);
        Some(visible.map(|(qualifier, _)| qualifier.clone()).collect())
    }

    /// The row that lies about `bytes` before `stop`, or before the end if that is empty, unless there is less.
    pub fn row_before(&self, stop: &[u8], bytes: u64) -> Option<Vec<u8>> {
        let (end, cells) = (KeyBuf::first_on_row(stop), &self.inner.read().cells);
        let (mut passed, mut row) = (0, None);
        cells.before((!stop.is_empty()).then(|| start_of(end.as_key())), |entry| {
            let Cell { key, value, .. } = cells.get(entry);
            passed += (key.bytes().len() + value.len()) as u64;
            row = (passed >= bytes).then(|| key.row().to_vec());
            row.is_none()
        });
        row
    }

    /// What `look` makes of the first key from `start` on. It may be `None` if that is of another row, or if no cell
    /// is as new as `floor`.
    pub fn first_key<T>(
        &self,
        start: Key<'_>,
        floor: Timestamp,
        look: impl Fn(Key<'_>) -> Option<T>,
    ) -> Option<T> {
        let (Inner { cells, summary, .. }, mut found) = (&*self.inner.read(), None);
        if summary.max_timestamp >= floor {
            cells.after(start_of(start), |entry| {
                found =
                    (entry.prefix == Prefix::of(start.row())).then(|| look(cells.get(entry).key)).flatten();
                false
            });
        }
        found
    }

    /// Rows from `stop` on may be left out, unless that is empty.
    pub fn cursor(self: &Arc<Self>, read_point: SeqId, stop: &[u8]) -> MemCursor {
        MemCursor::new(self, read_point, stop)
    }
}

impl Inner {
    fn record(&mut self, cell: Cell<'_>) {
        let summary = &mut self.summary;
        summary.first_seq = summary.first_seq.min(cell.seq);
        summary.last_seq = summary.last_seq.max(cell.seq);
        summary.max_timestamp = summary.max_timestamp.max(cell.key.timestamp());
        if cell.key.kind() != Kind::Put {
            summary.has_markers = true;
        } else if let Some(qualifiers) = &mut self.qualifiers
            && !qualifiers.contains_key(cell.key.qualifier())
        {
            qualifiers.insert(cell.key.qualifier().to_vec(), cell.seq);
            if qualifiers.len() > MAX_RECORDED_QUALIFIERS {
                self.qualifiers = None;
            }
        }
    }
}
