//! Reading a memstore. A cursor takes the lock only to copy out a few cells, so a slow reader holds up no writer.

use std::sync::Arc;

use super::MemStore;
use super::cells::{Entry, Prefix, start_of};
use crate::error::Result;
use crate::hfile::{Block, Stretch};
use crate::interrupt;
use crate::model::{Key, SeqId};
use crate::read::Source;

/// A get wants one cell and a scan many, so the stride starts small and grows.
const FIRST_STRIDE_BYTES: usize = 128;
const MAX_STRIDE_BYTES: usize = 32 << 10;

/// Sees the cells up to its read point, whatever is inserted meanwhile.
pub struct MemCursor {
    memstore: Arc<MemStore>,
    read_point: SeqId,
    /// No row that starts higher is wanted.
    last_prefix: Prefix,
    ahead: Block,
    position: usize,
    stride_bytes: usize,
    /// The last that was copied out, if more may follow.
    resume_after: Option<Entry>,
}

impl MemCursor {
    /// Rows from `stop` on may be left out, unless that is empty.
    pub fn new(memstore: &Arc<MemStore>, read_point: SeqId, stop: &[u8]) -> Self {
        let last_prefix = if stop.is_empty() { Prefix::LAST } else { Prefix::of(stop) };
        let (ahead, position, stride_bytes, resume_after) = Default::default();
        Self {
            memstore: memstore.clone(),
            read_point,
            last_prefix,
            ahead,
            position,
            stride_bytes,
            resume_after,
        }
    }

    /// From a key, or from where the last stride ended.
    fn read_ahead(&mut self, from: Option<Key<'_>>) {
        self.ahead.clear();
        self.position = 0;
        let cells = &self.memstore.inner.read().cells;
        let resume = self.resume_after.take().map(|entry| cells.get(&entry));
        let Some(start) = from.map(start_of).or(resume) else { return };
        cells.after(start, |entry| {
            if entry.prefix > self.last_prefix {
                return false;
            }
            let cell = cells.get(entry);
            if cell.seq <= self.read_point {
                self.ahead.push_cell(cell);
            }
            self.resume_after = (self.ahead.bytes.len() >= self.stride_bytes).then_some(*entry);
            self.resume_after.is_none()
        });
        if !self.ahead.slots.is_empty() {
            self.ahead.seal();
        }
    }
}

impl Source for MemCursor {
    #[inline]
    fn stretch(&self) -> Option<Stretch<'_>> {
        self.ahead.stretch(self.position)
    }

    #[inline]
    fn advance_by(&mut self, cells: usize) -> Result<()> {
        self.position += cells;
        if self.position == self.ahead.len() && self.resume_after.is_some() {
            self.stride_bytes = (self.stride_bytes * 8).min(MAX_STRIDE_BYTES);
            self.read_ahead(None);
            interrupt::check()?;
        }
        Ok(())
    }

    fn seek(&mut self, key: Key<'_>) -> Result<()> {
        self.stride_bytes = FIRST_STRIDE_BYTES;
        self.read_ahead(Some(key));
        Ok(())
    }
}
