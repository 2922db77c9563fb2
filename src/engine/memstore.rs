//! A store's unflushed cells, sorted in memory.
//!
//! Cells are copied into shared chunks, never allocated one by one, and ordered by a B-tree whose entries
//! carry the first bytes of the row, so that most comparisons touch nothing else. A cursor takes the lock only
//! to copy out a few entries, so a slow reader holds up no writer.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use foldhash::HashMap;
use parking_lot::RwLock;

use crate::error::Result;
use crate::interrupt;
use crate::model::{Cell, Key, KeyBuf, Kind, RowOrder, SeqId, Timestamp};
use crate::read::Source;

/// An entry's share of the B-tree, whose nodes are about two thirds full.
const ENTRY_OVERHEAD_BYTES: usize = size_of::<Entry>() * 3 / 2;
const MAX_CHUNK_BYTES: usize = 1 << 20;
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
    entries: BTreeSet<Entry>,
    chunk: BytesMut,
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
        let inner = Inner {
            entries: BTreeSet::new(),
            chunk: BytesMut::new(),
            summary,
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
        let mut grown = ENTRY_OVERHEAD_BYTES;
        if inner.chunk.capacity() < Entry::size(cell) {
            // Chunks grow with the memstore, so that a thousand small ones stay small.
            let wanted = (self.bytes() / 4).clamp(256, MAX_CHUNK_BYTES);
            inner.chunk = BytesMut::with_capacity(if Entry::size(cell) > wanted / 8 {
                Entry::size(cell)
            } else {
                wanted
            });
            grown += inner.chunk.capacity();
        }
        inner.entries.insert(Entry::new(&mut inner.chunk, cell));
        inner.record(cell);
        self.bytes.fetch_add(grown, Relaxed);
        self.total_bytes.fetch_add(grown, Relaxed);
    }

    /// Takes back a cell that no reader has been allowed to see.
    pub fn remove(&self, cell: Cell<'_>) {
        let inner = &mut *self.inner.write();
        inner.entries.remove(&Entry::probe(cell.key, cell.seq));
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
        let probe = Entry::probe(KeyBuf::first_on_row(stop).as_key(), SeqId::MAX);
        let (end, mut passed) = (if stop.is_empty() { Bound::Unbounded } else { Bound::Excluded(&probe) }, 0);
        let inner = self.inner.read();
        let far_enough = inner.entries.range((Bound::Unbounded, end)).rfind(|entry| {
            passed += entry.bytes.len() as u64;
            passed >= bytes
        });
        far_enough.map(|entry| entry.cell().key.row().to_vec())
    }

    pub fn cursor(self: &Arc<Self>, read_point: SeqId) -> MemCursor {
        MemCursor { memstore: self.clone(), read_point, ahead: Vec::new(), position: 0 }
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

#[derive(Clone)]
struct Entry {
    /// The start of the row, padded with zeros.
    prefix: u128,
    /// `u64` id, `u32` key length, key, value.
    bytes: Bytes,
}

impl Entry {
    fn size(cell: Cell<'_>) -> usize {
        12 + cell.key.bytes().len() + cell.value.len()
    }

    fn new(chunk: &mut BytesMut, cell: Cell<'_>) -> Self {
        chunk.put_u64_ne(cell.seq.0);
        chunk.put_u32_ne(cell.key.bytes().len() as u32);
        chunk.extend_from_slice(cell.key.bytes());
        chunk.extend_from_slice(cell.value);
        let (row, mut prefix) = (cell.key.row(), [0; 16]);
        let length = row.len().min(prefix.len());
        prefix[..length].copy_from_slice(&row[..length]);
        Self { prefix: u128::from_be_bytes(prefix), bytes: chunk.split().freeze() }
    }

    fn probe(key: Key<'_>, seq: SeqId) -> Self {
        let cell = Cell::new(key, &[], seq);
        Self::new(&mut BytesMut::with_capacity(Self::size(cell)), cell)
    }

    #[inline]
    fn cell(&self) -> Cell<'_> {
        let mut bytes = &self.bytes[..];
        let (seq, key_length) = (SeqId(bytes.get_u64_ne()), bytes.get_u32_ne());
        let (key, value) = bytes.split_at(key_length as usize);
        Cell::new(Key::trusted(key), value, seq)
    }
}

impl Ord for Entry {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.prefix.cmp(&other.prefix).then_with(|| RowOrder::Plain.cells(self.cell(), other.cell()))
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Entry {}

/// Sees the cells up to its read point, whatever is inserted meanwhile.
pub(super) struct MemCursor {
    memstore: Arc<MemStore>,
    read_point: SeqId,
    ahead: Vec<Entry>,
    position: usize,
}

impl MemCursor {
    const MAX_AHEAD: usize = 256;

    fn read_ahead(&mut self, from: Bound<&Entry>, count: usize) {
        self.ahead.clear();
        self.position = 0;
        let inner = self.memstore.inner.read();
        let visible =
            inner.entries.range((from, Bound::Unbounded)).filter(|entry| entry.cell().seq <= self.read_point);
        self.ahead.extend(visible.take(count).cloned());
    }
}

impl Source for MemCursor {
    #[inline]
    fn current(&self) -> Option<Cell<'_>> {
        self.ahead.get(self.position).map(Entry::cell)
    }

    #[inline]
    fn advance(&mut self) -> Result<()> {
        self.position += 1;
        // A get wants one cell and a scan many, so the stride starts small and grows.
        if self.position == self.ahead.len()
            && let Some(last) = self.ahead.pop()
        {
            self.read_ahead(Bound::Excluded(&last), (self.position * 8).min(Self::MAX_AHEAD));
            interrupt::check()?;
        }
        Ok(())
    }

    fn seek(&mut self, key: Key<'_>) -> Result<()> {
        self.read_ahead(Bound::Included(&Entry::probe(key, SeqId::MAX)), 1);
        Ok(())
    }
}
