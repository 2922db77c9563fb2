//! A store's unflushed cells, sorted in memory.

mod cells;
mod cursor;
mod tree;

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use parking_lot::RwLock;

pub(super) use self::cells::MAX_BYTES;
use self::cells::{Cells, start_of};
pub(super) use self::cursor::MemCursor;
use crate::model::{Address, Cell, KeyBuf, Kind, SeqId, Timestamp};

/// Past this many, qualifiers are data rather than names of columns, and are no longer recorded.
const MAX_RECORDED_QUALIFIERS: usize = 1000;

const MAX_NEWEST: usize = 50_000;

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
    /// Hashes of the rows and qualifiers that have a cell at the highest timestamp, unless there are too many. Each put
    /// asks whether its column has been written in this millisecond, and these save it a search.
    newest: Option<HashSet<u64>>,
    hasher: RandomState,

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
        let inner = Inner {
            cells: Cells::new(),
            summary,
            newest: None,
            hasher: RandomState::default(),
            qualifiers: Some(HashMap::default()),
        };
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

    /// The highest timestamp of any put or marker in a column. It may be `None` if that is below `floor`.
    pub fn latest_write(&self, cell: Address<'_>, floor: Timestamp) -> Option<Timestamp> {
        let inner = self.inner.read();
        let is_unwritten =
            |newest: &HashSet<u64>| !newest.contains(&inner.hasher.hash_one((cell.row, cell.qualifier)));
        let highest = inner.summary.max_timestamp;
        if highest < floor || (highest == floor && inner.newest.as_ref().is_some_and(is_unwritten)) {
            return None;
        }
        let (start, mut latest) = (KeyBuf::first_on_column(cell.row, cell.family, cell.qualifier), None);
        inner.cells.after(start_of(start.as_key()), |entry| {
            latest = inner.cells.get(entry).key.timestamp_in(cell);
            false
        });
        latest
    }

    /// Rows from `stop` on may be left out, unless that is empty.
    pub fn cursor(self: &Arc<Self>, read_point: SeqId, stop: &[u8]) -> MemCursor {
        MemCursor::new(self, read_point, stop)
    }
}

impl Inner {
    fn record(&mut self, cell: Cell<'_>) {
        let summary = &mut self.summary;
        if cell.key.timestamp() > summary.max_timestamp {
            self.newest.get_or_insert_default().clear();
        }
        if let Some(newest) = self.newest.as_mut().filter(|_| cell.key.timestamp() >= summary.max_timestamp) {
            newest.insert(self.hasher.hash_one((cell.key.row(), cell.key.qualifier())));
            self.newest.take_if(|newest| newest.len() > MAX_NEWEST);
        }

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
